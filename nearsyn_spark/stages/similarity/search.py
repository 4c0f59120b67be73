"""The nearest neighbours within one block of words, or between two."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from nearsyn_spark.numeric.arrays import Array, check_indexes
from nearsyn_spark.numeric.jit import kernel
from nearsyn_spark.stages.similarity.finalists import Finalists, Rows, rank_exactly
from nearsyn_spark.stages.similarity.head_tail import HeadAndTail, split_attributes
from nearsyn_spark.stages.similarity.kernel_measure import KernelMeasure, term_of_total
from nearsyn_spark.stages.similarity.measures import Measure, TableTotals, Totals
from nearsyn_spark.stages.similarity.memory import aligned_zeros
from nearsyn_spark.stages.similarity.neighbour_lists import Neighbours
from nearsyn_spark.stages.similarity.sweep import (
    CANDIDATES_PER_BATCH,
    FLOATS_PER_CACHE_LINE,
    PANEL_WIDTH,
    Buffers,
    Tile,
    invert,
    sweep,
)

TILE_WORDS = 6400  # A panel's sums then take 1.6 MB, and one query's stay in the first-level cache.
TILE_WORDS_WITHOUT_HEAD = 1 << 16  # as many as a 16-bit place can name
# Frequent words share far more attributes than rare ones, so this fraction of the queries gets a separate head.
FREQUENT_FRACTION = 0.08
# A finalist may trail by twice the error of a score. These are twice the errors of float32 sums and of 16-bit weights.
RELATIVE_MARGIN = 2e-4
ABSOLUTE_MARGIN = 1e-5
ROUNDING_MARGIN = 2 / 256
WORDS_SCALED_AT_ONCE = 256  # So that the temporary arrays stay in the cache.
GREATEST_FLOAT32_TOTAL = 1e18  # A measure may multiply two Ws, which must not overflow.
MAX_WORDS = 1 << 24  # The words that have an attribute are counted in float32, which is exact up to here.


class Direction(NamedTuple):
    """How one sweep scores a pair of a query and a later candidate, and which of the two is offered the score."""

    measure: KernelMeasure
    for_queries: bool
    for_candidates: bool


def nearest(
    matrix: sparse.csr_array,
    measure: KernelMeasure,
    k: int,
    labels: Array,
    in_second_block: Array | None = None,
    queries: int | None = None,
    table_totals: TableTotals | None = None,
    overwrite: bool = False,
) -> Neighbours:
    """Find the k nearest rows to each of the first `queries` rows; or, given two blocks, those in the other block.

    It is quickest with the longest rows first. `labels` name the rows in the result, and the lower one wins a tie.
    `overwrite` saves memory by spoiling the matrix.
    """
    words, attributes = matrix.shape
    queries = words if queries is None else queries
    check_indexes(matrix.indices, attributes)
    if len(labels) != words or not 0 <= queries <= words <= MAX_WORDS or k < 1:
        raise ValueError(f"cannot find {k} neighbours for {queries} of {words} rows with {len(labels)} labels")

    rows = _prepare_rows(matrix if overwrite else matrix.copy(), measure, labels, table_totals)
    finalists = Finalists.empty(k, _margins(measure.definition, matrix.data), np.arange(words) < queries, attributes)
    frequent = PANEL_WIDTH * int(queries * FREQUENT_FRACTION / PANEL_WIDTH)
    for band in (range(frequent, queries), range(frequent)):
        if band:
            _search_band(measure, rows, band, in_second_block, finalists)
    return rank_exactly(measure, rows, finalists, queries, k)


@kernel
def _sum_totals(measure: Any, offsets: Array, weights: Array) -> Array:
    """Return each word's W."""
    totals = np.zeros(len(offsets) - 1)
    for word in range(len(totals)):
        for weight in weights[offsets[word] : offsets[word + 1]]:
            totals[word] += term_of_total(measure, weight)
    return totals


