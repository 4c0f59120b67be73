"""The kernels of the default method: softmax regression on dense and sparse features, an example at a time.

With x an example's dense features and F its sparse ones, member m has the score

    z[m] = bias[form, m] + dense[m] · x + Σ sparse[f, m] over f in F

and the gradient of the log loss by z[m] is g[m] = softmax(z + log_sizes[form])[m] − (1 if m was written, else 0).
"""

from typing import NamedTuple

import numpy as np

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.numeric.jit import compiled, in_place, inline, prefetch
from nearsyn_spark.stages.choice.training.sampling import GOLDEN_RATIO

# These four were tuned by held-out accuracy.
DENSE_STEP = np.float32(0.07)
SPARSE_STEP = np.float32(0.08)
BIAS_STEP_RATIO = np.float32(0.2)  # to the dense step
OTHER_FORMS_WEIGHT = 0.5  # An example of an inflected form counts this much.

NEGLIGIBLE_GRADIENT = 1e-5  # Its square. Most examples of a lopsided set are right already, and are skipped.
FLOATS_A_CACHE_LINE = 16
KEYS_PREFETCHED = 16
EMPTY = -1
_REORDERED_SUMS = {"reassoc", "contract", "nsz"}  # They let the compiler vectorise the dot products.


class Inputs(NamedTuple):
    """One set's examples, and what their dense features are made from."""

    contexts: Array
    topics: Array
    feature_offsets: Array  # An example's sparse features lie between its offset and the next.
    features: Array
    members: Array
    forms: Array
    vectors: Array
    centre: Array  # It is subtracted from the dense features.
    # For each word vector that is added into a dense feature:
    context_columns: Array
    slots: Array
    slot_weights: Array


class Weights(NamedTuple):
    dense: Array  # members × (dense features · dimensions)
    sparse: Array  # features × (members + 2): the last columns are Adagrad's sum of squares, and the step's scale
    bias: Array  # forms × members


@inline
def _hash_to_bucket(key: int, shift: np.uint64) -> np.int64:
    return np.int64((np.uint64(key) * GOLDEN_RATIO) >> shift)


@in_place
def _count_keys(keys: Array, shift: np.uint64, cells: Array, buckets: Array) -> None:
    """Count the keys that are not negative, and note each one's bucket. A bucket is two `cells`: a key and a count."""
    last_bucket = len(cells) // 2 - 1
    for place in range(len(keys)):
        if place + KEYS_PREFETCHED < len(keys):
            prefetch(cells, 2 * _hash_to_bucket(keys[place + KEYS_PREFETCHED], shift))
        key = keys[place]
        if key < 0:
            continue
        bucket = _hash_to_bucket(key, shift)
        while cells[2 * bucket] != key and cells[2 * bucket] != EMPTY:
            bucket = (bucket + 1) & last_bucket
        cells[2 * bucket] = key
        cells[2 * bucket + 1] += 1
        buckets[place] = bucket


@in_place
def _number_keys(keys: Array, least_count: int, counts: Array, buckets: Array, numbered: Array, offsets: Array) -> int:
    """Fill in the `numbered` keys, and return how many there are. The examples' numbers overwrite their `buckets`."""
    distinct = 0
    written = 0
    examples, width = keys.shape
    for example in range(examples):
        for column in range(width):
            if keys[example, column] < 0:
                continue
            bucket = buckets[example * width + column]
            if counts[bucket] >= least_count:
                counts[bucket] = ~distinct  # The count gives way to the number, which is negative to tell them apart.
                numbered[distinct] = keys[example, column]
                distinct += 1
            if counts[bucket] < 0:
                buckets[written] = ~counts[bucket]
                written += 1
        offsets[example + 1] = written
    return distinct


