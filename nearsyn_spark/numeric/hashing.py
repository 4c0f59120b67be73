"""Hashes of content, the same in every process, for sampling and for comparing sets of words."""

import numpy as np
import pyarrow as pa

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.numeric.jit import inline, kernel


@inline
def mix(state: np.uint64, value: np.uint64) -> np.uint64:
    """One step of SplitMix64 over `state` and `value`."""
    state = (state ^ value) + np.uint64(0x9E3779B97F4A7C15)
    state = (state ^ state >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ state >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return state ^ state >> np.uint64(31)


@kernel
def _hash_spans(text: Array, bounds: Array) -> Array:
    hashes = np.empty(len(bounds) - 1, np.uint64)
    for index in range(len(hashes)):
        state = np.uint64(0xCBF29CE484222325)
        for at in range(bounds[index], bounds[index + 1]):
            state = (state ^ np.uint64(text[at])) * np.uint64(0x100000001B3)
        hashes[index] = mix(state, np.uint64(0))
    return hashes


def hash_words(words: pa.Array) -> Array:
    _, bounds, text = words.buffers()
    offsets = np.frombuffer(bounds, np.int32)[words.offset : words.offset + len(words) + 1]
    return _hash_spans(np.array(np.frombuffer(text or b"", np.uint8)), np.array(offsets))


@kernel
def _hash_rows(values: Array, seed: int) -> Array:
    hashes = np.full(len(values), mix(np.uint64(seed), np.uint64(0)))
    for row in range(len(values)):
        for value in values[row]:
            hashes[row] = mix(hashes[row], np.uint64(value))
    return hashes


def hash_rows(values: Array, seed: int = 0) -> Array:
    return _hash_rows(np.array(values, np.int32, order="C"), seed)
