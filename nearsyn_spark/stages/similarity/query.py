"""The contexts behind a word's place in the thesaurus."""

from functools import lru_cache
from typing import NamedTuple

import msgspec
import numpy as np

from nearsyn_spark.errors import UsageError, nearest_hint
from nearsyn_spark.forks import cached_property
from nearsyn_spark.numeric.arrays import Array, columns, positions_in
from nearsyn_spark.stages.association.contexts import Marginals, attribute_keys
from nearsyn_spark.stages.association.measures import MEASURES as ASSOCIATIONS
from nearsyn_spark.stages.query import ReleaseTables
from nearsyn_spark.stages.similarity.measures import MEASURES, Totals
from nearsyn_spark.store import layouts


class Vector(NamedTuple):
    keys: Array  # sorted
    weights: Array
    counts: Array
    own: float

    def at(self, keys: Array) -> Array:
        """The weights of any attributes."""
        if not len(self.keys):
            return np.zeros(len(keys))
        places = self.keys.searchsorted(keys).clip(max=len(self.keys) - 1)
        return np.where(self.keys[places] == keys, self.weights[places], 0.0)


class Collocate(msgspec.Struct, frozen=True):
    context: str
    relation: str
    score: float
    count: int
    word_total: int
    context_total: int
    total: int


class Context(msgspec.Struct, frozen=True):
    """An attribute with two words' weights for it, and its share of their joint sum."""

    context: str
    relation: str
    weight: float
    other_weight: float
    share: float = 0.0


class Comparison(msgspec.Struct, frozen=True):
    word: str
    other: str
    similarity: float | None  # by the plain measure; None for a user's own
    shared: list[Context]
    only_word: list[Context]
    only_other: list[Context]


class Evidence:
    def __init__(self, tables: ReleaseTables) -> None:
        self.tables = tables
        # A store does not hold the code of a user's own measure, so its evidence is ordered as for cosine.
        self._measure = MEASURES.get(tables.settings.similarity.measure, MEASURES["cosine"])
        self._vector = lru_cache(4096)(self._read_vector)

    @property
    def _relations(self) -> list[str]:
        return self.tables.record("contexts").facts["relations"]

    @cached_property
    def marginals(self) -> Marginals:
        return Marginals(self.tables.read("attributes"), self._relations, self.tables.settings.association)

    def _name(self, context_id: int) -> str:
        if self.tables.record("contexts").facts["context"] == "document":
            return self.tables.documents.names(np.array([context_id]))[0]
        return self.tables.words[context_id]

    def collocates(self, id: int, measure: str, top: int, relation: str | None, min_count: int) -> list[Collocate]:
        if measure not in ASSOCIATIONS:
            raise UsageError(f"there is no association measure {measure!r}{nearest_hint(measure, ASSOCIATIONS)}")
        relation = f"+{relation}" if relation and relation.isdigit() else relation
        if relation is not None and relation not in self.marginals.relations:
            raise UsageError(f"there is no relation {relation!r}{nearest_hint(relation, self.marginals.relations)}")
        rows, cells = self.marginals.cells(self.tables.rows(layouts.CONTEXTS, id), min_count)
        scores = ASSOCIATIONS[measure](cells)
        ranked = np.argsort(-scores, kind="stable")
        if relation is not None:
            ranked = ranked[positions_in(rows["relation"], [relation])[ranked] == 0]
        best = rows.take(ranked[:top]).to_pylist()
        return [
            Collocate(
                self._name(row["context_id"]),
                row["relation"],
                float(scores[at]),
                row["count"],
                int(cells.R[at]),
                int(cells.C[at]),
                int(cells.N),
            )
            for at, row in zip(ranked, best, strict=False)
        ]

    def _read_vector(self, id: int) -> Vector:
        rows = self.tables.rows(layouts.ASSOCIATIONS, id)
        keys, (weights, counts) = attribute_keys(rows, self._relations), columns(rows, "weight", "count")
        seen = weights != 0 if self._measure.signed else weights > 0
        return Vector(keys[seen], weights[seen], counts[seen], sum(map(self._measure.own, weights[seen].tolist())))

    @cached_property
    def _table_totals(self) -> tuple[Array, int]:
        rows = self.tables.read("associations", "word_id", "context_id", "relation", "weight")
        word, weight = columns(rows, "word_id", "weight")
        longest = self.tables.settings.association.max_attributes or np.bincount(word[weight > 0]).max(initial=1)
        return np.bincount(attribute_keys(rows, self._relations), weight.clip(0)), int(longest)

    def _terms(self, first: Vector, second: Vector) -> tuple[Array, Array]:
        """The shared attributes, and what each adds to the joint sum."""
        shared, *places = np.intersect1d(first.keys, second.keys, assume_unique=True, return_indices=True)
        sides = [vector.weights[at] for vector, at in zip((first, second), places, strict=True)]
        if scale := self._measure.scale:
            sums, longest = self._table_totals if self._measure.needs_table_totals else (None, 0)
            of_attribute = np.zeros(0) if sums is None else sums[shared]
            owns = np.full(len(shared), first.own), np.full(len(shared), second.own)
            sides = [scale(x, Totals(own, of_attribute, longest)) for x, own in zip(sides, owns, strict=True)]
        return shared, np.fromiter(map(self._measure.joint, *(side.tolist() for side in sides)), float)

    def similarity(self, id: int, other_id: int) -> float | None:
        if self.tables.settings.similarity.measure not in MEASURES:
            return None
        first, second = self._vector(id), self._vector(other_id)
        _, terms = self._terms(first, second)
        return float(self._measure.finish(terms.sum(), first.own, second.own)) if len(terms) else 0.0

    def compare(self, id: int, other_id: int, top: int) -> Comparison:
        vectors = self._vector(id), self._vector(other_id)
        shared, terms = self._terms(*vectors)

        def strongest(keys: Array, ranking: Array, shares: Array) -> list[Context]:
            best = (
                np.flatnonzero(ranking >= np.partition(ranking, -top)[-top])
                if len(keys) > top
                else np.arange(len(keys))
            )
            best = best[np.argsort(-ranking[best], kind="stable")[:top]]
            found = zip(
                *(own.tolist() for own in (keys[best], *(v.at(keys[best]) for v in vectors), shares[best])), strict=True
            )
            size = len(self._relations)
            return [Context(self._name(key // size), self._relations[key % size], *rest) for key, *rest in found]

        def typical(vector: Vector) -> list[Context]:
            own = vector.weights > 0
            own[vector.keys.searchsorted(shared)] = False
            # By weight alone, attributes seen once would come first.
            return strongest(vector.keys[own], vector.weights[own] * np.log1p(vector.counts[own]), np.zeros(own.sum()))

        words, in_common = self.tables.words, strongest(shared, terms, terms / (terms.sum() or 1))
        return Comparison(words[id], words[other_id], self.similarity(id, other_id), in_common, *map(typical, vectors))
