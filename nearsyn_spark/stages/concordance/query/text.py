"""A release's text: the blocks of its shards, in the order of the corpus's files.

A row's position is  its piece's rank in the corpus << ROW_BITS | its number in that piece.  So the order of lines
does not depend on how the pieces were dealt to shards.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import NamedTuple

import msgspec
import numpy as np
import pyarrow as pa

from nearsyn_spark.corpus.segment import SENTENCES
from nearsyn_spark.corpus.shard_files import SegmentCells, StoredSegment
from nearsyn_spark.corpus.word_index import find_pages
from nearsyn_spark.errors import Damaged, UsageError
from nearsyn_spark.forks import cached_property
from nearsyn_spark.numeric.arrays import Array, columns, offsets_of, positions_in, ranges
from nearsyn_spark.stages.concordance.tables import Pieces
from nearsyn_spark.stages.query import ReleaseTables
from nearsyn_spark.store.parts import Footer, open_part, read_footer
from nearsyn_spark.store.tables import RECORD, SHARDS, Table, stored_table

ROW_BITS = 36
NOWHERE = np.iinfo(np.int64).max  # The position of a row whose file has left the corpus.
DICTIONARIES_CACHED = 16  # Each kind takes up to 10 MB a segment.


@dataclass(frozen=True)
class Passage:
    """Some rows of a segment. `heads` and `labels` are empty in plain text."""

    forms: Array
    heads: Array
    labels: Array
    lengths: Array
    weights: Array
    positions: Array

    @cached_property
    def offsets(self) -> Array:
        return offsets_of(self.lengths)

    def find_rows(self, tokens: Array) -> Array:
        return self.offsets.searchsorted(tokens, "right") - 1

    def take(self, rows: Array) -> "Passage":
        tokens = ranges(self.offsets[rows], self.lengths[rows])
        taken = replace(
            self,
            forms=self.forms[tokens],
            lengths=self.lengths[rows],
            weights=self.weights[rows],
            positions=self.positions[rows],
        )
        return replace(taken, heads=self.heads[tokens], labels=self.labels[tokens]) if len(self.heads) else taken


class WordPlaces(NamedTuple):
    """Where a segment has the words that were asked for."""

    ids: Array  # Each word's id in the segment, or -1.
    in_block: Array  # in_block[word, block]


class TextSegment:
    """One segment of a shard, of which only the pieces that the release lists are seen."""

    def __init__(self, text: "CorpusText", shard: Table, stored: StoredSegment, first_positions: Array) -> None:
        """`first_positions` has the position of the first row that this segment holds of each of its pieces."""
        self.order = stored.order
        self.first_position = int(first_positions.min())
        self.spans = int(text.spans[self.first_position >> ROW_BITS])
        self._text = text
        self._shard = shard
        self._stored = stored
        self._first_positions = first_positions
        self._piece_starts = offsets_of(np.array(stored.piece_rows))

    @contextmanager
    def open(self) -> Iterator[SegmentCells]:
        tables = self._text.tables
        path = f"{self._shard.folder(tables.store)}/{self._stored.file}"
        try:
            with open_part(tables.files, path, footer=self._text.read_footer(path)) as parquet:
                yield SegmentCells(parquet, self._stored)
        except Damaged as damage:
            self._text.forget_shards()  # A refresh may make this one again, in other files.
            raise tables.report(damage, self._shard) from None

    @property
    def word_of_form(self) -> Array:
        return self._text.read_dictionary(self, SegmentCells.read_word_of_form)

    @property
    def written(self) -> pa.Array:
        return self._text.read_dictionary(self, SegmentCells.read_written)

    @property
    def words(self) -> pa.Array:
        return self._text.read_dictionary(self, SegmentCells.read_words)

    @cached_property
    def _block_starts(self) -> Array:
        with self.open() as cells:
            return offsets_of(cells.read_outline().block_rows)

    def find_words(self, words: pa.Array) -> WordPlaces | None:
        """Look words up in the index. Return None if the segment has none of them."""
        ids = np.full(len(words), -1)
        word_numbers = []
        blocks = []
        with self.open() as cells:
            page_of_word = find_pages(words, cells.pages)
            for number in sorted(set(page_of_word.tolist())):
                page = cells.read_page(number)
                asked = positions_in(page.words, words)
                places = np.flatnonzero(asked >= 0)
                ids[asked[places]] = page.first_id + places
                block_counts = page.blocks_a_word[places].astype(np.int64)
                word_numbers.append(np.repeat(asked[places], block_counts))
                blocks.append(page.blocks[ranges(offsets_of(page.blocks_a_word)[places], block_counts)])
        if (ids < 0).all():
            return None
        in_block = np.zeros((len(words), len(self._block_starts) - 1), bool)
        in_block[np.concatenate(word_numbers), np.concatenate(blocks)] = True
        return WordPlaces(ids, in_block)

    def _locate(self, rows: Array) -> Array:
        pieces = self._piece_starts.searchsorted(rows, "right") - 1
        firsts = self._first_positions[pieces]
        return np.where(firsts == NOWHERE, NOWHERE, firsts + (rows - self._piece_starts[pieces]))

    @cached_property
    def block_positions(self) -> Array:
        """The least position in each block. It is that of the block's first row, or of a piece's."""
        starts = self._block_starts[:-1]
        rows = np.sort(np.concatenate([starts, self._piece_starts[:-1]]))
        rows = rows[rows < self._block_starts[-1]]
        return np.minimum.reduceat(self._locate(rows), rows.searchsorted(starts))

    def read_block(self, block: int) -> Passage:
        with self.open() as cells:
            arrays = cells.read_block(block)
        positions = self._locate(np.arange(*self._block_starts[block : block + 2]))
        lengths = arrays["lengths"].astype(np.int64)
        weights = arrays["weights"].astype(np.int64)
        passage = Passage(arrays["forms"], arrays["heads"], arrays["labels"], lengths, weights, positions)
        is_kept = positions != NOWHERE
        return passage if is_kept.all() else passage.take(np.flatnonzero(is_kept))


class CorpusText:
    def __init__(self, tables: ReleaseTables) -> None:
        self.tables = tables
        self._pieces = tables.read("pieces")
        self._orders, self.spans = columns(self._pieces, "order", "spans")
        self.has_sentences = bool((self._orders == SENTENCES).any())
        self.has_trees = tables.facts(Pieces).has_trees
        self.read_footer = cache(self._read_footer)
        self.read_dictionary = lru_cache(DICTIONARIES_CACHED)(self._read_dictionary)
        self.list_segments = cache(self._list_segments)
        shards = self._pieces["shard"].combine_chunks().dictionary_encode()
        self._shards = shards.dictionary.to_pylist()
        self._shard_of_piece = shards.indices.to_numpy()

    def check_reach(self, distances: Sequence[int]) -> None:
        """Refuse distances that no n-gram is long enough to show."""
        farthest = max(map(abs, distances), default=0)
        longest = int(self._orders.max(initial=0))
        if farthest and not self.has_sentences and farthest >= longest:
            raise UsageError(
                f"a distance of {farthest} needs sentences or {farthest + 1}-grams, and the corpus has none"
            )

    def forget_shards(self) -> None:
        self.list_segments.cache_clear()

    def list_shards(self) -> list[tuple[int, int]]:
        """List the least position in each shard, with the shard's number. They are numbered in that order."""
        first_ranks = np.maximum.accumulate(self._shard_of_piece).searchsorted(np.arange(len(self._shards)))
        return [(rank << ROW_BITS, number) for number, rank in enumerate(first_ranks.tolist())]

    def name_files(self, positions: Array) -> list[str]:
        return self._pieces["file"].take(positions >> ROW_BITS).to_pylist()

    def _list_segments(self, number: int) -> list[TextSegment]:
        key = f"{SHARDS}/{self._shards[number]}"
        shard = stored_table(self.tables.files, self.tables.store, key)
        if shard is None:
            damage = Damaged(f"{self.tables.store}/tables/{key}/{RECORD} is missing or damaged")
            raise self.tables.report(damage, self.tables.record("pieces"))
        ranks = np.flatnonzero(self._shard_of_piece == number)
        keys = zip(self._pieces["piece"].take(ranks).to_pylist(), self._orders[ranks].tolist(), strict=True)
        rank_of_piece = dict(zip(keys, ranks.tolist(), strict=True))
        rows_before: Counter[int] = Counter()
        segments = []
        for stored in msgspec.convert(shard.facts["segments"], list[StoredSegment]):
            first_positions = np.full(len(stored.pieces), NOWHERE)
            for place, (piece, rows) in enumerate(zip(stored.pieces, stored.piece_rows, strict=True)):
                rank = rank_of_piece.get((piece, stored.order))
                if rank is not None:
                    first_positions[place] = rank << ROW_BITS | rows_before[rank]
                    rows_before[rank] += rows
            if first_positions.min() != NOWHERE:
                segments.append(TextSegment(self, shard, stored, first_positions))
        return segments

    def _read_footer(self, path: str) -> Footer:
        return read_footer(self.tables.files, path)

    def _read_dictionary(self, segment: TextSegment, read: Callable[[SegmentCells], Array]) -> Array:
        with segment.open() as cells:
            return read(cells)
