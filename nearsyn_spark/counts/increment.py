"""Counting only what has changed since an earlier `cooccurrence` table.

new = earlier + added rows − removed rows + the pairs, in unchanged rows, of words that are new to the vocabulary
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from nearsyn_spark.arrays import columns, positions_in
from nearsyn_spark.corpus.segment import Segment
from nearsyn_spark.corpus.shelf import Shelf
from nearsyn_spark.counts import pairs, stage
from nearsyn_spark.counts.cells import Cells, Grid
from nearsyn_spark.counts.plan import Work
from nearsyn_spark.engine.flow import Flow

ADDED, UNCHANGED, REMOVED = 1, 0, -1


class Counted(NamedTuple):
    """A row of the `counted` table: a piece's rows of one order, and the spans that they supplied."""

    piece: int
    order: int
    spans: int


def counted(work: Work) -> list[Counted]:
    return sorted({Counted(piece, stored.order, spans) for stored, spans in work for piece in stored.pieces})


def changes(work: Work, earlier: Collection[Counted], shelf: Shelf) -> Work | None:
    """Segments, each with its spans and ADDED, UNCHANGED or REMOVED. None if removed rows have left the store."""
    gone = defaultdict(list)
    for own in set(earlier) - set(counted(work)):
        gone[own.piece, own.order].append(own.spans)
    if (departed := shelf.segments_of(piece for piece, _ in gone)) is None:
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


def changed_share(work: Work) -> float:
    changed = sum(stored.tokens for stored, (_, state) in work if state != UNCHANGED)
    return changed / max(1, sum(stored.tokens for stored, (_, state) in work if state != REMOVED))


def updated_cooccurrence(
    earlier: Flow[pa.Table], earlier_words: pa.Array, segments: stage.Segments, cells: int, words: pa.Array, window: int
) -> Flow[pa.Table]:
    """`segments` come from `changes`; `cells` is about how many pairs there can be."""
    grid, relations = Grid(len(words), len(words), window), stage.distances(window)
    is_new = positions_in(words, earlier_words) < 0
    shared = segments.cluster.share((words, positions_in(earlier_words, words), is_new))

    def carried_over(rows: pa.Table) -> Cells:
        first, second = (shared.value[1].take(ids) for ids in columns(rows, "first_id", "second_id"))
        stays, keys = (first | second) >= 0, grid.keys(first, second, positions_in(rows["relation"], relations))
        return keys[stays], rows["count"].to_numpy()[stays]

    def difference(item: tuple[Segment, tuple[int, int]]) -> Iterator[Cells]:
        (segment, (spans, state)), (words, _, is_new) = item, shared.value
        if state == UNCHANGED:
            places = np.flatnonzero(np.append(is_new, False)[segment.ids_in(words)].take(segment.tokens))
            segment = segment.rows(np.unique(np.searchsorted(segment.offsets, places, "right") - 1))
        for keys, counts in pairs.window_pairs(segment, spans, words, grid):
            if state == ADDED:
                yield keys, counts
            else:
                first, second, _ = grid.unpack(keys)
                keep = (is_new[first] | is_new[second]) == (state == UNCHANGED)
                yield keys[keep], counts[keep] * (state or 1)

    totals = stage.add_up([earlier.map(carried_over), segments.flat_map(difference)], grid, cells)
    present = totals.map(lambda own: own if own[1].all() else (own[0][own[1] != 0], own[1][own[1] != 0]))
    return present.map(stage.as_table(grid, relations, "first_id", "second_id"))
