"""The nearest neighbours within one block of words, or between two."""

from itertools import product
from typing import Any

import numpy as np
from scipy import sparse

from nearsyn_spark.numeric.arrays import Array, strongest
from nearsyn_spark.numeric.jit import kernel
from nearsyn_spark.stages.similarity.finalists import Finalists, Neighbours, Rows, rescore
from nearsyn_spark.stages.similarity.kernel import WIDTH, Buffers, Sparse, inverted, sweep
from nearsyn_spark.stages.similarity.measures import Measure, Totals
from nearsyn_spark.stages.similarity.scheme import Scheme, own

TILE = 12_800
SPARSE_TILE = 1 << 16
MAX_HEAD = 6000
# Costs in units of one scattered term: one candidate's weight against a panel, and one pair's sum moved.
PANEL_COST, PAIR_COST = 3.1, 0.5
LOOK_UP_COST = 20
# Frequent words share far more attributes than rare ones, so the first of the queries get a split of their own.
FREQUENT_SHARE = 0.08
# Twice the error of float32 sums, relative and absolute, and twice that of a weight rounded to 16 bits.
MARGINS, ROUNDING_MARGIN = (2e-4, 1e-5), 2 / 256
# How many times k candidates a heuristic search scores in full.
HEURISTIC_DEPTH = 3


@kernel
def _own_sums(scheme: Any, offsets: Array, weights: Array) -> Array:
    sums = np.zeros(len(offsets) - 1)
    for word in range(len(sums)):
        for weight in weights[offsets[word] : offsets[word + 1]]:
            sums[word] += own(scheme, weight)
    return sums


@kernel
def _tally(offsets: Array, attributes: Array, size: int, start: int, stop: int) -> Array:
    """For each attribute: its words among the queries, its later words, and the panels that those would meet."""
    sums = np.zeros((size, 3))
    for word in range(start, len(offsets) - 1):
        for attribute in attributes[offsets[word] : offsets[word + 1]]:
            sums[np.uint32(attribute), int(word >= stop)] += 1
            sums[np.uint32(attribute), 2] += (min(word, stop) - start) / WIDTH
    return sums


@kernel
def _part(rows: Rows, start: int, numbers: Array, indexes: Array) -> Sparse:
    """The attributes whose number is not negative, under those numbers, in float32."""
    offsets, weights, size = (np.zeros(len(rows.offsets), np.int64), np.empty(len(indexes), np.float32), np.uint64(0))
    for word in range(start, len(offsets) - 1):
        for at in range(np.uint64(rows.offsets[word]), np.uint64(rows.offsets[word + 1])):
            number = numbers[np.uint32(rows.attributes[at])]
            indexes[size], weights[size] = number, rows.weights[at]
            size += np.uint64(number >= 0)
        offsets[word + 1] = size
    return Sparse(offsets, indexes[:size], weights[:size])


def _head_and_tail(rows: Rows, attributes: int, band: range, cost: float) -> tuple[Sparse, Sparse, int, int]:
    """Split the attributes by which way of joining them costs less for this band of queries. Also gives how
    many are in each part."""
    asking, later, panels = _tally(rows.offsets, rows.attributes, attributes, band.start, band.stop).T
    scattered = asking * ((asking - 1) / 2 + later)
    saving = scattered + LOOK_UP_COST * asking - cost * PANEL_COST * (panels + asking + later)
    head = np.flatnonzero(saving > 0)
    head = head[np.argsort(-saving[head])[:MAX_HEAD]]
    if saving[head].sum() <= PAIR_COST * len(band) * (len(rows.own) - (band.start + band.stop) / 2):
        head = head[:0]
    is_tail = scattered > 0
    is_tail[head] = False
    parts = []
    for chosen, kind in ((head, np.uint16), (np.flatnonzero(is_tail), np.uint32)):
        numbers = np.full(attributes, -1, np.int32)
        numbers[chosen] = np.arange(len(chosen))
        parts.append(_part(rows, band.start, numbers, np.empty(int((asking + later)[chosen].sum()) + 1, kind)))
    return parts[0], parts[1], len(head), int(is_tail.sum())


def _margins(measure: Measure, weights: Array) -> tuple[float, float]:
    rounding = ROUNDING_MARGIN * (measure.hints.sensitivity or 0)
    # Where terms can cancel, the error is a share of the greatest possible result, not of this one.
    cancels = measure.signed and weights.min(initial=0) < 0
    return MARGINS[0] + rounding, MARGINS[1] + rounding * bool(cancels)


