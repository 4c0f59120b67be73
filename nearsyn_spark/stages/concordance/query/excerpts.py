"""Choosing among a search's hits, and copying out the text around those that are chosen."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearsyn_spark.corpus.segment import ANNOTATION_MARK
from nearsyn_spark.numeric.arrays import Array, columns, offsets_of, place_in_run, ranges
from nearsyn_spark.stages.concordance.query.search import Hits, Search

CONTEXT_TOKENS = 100  # On each side. Text without punctuation may be one endless sentence.
EVERY_HIT = 1 << 62
# SplitMix64's constants.
GOLDEN = np.uint64(0x9E3779B97F4A7C15)
MIXERS = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)
EXCERPTS = pa.schema(
    {
        **dict.fromkeys(["query", "position", "place", "collocate_place", "count"], pa.int64()),
        "tokens": pa.list_(pa.string()),  # As written, each with any space before it.
        **dict.fromkeys(["start", "end"], pa.int64()),  # Of the match, in `tokens`.
    }
)
CORPUS_ORDER = [(name, "ascending") for name in ("query", "position", "place", "collocate_place")]


def copy_out(hits: Hits) -> pa.Table:
    passage = hits.passage
    rows = hits.rows
    row_starts = passage.offsets[rows]
    markers = 0 if hits.segment.order > 0 else 1  # Only an n-gram shows its markers.
    firsts = np.maximum(row_starts + markers, hits.starts - CONTEXT_TOKENS)
    lengths = np.minimum(passage.offsets[rows + 1] - markers, hits.ends + CONTEXT_TOKENS) - firsts
    tokens = hits.segment.written.take(passage.forms[ranges(firsts, lengths)])
    if len(passage.heads):
        tokens = pc.list_element(pc.split_pattern(tokens, ANNOTATION_MARK, max_splits=1), 0)
    values = {
        "query": hits.queries,
        "position": passage.positions[rows],
        "place": hits.starts - row_starts,
        "collocate_place": hits.collocate_starts - row_starts,
        "count": passage.weights[rows],
        "tokens": pa.ListArray.from_arrays(offsets_of(lengths).astype(np.int32), tokens),
        "start": hits.starts - firsts,
        "end": hits.ends - firsts,
    }
    return pa.table(values, EXCERPTS)


def _in_corpus_order(excerpts: list[pa.Table]) -> pa.Table:
    return pa.concat_tables([EXCERPTS.empty_table(), *excerpts]).sort_by(CORPUS_ORDER)


def take_all(search: Search) -> pa.Table:
    return _in_corpus_order([copy_out(hits) for hits in search if len(hits.starts)])


def take_first(search: Search, limit: int | Array) -> pa.Table:
    """Return each query's first hits in the corpus. The search stops as soon as no earlier ones can come."""
    counts = np.zeros(len(search.last_positions), np.int64)
    limits = np.broadcast_to(limit, len(counts))
    greatest_positions = np.zeros(len(counts), np.int64)
    excerpts = []
    for hits in search:
        positions = hits.passage.positions[hits.rows]
        wanted = np.flatnonzero(positions <= search.last_positions[hits.queries])
        if not len(wanted):
            continue
        hits = hits.take(wanted)
        order = np.lexsort((hits.collocate_starts, hits.starts, positions[wanted], hits.queries))
        queries = hits.queries[order]
        earliest = copy_out(hits.take(order[place_in_run(queries) < limits[queries]]))
        excerpts.append(earliest)
        queries, positions = columns(earliest, "query", "position")
        np.add.at(counts, queries, 1)
        np.maximum.at(greatest_positions, queries, positions)
        has_enough = counts >= limits
        search.last_positions[has_enough] = greatest_positions[has_enough]
    ordered = _in_corpus_order(excerpts)
    queries = ordered["query"].to_numpy()
    return ordered.filter(place_in_run(queries) < limits[queries])


def take_lowest(search: Search, limit: int, rank: Callable[[Hits], Array]) -> tuple[pa.Table, int]:
    """Return the hits of one query that rank lowest, in that order, and how many hits there are in all."""
    lowest = EXCERPTS.append(pa.field("rank", pa.int64())).empty_table()
    total = 0
    for hits in search:
        total += len(hits.starts)
        ranks = rank(hits)
        places = np.arange(len(ranks))
        if len(lowest) == limit:
            places = places[ranks <= lowest["rank"][-1].as_py()]
        if len(places):
            contenders = copy_out(hits.take(places)).append_column("rank", pa.array(ranks[places]))
            lowest = pa.concat_tables([lowest, contenders]).sort_by([("rank", "ascending"), *CORPUS_ORDER])[:limit]
    return lowest.drop_columns("rank"), total


def rank_at_random(hits: Hits, seed: int) -> Array:
    """Hash each hit's place in the corpus."""
    rows = hits.rows
    row_starts = hits.passage.offsets[rows]
    hashes = np.full(len(rows), seed % 2**64, np.uint64)
    for values in (hits.passage.positions[rows], hits.starts - row_starts, hits.collocate_starts - row_starts):
        hashes = hashes * GOLDEN + values.astype(np.uint64)
        for mixer in MIXERS:
            hashes = (hashes ^ hashes >> np.uint64(32)) * mixer
    return hashes.view(np.int64)


def rank_by_count(hits: Hits) -> Array:
    return -hits.passage.weights[hits.rows]
