"""A table of pairs of words, held in memory for many small look-ups."""

import numpy as np
import pyarrow as pa

from nearsyn_spark.forks import cached_property
from nearsyn_spark.numeric.arrays import Array, columns

ID_BITS = 24
RELATION_BITS = 4
ID_MASK = (1 << ID_BITS) - 1


def _pack(firsts: Array, seconds: Array, relations: Array | int) -> Array:
    """A negative id gives a key that no row has."""
    return (firsts.astype(np.int64) << ID_BITS | seconds & ID_MASK) << RELATION_BITS | relations


class PairCounts:
    """The rows are sorted by their first word, second word and relation. A table without relations has only 0."""

    def __init__(self, rows: pa.Table, least_count: int) -> None:
        self.least_count = least_count
        self._firsts, self._seconds, self._counts = columns(rows, "first_id", "second_id", "count")
        self._relations = (
            rows["relation"].to_numpy() if "relation" in rows.column_names else np.zeros_like(self._firsts)
        )
        # The last key ends every search.
        self._keys = np.append(_pack(self._firsts, self._seconds, self._relations), np.iinfo(np.int64).max)
        self._padded_counts = np.append(self._counts, 0)

    def count(self, firsts: Array, seconds: Array, relations: Array | int = 0) -> Array:
        """Return each pair's count, or 0 if the table lacks it."""
        keys = _pack(firsts, seconds, relations)
        places = self._keys.searchsorted(keys)
        return self._padded_counts[places] * (self._keys[places] == keys)

    def count_firsts(self, words: Array, relations: Array | int = 0) -> Array:
        """Return how often each word comes first in the relation."""
        return self._first_totals.take(words.astype(np.int64) << RELATION_BITS | relations, mode="clip") * (words >= 0)

    def count_seconds(self, words: Array, relations: Array | int = 0) -> Array:
        return self._second_totals.take(words.astype(np.int64) << RELATION_BITS | relations, mode="clip") * (words >= 0)

    def expect(self, firsts: Array, seconds: Array, relations: Array | int = 0) -> Array:
        """Return the count that each pair would have if its words met by chance."""
        totals = np.maximum(self.totals[relations], 1)
        return self.count_firsts(firsts, relations) * self.count_seconds(seconds, relations) / totals

    def measure_attraction(self, firsts: Array, seconds: Array, relations: Array | int = 0) -> Array:
        """attraction = ln((count + k) / (expected count + k)), where k is the least count that the table shows."""
        counts = self.count(firsts, seconds, relations)
        return np.log((counts + self.least_count) / (self.expect(firsts, seconds, relations) + self.least_count))

    @cached_property
    def totals(self) -> Array:
        return np.bincount(self._relations, self._counts, 1 << RELATION_BITS)

    @cached_property
    def _first_totals(self) -> Array:
        return np.append(np.bincount(self._firsts << RELATION_BITS | self._relations, self._counts), 0)

    @cached_property
    def _second_totals(self) -> Array:
        return np.append(np.bincount(self._seconds << RELATION_BITS | self._relations, self._counts), 0)
