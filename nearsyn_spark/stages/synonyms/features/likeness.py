"""How alike a pair's terms are in their contexts."""

import numpy as np

from nearsyn_spark.stages.synonyms.candidates import DEPTH, HUB_RANK, Lists
from nearsyn_spark.stages.synonyms.contexts import LEFT, RIGHT, SECOND_LEFT, SECOND_RIGHT, TOPIC
from nearsyn_spark.stages.synonyms.evidence import Evidence
from nearsyn_spark.stages.synonyms.features.numbers import (
    LEAST_SIMILARITY,
    Features,
    least_and_greatest,
    share_of,
)
from nearsyn_spark.stages.synonyms.overlap import COLLISIONS, COVERED, COVERING, PRODUCT

CONTEXT_GROUPS = {"left": [LEFT], "right": [RIGHT], "outer": [SECOND_LEFT, SECOND_RIGHT], "topic": [TOPIC]}


def from_lists(evidence: Evidence, lists: Lists) -> Features:
    first, second = evidence.pairs.first, evidence.pairs.second
    ranks = lists.rank(first, second), lists.rank(second, first)
    similarities = lists.similarities + LEAST_SIMILARITY
    # A term that is not listed is taken to be as near as the last that is.
    similarity = np.minimum(
        *(similarities[term, np.minimum(rank, DEPTH) - 1] for term, rank in zip((first, second), ranks, strict=True))
    )
    hubness = similarities[:, :HUB_RANK].mean(axis=1)
    nearest = similarities[:, 0]
    flatness = similarities[:, HUB_RANK] / nearest
    return {
        **least_and_greatest("rank", *np.log(ranks)),
        **least_and_greatest("standing", np.log(similarity / hubness[first]), np.log(similarity / hubness[second])),
        **least_and_greatest("share of the nearest", similarity / nearest[first], similarity / nearest[second]),
        **least_and_greatest("flatness", flatness[first], flatness[second]),
        "shared neighbours": lists.count_shared(first, second) / DEPTH,
    }


def from_overlap(evidence: Evidence) -> Features:
    first, second = evidence.pairs.first, evidence.pairs.second
    features = {}
    for name, relations in CONTEXT_GROUPS.items():
        both = evidence.overlap[:, relations].sum(axis=1)
        alone = evidence.self_overlap[:, relations].sum(axis=1)
        cosine = share_of(both[:, PRODUCT], np.sqrt(alone[first, PRODUCT] * alone[second, PRODUCT]))
        features[f"cosine {name}"] = np.log(cosine + LEAST_SIMILARITY)
        covered = share_of(both[:, COVERED], alone[first, COVERED]), share_of(both[:, COVERING], alone[second, COVERED])
        features |= least_and_greatest(f"covered {name}", *np.sqrt(covered))

        # One collision is added to each count, so that two rare terms are neither alike nor unlike.
        contexts = evidence.totals.of_terms[:, relations].sum(axis=1) + 1.0
        with_itself = np.log((alone[:, COLLISIONS] + 1) / contexts**2)
        with_other = np.log((both[:, COLLISIONS] + 1) / (contexts[first] * contexts[second]))
        features[f"against itself {name}"] = with_other - (with_itself[first] + with_itself[second]) / 2
        features[f"against the commoner {name}"] = with_other - with_itself[first]
        features |= least_and_greatest(f"narrowness {name}", with_itself[first], with_itself[second])

    roles = np.sqrt(share_of(evidence.totals.roles, evidence.totals.of_terms[:, : RIGHT + 1, None]))
    for side, name in ((LEFT, "before"), (RIGHT, "after")):
        features[f"unlike roles {name}"] = np.linalg.norm(roles[first, side] - roles[second, side], axis=1)
    return features
