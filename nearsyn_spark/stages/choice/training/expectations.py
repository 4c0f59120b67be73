"""What a few contexts of a word lead one to expect of its others, as learnt from many background words.

The default method's training starts from this, so a member with few examples is judged as the words like it would be.
Neither a member's own vector nor its examples play a part here, since both know the held-out examples.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nearsyn_spark.language.stop_words import count_function_words
from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.stages.choice.space import DENSE_FEATURES, MOST_VECTORS, WordSpace
from nearsyn_spark.stages.vectors.svd import unit_rows

BACKGROUND_WORDS = 8000
BACKGROUND_EXAMPLES = 60_000  # Their dense features take 215 MB.
LEAST_EXAMPLES_A_WEIGHT = 10  # With fewer for each dense weight, the maps would be mostly noise.
RIDGE = 1e-3
LEAST_VARIANCE = 1e-9


class Expectations(NamedTuple):
    """Two linear maps: from the mean dense features of a word's contexts to its vector, and from that to weights."""

    usual_features: Array
    features_to_vector: Array
    vector_to_weights: Array

    @staticmethod
    def none(space: WordSpace) -> "Expectations":
        dimensions = space.vectors.shape[1]
        zeros = np.zeros((DENSE_FEATURES * dimensions, dimensions), np.float32)
        return Expectations(zeros[:, 0], zeros, zeros.T)

    def suggest_weights(self, mean_features: Array) -> Array:
        """Return a row of dense weights for each word's row of mean dense features."""
        vectors = unit_rows((mean_features - self.usual_features) @ self.features_to_vector)
        return vectors @ self.vector_to_weights


def pick_background_words(words: int, excluded: Sequence[int]) -> Array:
    """Return the ids of the words to learn from. They lie past the most frequent, evenly by the logarithm of rank."""
    first_id = 3 * count_function_words(words)
    candidates = np.setdiff1d(np.arange(first_id, min(words, MOST_VECTORS)), excluded)
    if not len(candidates):
        return candidates
    ranks = np.geomspace(first_id + 1, first_id + len(candidates), BACKGROUND_WORDS).astype(int)
    return candidates[np.unique(np.maximum(ranks - 1 - first_id, 0))]


def learn_expectations(space: WordSpace, word_ids: Array, contexts: Array) -> Expectations:
    """Learn both maps from examples of many words, with x their dense features and y the words' vectors.

    Let Σ be the covariance of x, plus its mean variance on the diagonal. The vector is a ridge regression on x,
    cov(y, x)·Σ⁻¹·x. The weights are those of linear discriminant analysis, Σ⁻¹·μ, where the word's mean context μ is
    a ridge regression on y.
    """
    x = np.hstack(space.dense_features(space.merge_articles(contexts)))
    y = space.vectors[word_ids]
    examples, width = x.shape
    if examples < LEAST_EXAMPLES_A_WEIGHT * width:
        return Expectations.none(space)
    usual_features = x.mean(axis=0)
    x -= usual_features
    y -= y.mean(axis=0)
    covariance = x.T @ x / examples
    mean_variance = np.trace(covariance) / width + LEAST_VARIANCE
    features_to_vector = np.linalg.solve(covariance + mean_variance * np.eye(width), x.T @ y / examples)
    vector_to_weights = np.linalg.solve(y.T @ y / examples + RIDGE * np.eye(y.shape[1]), features_to_vector.T)
    return Expectations(usual_features, features_to_vector.astype(np.float32), vector_to_weights.astype(np.float32))
