"""P(a|u) for any pair of a first word u and a second word a.

The models that back off agree on the seen pairs. Each has its own guess at the unseen ones, and a word's unseen
contexts share what discounting set aside in proportion to those guesses.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from nearsyn_spark.forks import cached_property
from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.stages.estimation.bigrams import Bigrams, similar_lift
from nearsyn_spark.stages.estimation.discounting import Discounted

SUMMED = "katz", "similarity", "frequency"  # Their `unseen_sums` are stored.
BACKING_OFF = "good-turing", *SUMMED
CENTROID_WEIGHT = 0.95  # The rest goes by P(a), so that no pair is impossible.
BATCH = 1 << 17  # pairs, each of which looks up twelve others


@dataclass
class Memberships:
    """P(c|u) for some of the words, as rows of a word, a cluster and a probability."""

    words: Array
    clusters: Array
    probabilities: Array


@dataclass
class Nearest:
    """A row for each of some words: its neighbours by conditional probabilities, padded with -1, and their weights."""

    neighbours: Array
    weights: Array

    @cached_property
    def gammas(self) -> Array:
        """The weight that each word's neighbours leave to P(a): γ, or 1 if it has none."""
        return 1 - self.weights.sum(axis=1, dtype=float)

    def of(self, words: Array) -> tuple["Nearest", Array]:
        """Serve as `Models.nearest`, given that this has a row for every word."""
        return self, words


class _Centroids(NamedTuple):
    memberships: Any  # P(c|u), as a sparse matrix
    contexts: Bigrams  # CENTROID_WEIGHT · P(a|c), as the counts of pairs (c, a)
    leftovers: Array  # what those leave of each word's probability


