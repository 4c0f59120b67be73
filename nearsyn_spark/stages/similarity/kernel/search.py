"""The nearest neighbours within one block of words, or between two.

The words are cut into tiles, and all later words pass each tile in batches. So each pair is met once, for both words.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from nearsyn_spark.numeric.arrays import Array, check_indexes
from nearsyn_spark.numeric.jit import kernel
from nearsyn_spark.stages.similarity.kernel import heads
from nearsyn_spark.stages.similarity.kernel.batch import Part, Splitter
from nearsyn_spark.stages.similarity.kernel.finalists import Finalists
from nearsyn_spark.stages.similarity.kernel.fixed_point import round_rows
from nearsyn_spark.stages.similarity.kernel.kernel_measure import KernelMeasure, term_of_total
from nearsyn_spark.stages.similarity.kernel.neighbour_lists import Neighbours
from nearsyn_spark.stages.similarity.kernel.precision import choose_precision
from nearsyn_spark.stages.similarity.kernel.ranking import rank_exactly
from nearsyn_spark.stages.similarity.kernel.rows import Rows
from nearsyn_spark.stages.similarity.kernel.sweep import Side, Sums, sweep
from nearsyn_spark.stages.similarity.kernel.tile import PANEL_WIDTH, Tile, fill_panel, lay_out_tile
from nearsyn_spark.stages.similarity.measures import TableTotals, Totals

LEAST_BATCH_WORDS = 256  # Fewer would not repay the calls from Python.
BATCH_WORDS_WITHOUT_HEAD = 2048
BATCH_WEIGHTS = 1 << 19  # So that a batch stays in the third-level cache.
WORDS_SCALED_AT_ONCE = 256  # So that the temporary arrays stay in the cache.
GREATEST_FLOAT32_TOTAL = 1e18  # A measure may multiply two Ws, which must not overflow.


class Direction(NamedTuple):
    """How one sweep scores a word of the tile against one of the batch, and which of the two is offered the score."""

    measure: KernelMeasure
    for_tile: bool
    for_batch: bool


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
    if len(labels) != words or not 0 <= queries <= words or k < 1:
        raise ValueError(f"cannot find {k} neighbours for {queries} of {words} rows with {len(labels)} labels")

    precision = choose_precision(measure.definition, matrix.data)
    rows = _prepare_rows(matrix, measure, labels, table_totals, overwrite)
    finalists = Finalists.empty(k, precision, np.arange(words) < queries, attributes)
    for tile_block, later_block in _pair_blocks(words, in_second_block):
        waiting = tile_block[tile_block < queries]
        # The last tile goes first, so a word first meets those of like frequency. They score highest and set its floor.
        while len(waiting):
            tile = lay_out_tile(rows, attributes, waiting, precision)
            _search_tile(measure, rows, tile, later_block[later_block > tile.words[0]], finalists)
            waiting = waiting[: -len(tile.words)]
            del tile  # So that two are never held at once.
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
    matrix: sparse.csr_array, measure: KernelMeasure, labels: Array, table_totals: TableTotals | None, overwrite: bool
) -> Rows:
    """Find each word's W, and then scale the matrix's weights if the measure asks for that."""
    offsets = matrix.indptr.astype(np.int64)
    attributes = matrix.indices.astype(np.int32, copy=False)
    weights = matrix.data
    totals = _sum_totals(measure, offsets, weights)
    if scale := measure.definition.scale:
        attribute_totals, longest = table_totals or (None, 0)
        if not overwrite:
            weights = np.empty_like(weights)
        for start in range(0, len(totals), WORDS_SCALED_AT_ONCE):
            stop = min(start + WORDS_SCALED_AT_ONCE, len(totals))
            span = slice(offsets[start], offsets[stop])
            of_word = np.repeat(totals[start:stop], np.diff(offsets[start : stop + 1]))
            of_attribute = np.zeros(0) if attribute_totals is None else attribute_totals.take(attributes[span])
            weights[span] = scale(matrix.data[span], Totals(of_word, of_attribute, longest))
    return Rows(offsets, attributes, weights, totals, labels.astype(np.int32))


def _directions(measure: KernelMeasure) -> list[Direction]:
    if measure.definition.symmetric:
        return [Direction(measure, for_tile=True, for_batch=True)]
    return [
        Direction(measure, for_tile=True, for_batch=False),
        Direction(measure.reversed(), for_tile=False, for_batch=True),
    ]


def _pair_blocks(words: int, in_second_block: Array | None) -> list[tuple[Array, Array]]:
    """Return each block whose words go into tiles, with the block whose later words are scored against them."""
    all_words = np.arange(words, dtype=np.uint32)
    if in_second_block is None:
        return [(all_words, all_words)]
    first_block = all_words[~in_second_block]
    second_block = all_words[in_second_block]
    return [(first_block, second_block), (second_block, first_block)]


def _sum_heads(
    measure: KernelMeasure, tile: Tile, panels: int, words: Array, head: Part, sums: Array, finalists: Finalists
) -> Array:
    """Sum a batch's heads against the tile's first panels, and return the units of the batch's words."""
    if tile.has_head and tile.in_integers:
        integers, units, errors = round_rows(head.offsets, head.weights)
        heads.sum_in_integers(tile.panels[:panels], head._replace(weights=integers), sums)
        finalists.allow_for(words, errors * tile.units.max())
        finalists.allow_for(tile.words, errors.max() * tile.units[: len(tile.words)])
        return units
    if tile.has_head:
        heads.sum_in_floats(measure, tile.panels[:panels], head, sums)
    return np.ones(len(words), np.float32)


def _search_tile(measure: KernelMeasure, rows: Rows, tile: Tile, later_words: Array, finalists: Finalists) -> None:
    """Offer to the finalists every pair of a word of the tile and a later word."""
    fits_float32 = np.abs(rows.totals).max() < GREATEST_FLOAT32_TOTAL
    totals = rows.totals.astype(np.float32 if fits_float32 else np.float64)

    tile_totals = totals[tile.words]

    def find_floors(words: Array, is_offered: bool) -> Array:
        return finalists.floors.take(words) if is_offered else np.full(len(words), np.inf, np.float32)

    # Each batch fetches every panel anew, so it takes as many words as a panel has rows.
    batch_words = max(LEAST_BATCH_WORDS, tile.panels.shape[1]) if tile.has_head else BATCH_WORDS_WITHOUT_HEAD
    splitter = Splitter(rows, tile.spans, batch_words, BATCH_WEIGHTS)
    sums = Sums.empty(tile, batch_words)
    panels = 0
    while len(later_words):
        words = later_words[: rows.count_fitting(later_words[:batch_words], BATCH_WEIGHTS)]
        later_words = later_words[len(words) :]
        # The tile is filled only as far as the batch needs, which spares the pairs that are in the wrong order.
        while panels < len(tile.panels) and tile.words[panels * PANEL_WIDTH] < words[-1]:
            fill_panel(rows, tile, panels)
            panels += 1
        head, tail = splitter.split(words)
        for directed, for_tile, for_batch in _directions(measure):
            units = _sum_heads(directed, tile, panels, words, head, sums.head, finalists)
            tile_words = tile.words[: panels * PANEL_WIDTH]
            tile_side = Side(tile_words, tile_totals, find_floors(tile_words, for_tile), tile.units)
            batch_side = Side(words, totals[words], find_floors(words, for_batch), units)
            sweep(directed, measure, rows, tile_side, tile.postings, tile.has_head, batch_side, tail, sums, finalists)
