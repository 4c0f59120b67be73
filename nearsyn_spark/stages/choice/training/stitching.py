"""Joining overlapping n-grams back into occurrences.

One occurrence of a word lies in up to n n-grams. Taken as separate examples they would show little context
each, and no split of them would keep the occurrence on one side. So each row is continued by the rows that
overlap it, sharing out the counts; where several could continue it, the pairing is arbitrary but keeps every
n-gram's count.
"""

from typing import NamedTuple

import numpy as np

from nearsyn_spark.numeric.arrays import Array, offsets_of
from nearsyn_spark.numeric.hashing import hash_rows
from nearsyn_spark.stages.choice.context import NOTHING, REACH

UNMATCHED = -1


class _Intervals(NamedTuple):
    """Rows laid along a line, each as long as its weight, in the order in which they lie."""

    rows: Array
    starts: Array
    ends: Array

    def rows_at(self, points: Array) -> Array:
        """Return the row that covers each point, or UNMATCHED."""
        places = np.searchsorted(self.ends, points, "right")
        is_covered = np.append(self.starts, np.inf)[places] <= points
        return np.where(is_covered, np.append(self.rows, UNMATCHED)[places], UNMATCHED)


def _lay_out(groups: Array, weights: Array, group_starts: Array) -> _Intervals:
    """Lay the rows of each group end to end, from the point where the group starts."""
    rows = np.argsort(groups, kind="stable")
    groups = groups[rows]
    weights = weights[rows]
    weight_before = np.concatenate([[0], np.cumsum(weights)])
    first_of_group = np.searchsorted(groups, groups)
    ends = group_starts[groups] + weight_before[1:] - weight_before[first_of_group]
    return _Intervals(rows, ends - weights, ends)


def _match(
    left_keys: Array, left_weights: Array, right_keys: Array, right_weights: Array
) -> tuple[Array, Array, Array]:
    """Pair up the weight of rows with equal keys. Return each pair's left row, right row and weight.

    Each key has a stretch of a line, along which the rows of both sides are laid. The line is cut wherever a row
    ends, and each piece pairs the rows that cover it. Where one side weighs less, its row is UNMATCHED.
    """
    keys, groups = np.unique(np.concatenate([left_keys, right_keys]), return_inverse=True)
    left_groups, right_groups = np.split(groups, [len(left_keys)])
    left_totals = np.bincount(left_groups, left_weights, len(keys))
    right_totals = np.bincount(right_groups, right_weights, len(keys))
    group_starts = offsets_of(np.maximum(left_totals, right_totals).astype(np.int64))
    left = _lay_out(left_groups, left_weights, group_starts)
    right = _lay_out(right_groups, right_weights, group_starts)
    cuts = np.unique(np.concatenate([group_starts, left.ends, right.ends]))
    return left.rows_at(cuts[:-1]), right.rows_at(cuts[:-1]), np.diff(cuts)


def stitch(contexts: Array, weights: Array) -> tuple[Array, Array]:
    """Return the contexts and weights of the chains that n-grams of one order make.

    The order of the rows must owe nothing to their words, and their weights must be whole. A chain starts with the
    n-gram that sees furthest to the left of the gap, and grows by a word to the right in each round.
    """
    words_before = (contexts[:, :REACH] != NOTHING).sum(axis=1)
    words_after = (contexts[:, REACH:] != NOTHING).sum(axis=1)
    finished_chains = []
    finished_weights = []
    chains = contexts[:0]
    chain_weights = weights[:0]
    for before in range(words_before.max(initial=0), -1, -1):
        in_round = words_before == before
        ngrams = contexts[in_round]
        overlap = slice(REACH - before, REACH + max(words_after[in_round].max(initial=0) - 1, 0))
        chain_rows, ngram_rows, pair_weights = _match(
            hash_rows(chains[:, overlap]), chain_weights, hash_rows(ngrams[:, overlap]), weights[in_round]
        )
        ends_here = ngram_rows == UNMATCHED
        finished_chains.append(chains[chain_rows[ends_here]])
        finished_weights.append(pair_weights[ends_here])

        # Each n-gram takes the longer left side of the chain that it continues, or else starts a chain.
        chain_rows = chain_rows[~ends_here]
        continues = chain_rows != UNMATCHED
        longer_chains = ngrams[ngram_rows[~ends_here]]
        longer_chains[continues, :REACH] = chains[chain_rows[continues], :REACH]
        chains = longer_chains
        chain_weights = pair_weights[~ends_here]
    return np.concatenate([*finished_chains, chains]), np.concatenate([*finished_weights, chain_weights])
