"""How much of each word's count is set aside for pairs that were never seen (Good 1953; Katz 1987)."""

from dataclasses import dataclass

import numpy as np

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.stages.estimation.bigrams import Bigrams

RELIABLE = 5  # Greater counts are not discounted.


def discounted_counts(n: Array) -> Array:
    """What a count of 0, 1, ... RELIABLE is taken to be, by Good-Turing with Katz's correction.

    `n` says how many pairs were seen 1, 2, ... RELIABLE + 1 times. Where those numbers are too small or too odd,
    the same amount is taken from each count.
    """
    r = np.arange(1.0, RELIABLE + 1)
    if n.all() and (rest := (RELIABLE + 1) * n[-1] / n[0]) < 1:
        values = ((r + 1) * n[1:] / n[:-1] - r * rest) / (1 - rest)
        if np.all((values > 0) & (values < r)):
            return np.append(0, values)
    return np.append(0, r - min(n[0] / max(n[0] + 2 * n[1], 1), 0.9))


def mass_below(counts: Array, cut: int) -> float:
    """The occurrences that a corpus lost when it dropped pairs seen fewer than `cut` times. The number of pairs with
    count r is taken to go on as r^−α, with α fitted to the counts that remain."""
    if cut <= 1 or not len(counts):
        return 0.0
    edge = cut - 0.5
    alpha = float(np.clip(1 + len(counts) / np.log(counts / edge).sum(), 1.1, 2.5))
    grid = np.geomspace(0.5, edge, 1000)
    return float(len(counts) * (alpha - 1) * np.trapezoid((grid / edge) ** (1 - alpha), grid))


@dataclass
class Discounted:
    """P(a|u) of the pairs that were seen, and each word's probability of any other."""

    low: Array  # see `discounted_counts`
    # For each word:
    kinds: Array  # how many different words followed it
    totals: Array
    unseen: Array

    @staticmethod
    def of(pairs: Bigrams, cut: int = 1) -> "Discounted":
        # How many pairs of each word were seen 0, 1, ... times; the last column takes all greater counts.
        cells = pairs.first * np.int64(RELIABLE + 3) + np.minimum(pairs.counts, RELIABLE + 2)
        seen = np.bincount(cells, minlength=pairs.words * (RELIABLE + 3)).reshape(-1, RELIABLE + 3)
        low = discounted_counts(seen.sum(axis=0)[1:-1])
        kinds, taken = seen.sum(axis=1), seen[:, : RELIABLE + 1] @ (np.arange(RELIABLE + 1) - low)
        # A word with no low counts must still leave something over, unless it was seen before every word.
        spare = np.maximum(taken + mass_below(pairs.counts, cut) * kinds / max(len(pairs.counts), 1), 0.5)
        spare *= kinds < pairs.words
        totals = pairs.totals - taken + spare
        return Discounted(low, kinds, totals, spare / totals)

    def seen(self, first: Array, counts: Array) -> Array:
        return np.where(counts <= RELIABLE, self.low.take(counts, mode="clip"), counts) / self.totals[first]
