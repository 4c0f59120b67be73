"""A segment: a few million tokens with their own dictionary. Shards are made of segments."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearsyn_spark.numeric.arrays import Array, offsets_of, positions_in, ranges

# Every dictionary begins with the tokeniser's three markers.
START_ID, END_ID, UNKNOWN_ID = range(3)
# `Segment.order` for rows that are not n-grams.
SENTENCES = 0
TREE_FRAGMENTS = -1

HEADER_BYTES = 8  # Keeps the elements of a packed array aligned.
TYPE_OF_WIDTH = {1: "<u1", 2: "<u2", 4: "<i4", 8: "<i8"}


def _per(unit: str, dtype: type = np.int32, holds_words: bool = False) -> dict[str, Any]:
    """Describe an array that has an element for each token, row or piece."""
    return {"per": unit, "dtype": dtype, "holds_words": holds_words}


@dataclass(frozen=True)
class Segment:
    """Rows of tokens. A sentence runs from START_ID to END_ID. Arrays that do not apply are empty."""

    order: int
    words: pa.Array
    tokens: Array = field(metadata=_per("token", holds_words=True))
    lengths: Array = field(metadata=_per("row"))
    # How often the row occurred.
    weights: Array = field(metadata=_per("row", np.int64))
    # The line or record of its piece that the row came from.
    records: Array = field(metadata=_per("row"))
    # The number of the row's paragraph in its piece.
    paragraphs: Array = field(metadata=_per("row"))
    # The keys of the pieces of files that the rows came from.
    pieces: Array = field(metadata=_per("piece", np.int64))
    piece_rows: Array = field(metadata=_per("piece", np.int64))
    # The offset to the token's head, or 0.
    heads: Array = field(metadata=_per("token"))
    # The token's dependency.
    labels: Array = field(metadata=_per("token", holds_words=True))
    # The category of the row's record.
    categories: Array = field(metadata=_per("row", holds_words=True))

    @cached_property
    def offsets(self) -> Array:
        return offsets_of(self.lengths)

    def ids_in(self, vocabulary: pa.Array) -> Array:
        """Return for each word of the dictionary its place in `vocabulary`, or -1."""
        return np.array(positions_in(self.words, vocabulary))

    def widths(self) -> Array:
        """Return for each word of the dictionary the tokens that it took up in the corpus: over 1 for a phrase."""
        return pc.count_substring(self.words, " ").to_numpy() + np.int32(1)

    def select(self, keep: Array) -> "Segment":
        """Return the rows where `keep` is true."""
        if keep.all():
            return self
        masks = {"row": keep, "token": np.repeat(keep, self.lengths)}
        kept = {
            name: getattr(self, name)[masks[about["per"]]]
            for name, about in ARRAYS.items()
            if about["per"] in masks and len(getattr(self, name))
        }
        piece_rows = np.diff(offsets_of(keep)[offsets_of(self.piece_rows)])
        return replace(self, piece_rows=piece_rows, **kept)

    def rows(self, numbers: Array) -> "Segment":
        """Return a few rows, of which only the words and weights may be used."""
        tokens = self.tokens[ranges(self.offsets[numbers], self.lengths[numbers])]
        return replace(self, tokens=tokens, lengths=self.lengths[numbers], weights=self.weights[numbers])

    def slices(self, tokens: int) -> Iterator["Segment"]:
        """Yield whole rows, about so many tokens at a time, of which only the words and weights may be used."""
        cuts = np.unique([*np.searchsorted(self.offsets, np.arange(0, len(self.tokens), tokens)), len(self.lengths)])
        for first, last in pairwise(cuts):
            sliced = self.tokens[self.offsets[first] : self.offsets[last]]
            yield replace(self, tokens=sliced, lengths=self.lengths[first:last], weights=self.weights[first:last])

    def to_row(self) -> pa.Table:
        """Return one row of a shard. Arrays are stored as bytes: parquet's lists cost more than parsing the corpus."""
        _, word_ends, word_bytes = self.words.buffers()
        cells = {name: _pack(getattr(self, name)) for name in ARRAYS}
        cells["word_bytes"] = _pack(np.frombuffer(word_bytes, np.uint8))
        cells["word_ends"] = _pack(np.frombuffer(word_ends, np.int32, len(self.words) + 1))
        return pa.table({"order": pa.array([self.order], pa.int32()), **cells})

    @staticmethod
    def from_row(row: pa.Table) -> "Segment":
        word_ends = _unpack(row["word_ends"], np.int32)
        word_bytes = _unpack(row["word_bytes"], np.uint8)
        words = pa.StringArray.from_buffers(len(word_ends) - 1, pa.py_buffer(word_ends), pa.py_buffer(word_bytes))
        arrays = {name: _unpack(row[name], about["dtype"]) for name, about in ARRAYS.items()}
        return Segment(order=row["order"][0].as_py(), words=words, **arrays)


ARRAYS = {member.name: member.metadata for member in fields(Segment) if member.metadata}
WORD_ARRAYS = [name for name, about in ARRAYS.items() if about["holds_words"]]
SHARD_SCHEMA = pa.schema(
    [("order", pa.int32())] + [(name, pa.binary()) for name in [*ARRAYS, "word_bytes", "word_ends"]]
)


def _pack(values: Array) -> pa.Array:
    """Return one cell: a header whose bytes give an element's width, then the elements, as narrow as they allow."""
    dtype = values.dtype
    greatest = values.max(initial=0)
    if greatest <= np.iinfo(np.uint16).max and values.min(initial=0) >= 0:
        dtype = np.min_scalar_type(greatest)
    cell = np.empty(HEADER_BYTES + len(values) * dtype.itemsize, np.uint8)
    cell[:HEADER_BYTES] = dtype.itemsize
    cell[HEADER_BYTES:].view(dtype)[:] = values
    bounds = pa.py_buffer(np.array([0, len(cell)], np.int32))
    return pa.Array.from_buffers(pa.binary(), 1, [None, bounds, pa.py_buffer(cell)])


def _unpack(column: pa.ChunkedArray, dtype: type) -> Array:
    cell = np.frombuffer(column[0].as_buffer(), np.uint8)
    return cell[HEADER_BYTES:].view(TYPE_OF_WIDTH[int(cell[0])]).astype(dtype)
