"""Joining overlapping n-grams back into occurrences.

One occurrence of a word lies in up to n n-grams. Taken as separate examples they would show little context
each, and no split of them would keep the occurrence on one side. So each row is continued by the rows that
overlap it, sharing out the counts; where several could continue it, the pairing is arbitrary but keeps every
n-gram's count.
"""

import numpy as np

from nearsyn_spark.numeric.arrays import Array, offsets_of
from nearsyn_spark.numeric.hashing import hash_rows
from nearsyn_spark.stages.choice.context import NOTHING, REACH


def _intervals(groups: Array, weights: Array, group_starts: Array) -> tuple[Array, Array]:
    """Lay the rows of each group end to end from the group's start. `groups` is sorted."""
    before = np.concatenate([[0], np.cumsum(weights)])
    ends = group_starts[groups] + before[1:] - before[np.searchsorted(groups, groups)]
    return ends - weights, ends


def _match(
    left_keys: Array, left_weights: Array, right_keys: Array, right_weights: Array
) -> tuple[Array, Array, Array]:
    """Pair up weight with equal keys. Gives rows of the left and of the right (or -1), and each pair's weight."""
    keys, groups = np.unique(np.concatenate([left_keys, right_keys]), return_inverse=True)
    sides = list(zip(np.split(groups, [len(left_keys)]), (left_weights, right_weights), strict=True))
    widths = np.maximum(*(np.bincount(own, weights, len(keys)) for own, weights in sides))
    group_starts = offsets_of(widths.astype(np.int64))
    orders = [np.argsort(own, kind="stable") for own, _ in sides]
    spans = [
        _intervals(own[order], weights[order], group_starts)
        for (own, weights), order in zip(sides, orders, strict=True)
    ]
    cuts = np.unique(np.concatenate([group_starts, spans[0][1], spans[1][1]]))
    rows = []
    for (starts, ends), order in zip(spans, orders, strict=True):
        at = np.searchsorted(ends, cuts[:-1], "right")
        rows.append(np.where(np.append(starts, np.inf)[at] <= cuts[:-1], np.append(order, -1)[at], -1))
    return rows[0], rows[1], np.diff(cuts)


def stitched(contexts: Array, weights: Array) -> tuple[Array, Array]:
    """`contexts` are n-grams of one order, in an order that owes nothing to their words; weights are whole."""
    before, after = ((side != NOTHING).sum(axis=1) for side in np.hsplit(contexts, 2))
    finished, chains, loads = [], contexts[:0], weights[:0]
    for seen in range(before.max(initial=0), -1, -1):
        here = before == seen
        overlap = slice(REACH - seen, REACH + max(after[here].max(initial=0) - 1, 0))
        left, right, loads_now = _match(
            hash_rows(chains[:, overlap]), loads, hash_rows(contexts[here, overlap]), weights[here]
        )
        finished.append((chains[left[right < 0]], loads_now[right < 0]))
        left, loads = left[right >= 0], loads_now[right >= 0]
        longer = contexts[here][right[right >= 0]]
        longer[left >= 0, :REACH] = chains[left[left >= 0], :REACH]
        chains = longer
    all_chains, all_loads = zip(*finished, (chains, loads), strict=True)
    return np.concatenate(all_chains), np.concatenate(all_loads)
