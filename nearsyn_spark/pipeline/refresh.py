"""A job on a store: the tables that request.py asks of the graph, taken through the course in jobs.py."""

from collections.abc import Sequence
from importlib import metadata

import msgspec
import pyspark

from nearsyn_spark import __version__
from nearsyn_spark.corpus.sources import escape_name
from nearsyn_spark.pipeline import jobs
from nearsyn_spark.pipeline.request import Request
from nearsyn_spark.release.export.exports import Exports
from nearsyn_spark.settings import Settings
from nearsyn_spark.spark.builder import Store
from nearsyn_spark.stages.association.measures import Weigh
from nearsyn_spark.stages.similarity.measures import Measure
from nearsyn_spark.store.manifests import Manifest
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

    def build(self, stages: Sequence[str], job: str | None = None) -> dict[str, Table]:
        """Build these stages and those that they need. A named `job` also deletes what its older runs left."""
        return jobs.run_stages(self.store, self.settings, self._exports, lambda: self._tables(stages), job)

    def refresh(self) -> Manifest:
        """Build and publish a release, and return the one that is then current."""
        return jobs.run_refresh(self.store, self.settings, self._exports, self._build_release)

    def _build_release(self) -> Manifest:
        tables = self._tables(self.settings.refresh.stages, for_release=True)
        libraries = {name: metadata.version(name) for name in ("numpy", "numba", "pyarrow")}
        settings = msgspec.to_builtins(self.request.recorded_settings)
        # Version 0.1 reads the same format of store, but takes no null for patterns that are left to the language.
        settings["patterns"] = {kind: given for kind, given in settings["patterns"].items() if given is not None}
        return Manifest(
            versions={"nearsyn": __version__, "pyspark": pyspark.__version__, **libraries},
            settings=settings,
            tables=tables,
            corpus=list(map(escape_name, self.request.corpus_paths)),
            synsets=self.request.synsets,
            working=sorted(self.store.used - {table.key for table in tables.values()}),
        )
