"""A job from start to end: under the store's lock it builds, publishes, prunes and exports."""

from collections.abc import Sequence
from importlib import metadata

import msgspec
import pyspark

from nearsyn_spark import __version__
from nearsyn_spark.pipeline import releasing
from nearsyn_spark.pipeline.request import Request
from nearsyn_spark.release.export import Exports
from nearsyn_spark.settings import Settings
from nearsyn_spark.spark.builder import Store
from nearsyn_spark.stages.association.measures import Weigh
from nearsyn_spark.stages.query import ReleaseTables
from nearsyn_spark.stages.similarity.measures import Measure
from nearsyn_spark.store import retention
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
        self._exports = Exports(settings, store.locate)

    def _tables(self, stages: Sequence[str], for_release: bool = False) -> dict[str, Table]:
        return self.request.build(stages, for_export=for_release or bool(self.settings.export.files))

    def build(self, stages: Sequence[str]) -> dict[str, Table]:
        """The tables of these stages, and of those that they need."""
        with self.store.locked(self.settings.refresh.lock_seconds):
            tables = self._tables(stages)
            self._exports.write_tables(ReleaseTables(self.store.files, self.store.path, tables, self.settings))
        return tables

    def refresh(self) -> Manifest:
        """Build, publish if the gate allows, delete what is no longer needed, and export. Gives the current release."""
        store, settings = self.store, self.settings
        with store.locked(settings.refresh.lock_seconds) as lease:
            self._exports.check_lists(store.files, store.path)
            built = self._manifest(self._tables(settings.refresh.stages, for_release=True))
            releases = Releases(store.files, store.path)
            manifest = releasing.offer(releases, built, settings.gate, self._exports, lease)
            retention.prune(store.files, store.path, settings.refresh.keep, store.used, lease)
            if manifest.refusals:
                raise releasing.refusal(manifest)
            self._exports.save_lists(store.files, store.path)
            self._exports.write_release(store.files, store.path, manifest, built)
        return manifest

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
