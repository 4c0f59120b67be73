"""Edmonds's network: words are linked if they occur together significantly often."""

from collections.abc import Callable, Iterable
from functools import cached_property

import numpy as np
import pyarrow as pa
from scipy import sparse

from nearsyn_spark.arrays import Array, columns

SIGNIFICANT_T = 2.0
# A link also needs this much mutual information, or every word would be two steps from every other.
LEAST_BITS = 3.0


def significance(together: Array, first: Array, second: Array, total: float, window: int) -> Array:
    """The t-score of each pair that is a link, and 0 for the others."""
    expected = first * second * (2 * window / total)
    t = (together - expected) / np.sqrt(np.maximum(together, 1))
    return t * ((t >= SIGNIFICANT_T) & (together >= expected * 2**LEAST_BITS))


class Links:
    """The network among all words, made once a task and only if it is asked for."""

    def __init__(self, pairs: Callable[[], Iterable[pa.Table]], word_counts: Array, window: int) -> None:
        self.pairs, self.word_counts, self.window = pairs, word_counts, window

    @cached_property
    def matrix(self) -> sparse.csr_array:
        counts, total = self.word_counts, self.word_counts.sum()
        together = sparse.csr_array((len(counts), len(counts)), dtype=np.float32)
        for rows in self.pairs():
            first, second, count = columns(rows, "first_id", "second_id", "count")
            # Distances at which a pair is rarer than chance are left out, which keeps the matrix small.
            keep = np.flatnonzero(count * total >= counts[first] * counts[second])
            pair = np.minimum(first[keep], second[keep]), np.maximum(first[keep], second[keep])
            together += sparse.csr_array((count[keep].astype(np.float32), pair), together.shape)
        cells = together.tocoo()
        cells.data = significance(cells.data, counts[cells.row], counts[cells.col], total, self.window)
        cells.eliminate_zeros()
        return sparse.csr_array(cells + cells.T)
