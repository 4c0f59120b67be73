"""Bottom-up clustering: of a few thousand vectors by any linkage, or of a whole neighbour graph by average linkage."""

import numpy as np
from scipy import sparse
from scipy.cluster import hierarchy

from nearsyn_spark.numeric.arrays import Array, run_starts
from nearsyn_spark.stages.clustering.trees import in_order

LINKAGES = "single", "complete", "average", "centroid", "ward"
DENSE_SHARE, COLUMNS_AT_A_TIME, ROWS_AT_A_TIME = 1 / 25, 1024, 512


def cosine_distances(vectors: sparse.csr_array) -> Array:
    """Condensed, as SciPy wants them. Columns that many rows share go through BLAS, and the rest stay sparse."""
    size, lengths = vectors.shape[0], np.sqrt(vectors.power(2).sum(axis=1))
    by_column = (sparse.diags_array(1 / np.maximum(lengths, 1e-300)) @ vectors).tocsc()
    is_dense = np.diff(by_column.indptr) > DENSE_SHARE * size
    head, tail = by_column[:, is_dense], by_column[:, ~is_dense].tocsr()
    starts, transposed = range(0, size, ROWS_AT_A_TIME), tail.T.tocsr()
    strips = [(tail[start : start + ROWS_AT_A_TIME] @ transposed)[:, start:].toarray() for start in starts]
    for first in range(0, head.shape[1], COLUMNS_AT_A_TIME):
        dense = head[:, first : first + COLUMNS_AT_A_TIME].toarray(order="C")
        for start, strip in zip(starts, strips, strict=True):
            strip += dense[start : start + ROWS_AT_A_TIME] @ dense[start:].T
    cosines = np.concatenate([row[at + 1 :] for strip in strips for at, row in enumerate(strip)])
    # Rounded, so that ties fall the same way on every CPU.
    return np.subtract(1, cosines, out=cosines).clip(0, out=cosines).round(11, out=cosines)


def linkage(vectors: sparse.csr_array, method: str) -> Array:
    """By 1 − cosine; centroid and Ward linkage need Euclidean distance, taken between vectors of unit length."""
    if vectors.shape[0] < 2:
        return np.zeros((0, 4))
    distances = cosine_distances(vectors)
    if method in ("centroid", "ward"):
        np.sqrt(2 * distances, out=distances)
    return hierarchy.linkage(distances, method)


def _mutually_nearest(sums: sparse.csr_array, sizes: Array) -> tuple[Array, Array, Array]:
    rows = np.repeat(np.arange(len(sizes)), np.diff(sums.indptr))
    means, starts = sums.data / (sizes[rows] * sizes[sums.indices]), run_starts(rows)
    best, nearest = np.zeros(len(sizes)), np.full(len(sizes), len(sizes))
    best[rows[starts]] = np.maximum.reduceat(means, starts)
    nearest[rows[starts]] = np.minimum.reduceat(np.where(means == best[rows], sums.indices, len(sizes)), starts)
    first = np.flatnonzero((np.arange(len(sizes)) < nearest) & (nearest < len(sizes)))
    first = first[nearest[nearest[first]] == first]
    return first, nearest[first], best[first]


def graph_linkage(similarities: sparse.csr_array) -> Array:
    """Average linkage by 1 − similarity, where similarities are in [0, 1] and an absent one is 0.

    Two clusters that are each other's nearest stay so until they merge, so each round merges all such pairs.
    """
    leaves = similarities.shape[0]
    # Whole numbers add up the same in any order, which keeps the matrix exactly symmetric.
    sums = ((similarities + similarities.T) * 2.0**23).rint().tocoo()
    nodes, sizes, merges = np.arange(leaves), np.ones(leaves), [np.zeros((3, 0))]
    while len(nodes) > 1:
        apart = sums.row != sums.col
        summed = sparse.csr_array((sums.data[apart], (sums.row[apart], sums.col[apart])), (len(nodes),) * 2)
        if summed.nnz:
            first, second, means = _mutually_nearest(summed, sizes)
        else:
            first = np.arange(0, len(nodes) - 1, 2)
            second, means = first + 1, np.zeros(len(first))
        merges.append(np.array([nodes[first], nodes[second], 1 - means / 2.0**24]))
        nodes[first] = 2 * leaves - len(nodes) + np.arange(len(first))
        stays = np.isin(np.arange(len(nodes)), second, invert=True)
        renamed = np.cumsum(stays, dtype=np.int32) - 1
        renamed[second] = renamed[first]
        nodes, sizes, sums = nodes[stays], np.bincount(renamed, sizes), summed.tocoo()
        sums = sparse.coo_array((sums.data, (renamed[sums.row], renamed[sums.col])), (len(nodes),) * 2)
    left, right, heights = np.hstack(merges)
    return in_order(left.astype(int), right.astype(int), heights)
