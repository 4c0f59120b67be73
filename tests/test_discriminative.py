import math

import numpy as np
import pytest

from nearsyn_spark.choice.cosine import cosines, initial_matrix, present_words
from nearsyn_spark.choice.discriminative import descend


def step_by_formula(matrix, x, k, epsilon, gamma, eta):
    g = x @ matrix / (np.linalg.norm(x) * np.linalg.norm(matrix, axis=0))
    rivals = [j for j in range(len(g)) if j != k]
    if math.isinf(eta):
        mean, pulls = max(g[rivals]), {max(rivals, key=lambda j: g[j]): 1}
    else:
        mean = np.mean(g[rivals] ** eta) ** (1 / eta)
        pulls = {j: mean * g[j] ** (eta - 1) / sum(g[rivals] ** eta) for j in rivals}
    loss = 1 / (1 + math.exp(-gamma * (mean - g[k])))
    s, result = epsilon * gamma * loss * (1 - loss), matrix.copy()
    result[:, k] += s * x
    for j, pull in pulls.items():
        result[:, j] -= s * x * pull
    return result


@pytest.mark.parametrize("eta", [math.inf, 1.0, 7.0])
@pytest.mark.parametrize("seed", range(4))
def test_training_steps_follow_the_formula(seed, eta):
    random = np.random.default_rng(seed)
    classes, present = 2 + seed, present_words(random.integers(0, 12, (3, 5)), np.arange(12))
    matrix, labels = random.random((12, classes)), random.integers(0, classes, 3)
    expected = matrix
    for x, k in zip(present.toarray(), labels, strict=True):
        expected = step_by_formula(expected, x, k, 0.05, 5.0, eta)
    descend(
        matrix,
        present.indptr.astype(np.int64),
        present.indices.astype(np.int32),
        labels,
        np.arange(3),
        np.full(3, 0.05),
        5.0,
        eta,
    )
    assert matrix == pytest.approx(expected, rel=1e-10)


def test_the_cosine_classifier_by_hand():
    present = present_words(np.array([[1, 2, 2], [2, 3, -1]]), np.array([1, 2, 3]))
    matrix = initial_matrix(present, np.array([0, 1]), np.array([10.0, 1.0]), 2)
    assert matrix.tolist() == [[1, 0], [0.5, 0.5], [0, 1]]
    assert cosines(present, matrix)[0] == pytest.approx([1.5 / math.sqrt(2 * 1.25), 0.5 / math.sqrt(2 * 1.25)])
