"""Counting only what has changed since an earlier `cooccurrence` or `patterns` table.

new = earlier + added rows − removed rows + the pairs, in unchanged rows, of words that are new to the vocabulary
"""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

import msgspec
import numpy as np
import pyarrow as pa

from nearsyn_spark.corpus.segment import TREE_FRAGMENTS, Segment
from nearsyn_spark.corpus.shards import StoredSegment
from nearsyn_spark.numeric.arrays import Array, columns, positions_in, take
from nearsyn_spark.spark.builder import Store
from nearsyn_spark.spark.flow import Flow
from nearsyn_spark.stages.counts.build.counting import sum_by_key, unpacker
from nearsyn_spark.stages.counts.build.supply import Selection, StoredSupply, Supply, join_phrases
from nearsyn_spark.stages.counts.cells import KeyCounts, KeyPacking
from nearsyn_spark.stages.counts.orders import span_mask
from nearsyn_spark.stages.counts.tables import IncrementFacts, Vocabulary
from nearsyn_spark.store import layouts
from nearsyn_spark.store.tables import Table, code_version, fingerprint

log = logging.getLogger("nearsyn")
# Where more of the pairs than this must be counted, counting all of them afresh is quicker.
MOST_CHANGE = 0.5
# From a segment, the spans that it supplies, and the vocabulary.
CountPairs = Callable[[Segment, int, pa.Array, KeyPacking], Iterable[KeyCounts]]


class State(Enum):
    ADDED = auto()
    UNCHANGED = auto()
    REMOVED = auto()


class Change(NamedTuple):
    spans: int
    state: State


class CountedPiece(NamedTuple):
    """A row of the `counted` table: a piece's rows of one order, and the spans that they supplied."""

    piece: int
    order: int
    spans: int


class Counting(NamedTuple):
    """How one table of pairs is counted."""

    table_name: str
    relations: list[str]
    count_pairs: CountPairs
    phrases: Sequence[str]
    spans: tuple[int, int]  # the fewest and the most tokens that a pair spans
    uses_fragments: bool = True

    def select(self, supply: Supply) -> Selection:
        return supply.select(*self.spans, self.uses_fragments)

    def reads(self, piece: CountedPiece) -> bool:
        is_usable = self.uses_fragments or piece.order != TREE_FRAGMENTS
        return is_usable and bool(piece.spans & span_mask(*self.spans))


class Base(NamedTuple):
    """An earlier table, and what must be read to bring it up to date."""

    table: Table
    words: pa.Array
    changes: list[tuple[StoredSegment, Change]]
    changed_share: float  # of the pairs


def counted_pieces(selection: Selection) -> set[CountedPiece]:
    return {
        CountedPiece(piece, segment.order, spans) for segment, spans in selection.stored for piece in segment.pieces
    }


