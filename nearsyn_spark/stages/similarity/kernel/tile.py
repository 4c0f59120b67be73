"""A tile: some thousands of words of like frequency, laid out so that a later word can be scored against all at once.

The attributes that many of them have (the head) are held as dense panels, and the rest (the tail) as an inverted index.
A word's `place` is its position in the tile.
"""

import math
from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.numeric.jit import in_place, prefetch
from nearsyn_spark.stages.similarity.kernel import fixed_point
from nearsyn_spark.stages.similarity.kernel.memory import aligned_zeros
from nearsyn_spark.stages.similarity.kernel.precision import HALF_FLOAT, INTEGER, Precision
from nearsyn_spark.stages.similarity.kernel.rows import Rows

PANEL_WIDTH = 64  # Words in a panel: their sums, as floats, fill eight 256-bit registers.
POSTINGS_PER_STEP = 8  # One 256-bit register.
TILE_WORDS = 6400  # One word's sums then stay in the first-level cache.
TILE_WORDS_WITHOUT_HEAD = 1 << 16  # as many as a 16-bit place can name
TILE_WEIGHTS = 1 << 24  # The postings then take about 64 MB.
MAX_HEAD = fixed_point.MOST_TERMS  # A panel then takes 256 KB, and stays in the second-level cache.
PAIR_COST = 0.3  # With a head, each pair's sum is stored, which takes as long as this many terms of the tail.
START, END = range(2)  # the columns of `Tile.spans`
IN_HEAD = 0  # This END marks an attribute of the head. No span of postings ends there, since the first step is unused.
PLACE, WEIGHT = range(2)  # the columns of `Tile.postings`
ATTRIBUTES_PREFETCHED = 16
u64 = np.uint64


class Tile(NamedTuple):
    words: Array  # in ascending order
    spans: Array  # for each attribute, where its postings start and end; or where its row starts in a panel
    postings: Array  # Each attribute has room for a whole number of steps, and what it does not use is zero.
    panels: Array  # for each PANEL_WIDTH words, a row of their weights for each attribute of the head
    units: Array  # for each place, what its weights in the panels are counted in

    @property
    def has_head(self) -> bool:
        return self.panels.size > 0

    @property
    def in_integers(self) -> bool:
        return self.panels.dtype == INTEGER


class _Choice(NamedTuple):
    words: Array
    holders: Array  # for each attribute, how many of the words have it
    head: Array


@in_place
def _count_holders(rows: Rows, words: Array, holders: Array) -> None:
    for word in words:
        for at in range(u64(rows.offsets[word]), u64(rows.offsets[word + 1])):
            holders[np.uint32(rows.attributes[at])] += 1


def _choose_head(holders: Array, words: int, panel_cost: float) -> Array:
    """Return the attributes that cost less in panels than in the index, or none if together they save too little.

    A later word that has an attribute pays for each of its holders in the tail, or for each panel in the head.
    """
    head_cost = panel_cost * math.ceil(words / PANEL_WIDTH)
    head = np.flatnonzero(holders > head_cost)
    head = head[np.argsort(-holders[head])[:MAX_HEAD]]
    chance_of_having = holders[head] / words
    savings = chance_of_having * (holders[head] - head_cost)
    return np.sort(head) if savings.sum() > PAIR_COST * words else head[:0]


def _choose_last_words(rows: Rows, attributes: int, waiting: Array, most_words: int, panel_cost: float) -> _Choice:
    """Take the last of the waiting words, so many that the others will fill tiles of the same size."""
    tiles = math.ceil(len(waiting) / most_words)
    words = waiting[-math.ceil(len(waiting) / tiles) :]
    words = words[-rows.count_fitting(words[::-1], TILE_WEIGHTS) :]
    holders = np.zeros(attributes, np.int32)
    _count_holders(rows, words, holders)
    return _Choice(words, holders, _choose_head(holders, len(words), panel_cost))


def lay_out_tile(rows: Rows, attributes: int, waiting: Array, precision: Precision) -> Tile:
    """Return an empty tile with room for the last of the waiting words. `fill_panel` puts them in."""
    choice = _choose_last_words(rows, attributes, waiting, TILE_WORDS, precision.panel_cost)
    if not len(choice.head):
        wider_choice = _choose_last_words(rows, attributes, waiting, TILE_WORDS_WITHOUT_HEAD, precision.panel_cost)
        if not len(wider_choice.head):
            choice = wider_choice
    words, holders, head = choice

    holders[head] = 0
    room = (holders + (POSTINGS_PER_STEP - 1)) // POSTINGS_PER_STEP * POSTINGS_PER_STEP
    ends = POSTINGS_PER_STEP + np.cumsum(room, dtype=np.int32)
    spans = aligned_zeros((attributes, 2), np.uint32)
    spans[:, START] = spans[:, END] = ends - room
    spans[head, START] = np.arange(len(head)) * PANEL_WIDTH
    spans[head, END] = IN_HEAD

    panels = math.ceil(len(words) / PANEL_WIDTH)
    return Tile(
        words,
        spans,
        postings=aligned_zeros((ends.max(initial=0), 2), precision.posting_type),
        panels=aligned_zeros((panels, len(head), PANEL_WIDTH), precision.panel_type),
        units=np.full(panels * PANEL_WIDTH, 0 if precision.panel_type is INTEGER else 1, np.float32),
    )


@register_jitable
def _upper_half(bits: Array) -> Array:
    """Round the bits of a float32 to their upper 16."""
    return (bits + 0x8000) >> 16


@in_place
def _add_words(rows: Rows, words: Array, first_place: int, spans: Array, postings: Array, head: Array) -> None:
    """Append the words' tails to the postings, and write their heads into a panel of float32."""
    for lane, word in enumerate(words):
        last = u64(rows.offsets[word + 1] - 1)
        for at in range(u64(rows.offsets[word]), u64(rows.offsets[word + 1])):
            coming = np.uint32(rows.attributes[min(at + u64(ATTRIBUTES_PREFETCHED), last)])
            prefetch(postings, 2 * spans[coming, END])
            attribute = np.uint32(rows.attributes[at])
            end = spans[attribute, END]
            if end == IN_HEAD:
                head[spans[attribute, START] + lane] = rows.weights[at]
            else:
                bits = np.float32(rows.weights[at]).view(np.uint32)
                postings[end, PLACE] = first_place + lane
                postings[end, WEIGHT] = _upper_half(bits) if postings.itemsize == 2 else bits
                spans[attribute, END] = end + 1


def fill_panel(rows: Rows, tile: Tile, number: int) -> None:
    """Put the words of one panel into the tile, tails and all. Those of the earlier panels must be in already."""
    places = slice(number * PANEL_WIDTH, (number + 1) * PANEL_WIDTH)
    panel = tile.panels[number]
    head = np.zeros(panel.shape, np.float32)
    _add_words(rows, tile.words[places], places.start, tile.spans, tile.postings, head.ravel())
    if not tile.has_head:
        return
    if tile.in_integers:
        panel[:], tile.units[places] = fixed_point.round_columns(head)
    elif panel.dtype == HALF_FLOAT:  # This is the order that `load_panel` expects.
        panel[:, 0::2], panel[:, 1::2] = np.hsplit(_upper_half(head.view(np.uint32)), 2)
    else:
        panel[:] = head.view(np.uint32)
