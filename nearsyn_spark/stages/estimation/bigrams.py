"""A table of pair counts in memory, for looking up many pairs at once.

A pair is a first word u and a second word a, which is its context. Both are ids, and -1 stands for no word.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from nearsyn_spark.forks import cached_property
from nearsyn_spark.numeric.arrays import Array, run_starts

FREQUENCY_NEIGHBOURS = 6  # as in Dagan, Marcus and Markovitch (1993)
ADDED_CONTEXT_COUNT = 0.5  # so that no word is impossible as a context


class PairCounts(Protocol):
    def count(self, first: Array, second: Array) -> Array:
        """Return each pair's count, which is 0 if it was never seen or holds the id -1."""

    def by_chance(self, first: Array, second: Array) -> Array:
        """Return the count that each pair would have if its words were independent."""


@dataclass
class Bigrams:
    """The pairs are sorted by their second word, then by their first.

    It may hold the pairs of some contexts only. The two margins, which have a value a word, are still those of all.
    """

    first: Array
    second: Array
    counts: Array
    totals: Array  # C(u)
    context_probabilities: Array  # P(a)

    @staticmethod
    def of(first: Array, second: Array, counts: Array, words: int) -> "Bigrams":
        """Take all the pairs, and work out their margins."""
        context_counts = np.bincount(second, counts, words) + ADDED_CONTEXT_COUNT
        return Bigrams(first, second, counts, np.bincount(first, counts, words), context_counts / context_counts.sum())

    @property
    def words(self) -> int:
        return len(self.totals)

    def _key(self, first: Array | int, second: Array) -> Array:
        return second.astype(np.int64) * self.words + first

    @cached_property
    def _keys(self) -> Array:
        """The pairs' keys in order, and then a greater one, so that every search ends at a key."""
        return np.append(self._key(self.first, self.second), np.iinfo(np.int64).max)

    def count(self, first: Array, second: Array) -> Array:
        keys = np.where((first >= 0) & (second >= 0), self._key(first, second), -1).ravel()
        order = np.argsort(keys)  # Searching in order is several times faster.
        places = np.empty(len(keys), np.int64)
        places[order] = np.searchsorted(self._keys, keys[order])
        is_seen = self._keys[places] == keys
        counts = np.zeros(len(keys), self.counts.dtype)
        counts[is_seen] = self.counts[places[is_seen]]
        return counts.reshape(np.broadcast_shapes(first.shape, second.shape))

    def by_chance(self, first: Array, second: Array) -> Array:
        return self.totals[first] * self.context_probabilities[second]

    def mean_of_neighbours(self, rows: Array, second: Array, neighbours: Array, weights: Array) -> Array:
        """Return Σ weight(u, u′)·P(a|u′) over the neighbours u′, for each pair of u's row in them and a context a."""
        by_context = np.argsort(second, kind="stable")
        starts = run_starts(second[by_context])
        contexts = second[by_context[starts]]
        lows = np.searchsorted(self._keys, self._key(0, contexts)).tolist()
        highs = np.searchsorted(self._keys, self._key(0, contexts + 1)).tolist()
        means = np.zeros(len(rows))
        conditionals = np.zeros(self.words + 1)  # P(a|u′) for one context at a time; the last is for the id -1
        for pairs, low, high in zip(np.split(by_context, starts[1:]), lows, highs, strict=False):
            seen_before = self.first[low:high]
            conditionals[seen_before] = self.counts[low:high] / self.totals[seen_before]
            pair_rows = rows[pairs]
            means[pairs] = np.einsum("ij,ij->i", conditionals.take(neighbours[pair_rows]), weights[pair_rows])
            conditionals[seen_before] = 0
        return means


def similar_lift(pairs: PairCounts, first: Array, second: Array, first_near: Array, second_near: Array) -> Array:
    """Return 2^Î of Dagan, Marcus and Markovitch (1993) for each pair.

    Î is the mean PMI of the pairs that do occur when one of the two words is replaced by a neighbour, or 0 if none
    does. The neighbours come a row a pair, padded with -1.
    """
    first_replaced = np.broadcast_arrays(first_near, second[:, None])
    second_replaced = np.broadcast_arrays(first[:, None], second_near)
    pmi_sums = np.zeros(len(first))
    pairs_seen = np.zeros(len(first))
    for firsts, seconds in (first_replaced, second_replaced):
        counts = pairs.count(firsts, seconds)
        seen = np.nonzero(counts)
        pmi = np.log2(counts[seen] / pairs.by_chance(firsts[seen], seconds[seen]))
        pmi_sums += np.bincount(seen[0], pmi, len(first))
        pairs_seen += np.count_nonzero(counts, axis=1)
    return np.exp2(pmi_sums / np.maximum(pairs_seen, 1))
