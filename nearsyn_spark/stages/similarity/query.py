"""The contexts behind a word's place in the thesaurus."""

from functools import lru_cache
from typing import NamedTuple

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearsyn_spark.forks import cached_property
from nearsyn_spark.numeric.arrays import Array, columns
from nearsyn_spark.stages.association.contexts import attribute_keys, describe_context
from nearsyn_spark.stages.association.measures import Cells, llr
from nearsyn_spark.stages.association.query import Collocations
from nearsyn_spark.stages.association.tables import Contexts
from nearsyn_spark.stages.query import ReleaseTables
from nearsyn_spark.stages.results import Record, Tabular, tabulate
from nearsyn_spark.stages.similarity.measures import MEASURES, TableTotals, Totals
from nearsyn_spark.stages.similarity.tables import LemmaPassages, WeightTotals, measure_affinity
from nearsyn_spark.store import layouts

VECTORS_CACHED = 4096
CONTEXTS_CACHED = 64  # One word is often compared with many.
AFFINITY_POWER = 0.5  # It was chosen on WordSim-353 and MEN.
LEAST_LLR = 10.83  # p < 0.001
LEAST_RATE_RATIO = 2  # In a large corpus, even a slight preference is significant.


class Vector(NamedTuple):
    """One word's attributes, as the measure sees them."""

    keys: Array  # sorted
    weights: Array
    counts: Array
    total: float  # W

    def weights_at(self, keys: Array) -> Array:
        """Return the weights of any attributes, with 0 for those that the word lacks."""
        return self._look_up(self.weights, keys)

    def counts_at(self, keys: Array) -> Array:
        return self._look_up(self.counts, keys)

    def _look_up(self, values: Array, keys: Array) -> Array:
        if not len(self.keys):
            return np.zeros(len(keys), values.dtype)
        places = self.keys.searchsorted(keys).clip(max=len(self.keys) - 1)
        return np.where(self.keys[places] == keys, values[places], 0)


class Context(Record, frozen=True):
    """An attribute with two words' weights for it, its share of their joint sum, and their counts of it."""

    context: str
    relation: str
    weight: float
    other_weight: float
    share: float = 0.0
    count: int = 0
    other_count: int = 0

    def as_text(self) -> str:
        return describe_context(self.context, self.relation)


class Comparison(msgspec.Struct, Tabular, frozen=True):
    word: str
    other: str
    similarity: float | None  # by the plain measure; None for a user's own
    shared: list[Context]
    only_word: list[Context]
    only_other: list[Context]
    # These occur with both words, but far more with one.
    mostly_word: list[Context]
    mostly_other: list[Context]
    count: int
    other_count: int

    def to_arrow(self) -> pa.Table:
        """Give each context a row, with the name of its list in the column `part`."""
        parts = ["shared", "mostly_word", "mostly_other", "only_word", "only_other"]
        names = [name for name in parts for _ in getattr(self, name)]
        return tabulate(Context, [context for name in parts for context in getattr(self, name)], part=names)


def _greatest(values: Array, top: int) -> Array:
    """Return the places of the `top` greatest values, in order. Among equals the earlier comes first."""
    places = np.arange(len(values))
    if len(values) > top:
        places = places[values >= np.partition(values, -top)[-top]]
    return places[np.argsort(-values[places], kind="stable")[:top]]


def _find_exclusive(word: Vector, other: Vector, top: int, min_count: int) -> Array:
    """Return the keys of the word's strongest attributes among those that the other never occurs with."""
    places = np.flatnonzero((word.weights > 0) & (word.counts >= min_count) & (other.counts_at(word.keys) == 0))
    # By weight alone, the rarest attributes would come first.
    strengths = word.weights[places] * np.log1p(word.counts[places])
    return word.keys[places[_greatest(strengths, top)]]


def _find_preferred(word: Vector, other: Vector, top: int, min_count: int) -> Array:
    """Return the keys of the word's attributes that the other has too, but at a much lower rate."""
    other_counts = other.counts_at(word.keys)
    places = np.flatnonzero((word.weights > 0) & (word.counts >= min_count) & (other_counts > 0))
    counts = word.counts[places].astype(float)
    other_counts = other_counts[places]
    total = float(word.counts.sum())
    other_total = float(other.counts.sum())
    significance = llr(Cells(O=counts, R=np.full(len(places), total), C=counts + other_counts, N=total + other_total))
    is_preferred = (significance >= LEAST_LLR) & (counts * other_total >= LEAST_RATE_RATIO * other_counts * total)
    return word.keys[places[is_preferred][_greatest(significance[is_preferred], top)]]


