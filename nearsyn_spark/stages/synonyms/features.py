"""The evidence on each pair, as numbers for the classifier. None comes from a dictionary or depends on the language.

Similarities enter as ratios, to a term's other neighbours or to itself, and meetings as rates, since those hold across
corpora. The features' names are those of forest.json, which must be trained again if any feature changes.
"""

import numpy as np
from scipy import sparse

from nearsyn_spark.numeric.arrays import Array, columns, positions_in
from nearsyn_spark.stages.synonyms.candidates import DEPTH, HUB_RANK, Lists
from nearsyn_spark.stages.synonyms.contexts import LEFT, RIGHT, SECOND_LEFT, SECOND_RIGHT, TOPIC
from nearsyn_spark.stages.synonyms.evidence import Evidence
from nearsyn_spark.stages.synonyms.meetings import DOCUMENT_TOKENS, Way
from nearsyn_spark.stages.synonyms.overlap import COLLISIONS, COVERED, COVERING, PRODUCT
from nearsyn_spark.stages.synonyms.spelling import NO_CHANGE, Spelling
from nearsyn_spark.stages.synonyms.words import Role

Features = dict[str, Array]
CONTEXT_GROUPS = {"left": [LEFT], "right": [RIGHT], "outer": [SECOND_LEFT, SECOND_RIGHT], "topic": [TOPIC]}
ROLE_GROUPS = {
    "content": [Role.CONTENT, Role.OTHER],
    "link": [Role.LINK],
    "function": [Role.FUNCTION, Role.CONTRAST],
    "number": [Role.NUMBER],
    "comma": [Role.COMMA],
    "bracket": [Role.BRACKET],
    "edge": [Role.EDGE],
}
# These are added before a logarithm is taken, so that values near 0 do not stand far apart.
LEAST_SIMILARITY = 0.01
LEAST_SHARE = 0.02
LEAST_RATE = 0.002
# A rate of meetings is taken as if there were this many more occurrences without any.
PRIOR_OCCURRENCES = 5
MOST_EVIDENCE = 3000  # More occurrences than this make a pair no surer.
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


def describe_pairs(evidence: Evidence, spelling: Spelling) -> Features:
    of_terms = _describe_terms(evidence)
    features = _from_lists(evidence, evidence.lists) | _from_overlap(evidence) | _from_meetings(evidence)
    features |= {
        f"{name} in the thesaurus": values for name, values in _from_lists(evidence, evidence.word_lists).items()
    }
    features |= _from_neighbours(evidence, features)
    for name, values in of_terms.items():
        features |= _least_and_greatest(name, values[evidence.pairs.first], values[evidence.pairs.second])
    features |= _from_spelling(spelling, features)
    features |= _from_definitions(evidence, of_terms)
    features |= _from_shared_words(evidence, features)
    features |= {f"core's {name}": features[name][evidence.pairs.core] for name in OF_CORE}
    features |= _from_rivals(evidence, features)
    features |= _from_family(evidence, features)
    features["imbalance"] = np.log(
        evidence.terms.counts[evidence.pairs.first] / evidence.terms.counts[evidence.pairs.second]
    )
    features["has phrases"] = np.full(len(evidence.pairs.first), evidence.lists is not evidence.word_lists)
    features["is running text"] = np.full(len(evidence.pairs.first), evidence.is_running_text)
    return features


def _least_and_greatest(name: str, first: Array, second: Array) -> Features:
    """Turn a value for each term of a pair into two features that do not depend on their order."""
    first, second = first.astype(np.float32), second.astype(np.float32)
    return {f"least {name}": np.minimum(first, second), f"greatest {name}": np.maximum(first, second)}


def _share(part: Array, whole: Array) -> Array:
    return np.divide(part, whole, out=np.zeros(np.shape(part), np.float32), where=whole > 0)


def _mean_by(groups: Array, values: Array) -> Array:
    """Give each value the mean of its group."""
    return np.bincount(groups, values)[groups] / np.bincount(groups)[groups]


