"""The contexts most strongly tied to a word, from a release."""

import numpy as np

from nearsyn_spark.errors import UsageError, nearest_hint
from nearsyn_spark.forks import cached_property
from nearsyn_spark.numeric.arrays import positions_in
from nearsyn_spark.stages.association.contexts import Marginals
from nearsyn_spark.stages.association.measures import MEASURES
from nearsyn_spark.stages.association.tables import ContextFacts, Contexts
from nearsyn_spark.stages.query import ReleaseTables
from nearsyn_spark.stages.results import Record, Results
from nearsyn_spark.store import layouts


class Collocate(Record, frozen=True):
    context: str
    relation: str
    score: float
    count: int
    word_total: int
    context_total: int
    total: int


class Collocations:
    def __init__(self, tables: ReleaseTables) -> None:
        self.tables = tables

    @cached_property
    def _facts(self) -> ContextFacts:
        return self.tables.facts(Contexts)

    @property
    def relations(self) -> list[str]:
        return self._facts.relations

    @cached_property
    def marginals(self) -> Marginals:
        return Marginals(self.tables.read("attributes"), self.relations, self.tables.settings.association)

    def name_of(self, context_id: int) -> str:
        """Return the word that a context is, or the document."""
        if self._facts.context == "document":
            return self.tables.documents.names(np.array([context_id]))[0]
        return self.tables.words[context_id]

    def collocates(self, id: int, measure: str, top: int, relation: str | None, min_count: int) -> Results[Collocate]:
        """Weigh a word's contexts by any built-in measure, and return the strongest."""
        if measure not in MEASURES:
            raise UsageError(f"there is no association measure {measure!r}{nearest_hint(measure, MEASURES)}")
        if relation is not None and relation.isdigit():
            relation = f"+{relation}"
        if relation is not None and relation not in self.relations:
            raise UsageError(f"there is no relation {relation!r}{nearest_hint(relation, self.relations)}")
        rows, cells = self.marginals.cells(self.tables.rows(layouts.CONTEXTS, id), min_count)
        scores = MEASURES[measure](cells)
        ranked = np.argsort(-scores, kind="stable")
        if relation is not None:
            has_relation = positions_in(rows["relation"], [relation]) >= 0
            ranked = ranked[has_relation[ranked]]
        best = ranked[:top]
        strongest = [
            Collocate(
                context=self.name_of(row["context_id"]),
                relation=row["relation"],
                score=float(scores[at]),
                count=row["count"],
                word_total=int(cells.R[at]),
                context_total=int(cells.C[at]),
                total=int(cells.N),
            )
            for at, row in zip(best, rows.take(best).to_pylist(), strict=True)
        ]
        return Results(Collocate, strongest, total=len(ranked))
