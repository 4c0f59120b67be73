"""The `cluster` stage. Workers pick out the rows that are needed, and the driver clusters them."""

import math
from collections.abc import Sized

import numpy as np
import pyarrow as pa
from scipy import sparse

from nearsyn_spark.corpus.documents import Documents
from nearsyn_spark.errors import UsageError
from nearsyn_spark.numeric.arrays import Array, columns, positions_in
from nearsyn_spark.settings.sections import ClusterSettings
from nearsyn_spark.stages.association.build.weighing import weigh_groups
from nearsyn_spark.stages.association.contexts import attribute_keys
from nearsyn_spark.stages.association.measures import ppmi
from nearsyn_spark.stages.association.tables import Associations, Contexts
from nearsyn_spark.stages.clustering import agglomerative, trees
from nearsyn_spark.stages.clustering.brown import brown
from nearsyn_spark.stages.clustering.soft import soft_clusters
from nearsyn_spark.stages.clustering.tables import Classes, ClassFacts, ClusterFacts, Clusters
from nearsyn_spark.stages.counts.build.bigrams import read_bigrams
from nearsyn_spark.stages.counts.tables import Cooccurrence, Occurrences, Vocabulary
from nearsyn_spark.stages.nodes import Built, Option, argument, check, derived, setting, switch, table, value
from nearsyn_spark.stages.similarity.build.neighbours import Search, find_neighbours
from nearsyn_spark.stages.similarity.build.weights import Weights
from nearsyn_spark.stages.tables import BuiltTable
from nearsyn_spark.store import layouts
from nearsyn_spark.store.scratch import Scratch

GRAPH_NEIGHBOURS = 20
MOST_GRAPH_DOCUMENTS = 200_000
USUAL_BROWN_CLASSES = 1000
WORDS_PER_CLUSTER = 5
SOFT_ATTRIBUTES = 2000
USUAL_SOFT_CLUSTERS = 50
WORDS_PER_SOFT_CLUSTER = 10
LEAST_MEMBERSHIP = 0.01
MEMBERSHIP_DECIMALS = 6


@argument
def cluster_items(settings: ClusterSettings) -> str:
    settings.check()
    return settings.items


@switch
def documents_to_cluster(cluster_items: str, document_groups: Option) -> Option | None:
    return document_groups if cluster_items == "documents" else None


@check
def documents_within_limit(documents_to_cluster: Sized | None, settings: ClusterSettings) -> None:
    count = len(documents_to_cluster or ())
    limit = MOST_GRAPH_DOCUMENTS if settings.method == "graph" else settings.MOST_FOR_LINKAGE
    if count > limit:
        advice = "see corpus.document" if settings.method == "graph" else "use `graph`, or see corpus.document"
        raise UsageError(
            f"the corpus has {count:,} documents, and cluster.method={settings.method} takes at most {limit:,}: "
            + advice
        )


@switch
def clustered_documents(cluster_items: str, documents: Option) -> Option | None:
    return documents if cluster_items == "documents" else None


@value
def item_count(vocabulary: Vocabulary, documents_to_cluster: Sized | None, settings: ClusterSettings) -> int:
    """How many documents, or how many of the most frequent words, are clustered."""
    if documents_to_cluster is not None:
        return len(documents_to_cluster)
    usual = vocabulary.rows if settings.method in ("graph", "brown") else settings.USUAL_WORDS
    return min(vocabulary.rows, settings.words or usual)


@derived
def item_names(vocabulary: Vocabulary, clustered_documents: BuiltTable | None, item_count: int) -> pa.Array:
    if clustered_documents is None:
        return vocabulary.words[:item_count]
    return pa.array(Documents(clustered_documents.read()).names(np.arange(item_count)), pa.string())


@derived
def word_weights(associations: Associations) -> Weights:
    return Weights.of(associations)


