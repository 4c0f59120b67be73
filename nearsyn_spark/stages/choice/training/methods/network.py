"""Edmonds (1997): paths from a candidate to the sentence's words, through a network of co-occurrences."""

import numpy as np
from scipy import sparse

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.stages.choice.model import Model
from nearsyn_spark.stages.choice.training.inputs import Training, weights_by_key
from nearsyn_spark.stages.choice.training.links import significance


def fit(training: Training) -> Model:
    """A word that is d ≤ 2 links from the candidate weighs (1/d³)·Σ tᵢ/i along its best shortest path."""
    assert training.exact_counts
    background = training.background
    word_counts = background.word_counts
    together = training.exact_counts.count_pairs(background.window, len(word_counts))
    member_counts = training.exact_counts.totals
    weights = significance(together, word_counts[:, None], member_counts, word_counts.sum(), background.window)
    if background.links is not None:
        for member_weights in weights.T:
            np.copyto(member_weights, _weigh_two_links(member_weights, background.links), where=member_weights == 0)
    return Model("network", *weights_by_key(weights))


def _weigh_two_links(first_links: Array, links: sparse.csr_array) -> Array:
    """Return for each word the greatest (t₁ + t₂/2) / 2³ of the paths to it that begin with one of `first_links`."""
    linked_words = np.flatnonzero(first_links)
    second_links = links[linked_words].tocoo()
    path_weights = (first_links[linked_words][second_links.row] + second_links.data / 2) / 2**3
    best = np.zeros(len(first_links))
    np.maximum.at(best, second_links.col, path_weights)
    return best
