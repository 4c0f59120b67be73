"""The search: every query word against a tile of later, rarer candidate words.

Attributes that many words share (the head) make most of the joined pairs. For those, WIDTH queries are laid
out as a dense panel, and each candidate's sparse row is streamed against it in vector instructions. The other
attributes (the tail) are scattered through an inverted index of the tile.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.numeric.jit import inline, kernel, prefetch
from nearsyn_spark.stages.similarity.finalists import Finalists, Rows, make_room
from nearsyn_spark.stages.similarity.lanes import (
    filled,
    load,
    load_panel,
    scatter_add,
    store,
    transpose_square,
    where_present,
)
from nearsyn_spark.stages.similarity.scheme import finish, joint_of_lanes, joint_where_shared

WIDTH = 64
RUN = 8  # Postings joined at a time.
AHEAD = 4
# Read from RUN - n on, its first n values are 1.
FIRST_LANES = np.repeat(np.array([1, 0], np.float32), RUN)
u64 = np.uint64


class Sparse(NamedTuple):
    offsets: Array
    indexes: Array
    weights: Array


class Buffers(NamedTuple):
    panel: Array  # head attribute × WIDTH queries; reading it sets the pace, so in 16 bits where that is safe
    square: Array  # 16 candidates × WIDTH queries
    sums: Array  # WIDTH queries × the tile's candidates, or one row if there is no head
    flags: Array


@kernel
def inverted(tail: Sparse, tile: Array, attributes: int) -> Sparse:
    """For each tail attribute, the places in `tile` of the words that have it."""
    offsets = np.zeros(attributes + 2, np.uint32)
    for word in tile:
        for attribute in tail.indexes[tail.offsets[word] : tail.offsets[word + 1]]:
            offsets[attribute + 2] += 1
    for attribute in range(attributes):
        offsets[attribute + 2] += offsets[attribute + 1]
    places, weights = np.zeros(offsets[-1] + RUN, np.uint16), np.ones(offsets[-1] + RUN, np.float32)
    for place, word in enumerate(tile):
        for at in range(u64(tail.offsets[word]), u64(tail.offsets[word + 1])):
            free = offsets[tail.indexes[at] + 1]
            places[free], weights[free] = place, tail.weights[at]
            offsets[tail.indexes[at] + 1] = free + 1
    return Sparse(offsets, places, weights)


@inline
def _fill_panel(head: Sparse, queries: Array, panel: Array, factor: int) -> None:
    for lane, word in enumerate(queries):
        for at in range(u64(head.offsets[word]), u64(head.offsets[word + 1])):
            weight, row = head.weights[at] if factor else np.float32(0), head.indexes[at] * WIDTH
            if panel.itemsize == 4:
                panel[row + lane] = weight
            else:
                panel[row + 2 * lane % WIDTH + 2 * lane // WIDTH] = np.float32(weight).view(np.uint32) + 0x8000 >> 16


@inline
def _add_head(scheme: Any, head: Sparse, tile: Array, first: int, buffers: Buffers) -> None:
    panel, square, sums, stride = buffers.panel, buffers.square, buffers.sums, buffers.sums.shape[1]
    for start in range(first - first % 16, len(tile), 16):
        for place in range(start, min(start + 16, len(tile))):
            total = filled((load(square, 0, WIDTH), 0))
            for at in range(u64(head.offsets[tile[place]]), u64(head.offsets[tile[place] + 1])):
                x = load_panel(panel, head.indexes[at] * WIDTH, WIDTH)
                total += joint_where_shared(scheme, x, filled((x, head.weights[at])))
            store(square, (place - start) * WIDTH, total)
        for lane in range(0, WIDTH, 8):
            for half in (0, 8):
                transpose_square(square, half * WIDTH + lane, WIDTH, sums, lane * stride + start + half, stride)


@inline
def _add_tail(scheme: Any, tail: Sparse, word: int, index: Sparse, cursors: Array, first: int, sums: Array) -> int:
    """Returns the number of terms added. Queries come in order, so `cursors` pass earlier words for good."""
    places, added, last = index.indexes, 0, u64(tail.offsets[word + 1])
    for at in range(u64(tail.offsets[word]), last):
        prefetch(cursors, tail.indexes[min(at + u64(2 * AHEAD), last - u64(1))])
        coming = cursors[tail.indexes[min(at + u64(AHEAD), last - u64(1))]]
        prefetch(places, coming)
        prefetch(index.weights, coming)
        prefetch(index.weights, coming + 16)
        attribute, weight = tail.indexes[at], tail.weights[at]
        start, end = u64(cursors[attribute]), u64(index.offsets[attribute + 1])
        if first:
            while start < end and places[start] < first:
                start += u64(1)
            cursors[attribute] = start
        remaining = int(np.int64(end - start))
        added += remaining
        while start < end:
            # A run past the list's end adds zeros, which is quicker than a loop whose end is hard to predict.
            y, inside = (load(index.weights, start, RUN), load(FIRST_LANES, RUN - min(remaining, RUN), RUN))
            scatter_add(sums, places, start, where_present((inside, joint_of_lanes(scheme, filled((y, weight)), y))))
            start, remaining = start + u64(RUN), remaining - RUN
    return added


@inline
def _flag_promising(scheme: Any, sums: Array, own: Any, owns: Array, floor: Any, floors: Array, flags: Array) -> None:
    for at in range(len(sums)):
        flags[at] = (finish(scheme, sums[at], own, owns[at]) >= min(floor, floors[at])) & (sums[at] != 0)


@inline
def _offer(finalists: Finalists, word: int, other: int, score: float) -> bool:
    """Whether the word's buffer is now full."""
    if not score >= finalists.floors[word]:
        return False
    size = finalists.sizes[word]
    finalists.scores[word, size], finalists.others[word, size], finalists.sizes[word] = score, other, size + 1
    return size + 1 == finalists.scores.shape[1]