@derived
def document_weights(document_occurrences: Occurrences, vocabulary: Vocabulary) -> Weights:
    """Positive PMI keeps a document's own words, and drops those that all documents have."""
    rows = weigh_groups(document_occurrences, vocabulary.rows, ppmi)
    return Weights(rows, document_occurrences.rows, ["group"], vocabulary.rows)


@switch
def item_weights(cluster_items: str, word_weights: Option, document_weights: Option) -> Option:
    return word_weights if cluster_items == "words" else document_weights


@table(layouts.DENDROGRAM)
def linkage_tree(item_weights: Weights, item_count: int, method: str = setting("cluster.method")) -> pa.Table:
    entries = item_weights.entries().map(lambda rows: rows.filter(rows["word"].to_numpy() < item_count))
    return _tree_rows(agglomerative.linkage(entries.to_matrix((item_count, item_weights.attributes)), method))


@table(layouts.DENDROGRAM)
def word_graph_tree(thesaurus: BuiltTable, item_names: pa.Array) -> pa.Table:
    lists = thesaurus.scan()
    names = lists.cluster.broadcast(item_names)

    def edges(rows: pa.Table) -> pa.Table:
        rows = rows.filter(rows["rank"].to_numpy() <= GRAPH_NEIGHBOURS)
        word = positions_in(rows["word"], names.value)
        neighbour = positions_in(rows["neighbour"], names.value)
        is_usable = (word >= 0) & (neighbour >= 0) & ~rows["antonym"].fill_null(False).to_numpy()
        return pa.table({"word": word, "neighbour": neighbour, "similarity": rows["similarity"]}).filter(is_usable)

    return _graph_tree_rows(lists.map(edges).to_matrix((len(item_names), len(item_names))))


@table(layouts.DENDROGRAM)
def document_graph_tree(document_weights: Weights, item_names: pa.Array, scratch: Scratch | None) -> pa.Table:
    lists = find_neighbours(document_weights, item_names, Search.exact("cosine", GRAPH_NEIGHBOURS), scratch)
    edges = lists.map(lambda rows: rows.select(["word_id", "neighbour_id", "similarity"]))
    return _graph_tree_rows(edges.to_matrix((len(item_names), len(item_names))))


@value
def class_count(count: int = setting("cluster.count")) -> int:
    return count or USUAL_BROWN_CLASSES


@table(Classes)
def classes(
    relation_pairs: Cooccurrence, item_count: int, class_count: int, relation: str = setting("estimate.relation")
) -> Built:
    bigrams, _ = read_bigrams(relation_pairs, relation)
    labels, tree = brown(bigrams[:item_count, :item_count], class_count)
    return Built(pa.table({"id": np.arange(item_count), "class_id": labels}), ClassFacts(tree.tolist()))


@table(layouts.DENDROGRAM)
def brown_tree(classes: Classes) -> pa.Table:
    return _tree_rows(np.array(classes.facts.tree))


@switch
def dendrogram(
    settings: ClusterSettings,
    item_count: int,
    brown_tree: Option,
    word_graph_tree: Option,
    document_graph_tree: Option,
    linkage_tree: Option,
) -> Option | None:
    if settings.method == "soft" or not item_count:
        return None
    if settings.method == "graph":
        return word_graph_tree if settings.items == "words" else document_graph_tree
    return brown_tree if settings.method == "brown" else linkage_tree


@switch
def leaf_classes(classes: Option, method: str = setting("cluster.method")) -> Option | None:
    return classes if method == "brown" else None


@table(Clusters)
def tree_clusters(
    dendrogram: BuiltTable, leaf_classes: Classes | None, item_names: pa.Array, settings: ClusterSettings
) -> Built:
    """A cut of the tree. The leaves of Brown's tree are classes, and each of those is a cluster."""
    ids = np.arange(len(item_names))
    if leaf_classes:
        leaves = leaf_classes.read()["class_id"].to_numpy()
        count = len(ids)
    else:
        leaves = ids
        usual = len(ids) / WORDS_PER_CLUSTER if settings.items == "words" else math.sqrt(len(ids) / 2)
        count = settings.count or math.ceil(usual)
    labels, paths = trees.cut(np.column_stack(columns(dendrogram.read(), "left", "right")), count)
    rows = _cluster_rows(item_names, ids, leaves, labels[leaves], paths, np.ones(len(ids)))
    return Built(rows, ClusterFacts(settings.method, settings.items))


