"""A table of pair counts in memory, sorted by the second word, for looking up many pairs at once."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from nearsyn_spark.forks import cached_property
from nearsyn_spark.numeric.arrays import Array, run_starts

FREQUENCY_NEIGHBOURS = 6


class PairCounts(Protocol):
    def count(self, first: Array, second: Array) -> Array:
        """0 for a pair that was never seen, or that holds the id -1."""

    def by_chance(self, first: Array, second: Array) -> Array: ...


@dataclass
class Bigrams:
    """It may hold the pairs of some contexts only; the margins are still those of all."""

    first: Array
    second: Array
    counts: Array
    totals: Array  # of each first word
    usual: Array  # P(a)

    @staticmethod
    def of(first: Array, second: Array, counts: Array, words: int) -> "Bigrams":
        as_context = np.bincount(second, counts, words) + 0.5  # So that no word is impossible.
        return Bigrams(first, second, counts, np.bincount(first, counts, words), as_context / as_context.sum())

    @property
    def words(self) -> int:
        return len(self.totals)

    @cached_property
    def _keys(self) -> Array:
        return np.append(self.second.astype(np.int64) * self.words + self.first, np.iinfo(np.int64).max)

    def count(self, first: Array, second: Array) -> Array:
        keys = np.where((first | second) >= 0, second.astype(np.int64) * self.words + first, -1).ravel()
        order = np.argsort(keys)  # Searching in order is several times faster.
        places = np.empty(len(keys), np.int64)
        places[order] = np.searchsorted(self._keys, keys[order])
        found, counts = self._keys[places] == keys, np.zeros(len(keys), self.counts.dtype)
        counts[found] = self.counts[places[found]]
        return counts.reshape(np.broadcast_shapes(first.shape, second.shape))

    def by_chance(self, first: Array, second: Array) -> Array:
        return self.totals[first] * self.usual[second]

    def neighbours_mean(self, first: Array, second: Array, neighbours: Array, weights: Array) -> Array:
        """Σ weight(u, u′)·P(a|u′) for each pair (u, a), one context a at a time. `first` is u's row in the others."""
        order, means, column = np.argsort(second, kind="stable"), np.zeros(len(first)), np.zeros(self.words + 1)
        starts = run_starts(second[order])
        bounds = np.searchsorted(self._keys, np.add.outer([0, 1], second[order[starts]].astype(np.int64)) * self.words)
        for pairs, low, high in zip(np.split(order, starts[1:]), *bounds.tolist(), strict=False):
            seen_after, words = self.first[low:high], first[pairs]
            column[seen_after] = self.counts[low:high] / self.totals[seen_after]
            means[pairs] = np.einsum("ij,ij->i", column.take(neighbours[words]), weights[words])
            column[seen_after] = 0
        return means


def similar_lift(pairs: PairCounts, first: Array, second: Array, first_near: Array, second_near: Array) -> Array:
    """2^Î of Dagan, Marcus and Markovitch (1993): Î is the mean PMI of the pairs that do occur when one of the two
    words is replaced by a neighbour, or 0 if none does. The neighbours come a row a pair, padded with -1."""
    sums, found = np.zeros((2, len(first)))
    for x, y in (np.broadcast_arrays(first_near, second[:, None]), np.broadcast_arrays(first[:, None], second_near)):
        counts = pairs.count(x, y)
        seen = np.nonzero(counts)
        sums += np.bincount(seen[0], np.log2(counts[seen] / pairs.by_chance(x[seen], y[seen])), len(first))
        found += np.count_nonzero(counts, axis=1)
    return np.exp2(sums / np.maximum(found, 1))
