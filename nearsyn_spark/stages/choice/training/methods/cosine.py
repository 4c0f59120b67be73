"""The cosine classifier of Yu, Shih, Lai, Yeh and Wu (2010): a column of word weights for each near-synonym."""

import numpy as np
from scipy import sparse

from nearsyn_spark.numeric.arrays import Array, offsets_of
from nearsyn_spark.settings.methods import METHODS
from nearsyn_spark.stages.choice import features
from nearsyn_spark.stages.choice.model import Model
from nearsyn_spark.stages.choice.training.inputs import Training

_LEAST_DIVISOR = np.finfo(float).tiny


def find_present_words(contexts: Array, method: str) -> tuple[Array, sparse.csr_array]:
    """Return the distinct keys that a method reads, and a matrix of examples × keys with 1 where one is present."""
    keys = features.method_keys(contexts, METHODS[method])
    is_present = keys != features.ABSENT
    distinct, places = np.unique(keys[is_present], return_inverse=True)
    offsets = offsets_of(is_present.sum(axis=1))
    return distinct, sparse.csr_array((np.ones(len(places)), places, offsets), (len(keys), len(distinct)))


def weigh_words(present: sparse.csr_array, answers: Array, weights: Array, members: int) -> Array:
    """Return each word's fraction of each member's context words, scaled to sum to 1 over the members."""
    counts = present.T @ (np.eye(members)[answers] * weights[:, None])
    fractions = counts / np.maximum(counts.sum(axis=0), _LEAST_DIVISOR)
    return fractions / np.maximum(fractions.sum(axis=1, keepdims=True), _LEAST_DIVISOR)


def normalise_columns(matrix: Array) -> Array:
    return matrix / np.maximum(np.linalg.norm(matrix, axis=0), _LEAST_DIVISOR)


def fit(training: Training) -> Model:
    examples = training.base_forms
    keys, present = find_present_words(examples.contexts, "cosine")
    matrix = weigh_words(present, examples.members, examples.weights, training.members)
    return Model("cosine", keys, normalise_columns(matrix))
