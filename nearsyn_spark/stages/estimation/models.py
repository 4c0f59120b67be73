"""P(a|u) for any pair of words. The first four models agree on seen pairs, and share out the rest differently."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from nearsyn_spark.forks import cached_property
from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.stages.estimation.bigrams import Bigrams, similar_lift
from nearsyn_spark.stages.estimation.discounting import Discounted

DEFAULT_MODEL = "similarity"
# The class model counts as this many observations for each different word seen after u.
CLASS_WEIGHT = 1.0
CENTROID_WEIGHT = 0.95
BATCH = 1 << 17
SUMMED = "katz", "similarity", "frequency"  # Their `unseen_sums` are stored.
BACKING_OFF = "good-turing", *SUMMED


@dataclass
class Memberships:
    """P(c|u) for some of the words, as rows of a word, a cluster and a probability."""

    words: Array
    clusters: Array
    shares: Array


@dataclass
class Nearest:
    """A row for each of some words: its neighbours by conditional probabilities, padded with -1, and their weights."""

    neighbours: Array
    weights: Array

    @cached_property
    def gammas(self) -> Array:
        return 1 - self.weights.sum(axis=1, dtype=float)

    def of(self, words: Array) -> tuple["Nearest", Array]:
        """Where the rows are those of all words."""
        return self, words


@dataclass
class Models:
    pairs: Bigrams
    discounted: Discounted
    classes: Array
    nearest: Callable[[Array], tuple[Nearest, Array]]  # of these words, and each word's row in that
    similar: Array  # from the thesaurus; padded with -1
    unseen_sums: dict[str, Array]  # of a model's guesses over each word's unseen contexts
    memberships: Memberships | None = None

    def guess(self, model: str, first: Array, second: Array) -> Array:
        """The weight of each pair, were it unseen, among its word's unseen pairs."""
        usual = self.pairs.usual[second]
        if model == "similarity":
            near, rows = self.nearest(first)
            return self.pairs.neighbours_mean(rows, second, near.neighbours, near.weights) + near.gammas[rows] * usual
        if model == "frequency":
            return usual * self.lift(first, second)
        return usual if model == "katz" else np.full(len(first), 1 / self.pairs.words)

    def lift(self, first: Array, second: Array) -> Array:
        parts = [np.ones(0)]
        for x, y in ((first[at : at + BATCH], second[at : at + BATCH]) for at in range(0, len(first), BATCH)):
            parts.append(similar_lift(self.pairs, x, y, self.similar[x], self.similar[y]))
        return np.concatenate(parts)

    def unseen_sum(self, model: str) -> Array:
        """For a model whose guesses sum to 1 over all contexts."""
        if model == "good-turing":
            return 1 - self.discounted.kinds / self.pairs.words
        if model not in self.unseen_sums:
            seen = np.bincount(
                self.pairs.first, self.guess(model, self.pairs.first, self.pairs.second), self.pairs.words
            )
            self.unseen_sums[model] = 1 - seen
        return self.unseen_sums[model]

    def _backed_off(self, model: str, first: Array, second: Array) -> Array:
        counts = self.pairs.count(first, second)
        result, unseen = self.discounted.seen(first, counts), counts == 0
        first, second = first[unseen], second[unseen]
        result[unseen] = (
            self.discounted.unseen[first] * self.guess(model, first, second) / self.unseen_sum(model)[first]
        )
        return result

    @cached_property
    def _of_classes(self) -> "Models":
        size, pairs = self.classes.max(initial=0) + 1, self.pairs
        counts = np.bincount(self.classes[pairs.second] * np.int64(size) + self.classes[pairs.first], pairs.counts)
        second, first = np.divmod(keys := np.flatnonzero(counts), size)
        of_classes, nothing = Bigrams.of(first, second, counts[keys].astype(np.int64), size), np.zeros(0)
        return Models(of_classes, Discounted.of(of_classes), nothing, self.nearest, nothing, {})

    def _by_class(self, first: Array, second: Array) -> Array:
        """P(a|c)·P(c|c′), where Katz's model smooths the second."""
        usual, classes = self.pairs.usual, self.classes
        within = usual[second] / np.bincount(classes, usual)[classes[second]]
        return within * self._of_classes.probability("katz", classes[first], classes[second])

    def _interpolated(self, first: Array, second: Array) -> Array:
        seen = self.pairs.totals[first]
        trust = seen / np.maximum(seen + CLASS_WEIGHT * self.discounted.kinds[first], 1)
        return trust * self._backed_off("katz", first, second) + (1 - trust) * self._by_class(first, second)

    @cached_property
    def _centroids(self) -> tuple[Any, Bigrams, Array]:
        """P(c|u), sparse; most of P(a|c), as pairs (c, a); and what that leaves of each word's probability."""
        from scipy import sparse  # Slow to load, and the other models do without it.

        own, pairs, size = self.memberships, self.pairs, self.pairs.words
        assert own
        scaled = own.shares / np.bincount(own.words, own.shares)[own.words]
        shares = sparse.csr_array((scaled, (own.words, own.clusters)), (size, size))
        bounds = np.searchsorted(pairs.second, np.arange(size + 1))
        after_words = sparse.csr_array((pairs.counts / pairs.totals[pairs.first], pairs.first, bounds), (size, size))
        sums = (after_words @ shares).sorted_indices().tocoo()
        totals = np.bincount(sums.col, sums.data, size)
        centroids = Bigrams.of(sums.col, sums.row, CENTROID_WEIGHT * sums.data / totals[sums.col], size)
        return shares, centroids, 1 - CENTROID_WEIGHT * (shares @ (totals > 0))

    def _by_cluster(self, first: Array, second: Array) -> Array:
        """Σ P(c|u)·P(a|c). What is left over is shared out by P(a)."""
        shares, centroids, rest = self._centroids
        own = shares[first].tocoo()
        sums = np.bincount(own.row, own.data * centroids.count(own.col, second[own.row]), len(first))
        return sums + rest[first] * self.pairs.usual[second]

    def probability(self, model: str, first: Array, second: Array) -> Array:
        return MODELS[model](self, first, second)

    def frequency(self, model: str, first: Array, second: Array, probability: Array) -> Array:
        """How often each pair is expected in a corpus of this size. The model `frequency` gives its own f̂."""
        if model == "frequency":
            counts = self.pairs.count(first, second)
            return np.where(counts > 0, counts, self.pairs.by_chance(first, second) * self.lift(first, second))
        return probability * self.discounted.totals[first]


def _backing_off(model: str) -> Callable[[Models, Array, Array], Array]:
    return lambda models, first, second: models._backed_off(model, first, second)


MODELS: dict[str, Callable[[Models, Array, Array], Array]] = {
    **{name: _backing_off(name) for name in BACKING_OFF},
    "class": Models._by_class,
    "interpolated": Models._interpolated,
    "cluster": Models._by_cluster,
}
