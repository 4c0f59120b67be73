"""Edmonds's network: words are linked if they occur together significantly often."""

import numpy as np

from nearsyn_spark.numeric.arrays import Array

SIGNIFICANT_T = 2.0
# A link also needs this much mutual information, or every word would be two steps from every other.
LEAST_BITS = 3.0
# A path's second link is among the strongest of its word, so that the network is no larger than a thesaurus.
LINKS_A_WORD = 30


def significance(together: Array, first: Array, second: Array, total: float, window: int) -> Array:
    """The t-score of each pair that is a link, and 0 for the others."""
    expected = first * second * (2 * window / total)
    t = (together - expected) / np.sqrt(np.maximum(together, 1))
    return t * ((t >= SIGNIFICANT_T) & (together >= expected * 2**LEAST_BITS))
