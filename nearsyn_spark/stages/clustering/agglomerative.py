"""Bottom-up clustering: of a few thousand vectors by any linkage, or of a whole neighbour graph by average linkage."""

import numpy as np
import scipy  # It loads `cluster` on first use, which spares every job that has no need of it.
from scipy import sparse

from nearsyn_spark.numeric.arrays import Array, run_starts
from nearsyn_spark.stages.clustering.trees import in_order

DENSE_FRACTION = 1 / 25  # A column that more of the rows have is quicker through BLAS.
COLUMNS_AT_A_TIME = 1024
ROWS_AT_A_TIME = 512
DISTANCE_DECIMALS = 11  # Rounding makes ties fall the same way on every processor.
LEAST_LENGTH = 1e-300  # An empty vector stays empty when it is divided by this.
# Similarities become whole numbers of this many to 1. Those add up the same in any order, so sums stay symmetric.
SIMILARITY_SCALE = 2.0**24


def cosine_distances(vectors: sparse.csr_array) -> Array:
    """Return 1 − cosine for each pair of rows, condensed as SciPy wants them."""
    size = vectors.shape[0]
    lengths = np.sqrt(vectors.power(2).sum(axis=1))
    unit_vectors = (sparse.diags_array(1 / np.maximum(lengths, LEAST_LENGTH)) @ vectors).tocsc()
    is_common = np.diff(unit_vectors.indptr) > DENSE_FRACTION * size
    common_columns = unit_vectors[:, is_common]
    rare_columns = unit_vectors[:, ~is_common].tocsr()

    # A strip holds the cosines of some rows with themselves and with all later rows.
    starts = range(0, size, ROWS_AT_A_TIME)
    rare_transposed = rare_columns.T.tocsr()
    strips = [(rare_columns[start : start + ROWS_AT_A_TIME] @ rare_transposed)[:, start:].toarray() for start in starts]
    for first_column in range(0, common_columns.shape[1], COLUMNS_AT_A_TIME):
        dense = common_columns[:, first_column : first_column + COLUMNS_AT_A_TIME].toarray(order="C")
        for start, strip in zip(starts, strips, strict=True):
            strip += dense[start : start + ROWS_AT_A_TIME] @ dense[start:].T

    cosines = np.concatenate([row[diagonal + 1 :] for strip in strips for diagonal, row in enumerate(strip)])
    distances = np.subtract(1, cosines, out=cosines)
    distances.clip(0, out=distances)
    return distances.round(DISTANCE_DECIMALS, out=distances)


def linkage(vectors: sparse.csr_array, method: str) -> Array:
    """Cluster by 1 − cosine. Centroid and Ward linkage need Euclidean distance, and get that of unit vectors."""
    if vectors.shape[0] < 2:
        return np.zeros((0, 4))
    distances = cosine_distances(vectors)
    if method in ("centroid", "ward"):
        np.sqrt(2 * distances, out=distances)
    return scipy.cluster.hierarchy.linkage(distances, method)


def _mutually_nearest(sums: sparse.csr_array, sizes: Array) -> tuple[Array, Array, Array]:
    """Return the pairs of clusters that are each other's nearest, the lower number first, and their mean similarity."""
    clusters = np.arange(len(sizes))
    nobody = len(sizes)
    rows = np.repeat(clusters, np.diff(sums.indptr))
    means = sums.data / (sizes[rows] * sizes[sums.indices])
    starts = run_starts(rows)
    best_means = np.zeros(len(sizes))
    best_means[rows[starts]] = np.maximum.reduceat(means, starts)
    nearest = np.full(len(sizes), nobody)  # Of equals, it is the one with the lowest number.
    nearest[rows[starts]] = np.minimum.reduceat(np.where(means == best_means[rows], sums.indices, nobody), starts)
    first = np.flatnonzero((clusters < nearest) & (nearest != nobody))
    first = first[nearest[nearest[first]] == first]
    return first, nearest[first], best_means[first]


def _sum_between_clusters(links: sparse.csr_array, cluster_of: Array, clusters: int) -> sparse.csr_array:
    """Add up the links between each two clusters, leaving out those within one."""
    entries = links.tocoo()
    rows = cluster_of[entries.row]
    columns = cluster_of[entries.col]
    apart = rows != columns
    return sparse.csr_array((entries.data[apart], (rows[apart], columns[apart])), (clusters, clusters))


def graph_linkage(similarities: sparse.csr_array) -> Array:
    """Cluster by average linkage on 1 − similarity, where similarities are in [0, 1] and an absent one is 0.

    Two clusters that are each other's nearest stay so until they merge, so each round merges all such pairs.
    """
    leaves = similarities.shape[0]
    links = ((similarities + similarities.T) * (SIMILARITY_SCALE / 2)).rint()
    sums = _sum_between_clusters(links, np.arange(leaves, dtype=np.int32), leaves)
    nodes = np.arange(leaves)  # each cluster's node in the tree
    sizes = np.ones(leaves)
    merges = [np.zeros((3, 0))]
    while len(nodes) > 1:
        if sums.nnz:
            first, second, means = _mutually_nearest(sums, sizes)
        else:  # No two clusters are linked any more, so they are paired in order.
            first = np.arange(0, len(nodes) - 1, 2)
            second = first + 1
            means = np.zeros(len(first))
        merges.append(np.array([nodes[first], nodes[second], 1 - means / SIMILARITY_SCALE]))
        next_node = 2 * leaves - len(nodes)
        nodes[first] = next_node + np.arange(len(first))

        stays = np.isin(np.arange(len(nodes)), second, invert=True)
        new_numbers = np.cumsum(stays, dtype=np.int32) - 1
        new_numbers[second] = new_numbers[first]
        nodes = nodes[stays]
        sizes = np.bincount(new_numbers, sizes)
        sums = _sum_between_clusters(sums, new_numbers, len(nodes))
    left, right, heights = np.hstack(merges)
    return in_order(left.astype(int), right.astype(int), heights)
