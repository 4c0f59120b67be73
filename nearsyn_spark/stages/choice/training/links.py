"""The network of Edmonds (1997), in which words are linked if they occur together significantly often."""

import numpy as np

from nearsyn_spark.numeric.arrays import Array

SIGNIFICANT_T = 2.0
# A link also needs this much mutual information, or every word would be two steps from every other.
LEAST_BITS = 3.0
# A path's second link is among the strongest of its word, so that the network is no larger than a thesaurus.
LINKS_A_WORD = 30
MOST_LINKED_WORDS = 200_000  # No path goes through a rarer word, so the network takes at most 50 MB of a worker.


def significance(together: Array, first_counts: Array, second_counts: Array, tokens: float, window: int) -> Array:
    """Return t = (O − E) / √O for each pair that is a link, and 0 for the others.

    O is how often the two stood within `window` of each other, and E how often they would have by chance.
    """
    expected = first_counts * second_counts * (2 * window / tokens)
    t = (together - expected) / np.sqrt(np.maximum(together, 1))
    is_link = (t >= SIGNIFICANT_T) & (together >= expected * 2**LEAST_BITS)
    return np.where(is_link, t, 0.0)
