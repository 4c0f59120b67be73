"""Make seeded copies of a text corpus. Each respells its rarer words, so that it adds new words and pairs."""

import argparse
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xopen import xopen

COMMON = 2000
RESPELLED_FRACTION = 0.3


def copy_file(path, output, copies):
    with xopen(path, threads=0) as file:
        runs = pc.split_pattern(pa.array([file.read()]), " ").flatten().dictionary_encode()
    words = runs.dictionary
    tokens = runs.indices.to_numpy()
    rare = pc.ascii_is_alpha(words).to_numpy(zero_copy_only=False)
    rare[np.argsort(-np.bincount(tokens))[:COMMON]] = False
    for copy in range(copies):
        # Some rare words get a new spelling, and as many change places with each other.
        random = np.random.default_rng(copy)
        draw = np.where(rare & (copy > 0), random.random(len(words)), 1)
        spelled = pc.if_else(draw < RESPELLED_FRACTION, pc.binary_join_element_wise(words, f"q{copy}", ""), words)
        moved = np.flatnonzero((draw >= RESPELLED_FRACTION) & (draw < 2 * RESPELLED_FRACTION))
        order = np.arange(len(words))
        order[moved] = random.permutation(moved)
        text = pc.binary_join(pa.ListArray.from_arrays([0, len(tokens)], spelled.take(order[tokens])), " ")
        with xopen(output / f"{copy:02}-{path.name.split('.')[0]}.txt.gz", "wb", threads=0) as file:
            file.write(text[0].as_buffer())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--copies", type=int, default=10)
    arguments = parser.parse_args()
    arguments.output.mkdir(parents=True)
    with ProcessPoolExecutor() as pool:
        jobs = [pool.submit(copy_file, path, arguments.output, arguments.copies) for path in arguments.corpus.iterdir()]
        for job in jobs:
            job.result()


if __name__ == "__main__":
    main()
