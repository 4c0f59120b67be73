"""From the nearest words to the likeliest synonyms.

Distribution alone puts hub words, inflections, names and opposites high, and frequent synonyms of rare words low.

    closeness = similarity / (hubness(neighbour)^HUB_WEIGHT · hubness(word)^(1 − HUB_WEIGHT))
    score     = exp(Σ weight · feature), over the features in WEIGHTS

The best are kept. Likely opposites among them are then marked, and sink by exp(OPPOSITE_WEIGHT · their chance).
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from nearsyn_spark.numeric.arrays import Array, columns, place_in_run, run_starts
from nearsyn_spark.numeric.jit import kernel
from nearsyn_spark.stages.similarity.kernel.neighbour_lists import is_better
from nearsyn_spark.stages.similarity.letters import look_alike
from nearsyn_spark.stages.similarity.lexicon import Lexicon
from nearsyn_spark.stages.similarity.reranking.families import pool_families
from nearsyn_spark.stages.similarity.reranking.opposites import MARKED_CHANCE, find_opposites
from nearsyn_spark.stages.similarity.reranking.pattern_counts import LemmaPatterns, read_frequencies
from nearsyn_spark.stages.similarity.reranking.text_sample import TextSample

DEPTH = 200  # candidates a word
HUB_NEIGHBOURS = 20  # A word's hubness is its mean similarity to this many of its nearest words.

# These were fitted to half of the queries of the WordNet evaluation; docs/benchmarks.md reports both halves.
HUB_WEIGHT = 0.85
POOLING_POWER = 3  # of each closeness, in the sum over two families
LEAST_POOLED = 0.1
UNLISTED_SIMILARITY = 0.8  # for a candidate that only a word's forms list, as a share of the word's last neighbour's
MOST_FREQUENCY_RATIO = 30
LEAST_AFFINITY = 0.3  # Writers who keep to one of two spellings should not part them.
WEIGHTS = {
    "closeness": 0.34,
    "closeness of the families": 0.22,
    "letters": 0.63,
    "is inflected": -0.24,
    "more frequent": 0.1,
    "glossed": 0.29,
    "affinity": 0.1,
    "burstiness": -0.52,
}
OPPOSITE_WEIGHT = -0.9

LEAST_HUBNESS = 1e-30  # It keeps the logarithm finite for a word with no neighbours.
SCORE_DECIMALS = 8  # Scores that differ only by rounding error tie, and are then ordered alphabetically.

Features = dict[str, Array]


def measure_hubness(lists: pa.Table) -> tuple[Array, Array]:
    """Give the ids of the words whose whole lists these are, and the hubness of each."""
    words, ranks, similarities = columns(lists, "word_id", "rank", "similarity")
    is_near = ranks <= HUB_NEIGHBOURS
    words = words[is_near]
    starts = run_starts(words)
    sums = np.add.reduceat(similarities[is_near].clip(0), starts)
    return words[starts], sums / np.diff(starts, append=len(words))


class Reranker(NamedTuple):
    """N-grams give no sample of running text."""

    lexicon: Lexicon
    log_hubness: Array
    sample: TextSample | None

    @staticmethod
    def of(lexicon: Lexicon, hubness: Array, sample: TextSample | None) -> "Reranker":
        return Reranker(lexicon, np.log(np.maximum(hubness, LEAST_HUBNESS)), sample)

    def rerank(self, words: Array, neighbours: Array, similarities: Array, patterns: LemmaPatterns, k: int) -> pa.Table:
        """Keep each word's k best. The lists must be whole and in order, and each family's must come together."""
        words, neighbours, features = self.describe(words, neighbours, similarities, patterns)
        log_scores = sum((WEIGHTS[name] * feature for name, feature in features.items()), np.zeros(len(words)))
        kept = self._rank(words, neighbours, np.exp(log_scores), k)
        words = words[kept]
        neighbours = neighbours[kept]

        contrasts = self.sample.contrasts if self.sample else None
        chances = find_opposites(self.lexicon, patterns, contrasts, words, neighbours)
        scores = np.exp(log_scores[kept] + OPPOSITE_WEIGHT * chances)
        order = self._rank(words, neighbours, scores, k)
        return pa.table(
            {
                "word_id": words,
                "neighbour_id": neighbours[order],
                "rank": (place_in_run(words) + 1).astype(np.int32),
                "similarity": scores[order].round(SCORE_DECIMALS),
                "antonym": chances[order] > MARKED_CHANCE,
            }
        )

    def _rank(self, words: Array, neighbours: Array, scores: Array, k: int) -> Array:
        """Give the places of each list's k greatest scores, in order."""
        list_bounds = np.append(run_starts(words), len(words))
        tie_ranks = self.lexicon.alphabetical_rank[neighbours]
        return _best_of_each_list(list_bounds, scores.round(SCORE_DECIMALS), tie_ranks, k)

    def describe(
        self, words: Array, neighbours: Array, similarities: Array, patterns: LemmaPatterns
    ) -> tuple[Array, Array, Features]:
        """Give the pairs of a word and a candidate, with their features."""
        lexicon = self.lexicon
        words, neighbours, features = self._pool(words, neighbours, similarities)
        lemmas = lexicon.base[words]
        other_lemmas = lexicon.base[neighbours]
        is_negation = lexicon.are_negations(words, neighbours)
        count_ratios = lexicon.counts[neighbours] / lexicon.counts[words]
        features["letters"] = np.where(is_negation, 0, look_alike(lexicon.letters, words, neighbours))
        features["is inflected"] = (other_lemmas != neighbours) & (lemmas == words)
        features["more frequent"] = np.log(count_ratios.clip(1, MOST_FREQUENCY_RATIO))

        features["glossed"] = read_frequencies(patterns.glossed, lexicon.family_counts, lemmas, other_lemmas)
        if self.sample:
            features["affinity"] = np.log(self.sample.affinity(lemmas, other_lemmas).clip(LEAST_AFFINITY))
            features["burstiness"] = self.sample.burstiness[other_lemmas]
        return words, neighbours, features

    def _pool(self, words: Array, neighbours: Array, similarities: Array) -> tuple[Array, Array, Features]:
        """Give the pairs of a word and what could stand in for it, with their closeness."""
        lexicon = self.lexicon
        log_hubness = self.log_hubness

        def log_closeness(words: Array, neighbours: Array, similarities: Array) -> Array:
            return np.log(similarities) - HUB_WEIGHT * log_hubness[neighbours] - (1 - HUB_WEIGHT) * log_hubness[words]

        listed = np.flatnonzero(lexicon.may_stand_in(words, neighbours) & (similarities > 0))
        words = words[listed]
        neighbours = neighbours[listed]
        similarities = similarities[listed]
        powers = np.exp(POOLING_POWER * log_closeness(words, neighbours, similarities))
        pooled = pool_families(lexicon.base, words, neighbours, powers)

        is_usable = pooled.is_listed.copy()
        added = np.flatnonzero(~is_usable)
        is_usable[added] = lexicon.may_stand_in(pooled.words[added], pooled.neighbours[added])
        is_usable &= log_hubness[pooled.neighbours] > np.log(LEAST_HUBNESS)
        kept = np.flatnonzero(is_usable)
        words = pooled.words[kept]
        neighbours = pooled.neighbours[kept]
        similarities = similarities[pooled.places[kept]] * np.where(pooled.is_listed[kept], 1, UNLISTED_SIMILARITY)
        features = {
            "closeness": log_closeness(words, neighbours, similarities),
            "closeness of the families": np.log(pooled.closeness[kept] + LEAST_POOLED),
        }
        return words, neighbours, features


@kernel
def _best_of_each_list(list_bounds: Array, scores: Array, tie_ranks: Array, k: int) -> Array:
    """Among equal scores, the lower of `tie_ranks` wins. The lists are nearly in order, which suits insertion."""
    best = np.empty(len(scores) + 1, np.int64)
    end = 0
    for row in range(len(list_bounds) - 1):
        start = end
        for place in range(list_bounds[row], list_bounds[row + 1]):
            at = end
            while at > start and is_better(
                scores[place], tie_ranks[place], scores[best[at - 1]], tie_ranks[best[at - 1]]
            ):
                best[at] = best[at - 1]
                at -= 1
            best[at] = place
            end = min(end + 1, start + k)
    return best[:end]
