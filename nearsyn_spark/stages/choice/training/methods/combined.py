"""The default method: softmax regression on words by position, n-grams through the gap, word classes, the
vectors of the nearest words and the sentence's topic. A member's inflected forms are examples of it too."""

from typing import NamedTuple

import numpy as np

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.settings.methods import DEFAULT_METHOD
from nearsyn_spark.stages.choice.context import column
from nearsyn_spark.stages.choice.model import CombinedModel, log_softmax
from nearsyn_spark.stages.choice.scoring import TINY
from nearsyn_spark.stages.choice.space import DENSE_FEATURES, SLOTS, WordSpace
from nearsyn_spark.stages.choice.training import softmax
from nearsyn_spark.stages.choice.training.inputs import Training
from nearsyn_spark.stages.choice.training.sampling import draw_epoch
from nearsyn_spark.stages.choice.training.synsets import BASE_FORM

# These were tuned by held-out accuracy.
EPOCHS = 4
LEAST_STEPS = 2000  # A small set gets more epochs, up to MOST_EPOCHS, to take this many steps.
MOST_EPOCHS = 12
EXPECTATION_WEIGHT = 0.25  # how far to trust what the rest of the corpus says of words like a member
LEAST_FEATURE_COUNT = 2
LEAST_EFFECT = 0.05  # A feature whose weights differ by less is not worth storing.
FINAL_RATE = 0.3  # of the last pass, which learns from the held-out examples too

CENTRE_EXAMPLES = 500  # enough to place the mean of the dense features
EXPECTATION_EXAMPLES = 200  # of each member, likewise
ADDED_COUNT = 0.5  # so that a form that was never seen has a logarithm

# The scale of the scores is drawn towards 1 with the force of some tens of examples, and kept within bounds.
SCALE_PRIOR = 20
SCALE_BOUNDS = 0.3, 2
NEWTON_STEPS = 4

_CONTEXT_COLUMNS = np.array([column(distance) for slot in SLOTS for distance in slot.distances])
_SLOT_NUMBERS = np.array([number for number, slot in enumerate(SLOTS) for _ in slot.distances])
_SLOT_WEIGHTS = np.array([slot.weight for slot in SLOTS for _ in slot.distances], np.float32)


class Tested(NamedTuple):
    """The model as it was before it learnt from the held-out examples.

    Those examples set the scale of its scores, so they would flatter its calibration. To measure that, each half of
    them is scored at the scale that the other half would have set.
    """

    model: CombinedModel
    rescalings: Array  # for each example: that scale over the model's


