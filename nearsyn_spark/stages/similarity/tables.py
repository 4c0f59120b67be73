"""The tables of the `similar` stage."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from nearsyn_spark.errors import ShallowSearch
from nearsyn_spark.numeric import plugins
from nearsyn_spark.spark.builder import Store
from nearsyn_spark.spark.flow import Flow
from nearsyn_spark.stages.association.tables import AssociationTables
from nearsyn_spark.stages.similarity import rerank, stage
from nearsyn_spark.stages.similarity.measures import MEASURES, Measure
from nearsyn_spark.store import layouts
from nearsyn_spark.store.tables import Layout, Table

Lists = Flow[pa.Table]


def searched(store: Store, layout: Layout, inputs: Sequence[Any], search: Callable[[bool], Lists]) -> Table:
    """By a shallow search or, if that proves too shallow, a full one."""
    try:
        return store.table(layout, inputs, lambda: search(True))
    except ShallowSearch:
        return store.table(layout, inputs, lambda: search(False))


class SimilarityTables:
    def __init__(self, associate: AssociationTables, own_measure: Measure | None) -> None:
        self.associate, self.count, self.store = associate, associate.count, associate.store
        self.settings = self.count.settings.similarity
        self.measure = plugins.resolve("similarity.measure", self.settings.measure, MEASURES, own_measure)
        self._queries_text = self.store.read_text(self.settings.queries)

    def tables(self) -> list[Table]:
        return [self.thesaurus] if self.settings.rerank == "none" else [self.count.patterns, self.thesaurus]

    @cached_property
    def query_ids(self) -> list[int] | None:
        name = self.settings.queries
        return self.count.ids_of(self._queries_text, name).tolist() if name else None

    def matrix(self) -> stage.Vectors:
        table, facts = self.associate.associations, self.associate.contexts.facts
        rows = self.store.scan(table, "word_id", "context_id", "relation", "weight")
        cap = self.associate.settings.max_attributes
        return stage.Vectors(rows, table.rows, facts["relations"], facts["context_ids"], cap, self.store.scratch)

    def _nearest(self, k: int, queries: list[int] | None, shallow: bool = False) -> Lists:
        return stage.neighbours(self.matrix(), self.count.words, self.measure, k, self.settings, queries, shallow)

    def _search(self, layout: Layout, k: int, finish: Callable[[Lists], Lists]) -> Table:
        inputs = [self.associate.associations, self.measure.name, k, self.query_ids, self.settings.heuristic]
        return searched(self.store, layout, inputs, lambda shallow: finish(self._nearest(k, self.query_ids, shallow)))

    @cached_property
    def candidates(self) -> Table:
        return self._search(layouts.CANDIDATES, max(rerank.DEPTH, 2 * self.settings.neighbours), lambda lists: lists)

    @cached_property
    def lexicon(self) -> rerank.Lexicon:
        return rerank.lexicon(self.count.word_list, self.count.word_counts, stage.spelling_order(self.count.words))

    @cached_property
    def thesaurus(self) -> Table:
        k, words, groups = self.settings.neighbours, self.count.words, self.count.settings.patterns
        if self.settings.rerank == "none":
            return self._search(layouts.THESAURUS, k, lambda lists: stage.spelled(lists, words))
        candidates, patterns = self.candidates, self.count.patterns

        def make() -> Lists:
            lists = own_lists = self.store.scan(candidates, keep_order=True)
            if self.query_ids is not None:  # The candidates' own lists are needed too.
                ids = lists.map(lambda rows: np.union1d(rows["word_id"], rows["neighbour_id"])).collect()
                own_lists = self._nearest(rerank.HUB_NEIGHBOURS, [id for some in ids for id in some])
            known = self.lexicon._replace(hubness=stage.hubness(own_lists, len(words)))
            return stage.spelled(stage.reranked(lists, known, self.store.reader(patterns), groups, k), words)

        return self.store.table(layouts.THESAURUS, [candidates, patterns, groups, k], make)
