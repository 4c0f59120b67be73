"""A dendrogram small enough to read."""

import heapq
from collections import defaultdict
from itertools import accumulate

import numpy as np
import pyarrow as pa

from nearsyn_spark.numeric.arrays import Array

BRANCHES, LABEL_CHARACTERS = 40, 45


def draw(tree: Array, clusters: pa.Table, around: int | None, path: str) -> None:
    """The top of the tree or, `around` a leaf, the smallest part of it that is large enough to show."""
    from matplotlib.figure import Figure

    leaves, children = len(tree) + 1, tree[:, :2].astype(int).tolist()
    root, parents = 2 * leaves - 2, {child: leaves + row for row, own in enumerate(children) for child in own}
    if around is not None:
        root = around
        while root in parents and (root < leaves or tree[root - leaves, 3] < BRANCHES / 2):
            root = parents[root]
    waiting, opened = [-root], set()
    while len(waiting) < BRANCHES and -waiting[0] >= leaves:
        opened.add(node := -heapq.heappop(waiting))
        for child in children[node - leaves]:
            heapq.heappush(waiting, -child)
    items = defaultdict(list)
    for leaf, id, item in zip(*clusters.select(["leaf", "id", "item"]).to_pydict().values(), strict=True):
        items[leaf].append((id, item))

    figure, labels = Figure((9, 1 + len(waiting) / 4.5), layout="constrained"), []
    axes = figure.subplots()

    def placed(node: int) -> tuple[float, float]:
        if node not in opened:
            below = [node]
            for own in below:
                below += children[own - leaves] if own >= leaves else []
            names = [
                name.rpartition("/")[2] or name for _, name in sorted(item for own in below for item in items[own])
            ]
            fitting = max(1, sum(own <= LABEL_CHARACTERS for own in accumulate(len(name) + 2 for name in names[:20])))
            labels.append(", ".join(names[:fitting]) + f" ({len(names):,})" * (len(names) > fitting))
            return floor, len(labels) - 1
        (left, upper), (right, lower) = map(placed, children[node - leaves])
        height = tree[node - leaves, 2]
        axes.plot([left, height, height, right], [upper, upper, lower, lower], "C0", linewidth=1)
        return height, (upper + lower) / 2

    heights = tree[np.array(sorted(opened), int) - leaves, 2] if opened else np.zeros(1)
    floor = heights.min() - 0.05 * (np.ptp(heights) or 1)
    placed(root)
    axes.set_yticks(range(len(labels)), labels, parse_math=False)
    axes.set(xlabel="height", xlim=(floor, None), ylim=(len(labels), -1))
    axes.spines[["top", "right", "left"]].set_visible(False)
    figure.savefig(path, dpi=120)
