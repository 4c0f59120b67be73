"""The contexts most strongly tied to a word, from a release."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from nearsyn_spark.errors import UsageError, nearest_hint
from nearsyn_spark.forks import cached_property
from nearsyn_spark.numeric.arrays import columns, positions_in
from nearsyn_spark.stages.association.contexts import Marginals
from nearsyn_spark.stages.association.measures import MEASURES, Cells
from nearsyn_spark.stages.association.relations import Span, list_distances, parse_span
from nearsyn_spark.stages.association.tables import ContextFacts, Contexts
from nearsyn_spark.stages.concordance.tables import Pieces
from nearsyn_spark.stages.counts.tables import Cooccurrence
from nearsyn_spark.stages.query import ReleaseTables
from nearsyn_spark.stages.results import Record, Results
from nearsyn_spark.store import layouts

if TYPE_CHECKING:
    from nearsyn_spark.stages.concordance.query.concordance import Concordance

LOG_DICE = "log-dice"  # Linguists cite it as worked out from the two words' frequencies.
NEED_WHOLE_TABLE = "entropy-weight", "tf-idf"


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

    @cached_property
    def concordance(self) -> "Concordance":
        from nearsyn_spark.stages.concordance.query.concordance import Concordance  # Most look-ups read no text.

        return Concordance(self.tables)

    @cached_property
    def window(self) -> int:
        """The greatest distance that the refresh counted, or 0."""
        return sum(map(str.isdigit, self.tables.facts(Cooccurrence).relations))

    @property
    def has_trees(self) -> bool:
        return self._has_context("dependency") or (self.tables.has_text and self.tables.facts(Pieces).has_trees)

    def _has_context(self, context: str) -> bool:
        return "contexts" in self.tables.records and self._facts.context == context

    def count_at(self, id: int, distances: Sequence[int]) -> pa.Table:
        """Count a word's contexts at each distance: from the table if it has them, and else from the text."""
        if self._has_context("positional") and max(map(abs, distances)) <= self.window:
            return _in_relations(self.tables.rows(layouts.CONTEXTS, id), [f"{distance:+}" for distance in distances])
        return self._count_in_text(id, distances)

    def count_on_arcs(self, id: int) -> pa.Table:
        """Count a word's heads and dependents likewise."""
        if self._has_context("dependency"):
            return self.tables.rows(layouts.CONTEXTS, id)
        return self._count_in_text(id, ())

    def _count_in_text(self, id: int, distances: Sequence[int]) -> pa.Table:
        from nearsyn_spark.stages.concordance.query.contexts import count_contexts

        return count_contexts(self.concordance, self.tables.words[id], distances)

    def cells_by_frequency(self, id: int, rows: pa.Table, positions: int) -> Cells:
        """Take the totals from the words' frequencies. Each token counts once for each position of a span."""
        frequencies = positions * self.tables.word_counts
        context_ids, counts = columns(rows, "context_id", "count")
        association = self.tables.settings.association
        powers = frequencies**association.smoothing
        return Cells(
            O=counts.astype(float),
            R=np.full(len(rows), frequencies[id]),
            C=frequencies[context_ids],
            N=float(frequencies.sum()),
            smoothed=powers[context_ids] / powers.sum(),
            shift=association.shift,
        )

    def _count_uncounted(self, id: int, relation: str | None, span: Span | None) -> tuple[pa.Table, int]:
        """Count the contexts in a span or a relation that the table lacks. Also say how many positions that is."""
        distances = list_distances(relation, max(self.window, 1)) if relation else parse_span(span or 0)
        if not distances:
            if not self.has_trees:
                raise UsageError(f"there is no relation {relation!r}{nearest_hint(str(relation), self.relations)}")
            return _in_relations(self.count_on_arcs(id), [str(relation)]), 1
        sums = self.count_at(id, distances).group_by("context_id", use_threads=False).aggregate([("count", "sum")])
        rows = sums.rename_columns({"count_sum": "count"}).sort_by("context_id")
        name = relation or f"{distances[0]:+}..{distances[-1]:+}"
        return rows.append_column("relation", pa.repeat(name, len(rows))), len(distances)

    def _count(self, id: int, measure: str, relation: str | None, span: Span | None) -> tuple[pa.Table, Cells]:
        """Return the rows of the contexts that are asked for, and their cells."""
        if span is not None and relation is not None:
            raise UsageError("give a relation or a span, and not both")
        if span is None and (relation is None or relation in self.relations):
            rows = self.tables.rows(layouts.CONTEXTS, id)
            if measure == LOG_DICE and not self._has_context("document"):
                return rows, self.cells_by_frequency(id, rows, positions=1)
            return self.marginals.cells(rows)
        if relation is not None and self._has_context("dependency") and not list_distances(relation, 1):
            raise UsageError(f"there is no relation {relation!r}{nearest_hint(relation, self.relations)}")
        if measure in NEED_WHOLE_TABLE:
            raise UsageError(f"{measure} needs every word's contexts, so it takes only a relation that was counted")
        rows, positions = self._count_uncounted(id, relation, span)
        return rows, self.cells_by_frequency(id, rows, 1 if measure == LOG_DICE else positions)

    def collocates(
        self,
        id: int,
        measure: str,
        top: int,
        relation: str | None,
        min_count: int,
        span: Span | None = None,
        context_pos: str | None = None,
    ) -> Results[Collocate]:
        """Weigh a word's contexts by any built-in measure, and return the strongest."""
        measure = LOG_DICE if measure.lower() == "logdice" else measure
        if measure not in MEASURES:
            raise UsageError(f"there is no association measure {measure!r}{nearest_hint(measure, MEASURES)}")
        if relation is not None and relation.isdigit():
            relation = f"+{relation}"
        rows, cells = self._count(id, measure, relation, span)
        name_of = self.name_of if span is None and relation in (None, "document") else self.tables.words.__getitem__
        is_wanted = min_count <= cells.O
        if relation is not None:
            is_wanted &= positions_in(rows["relation"], [relation]) >= 0
        if context_pos is not None:
            ending = self.tables.hold_to("", context_pos)
            is_wanted &= np.array([name_of(at).endswith(ending) for at in rows["context_id"].to_pylist()], bool)
        scores = MEASURES[measure](cells)
        ranked = np.argsort(-scores, kind="stable")
        ranked = ranked[is_wanted[ranked]]
        best = ranked[:top]
        strongest = [
            Collocate(
                context=name_of(row["context_id"]),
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


def _in_relations(rows: pa.Table, relations: Sequence[str]) -> pa.Table:
    return rows.filter(positions_in(rows["relation"], relations) >= 0)