class Evidence:
    """Compares any two words by the release's plain measure, attribute by attribute."""

    def __init__(self, tables: ReleaseTables, collocations: Collocations) -> None:
        self.tables = tables
        self._collocations = collocations
        # A store does not hold the code of a user's own measure, so its evidence is ordered as for cosine.
        self._measure = MEASURES.get(tables.settings.similarity.measure, MEASURES["cosine"])
        self._vector = lru_cache(VECTORS_CACHED)(self._read_vector)
        self._passages = lru_cache(VECTORS_CACHED)(self._read_passages)
        self._contexts = lru_cache(CONTEXTS_CACHED)(self._read_contexts)

    def similarity(self, id: int, other_id: int) -> float | None:
        if self.tables.settings.similarity.measure not in MEASURES:
            return None
        first = self._vector(id)
        second = self._vector(other_id)
        _, terms = self._joint_terms(first, second)
        return float(self._measure.finish(terms.sum(), first.total, second.total)) if len(terms) else 0.0

    def relatedness(self, id: int, other_id: int) -> float | None:
        """relatedness = similarity · affinity^AFFINITY_POWER"""
        similarity = self.similarity(id, other_id)
        if similarity is None:
            return None
        first = self._passages(id)
        second = self._passages(other_id)
        shared = len(np.intersect1d(first, second, assume_unique=True))
        affinity = measure_affinity(shared, len(first), len(second), self.tables.facts(LemmaPassages).chance)
        return similarity * affinity**AFFINITY_POWER

    def explain(self, id: int, other_id: int, top: int) -> list[Context]:
        """Return the attributes that add most to two words' similarity."""
        return self._list_shared(self._vector(id), self._vector(other_id), top, min_count=1)

    def compare(self, id: int, other_id: int, top: int, min_count: int) -> Comparison:
        first = self._contexts(id)
        second = self._contexts(other_id)

        def describe(keys: Array) -> list[Context]:
            return self._describe(first, second, keys, np.zeros(len(keys)))

        return Comparison(
            word=self.tables.words[id],
            other=self.tables.words[other_id],
            similarity=self.similarity(id, other_id),
            shared=self._list_shared(self._vector(id), self._vector(other_id), top, min_count),
            only_word=describe(_find_exclusive(first, second, top, min_count)),
            only_other=describe(_find_exclusive(second, first, top, min_count)),
            mostly_word=describe(_find_preferred(first, second, top, min_count)),
            mostly_other=describe(_find_preferred(second, first, top, min_count)),
            count=int(self.tables.word_counts[id]),
            other_count=int(self.tables.word_counts[other_id]),
        )

    def _list_shared(self, first: Vector, second: Vector, top: int, min_count: int) -> list[Context]:
        keys, terms = self._joint_terms(first, second)
        shares = terms / (terms.sum() or 1)
        frequent = np.flatnonzero(np.minimum(first.counts_at(keys), second.counts_at(keys)) >= min_count)
        best = frequent[_greatest(terms[frequent], top)]
        return self._describe(first, second, keys[best], shares[best])

    def _describe(self, first: Vector, second: Vector, keys: Array, shares: Array) -> list[Context]:
        relations = self._collocations.relations
        context_ids, relation_numbers = np.divmod(keys, max(len(relations), 1))
        weights = first.weights_at(keys), second.weights_at(keys)
        fields = context_ids, relation_numbers, *weights, shares, first.counts_at(keys), second.counts_at(keys)
        return [
            Context(self._collocations.name_of(context_id), relations[relation], *numbers)
            for context_id, relation, *numbers in zip(*(field.tolist() for field in fields), strict=True)
        ]

    def _read_passages(self, id: int) -> Array:
        """Return the numbers of the passages that have any form of a word. A rare word has no row, and so none."""
        rows = self.tables.rows(layouts.PASSAGES, id)
        if len(rows) and rows["lemma_id"][0].as_py() != id:
            rows = self.tables.rows(layouts.PASSAGES, rows["lemma_id"][0].as_py())
        return pc.list_flatten(rows["passages"]).to_numpy()

    def _read_contexts(self, id: int) -> Vector:
        """Return all the attributes that a word occurs with, even those of no weight."""
        rows = self.tables.rows(layouts.CONTEXTS, id)
        keys = attribute_keys(rows, self._collocations.relations)
        weighted = self._vector(id)
        return Vector(keys, weighted.weights_at(keys), rows["count"].to_numpy(), weighted.total)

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
