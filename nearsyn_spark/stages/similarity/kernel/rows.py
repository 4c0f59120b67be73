"""The words' rows as they were given, and the exact score of a pair."""

import math
from typing import Any, NamedTuple

import numpy as np

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.numeric.jit import inline, prefetch
from nearsyn_spark.stages.similarity.kernel.kernel_measure import finish, is_zero_if_absent, joint

SIGNIFICANT_DIGITS = 11  # Rounding to these makes scores tie that differ only by the error of float64.
WEIGHTS_PREFETCHED = 128  # Adding these takes about as long as main memory does to answer.


class Rows(NamedTuple):
    """The words as a matrix of compressed rows, in float64."""

    offsets: Array
    attributes: Array
    weights: Array
    totals: Array  # each word's W
    labels: Array  # each word's name in the result

    def count_fitting(self, words: Array, room: int) -> int:
        """Return how many of the first words have no more weights than this together, but at least one."""
        weights_so_far = np.cumsum(self.offsets[words + 1] - self.offsets[words])
        return max(1, int(np.searchsorted(weights_so_far, room, side="right")))


@inline
def spread(rows: Rows, word: int, dense: Array, factor: float) -> None:
    """Write a word's weights, times `factor`, into their attributes' cells. A factor of 0 clears them again."""
    for at in range(np.uint64(rows.offsets[word]), np.uint64(rows.offsets[word + 1])):
        dense[np.uint32(rows.attributes[at])] = factor * rows.weights[at]


@inline
def _term(measure: Any, rows: Rows, dense: Array, at: int, reverse: bool) -> float:
    x = dense[np.uint32(rows.attributes[at])]
    y = rows.weights[at]
    if not is_zero_if_absent(measure) and x == 0:
        return 0.0
    return joint(measure, y, x) if reverse else joint(measure, x, y)


@inline
def score_exactly(measure: Any, rows: Rows, word: int, other: int, dense: Array, reverse: bool, next_row: int) -> float:
    """Return sim(word, other), or sim(other, word) if `reverse`. The word's weights must be spread in `dense`.

    The rows come from main memory, so it fetches ahead, and on into the row that starts at `next_row`.
    """
    at = np.uint64(rows.offsets[other])
    end = np.uint64(rows.offsets[other + 1])
    first = second = third = fourth = 0.0
    while at + np.uint64(4) <= end:  # There are four sums, so that each addition need not wait for the last.
        coming = np.int64(at) + WEIGHTS_PREFETCHED
        if coming >= np.int64(end):
            coming += next_row - np.int64(end)
        prefetch(rows.weights, coming)
        prefetch(rows.attributes, coming)
        first += _term(measure, rows, dense, at, reverse)
        second += _term(measure, rows, dense, at + np.uint64(1), reverse)
        third += _term(measure, rows, dense, at + np.uint64(2), reverse)
        fourth += _term(measure, rows, dense, at + np.uint64(3), reverse)
        at += np.uint64(4)
    shared = (first + second) + (third + fourth)
    for rest in range(at, end):
        shared += _term(measure, rows, dense, rest, reverse)
    u, v = (other, word) if reverse else (word, other)
    score = finish(measure, shared, rows.totals[u], rows.totals[v])
    if score == 0 or not math.isfinite(score):
        return score
    scale = 10.0 ** (SIGNIFICANT_DIGITS - 1 - math.floor(math.log10(abs(score))))
    return np.rint(score * scale) / scale
