"""The tables of the `cluster` stage. Workers pick out the rows that are needed, and the driver clusters them."""

import math
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from nearsyn_spark.corpus.documents import Documents
from nearsyn_spark.errors import UsageError
from nearsyn_spark.numeric.arrays import Array, columns, positions_in
from nearsyn_spark.spark.flow import Flow
from nearsyn_spark.stages.association.contexts import attribute_keys
from nearsyn_spark.stages.clustering import agglomerative, trees
from nearsyn_spark.stages.clustering.brown import brown
from nearsyn_spark.stages.clustering.soft import soft_clusters
from nearsyn_spark.stages.counts import bigrams
from nearsyn_spark.stages.similarity import stage as similarity
from nearsyn_spark.stages.similarity.tables import SimilarityTables
from nearsyn_spark.stages.terms.tables import TermTables
from nearsyn_spark.store import layouts
from nearsyn_spark.store.tables import Table

GRAPH_NEIGHBOURS, SOFT_ATTRIBUTES, LEAST_MEMBERSHIP = 20, 2000, 0.01
MOST_GRAPH_DOCUMENTS = 200_000


def _linkage_rows(tree: Array) -> pa.Table:
    return pa.table(list(tree.T), layouts.DENDROGRAM.schema.names)


class ClusterTables:
    def __init__(self, similar: SimilarityTables, terms: TermTables) -> None:
        self.similar, self.terms, self.count, self.store = similar, terms, similar.count, similar.store
        self.settings, self.groups = self.count.settings.cluster, similar.associate.groups
        self._of_words = self.settings.items == "words"
        self.settings.check()

    def tables(self) -> list[Table | None]:
        return [None if self._of_words else self.groups.documents, self.dendrogram, self.clusters]

    @cached_property
    def _names(self) -> pa.Array:
        own = self.settings
        if self._of_words:
            return self.count.words[: own.words or (None if own.method in ("graph", "brown") else own.USUAL_WORDS)]
        documents = self.groups.size("document")
        if documents > (limit := MOST_GRAPH_DOCUMENTS if own.method == "graph" else own.MOST_FOR_LINKAGE):
            raise UsageError(
                f"the corpus has {documents:,} documents, and cluster.method={own.method} takes at most {limit:,}: "
                + ("see corpus.document" if own.method == "graph" else "use `graph`, or see corpus.document")
            )
        return pa.array(Documents(self.store.read(self.groups.documents)).names(np.arange(documents)), pa.string())

    def check_size(self) -> None:
        """Refuses too many documents before anything is counted."""
        if not self._of_words:
            len(self._names)

    def _vectors(self) -> similarity.Vectors:
        return self.similar.matrix() if self._of_words else self.terms.document_vectors()

    def _edges(self) -> Flow[pa.Table]:
        """Each item, one of its nearest, and their similarity."""
        names = self._names

        def of_thesaurus(rows: pa.Table) -> pa.Table:
            rows = rows.filter(rows["rank"].to_numpy() <= GRAPH_NEIGHBOURS)
            word, other = (positions_in(rows[name], names) for name in ("word", "neighbour"))
            usable = ((word | other) >= 0) & ~rows["antonym"].fill_null(False).to_numpy()
            return pa.table({"word": word, "other": other, "similarity": rows["similarity"]}).filter(usable)

        if self._of_words:
            return self.store.scan(self.similar.thesaurus).map(of_thesaurus)
        lists = similarity.exact_neighbours(self._vectors(), names, "cosine", GRAPH_NEIGHBOURS)
        return lists.map(lambda rows: rows.select(["word_id", "neighbour_id", "similarity"]))

    def _linkage(self) -> Array:
        size = len(self._names)
        if self.settings.method == "graph":
            graph = self._edges().to_matrix((size, size)).maximum(0)
            return agglomerative.graph_linkage(graph / (graph.max() or 1))
        vectors = self._vectors()
        entries = vectors.entries().map(lambda own: own.filter(own["word"].to_numpy() < size))
        return agglomerative.linkage(entries.to_matrix((size, vectors.attributes)), self.settings.method)

    def classes(self, count: int, words: int) -> Table:
        """Brown's classes of the most frequent words."""

        def make() -> Any:
            labels, tree = brown(bigrams.matrix(self.count)[:words, :words], count)
            return pa.table({"id": np.arange(words), "class_id": labels}), {"tree": tree.tolist()}

        return self.store.table(layouts.CLASSES, [*bigrams.source(self.count), count, words], make)

    @cached_property
    def _brown(self) -> Table:
        return self.classes(self.settings.count or 1000, len(self._names))

    @cached_property
    def dendrogram(self) -> Table | None:
        method, size = self.settings.method, len(self._names)
        if method == "soft" or not size:
            return None
        if method == "brown":
            tree = np.array(self._brown.facts["tree"]).reshape(-1, 4)
            return self.store.table(layouts.DENDROGRAM, [self._brown], lambda: _linkage_rows(tree))
        if self._of_words:
            source = self.similar.thesaurus if method == "graph" else self.similar.associate.associations
        else:
            source = self.groups.occurrences("document")
        return self.store.table(layouts.DENDROGRAM, [source, method, size], lambda: _linkage_rows(self._linkage()))

    def _rows(self, ids: Array, leaves: Array, labels: Array, paths: list[str], shares: Array) -> pa.Table:
        order = np.lexsort((ids, -shares, labels))
        rows = {"cluster": labels, "path": pa.array(paths, pa.string()).take(labels), "item": self._names.take(ids)}
        return pa.table({**rows, "id": ids, "leaf": leaves, "probability": shares}).take(order)

    def _soft(self) -> tuple[pa.Table, dict[str, Any]]:
        associate, size = self.similar.associate, len(self._names)
        attributes, relations = self.store.read(associate.attributes), associate.contexts.facts["relations"]
        commonest = np.argsort(-attributes["count"].to_numpy(), kind="stable")[:SOFT_ATTRIBUTES]
        wanted = pa.array(attribute_keys(attributes, relations)[commonest])

        def entries(rows: pa.Table) -> pa.Table:
            rows = rows.filter(rows["word_id"].to_numpy() < size)
            column = positions_in(pa.array(attribute_keys(rows, relations)), wanted)
            return pa.table({"word": rows["word_id"], "column": column, "count": rows["count"]}).filter(column >= 0)

        counts = self.store.scan(associate.contexts).map(entries).to_matrix((size, len(wanted))).toarray()
        if not len(seen := np.flatnonzero(counts.any(axis=1))):
            return layouts.CLUSTERS.schema.empty_table(), {}
        distributions = counts[seen] / counts[seen].sum(axis=1, keepdims=True)
        shares, paths, beta = soft_clusters(distributions, self.settings.count or min(50, math.ceil(size / 10)))
        shares *= shares >= np.minimum(LEAST_MEMBERSHIP, shares.max(axis=1, keepdims=True))
        (ids, labels), shares = np.nonzero(shares), shares / shares.sum(axis=1, keepdims=True)
        return self._rows(seen[ids], seen[ids], labels, paths, shares[ids, labels].round(6)), {"beta": beta}

    @cached_property
    def clusters(self) -> Table:
        own, size, dendrogram = self.settings, len(self._names), self.dendrogram

        def make() -> Any:
            facts = {"method": own.method, "items": own.items}
            if not size:
                return layouts.CLUSTERS.schema.empty_table(), facts
            if not dendrogram:
                rows, found = self._soft()
                return rows, facts | found
            tree, ids = np.column_stack(columns(self.store.read(dendrogram), "left", "right")), np.arange(size)
            leaves = self.store.read(self._brown)["class_id"].to_numpy() if own.method == "brown" else ids
            usual = math.ceil(size / 5) if self._of_words else math.ceil(math.sqrt(size / 2))
            labels, paths = trees.cut(tree, size if own.method == "brown" else own.count or usual)
            return self._rows(ids, leaves, labels[leaves], paths, np.ones(size)), facts

        source = dendrogram or (self.similar.associate.contexts if size else None)
        return self.store.table(layouts.CLUSTERS, [source, own], make)
