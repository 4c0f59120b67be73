"""From the nearest words to the likeliest synonyms.

Distribution alone puts hub words, inflections and opposites high. A neighbour's score is the exponential of

    ln similarity − HUB_WEIGHT · ln hubness(neighbour) − (1 − HUB_WEIGHT) · ln hubness(word)     its "standing"
    + how much the two look alike, unless one negates the other
    + GLOSS_WEIGHT · ln(1 + count in gloss patterns) + OPPOSITE_WEIGHT · ln(1 + count in opposite patterns)
    + for a word in its base form: INFLECTED_WEIGHT if the neighbour is inflected, or else
      FAMILY_WEIGHT · how far the neighbour's best inflection stands above the list's mean
"""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from nearsyn_spark.language.languages import Patterns
from nearsyn_spark.numeric.arrays import Array, columns, place_in_run, run_starts
from nearsyn_spark.numeric.jit import kernel
from nearsyn_spark.stages.similarity.letters import look_alike
from nearsyn_spark.stages.similarity.lexicon import Lexicon
from nearsyn_spark.stages.similarity.pair_counts import are_opposed, count_in_either_order

DEPTH = 200  # candidates a word
HUB_NEIGHBOURS = 20  # A word's hubness is its mean similarity to this many of its nearest words.

# The weights were tuned on half of the queries of the WordNet evaluation; docs/benchmarks.md reports both halves.
HUB_WEIGHT = 0.85
GLOSS_WEIGHT = 0.55
OPPOSITE_WEIGHT = -0.8
FAMILY_WEIGHT = 0.5
INFLECTED_WEIGHT = -0.55

# Pattern counts are taken per this many occurrences of the words, so that a larger corpus weighs the same.
TYPICAL_COUNT = 3000
LEAST_HUBNESS = 1e-300  # It keeps the logarithm finite for a word with no neighbours.
SCORE_DECIMALS = 8  # Scores that differ only by rounding error tie, and are then ordered alphabetically.


def measure_hubness(lists: pa.Table) -> tuple[Array, Array]:
    """Give the ids of the words whose whole lists these are, and the hubness of each."""
    words, ranks, similarities = columns(lists, "word_id", "rank", "similarity")
    is_near = ranks <= HUB_NEIGHBOURS
    words = words[is_near]
    starts = run_starts(words)
    sums = np.add.reduceat(similarities[is_near].clip(0), starts)
    return words[starts], sums / np.diff(starts, append=len(words))


def rerank_lists(
    candidates: pa.Table, lexicon: Lexicon, pattern_counts: Iterable[pa.Table], patterns: Patterns, k: int
) -> pa.Table:
    """Score the candidates by the formula above, and keep each word's k best. `candidates` holds whole lists."""
    words, neighbours, similarities = columns(candidates, "word_id", "neighbour_id", "similarity")
    may_stand_in = lexicon.is_word[neighbours] & ~lexicon.are_one_word(words, neighbours) & (similarities > 0)
    may_stand_in &= ~lexicon.is_address[words]
    words = words[may_stand_in]
    neighbours = neighbours[may_stand_in]
    similarities = similarities[may_stand_in]
    list_bounds = np.append(run_starts(words), len(words))

    log_hubness = np.log(np.maximum(lexicon.hubness, LEAST_HUBNESS))
    standing = np.log(similarities) - HUB_WEIGHT * log_hubness[neighbours] - (1 - HUB_WEIGHT) * log_hubness[words]

    is_negation = lexicon.are_negations(words, neighbours)
    for_letters = np.where(is_negation, 0, look_alike(lexicon.letters, words, neighbours))

    is_inflected = lexicon.is_inflected
    support = _family_support(lexicon.base, list_bounds, neighbours, standing)
    for_form = FAMILY_WEIGHT * support + np.where(is_inflected[neighbours], INFLECTED_WEIGHT, 0)
    for_form[is_inflected[words]] = 0

    word_counts = lexicon.counts[words]
    neighbour_counts = lexicon.counts[neighbours]
    glossed, opposed = count_in_either_order(pattern_counts, words, neighbours, [patterns.gloss, patterns.opposite])
    scale = np.minimum(1, TYPICAL_COUNT / np.sqrt(word_counts * neighbour_counts))
    for_patterns = GLOSS_WEIGHT * np.log1p(glossed * scale) + OPPOSITE_WEIGHT * np.log1p(opposed * scale)

    scores = np.round(np.exp(standing + for_letters + for_form + for_patterns), SCORE_DECIMALS)
    is_antonym = is_negation | are_opposed(opposed, word_counts, neighbour_counts)
    best = _best_of_each_list(list_bounds, scores, lexicon.alphabetical_rank[neighbours], k)
    return pa.table(
        {
            "word_id": words[best],
            "neighbour_id": neighbours[best],
            "rank": place_in_run(words[best]) + 1,
            "similarity": scores[best],
            "antonym": is_antonym[best],
        }
    )


@kernel
def _family_support(base: Array, list_bounds: Array, neighbours: Array, standing: Array) -> Array:
    """support = max(0, the greatest standing of the neighbour's inflections in the list − the list's mean standing)"""
    support = np.zeros(len(neighbours))
    best_of_base = np.zeros(len(base))
    for row in range(len(list_bounds) - 1):
        start, end = list_bounds[row], list_bounds[row + 1]
        mean = standing[start:end].mean()
        for at in range(start, end):
            its_base = base[neighbours[at]]
            if its_base != neighbours[at]:
                best_of_base[its_base] = max(best_of_base[its_base], standing[at] - mean)
        for at in range(start, end):
            support[at] = best_of_base[neighbours[at]]
        for at in range(start, end):
            best_of_base[base[neighbours[at]]] = 0
    return support


def _best_of_each_list(list_bounds: Array, scores: Array, tie_ranks: Array, k: int) -> Array:
    """Give the places of each list's k greatest scores, in order. Among equals the lower of `tie_ranks` wins."""
    # The lists are padded to one length and sorted as the rows of a matrix, which is quicker than one long sort.
    places = list_bounds[:-1, None] + np.arange(np.diff(list_bounds).max(initial=0))
    is_real = places < list_bounds[1:, None]
    places[~is_real] = 0
    by_tie_rank = np.argsort(np.where(is_real, tie_ranks[places], np.iinfo(np.int32).max))
    places = np.take_along_axis(places, by_tie_rank, axis=1)
    by_score = np.argsort(np.where(is_real, -scores[places], np.inf), kind="stable")[:, :k]
    return np.take_along_axis(places, by_score, axis=1)[is_real[:, :k]]
