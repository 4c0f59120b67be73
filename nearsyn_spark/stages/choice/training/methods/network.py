"""Edmonds (1997): paths from a candidate to the sentence's words, through a network of co-occurrences."""

import numpy as np

from nearsyn_spark.stages.choice.model import Model
from nearsyn_spark.stages.choice.training.inputs import Training, weights_by_key
from nearsyn_spark.stages.choice.training.links import significance


def fit(training: Training) -> Model:
    """A word that is d ≤ 2 links from the candidate weighs (1/d³)·Σ tᵢ/i along its best shortest path."""
    assert training.exact_counts
    background = training.background
    word_counts = background.word_counts
    near_ids, together = training.exact_counts.count_pairs(background.window)
    member_counts = training.exact_counts.totals
    t = significance(together, word_counts[near_ids, None], member_counts, word_counts.sum(), background.window)
    if background.links is None:
        return Model("network", *weights_by_key(near_ids, t))

    # No path goes through a member, since its links are counted from the held-out examples too.
    leads_on = t.any(axis=1) & ~np.isin(near_ids, training.member_ids)
    second_links = background.links[near_ids[leads_on]].tocoo()
    word_ids = np.union1d(near_ids, second_links.col)
    path_ends = np.searchsorted(word_ids, second_links.col)
    weights = np.zeros((len(word_ids), training.members))
    for member, first_links in enumerate(t[leads_on].T):
        first_t = first_links[second_links.row]
        path_weights = np.where(first_t > 0, (first_t + second_links.data / 2) / 2**3, 0.0)
        np.maximum.at(weights[:, member], path_ends, path_weights)
    near_rows = np.searchsorted(word_ids, near_ids)
    weights[near_rows] = np.where(t > 0, t, weights[near_rows])
    return Model("network", *weights_by_key(word_ids, weights))
