"""Boosted decision trees over the features of a pair. scripts/train_synonyms.py makes them."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files

import msgspec
import numpy as np

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.numeric.jit import kernel

PAIRS_AT_A_TIME = 1024  # Their features stay in the processor's cache while every tree reads them.


class Forest(msgspec.Struct):
    """Each tree is full and has a row in each list. Node n has the children 2n + 1 and 2n + 2, and leaves come last."""

    features: list[str]
    tested: list[list[int]]  # the number of the feature that each node tests
    thresholds: list[list[float]]  # A pair goes to the second child if its feature is greater than this.
    leaves: list[list[float]]  # log odds, to be added up

    def log_odds(self, features: Mapping[str, Array]) -> Array:
        trees = np.array(self.tested, np.uint16), np.array(self.thresholds, np.float32), np.array(self.leaves)
        results = np.zeros(len(features[self.features[0]]))
        for start in range(0, len(results), PAIRS_AT_A_TIME):
            batch = slice(start, start + PAIRS_AT_A_TIME)
            results[batch] = _add_leaves(
                np.array([features[name][batch] for name in self.features], np.float32), *trees
            )
        return results


@kernel
def _add_leaves(values: Array, tested: Array, thresholds: Array, leaves: Array) -> Array:
    """`values` has a row for each feature. All pairs go down a level together, so that no step waits for the last."""
    trees, inner_nodes = tested.shape
    sums = np.zeros(values.shape[1])
    nodes = np.zeros(len(sums), np.uint32)
    for tree in range(trees):
        nodes[:] = 0
        while nodes[0] < inner_nodes:
            for pair in range(len(sums)):
                node = nodes[pair]
                nodes[pair] = 2 * node + 1 + (values[tested[tree, node], pair] > thresholds[tree, node])
        for pair in range(len(sums)):
            sums[pair] += leaves[tree, nodes[pair] - inner_nodes]
    return sums


@cache
def load_forest() -> Forest:
    return msgspec.json.decode(files(__package__).joinpath("forest.json").read_bytes(), type=Forest)