@kernel
def sweep(
    scheme: Any,
    exact_scheme: Any,
    rows: Rows,
    head: Sparse,
    tail: Sparse,
    owns: Array,
    queries: Array,
    tile: Array,
    index: Sparse,
    for_queries: bool,
    for_candidates: bool,
    finalists: Finalists,
    buffers: Buffers,
    dense: Array,
) -> None:
    """Offer the score of each query and each later word of the tile to one of them, or to both."""
    has_head, never = len(head.indexes) > 0, np.float32(np.inf)
    cursors, tile_owns, found = index.offsets.copy(), owns[tile], np.empty(len(tile), np.uint16)
    tile_floors = finalists.floors[tile] if for_candidates else np.full(len(tile), never)
    flags, flag_groups = buffers.flags, buffers.flags.view(np.uint64)
    for opening in range(0, np.searchsorted(queries, tile[-1]), WIDTH):
        panel_words = queries[opening : opening + WIDTH]
        first = np.searchsorted(tile, panel_words[0], "right")
        if has_head:
            _fill_panel(head, panel_words, buffers.panel, 1)
            _add_head(scheme, head, tile, first, buffers)
            _fill_panel(head, panel_words, buffers.panel, 0)
        for lane, word in enumerate(panel_words):
            while first < len(tile) and tile[first] <= word:
                first += 1
            sums, size, count = buffers.sums[lane if has_head else 0], len(tile) - first, 0
            added = _add_tail(scheme, tail, word, index, cursors, first, sums)
            if has_head or 12 * added > size:
                floor = finalists.floors[word] if for_queries else never
                _flag_promising(
                    scheme, sums[first : len(tile)], owns[word], tile_owns[first:], floor, tile_floors[first:], flags
                )
                flags[size : size + 8] = 0
                for group in range((size + 7) // 8):
                    bits = flag_groups[group]
                    while bits:
                        found[count] = first + 8 * group + (np.int64(trailing_zeros(bits)) >> 3)
                        count, bits = count + 1, bits & bits - u64(1)
            else:  # So few candidates were touched that it is quicker to find them again than to scan all.
                for attribute in tail.indexes[tail.offsets[word] : tail.offsets[word + 1]]:
                    for place in index.indexes[cursors[attribute] : index.offsets[attribute + 1]]:
                        found[count] = place
                        count += 1
            for place in found[:count]:
                free = tile[place] * finalists.scores.shape[1] + finalists.sizes[tile[place]]
                prefetch(finalists.scores, free)
                prefetch(finalists.others, free)
            for place in found[:count]:
                shared, other, sums[place] = sums[place], tile[place], 0
                if shared == 0:
                    continue
                score = np.float32(finish(scheme, shared, owns[word], tile_owns[place]))
                if for_queries and _offer(finalists, word, other, score):
                    make_room(exact_scheme, rows, finalists, dense, word)
                if score >= tile_floors[place] and _offer(finalists, other, word, score):
                    make_room(exact_scheme, rows, finalists, dense, other)
                    tile_floors[place] = finalists.floors[other]
            if not has_head and 12 * added > size:
                sums[first : len(tile)] = 0