def number_features(keys: Array, least_count: int) -> tuple[Array, Array, Array]:
    """Number the keys that occur `least_count` times, in the order in which they first do.

    `keys` has a row for each example. Return the numbered keys, and the examples as offsets into their numbers.
    """
    bits = round(np.log2(2 * np.count_nonzero(keys >= 0) + 2))  # The hash table is at most 71% full.
    table = np.zeros((1 << bits, 2), np.int64)
    table[:, 0] = EMPTY
    buckets = np.empty(keys.size, np.int32)
    _count_keys(keys.ravel(), np.uint64(64 - bits), table.ravel(), buckets)
    numbered = np.empty(keys.size // least_count + 1, np.int64)
    offsets = np.zeros(len(keys) + 1, np.int64)
    distinct = _number_keys(keys, least_count, table[:, 1], buckets, numbered, offsets)
    return numbered[:distinct], offsets, buckets[: offsets[-1]]


@in_place
def count_features(offsets: Array, features: Array, answers: Array, weights: Array, counts: Array) -> None:
    """Add each example's weight to a matrix of features × members, for each of its features and its member."""
    for example in range(len(answers)):
        for feature in features[offsets[example] : offsets[example + 1]]:
            counts[feature, answers[example]] += weights[example]


@inline
def _prefetch_vectors(inputs: Inputs, example: int) -> None:
    dimensions = inputs.vectors.shape[1]
    for line in range(0, dimensions, FLOATS_A_CACHE_LINE):
        prefetch(inputs.topics, example * dimensions + line)
        for context_column in inputs.context_columns:
            prefetch(inputs.vectors, inputs.contexts[example, context_column] * dimensions + line)


@inline
def _add_scaled(target: Array, factor: np.float32, source: Array) -> None:
    for place in range(len(source)):
        target[place] += factor * source[place]


@inline
def _fill_dense_features(inputs: Inputs, example: int, x: Array) -> None:
    dimensions = inputs.vectors.shape[1]
    for place in range(len(x)):
        x[place] = -inputs.centre[place]
    for addend in range(len(inputs.slots)):
        word = inputs.contexts[example, inputs.context_columns[addend]]
        _add_scaled(x[inputs.slots[addend] * dimensions :], inputs.slot_weights[addend], inputs.vectors[word])
    _add_scaled(x[len(x) - dimensions :], np.float32(1), inputs.topics[example])


@inline
def _fill_scores(weights: Weights, x: Array, present: Array, form: int, z: Array) -> None:
    for member in range(len(z)):
        total = weights.bias[form, member]
        dense = weights.dense[member]
        for place in range(len(x)):
            total += dense[place] * x[place]
        for feature in present:
            total += weights.sparse[np.uint32(feature), member]  # An unsigned index needs no test for negative.
        z[member] = total


@inline
def _turn_into_gradient(z: Array, log_sizes: Array, written: int, importance: np.float32) -> np.float32:
    """Replace the scores by the gradient g, and return the sum of its squares."""
    greatest = np.float32(-1e30)
    for member in range(len(z)):
        z[member] += log_sizes[member]
        greatest = max(greatest, z[member])
    total = np.float32(0)
    for member in range(len(z)):
        z[member] = np.exp(z[member] - greatest)
        total += z[member]
    squares = np.float32(0)
    for member in range(len(z)):
        z[member] = importance * (z[member] / total - np.float32(member == written))
        squares += z[member] * z[member]
    return squares


@inline
def _step_dense(weights: Weights, x: Array, form: int, gradient: Array, rate: np.float32) -> None:
    for member in range(len(gradient)):
        step = DENSE_STEP * rate * gradient[member]
        weights.bias[form, member] -= BIAS_STEP_RATIO * step
        dense = weights.dense[member]
        for place in range(len(x)):
            dense[place] -= step * x[place]


@inline
def _step_sparse(sparse: Array, present: Array, gradient: Array, squares: np.float32, rate: np.float32) -> None:
    """This is Adagrad, with one sum of squares for all of a feature's weights."""
    members = len(gradient)
    for feature in present:
        row = np.uint32(feature)
        sparse[row, members] += squares
        step = SPARSE_STEP * sparse[row, members + 1] * np.sqrt(rate / (np.float32(1) + sparse[row, members]))
        for member in range(members):
            sparse[row, member] -= step * gradient[member]


def _run_examples(
    inputs: Inputs, weights: Weights, log_sizes: Array, order: Array, first_rate: float, x: Array, scores: Array
) -> None:
    """Learn from the examples in `order` at a rate that falls to 0. If it starts at 0, fill in their `scores`.

    `x` is room for one example's dense features. In learning, `scores` is room for one row.
    """
    for turn in range(len(order)):
        example = order[turn]
        z = scores[0 if first_rate else turn]
        if turn + 1 < len(order):
            _prefetch_vectors(inputs, order[turn + 1])
        _fill_dense_features(inputs, example, x)
        present = inputs.features[inputs.feature_offsets[example] : inputs.feature_offsets[example + 1]]
        form = inputs.forms[example]
        _fill_scores(weights, x, present, form, z)
        if first_rate == 0:
            continue
        importance = np.float32(OTHER_FORMS_WEIGHT if form else 1)
        squares = _turn_into_gradient(z, log_sizes[form], inputs.members[example], importance)
        if squares >= NEGLIGIBLE_GRADIENT:
            rate = np.float32(first_rate * (1 - turn / len(order)))
            _step_dense(weights, x, form, z, rate)
            _step_sparse(weights.sparse, present, z, squares, rate)


_run = compiled(_run_examples, fastmath=_REORDERED_SUMS, _nrt=False)


def learn(inputs: Inputs, weights: Weights, log_sizes: Array, order: Array, first_rate: float) -> None:
    """Take a step down the gradient for each example in `order`, at a rate that falls evenly to 0."""
    x = np.empty(len(inputs.centre), np.float32)
    _run(inputs, weights, log_sizes, order, first_rate, x, np.empty((1, weights.bias.shape[1]), np.float32))


def score(inputs: Inputs, weights: Weights, examples: Array) -> Array:
    """Return z for these examples."""
    scores = np.empty((len(examples), weights.bias.shape[1]), np.float32)
    x = np.empty(len(inputs.centre), np.float32)
    _run(inputs, weights, np.empty((0, 0), np.float32), examples, 0.0, x, scores)
    return scores
