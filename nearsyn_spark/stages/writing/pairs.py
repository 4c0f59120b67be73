"""A table of pairs of words, held in memory for many small look-ups."""

import numpy as np
import pyarrow as pa

from nearsyn_spark.forks import cached_property
from nearsyn_spark.numeric.arrays import Array, columns
from nearsyn_spark.stages.writing.forms import MARKERS
from nearsyn_spark.stages.writing.links import Relation

ID_BITS = 24
RELATION_BITS = (len(Relation) - 1).bit_length()


def _pack(firsts: Array, seconds: Array, relations: Array | int) -> Array:
    """A negative id gives a negative key, which no row has."""
    keys = (firsts.astype(np.int64) << ID_BITS) | seconds
    keys <<= RELATION_BITS
    keys |= relations
    return keys


class PairCounts:
    """The rows are sorted by their first word, second word and relation. A table without relations has only 0."""

    def __init__(self, rows: pa.Table, least_count: int) -> None:
        self.least_count = least_count
        self._firsts, self._seconds, self._counts = columns(rows, "first_id", "second_id", "count")
        self._relations: Array | int = rows["relation"].to_numpy() if "relation" in rows.column_names else 0
        self._keys = _pack(self._firsts, self._seconds, self._relations)

    def count(self, firsts: Array, seconds: Array, relations: Array | int = 0) -> Array:
        """Return each pair's count, or 0 if the table lacks it."""
        keys = _pack(firsts, seconds, relations)
        if not len(self._keys):
            return np.zeros_like(keys)
        places = self._keys.searchsorted(keys)
        return self._counts.take(places, mode="clip") * (self._keys.take(places, mode="clip") == keys)

    def expect(self, firsts: Array, seconds: Array, relations: Array | int = 0) -> Array:
        """Return the count that each pair would have if its words met by chance."""
        as_first = self._first_totals[np.minimum(firsts, self._words), relations]
        as_second = self._second_totals[np.minimum(seconds, self._words), relations]
        return as_first * as_second / self._relation_totals[relations]

    def measure_attraction(self, firsts: Array, seconds: Array, relations: Array | int = 0) -> Array:
        """attraction = ln((count + k) / (expected count + k)), where k is the least count that the table shows."""
        counts = self.count(firsts, seconds, relations)
        return np.log((counts + self.least_count) / (self.expect(firsts, seconds, relations) + self.least_count))

    @cached_property
    def _words(self) -> int:
        """No id of the table is as great as this."""
        return int(max(self._firsts.max(initial=0), self._seconds.max(initial=0))) + 1

    def _sum_by_word(self, ids: Array) -> Array:
        """Return a matrix of words × relations. Its last rows, which the markers and greater ids read, are empty."""
        size = (self._words + MARKERS) << RELATION_BITS
        return np.bincount(ids << RELATION_BITS | self._relations, self._counts, size).reshape(-1, 1 << RELATION_BITS)

    @cached_property
    def _first_totals(self) -> Array:
        return self._sum_by_word(self._firsts)

    @cached_property
    def _second_totals(self) -> Array:
        return self._sum_by_word(self._seconds)

    @cached_property
    def _relation_totals(self) -> Array:
        return np.maximum(self._first_totals.sum(axis=0), 1)
