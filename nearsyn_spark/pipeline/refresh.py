"""The stage graph. Each table names what it depends on, and is built only if the store lacks it.

count      inputs, rejects, phrases, vocabulary, cooccurrence      counts/tables.py
associate  contexts → attributes → associations                    association/tables.py
similar    candidates + patterns → thesaurus                       similarity/tables.py
           in a refresh, also → synonyms                           synonyms/tables.py
vectors    vectors                                                 vectors/tables.py
train      synsets → members, examples → classifiers → evaluation  choice/tables.py
cluster    dendrogram → clusters                                   clustering/tables.py
terms      occurrences → terms, document_terms, category_terms     terms/tables.py
smooth     bigrams → smoothing                                     estimation/tables.py
"""

from collections.abc import Sequence
from importlib import metadata

import msgspec
import pyspark

from nearsyn_spark import __version__
from nearsyn_spark.pipeline import releasing
from nearsyn_spark.release import export
from nearsyn_spark.release.export.curated import read_lists
from nearsyn_spark.settings import Settings
from nearsyn_spark.settings.sections import Stage
from nearsyn_spark.spark.builder import Store
from nearsyn_spark.stages.association.measures import Weigh
from nearsyn_spark.stages.association.tables import AssociationTables
from nearsyn_spark.stages.choice.tables import CLUSTERS, ChoiceTables
from nearsyn_spark.stages.clustering.tables import ClusterTables
from nearsyn_spark.stages.counts.tables import CountTables
from nearsyn_spark.stages.estimation.tables import EstimateTables
from nearsyn_spark.stages.query import ReleaseTables
from nearsyn_spark.stages.similarity.measures import Measure
from nearsyn_spark.stages.similarity.tables import SimilarityTables
from nearsyn_spark.stages.synonyms.tables import SynonymTables
from nearsyn_spark.stages.terms.tables import TermTables
from nearsyn_spark.stages.vectors.tables import vectors
from nearsyn_spark.store import curation, retention
from nearsyn_spark.store.releases import Manifest, Releases
from nearsyn_spark.store.tables import Table


class Pipeline:
    """Making one checks all that can be checked without reading the corpus."""

    def __init__(
        self,
        store: Store,
        corpus: Sequence[str],
        settings: Settings,
        synsets: str | None = None,
        association_measure: Weigh | None = None,
        similarity_measure: Measure | None = None,
    ) -> None:
        self.store, self.settings, self.synsets = store, settings, synsets or None
        self.count = CountTables(store, corpus, settings)
        self.associate = AssociationTables(self.count, association_measure)
        self.similar = SimilarityTables(self.associate, similarity_measure)
        self.synonyms = SynonymTables(self.similar)
        self.terms = TermTables(self.associate)
        self.cluster = ClusterTables(self.similar, self.terms)
        self.smooth = EstimateTables(self.cluster)
        self.train = ChoiceTables(self.similar, self.cluster, synsets)
        self._exports = export.requested(settings.export)
        self._lists = read_lists(store.read_text, settings.export)

    def _tables(self, stages: Sequence[Stage], for_release: bool = False) -> dict[str, Table]:
        wanted = {*stages, *["cluster"] * ("train" in stages and self.synsets == CLUSTERS)}
        if "cluster" in wanted:
            self.cluster.check_size()
        tables = self.count.tables()
        if wanted - {"count"}:
            tables += self.associate.tables()
        if "similar" in wanted:
            tables += [*self.similar.tables(), self.synonyms.synonyms if for_release else None]
        if "train" in wanted:
            tables += self.train.tables()
        elif "vectors" in wanted:
            tables.append(vectors(self.similar))
        for stage in ("cluster", "terms", "smooth"):
            tables += getattr(self, stage).tables() if stage in wanted else []
        return {table.name: table for table in tables if table}

    def build(self, stages: Sequence[Stage]) -> dict[str, Table]:
        """The tables of these stages, and of those that they need."""
        with self.store.locked(self.settings.refresh.lock_seconds):
            tables = self._tables(stages)
            self._export(ReleaseTables(self.store.files, self.store.path, tables, self.settings))
        return tables

    def refresh(self) -> Manifest:
        """Build, publish if the gate allows, delete what is no longer needed, and export. Gives the current release."""
        store, settings = self.store, self.settings
        with store.locked(settings.refresh.lock_seconds) as lease:
            curation.save(store.files, store.path, **self._lists)
            built = self._manifest(self._tables(settings.refresh.stages, for_release=True))
            manifest = releasing.offer(Releases(store.files, store.path), built, settings.gate, lease)
            retention.prune(store.files, store.path, settings.refresh.keep, store.used, lease)
            if manifest.refusals:
                raise releasing.refusal(manifest)
            self._export(ReleaseTables.of(store.files, store.path, manifest))
        return manifest

    def _export(self, tables: ReleaseTables) -> None:
        saved, cluster = curation.saved(tables.files, tables.store), self.store.cluster
        lists = msgspec.structs.replace(saved, **self._lists)
        for format, path in self._exports:
            target = cluster.resolve(path)
            export.export(tables, format, cluster.files(target), target, self.settings.export, lists)

    def _manifest(self, tables: dict[str, Table]) -> Manifest:
        names = {"association.measure": self.associate.measure.name, "similarity.measure": self.similar.measure.name}
        libraries = {name: metadata.version(name) for name in ("numpy", "numba", "pyarrow")}
        return Manifest(
            versions={"nearsyn": __version__, "pyspark": pyspark.__version__, **libraries},
            settings=msgspec.to_builtins(self.settings.updated(names)),
            tables=tables,
            corpus=list(map(self.store.cluster.resolve, self.count.paths)),
            synsets=self.synsets,
            working=sorted(self.store.used - {f"{table.name}/{table.fingerprint}" for table in tables.values()}),
        )
