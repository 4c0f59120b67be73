"""The contexts behind a word's place in the thesaurus."""

from bisect import bisect_right
from functools import cached_property

import msgspec
import numpy as np
import pyarrow as pa

from nearsyn_spark.association.contexts import Marginals
from nearsyn_spark.association.measures import MEASURES as ASSOCIATIONS
from nearsyn_spark.errors import UsageError, nearest_hint
from nearsyn_spark.lookup.tables import Tables
from nearsyn_spark.similarity.measures import MEASURES, Totals
from nearsyn_spark.store import layouts

Attribute = tuple[int, str]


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
    similarity: float | None  # by the plain measure; None for a user's own, whose code a store does not hold
    shared: list[Context]
    only_word: list[Context]
    only_other: list[Context]


class Evidence:
    def __init__(self, tables: Tables) -> None:
        self.tables = tables

    @cached_property
    def _marginals(self) -> Marginals:
        relations = self.tables.record("contexts").facts["relations"]
        return Marginals(self.tables.read("attributes"), relations, self.tables.settings.association)

    @cached_property
    def _documents(self) -> dict[str, list]:
        return self.tables.read("documents").to_pydict()

    def _name(self, context_id: int) -> str:
        if "documents" not in self.tables.records:
            return self.tables.words[context_id]
        firsts = self._documents["first_id"]
        at = bisect_right(firsts, context_id) - 1
        file = self._documents["file"][at]
        return file if self._documents["documents"][at] == 1 else f"{file}#{context_id - firsts[at] + 1}"

    def collocates(
        self, id: int, measure: str, top: int, relation: str | None, min_count: int
    ) -> list[Collocate]:
        if measure not in ASSOCIATIONS:
            raise UsageError(
                f"there is no association measure {measure!r}{nearest_hint(measure, ASSOCIATIONS)}"
            )
        if relation is not None and relation not in self._marginals.relations:
            raise UsageError(
                f"there is no relation {relation!r}{nearest_hint(relation, self._marginals.relations)}"
            )
        rows, cells = self._marginals.cells(self.tables.rows(layouts.CONTEXTS, id), min_count)
        scores, relations = ASSOCIATIONS[measure](cells), rows["relation"].to_pylist()
        ranked = [
            at for at in np.argsort(-scores, kind="stable").tolist() if relation in (None, relations[at])
        ]
        return [
            Collocate(
                self._name(rows["context_id"][at].as_py()),
                relations[at],
                float(scores[at]),
                rows["count"][at].as_py(),
                int(cells.R[at]),
                int(cells.C[at]),
                int(cells.N),
            )
            for at in ranked[:top]
        ]

    def _vector(self, id: int) -> dict[Attribute, float]:
        return _by_attribute(self.tables.rows(layouts.ASSOCIATIONS, id))

    @cached_property
    def _table_totals(self) -> tuple[dict[Attribute, float], int]:
        rows = self.tables.read("associations", "word_id", "context_id", "relation", "weight")
        rows = rows.filter(rows["weight"].to_numpy() > 0)
        sums = rows.group_by(["context_id", "relation"]).aggregate([("weight", "sum")])
        longest = self.tables.settings.association.max_attributes or np.bincount(rows["word_id"]).max(
            initial=1
        )
        return _by_attribute(sums.rename_columns({"weight_sum": "weight"})), int(longest)

    def compare(self, id: int, other_id: int, top: int) -> Comparison:
        known = MEASURES.get(self.tables.settings.similarity.measure)
        measure = known or MEASURES["cosine"]
        vectors = [
            {
                attribute: weight
                for attribute, weight in self._vector(word).items()
                if measure.signed or weight > 0
            }
            for word in (id, other_id)
        ]
        owns = [sum(map(measure.own, vector.values())) for vector in vectors]
        shared = sorted(vectors[0].keys() & vectors[1].keys())
        sides = [np.array([vector[attribute] for attribute in shared]) for vector in vectors]
        if measure.scale:
            sums, longest = self._table_totals if measure.needs_table_totals else ({}, 0)
            of_attribute = np.array([sums.get(attribute, 0.0) for attribute in shared])
            sides = [
                measure.scale(x, Totals(np.full(len(x), w), of_attribute, longest))
                for x, w in zip(sides, owns, strict=True)
            ]
        terms = dict(zip(shared, map(measure.joint, *(side.tolist() for side in sides)), strict=True))
        total = sum(terms.values())

        def strongest(ranking: dict[Attribute, float]) -> list[Context]:
            return [
                Context(
                    self._name(attribute[0]),
                    attribute[1],
                    vectors[0].get(attribute, 0.0),
                    vectors[1].get(attribute, 0.0),
                    terms.get(attribute, 0.0) / (total or 1),
                )
                for attribute in sorted(ranking, key=lambda attribute: -ranking[attribute])[:top]
            ]

        similarity = (measure.finish(total, *owns) if terms else 0.0) if known else None
        own_lists = [strongest(self._typical(word, terms)) for word in (id, other_id)]
        return Comparison(
            self.tables.words[id], self.tables.words[other_id], similarity, strongest(terms), *own_lists
        )

    def _typical(self, id: int, shared: dict[Attribute, float]) -> dict[Attribute, float]:
        """A word's unshared attributes. Weight alone would put those seen once on top."""
        rows = self.tables.rows(layouts.ASSOCIATIONS, id)
        weights, counts = _by_attribute(rows), np.log1p(rows["count"].to_numpy())
        return {
            a: weight * count
            for (a, weight), count in zip(weights.items(), counts, strict=True)
            if a not in shared and weight > 0
        }


def _by_attribute(rows: pa.Table) -> dict[Attribute, float]:
    attributes = zip(rows["context_id"].to_pylist(), rows["relation"].to_pylist(), strict=True)
    return dict(zip(attributes, rows["weight"].to_pylist(), strict=True))