@table(Clusters)
def word_soft_clusters(
    contexts: Contexts, attributes: BuiltTable, item_names: pa.Array, count: int = setting("cluster.count")
) -> Built:
    counts = _counts_of_common_attributes(contexts, attributes.read(), len(item_names))
    seen = np.flatnonzero(counts.any(axis=1))
    if not len(seen):
        return Built(layouts.CLUSTERS.schema.empty_table(), ClusterFacts("soft", "words"))
    distributions = counts[seen] / counts[seen].sum(axis=1, keepdims=True)
    count = count or min(USUAL_SOFT_CLUSTERS, math.ceil(len(item_names) / WORDS_PER_SOFT_CLUSTER))
    memberships, paths, beta = soft_clusters(distributions, count)
    memberships *= memberships >= np.minimum(LEAST_MEMBERSHIP, memberships.max(axis=1, keepdims=True))
    memberships /= memberships.sum(axis=1, keepdims=True)
    places, labels = np.nonzero(memberships)
    probabilities = memberships[places, labels].round(MEMBERSHIP_DECIMALS)
    rows = _cluster_rows(item_names, seen[places], seen[places], labels, paths, probabilities)
    return Built(rows, ClusterFacts("soft", "words", beta))


@table(Clusters)
def no_clusters(settings: ClusterSettings) -> Built:
    return Built(layouts.CLUSTERS.schema.empty_table(), ClusterFacts(settings.method, settings.items))


@switch
def clusters(
    item_count: int,
    no_clusters: Option,
    word_soft_clusters: Option,
    tree_clusters: Option,
    method: str = setting("cluster.method"),
) -> Option:
    if not item_count:
        return no_clusters
    return word_soft_clusters if method == "soft" else tree_clusters


def _tree_rows(tree: Array) -> pa.Table:
    names = layouts.DENDROGRAM.schema.names
    return pa.table(list(tree.reshape(-1, len(names)).T), names)


def _graph_tree_rows(similarities: sparse.csr_array) -> pa.Table:
    positive = similarities.maximum(0)
    return _tree_rows(agglomerative.graph_linkage(positive / (positive.max() or 1)))


def _cluster_rows(
    names: pa.Array, ids: Array, leaves: Array, labels: Array, paths: list[str], probabilities: Array
) -> pa.Table:
    """Each cluster's surest members come first, and then its most frequent."""
    rows = {
        "cluster": labels,
        "path": pa.array(paths, pa.string()).take(labels),
        "item": names.take(ids),
        "id": ids,
        "leaf": leaves,
        "probability": probabilities,
    }
    return pa.table(rows).take(np.lexsort((ids, -probabilities, labels)))


def _counts_of_common_attributes(contexts: Contexts, attributes: pa.Table, words: int) -> Array:
    """A dense matrix of the first `words` words by the commonest attributes."""
    relations = contexts.facts.relations
    commonest = np.argsort(-attributes["count"].to_numpy(), kind="stable")[:SOFT_ATTRIBUTES]
    wanted = pa.array(attribute_keys(attributes, relations)[commonest])

    def entries(rows: pa.Table) -> pa.Table:
        rows = rows.filter(rows["word_id"].to_numpy() < words)
        column = positions_in(pa.array(attribute_keys(rows, relations)), wanted)
        return pa.table({"word": rows["word_id"], "column": column, "count": rows["count"]}).filter(column >= 0)

    return contexts.scan().map(entries).to_matrix((words, len(wanted))).toarray()
