"""Yu et al. (2007): how often the corpus has the 4-grams that a candidate would complete."""

import numpy as np

from nearsyn_spark.stages.choice import features
from nearsyn_spark.stages.choice.model import Model
from nearsyn_spark.stages.choice.training.inputs import Training


def fit(training: Training) -> Model:
    """A candidate's score is the mean over the 4-grams through the gap of log(C(4-gram) + 1) / log C(candidate)."""
    assert training.exact_counts
    keys, counts, totals = training.exact_counts
    is_fourgram = features.are_of_templates(keys, features.FOURGRAMS)
    scores = np.log1p(counts[is_fourgram]) / np.log(np.maximum(totals, 2))
    return Model("ngram", keys[is_fourgram], scores / len(features.FOURGRAMS))