@dataclass
class Models:
    pairs: Bigrams
    discounted: Discounted
    classes: Array  # each word's Brown class
    nearest: Callable[[Array], tuple[Nearest, Array]]  # gives the neighbours of some words, and each word's row there
    similar: Array  # each word's nearest in the thesaurus, padded with -1
    unseen_sums: dict[str, Array]  # for each model and word, the sum of the guesses at its unseen contexts
    memberships: Memberships | None = None

    def probability(self, model: str, first: Array, second: Array) -> Array:
        return MODELS[model](self, first, second)

    def frequency(self, model: str, first: Array, second: Array, probability: Array) -> Array:
        """Return how often each pair is expected in a corpus of this size. The model `frequency` gives its f̂."""
        if model == "frequency":
            counts = self.pairs.count(first, second)
            return np.where(counts > 0, counts, self.pairs.by_chance(first, second) * self.lift(first, second))
        return probability * self.discounted.totals[first]

    def lift(self, first: Array, second: Array) -> Array:
        """Return how many times likelier than chance each pair is, to judge by similar pairs."""
        lifts = np.empty(len(first))
        for start in range(0, len(first), BATCH):
            batch = slice(start, start + BATCH)
            first_near = self.similar[first[batch]]
            second_near = self.similar[second[batch]]
            lifts[batch] = similar_lift(self.pairs, first[batch], second[batch], first_near, second_near)
        return lifts

    def guess(self, model: str, first: Array, second: Array) -> Array:
        """Return the weight that each pair would have among its word's unseen pairs, were it unseen."""
        if model == "good-turing":
            return np.full(len(first), 1 / self.pairs.words)
        context_probabilities = self.pairs.context_probabilities[second]
        if model == "katz":
            return context_probabilities
        if model == "frequency":
            return context_probabilities * self.lift(first, second)
        nearest, rows = self.nearest(first)
        from_neighbours = self.pairs.mean_of_neighbours(rows, second, nearest.neighbours, nearest.weights)
        return from_neighbours + nearest.gammas[rows] * context_probabilities

    def unseen_sum(self, model: str) -> Array:
        """Return for each word the sum of the guesses at its unseen contexts.

        It is 1 less the guesses at the seen ones, except for `frequency`, whose sums must have been given.
        """
        if model == "good-turing":
            return 1 - self.discounted.kinds / self.pairs.words
        if model not in self.unseen_sums:
            seen_guesses = self.guess(model, self.pairs.first, self.pairs.second)
            self.unseen_sums[model] = 1 - np.bincount(self.pairs.first, seen_guesses, self.pairs.words)
        return self.unseen_sums[model]

    def back_off(self, first: Array, second: Array, model: str) -> Array:
        counts = self.pairs.count(first, second)
        probabilities = self.discounted.seen(first, counts)
        is_unseen = counts == 0
        words = first[is_unseen]
        guesses = self.guess(model, words, second[is_unseen])
        probabilities[is_unseen] = self.discounted.unseen[words] * guesses / self.unseen_sum(model)[words]
        return probabilities

    def predict_by_class(self, first: Array, second: Array) -> Array:
        """Return P(a|c)·P(c|c′), where c is the class of a and c′ that of u. Katz's model smooths the second."""
        first_classes = self.classes[first]
        second_classes = self.classes[second]
        class_probabilities = np.bincount(self.classes, self.pairs.context_probabilities)
        within_class = self.pairs.context_probabilities[second] / class_probabilities[second_classes]
        return within_class * self._class_models.back_off(first_classes, second_classes, "katz")

    def interpolate(self, first: Array, second: Array) -> Array:
        """Weigh Katz's model against the class model as a word's count is to its number of different contexts."""
        word_counts = self.pairs.totals[first]
        trust = word_counts / np.maximum(word_counts + self.discounted.kinds[first], 1)
        return trust * self.back_off(first, second, "katz") + (1 - trust) * self.predict_by_class(first, second)

    def predict_by_cluster(self, first: Array, second: Array) -> Array:
        """Return Σ P(c|u)·P(a|c) over the clusters c. What that leaves over is shared out by P(a)."""
        centroids = self._centroids
        memberships = centroids.memberships[first].tocoo()
        terms = memberships.data * centroids.contexts.count(memberships.col, second[memberships.row])
        from_clusters = np.bincount(memberships.row, terms, len(first))
        return from_clusters + centroids.leftovers[first] * self.pairs.context_probabilities[second]

    @cached_property
    def _class_models(self) -> "Models":
        """The models of the same pairs with each word replaced by its class. Only Katz's can be asked."""
        classes = self.classes.max(initial=0) + 1
        keys = self.classes[self.pairs.second] * np.int64(classes) + self.classes[self.pairs.first]
        counts = np.bincount(keys, self.pairs.counts)
        seen_keys = np.flatnonzero(counts)
        second, first = np.divmod(seen_keys, classes)
        class_pairs = Bigrams.of(first, second, counts[seen_keys].astype(np.int64), classes)
        unused = np.zeros(0)
        return Models(class_pairs, Discounted.of(class_pairs), unused, self.nearest, unused, {})

    @cached_property
    def _centroids(self) -> _Centroids:
        """A cluster's P(a|c) is the mean of its words' P(a|u), each weighted by P(c|u)."""
        from scipy import sparse  # It is slow to load, and the other models do without it.

        assert self.memberships
        pairs = self.pairs
        shape = pairs.words, pairs.words
        words = self.memberships.words
        given = self.memberships.probabilities
        normalised = given / np.bincount(words, given)[words]
        memberships = sparse.csr_array((normalised, (words, self.memberships.clusters)), shape)

        context_offsets = np.searchsorted(pairs.second, np.arange(pairs.words + 1))
        conditionals = sparse.csr_array((pairs.counts / pairs.totals[pairs.first], pairs.first, context_offsets), shape)
        sums = (conditionals @ memberships).sorted_indices().tocoo()  # contexts × clusters
        cluster_totals = np.bincount(sums.col, sums.data, pairs.words)
        contexts = Bigrams.of(sums.col, sums.row, CENTROID_WEIGHT * sums.data / cluster_totals[sums.col], pairs.words)
        leftovers = 1 - CENTROID_WEIGHT * (memberships @ (cluster_totals > 0))
        return _Centroids(memberships, contexts, leftovers)


MODELS: dict[str, Callable[[Models, Array, Array], Array]] = {
    **{name: partial(Models.back_off, model=name) for name in BACKING_OFF},
    "class": Models.predict_by_class,
    "interpolated": Models.interpolate,
    "cluster": Models.predict_by_cluster,
}
