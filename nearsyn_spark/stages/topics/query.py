"""How much each word of a query matters, and which other words are nearest to the query as a whole.

Words that are chosen for the whole query help a search more than each word's neighbours (Qiu and Frei 1993).
"""

from collections.abc import Mapping, Sequence

import numpy as np

from nearsyn_spark.forks import cached_property
from nearsyn_spark.language.stemming import stem
from nearsyn_spark.numeric.arrays import Array, matrix_of
from nearsyn_spark.stages.query import ReleaseTables

# So many of the nearest stems together weigh this share of what the query's own words do.
NEAREST_STEMS = 50
TOPICAL_SHARE = 0.5


class Topics:
    def __init__(self, tables: ReleaseTables) -> None:
        self.tables = tables

    @cached_property
    def _numbers(self) -> dict[str, int]:
        stems = self.tables.read("topics", "stem")["stem"].to_pylist()
        return dict(zip(stems, range(len(stems)), strict=True))

    @cached_property
    def _words(self) -> list[str]:
        return self.tables.read("topics", "word")["word"].to_pylist()

    @cached_property
    def _topicality(self) -> list[float]:
        return self.tables.read("topics", "topicality")["topicality"].to_pylist()

    @cached_property
    def _idfs(self) -> Array:
        return self.tables.read("topics", "idf")["idf"].to_numpy()

    @cached_property
    def _vectors(self) -> tuple[Array, Array]:
        """The numbers of the stems that have a vector, in order, and those vectors."""
        column = self.tables.read("topics", "vector")["vector"]
        return np.flatnonzero(column.is_valid().to_numpy()), matrix_of(column.drop_null())

    @cached_property
    def _appeal(self) -> Array:
        """Among stems that are equally near to a query, those that bear a topic are taken first."""
        with_vectors, _ = self._vectors
        return np.sqrt(np.array(self._topicality, np.float32)[with_vectors])

    def _number_of(self, word: str) -> int | None:
        return self._numbers.get(stem(word.lower(), self.tables.language))

    def weigh(self, words: Sequence[str]) -> list[float]:
        """The words' topicality, scaled to a mean of 1. A word that is too rare to tell gets that mean."""
        numbers = [self._number_of(word) for word in words]
        known = [self._topicality[number] for number in numbers if number is not None]
        return [1.0 if number is None else self._topicality[number] * len(known) / sum(known) for number in numbers]

    def nearest(self, weights: Mapping[str, float]) -> dict[str, float]:
        """The weight to add to each word that is near this query. Its own words may be among them."""
        with_vectors, vectors = self._vectors
        query = np.zeros(vectors.shape[1], np.float32)
        spellings: dict[int, str] = {}
        for word, weight in weights.items():
            number = self._number_of(word)
            if number is None:
                continue
            spellings.setdefault(number, word)
            row = with_vectors.searchsorted(number)
            if row < len(with_vectors) and with_vectors[row] == number:
                query += weight * self._idfs[number] * vectors[row]
        if not query.any():
            return {}
        # `@` would wake BLAS's threads, which on a busy machine takes ten times as long as the product.
        similarities = np.einsum("ij,j->i", vectors, query) * self._appeal
        count = min(NEAREST_STEMS, len(similarities))
        rows = np.argpartition(-similarities, count - 1)[:count]
        rows = rows[similarities[rows] > 0]
        added = similarities[rows] * (TOPICAL_SHARE * sum(weights.values()) / similarities[rows].sum())
        words = [spellings.get(number, self._words[number]) for number in with_vectors[rows].tolist()]
        return dict(zip(words, added.tolist(), strict=True))
