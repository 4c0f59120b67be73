"""What is known of each term by itself."""

import numpy as np

from nearsyn_spark.stages.synonyms.contexts import LEFT, RIGHT
from nearsyn_spark.stages.synonyms.evidence import Evidence
from nearsyn_spark.stages.synonyms.features.numbers import (
    MOST_EVIDENCE,
    PRIOR_OCCURRENCES,
    Features,
    share_of,
)
from nearsyn_spark.stages.synonyms.meetings import Way
from nearsyn_spark.stages.synonyms.words import Role

ROLE_GROUPS = {
    "content": [Role.CONTENT, Role.OTHER],
    "link": [Role.LINK],
    "function": [Role.FUNCTION, Role.CONTRAST],
    "number": [Role.NUMBER],
    "comma": [Role.COMMA],
    "bracket": [Role.BRACKET],
    "edge": [Role.EDGE],
}
LEAST_BURSTINESS = 0.02
LEAST_FREQUENCY = 1e-5  # Below this share of the corpus, all terms count as equally rare.


def describe_terms(evidence: Evidence) -> Features:
    """A term recurs within a document, and stands whole between function words; a piece of a clause does neither."""
    terms = evidence.terms
    every_term = np.arange(len(terms))
    sightings = evidence.lemma_sightings
    again = evidence.meetings.times[evidence.partners.number(every_term, every_term)]
    burstiness = np.log((again[:, Way.PARAGRAPH] + 0.5) / (sightings + PRIOR_OCCURRENCES) + LEAST_BURSTINESS)
    features = {
        "burstiness": burstiness,
        "recurrence": again[:, Way.DOCUMENT] / (sightings + 1),
        "first word's burstiness": burstiness[terms.end_words(last=False)],
        "last word's burstiness": burstiness[terms.end_words(last=True)],
        "count": np.log(np.minimum(terms.counts, MOST_EVIDENCE)),
        "frequency": np.log(np.maximum(terms.counts / max(evidence.tokens, 1), LEAST_FREQUENCY)),
        "words": terms.lengths,
        "cohesion": terms.cohesion,
        "has marks": terms.has_marks,
        "has digits": terms.has_digits,
        "share of its lemma": share_of(evidence.meetings.sightings, sightings),
        "is inflected": terms.is_inflected,
    }
    totals = evidence.totals
    for side, side_name in ((LEFT, "before"), (RIGHT, "after")):
        for name, roles in ROLE_GROUPS.items():
            share = share_of(totals.roles[:, side, roles].sum(axis=1), totals.of_terms[:, side])
            features[f"{name} {side_name}"] = np.sqrt(share)
        features[f"commonest {side_name}"] = share_of(totals.commonest[:, side], totals.of_terms[:, side])
    return features
