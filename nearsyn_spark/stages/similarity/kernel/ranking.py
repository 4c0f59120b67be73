"""From each word's finalists to its list: they are scored again in float64, and ranked by score and label."""

import math
from typing import Any

import numpy as np

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.numeric.jit import kernel, prefetch
from nearsyn_spark.stages.similarity.kernel.finalists import Finalists, raise_floor
from nearsyn_spark.stages.similarity.kernel.neighbour_lists import Neighbours, fill_row
from nearsyn_spark.stages.similarity.kernel.rows import WEIGHTS_PREFETCHED, Rows, score_exactly, spread

DOUBLES_PER_CACHE_LINE = 8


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
            raise_floor(finalists, word)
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
        spread(rows, word, dense, 1.0)
        for at in range(offsets[word], offsets[word + 1]):
            next_row = rows.offsets[abs(partners[min(at + 1, len(partners) - 1)])]
            for line in range(0, WEIGHTS_PREFETCHED // 2, DOUBLES_PER_CACHE_LINE):
                prefetch(rows.weights, next_row + line)
                prefetch(rows.attributes, next_row + line)
            other = np.int64(abs(partners[at]))
            if scored_with[other] != word or not symmetric:
                scored_with[other] = word
                last_scores[other] = score_exactly(measure, rows, word, other, dense, partners[at] < 0, next_row)
            scores[at] = last_scores[other]
        spread(rows, word, dense, 0.0)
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
