"""Trees of clusters, as SciPy's linkage matrices: row r joins two nodes into node n + r, at a height, with a size."""

import numpy as np

from nearsyn_spark.numeric.arrays import Array


def in_order(left: Array, right: Array, heights: Array) -> Array:
    """The linkage matrix of merges that were made in another order than by height, children first."""
    leaves = len(left) + 1
    highest, sizes = [-np.inf] * leaves, [1] * leaves
    for first, second, height in zip(left.tolist(), right.tolist(), heights.tolist(), strict=True):
        highest.append(max(height, highest[first], highest[second]))  # Rounding must not put a parent first.
        sizes.append(sizes[first] + sizes[second])
    order = np.argsort(highest[leaves:], kind="stable")
    renamed = np.concatenate([np.arange(leaves), leaves + np.argsort(order)])
    children = np.sort([renamed[left], renamed[right]], axis=0)
    return np.column_stack([*children, highest[leaves:], sizes[leaves:]])[order]


def cut(tree: Array, clusters: int) -> tuple[Array, list[str]]:
    """Undo the last merges. Gives each leaf's cluster, and each cluster's path from the root as bits, in order."""
    leaves = len(tree) + 1
    first_undone, children = 2 * leaves - min(clusters, leaves), tree[:, :2].astype(int).tolist()
    labels, paths, waiting = np.zeros(leaves, np.int32), list[str](), [(2 * leaves - 2, "")]
    while waiting:
        node, path = waiting.pop()
        if node >= first_undone:
            waiting += [(children[node - leaves][1], path + "1"), (children[node - leaves][0], path + "0")]
            continue
        below = [node]
        for own in below:
            below += children[own - leaves] if own >= leaves else []
        labels[[own for own in below if own < leaves]] = len(paths)
        paths.append(path or "0")
    return labels, paths
