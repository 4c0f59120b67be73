"""Minimum classification error training of the cosine classifier, by generalised probabilistic descent."""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.numeric.jit import kernel
from nearsyn_spark.stages.choice.methods.cosine import initial_matrix, present_words, unit_columns
from nearsyn_spark.stages.choice.model import KEYS, Model
from nearsyn_spark.stages.choice.training import Training, draws

# Cosines of rival classes differ by hundredths or less, so the loss must be steep. Each pair is (γ, γ·ε).
TRIALS = [(gamma, pace) for gamma in (30.0, 100.0, 300.0) for pace in (0.05, 0.2)]
DEFAULT_TRIAL = 100.0, 0.1
LEAST_TO_TUNE = 200
LEAST_COSINE = 1e-9


class Examples(NamedTuple):
    present: sparse.csr_array
    labels: Array
    weights: Array

    def select(self, keep: Array) -> "Examples":
        return Examples(self.present[np.flatnonzero(keep)], self.labels[keep], self.weights[keep])


@kernel
def descend(
    matrix: Array, offsets: Array, features: Array, labels: Array, order: Array, steps: Array, gamma: float, eta: float
) -> None:
    """One update for each example in `order`, with that ε from `steps`.

    With g the cosines, k the true class and G the η-mean of the other g: d = G − g_k, l = 1 / (1 + exp(−γd)) and
    s = ε·γ·l·(1 − l). Each word present gains s for k, and loses s · G·g_j^(η−1) / Σ g^η for each rival j.
    """
    classes = matrix.shape[1]
    squares, sums, g, change = np.zeros(classes), np.zeros(classes), np.zeros(classes), np.zeros(classes)
    for row in matrix:
        for j in range(classes):
            squares[j] += row[j] * row[j]
    for example, step in zip(order, steps):  # noqa: B905
        words, k = features[offsets[example] : offsets[example + 1]], labels[example]
        rival = 1 if k == 0 else 0
        for j in range(classes):
            sums[j] = change[j] = 0.0
            for word in words:
                sums[j] += matrix[word, j]
            g[j] = sums[j] / math.sqrt(max(squares[j] * len(words), 1e-300))
            rival = j if j != k and j > rival and g[j] > g[rival] else rival
        mean, change[rival] = g[rival], -1.0
        if math.isfinite(eta):
            # Relative to the greatest, so that a large η cannot underflow.
            top, total = max(g[rival], LEAST_COSINE), 0.0
            for j in range(classes):
                change[j] = (max(g[j], LEAST_COSINE) / top) ** eta if j != k else 0.0
                total += change[j]
            mean = top * (total / (classes - 1)) ** (1 / eta)
            for j in range(classes):
                change[j] *= -mean / (total * max(g[j], LEAST_COSINE))
        loss = 1 / (1 + math.exp(-gamma * (mean - g[k])))
        change[k] = 1.0
        for j in range(classes):
            if change[j] != 0:
                delta = change[j] * step * gamma * loss * (1 - loss)
                squares[j] += delta * (2 * sums[j] + delta * len(words))
                for word in words:
                    matrix[word, j] += delta


def _trained(examples: Examples, classes: int, trial: tuple[float, float], eta: float, epochs: int, seed: int) -> Array:
    matrix, random = initial_matrix(*examples, classes), np.random.default_rng(seed)
    (gamma, pace), present, size = trial, examples.present, len(examples.labels)
    offsets, features = present.indptr.astype(np.int64), present.indices.astype(np.int32)
    for epoch in range(epochs):
        steps = pace / gamma * (1 - (epoch + np.arange(size) / size) / epochs)
        descend(matrix, offsets, features, examples.labels, draws(examples.weights, random), steps, gamma, eta)
    return matrix


def fit(training: Training) -> Model:
    """Choose γ and ε by the errors on a part of the examples, then train on all."""
    own, settings = training.base_forms, training.settings
    features, present = present_words(KEYS["discriminative"](own.contexts, training.background.space))
    examples, held_back, best = Examples(present, own.members, own.weights), own.lots > 0.85, DEFAULT_TRIAL

    def trained(examples: Examples, trial: tuple[float, float]) -> Array:
        eta = settings.eta or math.inf
        return unit_columns(_trained(examples, training.members, trial, eta, settings.epochs, settings.seed))

    if min(held_back.sum(), (~held_back).sum()) >= LEAST_TO_TUNE:
        fitting, checking = examples.select(~held_back), examples.select(held_back)

        def errors(trial: tuple[float, float]) -> float:
            chosen = (checking.present @ trained(fitting, trial)).argmax(axis=1)
            return checking.weights[chosen != checking.labels].sum()

        best = min(TRIALS, key=errors)
    return Model("discriminative", features, trained(examples, best))
