"""Which attributes the search joins through its dense panel (the head), and which through its index (the tail)."""

from typing import NamedTuple

import numpy as np

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.numeric.jit import kernel
from nearsyn_spark.stages.similarity.finalists import Rows
from nearsyn_spark.stages.similarity.sweep import PANEL_WIDTH, Sparse

MAX_HEAD = 6000  # At 16 bits a weight, the panel then takes 768 KB and stays in the second-level cache.
# Measured costs, in units of one term that is scattered through the index.
PANEL_COST = 3.1  # one weight against a whole panel
PAIR_COST = 0.5  # moving one pair's sum, which every pair needs if there is a head at all
LOOK_UP_COST = 20  # finding one attribute's postings
# The columns of the tally in `_estimate_savings`.
QUERIES, LATER_WORDS, PANELS = range(3)


class HeadAndTail(NamedTuple):
    """The weights in float32, in two parts. Each part numbers its attributes from 0."""

    head: Sparse
    tail: Sparse
    head_attributes: int
    tail_attributes: int


@kernel
def _estimate_savings(rows: Rows, attributes: int, start: int, stop: int, joint_cost: float) -> tuple[Array, Array]:
    """Return what each attribute would save in the head, and how many words have it (0 if it joins no pair).

    The queries are the words from `start` to `stop`. If q of them and l later words have an attribute, it costs

        in the tail   q·(q − 1)/2 + q·l + LOOK_UP_COST·q
        in the head   joint_cost·PANEL_COST·(q + l + the panels of earlier queries that those words meet)
    """
    tally = np.zeros((attributes, 3), np.float32)
    for word in range(start, len(rows.totals)):
        column = QUERIES if word < stop else LATER_WORDS
        panels_met = np.float32((min(word, stop) - start) / PANEL_WIDTH)
        for attribute in rows.attributes[rows.offsets[word] : rows.offsets[word + 1]]:
            tally[np.uint32(attribute), column] += np.float32(1)
            tally[np.uint32(attribute), PANELS] += panels_met
    savings = np.empty(attributes, np.float32)
    holders = np.zeros(attributes, np.int32)
    for attribute in range(attributes):
        queries = tally[attribute, QUERIES]
        later_words = tally[attribute, LATER_WORDS]
        pairs = queries * ((queries - 1) / 2 + later_words)
        head_cost = joint_cost * PANEL_COST * (queries + later_words + tally[attribute, PANELS])
        savings[attribute] = pairs + LOOK_UP_COST * queries - head_cost
        if pairs > 0:
            holders[attribute] = queries + later_words
    return savings, holders


@kernel
def _copy_numbered(rows: Rows, start: int, numbers: Array, indexes: Array) -> Sparse:
    """Copy the words from `start` on, with only the attributes whose number is not negative, under those numbers."""
    offsets = np.zeros(len(rows.offsets), np.int64)
    weights = np.empty(len(indexes), np.float32)
    size = np.uint64(0)
    for word in range(start, len(offsets) - 1):
        for at in range(np.uint64(rows.offsets[word]), np.uint64(rows.offsets[word + 1])):
            number = numbers[np.uint32(rows.attributes[at])]
            # Writing always, and moving on only sometimes, needs no branch.
            indexes[size] = number
            weights[size] = rows.weights[at]
            size += np.uint64(number >= 0)
        offsets[word + 1] = size
    return Sparse(offsets, indexes[:size], weights[:size])


def _select(rows: Rows, start: int, chosen: Array, holders: Array, index_type: type) -> Sparse:
    numbers = np.full(len(holders), -1, np.int32)
    numbers[chosen] = np.arange(len(chosen), dtype=np.int32)
    room = int(holders[chosen].sum()) + 1
    return _copy_numbered(rows, start, numbers, np.empty(room, index_type))


def split_attributes(rows: Rows, attributes: int, queries: range, joint_cost: float) -> HeadAndTail:
    """Put each attribute where joining it costs less for these queries. Those that join no pair are left out."""
    savings, holders = _estimate_savings(rows, attributes, queries.start, queries.stop, float(joint_cost))
    in_head = np.flatnonzero((savings > 0) & (holders > 0))
    in_head = in_head[np.argsort(-savings[in_head])[:MAX_HEAD]]
    pairs = len(queries) * (len(rows.totals) - (queries.start + queries.stop) / 2)
    if savings[in_head].sum() <= PAIR_COST * pairs:
        in_head = in_head[:0]
    in_tail = np.setdiff1d(np.flatnonzero(holders), in_head, assume_unique=True)
    head = _select(rows, queries.start, in_head, holders, np.uint16)
    tail = _select(rows, queries.start, in_tail, holders, np.uint32)
    return HeadAndTail(head, tail, len(in_head), len(in_tail))
