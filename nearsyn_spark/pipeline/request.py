"""What a job is asked to build from: a corpus, settings, and the user's sets and measures."""

from collections.abc import Sequence
from typing import Any

from nearsyn_spark.corpus.formats import check_format
from nearsyn_spark.pipeline import graph
from nearsyn_spark.pipeline.resolver import Resolver
from nearsyn_spark.pipeline.storage import InStore
from nearsyn_spark.settings import Settings
from nearsyn_spark.spark.builder import Store
from nearsyn_spark.stages import CLUSTERS_AS_SETS
from nearsyn_spark.stages.association.measures import Weigh
from nearsyn_spark.stages.nodes import Option
from nearsyn_spark.stages.senses.induction import rehearse_senses
from nearsyn_spark.stages.similarity.kernel.rehearsal import rehearse_search
from nearsyn_spark.stages.similarity.measures import Measure
from nearsyn_spark.stages.synonyms.rehearsal import rehearse_synonyms
from nearsyn_spark.store.tables import Table


class Request:
    """Making one reads and checks all that the user gave, but does not touch the store or read the corpus."""

    def __init__(
        self,
        store: Store,
        corpus: Sequence[str],
        settings: Settings,
        synsets: str | None = None,
        association_measure: Weigh | None = None,
        similarity_measure: Measure | None = None,
    ) -> None:
        graph.check_stages(settings.refresh.stages)
        check_format(settings.corpus)
        self.store = store
        self.settings = settings
        self.synsets = synsets or None
        # Any node can be put here, and is then not worked out.
        self.given: dict[str, Any] = {
            "cluster": store.cluster,
            "store": store,
            "scratch": store.scratch,
            "given_corpus": corpus,
            "given_synsets": self.synsets,
            "given_association_measure": association_measure,
            "given_similarity_measure": similarity_measure,
        }
        resolver = self.resolver()
        self.given |= {name: resolver[name] for name in graph.arguments()}

    @property
    def corpus_paths(self) -> list[str]:
        return self.given["corpus_paths"]

    @property
    def recorded_settings(self) -> Settings:
        """A user's measure is recorded by the name that its code gives it."""
        names = {f"{stage}.measure": self.given[f"{stage}_measure"].name for stage in ("association", "similarity")}
        return self.settings.updated(names)

    def stages(self, asked: Sequence[str]) -> list[str]:
        return graph.wanted_stages(asked, trains_on_clusters=self.synsets == CLUSTERS_AS_SETS)

    def resolver(self, stages: Sequence[str] = ()) -> Resolver:
        """Each resolver looks at the store afresh."""
        return Resolver(InStore(self.store), self.settings, self.given | {"given_stages": stages})

    def build(self, asked: Sequence[str], for_export: bool = False) -> dict[str, Table]:
        """Bring the tables of these stages up to date, with those that they need."""
        stages = self.stages(asked)
        resolver = self.resolver(stages)
        cluster = self.store.cluster
        with cluster.rehearsals.including(lambda: self._rehearse(stages, for_export)):
            for name in graph.checks(stages):
                resolver.resolve(Option(name))
            results = cluster.work_out_together(resolver.__getitem__, list(graph.targets(stages, for_export)))
        return {table.layout.name: table.source.record for table in results if table is not None}

    def _rehearse(self, stages: Sequence[str], for_export: bool) -> None:
        """Compile the kernels that all workers would otherwise compile at once, in the order in which they are used."""
        if "similar" in stages:
            if for_export:
                rehearse_synonyms()
            rehearse_search(self.given["similarity_measure"])
        if "senses" in stages:
            rehearse_senses()
