"""Make a seeded corpus shaped like Web 1T: Zipfian, 13M words, counts past 2³², and one very large gzip file.

It has 1-grams, 2-grams and, so that there is something to train on, 3-grams. It writes corpus/ and sets.txt.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xopen import xopen

WORDS = 13_600_000
TOP_COUNT = 2.3e10
LEAST_COUNT = 40
RARE_SHARE = 0.04
BATCH = 1_000_000


class Shape(NamedTuple):
    """A word of a row has the rank `common_words` · u^`skew`, for a uniform u; but a few are rarer still."""

    common_words: int
    skew: float
    rows: dict[str, int]  # of each file


MANY_PAIRS = Shape(
    100_000,
    1.6,
    {"2gms/2gm-0000.gz": 120_000_000, "2gms/2gm-0001.gz": 10_000_000}
    | {f"3gms/3gm-000{number}.gz": 10_000_000 for number in range(3)},
)
# With this skew a word's distinct rows fall as rank^−0.75, as they do in real text.
MANY_WORDS = Shape(1_000_000, 4.0, {"2gms/2gm-0000.gz": 12_000_000, "3gms/3gm-0000.gz": 4_000_000})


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
            numbers = pa.array(counts.astype(np.int64)).cast(pa.string())
            lines = pc.binary_join_element_wise(words, "\t", numbers, "\n", "")
            file.write(lines.buffers()[2][: pc.sum(pc.binary_length(lines)).as_py()])


def write_words(path):
    batches = np.array_split(np.arange(WORDS), 10)
    write(path, (([ranks], 200 + 3 * TOP_COUNT / (ranks + 1.0)) for ranks in batches))


def write_ngrams(path, rows, shape, seed):
    order = int(path.name[0])
    random = np.random.default_rng(seed)

    def batch():
        ranks = (random.random((order, BATCH)) ** shape.skew * shape.common_words).astype(np.int64)
        is_rare = random.random((order, BATCH)) < RARE_SHARE
        rare_ranks = shape.common_words * (WORDS / shape.common_words) ** random.random(is_rare.sum())
        ranks[is_rare] = rare_ranks.astype(np.int64)
        ranks = ranks[:, np.argsort(ranks[0])]
        by_chance = TOP_COUNT / 4 ** (order - 1) / (ranks + 1.0).prod(axis=0)
        return ranks, LEAST_COUNT * (1 + random.pareto(1.5, BATCH)) + by_chance

    write(path, (batch() for _ in range(rows // BATCH)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--million", action="store_true", help="fewer rows, but spread over a million words")
    arguments = parser.parse_args()
    shape = MANY_WORDS if arguments.million else MANY_PAIRS
    corpus = arguments.output / "corpus"
    with ProcessPoolExecutor() as pool:
        jobs = [
            pool.submit(write_ngrams, corpus / name, rows, shape, seed)
            for seed, (name, rows) in enumerate(shape.rows.items())
        ]
        jobs.append(pool.submit(write_words, corpus / "1gms/vocab.gz"))
        for job in jobs:
            job.result()
    sets = [", ".join(spell(np.arange(first, first + 3)).to_pylist()) for first in range(100, 3000, 400)]
    (arguments.output / "sets.txt").write_text("\n".join(sets) + "\n")


if __name__ == "__main__":
    main()
