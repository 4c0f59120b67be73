"""The contexts behind a word's place in the thesaurus."""

from functools import lru_cache
from typing import NamedTuple

import msgspec
import numpy as np
import pyarrow as pa

from nearsyn_spark.forks import cached_property
from nearsyn_spark.numeric.arrays import Array, columns
from nearsyn_spark.stages.association.contexts import attribute_keys, describe_context
from nearsyn_spark.stages.association.query import Collocations
from nearsyn_spark.stages.association.tables import Contexts
from nearsyn_spark.stages.query import ReleaseTables
from nearsyn_spark.stages.results import Record, Tabular, tabulate
from nearsyn_spark.stages.similarity.measures import MEASURES, TableTotals, Totals
from nearsyn_spark.stages.similarity.tables import WeightTotals
from nearsyn_spark.store import layouts

VECTORS_CACHED = 4096


class Vector(NamedTuple):
    """One word's attributes, as the measure sees them."""

    keys: Array  # sorted
    weights: Array
    counts: Array
    total: float  # W

    def weights_at(self, keys: Array) -> Array:
        """Return the weights of any attributes, with 0 for those that the word lacks."""
        if not len(self.keys):
            return np.zeros(len(keys))
        places = self.keys.searchsorted(keys).clip(max=len(self.keys) - 1)
        return np.where(self.keys[places] == keys, self.weights[places], 0.0)


class Context(Record, frozen=True):
    """An attribute with two words' weights for it, and its share of their joint sum."""

    context: str
    relation: str
    weight: float
    other_weight: float
    share: float = 0.0

    def as_text(self) -> str:
        return describe_context(self.context, self.relation)


class Comparison(msgspec.Struct, Tabular, frozen=True):
    word: str
    other: str
    similarity: float | None  # by the plain measure; None for a user's own
    shared: list[Context]
    only_word: list[Context]
    only_other: list[Context]

    def to_arrow(self) -> pa.Table:
        """Give each context a row, with the name of its list in the column `part`."""
        parts = {"shared": self.shared, "only_word": self.only_word, "only_other": self.only_other}
        names = [name for name, contexts in parts.items() for _ in contexts]
        return tabulate(Context, [*self.shared, *self.only_word, *self.only_other], part=names)


def _greatest(values: Array, top: int) -> Array:
    """Return the places of the `top` greatest values, in order. Among equals the earlier comes first."""
    places = np.arange(len(values))
    if len(values) > top:
        places = places[values >= np.partition(values, -top)[-top]]
    return places[np.argsort(-values[places], kind="stable")[:top]]


class Evidence:
    """Compares any two words by the release's plain measure, attribute by attribute."""

    def __init__(self, tables: ReleaseTables, collocations: Collocations) -> None:
        self.tables = tables
        self._collocations = collocations
        # A store does not hold the code of a user's own measure, so its evidence is ordered as for cosine.
        self._measure = MEASURES.get(tables.settings.similarity.measure, MEASURES["cosine"])
        self._vector = lru_cache(VECTORS_CACHED)(self._read_vector)

    def similarity(self, id: int, other_id: int) -> float | None:
        if self.tables.settings.similarity.measure not in MEASURES:
            return None
        first = self._vector(id)
        second = self._vector(other_id)
        _, terms = self._joint_terms(first, second)
        return float(self._measure.finish(terms.sum(), first.total, second.total)) if len(terms) else 0.0

    def compare(self, id: int, other_id: int, top: int) -> Comparison:
        first = self._vector(id)
        second = self._vector(other_id)
        shared_keys, terms = self._joint_terms(first, second)

        def describe(keys: Array, shares: Array) -> list[Context]:
            relations = self._collocations.relations
            context_ids, relation_numbers = np.divmod(keys, max(len(relations), 1))
            fields = context_ids, relation_numbers, first.weights_at(keys), second.weights_at(keys), shares
            return [
                Context(self._collocations.name_of(context_id), relations[relation], *numbers)
                for context_id, relation, *numbers in zip(*(field.tolist() for field in fields), strict=True)
            ]

        def describe_unshared(vector: Vector) -> list[Context]:
            is_unshared = vector.weights > 0
            is_unshared[vector.keys.searchsorted(shared_keys)] = False
            # By weight alone, attributes seen once would come first.
            strengths = vector.weights[is_unshared] * np.log1p(vector.counts[is_unshared])
            keys = vector.keys[is_unshared][_greatest(strengths, top)]
            return describe(keys, np.zeros(len(keys)))

        best = _greatest(terms, top)
        return Comparison(
            word=self.tables.words[id],
            other=self.tables.words[other_id],
            similarity=self.similarity(id, other_id),
            shared=describe(shared_keys[best], terms[best] / (terms.sum() or 1)),
            only_word=describe_unshared(first),
            only_other=describe_unshared(second),
        )

    def _read_vector(self, id: int) -> Vector:
        rows = self.tables.rows(layouts.ASSOCIATIONS, id)
        keys = attribute_keys(rows, self._collocations.relations)
        weights, counts = columns(rows, "weight", "count")
        seen = weights != 0 if self._measure.signed else weights > 0
        total = sum(map(self._measure.own, weights[seen].tolist()))
        return Vector(keys[seen], weights[seen], counts[seen], total)

    def _joint_terms(self, first: Vector, second: Vector) -> tuple[Array, Array]:
        """Return the shared attributes' keys, and what each adds to the joint sum."""
        keys, in_first, in_second = np.intersect1d(first.keys, second.keys, assume_unique=True, return_indices=True)
        x = self._scale(first.weights[in_first], first.total, keys)
        y = self._scale(second.weights[in_second], second.total, keys)
        return keys, np.fromiter(map(self._measure.joint, x.tolist(), y.tolist()), float)

    def _scale(self, weights: Array, word_total: float, keys: Array) -> Array:
        if not self._measure.scale:
            return weights
        word_totals = np.full(len(keys), word_total)
        if not self._measure.needs_table_totals:
            return self._measure.scale(weights, Totals(word_totals, np.zeros(0), 0))
        attribute_totals, longest = self._table_totals
        return self._measure.scale(weights, Totals(word_totals, attribute_totals[keys], longest))

    @cached_property
    def _table_totals(self) -> TableTotals:
        facts = self.tables.facts(Contexts)
        by_attribute = np.zeros(facts.context_ids * len(facts.relations))
        if "weight_totals" in self.tables.records:
            rows = self.tables.read("weight_totals")
            by_attribute[attribute_keys(rows, facts.relations)] = rows["total"].to_numpy()
            return TableTotals(by_attribute, self.tables.facts(WeightTotals).longest)
        # The release was made without the stage `similar`, or in store format 1.
        lengths = np.zeros(len(self.tables.words), np.int64)
        for rows in self.tables.batches("associations", "word_id", "context_id", "relation", "weight"):
            words, weights = columns(rows, "word_id", "weight")
            np.add.at(by_attribute, attribute_keys(rows, facts.relations), weights.clip(0))
            np.add.at(lengths, words[weights > 0], 1)
        return TableTotals(by_attribute, self.tables.settings.association.max_attributes or int(lengths.max(initial=1)))
