"""The cosine classifier of Yu, Shih, Lai, Yeh and Wu (2010): a column of word weights for each near-synonym."""

import numpy as np
from scipy import sparse

from nearsyn_spark.arrays import Array


def present_words(contexts: Array, features: Array) -> sparse.csr_array:
    """1 where a context holds a feature. `features` is sorted."""
    place = np.searchsorted(features, contexts)
    example, slot = np.nonzero(np.append(features, np.iinfo(np.int32).max)[place] == contexts)
    counts = sparse.csr_array((np.ones(len(example)), (example, place[example, slot])), (len(contexts), len(features)))
    return counts.sign()


def initial_matrix(present: sparse.csr_array, labels: Array, weights: Array, classes: int) -> Array:
    """Each word's share of each class's context words, scaled to sum to 1 over the classes."""
    counts = present.T @ (np.eye(classes)[labels] * weights[:, None])
    shares = counts / np.maximum(counts.sum(axis=0), np.finfo(float).tiny)
    return shares / np.maximum(shares.sum(axis=1, keepdims=True), np.finfo(float).tiny)


def cosines(present: sparse.csr_array, matrix: Array) -> Array:
    lengths = np.sqrt(present.sum(axis=1))[:, None] * np.linalg.norm(matrix, axis=0)
    return present @ matrix / np.maximum(lengths, np.finfo(float).tiny)
