"""The sweep: each word of a batch against the earlier words of a tile.

For a word u of the tile and a later word v it needs  shared(u, v) = Σ joint(x, y)  over the attributes that both have.
It is v's row that is walked, since that is the shorter. heads.py has summed over the head. Here each weight of v's tail
is scattered through the tile's postings, and the scores that either word wants are offered to it.

Indexes are unsigned where speed matters, because numba tests a signed one for being negative.
"""

from typing import Any, NamedTuple

import numpy as np

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.numeric.jit import in_place, inline, prefetch
from nearsyn_spark.stages.similarity.kernel.batch import Part
from nearsyn_spark.stages.similarity.kernel.finalists import Finalists, make_room, offer
from nearsyn_spark.stages.similarity.kernel.flags import empty_flags, list_flagged
from nearsyn_spark.stages.similarity.kernel.kernel_measure import finish, joint_where_shared
from nearsyn_spark.stages.similarity.kernel.lane_memory import load_postings, scatter_add
from nearsyn_spark.stages.similarity.kernel.lanes import filled
from nearsyn_spark.stages.similarity.kernel.memory import CACHE_LINE_BYTES, aligned_zeros
from nearsyn_spark.stages.similarity.kernel.rows import Rows
from nearsyn_spark.stages.similarity.kernel.tile import PANEL_WIDTH, PLACE, POSTINGS_PER_STEP, Tile

PREFETCH_DISTANCE = 4  # in attributes
PLACES_PER_SCAN = 512  # A word's floor may have risen by the next scan, which then lists fewer places.
# Scanning this many places' sums costs about as much as finding one again through the index.
SCANS_PER_POSTING = 12
u64 = np.uint64


class Side(NamedTuple):
    """The words of the tile, or those of the batch."""

    words: Array
    totals: Array  # each one's W
    floors: Array  # the least score that each one still wants
    units: Array  # A sum over the head is counted in the product of its two words' units.


class Sums(NamedTuple):
    head: Array  # the batch's words × the tile's places; or one row of zeros if there is no head
    tail: Array  # one word's, by place; zeros between uses
    # These count places from the start of a scan.
    shared: Array  # both parts together
    flags: Array  # whether the score is worth offering
    promising: Array  # the places that are flagged

    @staticmethod
    def empty(tile: Tile, batch_words: int) -> "Sums":
        places = len(tile.panels) * PANEL_WIDTH
        stride = places + PANEL_WIDTH // 2  # A power of two would crowd the rows into the same cache sets.
        head_type = np.uint16 if tile.in_integers else np.float32
        return Sums(
            head=aligned_zeros((batch_words if tile.has_head else 1, stride), head_type),
            tail=aligned_zeros(places),
            shared=np.empty(places, np.float32),
            flags=empty_flags(PLACES_PER_SCAN),
            promising=np.empty(places, np.uint32),
        )


@inline
def _add_tail(measure: Any, postings: Array, tail: Part, row: int, sums: Array) -> int:
    """Add Σ joint(x, y) over one row of the tail to sums[place], and count the terms."""
    terms = u64(0)
    last = u64(len(tail.starts) - 1)
    for at in range(u64(tail.offsets[row]), u64(tail.offsets[row + 1])):
        coming = u64(tail.starts[min(at + u64(PREFETCH_DISTANCE), last)])
        prefetch(postings, 2 * coming)
        weight = tail.weights[at]
        posting = u64(tail.starts[at])
        end = u64(tail.ends[at])
        terms += end - posting
        while posting < end:
            coming += u64(POSTINGS_PER_STEP)  # A step is fetched for each that is added, since bursts would stall.
            prefetch(postings, 2 * (coming + u64(POSTINGS_PER_STEP)))
            x = load_postings(postings, posting, POSTINGS_PER_STEP)
            scatter_add(sums, postings, posting, joint_where_shared(measure, x, filled((x, weight))))
            posting += u64(POSTINGS_PER_STEP)
    return int(np.int64(terms))


@inline
def _scan(measure: Any, tile: Side, start: int, end: int, batch: Side, row: int, head_sums: Array, sums: Sums) -> int:
    """List the places from `start` to `end` whose score either word wants, and count them."""
    unit = batch.units[row]
    total = batch.totals[row]
    floor = batch.floors[row]
    for coming in range(start - PLACES_PER_SCAN, start, CACHE_LINE_BYTES // head_sums.itemsize):
        prefetch(head_sums, coming)  # The processor would not foresee that the next scan lies before this one.
    size = end - start
    for at in range(u64(size)):  # This loop has no branch, so it compiles to vector instructions.
        place = u64(start) + at
        shared = np.float32(head_sums[place]) * tile.units[place] * unit + sums.tail[place]
        sums.tail[place] = 0
        sums.shared[at] = shared
        score = finish(measure, shared, tile.totals[place], total)
        sums.flags[at] = (score >= min(floor, tile.floors[place])) & (shared != 0)
    return list_flagged(sums.flags, size, sums.promising)


@inline
def _list_touched(postings: Array, tail: Part, row: int, sums: Sums) -> int:
    """List the places that `_add_tail` has just added to, and count them."""
    count = 0
    for at in range(tail.offsets[row], tail.offsets[row + 1]):
        for posting in range(tail.starts[at], tail.ends[at]):
            place = postings[posting, PLACE]
            if sums.tail[place] != 0:
                sums.shared[place] = sums.tail[place]
                sums.tail[place] = 0
                sums.promising[count] = place
                count += 1
    return count


@in_place
def sweep(
    measure: Any,
    exact_measure: Any,
    rows: Rows,
    tile: Side,
    postings: Array,
    has_head: bool,
    batch: Side,
    tail: Part,
    sums: Sums,
    finalists: Finalists,
) -> None:
    """Score each word v of the batch against each earlier word u of the tile, as finish(shared(u, v), W(u), W(v)).

    The score is offered to each of the two whose floor it reaches. `measure` may have its two words swapped;
    `exact_measure`, which settles near ties, never has.
    """
    earlier = 0  # how many of the tile's words come before the present one
    for row, word in enumerate(batch.words):
        while earlier < len(tile.words) and tile.words[earlier] < word:
            earlier += 1
        terms = _add_tail(measure, postings, tail, row, sums.tail)
        for place in range(u64(earlier), u64(len(tile.words))):  # Those pairs are met the other way round.
            sums.tail[place] = 0
        head_sums = sums.head[row if has_head else 0]
        scans_all = has_head or SCANS_PER_POSTING * terms > earlier
        end = earlier
        while end:  # Words of like frequency come first, since they score highest.
            if scans_all:
                start = (end - 1) // PLACES_PER_SCAN * PLACES_PER_SCAN
                count = _scan(measure, tile, start, end, batch, row, head_sums, sums)
            else:
                start = 0
                count = _list_touched(postings, tail, row, sums)
            end = start
            for at in sums.promising[:count]:
                place = u64(start) + at
                other = tile.words[place]
                score = np.float32(finish(measure, sums.shared[at], tile.totals[place], batch.totals[row]))
                if score >= batch.floors[row] and offer(finalists, word, other, score):
                    batch.floors[row] = make_room(exact_measure, rows, finalists, np.int64(word))
                if score >= tile.floors[place] and offer(finalists, other, word, score):
                    tile.floors[place] = make_room(exact_measure, rows, finalists, np.int64(other))
