"""How a pair's terms, and their neighbours, meet in the text."""

import numpy as np
from scipy import sparse

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.stages.synonyms.evidence import Evidence
from nearsyn_spark.stages.synonyms.features.numbers import (
    LEAST_RATE,
    MOST_EVIDENCE,
    PRIOR_OCCURRENCES,
    Features,
    least_and_greatest,
)
from nearsyn_spark.stages.synonyms.meetings import DOCUMENT_TOKENS, Way

# A term's rate over all its pairs is taken as if it had had this many more chances to meet.
PRIOR_CHANCES = 100


def from_meetings(evidence: Evidence) -> Features:
    first, second = evidence.pairs.first, evidence.pairs.second
    sightings = evidence.lemma_sightings
    times = evidence.meetings.times
    after_second = times[evidence.partners.number(first, second)]
    after_first = times[evidence.partners.number(second, first)]
    either_way = after_first + after_second
    rarer = np.minimum(sightings[first], sightings[second]) + PRIOR_OCCURRENCES
    typical = np.sqrt(sightings[first] * sightings[second]) + PRIOR_OCCURRENCES
    features = {way.name.lower(): np.log(either_way[:, way] / rarer + LEAST_RATE) for way in Way if way <= Way.SENTENCE}
    features["sentence within paragraph"] = (either_way[:, Way.SENTENCE] + 0.2) / (either_way[:, Way.PARAGRAPH] + 1)
    features["paragraph within document"] = (either_way[:, Way.PARAGRAPH] + 0.2) / (either_way[:, Way.DOCUMENT] + 1)

    # A rare pair may never be listed by chance, but its terms are, with their other neighbours.
    both_terms = np.append(first, second)
    chances = np.bincount(both_terms, np.tile(typical, 2), len(sightings))
    for way in (Way.LISTED, Way.CONTRASTED, Way.SENTENCE):
        rate = np.log(
            np.bincount(both_terms, np.tile(either_way[:, way], 2), len(sightings)) / (chances + PRIOR_CHANCES)
            + LEAST_RATE / 4
        )
        features |= least_and_greatest(f"rate {way.name.lower()}", rate[first], rate[second])

    # How often the other term stands where the text would repeat a term.
    every_term = np.arange(len(sightings))
    again = times[evidence.partners.number(every_term, every_term)]
    for way in (Way.PARAGRAPH, Way.DOCUMENT):
        affinities = [
            np.log((after[:, way] + 0.5) / (again[later, way] + 2) + LEAST_RATE)
            for later, after in ((first, after_second), (second, after_first))
        ]
        features |= least_and_greatest(f"{way.name.lower()} affinity", *affinities)
    by_chance = sightings[second] * -np.expm1(-sightings[first] * DOCUMENT_TOKENS / max(evidence.tokens, 1))
    features["document lift"] = np.log((after_first[:, Way.DOCUMENT] + 0.5) / (by_chance + 0.5))
    return features


def from_neighbours(evidence: Evidence, features: Features) -> Features:
    """`raise` is seldom set against `reduce`; but `increase`, which is near to it, often is.

    So each pair gets a mean over the pairs that either term makes with the other's near lemmas.
    """
    lemma_ids = evidence.terms.lemma_ids
    first, second = lemma_ids[evidence.pairs.first], lemma_ids[evidence.pairs.second]

    def by_lemmas(values: Array) -> sparse.csr_array:
        one_way = sparse.csr_array((values, (first, second)), (len(lemma_ids), len(lemma_ids)))
        return one_way + one_way.T

    nearness = by_lemmas(np.exp(-(features["least rank"] + features["greatest rank"]) / 2))

    def sum_over_neighbours(values: Array) -> Array:
        through_one = nearness @ by_lemmas(values)
        return through_one[first, second] + through_one[second, first] if len(first) else values

    sureness = np.sqrt(np.minimum(evidence.terms.counts[evidence.pairs.second], MOST_EVIDENCE))
    weights = sum_over_neighbours(sureness)
    means = {"common neighbours": np.log1p(weights)}
    for way in ("contrasted", "parallel", "listed", "sentence"):
        mean = sum_over_neighbours(sureness * np.exp(features[way])) / (weights + 1)
        means[f"neighbours' {way}"] = np.log(mean + LEAST_RATE)
    return means
