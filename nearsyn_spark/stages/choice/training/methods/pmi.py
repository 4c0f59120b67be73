"""Inkpen (2007): the sum of a candidate's pointwise mutual information with the words near the gap."""

import numpy as np

from nearsyn_spark.stages.choice.model import Model
from nearsyn_spark.stages.choice.training.inputs import Training, weights_by_key

PAIR_REACH = 4  # Two words occur together if one 5-gram holds both.


def fit(training: Training) -> Model:
    """Word w weighs log2(C(x, w)·N / (C(x)·C(w))) for candidate x, or 0 if the two never occurred together."""
    assert training.exact_counts
    word_counts = training.background.word_counts
    word_ids, together = training.exact_counts.count_pairs(PAIR_REACH)
    expected = np.outer(word_counts[word_ids], np.maximum(training.exact_counts.totals, 1)) / word_counts.sum()
    pmi = np.log2(together / expected, out=np.zeros_like(expected), where=together > 0)
    return Model("pmi", *weights_by_key(word_ids, pmi))
