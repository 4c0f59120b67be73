"""How segments lie in a shard's file. A job reads a segment whole, and a concordance reads only a few of its cells.

The file has one column, and each cell is a row group. A segment's cells are:

    its pieces and the rows of its blocks | the word of each form | the forms as written | pages ... | blocks ... |
    the words' counts

A block holds whole rows. Its tokens are stored as forms, from which their words follow.
"""

from collections.abc import Iterable
from typing import NamedTuple

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from nearsyn_spark.corpus import cells
from nearsyn_spark.corpus.segment import ARRAYS, Segment
from nearsyn_spark.corpus.word_index import Page, count_pages
from nearsyn_spark.numeric.arrays import Array, offsets_of
from nearsyn_spark.store.files import Readable
from nearsyn_spark.store.parts import open_part

SHARD_SCHEMA = pa.schema({"cell": pa.binary()})
OUTLINE_CELL, WORD_OF_FORM_CELL, WRITTEN_CELL, FIRST_PAGE_CELL = range(4)
BLOCK_ARRAYS = [name for name, about in ARRAYS.items() if about["per"] != "piece" and name != "tokens"]


class StoredSegment(msgspec.Struct):
    """Where one segment is, and what planning needs to know of it."""

    file: str
    row_group: int  # Its first.
    order: int
    pieces: list[int]
    piece_rows: list[int]
    piece_tokens: list[int]
    piece_digests: list[int]  # The sum of the hashes of each piece's tokens, as they were written.
    has_arcs: bool
    words: int  # In its dictionary.
    mass: float  # The sum of the rows' weights.
    least: int  # The least of them.
    first_words: list[int]  # For n-grams, the lowest hashes of the words that begin a row.

    @property
    def rows(self) -> int:
        return sum(self.piece_rows)

    @property
    def tokens(self) -> int:
        return sum(self.piece_tokens)

    def only(self, pieces: Iterable[int]) -> "StoredSegment":
        """Describe some of its pieces. Only sentences share a segment, and each of them weighs 1."""
        wanted = set(pieces)
        places = [place for place, key in enumerate(self.pieces) if key in wanted]
        if len(places) == len(self.pieces):
            return self
        piece_rows = [self.piece_rows[place] for place in places]
        return msgspec.structs.replace(
            self,
            pieces=[self.pieces[place] for place in places],
            piece_rows=piece_rows,
            piece_tokens=[self.piece_tokens[place] for place in places],
            piece_digests=[self.piece_digests[place] for place in places],
            mass=float(sum(piece_rows)),
        )


class Outline(NamedTuple):
    pieces: Array
    piece_rows: Array
    block_rows: Array


class SegmentCells:
    """Reads the cells of one segment from an open file."""

    def __init__(self, parquet: pq.ParquetFile, stored: StoredSegment) -> None:
        self.pages = count_pages(stored.words)
        self._parquet = parquet
        self._first_cell = stored.row_group

    def _read(self, number: int) -> list[Array]:
        rows = self._parquet.read_row_group(self._first_cell + number, use_threads=False)
        return cells.unpack(rows.column(0)[0].as_buffer())

    def read_outline(self) -> Outline:
        return Outline(*(values.astype(np.int64) for values in self._read(OUTLINE_CELL)))

    def read_word_of_form(self) -> Array:
        return self._read(WORD_OF_FORM_CELL)[0].astype(np.int32, copy=False)

    def read_written(self) -> pa.Array:
        return cells.join_strings(*self._read(WRITTEN_CELL))

    def read_page(self, page: int) -> Page:
        return Page.of_arrays(self._read(FIRST_PAGE_CELL + page))

    def read_words(self) -> pa.Array:
        return pa.concat_arrays([self.read_page(page).words for page in range(self.pages)])

    def read_block(self, block: int) -> dict[str, Array]:
        """Return a block's arrays by name, in their narrow types."""
        return dict(zip(BLOCK_ARRAYS, self._read(FIRST_PAGE_CELL + self.pages + block), strict=True))

    def read_counts(self, outline: Outline) -> list[Array]:
        """Return what word_counts.py describes."""
        by_place = self._read(FIRST_PAGE_CELL + self.pages + len(outline.block_rows))
        return [counts.astype(np.int64) for counts in by_place]


def read_segment(files: Readable, stored: StoredSegment, with_forms: bool = False) -> Segment:
    """Read the rows of `stored.pieces`: the segment may also hold files that have since left the corpus.

    The tokens' written forms are read only if they are asked for.
    """
    with open_part(files, stored.file) as parquet:
        reader = SegmentCells(parquet, stored)
        outline = reader.read_outline()
        word_of_form = reader.read_word_of_form()
        written = {"written": reader.read_written()} if with_forms else {}
        words = reader.read_words()
        blocks = [reader.read_block(block) for block in range(len(outline.block_rows))]
    arrays = {"pieces": outline.pieces, "piece_rows": outline.piece_rows}
    token_bounds = offsets_of(np.array([len(block["forms"]) for block in blocks]))
    arrays["tokens"] = np.empty(token_bounds[-1], np.int32)
    for block, tokens in zip(blocks, np.split(arrays["tokens"], token_bounds[1:-1]), strict=True):
        word_of_form.take(block["forms"], out=tokens, mode="clip")  # The default mode would copy the result.
    for name in BLOCK_ARRAYS:
        if with_forms or name != "forms":
            arrays[name] = np.concatenate([block[name] for block in blocks], dtype=ARRAYS[name]["dtype"])
    segment = Segment(stored.order, words, **arrays, **written)
    if len(segment.pieces) == len(stored.pieces):
        return segment
    return segment.select(np.repeat(np.isin(segment.pieces, stored.pieces), segment.piece_rows))