def fit_and_test(training: Training, is_held_out: Array, in_first_half: Array) -> tuple[Tested, CombinedModel]:
    """Return the model without the held-out examples, calibrated on them, and the same after learning from them."""
    regression = _Regression(training, is_held_out)
    fitted = np.flatnonzero(~is_held_out)
    held_out = np.flatnonzero(is_held_out)
    log_sizes = regression.log_sizes(fitted)
    epochs = int(np.clip(LEAST_STEPS // max(len(fitted), 1), EPOCHS, MOST_EPOCHS))
    regression.scale_steps(~is_held_out)
    regression.learn(regression.draw([fitted] * epochs), log_sizes, 1.0)
    scale, first_scale, second_scale = regression.calibrate(held_out, in_first_half[held_out], log_sizes)
    tested_model = regression.to_model(scale, training.priors_without(is_held_out))
    tested = Tested(tested_model, np.where(in_first_half, second_scale, first_scale) / scale)

    # A third of the others are mixed in, lest they be forgotten.
    last_pass = regression.random.permutation(regression.draw([held_out, held_out, fitted[::3]]))
    regression.scale_steps(np.ones_like(is_held_out))
    regression.learn(last_pass, regression.log_sizes(slice(None)), FINAL_RATE)
    return tested, regression.to_model(scale, training.priors)


class _Regression:
    """One set's weights while they are being trained."""

    def __init__(self, training: Training, is_held_out: Array) -> None:
        examples = training.examples
        space = training.background.space
        self.training = training
        self.random = np.random.default_rng(training.settings.seed)

        contexts = np.ascontiguousarray(space.merge_articles(examples.contexts))
        keys = np.ascontiguousarray(space.sparse_features(contexts))
        self.keys, feature_offsets, feature_numbers = softmax.number_features(keys, LEAST_FEATURE_COUNT)
        self.inputs = softmax.Inputs(
            contexts=space.vector_rows(contexts),
            topics=space.topics(contexts),
            feature_offsets=feature_offsets,
            features=feature_numbers,
            members=examples.members,
            forms=examples.forms,
            vectors=space.vectors,
            centre=_find_centre(contexts, space),
            context_columns=_CONTEXT_COLUMNS,
            slots=_SLOT_NUMBERS,
            slot_weights=_SLOT_WEIGHTS,
        )
        self.weights = softmax.Weights(
            dense=EXPECTATION_WEIGHT * _expect_weights(training, contexts, is_held_out),
            sparse=np.zeros((len(self.keys), training.members + 2), np.float32),
            bias=np.zeros(training.priors.shape, np.float32),
        )

        # An example is drawn about as often whether or not its word was sampled.
        sizes = training.count_by_form(slice(None))
        total_weights = training.count_by_form(slice(None), examples.weights)
        self.draw_weights = (
            examples.weights * (sizes / np.maximum(total_weights, TINY))[examples.forms, examples.members]
        )

    def log_sizes(self, learnt_from: Array | slice) -> Array:
        """Return the prior to train with, from the numbers of examples. A finished model takes the true counts."""
        return np.log(self.training.count_by_form(learnt_from) + ADDED_COUNT).astype(np.float32)

    def draw(self, epochs: list[Array]) -> Array:
        """Return the examples to learn from, in order, for an epoch over each of these groups of them."""
        return np.concatenate([group[draw_epoch(self.draw_weights[group], self.random)] for group in epochs])

    def scale_steps(self, is_counted: Array) -> None:
        """Let each feature learn in proportion to how well naive Bayes finds that it tells the members apart."""
        inputs = self.inputs
        counts = np.zeros((len(self.keys), self.training.members), np.float32, order="F")
        weights = np.where(is_counted, self.draw_weights, 0)
        softmax.count_features(inputs.feature_offsets, inputs.features, inputs.members, weights, counts)
        self.weights.sparse[:, -1] = find_step_scales(counts)

    def learn(self, order: Array, log_sizes: Array, first_rate: float) -> None:
        softmax.learn(self.inputs, self.weights, log_sizes, order, first_rate)

    def calibrate(self, held_out: Array, in_first_half: Array, log_sizes: Array) -> list[float]:
        """Return the scales of the scores that suit these examples: all of them, the first half, and the second."""
        scores = softmax.score(self.inputs, self.weights, held_out)
        prior = log_sizes[self.inputs.forms[held_out]]
        answers = self.inputs.members[held_out]
        weights = self.draw_weights[held_out]
        parts = slice(None), in_first_half, ~in_first_half
        return [fit_scale(scores[part], prior[part], answers[part], weights[part]) for part in parts]

    def to_model(self, scale: float, counts: Array) -> CombinedModel:
        members = self.training.members
        sparse = self.weights.sparse[:, :members]
        kept = np.flatnonzero(np.ptp(sparse, axis=1) >= LEAST_EFFECT)
        kept = kept[np.argsort(self.keys[kept])]
        dense = self.weights.dense.T.reshape(DENSE_FEATURES, -1, members)
        bias = self.weights.bias - self.weights.dense @ self.inputs.centre  # Look-ups do not centre their features.
        prior = np.log(counts + ADDED_COUNT)
        return CombinedModel(DEFAULT_METHOD, self.keys[kept], scale * sparse[kept], scale * dense, scale * bias, prior)


def find_step_scales(counts: Array) -> Array:
    """Return for each row of features × members the range of its log-count ratios, over the mean of those ranges.

    ratio[member] = log(1 + count[member] / (the member's fraction of all counts))
    """
    totals = counts.sum(axis=0) + ADDED_COUNT
    lifts = 1 + counts * (totals.sum() / totals)
    ranges = np.log(lifts.max(axis=1) / lifts.min(axis=1))
    return ranges * len(ranges) / ranges.sum() if ranges.any() else np.ones_like(ranges)


def _expect_weights(training: Training, contexts: Array, is_held_out: Array) -> Array:
    """Return the dense weights of the words whose contexts are like each member's."""
    examples = training.examples
    is_usable = ~is_held_out & (examples.forms == BASE_FORM)
    samples = [
        np.flatnonzero(is_usable & (examples.members == member))[:EXPECTATION_EXAMPLES]
        for member in range(training.members)
    ]
    sizes = np.array([len(sample) for sample in samples])
    features = np.hstack(training.background.space.dense_features(contexts[np.concatenate(samples)]))
    expectations = training.background.expectations
    means = [
        of_member.mean(axis=0) if len(of_member) else expectations.usual_features
        for of_member in np.split(features, sizes.cumsum()[:-1])
    ]
    return expectations.suggest_weights(np.array(means))


def _find_centre(contexts: Array, space: WordSpace) -> Array:
    """Return the mean of the dense features, from evenly spaced examples."""
    sample = contexts[:: len(contexts) // CENTRE_EXAMPLES + 1]
    return np.concatenate([values.sum(axis=0) / max(len(values), 1) for values in space.dense_features(sample)])


def fit_scale(scores: Array, prior: Array, answers: Array, weights: Array) -> float:
    """Return the inverse temperature s that minimises, by Newton's method,

    −Σ weight · log softmax(s · scores + prior)[answer] + SCALE_PRIOR · (s − 1)² / 2
    """
    scale = 1.0
    if not len(scores):
        return scale
    weights = weights / max(weights.mean(), TINY)
    answers_scores = scores[np.arange(len(scores)), answers]
    for _ in range(NEWTON_STEPS):
        probabilities = np.exp(log_softmax(scale * scores + prior))
        means = (probabilities * scores).sum(axis=1)
        variances = (probabilities * scores**2).sum(axis=1) - means**2
        slope = weights @ (means - answers_scores) + SCALE_PRIOR * (scale - 1)
        curvature = weights @ variances + SCALE_PRIOR
        scale = float(np.clip(scale - slope / curvature, *SCALE_BOUNDS))
    return scale
