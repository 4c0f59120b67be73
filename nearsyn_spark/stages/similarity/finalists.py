"""From approximate scores to each word's exact nearest neighbours.

The search adds in float32, in an order that depends on blocks and CPU. So a word keeps every candidate within
a margin of its k-th best, and those are scored again in float64, rounded, and ranked by score and spelling.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.numeric.jit import inline, kernel, prefetch
from nearsyn_spark.stages.similarity.scheme import finish, is_zero_if_absent, joint

DIGITS = 11


class Rows(NamedTuple):
    """Words as a sparse matrix in float64, with each word's W and its place in spelling order."""

    offsets: Array
    attributes: Array
    weights: Array
    own: Array
    spelling: Array


class Finalists(NamedTuple):
    """For each word, a buffer of candidates, and the score below which no more are wanted."""

    k: int
    margins: tuple[float, float]  # relative and absolute
    scores: Array
    others: Array
    sizes: Array
    floors: Array

    @staticmethod
    def empty(k: int, margins: tuple[float, float], wanted: Array) -> "Finalists":
        shape = len(wanted), 2 * k + 16
        floors = np.where(wanted, -np.inf, np.inf).astype(np.float32)
        return Finalists(
            k, margins, np.empty(shape, np.float32), np.empty(shape, np.int32), np.zeros(len(wanted), np.int32), floors
        )


class Neighbours(NamedTuple):
    """For each word, its best neighbours so far, in order; they are named by their places in spelling order."""

    scores: Array
    spellings: Array
    sizes: Array

    @staticmethod
    def empty(words: int, k: int) -> "Neighbours":
        return Neighbours(np.empty((words, k)), np.empty((words, k), np.int32), np.zeros(words, np.int32))

    def flattened(self) -> tuple[Array, Array, Array]:
        """Each neighbour's word, spelling and score."""
        filled = np.arange(self.scores.shape[1]) < self.sizes[:, None]
        return np.repeat(np.arange(len(self.sizes)), self.sizes), self.spellings[filled], self.scores[filled]


@inline
def _insert(best: Neighbours, word: int, spelling: int, score: float) -> None:
    scores, spellings, at = best.scores[word], best.spellings[word], best.sizes[word]
    while at and (score > scores[at - 1] or (score == scores[at - 1] and spelling < spellings[at - 1])):
        if at < len(scores):
            scores[at], spellings[at] = scores[at - 1], spellings[at - 1]
        at -= 1
    if at < len(scores):
        scores[at], spellings[at] = score, spelling
        best.sizes[word] = min(best.sizes[word] + 1, len(scores))


@kernel
def insert_all(best: Neighbours, words: Array, spellings: Array, scores: Array) -> None:
    for index, word in enumerate(words):
        _insert(best, word, spellings[index], scores[index])


@inline
def _lay_out(rows: Rows, word: int, dense: Array, factor: float) -> None:
    """Spread a word's weights over an array with a cell for each attribute; with factor 0, clear them."""
    for at in range(np.uint64(rows.offsets[word]), np.uint64(rows.offsets[word + 1])):
        dense[np.uint32(rows.attributes[at])] = factor * rows.weights[at]


@inline
def _term(scheme: Any, rows: Rows, dense: Array, at: int, from_other: bool) -> float:
    x, y = dense[np.uint32(rows.attributes[at])], rows.weights[at]
    if not is_zero_if_absent(scheme) and x == 0:
        return 0.0
    return joint(scheme, y, x) if from_other else joint(scheme, x, y)


@inline
def _exact(scheme: Any, rows: Rows, laid_out: int, other: int, dense: Array, from_other: bool) -> float:
    """sim(laid_out, other), or the reverse."""
    word, neighbour = (other, laid_out) if from_other else (laid_out, other)
    at = np.uint64(rows.offsets[other])
    end = np.uint64(rows.offsets[other + 1])
    first = second = third = fourth = 0.0
    while at + np.uint64(4) <= end:  # Four sums, so that each addition need not wait for the last.
        first += _term(scheme, rows, dense, at, from_other)
        second += _term(scheme, rows, dense, at + np.uint64(1), from_other)
        third += _term(scheme, rows, dense, at + np.uint64(2), from_other)
        fourth += _term(scheme, rows, dense, at + np.uint64(3), from_other)
        at += np.uint64(4)
    shared = (first + second) + (third + fourth)
    for rest in range(at, end):
        shared += _term(scheme, rows, dense, rest, from_other)
    score = finish(scheme, shared, rows.own[word], rows.own[neighbour])
    if score == 0 or not math.isfinite(score):
        return score
    unit = 10.0 ** (DIGITS - 1 - math.floor(math.log10(abs(score))))
    return np.rint(score * unit) / unit