def _describe_terms(evidence: Evidence) -> Features:
    """A term recurs within a document, and stands whole between function words; a piece of a clause does neither."""
    terms = evidence.terms
    every_term = np.arange(len(terms))
    sightings = _lemma_sightings(evidence)
    again = evidence.meetings.times[evidence.partners.number(every_term, every_term)]
    burstiness = np.log((again[:, Way.PARAGRAPH] + 0.5) / (sightings + PRIOR_OCCURRENCES) + LEAST_SHARE)
    features = {
        "burstiness": burstiness,
        "recurrence": again[:, Way.DOCUMENT] / (sightings + 1),
        "first word's burstiness": burstiness[terms.end_words(last=False)],
        "last word's burstiness": burstiness[terms.end_words(last=True)],
        "count": np.log(np.minimum(terms.counts, MOST_EVIDENCE)),
        "frequency": np.log(np.maximum(terms.counts / max(evidence.tokens, 1), 1e-5)),
        "words": terms.lengths,
        "cohesion": terms.cohesion,
        "has marks": terms.has_marks,
        "has digits": terms.digits != "",
        "share of its lemma": _share(evidence.meetings.sightings, sightings),
        "is inflected": terms.is_inflected,
    }
    totals = evidence.totals
    for side, side_name in ((LEFT, "before"), (RIGHT, "after")):
        for name, roles in ROLE_GROUPS.items():
            share = _share(totals.roles[:, side, roles].sum(axis=1), totals.of_terms[:, side])
            features[f"{name} {side_name}"] = np.sqrt(share)
        features[f"commonest {side_name}"] = _share(totals.commonest[:, side], totals.of_terms[:, side])
    return features


def _lemma_sightings(evidence: Evidence) -> Array:
    lemma_ids = evidence.terms.lemma_ids
    return np.bincount(lemma_ids, evidence.meetings.sightings, len(lemma_ids))[lemma_ids]


def _from_lists(evidence: Evidence, lists: Lists) -> Features:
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
        **_least_and_greatest("rank", *np.log(ranks)),
        **_least_and_greatest("standing", np.log(similarity / hubness[first]), np.log(similarity / hubness[second])),
        **_least_and_greatest("share of the nearest", similarity / nearest[first], similarity / nearest[second]),
        **_least_and_greatest("flatness", flatness[first], flatness[second]),
        "shared neighbours": lists.count_shared(first, second) / DEPTH,
    }


def _from_overlap(evidence: Evidence) -> Features:
    first, second = evidence.pairs.first, evidence.pairs.second
    features = {}
    for name, relations in CONTEXT_GROUPS.items():
        both = evidence.overlap[:, relations].sum(axis=1)
        alone = evidence.self_overlap[:, relations].sum(axis=1)
        cosine = _share(both[:, PRODUCT], np.sqrt(alone[first, PRODUCT] * alone[second, PRODUCT]))
        features[f"cosine {name}"] = np.log(cosine + LEAST_SIMILARITY)
        covered = _share(both[:, COVERED], alone[first, COVERED]), _share(both[:, COVERING], alone[second, COVERED])
        features |= _least_and_greatest(f"covered {name}", *np.sqrt(covered))

        # One collision is added to each count, so that two rare terms are neither alike nor unlike.
        contexts = evidence.totals.of_terms[:, relations].sum(axis=1) + 1.0
        with_itself = np.log((alone[:, COLLISIONS] + 1) / contexts**2)
        with_other = np.log((both[:, COLLISIONS] + 1) / (contexts[first] * contexts[second]))
        features[f"against itself {name}"] = with_other - (with_itself[first] + with_itself[second]) / 2
        features[f"against the commoner {name}"] = with_other - with_itself[first]
        features |= _least_and_greatest(f"narrowness {name}", with_itself[first], with_itself[second])

    roles = np.sqrt(_share(evidence.totals.roles, evidence.totals.of_terms[:, : RIGHT + 1, None]))
    for side, name in ((LEFT, "before"), (RIGHT, "after")):
        features[f"unlike roles {name}"] = np.linalg.norm(roles[first, side] - roles[second, side], axis=1)
    return features


