import math

import numpy as np
import pytest
from scipy import sparse

from nearsyn_spark.stages.choice.methods.discriminative import descend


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
    classes, present = 2 + seed, sparse.csr_array((random.random((3, 12)) < 0.5) * 1.0)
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
