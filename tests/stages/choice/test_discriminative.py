"""The discriminative method's steps, against the numerical gradient of its loss and against published values."""

import math

import numpy as np
import pytest

from nearsyn_spark.stages.choice.training.descent import descend

EPSILON = 0.05
GAMMA = 5.0


def take_steps(matrix, examples, answers, eta):
    """Return a copy of the matrix after a step for each example, which is a list of words."""
    matrix = matrix.copy()
    offsets = np.cumsum([0, *map(len, examples)])
    words = np.concatenate(examples).astype(np.int32)
    epsilons = np.full(len(examples), EPSILON)
    descend(matrix, offsets, words, np.array(answers, np.int32), np.arange(len(examples)), epsilons, GAMMA, eta)
    return matrix


def loss(cosines, answer, eta):
    rivals = np.delete(cosines, answer)
    rivals_mean = rivals.max() if math.isinf(eta) else np.mean(rivals**eta) ** (1 / eta)
    return 1 / (1 + math.exp(-GAMMA * (rivals_mean - cosines[answer])))


def step_down_numerical_gradient(matrix, words, answer, eta):
    """The paper's step: each word that is present moves by −ε times the loss's derivative by the column's cosine."""
    cosines = matrix[words].sum(axis=0) / math.sqrt(len(words)) / np.linalg.norm(matrix, axis=0)
    nudges = 1e-6 * np.eye(len(cosines))
    gradient = [(loss(cosines + nudge, answer, eta) - loss(cosines - nudge, answer, eta)) / 2e-6 for nudge in nudges]
    matrix = matrix.copy()
    matrix[words] -= EPSILON * np.array(gradient)
    return matrix


@pytest.mark.parametrize("eta", [math.inf, 1.0, 7.0])
@pytest.mark.parametrize("members", [2, 3, 5])
def test_each_step_follows_the_numerical_gradient_of_the_loss(members, eta):
    random = np.random.default_rng(members)
    matrix = random.random((12, members))
    examples = [random.choice(12, size, replace=False) for size in (6, 3, 8)]
    answers = random.integers(0, members, len(examples))
    expected = matrix
    for words, answer in zip(examples, answers, strict=True):
        expected = step_down_numerical_gradient(expected, words, answer, eta)
    assert take_steps(matrix, examples, answers, eta) - matrix == pytest.approx(expected - matrix, abs=1e-9)


@pytest.mark.parametrize(("misclassification", "published_loss"), [(-0.6, 0.047), (-0.1, 0.378), (0.5, 0.924)])
def test_the_published_losses_set_the_size_of_a_step(misclassification, published_loss):
    """The columns have length 1, so the cosines of an example of the first word alone are the first row."""
    cosines = np.array([0.3, 0.3]) + np.array([max(-misclassification, 0), max(misclassification, 0)])
    matrix = np.array([cosines, np.sqrt(1 - cosines**2)])
    step = EPSILON * GAMMA * published_loss * (1 - published_loss)
    change = take_steps(matrix, [[0]], [0], math.inf) - matrix
    assert change == pytest.approx(np.array([[step, -step], [0, 0]]), rel=0.01)
