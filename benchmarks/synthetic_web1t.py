"""Make a seeded corpus shaped like Web 1T: Zipfian, 13M words, counts past 2³², and one very large gzip file.

It has 1-grams, 2-grams and, so that there is something to train on, 3-grams. It writes corpus/ and sets.txt.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xopen import xopen

WORDS = 13_600_000
TOP_COUNT = 2.3e10
BATCH = 2_000_000


def spell(ranks):
    """Letters from the digits of the rank: frequent words are short, as in a language."""
    digits = pa.array(ranks * 37 + 1000).cast(pa.string())
    letters = np.frombuffer(digits.buffers()[2], np.uint8) + np.uint8(ord("a") - ord("0"))
    return pa.StringArray.from_buffers(len(digits), digits.buffers()[1], pa.py_buffer(letters))


def write(path, batches):
    path.parent.mkdir(parents=True, exist_ok=True)
    with xopen(path, "wb", threads=0) as file:
        for ranks, counts in batches:
            words = pc.binary_join_element_wise(*map(spell, ranks), " ")
            lines = pc.binary_join_element_wise(
                words, "\t", pa.array(counts.astype(np.int64)).cast(pa.string()), "\n", ""
            )
            file.write(lines.buffers()[2][: pc.sum(pc.binary_length(lines)).as_py()])


def rows(order, count, seed):
    """Distinct rows are spread more evenly than tokens: most words of a row are among the first 100,000."""
    random = np.random.default_rng(seed)
    for _ in range(count // BATCH):
        ranks = (random.random((order, BATCH)) ** 1.6 * 100_000).astype(np.int64)
        rare = random.random((order, BATCH)) < 0.04
        ranks[rare] = (100_000 * (WORDS / 100_000) ** random.random(rare.sum())).astype(np.int64)
        ranks = ranks[:, np.argsort(ranks[0])]
        yield (ranks, 40 * random.pareto(1.5, BATCH) + 40 + TOP_COUNT / 4 ** (order - 1) / (ranks + 1.0).prod(axis=0))


def make(path, order, count, seed):
    if order > 1:
        return write(path, rows(order, count, seed))
    batches = np.array_split(np.arange(WORDS), 10)
    return write(path, (([ranks], 200 + 3 * TOP_COUNT / (ranks + 1.0)) for ranks in batches))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    output = parser.parse_args().output
    files = [("2gms/2gm-0000.gz", 2, 120_000_000), ("1gms/vocab.gz", 1, WORDS), ("2gms/2gm-0001.gz", 2, 10_000_000)]
    files += [(f"3gms/3gm-000{number}.gz", 3, 10_000_000) for number in range(3)]
    with ProcessPoolExecutor() as pool:
        jobs = [
            pool.submit(make, output / "corpus" / name, order, count, seed)
            for seed, (name, order, count) in enumerate(files)
        ]
        for job in jobs:
            job.result()
    sets = [", ".join(spell(np.arange(first, first + 3)).to_pylist()) for first in range(100, 3000, 400)]
    (output / "sets.txt").write_text("\n".join(sets) + "\n")


if __name__ == "__main__":
    main()
