"""Cutting the words into ranges with about equally many distinct pairs, before any pair has been counted."""

import numpy as np

from nearsyn_spark.numeric.arrays import Array

# By Zipf's law as Mandelbrot mended it, the word of rank r has a probability in proportion to 1 / (r + RANK_OFFSET).
RANK_OFFSET = 1.7
SAMPLED_RANKS = 200


def distinct_partners(words: int, others: int, occurrences: float) -> Array:
    """For each word, how many of the others it is expected to meet if so many pairs are drawn by Zipf's law.

    Word i meets word j with the chance 1 − exp(−occurrences · p_i · p_j). The sum over j is smooth in both
    ranks, so it is taken at a few of them. The most frequent words meet nearly all others, and no more.
    """
    word_ranks, word_chances = _sampled_ranks(words)
    other_ranks, other_chances = _sampled_ranks(others)
    meets = -np.expm1(-max(occurrences, 1) * np.outer(word_chances, other_chances))
    partners = meets @ np.diff(other_ranks, prepend=0)
    return np.exp(np.interp(np.log(np.arange(1, words + 1)), np.log(word_ranks), np.log(partners)))


def _sampled_ranks(words: int) -> tuple[Array, Array]:
    """Ranks from 1 to `words`, ever further apart, and the probability of the word at each."""
    ranks = np.unique(np.rint(np.geomspace(1, max(words, 1), SAMPLED_RANKS)))
    total = np.log((max(words, 1) + RANK_OFFSET + 0.5) / (RANK_OFFSET + 0.5))  # The integral stands for the sum.
    return ranks, 1 / (ranks + RANK_OFFSET) / total


def first_words_of_ranges(loads: Array, ranges: int) -> Array:
    """Where each range but the first begins, if each is to have the same load."""
    cumulative = np.cumsum(loads)
    return np.searchsorted(cumulative, loads.sum() * np.arange(1, ranges) / ranges)
