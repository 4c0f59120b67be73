"""What the spellings of a pair's terms say, and the definitions of one by the other."""

import numpy as np

from nearsyn_spark.numeric.arrays import columns, positions_in
from nearsyn_spark.stages.synonyms.evidence import Evidence
from nearsyn_spark.stages.synonyms.features.numbers import (
    LEAST_RATE,
    LEAST_SIMILARITY,
    MOST_EVIDENCE,
    Features,
    mean_by,
    share_of,
)
from nearsyn_spark.stages.synonyms.spelling import NO_CHANGE, Spelling


def from_spelling(spelling: Spelling, features: Features) -> Features:
    """Pairs with the same change teach what it means in this corpus: `s` for `z` nothing, `in` for `ex` much."""
    has_change = spelling.change != NO_CHANGE
    change = spelling.change + 1
    return {
        "shorter": np.log(spelling.shorter.clip(1)),
        "longer": np.log(spelling.longer.clip(1)),
        "edits": np.log1p(spelling.edits),
        "same letters": spelling.edits == 0,
        "one edit": spelling.edits == 1,
        "same start": share_of(spelling.same_start, spelling.shorter),
        "same end": share_of(spelling.same_end, spelling.shorter),
        "in order": share_of(spelling.in_order, spelling.shorter),
        "has all letters": spelling.in_order == spelling.shorter,
        "is clipping": spelling.is_clipping,
        "is respelling": spelling.is_respelling,
        "share of the longer": share_of(spelling.shorter, spelling.longer),
        "are initials": spelling.are_initials,
        "changes inside": has_change & (spelling.same_start > 0) & (spelling.same_end > 0),
        "change's pairs": has_change * np.log(np.bincount(change)[change]),
        "change's listed": has_change * mean_by(change, features["sentence"] - np.log(LEAST_RATE)),
        "change's cosine": has_change * mean_by(change, features["cosine topic"] - np.log(LEAST_SIMILARITY)),
        "change's lift": has_change * mean_by(change, features["document lift"]),
        "change's roles": has_change
        * mean_by(change, features["unlike roles before"] + features["unlike roles after"]),
    }


def from_definitions(evidence: Evidence, of_terms: Features) -> Features:
    """A short form that is seldom defined for how often it occurs is mostly an ordinary word."""
    is_defined = evidence.pairs.abbreviation >= 0
    rows = evidence.abbreviations.take(evidence.pairs.abbreviation[is_defined])
    count, cost, share = columns(rows, "count", "cost", "share")
    short, long = (positions_in(rows[name], evidence.terms.terms) for name in ("short", "long"))
    sightings = evidence.meetings.sightings + 1
    of_defined = {
        "is defined": 1,
        "definitions": np.log(np.minimum(count, MOST_EVIDENCE)),
        "definition's cost": cost,
        "meaning's share": share,
        "short form's definitions": np.log(count / sightings[short]),
        "long form's definitions": np.log(count / sightings[long]),
        "short form's burstiness": of_terms["burstiness"][short],
        "short form's capitals": evidence.meetings.capitalised[short] / sightings[short],
        "short form after brackets": of_terms["bracket before"][short],
        "long form after content": of_terms["commonest before"][long],
    }
    features = {name: np.zeros(len(is_defined), np.float32) for name in of_defined}
    for name, values in of_defined.items():
        features[name][is_defined] = values
    return features
