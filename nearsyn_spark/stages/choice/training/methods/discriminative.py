"""Minimum classification error training of the cosine classifier (Yu, Shih, Lai, Yeh and Wu 2010)."""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.stages.choice.model import Model
from nearsyn_spark.stages.choice.training.descent import descend
from nearsyn_spark.stages.choice.training.inputs import Training
from nearsyn_spark.stages.choice.training.methods.cosine import find_present_words, normalise_columns, weigh_words
from nearsyn_spark.stages.choice.training.sampling import draw_epoch


class Trial(NamedTuple):
    gamma: float  # γ, the steepness of the loss
    first_rate: float  # γ·ε at the first step


# The cosines of rival members differ by hundredths or less, so the loss must be steep.
TRIALS = [Trial(gamma, first_rate) for gamma in (30.0, 100.0, 300.0) for first_rate in (0.05, 0.2)]
DEFAULT_TRIAL = Trial(100.0, 0.1)
VALIDATION_KEYS_FROM = 0.85  # The trials are compared on the examples whose split key is greater.
LEAST_TO_TUNE = 200  # examples on each side of that split


class Bags(NamedTuple):
    """Examples as bags of words."""

    present: sparse.csr_array
    answers: Array
    weights: Array

    def select(self, keep: Array) -> "Bags":
        return Bags(self.present[np.flatnonzero(keep)], self.answers[keep], self.weights[keep])


def fit(training: Training) -> Model:
    """Choose γ and ε by the errors on a part of the examples, then train on all."""
    examples = training.base_forms
    keys, present = find_present_words(examples.contexts, "discriminative")
    bags = Bags(present, examples.members, examples.weights)
    trial = _tune(bags, examples.split_keys > VALIDATION_KEYS_FROM, training)
    return Model("discriminative", keys, _train(bags, trial, training))


def _tune(bags: Bags, is_validation: Array, training: Training) -> Trial:
    if min(is_validation.sum(), (~is_validation).sum()) < LEAST_TO_TUNE:
        return DEFAULT_TRIAL
    fitted = bags.select(~is_validation)
    validation = bags.select(is_validation)

    def weigh_errors(trial: Trial) -> float:
        chosen = (validation.present @ _train(fitted, trial, training)).argmax(axis=1)
        return validation.weights[chosen != validation.answers].sum()

    return min(TRIALS, key=weigh_errors)


def _train(bags: Bags, trial: Trial, training: Training) -> Array:
    """Start from the cosine classifier's matrix, and descend with an ε that falls evenly to 0."""
    settings = training.settings
    eta = settings.eta or math.inf
    random = np.random.default_rng(settings.seed)
    matrix = weigh_words(bags.present, bags.answers, bags.weights, training.members)
    offsets = bags.present.indptr.astype(np.int64)
    words = bags.present.indices.astype(np.int32)
    size = len(bags.answers)
    for epoch in range(settings.epochs):
        progress = (epoch + np.arange(size) / size) / settings.epochs
        epsilons = trial.first_rate / trial.gamma * (1 - progress)
        descend(matrix, offsets, words, bags.answers, draw_epoch(bags.weights, random), epsilons, trial.gamma, eta)
    return normalise_columns(matrix)