@inline
def _kth_greatest(values: Array, k: int) -> float:
    """Within a hair, and never above it. Bisection counts in vector instructions; selection would branch."""
    low = high = values[0]
    for value in values:
        low, high = min(low, value), max(high, value)
    for _ in range(24):
        middle, count = np.float32(0.5) * (low + high), np.int32(0)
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
def _raise_floor(finalists: Finalists, word: int) -> None:
    scores, others, size = finalists.scores[word], finalists.others[word], finalists.sizes[word]
    kth = _kth_greatest(scores[:size], finalists.k)
    floor = max(finalists.floors[word], kth - finalists.margins[0] * abs(kth) - finalists.margins[1])
    kept = 0
    for at in range(size):
        scores[kept], others[kept] = scores[at], others[at]
        kept += scores[kept] >= floor
    finalists.floors[word], finalists.sizes[word] = floor, kept


@kernel
def make_room(scheme: Any, rows: Rows, finalists: Finalists, dense: Array, word: int) -> None:
    _raise_floor(finalists, word)
    size, k = finalists.sizes[word], finalists.k
    if 2 * size <= k + finalists.scores.shape[1]:
        return
    # So many are nearly tied that only exact scores and spelling can part them.
    others, exact = finalists.others[word, :size].copy(), np.empty(size)
    _lay_out(rows, word, dense, 1.0)
    for at in range(size):
        exact[at] = _exact(scheme, rows, word, others[at], dense, False)
    _lay_out(rows, word, dense, 0.0)
    best = Neighbours(np.empty((1, k)), np.empty((1, k), np.int32), np.zeros(1, np.int32))
    for at in range(size):
        _insert(best, 0, rows.spelling[others[at]], exact[at])
    last_score, last_spelling, kept = best.scores[0, k - 1], best.spellings[0, k - 1], 0
    for at in range(size):
        if exact[at] > last_score or (exact[at] == last_score and rows.spelling[others[at]] <= last_spelling):
            finalists.scores[word, kept], finalists.others[word, kept] = (finalists.scores[word, at], others[at])
            kept += 1
    finalists.sizes[word] = kept


@kernel
def rescore(scheme: Any, rows: Rows, finalists: Finalists, dense: Array, symmetric: bool, best: Neighbours) -> None:
    """Score each pair by walking its rarer word, which has the shorter row, against the other laid out."""
    words = len(finalists.sizes)
    bounds = np.zeros(words + 2, np.int64)
    for word in range(words):
        if finalists.sizes[word] > finalists.k:
            _raise_floor(finalists, word)
        for other in finalists.others[word, : finalists.sizes[word]]:
            bounds[min(word, other) + 2] += 1
    for word in range(words):
        bounds[word + 2] += bounds[word + 1]
    # Grouped by the earlier word: the later one, negated if it is the later one that wants the score.
    partners = np.empty(bounds[-1], np.int32)
    for word in range(words):
        for other in finalists.others[word, : finalists.sizes[word]]:
            partners[bounds[min(word, other) + 1]] = other if other > word else -word
            bounds[min(word, other) + 1] += 1
    scored_for, latest = np.full(words, -1, np.int32), np.empty(words)
    for word in range(words):
        _lay_out(rows, word, dense, 1.0)
        for at in range(bounds[word], bounds[word + 1]):
            partner, coming = partners[at], rows.offsets[abs(partners[min(at + 1, len(partners) - 1)])]
            for line in range(0, 64, 8):
                prefetch(rows.weights, coming + line)
                prefetch(rows.attributes, coming + line)
            other = abs(partner)
            if scored_for[other] != word or not symmetric:
                scored_for[other], latest[other] = (word, _exact(scheme, rows, word, other, dense, partner < 0))
            if latest[other] != 0 and math.isfinite(latest[other]):
                asking, found = (other, word) if partner < 0 else (word, other)
                _insert(best, asking, rows.spelling[found], latest[other])
        _lay_out(rows, word, dense, 0.0)
