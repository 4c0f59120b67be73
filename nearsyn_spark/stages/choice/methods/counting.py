"""The three methods that only look counts up: PMI, 4-grams, and a network of co-occurrences."""

import numpy as np

from nearsyn_spark.numeric.arrays import Array, run_starts
from nearsyn_spark.stages.choice import features
from nearsyn_spark.stages.choice.links import significance
from nearsyn_spark.stages.choice.model import Model
from nearsyn_spark.stages.choice.training import Counted, Training


def _pairs(counted: Counted, window: int, words: int) -> Array:
    """words × members: how often they stood within `window` of each other."""
    numbers = [features.TEMPLATES.index(pair) for pair in features.PAIRS if abs(pair[0][0]) <= window]
    ids = features.first_ids(counted.features)
    keep = np.isin(features.template_numbers(counted.features), numbers) & (ids >= 0)
    return np.stack([np.bincount(ids[keep], counts[keep], words) for counts in counted.counts.T], axis=1)


def _word_model(method: str, weights: Array) -> Model:
    keys = features.word_keys(np.arange(len(weights)))
    keep = weights.any(axis=1) & (keys != features.ABSENT)
    return Model(method, keys[keep], weights[keep])


def fit_pmi(training: Training) -> Model:
    """Inkpen (2007): log2(C(x, w)·N / (C(x)·C(w))) for each word w near the gap; 0 for a pair never seen."""
    assert training.counted
    word_counts = training.background.word_counts
    together = _pairs(training.counted, 4, len(word_counts))
    expected = np.outer(word_counts, np.maximum(training.counted.totals, 1)) / word_counts.sum()
    return _word_model("pmi", np.log2(together / expected, out=np.zeros_like(expected), where=together > 0))


def fit_ngram(training: Training) -> Model:
    """Yu et al. (2007): the mean over the 4-grams through the gap of log(C(4-gram) + 1) / log C(candidate)."""
    assert training.counted
    keys, counts, totals = training.counted
    keep = np.isin(features.template_numbers(keys), [features.TEMPLATES.index(own) for own in features.FOURGRAMS])
    return Model("ngram", keys[keep], np.log1p(counts[keep]) / np.log(np.maximum(totals, 2)) / len(features.FOURGRAMS))


def fit_network(training: Training) -> Model:
    """Edmonds (1997): a word d links from the candidate adds (1/d³)·Σ tᵢ/i along its best shortest path; d ≤ 2."""
    assert training.counted
    links, word_counts, window = training.background.links, training.background.word_counts, training.background.window
    together = _pairs(training.counted, window, len(word_counts))
    weights = significance(together, word_counts[:, None], training.counted.totals, word_counts.sum(), window or 1)
    if links is None:  # The corpus has no pairs.
        return _word_model("network", weights)
    for direct in weights.T:
        near = np.flatnonzero(direct)
        onward, second = links[near].tocoo(), np.zeros(len(direct))
        np.maximum.at(second, onward.col, (direct[near][onward.row] + onward.data / 2) / 8)
        np.copyto(direct, second, where=direct == 0)
    return _word_model("network", weights)


def counted(by_member: list[tuple[Array, Array]], totals: Array) -> Counted:
    """From each member's (features, counts), in which a feature may repeat and a count may be negative."""
    keys = np.concatenate([own for own, _ in by_member])
    distinct = np.sort(keys)[run_starts(np.sort(keys))]
    counts = [np.bincount(np.searchsorted(distinct, own), values, len(distinct)) for own, values in by_member]
    return Counted(distinct, np.stack(counts, axis=1).clip(0).astype(float), totals)
