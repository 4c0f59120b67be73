"""A dendrogram small enough to read."""

import heapq
from collections import defaultdict
from itertools import accumulate

import numpy as np
import pyarrow as pa

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.stages.clustering.trees import children_of, leaves_below

MOST_BRANCHES = 40
LABEL_CHARACTERS = 45
WIDTH_INCHES = 9
BRANCHES_PER_INCH = 4.5
DOTS_PER_INCH = 120


def _ancestor_to_show(tree: Array, leaf: int) -> int:
    """Return the lowest node above a leaf that has enough leaves to fill half of the picture."""
    parents = {child: node for node, pair in children_of(tree).items() for child in pair}
    sizes = np.concatenate([np.ones(len(tree) + 1), tree[:, 3]])
    node = leaf
    while node in parents and sizes[node] < MOST_BRANCHES / 2:
        node = parents[node]
    return node


def _nodes_to_open(root: int, children: dict[int, list[int]]) -> set[int]:
    """Return the highest nodes from the root down, as many as there is room for. A higher node has a greater number."""
    opened = set()
    branches = [-root]  # They are negated, since a heap gives its least item first.
    while len(branches) < MOST_BRANCHES and -branches[0] in children:
        node = -heapq.heappop(branches)
        opened.add(node)
        for child in children[node]:
            heapq.heappush(branches, -child)
    return opened


def _label(items: list[str]) -> str:
    """List as many items as fit, documents without their folders, and then how many there are."""
    names = [item.rpartition("/")[2] or item for item in items]
    widths = accumulate(len(name) + len(", ") for name in names)
    fitting = max(1, sum(width <= LABEL_CHARACTERS for width in widths))
    listed = ", ".join(names[:fitting])
    return f"{listed} ({len(names):,})" if len(names) > fitting else listed


def draw(tree: Array, clusters: pa.Table, around: int | None, path: str) -> None:
    """Draw the top of the tree or, `around` a leaf, the smallest part of it that is large enough to show."""
    from matplotlib.figure import Figure  # It is optional, and takes longer to import than a look-up takes.

    children = children_of(tree)
    heights = dict(zip(children, tree[:, 2], strict=True))
    root = 2 * len(tree) if around is None else _ancestor_to_show(tree, around)
    opened = _nodes_to_open(root, children)
    opened_heights = [heights[node] for node in opened] or [0.0]
    left_edge = min(opened_heights) - 0.05 * (np.ptp(opened_heights) or 1)
    items_of_leaf = defaultdict(list)
    for leaf, id, item in zip(*clusters.select(["leaf", "id", "item"]).to_pydict().values(), strict=True):
        items_of_leaf[leaf].append((id, item))

    figure = Figure((WIDTH_INCHES, 1 + (len(opened) + 1) / BRANCHES_PER_INCH), layout="constrained")
    axes = figure.subplots()
    labels = []

    def draw_node(node: int) -> tuple[float, float]:
        """Draw a node and all below it, and return its x and y."""
        if node not in opened:
            members = sorted(member for leaf in leaves_below(node, children) for member in items_of_leaf[leaf])
            labels.append(_label([item for _, item in members]))
            return left_edge, len(labels) - 1
        (upper_x, upper_y), (lower_x, lower_y) = map(draw_node, children[node])
        x = heights[node]
        axes.plot([upper_x, x, x, lower_x], [upper_y, upper_y, lower_y, lower_y], "C0", linewidth=1)
        return x, (upper_y + lower_y) / 2

    draw_node(root)
    axes.set_yticks(range(len(labels)), labels, parse_math=False)
    axes.set(xlabel="height", xlim=(left_edge, None), ylim=(len(labels), -1))
    axes.spines[["top", "right", "left"]].set_visible(False)
    figure.savefig(path, dpi=DOTS_PER_INCH)
