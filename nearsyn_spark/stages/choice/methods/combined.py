"""The default method: softmax regression on words by position, n-grams through the gap, word classes, the
vectors of the nearest words and the sentence's topic. A member's inflected forms are examples of it too."""

from typing import NamedTuple

import numpy as np

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.numeric.jit import compiled, kernel, prefetch
from nearsyn_spark.stages.choice.context import column
from nearsyn_spark.stages.choice.model import KEYS, SLOTS, Model, WordSpace, log_softmax
from nearsyn_spark.stages.choice.training import Training, draws

EPOCHS = 4
DENSE_STEP, SPARSE_STEP = 0.07, 0.08
# How far to trust what the rest of the corpus says of words like a member.
EXPECTATION_WEIGHT = 0.5
OTHER_FORMS_WEIGHT = 0.5
LEAST_FEATURE_COUNT = 2
# A feature whose weights differ by less than this is not worth storing.
LEAST_EFFECT = 0.05
# For each vector added: its column of the context, its slot and its weight.
PLACES = np.array([(column(d), slot, weight) for slot, (own, weight) in enumerate(SLOTS) for d in own], np.float32)


class Inputs(NamedTuple):
    contexts: Array
    topics: Array
    centre: Array
    bounds: Array
    features: Array
    members: Array
    forms: Array


class Weights(NamedTuple):
    dense: Array  # members × (slots · dimensions)
    sparse: Array  # features × (members + 1): the last column is Adagrad's sum of squares
    bias: Array


