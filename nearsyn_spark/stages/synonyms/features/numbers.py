"""What the features have in common."""

import numpy as np

from nearsyn_spark.numeric.arrays import Array

Features = dict[str, Array]
# These are added before a logarithm is taken, so that values near 0 do not stand far apart.
LEAST_SIMILARITY = 0.01
LEAST_RATE = 0.002
# A rate of meetings is taken as if there were this many more occurrences without any.
PRIOR_OCCURRENCES = 5
MOST_EVIDENCE = 3000  # More occurrences than this make a pair no surer.


def least_and_greatest(name: str, first: Array, second: Array) -> Features:
    """Turn a value for each term of a pair into two features that do not depend on their order."""
    first, second = first.astype(np.float32), second.astype(np.float32)
    return {f"least {name}": np.minimum(first, second), f"greatest {name}": np.maximum(first, second)}


def share_of(part: Array, whole: Array) -> Array:
    return np.divide(part, whole, out=np.zeros(np.shape(part), np.float32), where=whole > 0)


def mean_by(groups: Array, values: Array) -> Array:
    """Give each value the mean of its group."""
    return np.bincount(groups, values)[groups] / np.bincount(groups)[groups]
