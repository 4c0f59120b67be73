"""Σ joint(x, y) over the head, for each word of a batch against each word of a tile.

Each weight of the batch meets a whole row of a panel at once, in vector instructions. All the batch's words pass one
panel before the next, so that it stays in the cache.
"""

from typing import Any

import numpy as np

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.numeric.jit import in_place, inline, prefetch
from nearsyn_spark.stages.similarity.kernel.batch import Part
from nearsyn_spark.stages.similarity.kernel.fixed_point import store_products
from nearsyn_spark.stages.similarity.kernel.kernel_measure import joint_where_shared
from nearsyn_spark.stages.similarity.kernel.lane_memory import load_panel, store, zeros
from nearsyn_spark.stages.similarity.kernel.lanes import filled
from nearsyn_spark.stages.similarity.kernel.memory import CACHE_LINE_BYTES
from nearsyn_spark.stages.similarity.kernel.tile import PANEL_WIDTH

ROWS_PREFETCHED = 2


@inline
def _prefetch_ahead(panel: Array, words: int, word: int, sums: Array, cell: int) -> None:
    """Start fetching the cells for a coming word's sums, and this word's part of the next panel."""
    for lane in range(0, PANEL_WIDTH, CACHE_LINE_BYTES // sums.itemsize):
        prefetch(sums, cell + ROWS_PREFETCHED * sums.shape[1] + lane)
    cells_per_line = CACHE_LINE_BYTES // panel.itemsize
    lines_per_word = panel.size // cells_per_line // words + 1
    for line in range(word * lines_per_word, (word + 1) * lines_per_word):
        prefetch(panel, panel.size + line * cells_per_line)


@in_place
def sum_in_floats(measure: Any, panels: Array, head: Part, sums: Array) -> None:
    """Set sums[word, place], for the places of these panels."""
    words = len(head.offsets) - 1
    for number in range(len(panels)):
        panel = panels[number]
        for word in range(words):
            cell = word * sums.shape[1] + number * PANEL_WIDTH
            _prefetch_ahead(panel, words, word, sums, cell)
            total = zeros(PANEL_WIDTH)
            for at in range(np.uint64(head.offsets[word]), np.uint64(head.offsets[word + 1])):
                x = load_panel(panel, head.starts[at], PANEL_WIDTH)
                total += joint_where_shared(measure, x, filled((x, head.weights[at])))
            store(sums, cell, total)


@in_place
def sum_in_integers(panels: Array, head: Part, sums: Array) -> None:
    """Do the same for a dot product, in the integers of fixed_point.py."""
    words = len(head.offsets) - 1
    for number in range(len(panels)):
        panel = panels[number]
        for word in range(words):
            cell = word * sums.shape[1] + number * PANEL_WIDTH
            _prefetch_ahead(panel, words, word, sums, cell)
            first = head.offsets[word]
            store_products(sums, cell, panel, head.starts, head.weights, first, head.offsets[word + 1], PANEL_WIDTH)
