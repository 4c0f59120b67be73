"""The candidates that may yet be among a word's nearest neighbours.

The search rounds its weights, and adds in an order that depends on the blocks and the processor. So a word keeps every
candidate within a margin of its k-th best, and ranking.py scores these finalists exactly.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.numeric.jit import compiled, inline
from nearsyn_spark.stages.similarity.kernel.flags import empty_flags, list_flagged
from nearsyn_spark.stages.similarity.kernel.memory import aligned_zeros
from nearsyn_spark.stages.similarity.kernel.neighbour_lists import count_better
from nearsyn_spark.stages.similarity.kernel.precision import Precision
from nearsyn_spark.stages.similarity.kernel.rows import Rows, score_exactly, spread

ABSOLUTE_MARGIN = 1e-5  # Twice the error of a float32 sum.
SPARE_FINALISTS = 16  # A buffer holds this many more than 2k, so that a small k does not fill it all the time.
BISECTIONS = 24  # the bits of a float32's mantissa


class Finalists(NamedTuple):
    """For each word, an unordered buffer of candidates with their approximate scores."""

    k: int
    relative_margin: float
    absolute_margins: Array  # one for each word
    scores: Array
    others: Array
    sizes: Array
    floors: Array  # the score below which a word wants no more candidates
    dense: Array  # room to spread out one word's weights, with a cell for each attribute; zeros between uses
    # Room to work on one buffer.
    flags: Array
    positions: Array
    exact_scores: Array
    labels: Array

    @staticmethod
    def empty(k: int, precision: Precision, is_query: Array, attributes: int) -> "Finalists":
        shape = len(is_query), 2 * k + SPARE_FINALISTS
        return Finalists(
            k,
            relative_margin=2 * precision.relative_error,  # Both a candidate and the k-th best may be wrong.
            absolute_margins=np.full(len(is_query), ABSOLUTE_MARGIN + 2 * precision.absolute_error, np.float32),
            scores=np.empty(shape, np.float32),
            others=np.empty(shape, np.int32),
            sizes=np.zeros(len(is_query), np.int32),
            floors=np.where(is_query, -np.inf, np.inf).astype(np.float32),
            dense=aligned_zeros(attributes, np.float64),
            flags=empty_flags(shape[1]),
            positions=np.empty(shape[1], np.uint32),
            exact_scores=np.empty(shape[1]),
            labels=np.empty(shape[1], np.int32),
        )

    def allow_for(self, words: Array, errors: Array) -> None:
        """Widen these words' margins, since they are about to be offered scores that may be too great by so much."""
        self.absolute_margins[words] = np.maximum(self.absolute_margins[words], ABSOLUTE_MARGIN + errors)


@inline
def offer(finalists: Finalists, word: int, other: int, score: float) -> bool:
    """Keep a candidate if it reaches the word's floor. If this returns True, the buffer is full: `make_room`."""
    if not score >= finalists.floors[word]:  # This turns NaN away too.
        return False
    size = finalists.sizes[word]
    finalists.scores[word, size] = score
    finalists.others[word, size] = other
    finalists.sizes[word] = size + 1
    return size + 1 == finalists.scores.shape[1]


def _find_range(values: Array) -> tuple[float, float]:
    low = high = values[0]
    for at in range(len(values)):
        low = values[at] if values[at] < low else low
        high = values[at] if values[at] > high else high
    return low, high


# Without NaN, the values may be compared in any order, and so in vector instructions.
_range_of = compiled(_find_range, cache=False, fastmath={"nnan", "nsz"}, _nrt=False, no_cpython_wrapper=True)


@inline
def _kth_greatest(values: Array, k: int) -> float:
    """Return a value that at least k reach, and hardly any more.

    Bisection counts in vector instructions, where selection would branch.
    """
    low, high = _range_of(values)
    for _ in range(BISECTIONS):
        middle = np.float32(0.5) * (low + high)
        count = np.int32(0)
        for at in range(len(values)):
            count = np.int32(count + (values[at] >= middle))
        if count < k:
            high = middle
        else:
            low = middle
            if count == k:
                break
    return low


@inline
def _keep_flagged(finalists: Finalists, word: int) -> None:
    kept = list_flagged(finalists.flags, np.int64(finalists.sizes[word]), finalists.positions)
    for at, position in enumerate(finalists.positions[:kept]):
        finalists.scores[word, at] = finalists.scores[word, position]
        finalists.others[word, at] = finalists.others[word, position]
    finalists.sizes[word] = kept


@inline
def raise_floor(finalists: Finalists, word: int) -> None:
    """Raise a word's floor to its k-th best score less the margins, and drop the candidates below it."""
    scores = finalists.scores[word, : finalists.sizes[word]]
    kth = _kth_greatest(scores, finalists.k)
    margin = finalists.relative_margin * abs(kth) + finalists.absolute_margins[word]
    floor = np.float32(max(finalists.floors[word], kth - margin))
    finalists.floors[word] = floor
    for at in range(len(scores)):
        finalists.flags[at] = scores[at] >= floor
    _keep_flagged(finalists, word)


def _make_room(measure: Any, rows: Rows, finalists: Finalists, word: int) -> float:
    """Empty at least half of what a word's buffer holds beyond k, and return the word's floor."""
    raise_floor(finalists, word)
    size = finalists.sizes[word]
    if 2 * size <= finalists.k + finalists.scores.shape[1]:
        return finalists.floors[word]
    # So many are nearly tied that only exact scores and labels can part them.
    scores = finalists.exact_scores[:size]
    labels = finalists.labels[:size]
    spread(rows, word, finalists.dense, 1.0)
    for at in range(size):
        other = np.int64(finalists.others[word, at])
        scores[at] = score_exactly(measure, rows, word, other, finalists.dense, np.bool_(False), np.int64(0))
        labels[at] = rows.labels[other]
    spread(rows, word, finalists.dense, 0.0)
    for at in range(size):
        finalists.flags[at] = math.isfinite(scores[at]) and count_better(labels, scores, at) < finalists.k
    _keep_flagged(finalists, word)
    return finalists.floors[word]


make_room = compiled(_make_room, cache=False, _nrt=False, no_cpython_wrapper=True)  # It is too long to inline.
