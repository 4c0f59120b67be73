"""A job from start to end: under the store's lock it builds, publishes, prunes and exports."""

from collections.abc import Sequence
from importlib import metadata

import msgspec
import pyspark

from nearsyn_spark import __version__
from nearsyn_spark.pipeline import releasing
from nearsyn_spark.pipeline.request import Request
from nearsyn_spark.release import export
from nearsyn_spark.release.export.curated import read_lists
from nearsyn_spark.settings import Settings
from nearsyn_spark.spark.builder import Store
from nearsyn_spark.stages.association.measures import Weigh
from nearsyn_spark.stages.query import ReleaseTables
from nearsyn_spark.stages.similarity.measures import Measure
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
        self.store = store
        self.settings = settings
        self.request = Request(store, corpus, settings, synsets, association_measure, similarity_measure)
        self._exports = export.requested(settings.export)
        self._lists = read_lists(store.read_text, settings.export)

    def _tables(self, stages: Sequence[str], for_release: bool = False) -> dict[str, Table]:
        return self.request.build(stages, for_export=for_release or bool(self.settings.export.files))

    def build(self, stages: Sequence[str]) -> dict[str, Table]:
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
        libraries = {name: metadata.version(name) for name in ("numpy", "numba", "pyarrow")}
        return Manifest(
            versions={"nearsyn": __version__, "pyspark": pyspark.__version__, **libraries},
            settings=msgspec.to_builtins(self.request.recorded_settings),
            tables=tables,
            corpus=self.request.corpus_paths,
            synsets=self.request.synsets,
            working=sorted(self.store.used - {f"{table.name}/{table.fingerprint}" for table in tables.values()}),
        )
