"""How new a sentence is to the corpus. One of another genre has many pairs that it lacks, so one more says little."""

import numpy as np

from nearsyn_spark.numeric.arrays import Array, offsets_of
from nearsyn_spark.stages.writing.forms import BREAK
from nearsyn_spark.stages.writing.pairs import PairCounts
from nearsyn_spark.stages.writing.query.alarms import Prose

# A sentence is taken to have this many more pairs of words, of which the usual share is new to the corpus.
PRIOR_PAIRS = 4
USUAL_NOVELTY = 0.12
NOVELTY_WEIGHT = -14.0  # in log-odds of an error. It was fitted with the weights of miscollocations.py.


def measure_novelty(prose: Prose, ids: Array, adjacent: PairCounts, firsts: Array, lasts: Array) -> Array:
    """For each run of tokens, return the share of its sentence's other adjacent words that the corpus lacks."""
    ids = ids[: len(prose.words)]
    is_pair = prose.is_word[:-1] & prose.is_word[1:]
    pairs_before = offsets_of(is_pair)
    new_pairs_before = offsets_of(is_pair & (adjacent.count(ids[:-1], ids[1:]) == 0))
    [breaks] = np.nonzero(ids == BREAK)
    sentences = breaks.searchsorted(firsts)

    def count_outside_runs(totals: Array) -> Array:
        in_sentence = totals[breaks[sentences]] - totals[breaks[sentences - 1]]
        return in_sentence - (totals[lasts + 1] - totals[firsts - 1])

    new_pairs = count_outside_runs(new_pairs_before) + USUAL_NOVELTY * PRIOR_PAIRS
    return new_pairs / (count_outside_runs(pairs_before) + PRIOR_PAIRS)
