"""What the corpus leads one to expect of a word's contexts, from its vector alone.

The default method's training starts from this, so a member with few examples is judged as the words like it would be.
"""

import numpy as np

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.stages.choice.space import WordSpace

LEAST_EXAMPLES_A_WEIGHT = 10  # With fewer for each dense weight, the map would be mostly noise.
RIDGE = 1e-3
LEAST_VARIANCE = 1e-9


def learn_expectations(space: WordSpace, word_ids: Array, contexts: Array) -> Array:
    """Return the map from a word's vector to the dense weights that suit it, given examples of many words.

    It is linear discriminant analysis, weights = Σ⁻¹·μ. Σ is the covariance of the contexts' dense features, plus
    their mean variance on the diagonal. A word's mean context μ is predicted from its vector by ridge regression.
    """
    x = np.hstack(space.dense_features(space.merge_articles(contexts)))
    y = space.vectors[word_ids]
    examples, width = x.shape
    dimensions = y.shape[1]
    if examples < LEAST_EXAMPLES_A_WEIGHT * width:
        return np.zeros((dimensions, width), np.float32)
    x -= x.mean(axis=0)
    y -= y.mean(axis=0)
    vector_to_mean = np.linalg.solve(y.T @ y / examples + RIDGE * np.eye(dimensions), y.T @ x / examples)
    covariance = x.T @ x / examples
    mean_variance = np.trace(covariance) / width + LEAST_VARIANCE
    shrunk_covariance = covariance + mean_variance * np.eye(width)
    return np.linalg.solve(shrunk_covariance, vector_to_mean.T).T.astype(np.float32)
