"""A segment: a few million tokens with their own dictionary. Shards are made of segments."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearsyn_spark.corpus.cells import split_strings
from nearsyn_spark.numeric.arrays import Array, check_indexes, offsets_of, positions_in, ranges

# Every dictionary begins with the tokeniser's three markers.
START_ID, END_ID, UNKNOWN_ID = range(3)
# `Segment.order` for rows that are not n-grams.
SENTENCES = 0
TREE_FRAGMENTS = -1

# In a tagged corpus this parts a token as it was written from its lemma and its tag. No token holds it.
ANNOTATION_MARK = "\x7f"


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
    # The token's place in `written`. Only segments on their way into a shard have these two.
    forms: Array = field(metadata=_per("token"), default_factory=lambda: np.zeros(0, np.int32))
    # Each token as it was written, with any space before it. The markers come first, as in `words`.
    written: pa.Array = field(default_factory=lambda: pa.array([], pa.string()))

    @cached_property
    def offsets(self) -> Array:
        if self.has_one_length:  # Adding the lengths up takes several times as long.
            return np.arange(len(self.lengths) + 1) * int(self.lengths[0])
        return offsets_of(self.lengths)

    @property
    def has_one_length(self) -> bool:
        return len(self.lengths) > 0 and bool(self.lengths.min() == self.lengths.max())

    def ids_in(self, vocabulary: pa.Array) -> Array:
        """Return for each word of the dictionary its place in `vocabulary`, or -1."""
        return np.array(positions_in(self.words, vocabulary))

    def widths(self) -> Array:
        return widths_of(self.words)

    def check_rows(self) -> None:
        """Raise IndexError unless a kernel can trust the tokens and lengths as indexes."""
        check_indexes(self.tokens, len(self.words))
        if self.lengths.sum() != len(self.tokens) or len(self.lengths) != len(self.weights):
            raise IndexError("a segment's rows do not match its tokens")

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
        for first, last in pairwise(self.cut_rows(tokens)):
            sliced = self.tokens[self.offsets[first] : self.offsets[last]]
            yield replace(self, tokens=sliced, lengths=self.lengths[first:last], weights=self.weights[first:last])

    def cut_rows(self, tokens: int) -> Array:
        """Return the first row of each stretch of about so many tokens, and then the number of rows."""
        return np.unique([*np.searchsorted(self.offsets, np.arange(0, len(self.tokens), tokens)), len(self.lengths)])


ARRAYS = {member.name: member.metadata for member in fields(Segment) if member.metadata}
WORD_ARRAYS = [name for name, about in ARRAYS.items() if about["holds_words"]]


def widths_of(words: pa.Array) -> Array:
    """Return for each word the tokens that it took up in the corpus: over 1 for a phrase."""
    _, text = split_strings(words)
    if ord(" ") not in text:  # One search is far quicker than one for each word.
        return np.ones(len(words), np.int32)
    return pc.count_substring(words, " ").to_numpy() + np.int32(1)


def move_arcs(heads: Array, labels: Array, new_places: Array) -> tuple[Array, Array]:
    """Return the heads and labels once tokens are joined. A phrase takes over the arcs into it and out of it."""
    old_heads = np.arange(len(new_places)) + heads
    distances = new_places[old_heads] - new_places
    leaving = np.flatnonzero(distances)  # The tokens whose head is outside their phrase.
    new_heads, new_labels = np.zeros((2, new_places[-1] + 1), np.int32)
    new_heads[new_places[leaving]] = distances[leaving]
    new_labels[new_places[leaving]] = labels[leaving]
    return new_heads, new_labels
