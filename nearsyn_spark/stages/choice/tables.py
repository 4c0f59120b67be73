"""The tables of the `train` stage."""

import logging
from functools import cached_property
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from nearsyn_spark.corpus.segment import TREE_FRAGMENTS
from nearsyn_spark.errors import UsageError
from nearsyn_spark.language import wordlists
from nearsyn_spark.language.morphology import is_english
from nearsyn_spark.language.stop_words import count_function_words
from nearsyn_spark.language.wordnet import read_wordnet
from nearsyn_spark.stages.choice import stage
from nearsyn_spark.stages.choice.space import WordSpace
from nearsyn_spark.stages.choice.training import synsets
from nearsyn_spark.stages.choice.training.inputs import Background
from nearsyn_spark.stages.choice.training.workload import Workload
from nearsyn_spark.stages.clustering.tables import ClusterTables
from nearsyn_spark.stages.similarity.tables import SimilarityTables
from nearsyn_spark.stages.vectors.tables import vectors
from nearsyn_spark.store import layouts
from nearsyn_spark.store.tables import Table

log = logging.getLogger("nearsyn")
LEAST_INDUCED_COUNT = 30
CLUSTERS = "clusters"


class ChoiceTables:
    def __init__(self, similar: SimilarityTables, cluster: ClusterTables, source: str | None) -> None:
        self.similar, self.count, self.store = similar, similar.count, similar.store
        self.settings, self._cluster = self.count.settings.choice, cluster if source == CLUSTERS else None
        self._given = self._read_sets(source) if source and not self._cluster else None
        if self._cluster and cluster.settings.items != "words":
            raise UsageError("--synsets clusters needs clusters of words, and cluster.items is documents")

    def _read_sets(self, source: str) -> list[list[str]]:
        path = self.store.cluster.resolve(source)
        files = self.store.cluster.files(path)
        if files.list(path) and all(entry.is_folder for entry in files.match(path)):
            return [synset.words for synset in read_wordnet(files, path).values() if len(synset.words) > 1]
        return wordlists.read_sets(self.store.read_text(source), source)

    def tables(self) -> list[Table | None]:
        sources = [self.synsets, self.members, self.vectors, self.examples, self.choice_counts]
        return [*sources, self.classifiers, self.evaluation]

    def _once_each(self) -> stage.Segments:
        """The rows that count each occurrence once. Contexts are of single words, as `choose` will see them."""
        plan = self.count.plan
        return plan.corpus.read([item for item in plan.supplying(1, 9) if item[0].order != TREE_FRAGMENTS])

    def _longest(self) -> stage.Segments:
        return self.count.plan.corpus.read(self.count.plan.longest_rows())

    def _induced(self) -> list[tuple[str, ...]]:
        if self._cluster:
            return synsets.of_clusters(self.store.read(self._cluster.clusters))
        nearest = self.store.scan(self.similar.thesaurus).map(
            lambda rows: rows.filter(pc.field("rank") <= synsets.INDUCED_RANK)
        )
        words = self.count.words.to_pylist()
        counts = dict(list(zip(words, self.count.word_counts, strict=True))[2 * count_function_words(len(words)) :])
        rows = pa.concat_tables([layouts.THESAURUS.schema.empty_table(), *nearest.collect()])
        return synsets.induced(rows, counts, LEAST_INDUCED_COUNT, self.settings.induced_sets)

    @cached_property
    def synsets(self) -> Table:
        def make() -> Any:
            sets = self._induced() if self._given is None else wordlists.spelled_sets(self._given, self.count.tokeniser)
            english = is_english(self.count.words[:100].to_pylist())
            rows = stage.synset_rows(self._once_each(), sets, english, self.settings)
            if untrained := rows.filter(pc.invert(rows["trained"])).select(["words", "note"]).to_pylist():
                first = untrained[0]
                log.warning(
                    "%d of %d sets cannot be trained, such as %s: %s. The table synsets gives each reason",
                    len(untrained),
                    len(rows),
                    "/".join(first["words"]),
                    first["note"],
                )
            return rows, {"induced": self._given is None}

        source: list[Any] = [self._cluster.clusters] if self._cluster else [self._given]
        if source == [None]:
            source = [self.similar.thesaurus, self.settings.induced_sets]
        return self.store.table(layouts.SYNSETS, [self.count.vocabulary, self.settings.min_examples, *source], make)

    @cached_property
    def _work(self) -> Workload:
        rows = self.store.read(self.synsets)
        return Workload(synsets.trainable(rows.filter(rows["trained"]).to_pylist()), self.settings)

    @cached_property
    def members(self) -> Table:
        return self.store.table(layouts.MEMBERS, [self.synsets], lambda: stage.member_rows(self._work))

    @cached_property
    def vectors(self) -> Table:
        return vectors(self.similar, self._work.hidden_from_vectors(self.count.words))

    @cached_property
    def examples(self) -> Table:
        limit, seed = self._work.limit, self.settings.seed
        return self.store.table(
            layouts.EXAMPLES,
            [self.synsets, limit, seed],
            lambda: stage.examples(self._longest(), self._work.counts, limit, self.count.words, seed),
        )

    @cached_property
    def choice_counts(self) -> Table | None:
        if not self._work.needs_counts:
            return None
        return self.store.table(
            layouts.CHOICE_COUNTS,
            [self.synsets],
            lambda: stage.feature_counts(self._once_each(), self._work, self.count.words),
        )

    @cached_property
    def classifiers(self) -> Table:
        work, sources = self._work, [self.examples, *filter(None, [self.choice_counts])]
        window = min(self.count.window, 4) if work.needs_links and work.sets else 0
        pairs = self.count.window_pairs(window) if window else None

        def make() -> Any:
            space = WordSpace.of(self.store.read(self.vectors))
            words, counts = self.count.words, self.count.word_counts.astype(float)
            expected = stage.expectations(self._longest(), space, words, counts, self.settings.seed)
            links = stage.network(self.store.scan(pairs), pairs.rows, counts, window) if pairs else None
            background = Background(space, expected, counts, window, links)
            size = sum(table.rows for table in sources[1:]) // 4 + self.examples.rows
            return stage.classifiers(self.store.scan(sources), work, words, background, size), {"methods": work.methods}

        return self.store.table(layouts.CLASSIFIERS, [*sources, self.vectors, pairs, self.settings], make)

    @cached_property
    def evaluation(self) -> Table:
        def make() -> Any:
            return self.store.scan(self.classifiers, "synset_id", "method", "evaluation").map(stage.evaluation_rows)

        return self.store.table(layouts.EVALUATION, [self.classifiers], make)
