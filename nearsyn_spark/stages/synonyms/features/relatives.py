"""What a pair takes from other pairs: its core, its frames, its rivals and its other forms."""

import numpy as np

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.stages.synonyms.evidence import Evidence
from nearsyn_spark.stages.synonyms.features.numbers import (
    Features,
    least_and_greatest,
    mean_by,
    share_of,
)

# The features that a pair of phrases also takes from its core.
OF_CORE = [
    "least rank", "greatest rank", "cosine topic", "cosine outer", "against itself topic", "against itself outer",
    "listed", "joined", "slashed", "parallel", "sentence", "least paragraph affinity", "least document affinity",
    "least rate listed", "greatest rate listed", "edits", "in order", "is clipping", "is defined", "change's pairs",
    "contrasted", "neighbours' contrasted", "least rank in the thesaurus", "greatest rank in the thesaurus",
    "is respelling", "same letters", "change's listed", "frames", "least burstiness", "greatest frequency",
]  # fmt: skip
# Those that a core takes from the pairs of phrases that it is the core of, and gives back to each of them.
OF_FRAMES = ["cosine topic", "against itself topic", "sentence", "least document affinity", "greatest rank"]
AGAINST_RIVALS = ["cosine topic", "cosine outer", "against itself topic"]
OF_FAMILY = ["least rank", "cosine topic", "cosine outer"]


def from_shared_words(evidence: Evidence, features: Features) -> Features:
    pairs = evidence.pairs
    has_core = pairs.core != np.arange(len(pairs.core))
    last_words = evidence.terms.end_words(last=True)
    first_words = evidence.terms.end_words(last=False)
    frames = np.bincount(pairs.core[has_core], minlength=len(has_core))
    of_frames = {
        f"frames' {name}": share_of(np.bincount(pairs.core, has_core * features[name], len(frames)), frames)[pairs.core]
        for name in OF_FRAMES
    }
    return of_frames | {
        "shared words": pairs.shared_words,
        "has core": has_core,
        "same last word": last_words[pairs.first] == last_words[pairs.second],
        "same first word": first_words[pairs.first] == first_words[pairs.second],
        "may overlap": (last_words[pairs.first] == first_words[pairs.second])
        | (first_words[pairs.first] == last_words[pairs.second]),
        "frames": np.log1p(frames),
    }


def from_core(evidence: Evidence, features: Features) -> Features:
    return {f"core's {name}": features[name][evidence.pairs.core] for name in OF_CORE}


def from_rivals(evidence: Evidence, features: Features) -> Features:
    """Say how far each pair falls short of the best that either of its terms makes, and of their mean."""
    both_terms = np.append(evidence.pairs.first, evidence.pairs.second)
    gaps: Features = {}
    for name in AGAINST_RIVALS:
        values = np.tile(features[name], 2)
        best = np.full(len(evidence.terms), -np.inf)
        np.maximum.at(best, both_terms, values)
        gaps |= least_and_greatest(f"{name}, under the best", *np.split(best[both_terms] - values, 2))
        gaps |= least_and_greatest(f"{name}, over the mean", *np.split(values - mean_by(both_terms, values), 2))
    return gaps


def number_families(evidence: Evidence) -> Array:
    """Give one number to the pairs that have the same lemmas, such as (car, auto) and (cars, autos)."""
    lemma_ids = evidence.terms.lemma_ids.astype(np.int64)
    lower, higher = np.sort([lemma_ids[evidence.pairs.first], lemma_ids[evidence.pairs.second]], axis=0)
    return np.unique(lower * len(lemma_ids) + higher, return_inverse=True)[1]


def from_family(evidence: Evidence, features: Features) -> Features:
    family = number_families(evidence)
    means = {f"family's {name}": mean_by(family, features[name]) for name in OF_FAMILY}
    return {"other forms": np.log(np.bincount(family)[family]), **means}
