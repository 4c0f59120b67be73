"""How much of each word's count is set aside for pairs that were never seen (Good 1953; Katz 1987)."""

from dataclasses import dataclass

import numpy as np

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.stages.estimation.bigrams import Bigrams

RELIABLE = 5  # Greater counts are not discounted, as Katz suggests.
GREATEST_ABSOLUTE_DISCOUNT = 0.9  # It leaves something of a pair that was seen once.
LEAST_SPARE_COUNT = 0.5
EXPONENT_BOUNDS = 1.1, 2.5  # Zipf's law gives about 2. A fit beyond these comes from too few counts.
INTEGRATION_POINTS = 1000


def discounted_counts(n: Array) -> Array:
    """Return what a count of 0, 1, ... RELIABLE is taken to be, by Good-Turing with Katz's correction.

    `n` says how many pairs were seen 1, 2, ... RELIABLE + 1 times. With k for RELIABLE and A = (k + 1)·n[k + 1] / n[1],
    a count r becomes ((r + 1)·n[r + 1] / n[r] − r·A) / (1 − A). Where the numbers are too small or too odd for that,
    n[1] / (n[1] + 2·n[2]) is taken from each count instead (Ney, Essen and Kneser 1994).
    """
    r = np.arange(1.0, RELIABLE + 1)
    seen_once, seen_twice = n[:2]
    correction = (RELIABLE + 1) * n[-1] / max(seen_once, 1)
    if n.all() and correction < 1:
        discounted = ((r + 1) * n[1:] / n[:-1] - r * correction) / (1 - correction)
        if np.all((discounted > 0) & (discounted < r)):
            return np.append(0, discounted)
    discount = min(seen_once / max(seen_once + 2 * seen_twice, 1), GREATEST_ABSOLUTE_DISCOUNT)
    return np.append(0, r - discount)


def mass_below(counts: Array, cut: int) -> float:
    """Estimate the occurrences that a corpus lost when it dropped the pairs seen fewer than `cut` times.

    The number of pairs with count r is taken to go on as r^−α, with α fitted by maximum likelihood to the counts that
    remain. A whole count r stands for the interval from r − ½ to r + ½.
    """
    if cut <= 1 or not len(counts):
        return 0.0
    edge = cut - 0.5
    alpha = float(np.clip(1 + len(counts) / np.log(counts / edge).sum(), *EXPONENT_BOUNDS))
    r = np.geomspace(0.5, edge, INTEGRATION_POINTS)
    return float(len(counts) * (alpha - 1) * np.trapezoid((r / edge) ** (1 - alpha), r))


@dataclass
class Discounted:
    """P(a|u) of the pairs that were seen, and each word's probability of any other."""

    low: Array  # what `discounted_counts` gives
    # For each word:
    kinds: Array  # how many different words followed it
    totals: Array  # its discounted counts, and what is set aside
    unseen: Array  # the probability that its context is one that it was never seen with

    @staticmethod
    def of(pairs: Bigrams, cut: int = 1) -> "Discounted":
        """Discount all the pairs of a corpus that kept only those seen `cut` times."""
        histograms = _count_counts(pairs)
        low = discounted_counts(histograms.sum(axis=0)[1:-1])
        kinds = histograms.sum(axis=1)
        discounts = histograms[:, : RELIABLE + 1] @ (np.arange(RELIABLE + 1) - low)
        lost_to_cut = mass_below(pairs.counts, cut) * kinds / max(len(pairs.counts), 1)
        # A word with no low counts must still leave something over, unless it was seen before every word.
        spare = np.maximum(discounts + lost_to_cut, LEAST_SPARE_COUNT)
        spare[kinds == pairs.words] = 0
        totals = pairs.totals - discounts + spare
        return Discounted(low, kinds, totals, spare / totals)

    def seen(self, first: Array, counts: Array) -> Array:
        """Return P(a|u) for pairs that have these first words and counts."""
        return np.where(counts <= RELIABLE, self.low.take(counts, mode="clip"), counts) / self.totals[first]


def _count_counts(pairs: Bigrams) -> Array:
    """Return a row for each word: how many of its pairs were seen 0, 1, ... RELIABLE + 1 times, and how many more."""
    width = RELIABLE + 3
    cells = pairs.first * np.int64(width) + np.minimum(pairs.counts, width - 1)
    return np.bincount(cells, minlength=pairs.words * width).reshape(-1, width)
