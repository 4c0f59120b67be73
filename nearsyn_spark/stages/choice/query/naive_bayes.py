"""Ranking candidates that are no trained set, by naive Bayes over their counts with the words next to the gap.

score(w) = log C(w) + Σ log((C(w, a) / P(a) + SMOOTHING) / (C(w, ·) + SMOOTHING)) over the words a around the gap
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from nearsyn_spark.numeric.arrays import Array, columns, positions_in
from nearsyn_spark.stages.association.contexts import WINDOW_CONTEXTS, attribute_relations
from nearsyn_spark.stages.association.tables import Contexts
from nearsyn_spark.stages.choice.context import column
from nearsyn_spark.stages.choice.model import Term
from nearsyn_spark.stages.query import ReleaseTables
from nearsyn_spark.store import layouts

SMOOTHING = 500  # A context word's usual frequency counts as much as this many observations.
UNKNOWN_WORD_COUNT = 0.5
FEATURE_AT_DISTANCE = {-2: "{} · _", -1: "{} _", 1: "_ {}", 2: "_ · {}"}


class NaiveBayes:
    def __init__(self, tables: ReleaseTables) -> None:
        self.tables = tables

    def knows_any(self, words: Sequence[str]) -> bool:
        return any(word in self.tables.ids for word in words)

    def scores(self, contexts: Array, words: Sequence[str]) -> tuple[Array, Array]:
        """Return each context's score for each word, and the words' counts."""
        ids = self.tables.ids
        if not self.knows_any(words):
            self.tables.id_of(words[0])  # It raises the error that names the nearest known word.
        counts = np.array([self.tables.word_counts[ids[word]] if word in ids else UNKNOWN_WORD_COUNT for word in words])
        scores = np.tile(np.log(counts), (len(contexts), 1))
        for _, evidence in self._weigh_places(contexts, words):
            scores += evidence
        return scores, counts

    def explain(self, context: Array, words: Sequence[str]) -> list[Term]:
        terms = []
        for distance, [evidence] in self._weigh_places(context[None], words):
            context_id = context[column(distance)]
            if context_id >= 0:
                name = FEATURE_AT_DISTANCE[distance].format(self.tables.words[context_id])
                terms.append(Term(name, evidence.tolist()))
        return terms

    def _weigh_places(self, contexts: Array, words: Sequence[str]) -> Iterator[tuple[int, Array]]:
        """Yield each distance from the gap, with a matrix of contexts × words of what the word there adds."""
        if "contexts" not in self.tables.records:
            return
        kind = self.tables.facts(Contexts).context
        if kind not in WINDOW_CONTEXTS:
            return
        frequencies = self.tables.word_counts / self.tables.word_counts.sum()
        rows_by_word = [self.tables.rows(layouts.CONTEXTS, self.tables.ids.get(word, -1)) for word in words]
        for distance in FEATURE_AT_DISTANCE:
            after, before = attribute_relations(kind, str(abs(distance)))
            relation = before if distance < 0 else after
            context_ids = contexts[:, column(distance)]
            evidence = [_weigh_contexts(rows, relation, context_ids, frequencies) for rows in rows_by_word]
            yield distance, np.column_stack(evidence)


def _weigh_contexts(rows: pa.Table, relation: str, context_ids: Array, frequencies: Array) -> Array:
    """Return what each context word says for the candidate whose rows of `contexts` these are."""
    rows = rows.filter(positions_in(rows["relation"], [relation]) == 0)
    seen_ids, seen_counts = columns(rows, "context_id", "count")
    together = np.bincount(seen_ids, seen_counts, len(frequencies))
    is_word = context_ids >= 0
    ids = context_ids[is_word]
    evidence = np.zeros(len(context_ids))
    evidence[is_word] = np.log((together[ids] / frequencies[ids] + SMOOTHING) / (seen_counts.sum() + SMOOTHING))
    return evidence
