"""The cosine classifier of Yu, Shih, Lai, Yeh and Wu (2010): a column of word weights for each near-synonym."""

import numpy as np
from scipy import sparse

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.stages.choice.features import ABSENT
from nearsyn_spark.stages.choice.model import KEYS, Model
from nearsyn_spark.stages.choice.training import Training


def present_words(keys: Array) -> tuple[Array, sparse.csr_array]:
    """The distinct keys, and a matrix with 1 where an example has one."""
    present = keys != ABSENT
    features, places = np.unique(keys[present], return_inverse=True)
    bounds = np.append(0, present.sum(axis=1).cumsum())
    return features, sparse.csr_array((np.ones(len(places)), places, bounds), (len(keys), len(features)))


def initial_matrix(present: sparse.csr_array, labels: Array, weights: Array, classes: int) -> Array:
    """Each word's share of each class's context words, scaled to sum to 1 over the classes."""
    counts = present.T @ (np.eye(classes)[labels] * weights[:, None])
    shares = counts / np.maximum(counts.sum(axis=0), np.finfo(float).tiny)
    return shares / np.maximum(shares.sum(axis=1, keepdims=True), np.finfo(float).tiny)


def unit_columns(matrix: Array) -> Array:
    return matrix / np.maximum(np.linalg.norm(matrix, axis=0), np.finfo(float).tiny)


def fit(training: Training) -> Model:
    examples = training.base_forms
    features, present = present_words(KEYS["cosine"](examples.contexts, training.background.space))
    return Model(
        "cosine", features, unit_columns(initial_matrix(present, examples.members, examples.weights, training.members))
    )
