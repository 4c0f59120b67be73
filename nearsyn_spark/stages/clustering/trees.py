"""Trees of clusters, as SciPy's linkage matrices: row r joins two nodes into node n + r, at a height, with a size."""

import numpy as np

from nearsyn_spark.numeric.arrays import Array


def in_order(left: Array, right: Array, heights: Array) -> Array:
    """Return the linkage matrix of merges that were made children first, but not in order of height."""
    leaves = len(left) + 1
    node_heights = [-np.inf] * leaves
    node_sizes = [1] * leaves
    for first, second, height in zip(left.tolist(), right.tolist(), heights.tolist(), strict=True):
        # Rounding must not put a parent before its child.
        node_heights.append(max(height, node_heights[first], node_heights[second]))
        node_sizes.append(node_sizes[first] + node_sizes[second])
    order = np.argsort(node_heights[leaves:], kind="stable")
    new_numbers = np.concatenate([np.arange(leaves), leaves + np.argsort(order)])
    children = np.sort([new_numbers[left], new_numbers[right]], axis=0)
    return np.column_stack([*children, node_heights[leaves:], node_sizes[leaves:]])[order]


def children_of(tree: Array) -> dict[int, list[int]]:
    """Return the two children of each node that is not a leaf."""
    return dict(enumerate(tree[:, :2].astype(int).tolist(), start=len(tree) + 1))


def leaves_below(node: int, children: dict[int, list[int]]) -> list[int]:
    leaves = []
    unvisited = [node]
    while unvisited:
        node = unvisited.pop()
        if node in children:
            unvisited += children[node]
        else:
            leaves.append(node)
    return leaves


def cut(tree: Array, clusters: int) -> tuple[Array, list[str]]:
    """Undo the last merges. Return each leaf's cluster, and each cluster's path from the root as bits, in order."""
    leaves = len(tree) + 1
    root = 2 * leaves - 2
    first_undone = 2 * leaves - min(clusters, leaves)
    children = children_of(tree)
    labels = np.zeros(leaves, np.int32)
    paths: list[str] = []
    unvisited = [(root, "")]
    while unvisited:
        node, path = unvisited.pop()
        if node >= first_undone:
            left, right = children[node]
            unvisited += [(right, path + "1"), (left, path + "0")]
        else:
            labels[leaves_below(node, children)] = len(paths)
            paths.append(path or "0")
    return labels, paths
