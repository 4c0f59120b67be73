"""Each word's best neighbours so far, in order."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from nearsyn_spark.numeric.arrays import Array, check_indexes
from nearsyn_spark.numeric.jit import inline, kernel


class Neighbours(NamedTuple):
    """A row a word, the best first. A neighbour is named by a label, and of equal scores the lower label wins."""

    scores: Array
    labels: Array
    sizes: Array  # how much of each row is filled

    @staticmethod
    def empty(words: int, k: int) -> "Neighbours":
        return Neighbours(np.empty((words, k)), np.empty((words, k), np.int32), np.zeros(words, np.int32))

    def flattened(self) -> tuple[Array, Array, Array]:
        """Return the row, the label and the score of every neighbour."""
        is_filled = np.arange(self.scores.shape[1]) < self.sizes[:, None]
        rows = np.repeat(np.arange(len(self.sizes), dtype=np.int32), self.sizes)
        return rows, self.labels[is_filled], self.scores[is_filled]


@inline
def is_better(score: float, label: int, other_score: float, other_label: int) -> bool:
    return score > other_score or (score == other_score and label < other_label)


@inline
def count_better(labels: Array, scores: Array, place: int) -> int:
    """Count the neighbours that rank above the one at this place. With no branch, that is quicker than sorting."""
    score = scores[place]
    label = labels[place]
    count = 0
    for at in range(len(scores)):
        count += (scores[at] > score) | ((scores[at] == score) & (labels[at] < label))
    return count


@inline
def fill_row(best: Neighbours, row: int, labels: Array, scores: Array, rough_scores: Array) -> None:
    """Put the best of these neighbours, whose labels all differ, into an empty row.

    `rough_scores` are the scores in float32. Comparing those is several times quicker, and enough unless they tie.
    """
    k = best.scores.shape[1]
    for at in range(len(scores)):
        rank = as_good = np.int32(0)
        for other in range(len(scores)):
            rank = np.int32(rank + (rough_scores[other] > rough_scores[at]))
            as_good = np.int32(as_good + (rough_scores[other] >= rough_scores[at]))
        if as_good > rank + 1:
            rank = count_better(labels, scores, at)
        if rank < k:
            best.scores[row, rank] = scores[at]
            best.labels[row, rank] = labels[at]
    best.sizes[row] = min(len(scores), k)


@inline
def _merge_into_row(best: Neighbours, row: int, new_labels: Array, new_scores: Array) -> None:
    """Merge an ordered list into a row, from the worst to the best, so that each neighbour moves only once."""
    scores = best.scores[row]
    labels = best.labels[row]
    old = best.sizes[row] - 1
    best.sizes[row] = min(best.sizes[row] + len(new_labels), len(scores))
    new = len(new_labels) - 1
    while new >= 0:
        place = old + new + 1
        if old >= 0 and is_better(new_scores[new], new_labels[new], scores[old], labels[old]):
            score, label = scores[old], labels[old]
            old -= 1
        else:
            score, label = new_scores[new], new_labels[new]
            new -= 1
        if place < len(scores):
            scores[place] = score
            labels[place] = label


@kernel
def _insert_each(best: Neighbours, rows: Array, labels: Array, scores: Array) -> None:
    """Merge in each run of neighbours that are for one row and already in order."""
    start = 0
    for end in range(1, len(rows) + 1):
        goes_on = end < len(rows) and rows[end] == rows[start]
        if not (goes_on and is_better(scores[end - 1], labels[end - 1], scores[end], labels[end])):
            _merge_into_row(best, rows[start], labels[start:end], scores[start:end])
            start = end


def insert_all(best: Neighbours, rows: Array, labels: Array, scores: Array) -> None:
    check_indexes(rows, len(best.sizes))
    if not len(rows) == len(labels) == len(scores):
        raise ValueError("each neighbour needs a row, a label and a score")
    _insert_each(best, rows, labels, scores)


def merge_lists(pieces: Iterable[Sequence[Array]], first_word: int, words: int, k: int) -> tuple[Neighbours, Array]:
    """Merge lists for `words` words from `first_word` on. Return the k best of each, and a mask of the doubtful words.

    A piece has arrays of words, labels and scores, and marks each neighbour after which a list was cut short. All that
    was cut off is worse than that neighbour, so it can be missed only if that neighbour ranks above the k-th place.
    """
    best = Neighbours.empty(words, k)
    best_cut = Neighbours.empty(words, 1)
    for piece_words, labels, scores, is_cut_here in pieces:
        rows = piece_words - first_word
        insert_all(best, rows, np.array(labels), np.array(scores))
        insert_all(best_cut, rows[is_cut_here], labels[is_cut_here], scores[is_cut_here])
    is_among_best = (best.labels[:, :-1] == best_cut.labels).any(axis=1)
    return best, (best_cut.sizes > 0) & ((best.sizes < k) | is_among_best)
