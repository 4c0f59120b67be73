"""The search: every query word against a tile of later, rarer candidate words.

For a query u and a candidate v it needs  shared(u, v) = Σ joint(x, y)  over the attributes that both have.

Attributes that many words have (the head) make most of those terms. For them, PANEL_WIDTH queries are laid out as
a dense panel, and each candidate's sparse row is streamed against it in vector instructions. The other attributes
(the tail) are scattered through an inverted index of the tile.

Indexes are unsigned where speed matters, because numba tests a signed one for being negative.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.numeric.jit import inline, kernel, prefetch
from nearsyn_spark.stages.similarity.finalists import Finalists, Rows, make_room, offer, prefetch_buffer
from nearsyn_spark.stages.similarity.kernel_measure import finish, joint_of_lanes, joint_where_shared
from nearsyn_spark.stages.similarity.lane_memory import SQUARE, load, load_panel, scatter_add, store, transpose_square
from nearsyn_spark.stages.similarity.lanes import filled, where_present
from nearsyn_spark.stages.similarity.memory import aligned_zeros

PANEL_WIDTH = 64  # Queries in a panel: their sums fill eight 256-bit registers.
FLOATS_PER_CACHE_LINE = 16
CANDIDATES_PER_BATCH = FLOATS_PER_CACHE_LINE  # So that each query's sums are written a whole line at a time.
POSTINGS_PER_STEP = 8  # One 256-bit register.
PREFETCH_DISTANCE = 4  # in attributes
FLAGS_PER_GROUP = 8  # A flag is a byte, and they are read as 64-bit numbers.
# Scanning this many candidates' sums costs about as much as finding one again through the index.
SCANS_PER_POSTING = 12
# Read from POSTINGS_PER_STEP - n on, its first n values are 1 and the rest are 0.
ONES_THEN_ZEROS = np.repeat(np.array([1, 0], np.float32), POSTINGS_PER_STEP)
u64 = np.uint64


class Sparse(NamedTuple):
    """A matrix in compressed rows: row r has `indexes` and `weights` from `offsets[r]` to `offsets[r + 1]`."""

    offsets: Array
    indexes: Array
    weights: Array


class Tile(NamedTuple):
    """Candidate words, in ascending order. A `place` is a position among them."""

    words: Array
    totals: Array  # each one's W
    floors: Array  # the least score that each one still wants
    postings: Sparse  # for each tail attribute, the places of the words that have it
    cursors: Array  # for each tail attribute, its first posting that comes after the present query


class Buffers(NamedTuple):
    panel: Array  # head attributes × PANEL_WIDTH; reading it sets the pace, so it has 16 bits where that is safe
    batch: Array  # CANDIDATES_PER_BATCH × PANEL_WIDTH sums, on their way to `sums`
    sums: Array  # PANEL_WIDTH × the tile's places, or one row if there is no head
    flags: Array  # for each place, whether its score is worth offering
    promising: Array  # the places that are flagged


def invert(tail: Sparse, words: Array, attributes: int) -> Sparse:
    """Return for each tail attribute the places in `words` of those that have it, with their weights."""
    padded_size = np.diff(tail.offsets)[words].sum() + POSTINGS_PER_STEP  # The last step may read past the end.
    index = Sparse(
        aligned_zeros(attributes + 2, np.uint32),
        aligned_zeros(padded_size, np.uint16),
        aligned_zeros(padded_size, np.float32),
    )
    index.weights[-POSTINGS_PER_STEP:] = 1
    _fill_index(tail, words, *index)
    return index


@kernel
def _fill_index(tail: Sparse, words: Array, offsets: Array, places: Array, weights: Array) -> None:
    # A counting sort. Sizes are counted two cells on, so that filling leaves each cell holding its row's start.
    for word in words:
        for attribute in tail.indexes[tail.offsets[word] : tail.offsets[word + 1]]:
            offsets[attribute + 2] += 1
    for cell in range(2, len(offsets)):
        offsets[cell] += offsets[cell - 1]
    for place, word in enumerate(words):
        for at in range(u64(tail.offsets[word]), u64(tail.offsets[word + 1])):
            free = offsets[tail.indexes[at] + 1]
            places[free] = place
            weights[free] = tail.weights[at]
            offsets[tail.indexes[at] + 1] = free + 1


@inline
def _set_panel(head: Sparse, queries: Array, panel: Array, clear: bool) -> None:
    """Write each query's head weights into its lane of the panel, or clear them again."""
    for lane, word in enumerate(queries):
        for at in range(u64(head.offsets[word]), u64(head.offsets[word + 1])):
            weight = np.float32(0) if clear else head.weights[at]
            row = head.indexes[at] * PANEL_WIDTH
            if panel.itemsize == 4:
                panel[row + lane] = weight
            else:  # The float's upper half, rounded, in the order that `load_panel` expects.
                column = (2 * lane) % PANEL_WIDTH + (2 * lane) // PANEL_WIDTH
                panel[row + column] = (np.float32(weight).view(np.uint32) + 0x8000) >> 16


