"""Clusters and terms, from a release."""

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearsyn_spark.errors import UsageError, nearest_hint
from nearsyn_spark.forks import cached_property
from nearsyn_spark.numeric.arrays import Array, columns, run_starts
from nearsyn_spark.stages.clustering import trees
from nearsyn_spark.stages.query import ReleaseTables
from nearsyn_spark.stages.terms.measures import DIRECTIONS
from nearsyn_spark.store import layouts


class Cluster(msgspec.Struct, frozen=True):
    number: int
    path: str
    members: list[str]  # the surest first, and then the most frequent
    probability: float | None = None  # that the item asked about belongs to it


class Grouping:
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
        labels, paths = trees.cut(self.tree, count)
        own = labels[self._stored["leaf"].to_numpy()]
        rows = self._stored.set_column(0, "cluster", pa.array(own)).set_column(1, "path", pa.array(paths).take(own))
        return rows.sort_by([("cluster", "ascending"), ("id", "ascending")])

    def clusters(self, item: str | None, cut: int | None) -> list[Cluster]:
        rows = self._cut(cut) if cut else self._stored
        labels = rows["cluster"].to_numpy()

        def cluster(row: int, probability: float | None) -> Cluster:
            low, high = np.searchsorted(labels, [labels[row], labels[row] + 1])
            return Cluster(int(labels[row]), rows["path"][row].as_py(), rows["item"][low:high].to_pylist(), probability)

        if item is None:
            return [cluster(row, None) for row in run_starts(labels)]
        shares, own = rows["probability"].to_numpy(), np.flatnonzero(rows["id"].to_numpy() == self._id_of(item))
        return [cluster(row, float(shares[row])) for row in sorted(own.tolist(), key=lambda row: -shares[row])]

    def _id_of(self, item: str) -> int:
        of_words = self.tables.record("clusters").facts["items"] == "words"
        if (id := (self.tables if of_words else self.tables.documents).id_of(item)) not in self._stored[
            "id"
        ].to_numpy():
            raise UsageError(f"{item!r} is in the vocabulary, but was not clustered: see cluster.words")
        return id

    def leaf_of(self, item: str) -> int:
        return int(self._stored["leaf"].to_numpy()[self._stored["id"].to_numpy() == self._id_of(item)][0])

    def terms(self, measure: str | None, min_count: int) -> pa.Table:
        """By default by `llr` if there was a reference corpus, or else by the first measure that the corpus gives."""
        rows = self.tables.read("terms")
        known = [name for name in DIRECTIONS if rows[name].null_count < len(rows) or name == "count"]
        if measure and (measure := measure.replace("-", "_")) not in known:
            needs = "terms.reference" if measure in ("llr", "ratio") else "a corpus of documents"
            hint = f": it needs {needs}" if measure in DIRECTIONS else nearest_hint(measure, known)
            raise UsageError(f"this release has no measure {measure!r}{hint}")
        name = measure or known[0]
        order = [(name, "descending" if DIRECTIONS[name] > 0 else "ascending"), ("count", "descending")]
        wanted = pc.and_(pc.greater_equal(rows["count"], min_count), pc.match_substring_regex(rows["word"], r"\pL"))
        others = [own for own in rows.column_names[1:] if own != name]
        return rows.filter(wanted).sort_by(order).select(["word", name, *others])

    def keywords(self, category: str | None, document: str | None) -> pa.Table:
        if document is not None:
            self.tables.record("document_terms")
            return self.tables.rows(layouts.DOCUMENT_TERMS, self.tables.documents.id_of(document))
        rows = self.tables.read("category_terms")
        if category is not None and category not in (names := pc.unique(rows["category"]).to_pylist()):
            raise UsageError(f"there is no category {category!r} with terms of its own{nearest_hint(category, names)}")
        return rows if category is None else rows.filter(pc.equal(rows["category"], category))