@dataclass(frozen=True)
class Increments:
    """The earlier tables of a store. `counted` is the fingerprint of the table that lists this corpus's pieces."""

    store: Store
    supply: StoredSupply
    counted: str

    def describe(self, counting: Counting, vocabulary: Vocabulary) -> IncrementFacts:
        """Only a table that was read and counted in the same way, and so is of the same kind, can be updated."""
        read_with = self.supply.corpus.shard_index.read_with
        kind = fingerprint(code_version(__name__), read_with, counting.phrases, counting.relations)
        return IncrementFacts(kind=kind, counted=self.counted, words=vocabulary.fingerprint)

    def best_base(self, counting: Counting, vocabulary: Vocabulary) -> Base | None:
        """The earlier table that needs the least change, if updating it is quicker than counting afresh."""
        kind = self.describe(counting, vocabulary).kind
        tables = self.store.finished(counting.table_name)
        alike = [table for table in tables if table.rows and table.facts.get("kind") == kind]
        bases = filter(None, (self._as_base(table, counting, vocabulary) for table in alike))
        for base in sorted(bases, key=lambda base: base.changed_share):
            # Unlike `finished`, `find` passes over a table that is damaged.
            if base.changed_share <= MOST_CHANGE and self.store.find(base.table.name, base.table.fingerprint):
                return base
        return None

    def _as_base(self, table: Table, counting: Counting, vocabulary: Vocabulary) -> Base | None:
        facts = msgspec.convert(table.facts, IncrementFacts)
        counted = self.store.find(layouts.COUNTED.name, facts.counted)
        earlier_vocabulary = self.store.find(Vocabulary.layout.name, facts.words)
        if not counted or not earlier_vocabulary:
            return None
        pieces = (CountedPiece(**row) for row in self.store.read(counted).to_pylist())
        selection = counting.select(self.supply)
        changes = self._changes(selection, set(filter(counting.reads, pieces)))
        if not changes:
            return None
        earlier_words = self.store.read(earlier_vocabulary, "word")["word"].combine_chunks()
        changed_tokens = sum(segment.tokens for segment, change in changes if change.state is not State.UNCHANGED)
        is_new = positions_in(vocabulary.words, earlier_words) < 0
        new_words_share = vocabulary.counts[is_new].sum() / max(1, vocabulary.counts.sum())
        if not is_new.any():
            changes = [(segment, change) for segment, change in changes if change.state is not State.UNCHANGED]
        # A new word can be either word of a pair.
        return Base(table, earlier_words, changes, changed_tokens / max(1, selection.tokens) + 2 * new_words_share)

    def _changes(self, selection: Selection, earlier: set[CountedPiece]) -> list[tuple[StoredSegment, Change]] | None:
        """Cut the segments by what has become of their pieces. Gives None if removed rows have left the store."""
        removed_spans = defaultdict(list)
        for piece, order, spans in earlier - counted_pieces(selection):
            removed_spans[piece, order].append(spans)
        departed = self.supply.corpus.shard_index.segments_of(piece for piece, _ in removed_spans)
        if departed is None:
            return None

        changes: list[tuple[StoredSegment, Change]] = []
        for segment, spans in selection.stored:
            pieces_by_change = defaultdict(list)
            for piece in segment.pieces:
                state = State.UNCHANGED if (piece, segment.order, spans) in earlier else State.ADDED
                pieces_by_change[Change(spans, state)].append(piece)
            changes += [(segment.only(pieces), change) for change, pieces in pieces_by_change.items()]
        for segment in departed:
            pieces_by_change = defaultdict(list)
            for piece in segment.pieces:
                for spans in removed_spans.get((piece, segment.order), []):
                    pieces_by_change[Change(spans, State.REMOVED)].append(piece)
            changes += [(segment.only(pieces), change) for change, pieces in pieces_by_change.items()]
        return changes

    def update(self, base: Base, counting: Counting, words: pa.Array, most_pairs: int) -> Flow[pa.Table]:
        """`most_pairs` is about how many pairs a count of the whole corpus would meet."""
        log.info("%s: updating an earlier table, since only %.1f%% differs", base.table.name, 100 * base.changed_share)
        relations = counting.relations
        packing = KeyPacking(len(words), len(words), len(relations))
        broadcast = self.store.cluster.broadcast
        shared_words = broadcast(words)
        new_ids = broadcast(positions_in(base.words, words))
        is_new = broadcast(positions_in(words, base.words) < 0)

        def carry_over(rows: pa.Table) -> KeyCounts:
            first, second = (new_ids.value.take(ids) for ids in columns(rows, "first_id", "second_id"))
            keys = packing.keys(first, second, positions_in(rows["relation"], relations))
            stays = (first >= 0) & (second >= 0)
            return keys[stays], rows["count"].to_numpy()[stays]

        carried_over = self.store.scan(base.table).map(carry_over)
        count_pairs = counting.count_pairs
        changed = join_phrases(self.supply.corpus.read(base.changes), counting.phrases)
        differences = changed.flat_map(
            lambda item: _differences(*item, count_pairs, shared_words.value, is_new.value, packing)
        )
        most_keys = base.table.rows + int(base.changed_share * most_pairs)
        totals = sum_by_key([carried_over, differences], packing, most_keys)
        return totals.map(_without_zeros).map(unpacker(packing, relations))


def _differences(
    segment: Segment, change: Change, count_pairs: CountPairs, words: pa.Array, is_new: Array, packing: KeyPacking
) -> Iterator[KeyCounts]:
    """What one segment adds to the earlier counts, or takes from them."""
    if change.state is State.UNCHANGED:
        segment = _rows_with_new_words(segment, words, is_new)
    for keys, counts in count_pairs(segment, change.spans, words, packing):
        if change.state is State.ADDED:
            yield keys, counts
            continue
        first, second, _ = packing.unpack(keys)
        has_new_word = is_new[first] | is_new[second]
        if change.state is State.UNCHANGED:
            yield keys[has_new_word], counts[has_new_word]
        else:  # The earlier table never had the pairs of new words.
            yield keys[~has_new_word], -counts[~has_new_word]


def _rows_with_new_words(segment: Segment, words: pa.Array, is_new: Array) -> Segment:
    ids = segment.ids_in(words)
    is_new_here = np.append(is_new, False)[ids]  # The id -1 takes the last place.
    places = np.flatnonzero(take(is_new_here.view(np.uint8), segment.tokens).view(bool))
    return segment.rows(np.unique(np.searchsorted(segment.offsets, places, "right") - 1))


def _without_zeros(totals: KeyCounts) -> KeyCounts:
    keys, counts = totals
    return totals if counts.all() else (keys[counts != 0], counts[counts != 0])