@inline
def _sum_head(measure: Any, head: Sparse, candidates: Array, first: int, buffers: Buffers) -> None:
    """Set sums[lane, place] = Σ joint(x, y) over the head, for the panel's queries and the places from `first` on."""
    stride = buffers.sums.shape[1]
    for start in range(first - first % CANDIDATES_PER_BATCH, len(candidates), CANDIDATES_PER_BATCH):
        for place in range(start, min(start + CANDIDATES_PER_BATCH, len(candidates))):
            word = candidates[place]
            total = filled((load(buffers.batch, 0, PANEL_WIDTH), 0))
            for at in range(u64(head.offsets[word]), u64(head.offsets[word + 1])):
                x = load_panel(buffers.panel, head.indexes[at] * PANEL_WIDTH, PANEL_WIDTH)
                y = filled((x, head.weights[at]))
                total += joint_where_shared(measure, x, y)
            store(buffers.batch, (place - start) * PANEL_WIDTH, total)
        for lane in range(0, PANEL_WIDTH, SQUARE):
            for row in (0, SQUARE):
                source = row * PANEL_WIDTH + lane
                target = lane * stride + start + row
                transpose_square(buffers.batch, source, PANEL_WIDTH, buffers.sums, target, stride)


@inline
def _add_tail(measure: Any, tail: Sparse, word: int, tile: Tile, first: int, sums: Array) -> int:
    """Add Σ joint(x, y) over the word's tail to sums[place], for the places from `first` on, and count the terms."""
    index = tile.postings
    terms = 0
    row_end = u64(tail.offsets[word + 1])
    last = row_end - u64(1)
    for at in range(u64(tail.offsets[word]), row_end):
        prefetch(tile.cursors, tail.indexes[min(at + u64(2 * PREFETCH_DISTANCE), last)])
        coming = tile.cursors[tail.indexes[min(at + u64(PREFETCH_DISTANCE), last)]]
        prefetch(index.indexes, coming)
        prefetch(index.weights, coming)
        prefetch(index.weights, coming + FLOATS_PER_CACHE_LINE)

        attribute = tail.indexes[at]
        weight = tail.weights[at]
        posting = u64(tile.cursors[attribute])
        end = u64(index.offsets[attribute + 1])
        if first:  # Queries come in order, so a cursor passes the earlier words for good.
            while posting < end and index.indexes[posting] < first:
                posting += u64(1)
            tile.cursors[attribute] = posting
        remaining = int(np.int64(end - posting))
        terms += remaining
        while posting < end:
            # A step past the list's end adds zeros, which is quicker than a loop whose end is hard to predict.
            in_list = load(ONES_THEN_ZEROS, POSTINGS_PER_STEP - min(remaining, POSTINGS_PER_STEP), POSTINGS_PER_STEP)
            y = load(index.weights, posting, POSTINGS_PER_STEP)
            joints = joint_of_lanes(measure, filled((y, weight)), y)
            scatter_add(sums, index.indexes, posting, where_present((in_list, joints)))
            posting += u64(POSTINGS_PER_STEP)
            remaining -= POSTINGS_PER_STEP
    return terms


