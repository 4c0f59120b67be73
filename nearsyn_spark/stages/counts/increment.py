"""Counting only what has changed since an earlier `cooccurrence` table.

new = earlier + added rows − removed rows + the pairs, in unchanged rows, of words that are new to the vocabulary
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from nearsyn_spark.corpus.build.shard_index import ShardIndex
from nearsyn_spark.corpus.segment import Segment
from nearsyn_spark.numeric.arrays import columns, positions_in
from nearsyn_spark.spark.builder import Store
from nearsyn_spark.spark.flow import Flow
from nearsyn_spark.stages.counts import pairs, stage
from nearsyn_spark.stages.counts.cells import KeyCounts, KeyPacking
from nearsyn_spark.stages.counts.plan import Work
from nearsyn_spark.store import layouts
from nearsyn_spark.store.tables import Table, fingerprint

ADDED, UNCHANGED, REMOVED = 1, 0, -1
MOST_CHANGE = 0.5


class Counted(NamedTuple):
    """A row of the `counted` table: a piece's rows of one order, and the spans that they supplied."""

    piece: int
    order: int
    spans: int


class Base(NamedTuple):
    share: float  # of the pairs, how many must be counted to bring it up to date
    table: Table
    words: pa.Array
    changes: Work


def _counted(work: Work) -> list[Counted]:
    return sorted({Counted(piece, stored.order, spans) for stored, spans in work for piece in stored.pieces})


def _changes(work: Work, earlier: Collection[Counted], shard_index: ShardIndex) -> Work | None:
    """Segments, each with its spans and ADDED, UNCHANGED or REMOVED. None if removed rows have left the store."""
    gone = defaultdict(list)
    for own in set(earlier) - set(_counted(work)):
        gone[own.piece, own.order].append(own.spans)
    if (departed := shard_index.segments_of(piece for piece, _ in gone)) is None:
        return None
    found: Work = []
    for stored, spans in work:
        by_state = defaultdict(list)
        for piece in stored.pieces:
            by_state[UNCHANGED if (piece, stored.order, spans) in earlier else ADDED].append(piece)
        found += [(stored.only(pieces), (spans, state)) for state, pieces in by_state.items()]
    for stored in departed:
        by_spans = defaultdict(list)
        for piece in stored.pieces:
            for spans in gone.get((piece, stored.order), []):
                by_spans[spans].append(piece)
        found += [(stored.only(pieces), (spans, REMOVED)) for spans, pieces in by_spans.items()]
    return found


def recorded(store: Store, shard_index: ShardIndex, work: Work, vocabulary: Table, *method: Any) -> dict[str, str]:
    """The facts by which a later job can tell what a table counted, and how."""
    rows = _counted(work)
    table = store.table(
        layouts.COUNTED, [rows], lambda: pa.Table.from_pylist([row._asdict() for row in rows], layouts.COUNTED.schema)
    )
    kind = fingerprint(shard_index.read_with, *method)
    return {
        "kind": kind,
        "counted": table.fingerprint,
        "words": vocabulary.fingerprint,
    }


def nearest(store: Store, shard_index: ShardIndex, work: Work, record: dict[str, str]) -> Base | None:
    """The earlier table that needs the least change, if updating it is quicker than counting afresh."""
    found, vocabulary = [], store.find(layouts.VOCABULARY.name, record["words"])
    for table in store.finished(layouts.COOCCURRENCE.name):
        if table.facts.get("kind") != record["kind"] or not table.rows:
            continue
        counted = store.find(layouts.COUNTED.name, table.facts["counted"])
        earlier = store.find(layouts.VOCABULARY.name, table.facts["words"])
        if not (counted and earlier and vocabulary):
            continue
        if changes := _changes(work, {Counted(**row) for row in store.read(counted).to_pylist()}, shard_index):
            words, now = store.read(earlier, "word")["word"].combine_chunks(), store.read(vocabulary)
            counts, is_new = now["count"].to_numpy(), positions_in(now["word"], words) < 0
            changed = sum(stored.tokens for stored, (_, state) in changes if state != UNCHANGED)
            share = changed / max(1, sum(stored.tokens for stored, _ in work))
            found.append(Base(share + 2 * counts[is_new].sum() / max(1, counts.sum()), table, words, changes))
    return min((base for base in found if base.share <= MOST_CHANGE), key=lambda base: base.share, default=None)


def updated(
    earlier: Flow[pa.Table], earlier_words: pa.Array, segments: stage.Segments, cells: int, words: pa.Array, window: int
) -> Flow[pa.Table]:
    """`segments` are a base's `changes`; `cells` is about how many pairs there can be."""
    packing, relations = KeyPacking(len(words), len(words), window), stage.distances(window)
    is_new = positions_in(words, earlier_words) < 0
    shared = segments.cluster.broadcast((words, positions_in(earlier_words, words), is_new))

    def carried_over(rows: pa.Table) -> KeyCounts:
        first, second = (shared.value[1].take(ids) for ids in columns(rows, "first_id", "second_id"))
        stays, keys = (first | second) >= 0, packing.keys(first, second, positions_in(rows["relation"], relations))
        return keys[stays], rows["count"].to_numpy()[stays]

    def difference(item: tuple[Segment, tuple[int, int]]) -> Iterator[KeyCounts]:
        (segment, (spans, state)), (words, _, is_new) = item, shared.value
        if state == UNCHANGED:
            places = np.flatnonzero(np.append(is_new, False)[segment.ids_in(words)].take(segment.tokens))
            segment = segment.rows(np.unique(np.searchsorted(segment.offsets, places, "right") - 1))
        for keys, counts in pairs.window_pairs(segment, spans, words, packing):
            if state == ADDED:
                yield keys, counts
            else:
                first, second, _ = packing.unpack(keys)
                keep = (is_new[first] | is_new[second]) == (state == UNCHANGED)
                yield keys[keep], counts[keep] * (state or 1)

    totals = stage.add_up([earlier.map(carried_over), segments.flat_map(difference)], packing, cells)
    present = totals.map(lambda own: own if own[1].all() else (own[0][own[1] != 0], own[1][own[1] != 0]))
    return present.map(stage.as_table(packing, relations, "first_id", "second_id"))
