"""A segment: a few million tokens with their own dictionary. Shards are made of segments."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearsyn_spark.language.tokeniser import MARKERS
from nearsyn_spark.numeric.arrays import Array, offsets_of, positions_in, ranges

# Every dictionary begins with the markers.
START_ID, END_ID, UNKNOWN_ID = range(len(MARKERS))
# `Segment.order` for rows that are not n-grams.
SENTENCES, TREE_FRAGMENTS = 0, -1


@dataclass(frozen=True)
class Segment:
    """Rows of tokens. A sentence runs from START_ID to END_ID. Arrays that do not apply are empty."""

    order: int
    words: pa.Array
    tokens: Array
    lengths: Array  # of each row
    weights: Array  # how often each row occurred
    records: Array  # the line or record of its piece that each row came from
    pieces: Array  # the keys of the pieces of files that the rows came from
    piece_rows: Array
    heads: Array  # for each token, the offset to its head, or 0
    labels: Array  # for each token, the word that names its dependency
    categories: Array  # for each row, the word that names its record's category

    @cached_property
    def offsets(self) -> Array:
        return offsets_of(self.lengths)

    def ids_in(self, vocabulary: pa.Array) -> Array:
        """For each word of the dictionary, its place in `vocabulary` or -1."""
        return np.array(positions_in(self.words, vocabulary))

    def widths(self) -> Array:
        """For each word of the dictionary, the tokens that it took up in the corpus: over 1 for a phrase."""
        return pc.count_substring(self.words, " ").to_numpy() + np.int32(1)

    def select(self, keep: Array) -> "Segment":
        """The rows where `keep` is true."""
        if keep.all():
            return self
        keep_tokens = np.repeat(keep, self.lengths)
        masks = dict.fromkeys(["lengths", "weights", "records", "categories"], keep)
        masks |= dict.fromkeys(["tokens", "heads", "labels"], keep_tokens)
        kept = {name: getattr(self, name)[mask] for name, mask in masks.items() if len(getattr(self, name))}
        piece_rows = np.diff(offsets_of(keep)[offsets_of(self.piece_rows)])
        return replace(self, piece_rows=piece_rows, **kept)

    def rows(self, numbers: Array) -> "Segment":
        """A few rows, with only their words and weights."""
        tokens = self.tokens[ranges(self.offsets[numbers], self.lengths[numbers])]
        return replace(self, tokens=tokens, lengths=self.lengths[numbers], weights=self.weights[numbers])

    def slices(self, tokens: int) -> Iterator["Segment"]:
        """Whole rows, about so many tokens at a time, with only their words and weights."""
        cuts = np.unique([*np.searchsorted(self.offsets, np.arange(0, len(self.tokens), tokens)), len(self.lengths)])
        for first, last in pairwise(cuts):
            own = self.tokens[self.offsets[first] : self.offsets[last]]
            yield replace(self, tokens=own, lengths=self.lengths[first:last], weights=self.weights[first:last])

    def to_row(self) -> pa.Table:
        """One row of a shard. Arrays are stored as bytes: parquet's lists cost more than parsing the corpus."""
        cells = {name: _packed(getattr(self, name)) for name in _ARRAYS}
        cells["word_bytes"] = _packed(np.frombuffer(self.words.buffers()[2], np.uint8))
        cells["word_ends"] = _packed(np.frombuffer(self.words.buffers()[1], np.int32, len(self.words) + 1))
        return pa.table({"order": pa.array([self.order], pa.int32()), **cells})

    @staticmethod
    def from_row(row: pa.Table) -> "Segment":
        ends, text = _unpacked(row["word_ends"], np.int32), _unpacked(row["word_bytes"], np.uint8)
        words = pa.StringArray.from_buffers(len(ends) - 1, pa.py_buffer(ends), pa.py_buffer(text))
        arrays = {name: _unpacked(row[name], _ARRAYS[name]) for name in _ARRAYS}
        return Segment(order=row["order"][0].as_py(), words=words, **arrays)


_ARRAYS = {
    field.name: np.int64 if field.name in ("weights", "pieces", "piece_rows") else np.int32
    for field in fields(Segment)[2:]
}
SHARD_SCHEMA = pa.schema(
    [("order", pa.int32())] + [(name, pa.binary()) for name in [*_ARRAYS, "word_bytes", "word_ends"]]
)


def _packed(values: Array) -> pa.Array:
    """Eight bytes that each give the width of an element, then the elements, little-endian, as narrow as they allow."""
    widest = values.max(initial=0) if values.min(initial=0) >= 0 else -1
    kind = np.min_scalar_type(widest) if 0 <= widest < 1 << 16 else values.dtype
    cell = np.empty(8 + len(values) * kind.itemsize, np.uint8)
    cell[:8] = kind.itemsize
    cell[8:].view(kind)[:] = values
    ends = pa.py_buffer(np.array([0, len(cell)], np.int32))
    return pa.Array.from_buffers(pa.binary(), 1, [None, ends, pa.py_buffer(cell)])


def _unpacked(column: pa.ChunkedArray, kind: type) -> Array:
    cell = np.frombuffer(column[0].as_buffer(), np.uint8)
    return cell[8:].view({1: "<u1", 2: "<u2", 4: "<i4", 8: "<i8"}[int(cell[0])]).astype(kind)