@kernel
def _numbered(keys: Array, least: int) -> tuple[Array, Array, Array]:
    """The keys that occur `least` times, and each example's as a sparse row of their numbers."""
    flat = keys.ravel()
    size = 1 << int(np.log2(2 * np.count_nonzero(flat >= 0) + 2) + 0.5)
    shift = np.uint64(64 - int(np.log2(size)))
    table = np.full(2 * size, -1, np.int64)
    homes = np.empty(len(flat), np.int32)
    golden = np.uint64(0x9E3779B97F4A7C15)
    for at, key in enumerate(flat):
        prefetch(table, 2 * np.int64(np.uint64(flat[min(at + 16, len(flat) - 1)]) * golden >> shift))
        if key >= 0:
            home = np.int64(np.uint64(key) * golden >> shift)
            while table[2 * home] != key and table[2 * home] >= 0:
                home = home + 1 & size - 1
            table[2 * home], homes[at] = key, home
            table[2 * home + 1] -= 1  # Counts go down from -1; numbers, given below, are not negative.
    kept, bounds, count, used = np.empty(len(flat) // least + 1, np.int64), np.zeros(len(keys) + 1, np.int64), 0, 0
    for row in range(len(keys)):
        for at in range(row * keys.shape[1], (row + 1) * keys.shape[1]):
            if flat[at] >= 0:
                cell = 2 * homes[at] + 1
                if table[cell] < -least:
                    kept[count], table[cell], count = flat[at], count, count + 1
                if table[cell] >= 0:
                    homes[used], used = table[cell], used + 1
        bounds[row + 1] = used
    return kept[:count], bounds, homes[:used]


def _pass(
    inputs: Inputs, vectors: Array, weights: Weights, offsets: Array, order: Array, pace: float, scores: Array
) -> None:
    """Score the examples in `order` and, unless `pace` is 0, learn from each with a step that falls to 0."""
    members, size = weights.bias.shape[1], vectors.shape[1]
    x, z, sparse = np.empty(len(inputs.centre), np.float32), np.empty(members, np.float32), weights.sparse
    flat_vectors, flat_topics = vectors.reshape(-1), inputs.topics.reshape(-1)
    for turn, example in enumerate(order):
        coming = order[min(turn + 1, len(order) - 1)]
        for line in range(0, size, 16):
            prefetch(flat_topics, coming * size + line)
            for place in range(len(PLACES)):
                prefetch(flat_vectors, inputs.contexts[coming, int(PLACES[place, 0])] * size + line)
        for at in range(len(x)):
            x[at] = -inputs.centre[at]
        for place in range(len(PLACES) + 1):
            if place < len(PLACES):
                source = vectors[inputs.contexts[example, int(PLACES[place, 0])]]
                target, factor = x[int(PLACES[place, 1]) * size :], PLACES[place, 2]
            else:
                source, target, factor = inputs.topics[example], x[len(x) - size :], np.float32(1)
            for at in range(size):
                target[at] += factor * source[at]
        present, form = inputs.features[inputs.bounds[example] : inputs.bounds[example + 1]], inputs.forms[example]
        for member in range(members):
            total, row = weights.bias[form, member], weights.dense[member]
            for at in range(len(x)):
                total += row[at] * x[at]
            for feature in present:
                total += sparse[np.uint32(feature), member]
            z[member] = total
        if pace == 0:
            for member in range(members):
                scores[turn, member] = z[member]
            continue
        top, total, squares = np.float32(-1e30), np.float32(0), np.float32(0)
        for member in range(members):
            z[member] += offsets[form, member]
            top = max(top, z[member])
        for member in range(members):
            z[member] = np.exp(z[member] - top)
            total += z[member]
        fall, share = np.float32(pace * (1 - turn / len(order))), np.float32(OTHER_FORMS_WEIGHT if form else 1)
        for member in range(members):
            z[member] = share * (z[member] / total - np.float32(member == inputs.members[example]))
            squares += z[member] * z[member]
        if squares < 1e-5:  # Already right: most examples of a lopsided set are.
            continue
        for member in range(members):
            step, row = np.float32(DENSE_STEP) * fall * z[member], weights.dense[member]
            weights.bias[form, member] -= np.float32(0.2) * step
            for at in range(len(x)):
                row[at] -= step * x[at]
        for feature in present:
            own = np.uint32(feature)
            sparse[own, members] += squares
            step = np.float32(SPARSE_STEP) * np.sqrt(fall / (np.float32(1) + sparse[own, members]))
            for member in range(members):
                sparse[own, member] -= step * z[member]


_run = compiled(_pass, fastmath={"reassoc", "contract", "nsz"})


def expectations(space: WordSpace, ids: Array, contexts: Array) -> Array:
    """The map from a word's vector to dense weights that suit it, from examples of many words.

    It is linear discriminant analysis with each word's mean context predicted from its vector. Training starts
    from it, so a member with few examples is judged as the words like it would be.
    """
    x, y = np.hstack(space.dense(space.neutral(contexts))), space.vectors[ids]
    if len(x) < 10 * x.shape[1]:
        return np.zeros((y.shape[1], x.shape[1]), np.float32)
    x -= x.mean(axis=0)
    y -= y.mean(axis=0)
    means = np.linalg.solve(y.T @ y / len(y) + 1e-3 * np.eye(y.shape[1]), y.T @ x / len(y))
    spread = x.T @ x / len(x)
    return np.linalg.solve(spread + (np.trace(spread) / len(spread) + 1e-9) * np.eye(len(spread)), means.T).T.astype(
        np.float32
    )


def _temperature(scores: Array, prior: Array, members: Array, weights: Array) -> float:
    """The factor on the scores that makes the held-out examples likeliest; near 1 if they are few."""
    factor, weights = 1.0, weights / max(weights.mean(), 1e-300) if len(weights) else weights
    for _ in range(4):  # Newton's method, with a prior worth some tens of examples.
        chances = np.exp(log_softmax(factor * scores + prior))
        mean = (chances * scores).sum(axis=1)
        slope = weights @ (mean - scores[np.arange(len(scores)), members]) + 20 * (factor - 1)
        factor = float(np.clip(factor - slope / (weights @ ((chances * scores**2).sum(axis=1) - mean**2) + 20), 0.3, 2))
    return factor


def fit_and_test(training: Training, held_out: Array) -> tuple[Model, Model]:
    """The model without the held-out examples, calibrated on them; and the same after learning from them too."""
    examples, space, members = training.examples, training.background.space, training.members
    contexts, random = space.neutral(examples.contexts), np.random.default_rng(training.settings.seed)
    keys, bounds, numbers = _numbered(np.ascontiguousarray(KEYS["combined"](contexts, space)), LEAST_FEATURE_COUNT)
    centre = np.concatenate(
        [slot.sum(axis=0) / max(len(slot), 1) for slot in space.dense(contexts[:: len(contexts) // 500 + 1])]
    )
    inputs = Inputs(
        np.ascontiguousarray(contexts),
        space.topics(contexts),
        centre,
        bounds,
        numbers,
        examples.members,
        examples.forms,
    )
    shapes = (members, len(centre)), (len(keys), members + 1), training.priors.shape
    weights = Weights(*(np.zeros(shape, np.float32) for shape in shapes))

    weights.dense[:] = EXPECTATION_WEIGHT * space.vectors[training.member_ids] @ training.background.expectations

    # Each example is drawn about as often whether its word was sampled or not, and `offsets` makes up for that.
    cells = examples.forms * members + examples.members
    sizes, masses = (np.bincount(cells, own, training.priors.size) for own in (None, examples.weights))
    chances = examples.weights * (sizes / np.maximum(masses, 1e-300))[cells]
    offsets, prior = np.log(sizes.reshape(-1, members) + 0.5).astype(np.float32), np.log(training.priors + 0.5)

    def learn(chosen: list[Array], pace: float) -> None:
        order = np.concatenate([own[draws(chances[own], random)] for own in chosen])
        _run(inputs, space.vectors, weights, offsets, order if pace == 1 else random.permutation(order), pace, offsets)

    def model(factor: float) -> Model:
        sparse = weights.sparse[:, :members]
        kept = np.flatnonzero(np.ptp(sparse, axis=1) >= LEAST_EFFECT)
        kept = kept[np.argsort(keys[kept])]
        dense = weights.dense.T.reshape(len(SLOTS) + 1, -1, members)
        bias = weights.bias - weights.dense @ centre
        return Model("combined", keys[kept], factor * sparse[kept], factor * dense, factor * bias, prior)

    fitting, testing = np.flatnonzero(~held_out), np.flatnonzero(held_out)
    learn([fitting] * EPOCHS, 1.0)
    scores = np.empty((len(testing), members), np.float32)
    _run(inputs, space.vectors, weights, offsets, testing, 0.0, scores)
    factor = _temperature(scores, offsets[examples.forms[testing]], examples.members[testing], chances[testing])
    tested = model(factor)
    learn([testing, testing, fitting[::3]], 0.3)
    return tested, model(factor)
