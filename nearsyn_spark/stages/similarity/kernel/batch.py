"""A batch: the rows of some hundreds of later words, split into the head and the tail of one tile."""

from typing import NamedTuple

import numpy as np

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.numeric.jit import in_place, inline
from nearsyn_spark.stages.similarity.kernel.flags import empty_flags, list_flagged
from nearsyn_spark.stages.similarity.kernel.rows import Rows
from nearsyn_spark.stages.similarity.kernel.tile import END, IN_HEAD, START

u64 = np.uint64


class Part(NamedTuple):
    """Compressed rows, in which an attribute is named by its span in the tile."""

    offsets: Array
    starts: Array
    ends: Array
    weights: Array

    @staticmethod
    def empty(words: int, weights: int) -> "Part":
        starts, ends = np.empty((2, weights), np.uint32)
        return Part(np.zeros(words + 1, np.int64), starts, ends, np.empty(weights, np.float32))

    def first_rows(self, words: int) -> "Part":
        size = self.offsets[words]
        return Part(self.offsets[: words + 1], self.starts[:size], self.ends[:size], self.weights[:size])


class Splitter:
    """Splits one batch after another, in the same memory."""

    def __init__(self, rows: Rows, spans: Array, most_words: int, most_weights: int) -> None:
        longest = np.diff(rows.offsets).max()
        self._rows = rows
        self._spans = spans
        self._head = Part.empty(most_words, max(most_weights, longest))
        self._tail = Part.empty(most_words, max(most_weights, longest))
        self._room_for_row = np.empty((3, longest), np.uint32)
        self._flags = empty_flags(longest)

    def split(self, words: Array) -> tuple[Part, Part]:
        """Return the words' heads and tails. A tail has only the attributes that have postings so far."""
        _split_rows(self._rows, words, self._spans, self._head, self._tail, self._flags, *self._room_for_row)
        return self._head.first_rows(len(words)), self._tail.first_rows(len(words))


@inline
def _append_row(part: Part, row: int, positions: Array, starts: Array, ends: Array, weights: Array) -> None:
    free = u64(part.offsets[row])
    for position in positions:
        part.starts[free] = starts[position]
        part.ends[free] = ends[position]
        part.weights[free] = weights[position]
        free += u64(1)
    part.offsets[row + 1] = free


@in_place
def _split_rows(
    rows: Rows,
    words: Array,
    spans: Array,
    head: Part,
    tail: Part,
    flags: Array,
    starts: Array,
    ends: Array,
    positions: Array,
) -> None:
    for row, word in enumerate(words):
        attributes = rows.attributes[rows.offsets[word] : rows.offsets[word + 1]]
        weights = rows.weights[rows.offsets[word] : rows.offsets[word + 1]]
        length = len(weights)
        for at in range(length):
            starts[at] = spans[np.uint32(attributes[at]), START]
            ends[at] = spans[np.uint32(attributes[at]), END]
        for at in range(length):
            flags[at] = ends[at] == IN_HEAD
        count = list_flagged(flags, length, positions)
        _append_row(head, row, positions[:count], starts, ends, weights)
        for at in range(length):
            flags[at] = starts[at] < ends[at]
        count = list_flagged(flags, length, positions)
        _append_row(tail, row, positions[:count], starts, ends, weights)