def _prepare_rows(
    matrix: sparse.csr_array, measure: KernelMeasure, labels: Array, table_totals: TableTotals | None
) -> Rows:
    """Find each word's W, and then scale the matrix's weights, in place, if the measure asks for that."""
    offsets = matrix.indptr.astype(np.int64)
    attributes = matrix.indices.astype(np.int32, copy=False)
    weights = matrix.data
    totals = _sum_totals(measure, offsets, weights)
    if scale := measure.definition.scale:
        attribute_totals, longest = table_totals or (None, 0)
        for start in range(0, len(totals), WORDS_SCALED_AT_ONCE):
            stop = min(start + WORDS_SCALED_AT_ONCE, len(totals))
            span = slice(offsets[start], offsets[stop])
            of_word = np.repeat(totals[start:stop], np.diff(offsets[start : stop + 1]))
            of_attribute = np.zeros(0) if attribute_totals is None else attribute_totals.take(attributes[span])
            weights[span] = scale(weights[span], Totals(of_word, of_attribute, longest))
    return Rows(offsets, attributes, weights, totals, labels.astype(np.int32))


def _margins(measure: Measure, weights: Array) -> tuple[float, float]:
    """Return how far, relatively and absolutely, a candidate may trail the k-th best and still be a finalist."""
    rounding = ROUNDING_MARGIN * (measure.hints.sensitivity or 0)
    if measure.signed and weights.min(initial=0) < 0:
        # Where terms can cancel, the error is a fraction of the greatest possible result, not of this one.
        return RELATIVE_MARGIN + rounding, ABSOLUTE_MARGIN + rounding
    return RELATIVE_MARGIN + rounding, ABSOLUTE_MARGIN


def _make_buffers(measure: Measure, split: HeadAndTail, tile_words: int) -> Buffers:
    stride = tile_words + FLOATS_PER_CACHE_LINE  # A power of two would crowd the rows into the same cache sets.
    panel_type = np.uint16 if measure.hints.sensitivity else np.float32
    rows_of_sums = PANEL_WIDTH if split.head_attributes else 1
    return Buffers(
        panel=aligned_zeros((split.head_attributes + 1) * PANEL_WIDTH, panel_type),
        batch=aligned_zeros(CANDIDATES_PER_BATCH * PANEL_WIDTH),
        sums=aligned_zeros(rows_of_sums * stride).reshape(rows_of_sums, stride),
        flags=np.zeros(stride, np.uint8),
        promising=np.empty(tile_words, np.uint16),
    )


def _directions(measure: KernelMeasure) -> list[Direction]:
    if measure.definition.symmetric:
        return [Direction(measure, for_queries=True, for_candidates=True)]
    return [
        Direction(measure, for_queries=True, for_candidates=False),
        Direction(measure.reversed(), for_queries=False, for_candidates=True),
    ]


def _search_band(
    measure: KernelMeasure, rows: Rows, band: range, in_second_block: Array | None, finalists: Finalists
) -> None:
    """Offer to the finalists every pair whose earlier word is in this band of the queries."""
    split = split_attributes(rows, len(finalists.dense), band, measure.definition.hints.cost)
    tile_words = TILE_WORDS if split.head_attributes else TILE_WORDS_WITHOUT_HEAD
    buffers = _make_buffers(measure.definition, split, tile_words)
    fits_float32 = np.abs(rows.totals).max(initial=0) < GREATEST_FLOAT32_TOTAL
    totals = rows.totals.astype(np.float32 if fits_float32 else np.float64)

    def search_tile(queries: Array, candidates: Array) -> None:
        index = invert(split.tail, candidates, split.tail_attributes)
        first_inside, last_inside = np.searchsorted(queries, [candidates[0], candidates[-1]])
        # Queries of like frequency go first: they score highest, so later candidates are turned away sooner.
        query_groups = queries[first_inside:last_inside], queries[:first_inside]
        for directed, for_queries, for_candidates in _directions(measure):
            for group in query_groups:
                floors = np.where(for_candidates, finalists.floors[candidates], np.float32(np.inf))
                tile = Tile(candidates, totals[candidates], floors, index, cursors=index.offsets.copy())
                buffers.sums.fill(0)
                sweep(
                    directed,
                    measure,
                    rows,
                    split.head,
                    split.tail,
                    totals,
                    group,
                    for_queries,
                    tile,
                    finalists,
                    buffers,
                )

    words = np.arange(band.start, len(totals), dtype=np.int32)
    if in_second_block is None:
        pairings = [(words, words)]
    else:
        first_block = words[~in_second_block[band.start :]]
        second_block = words[in_second_block[band.start :]]
        pairings = [(first_block, second_block), (second_block, first_block)]
    for query_block, candidate_block in pairings:
        for start in range(0, len(candidate_block), tile_words):
            search_tile(query_block[query_block < band.stop], candidate_block[start : start + tile_words])