def _aligned(size: int, kind: type = np.float32) -> Array:
    """Zeros that start on a cache line."""
    memory: Array = np.zeros(size + 64, kind)
    return memory[-memory.ctypes.data % 64 // memory.itemsize :][:size]


def _rows(
    scheme: Scheme, offsets: Array, attributes: Array, weights: Array, spelling: Array, table: tuple[Array, int] | None
) -> Rows:
    """Scales `weights` in place."""
    owns = _own_sums(scheme, offsets, weights)
    if scale := scheme.measure.scale:
        for first in range(0, len(owns), 256):  # In slices, whose temporaries stay in the cache.
            bounds = offsets[first : first + 257]
            span, of_word = slice(bounds[0], bounds[-1]), np.repeat(owns[first : first + 256], np.diff(bounds))
            of_attribute, longest = (table[0].take(attributes[span]), table[1]) if table else (np.zeros(0), 0)
            weights[span] = scale(weights[span], Totals(of_word, of_attribute, longest))
    return Rows(offsets, attributes, weights, owns, spelling)


def nearest(
    matrix: sparse.csr_array,
    scheme: Scheme,
    k: int,
    spelling: Array,
    in_second_block: Array | None = None,
    queries: int | None = None,
    table_totals: tuple[Array, int] | None = None,
    heuristic: int = 0,
    overwrite: bool = False,
) -> Neighbours:
    """The k nearest rows to each of the first `queries` rows; or, given two blocks, those in the other block.

    It is quickest with the longest rows first. `spelling` breaks ties, and names the rows in the result.
    `table_totals` holds the sum of each column and the length of the longest row, over all blocks.
    `overwrite` saves memory by spoiling the matrix.
    """
    words, attributes = matrix.shape
    queries = words if queries is None else queries
    offsets, spelling = matrix.indptr.astype(np.int64), spelling.astype(np.int32)
    indices = matrix.indices.astype(np.int32, copy=False)
    searched = None
    if heuristic:
        keep = strongest(np.repeat(np.arange(words), np.diff(offsets)), matrix.data, heuristic)
        kept_offsets = np.searchsorted(np.flatnonzero(keep), offsets)
        searched = _rows(scheme, kept_offsets, indices[keep], matrix.data[keep], spelling, table_totals)
    rows = _rows(scheme, offsets, indices, matrix.data if overwrite else matrix.data.copy(), spelling, table_totals)
    depth, margins = k * (HEURISTIC_DEPTH if heuristic else 1), _margins(scheme.measure, matrix.data)
    finalists = Finalists.empty(depth, margins, np.arange(words) < queries)
    dense = np.zeros(attributes)
    frequent = WIDTH * int(queries * FREQUENT_SHARE / WIDTH)
    for band in filter(None, (range(frequent, queries), range(frequent))):
        _search(scheme, searched or rows, attributes, in_second_block, band, finalists, dense)
    best = Neighbours.empty(queries, k)
    rescore(scheme, rows, finalists, dense, scheme.measure.symmetric, best)
    return best


def _search(
    scheme: Scheme,
    rows: Rows,
    attributes: int,
    in_second_block: Array | None,
    band: range,
    finalists: Finalists,
    dense: Array,
) -> None:
    head, tail, head_size, tail_size = _head_and_tail(rows, attributes, band, scheme.measure.hints.cost)
    tile_size = TILE if head_size else SPARSE_TILE
    stride = tile_size + 16  # Not a power of two, which would crowd the rows into the same cache sets.
    buffers = Buffers(
        panel=_aligned((head_size + 1) * WIDTH, np.uint16 if scheme.measure.hints.sensitivity else np.float32),
        square=_aligned(16 * WIDTH),
        sums=_aligned((WIDTH if head_size else 1) * stride).reshape(-1, stride),
        flags=np.zeros(stride, np.uint8),
    )
    # A measure may multiply two Ws, which must not overflow.
    owns = rows.own.astype(np.float32 if np.abs(rows.own).max(initial=0) < 1e18 else float)
    everyone = np.arange(len(owns), dtype=np.int32)
    blocks = [everyone] if in_second_block is None else [everyone[~in_second_block], everyone[in_second_block]]
    directions = [(scheme, True, True)]
    if not scheme.measure.symmetric:
        directions = [(scheme, True, False), (scheme.reversed(), False, True)]
    for earlier, later in zip(blocks, blocks[::-1], strict=True):
        asking = earlier[(earlier >= band.start) & (earlier < band.stop)]
        for start in range(np.searchsorted(later, band.start), len(later), tile_size):
            tile = later[start : start + tile_size]
            index = inverted(tail, tile, tail_size)
            # Words of like frequency first: they score highest, so later candidates are turned away sooner.
            for (directed, *takers), some in product(
                directions, np.split(asking, [np.searchsorted(asking, tile[0])])[::-1]
            ):
                buffers.sums.fill(0)
                sweep(directed, scheme, rows, head, tail, owns, some, tile, index, *takers, finalists, buffers, dense)
