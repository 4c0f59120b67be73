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
def insert(best: Neighbours, row: int, label: int, score: float) -> None:
    """Put a neighbour in its place in a row. If the row is full, its worst one drops out."""
    scores = best.scores[row]
    labels = best.labels[row]
    at = best.sizes[row]
    while at and (score > scores[at - 1] or (score == scores[at - 1] and label < labels[at - 1])):
        if at < len(scores):
            scores[at] = scores[at - 1]
            labels[at] = labels[at - 1]
        at -= 1
    if at < len(scores):
        scores[at] = score
        labels[at] = label
        best.sizes[row] = min(best.sizes[row] + 1, len(scores))


@kernel
def _insert_each(best: Neighbours, rows: Array, labels: Array, scores: Array) -> None:
    for at, row in enumerate(rows):
        insert(best, row, labels[at], scores[at])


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
