"""From approximate scores to each word's exact nearest neighbours.

The search adds in float32, in an order that depends on the blocks and the processor. So a word keeps every candidate
within a margin of its k-th best. These finalists are scored again in float64, rounded, and ranked by score and label.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.numeric.jit import compiled, inline, kernel, prefetch
from nearsyn_spark.stages.similarity.flags import empty_flags, list_flagged
from nearsyn_spark.stages.similarity.kernel_measure import finish, is_zero_if_absent, joint
from nearsyn_spark.stages.similarity.memory import aligned_zeros
from nearsyn_spark.stages.similarity.neighbour_lists import Neighbours, count_better, fill_row

SIGNIFICANT_DIGITS = 11  # Rounding to these makes scores tie that differ only by the error of float64.
ABSOLUTE_MARGIN = 1e-5  # Twice the error of a float32 sum.
SPARE_FINALISTS = 16  # A buffer holds this many more than 2k, so that a small k does not fill it all the time.
BISECTIONS = 24  # the bits of a float32's mantissa
WEIGHTS_PREFETCHED = 128
DOUBLES_PER_CACHE_LINE = 8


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


class Finalists(NamedTuple):
    """For each word, an unordered buffer of candidates with their approximate scores."""

    k: int
    relative_margin: float
    absolute_margins: Array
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
    def empty(k: int, margins: tuple[float, float], is_query: Array, attributes: int) -> "Finalists":
        shape = len(is_query), 2 * k + SPARE_FINALISTS
        return Finalists(
            k,
            relative_margin=margins[0],
            absolute_margins=np.full(len(is_query), margins[1], np.float32),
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


@inline
def _spread(rows: Rows, word: int, dense: Array, factor: float) -> None:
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
def _score_exactly(
    measure: Any, rows: Rows, word: int, other: int, dense: Array, reverse: bool, next_row: int
) -> float:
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


@inline
def _kth_greatest(values: Array, k: int) -> float:
    """Return a value that at least k reach, and hardly any more.

    Bisection counts in vector instructions, where selection would branch.
    """
    low = high = values[0]
    for value in values:
        low = min(low, value)
        high = max(high, value)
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
def _raise_floor(finalists: Finalists, word: int) -> None:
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
    _raise_floor(finalists, word)
    size = finalists.sizes[word]
    if 2 * size <= finalists.k + finalists.scores.shape[1]:
        return finalists.floors[word]
    # So many are nearly tied that only exact scores and labels can part them.
    scores = finalists.exact_scores[:size]
    labels = finalists.labels[:size]
    _spread(rows, word, finalists.dense, 1.0)
    for at in range(size):
        other = finalists.others[word, at]
        scores[at] = _score_exactly(measure, rows, word, other, finalists.dense, False, 0)
        labels[at] = rows.labels[other]
    _spread(rows, word, finalists.dense, 0.0)
    for at in range(size):
        finalists.flags[at] = count_better(labels, scores, at) < finalists.k
    _keep_flagged(finalists, word)
    return finalists.floors[word]


make_room = compiled(_make_room, cache=False, _nrt=False, no_cpython_wrapper=True)  # It is too long to inline.


@kernel
def _group_by_earlier_word(finalists: Finalists) -> tuple[Array, Array]:
    """Return offsets and partners: for each word, the later words with which it makes a pair of finalists.

    A partner is negated if it is the partner that wants the score, rather than the earlier word.
    """
    words = len(finalists.sizes)
    # A counting sort. Sizes are counted two cells on, so that filling leaves each cell holding its row's start.
    offsets = np.zeros(words + 2, np.int64)
    for word in range(words):
        if finalists.sizes[word] > finalists.k:
            _raise_floor(finalists, word)
        for other in finalists.others[word, : finalists.sizes[word]]:
            offsets[min(word, other) + 2] += 1
    for word in range(words):
        offsets[word + 2] += offsets[word + 1]
    partners = np.empty(offsets[-1], np.int32)
    for word in range(words):
        for other in finalists.others[word, : finalists.sizes[word]]:
            earlier = min(word, other)
            partners[offsets[earlier + 1]] = other if other > word else -word
            offsets[earlier + 1] += 1
    return offsets, partners


@kernel
def _score_pairs(measure: Any, rows: Rows, offsets: Array, partners: Array, dense: Array, symmetric: bool) -> Array:
    """Score each pair by walking its later word, which is rarer and has the shorter row, against the earlier one."""
    words = len(rows.totals)
    scores = np.empty(len(partners))
    scored_with = np.full(words, -1, np.int32)  # the word with which each one was last scored
    last_scores = np.empty(words)
    for word in range(words):
        _spread(rows, word, dense, 1.0)
        for at in range(offsets[word], offsets[word + 1]):
            next_row = rows.offsets[abs(partners[min(at + 1, len(partners) - 1)])]
            for line in range(0, WEIGHTS_PREFETCHED // 2, DOUBLES_PER_CACHE_LINE):
                prefetch(rows.weights, next_row + line)
                prefetch(rows.attributes, next_row + line)
            other = abs(partners[at])
            if scored_with[other] != word or not symmetric:
                scored_with[other] = word
                last_scores[other] = _score_exactly(measure, rows, word, other, dense, partners[at] < 0, next_row)
            scores[at] = last_scores[other]
        _spread(rows, word, dense, 0.0)
    return scores


@kernel
def _keep_best(finalists: Finalists, labels: Array, offsets: Array, pair_scores: Array, best: Neighbours) -> None:
    """Fill each word's list. The pairs are met in the order in which `_group_by_earlier_word` met them."""
    next_pair = offsets.copy()
    scores = np.empty(finalists.others.shape[1])
    rough_scores = np.empty(finalists.others.shape[1], np.float32)
    their_labels = np.empty(finalists.others.shape[1], np.int32)
    for word in range(len(best.sizes)):
        size = 0
        for other in finalists.others[word, : finalists.sizes[word]]:
            earlier = min(word, other)
            score = pair_scores[next_pair[earlier]]
            next_pair[earlier] += 1
            scores[size] = rough_scores[size] = score
            their_labels[size] = labels[other]
            size += score != 0 and math.isfinite(score)
        fill_row(best, word, their_labels[:size], scores[:size], rough_scores[:size])


def rank_exactly(measure: Any, rows: Rows, finalists: Finalists, queries: int, k: int) -> Neighbours:
    """Return the k best finalists of each of the first `queries` words, by their exact scores."""
    offsets, partners = _group_by_earlier_word(finalists)
    pair_scores = _score_pairs(measure, rows, offsets, partners, finalists.dense, measure.definition.symmetric)
    del partners
    best = Neighbours.empty(queries, k)
    _keep_best(finalists, rows.labels, offsets, pair_scores, best)
    return best
