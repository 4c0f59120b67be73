"""Clusters against known synonyms, and term rankings against a list of terms."""

from collections import Counter
from collections.abc import Collection, Mapping

import msgspec
import numpy as np

from nearsyn_spark.errors import InputError
from nearsyn_spark.release.release import Release
from nearsyn_spark.stages.terms.measures import DIRECTIONS


class ClusterScores(msgspec.Struct):
    """Over the clustered words that have a clustered synonym. A word counts in its likeliest cluster."""

    words: int
    with_a_synonym: float  # the share whose cluster holds one
    precision: float  # the mean share of synonyms among a word's fellows
    recall: float  # the mean share of a word's synonyms that are its fellows
    by_chance: float  # the recall of random clusters of the same sizes


class TermScores(msgspec.Struct):
    measure: str
    average_precision: float
    precision_at_100: float


def score_clusters(release: Release, synonyms: Mapping[str, Collection[str]]) -> ClusterScores | None:
    """None if no two synonyms are both clustered."""
    rows = release.table("clusters").sort_by("probability").to_pydict()
    cluster_of = dict(zip(rows["item"], rows["cluster"], strict=True))  # A word's likeliest row comes last.
    sizes = Counter(cluster_of.values())
    scores = []
    for word, others in synonyms.items():
        synonym_clusters = [cluster_of[other] for other in others if other in cluster_of]
        if word not in cluster_of or not synonym_clusters:
            continue
        together = synonym_clusters.count(cluster_of[word])
        fellows = sizes[cluster_of[word]] - 1
        precision = together / max(fellows, 1)
        recall = together / len(synonym_clusters)
        by_chance = fellows / (len(cluster_of) - 1)
        scores.append((together > 0, precision, recall, by_chance))
    return ClusterScores(len(scores), *np.mean(scores, axis=0).tolist()) if scores else None


def score_terms(release: Release, terms: Collection[str]) -> list[TermScores]:
    """How high each measure of topicality ranks the known terms, the best measure first."""
    table = release.terms()
    if not set(terms).intersection(table["word"].to_pylist()):
        raise InputError("no word of the list of terms is in the vocabulary")
    scores = []
    for measure in DIRECTIONS:
        if table[measure].null_count == len(table):  # The corpus did not allow this measure.
            continue
        is_term = np.isin(release.terms(measure)["word"].to_numpy(), list(terms))
        precision_at_rank = is_term.cumsum() / np.arange(1, len(is_term) + 1)
        scores.append(TermScores(measure, float(precision_at_rank[is_term].mean()), float(is_term[:100].mean())))
    return sorted(scores, key=lambda score: -score.average_precision)
