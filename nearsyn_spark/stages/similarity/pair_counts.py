"""How often two words occur together, in either order, and when that marks them as opposites."""

from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa

from nearsyn_spark.numeric.arrays import Array, columns, positions_in

# Two words are likely opposites if patterns such as "either X or Y" hold this share of their occurrences.
ANTONYM_RATE = 3e-4


def _unordered_keys(first: Array, second: Array) -> Array:
    return np.minimum(first, second).astype(np.int64) << 32 | np.maximum(first, second)


def count_in_either_order(
    batches: Iterable[pa.Table], first: Array, second: Array, relation_groups: Sequence[Sequence[str]]
) -> Array:
    """Add up each pair's counts, whichever word comes first. The result has a row a group and a column a pair.

    `batches` are rows of `patterns` or `cooccurrence`; `first` and `second` are the ids of the pairs' words.
    """
    keys, key_of_pair = np.unique(_unordered_keys(first, second), return_inverse=True)
    keys = np.append(keys, np.iinfo(np.int64).max)  # So that every search ends at a key.
    totals = np.zeros((len(relation_groups), len(keys)), np.int64)
    is_paired = np.zeros(max(first.max(initial=0), second.max(initial=0)) + 2, bool)  # Its end is for all later ids.
    is_paired[first] = True
    is_paired[second] = True
    for batch in batches:
        row_first, row_second = columns(batch, "first_id", "second_id")
        # Most rows fail this test, which is far quicker than the search.
        possible_rows = np.flatnonzero(is_paired.take(row_first, mode="clip") & is_paired.take(row_second, mode="clip"))
        row_keys = _unordered_keys(row_first[possible_rows], row_second[possible_rows])
        places = np.searchsorted(keys, row_keys)
        is_wanted = keys[places] == row_keys
        wanted_rows = possible_rows[is_wanted]
        places = places[is_wanted]
        relations = batch["relation"].take(wanted_rows)
        counts = batch["count"].to_numpy()[wanted_rows]
        for group_totals, group in zip(totals, relation_groups, strict=True):
            in_group = positions_in(relations, group) >= 0
            np.add.at(group_totals, places[in_group], counts[in_group])
    return totals[:, key_of_pair]


def are_opposed(opposite_counts: Array, first_counts: Array, second_counts: Array) -> Array:
    """Tell which pairs the opposite patterns hold often enough, given how often each word occurs."""
    return opposite_counts >= ANTONYM_RATE * np.sqrt(first_counts * second_counts)
