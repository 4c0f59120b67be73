"""Telling which neighbours mean the opposite. They share a word's contexts, so similarity cannot tell.

The log odds that two words are opposites are BIAS, and a weighted sum of

    whether one negates the other, whether they differ by opposed affixes, and whether they only begin differently;
    how often their lemmas fill the opposite patterns and the gloss patterns;
    for each way of pairing, how often their lemmas are so paired, and how exclusively;
    the chance that the neighbour is the opposite of the word's nearest, as `slow` is of `fast` for `quick`.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from nearsyn_spark.numeric.arrays import Array, place_in_run
from nearsyn_spark.stages.similarity.letters import differ_only_in_front
from nearsyn_spark.stages.similarity.lexicon import Lexicon
from nearsyn_spark.stages.similarity.pair_counts import are_opposed
from nearsyn_spark.stages.similarity.reranking.pairings import Way
from nearsyn_spark.stages.similarity.reranking.pattern_counts import (
    LemmaPatterns,
    frequency_of_pairs,
    read_cells,
    read_frequencies,
)

# These were fitted to half of the pairs that WordNet judges, and half of a Spanish thesaurus's synonyms.
BIAS = -3.47
NEGATION_WEIGHT = 7.0
AFFIX_WEIGHT = 3.3
FRONT_WEIGHT = 1.5
OPPOSITE_PATTERN_WEIGHT = 2.0
GLOSS_PATTERN_WEIGHT = -1.3
FREQUENCY_WEIGHTS = {Way.JOINED: -0.5, Way.CONTRASTED: 0.85, Way.LISTED: -1.1, Way.ECHOED: 0.05, Way.PARALLEL: 1.15}
EXCLUSIVENESS_WEIGHTS = {Way.JOINED: 4.3, Way.CONTRASTED: 1.15, Way.LISTED: 2.65, Way.ECHOED: 1.55, Way.PARALLEL: 1.9}
THROUGH_NEAREST_WEIGHT = 3.3
# Where there is no running text to show pairings, the opposite patterns decide alone.
PATTERNS_ALONE_WEIGHT = 3.5
MARKED_CHANCE = 0.5
# Each lemma is taken to have so many more pairings with others, so that a single one does not look exclusive.
UNSEEN_PAIRINGS = 3


def measure_exclusiveness(pairs: sparse.coo_array) -> Array:
    """exclusiveness = √(the pair's count / the geometric mean of its two lemmas' counts in all pairs)"""
    totals = pairs.sum(axis=0, dtype=float) + pairs.sum(axis=1, dtype=float) + UNSEEN_PAIRINGS
    return np.sqrt(pairs.data / np.sqrt(totals[pairs.row] * totals[pairs.col]))


def weigh_pairings(by_way: Sequence[sparse.coo_array], lemma_counts: Array) -> sparse.csr_array:
    """Give what the pairings add to each two lemmas' log odds, in both orders."""
    total = sparse.csr_array(by_way[0].shape, dtype=np.float32)
    for way, pairs in zip(Way, by_way, strict=True):
        frequencies = frequency_of_pairs(pairs.data, lemma_counts[pairs.row], lemma_counts[pairs.col])
        weights = FREQUENCY_WEIGHTS[way] * frequencies + EXCLUSIVENESS_WEIGHTS[way] * measure_exclusiveness(pairs)
        total += sparse.csr_array((weights.astype(np.float32), pairs.coords), pairs.shape)
    return total + total.T


def find_opposites(
    lexicon: Lexicon, patterns: LemmaPatterns, contrasts: sparse.csr_array | None, words: Array, neighbours: Array
) -> Array:
    """Give each neighbour's chance of being the opposite of its word. The lists must be whole and in order."""
    lemmas = lexicon.base[words]
    other_lemmas = lexicon.base[neighbours]
    counts = lexicon.family_counts
    log_odds = _weigh_pairs(lexicon, contrasts, words, neighbours)
    log_odds += OPPOSITE_PATTERN_WEIGHT * read_frequencies(patterns.opposed, counts, lemmas, other_lemmas)
    log_odds += GLOSS_PATTERN_WEIGHT * read_frequencies(patterns.glossed, counts, lemmas, other_lemmas)
    if contrasts is None:
        times_opposed = read_cells(patterns.opposed, lemmas, other_lemmas)
        log_odds += PATTERNS_ALONE_WEIGHT * are_opposed(times_opposed, counts[lemmas], counts[other_lemmas])

    places = place_in_run(words)
    nearest = np.arange(len(words)) - places
    against_nearest = _as_chances(_weigh_pairs(lexicon, contrasts, neighbours[nearest], neighbours))
    through_nearest = (places > 0) * against_nearest * (1 - _as_chances(log_odds[nearest]))
    return _as_chances(log_odds + THROUGH_NEAREST_WEIGHT * through_nearest)


def _weigh_pairs(lexicon: Lexicon, contrasts: sparse.csr_array | None, words: Array, others: Array) -> Array:
    """Give the log odds by spelling and pairings, which a task knows for any two words."""
    log_odds = BIAS + NEGATION_WEIGHT * lexicon.are_negations(words, others)
    log_odds += AFFIX_WEIGHT * lexicon.have_opposed_affixes(words, others)
    log_odds += FRONT_WEIGHT * differ_only_in_front(lexicon.letters, lexicon.lengths, words, others)
    if contrasts is not None:
        log_odds += read_cells(contrasts, lexicon.base[words], lexicon.base[others])
    return log_odds


def _as_chances(log_odds: Array) -> Array:
    return 1 / (1 + np.exp(-log_odds))
