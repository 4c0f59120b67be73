"""Hashes of content, the same in every process, for sampling and for comparing sets of words."""

import numpy as np
import pyarrow as pa

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.numeric.jit import inline, kernel

# The published constants of 64-bit FNV-1a.
FNV_OFFSET = np.uint64(0xCBF29CE484222325)
FNV_PRIME = np.uint64(0x100000001B3)


@inline
def mix(state: np.uint64, value: np.uint64) -> np.uint64:
    """Fold `value` into `state` by one step of SplitMix64, with its published constants."""
    state = (state ^ value) + np.uint64(0x9E3779B97F4A7C15)
    state = (state ^ state >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ state >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return state ^ state >> np.uint64(31)


@kernel
def _hash_spans(text: Array, bounds: Array) -> Array:
    hashes = np.empty(len(bounds) - 1, np.uint64)
    for index in range(len(hashes)):
        state = FNV_OFFSET
        for at in range(bounds[index], bounds[index + 1]):
            state = (state ^ np.uint64(text[at])) * FNV_PRIME
        hashes[index] = mix(state, np.uint64(0))
    return hashes


def hash_words(words: pa.Array) -> Array:
    """Return a 64-bit hash of each string."""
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
    """Return a 64-bit hash of each row of a matrix of 32-bit integers."""
    return _hash_rows(np.array(values, np.int32, order="C"), seed)
