"""Random draws that come out the same however the corpus is partitioned."""

import numpy as np

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.numeric.hashing import mix
from nearsyn_spark.numeric.jit import kernel

HASHED_REACH = 6  # tokens on each side: enough that few different occurrences share a draw
GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)  # 2⁶⁴/φ, the usual multiplier for hashing
MANTISSA_BITS = 53


@kernel
def draw_by_content(tokens: Array, offsets: Array, word_hashes: Array, rows: Array, starts: Array, seed: int) -> Array:
    """Return a number in [0, 1) for each occurrence, which is a hash of the seed and of the words around it."""
    draws = np.empty(len(rows))
    for occurrence in range(len(rows)):
        row = rows[occurrence]
        start = starts[occurrence]
        first = max(offsets[row], start - HASHED_REACH)
        end = min(offsets[row + 1], start + HASHED_REACH + 1)
        state = np.uint64(start - first)
        for place in range(first, end):
            state = state * GOLDEN_RATIO + word_hashes[tokens[place]]
        top_bits = mix(state, np.uint64(seed)) >> np.uint64(64 - MANTISSA_BITS)
        draws[occurrence] = top_bits / 2.0**MANTISSA_BITS
    return draws


def draw_epoch(weights: Array, random: np.random.Generator) -> Array:
    """Return as many examples as there are, each drawn in proportion to its weight, and shuffled.

    The draws are evenly spaced along the weights, so that examples of equal weight are drawn exactly once.
    """
    spacing = weights.sum() / max(len(weights), 1)
    points = (np.arange(len(weights)) + random.random()) * spacing
    drawn = np.searchsorted(np.cumsum(weights), points).clip(max=len(weights) - 1)
    return random.permutation(drawn)