@inline
def _list_promising(
    measure: Any, sums: Array, total: float, floor: float, tile: Tile, first: int, buffers: Buffers, groups: Array
) -> int:
    """List the places whose score the query or the candidate wants, and count them. `groups` views the flags."""
    later_sums = sums[first : len(tile.words)]
    later_totals = tile.totals[first:]
    later_floors = tile.floors[first:]
    size = len(later_sums)
    for at in range(size):  # This loop has no branch, so it compiles to vector instructions.
        score = finish(measure, later_sums[at], total, later_totals[at])
        buffers.flags[at] = (score >= min(floor, later_floors[at])) & (later_sums[at] != 0)
    for at in range(size, size + FLAGS_PER_GROUP):
        buffers.flags[at] = 0
    count = 0
    for group in range((size + FLAGS_PER_GROUP - 1) // FLAGS_PER_GROUP):
        bits = groups[group]
        while bits:
            buffers.promising[count] = first + FLAGS_PER_GROUP * group + (np.int64(trailing_zeros(bits)) >> 3)
            count += 1
            bits &= bits - u64(1)  # Clears the lowest bit.
    return count


@inline
def _list_touched(tail: Sparse, word: int, tile: Tile, places: Array) -> int:
    """List the places that `_add_tail` has just added to, some of them more than once, and count them."""
    count = 0
    for attribute in tail.indexes[tail.offsets[word] : tail.offsets[word + 1]]:
        for place in tile.postings.indexes[tile.cursors[attribute] : tile.postings.offsets[attribute + 1]]:
            places[count] = place
            count += 1
    return count


@kernel
def sweep(
    measure: Any,
    exact_measure: Any,
    rows: Rows,
    head: Sparse,
    tail: Sparse,
    totals: Array,
    queries: Array,
    for_queries: bool,
    tile: Tile,
    finalists: Finalists,
    buffers: Buffers,
) -> None:
    """Score each query against each later word of the tile, as finish(shared(u, v), W(u), W(v)).

    The score is offered to the query if `for_queries`, and to the candidate if it reaches its floor in the tile.
    `measure` may have its two words swapped; `exact_measure`, which settles near ties, never has.
    """
    has_head = len(head.indexes) > 0
    flag_groups = buffers.flags.view(np.uint64)
    first = np.int64(0)  # the first place that comes after the present query
    for panel_start in range(0, len(queries), PANEL_WIDTH):
        panel_words = queries[panel_start : panel_start + PANEL_WIDTH]
        for lane, word in enumerate(panel_words):
            while first < len(tile.words) and tile.words[first] <= word:
                first += 1
            if has_head and lane == 0:
                _set_panel(head, panel_words, buffers.panel, np.bool_(False))
                _sum_head(measure, head, tile.words, first, buffers)
                _set_panel(head, panel_words, buffers.panel, np.bool_(True))
            sums = buffers.sums[lane if has_head else 0]
            terms = _add_tail(measure, tail, word, tile, first, sums)

            scans_all = has_head or SCANS_PER_POSTING * terms > len(tile.words) - first
            if scans_all:
                floor = finalists.floors[word] if for_queries else np.float32(np.inf)
                count = _list_promising(measure, sums, totals[word], floor, tile, first, buffers, flag_groups)
            else:
                count = _list_touched(tail, word, tile, buffers.promising)

            for place in buffers.promising[:count]:
                prefetch_buffer(finalists, tile.words[place])
            for place in buffers.promising[:count]:
                shared = sums[place]
                if shared == 0:
                    continue
                sums[place] = 0
                other = tile.words[place]
                score = np.float32(finish(measure, shared, totals[word], tile.totals[place]))
                if for_queries and offer(finalists, word, other, score):
                    make_room(exact_measure, rows, finalists, word)
                if score >= tile.floors[place] and offer(finalists, other, word, score):
                    make_room(exact_measure, rows, finalists, other)
                    tile.floors[place] = finalists.floors[other]
            if scans_all and not has_head:  # With a head, the next panel overwrites them.
                sums[first : len(tile.words)] = 0
