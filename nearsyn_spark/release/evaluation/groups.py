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


def cluster_scores(release: Release, synonyms: Mapping[str, Collection[str]]) -> ClusterScores | None:
    rows = release.table("clusters").sort_by("probability").to_pydict()
    cluster_of = dict(zip(rows["item"], rows["cluster"], strict=True))
    sizes, scores = Counter(cluster_of.values()), []
    for word, others in synonyms.items():
        if word in cluster_of and (theirs := [cluster_of[own] for own in others if own in cluster_of]):
            found, fellows = theirs.count(cluster_of[word]), sizes[cluster_of[word]] - 1
            scores.append((found > 0, found / max(fellows, 1), found / len(theirs), fellows / (len(cluster_of) - 1)))
    return ClusterScores(len(scores), *np.mean(scores, axis=0).tolist()) if scores else None


def term_scores(release: Release, terms: Collection[str]) -> list[TermScores]:
    table, found = release.terms(), []
    if not set(terms).intersection(table["word"].to_pylist()):
        raise InputError("no word of the list of terms is in the vocabulary")
    for measure in (name for name in DIRECTIONS if table[name].null_count < len(table)):
        hits = np.isin(release.terms(measure)["word"].to_numpy(), list(terms))
        precisions = hits.cumsum() / np.arange(1, len(hits) + 1)
        found.append(TermScores(measure, float(precisions[hits].mean()), float(hits[:100].mean())))
    return sorted(found, key=lambda own: -own.average_precision)
