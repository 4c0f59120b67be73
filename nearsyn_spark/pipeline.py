"""The stage graph. Each table names what it depends on, and is built only if the store lacks it."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from nearsyn_spark import plugins, wordlists
from nearsyn_spark.association import measures as association_measures
from nearsyn_spark.association import stage as association
from nearsyn_spark.association.contexts import Marginals
from nearsyn_spark.choice import stage as choice
from nearsyn_spark.counts.tables import CountTables
from nearsyn_spark.engine.flow import Flow
from nearsyn_spark.errors import ShallowSearch
from nearsyn_spark.settings import Settings, Stage
from nearsyn_spark.similarity import measures as similarity_measures
from nearsyn_spark.similarity import rerank
from nearsyn_spark.similarity import stage as similarity
from nearsyn_spark.store import layouts, releases
from nearsyn_spark.store.builder import Store
from nearsyn_spark.store.tables import Layout, Table
from nearsyn_spark.vectors.stage import word_vectors

TABLES_OF_STAGE = {
    "count": ["inputs", "rejects", "phrases", "vocabulary", "cooccurrence", "documents"],
    "associate": ["contexts", "attributes", "associations"],
    "similar": ["thesaurus"],
    "vectors": ["vectors"],
    "train": ["synsets", "examples", "classifiers"],
}
NEEDS = {
    "associate": ["count"],
    "similar": ["count", "associate"],
    "vectors": ["count", "associate"],
    "train": ["count"],
}


class Pipeline(CountTables):
    def __init__(
        self,
        store: Store,
        corpus: Sequence[str],
        settings: Settings,
        synsets: str | None = None,
        association_measure: Callable[..., Any] | None = None,
        similarity_measure: similarity_measures.Measure | None = None,
    ) -> None:
        super().__init__(store, corpus, settings)
        # Whatever can be wrong without reading the corpus is found now.
        self.weigh = plugins.resolve(
            "association.measure",
            settings.association.measure,
            association_measures.MEASURES,
            association_measure,
        )
        self.compare = plugins.resolve(
            "similarity.measure",
            settings.similarity.measure,
            similarity_measures.MEASURES,
            similarity_measure,
        )
        self.synsets_file, self.synsets_text = synsets or "", store.read_text(synsets)
        self.queries_text = store.read_text(settings.similarity.queries)
        if synsets:
            wordlists.read_sets(self.synsets_text, synsets, self.plain_tokeniser)

    def build(self, stages: Iterable[Stage]) -> dict[str, Table]:
        needed = {need for stage in stages for need in [*NEEDS.get(stage, []), stage]}
        names = [name for stage, own in TABLES_OF_STAGE.items() if stage in needed for name in own]
        return {name: table for name in names if (table := getattr(self, name))}

    def refresh(self) -> releases.Manifest:
        tables = self.build(self.settings.refresh.stages)
        names = {"association.measure": self.weigh.name, "similarity.measure": self.compare.name}
        settings = msgspec.to_builtins(self.settings.updated(names))
        return releases.publish(self.store.files, self.store.path, tables, settings)

    @cached_property
    def contexts(self) -> Table:
        if self.context == "document":
            return self.document_contexts
        pairs = self.cooccurrence

        def make() -> Any:
            words, relations = self.vocabulary.rows, pairs.facts["relations"]
            rows, names = association.contexts(self.store.scan(pairs), pairs.rows, words, relations, self.context)
            return rows, {"relations": names, "context_ids": words, "context": self.context}

        return self.store.table(layouts.CONTEXTS, [pairs, self.context], make)

    @cached_property
    def attributes(self) -> Table:
        def make() -> pa.Table:
            cells = self.store.scan(self.contexts, "context_id", "relation", "count")
            return association.attributes(cells, self.contexts.facts["relations"], self.contexts.facts["context_ids"])

        return self.store.table(layouts.ATTRIBUTES, [self.contexts], make)

    @cached_property
    def associations(self) -> Table:
        settings = msgspec.structs.replace(self.settings.association, context=None, measure=self.weigh.name)

        def make() -> Any:
            marginals = Marginals(self.store.read(self.attributes), self.contexts.facts["relations"], settings)
            cells = self.store.scan(self.contexts, keep_order=True)
            return association.associations(cells, marginals, self.weigh.value, settings)

        return self.store.table(layouts.ASSOCIATIONS, [self.contexts, settings], make)

    def _vectors(self) -> similarity.Vectors:
        rows, facts = (
            self.store.scan(self.associations, "word_id", "context_id", "relation", "weight"),
            self.contexts.facts,
        )
        cap = self.settings.association.max_attributes
        return similarity.Vectors(rows, self.associations.rows, facts["relations"], facts["context_ids"], cap)

    @cached_property
    def query_ids(self) -> list[int] | None:
        name = self.settings.similarity.queries
        return self.ids_of(self.queries_text, name).tolist() if name else None

    def _nearest(self, k: int, queries: list[int] | None, shallow: bool = False) -> Flow[pa.Table]:
        return similarity.neighbours(
            self._vectors(), self.words, self.compare, k, self.settings.similarity, queries, shallow
        )

    def _search(self, layout: Layout, k: int, finish: Callable[[Flow[pa.Table]], Flow[pa.Table]]) -> Table:
        def make(shallow: bool) -> Flow[pa.Table]:
            return finish(self._nearest(k, self.query_ids, shallow))

        inputs = [self.associations, self.compare.name, k, self.query_ids, self.settings.similarity.heuristic]
        try:
            return self.store.table(layout, inputs, lambda: make(shallow=True))
        except ShallowSearch:
            return self.store.table(layout, inputs, lambda: make(shallow=False))

    @cached_property
    def thesaurus(self) -> Table:
        k = self.settings.similarity.neighbours
        if self.settings.similarity.rerank == "none":
            return self._search(layouts.THESAURUS, k, lambda lists: similarity.spelled(lists, self.words))
        candidates, patterns = (
            self._search(layouts.CANDIDATES, max(rerank.DEPTH, 2 * k), lambda lists: lists),
            self.patterns,
        )

        def make() -> Flow[pa.Table]:
            lists = own_lists = self.store.scan(candidates, keep_order=True)
            if self.query_ids is not None:  # The candidates' own lists are needed too.
                ids = lists.map(lambda rows: np.union1d(rows["word_id"], rows["neighbour_id"])).collect()
                own_lists = self._nearest(rerank.HUB_NEIGHBOURS, [id for some in ids for id in some])
            counts, hubness = (
                self.store.read(self.vocabulary)["count"].to_numpy(),
                similarity.hubness(own_lists, len(self.words)),
            )
            known = rerank.lexicon(self.words.to_pylist(), counts, hubness, similarity.spelling_order(self.words))
            best = similarity.reranked(lists, known, self.store.reader(patterns), self.settings.patterns, k)
            return similarity.spelled(best, self.words)

        return self.store.table(layouts.THESAURUS, [candidates, patterns, self.settings.patterns, k], make)

    @cached_property
    def vectors(self) -> Table:
        dimensions = self.settings.vectors.dimensions

        def make() -> pa.Table:
            values = word_vectors(self._vectors(), len(self.words), dimensions)
            column = pa.FixedSizeListArray.from_arrays(values.ravel(), dimensions)
            return self.store.read(self.vocabulary, "id", "word").append_column("vector", column)

        return self.store.table(layouts.VECTORS, [self.associations, dimensions], make)

    @cached_property
    def synsets(self) -> Table | None:
        if not self.synsets_file:
            return None
        sets = wordlists.read_sets(self.synsets_text, self.synsets_file, self.tokeniser)

        def make() -> pa.Table:
            rows = choice.synsets(self.segments(self.plan.longest_rows()), sets, self.settings.choice)
            return pa.Table.from_pylist(rows, layouts.SYNSETS.schema)

        return self.store.table(layouts.SYNSETS, [self.vocabulary, sets, self.settings.choice.min_examples], make)

    def _trainable(self) -> list[dict[str, Any]]:
        assert self.synsets
        return [row for row in self.store.read(self.synsets).to_pylist() if row["trained"]]

    @cached_property
    def examples(self) -> Table | None:
        settings = self.settings.choice
        return self.synsets and self.store.table(
            layouts.EXAMPLES,
            [self.synsets, settings.max_examples, settings.seed],
            lambda: choice.examples(self.segments(self.plan.longest_rows()), self._trainable(), self.words, settings),
        )

    @cached_property
    def classifiers(self) -> Table | None:
        examples, settings = self.examples, self.settings.choice
        return examples and self.store.table(
            layouts.CLASSIFIERS,
            [examples, settings],
            lambda: choice.classifiers(self.store.scan(examples), self._trainable(), self.words, settings),
        )
