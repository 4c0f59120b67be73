"""Clusters, from a release."""

import logging

import numpy as np
import pyarrow as pa

from nearsyn_spark.errors import UsageError
from nearsyn_spark.forks import cached_property
from nearsyn_spark.numeric.arrays import Array, columns, run_starts
from nearsyn_spark.stages.clustering import trees
from nearsyn_spark.stages.clustering.tables import Clusters
from nearsyn_spark.stages.query import ReleaseTables
from nearsyn_spark.stages.results import Record, Results
from nearsyn_spark.store import layouts

log = logging.getLogger("nearsyn")


class Cluster(Record, frozen=True):
    number: int
    path: str
    members: list[str]  # the surest first, and then the most frequent
    probability: float | None = None  # that the item asked about belongs to it


class Clustering:
    def __init__(self, tables: ReleaseTables) -> None:
        self.tables = tables

    @cached_property
    def _stored(self) -> pa.Table:
        return self.tables.read("clusters").combine_chunks()

    @cached_property
    def tree(self) -> Array:
        if "dendrogram" not in self.tables.records and len(self._stored):
            raise UsageError("soft clusters have no tree to cut or draw: their paths show how they split")
        return np.column_stack(columns(self.tables.read("dendrogram"), *layouts.DENDROGRAM.schema.names)).astype(float)

    def _cut(self, count: int) -> pa.Table:
        """Return the rows of `clusters` as they would be if the tree had been cut into this many."""
        cluster_of_leaf, paths = trees.cut(self.tree, count)
        if len(paths) < count:
            log.warning("%d clusters were asked for, but the tree has only %d leaves", count, len(paths))
        labels = cluster_of_leaf[self._stored["leaf"].to_numpy()]
        rows = self._stored.set_column(0, "cluster", pa.array(labels))
        rows = rows.set_column(1, "path", pa.array(paths).take(labels))
        return rows.sort_by([("cluster", "ascending"), ("id", "ascending")])

    def clusters(self, item: str | None, cut: int | None) -> Results[Cluster]:
        """Return the clusters that hold an item, the likeliest first, or else all of them."""
        rows = self._cut(cut) if cut else self._stored
        labels = rows["cluster"].to_numpy()

        def cluster_of(row: int, probability: float | None) -> Cluster:
            start, end = np.searchsorted(labels, [labels[row], labels[row] + 1])
            return Cluster(
                int(labels[row]), rows["path"][row].as_py(), rows["item"][start:end].to_pylist(), probability
            )

        if item is None:
            return Results(Cluster, [cluster_of(row, None) for row in run_starts(labels)])
        probabilities = rows["probability"].to_numpy()
        item_rows = self._rows_of(item, rows).tolist()
        item_rows.sort(key=lambda row: -probabilities[row])
        return Results(Cluster, [cluster_of(row, float(probabilities[row])) for row in item_rows])

    def leaf_of(self, item: str) -> int:
        return self._stored["leaf"][self._rows_of(item, self._stored)[0]].as_py()

    def _rows_of(self, item: str, rows: pa.Table) -> Array:
        """Return the numbers of the rows that are about this word or document."""
        is_word = self.tables.facts(Clusters).items == "words"
        id = self.tables.id_of(item) if is_word else self.tables.documents.id_of(item)
        numbers = np.flatnonzero(rows["id"].to_numpy() == id)
        if not len(numbers):
            raise UsageError(f"{item!r} is in the vocabulary, but was not clustered: see cluster.words")
        return numbers