def _from_meetings(evidence: Evidence) -> Features:
    first, second = evidence.pairs.first, evidence.pairs.second
    sightings = _lemma_sightings(evidence)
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
            np.bincount(both_terms, np.tile(either_way[:, way], 2), len(sightings)) / (chances + 100) + LEAST_RATE / 4
        )
        features |= _least_and_greatest(f"rate {way.name.lower()}", rate[first], rate[second])

    # How often the other term stands where the text would repeat a term.
    every_term = np.arange(len(sightings))
    again = times[evidence.partners.number(every_term, every_term)]
    for way in (Way.PARAGRAPH, Way.DOCUMENT):
        affinities = [
            np.log((after[:, way] + 0.5) / (again[later, way] + 2) + LEAST_RATE)
            for later, after in ((first, after_second), (second, after_first))
        ]
        features |= _least_and_greatest(f"{way.name.lower()} affinity", *affinities)
    by_chance = sightings[second] * -np.expm1(-sightings[first] * DOCUMENT_TOKENS / max(evidence.tokens, 1))
    features["document lift"] = np.log((after_first[:, Way.DOCUMENT] + 0.5) / (by_chance + 0.5))
    return features


def _from_neighbours(evidence: Evidence, features: Features) -> Features:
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


def _from_spelling(spelling: Spelling, features: Features) -> Features:
    """Pairs with the same change teach what it means in this corpus: `s` for `z` nothing, `in` for `ex` much."""
    has_change = spelling.change != NO_CHANGE
    change = spelling.change + 1
    return {
        "shorter": np.log(spelling.shorter.clip(1)),
        "longer": np.log(spelling.longer.clip(1)),
        "edits": np.log1p(spelling.edits),
        "same letters": spelling.edits == 0,
        "one edit": spelling.edits == 1,
        "same start": _share(spelling.same_start, spelling.shorter),
        "same end": _share(spelling.same_end, spelling.shorter),
        "in order": _share(spelling.in_order, spelling.shorter),
        "has all letters": spelling.in_order == spelling.shorter,
        "is clipping": spelling.is_clipping,
        "is respelling": spelling.is_respelling,
        "share of the longer": _share(spelling.shorter, spelling.longer),
        "are initials": spelling.are_initials,
        "changes inside": has_change & (spelling.same_start > 0) & (spelling.same_end > 0),
        "change's pairs": has_change * np.log(np.bincount(change)[change]),
        "change's listed": has_change * _mean_by(change, features["sentence"] - np.log(LEAST_RATE)),
        "change's cosine": has_change * _mean_by(change, features["cosine topic"] - np.log(LEAST_SIMILARITY)),
        "change's lift": has_change * _mean_by(change, features["document lift"]),
        "change's roles": has_change
        * _mean_by(change, features["unlike roles before"] + features["unlike roles after"]),
    }


def _from_definitions(evidence: Evidence, of_terms: Features) -> Features:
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


def _from_shared_words(evidence: Evidence, features: Features) -> Features:
    pairs = evidence.pairs
    has_core = pairs.core != np.arange(len(pairs.core))
    last_words = evidence.terms.end_words(last=True)
    first_words = evidence.terms.end_words(last=False)
    frames = np.bincount(pairs.core[has_core], minlength=len(has_core))
    of_frames = {
        f"frames' {name}": _share(np.bincount(pairs.core, has_core * features[name], len(frames)), frames)[pairs.core]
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


def _from_rivals(evidence: Evidence, features: Features) -> Features:
    """Say how far each pair falls short of the best that either of its terms makes, and of their mean."""
    both_terms = np.append(evidence.pairs.first, evidence.pairs.second)
    gaps: Features = {}
    for name in AGAINST_RIVALS:
        values = np.tile(features[name], 2)
        best = np.full(len(evidence.terms), -np.inf)
        np.maximum.at(best, both_terms, values)
        gaps |= _least_and_greatest(f"{name}, under the best", *np.split(best[both_terms] - values, 2))
        gaps |= _least_and_greatest(f"{name}, over the mean", *np.split(values - _mean_by(both_terms, values), 2))
    return gaps


def number_families(evidence: Evidence) -> Array:
    """Give one number to the pairs that have the same lemmas, such as (car, auto) and (cars, autos)."""
    lemma_ids = evidence.terms.lemma_ids.astype(np.int64)
    lower, higher = np.sort([lemma_ids[evidence.pairs.first], lemma_ids[evidence.pairs.second]], axis=0)
    return np.unique(lower * len(lemma_ids) + higher, return_inverse=True)[1]


def _from_family(evidence: Evidence, features: Features) -> Features:
    family = number_families(evidence)
    means = {f"family's {name}": _mean_by(family, features[name]) for name in OF_FAMILY}
    return {"other forms": np.log(np.bincount(family)[family]), **means}
