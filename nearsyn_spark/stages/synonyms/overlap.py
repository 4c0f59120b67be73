"""How far the contexts of two terms agree. Each measure is a sum over contexts, so tasks can share them out.

With w for a context's weight, n for its count and p for its chance:

    PRODUCT     Σ w·w′, which gives the cosine
    COLLISIONS  Σ n·n′ / p, or Σ n·(n − 1) / p for a term with itself
    COVERED     Σ w where n′ > 0, and COVERING the reverse

The collisions of a term with itself are what its occurrences would give if they were split in two. They show how alike
a perfect synonym of that term would look, in this corpus and at this frequency.
"""

from typing import NamedTuple

import numpy as np

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.numeric.jit import kernel
from nearsyn_spark.stages.synonyms.contexts import RELATIONS, Weigher

PRODUCT, COLLISIONS, COVERED, COVERING = range(4)
MEASURES = 4
# Sums are taken in whole numbers of this unit, so that they do not depend on their order.
UNIT = 2.0**-16
# Dividing by p itself would let a few rare contexts decide.
CHANCE_POWER = 0.5
WEIGHED_AT_A_TIME = 1 << 16


class Profiles(NamedTuple):
    """The contexts of all terms, or a share of them, in order of their terms."""

    offsets: Array
    attributes: Array  # the context's word and relation in one number
    counts: Array
    weights: Array


def measure_overlap(
    term: Array, attribute: Array, count: Array, weigher: Weigher, first: Array, second: Array
) -> Array:
    """Give the sums by pair, relation and measure, in UNITs. Contexts are sorted by term, and pairs by `first`."""
    weights = np.empty(len(term), np.float32)
    for start in range(0, len(term), WEIGHED_AT_A_TIME):
        some = slice(start, start + WEIGHED_AT_A_TIME)
        weights[some] = weigher.weigh(term[some], *np.divmod(attribute[some], len(RELATIONS)), count[some])
    offsets = np.searchsorted(term, np.arange(len(weigher.of_terms) + 1, dtype=term.dtype))
    surprises = np.maximum(weigher.chances.ravel(), np.finfo(np.float32).tiny) ** -CHANCE_POWER
    return _sum_overlap(Profiles(offsets, attribute, count, weights), surprises, first, second)


@kernel
def _sum_overlap(profiles: Profiles, surprises: Array, first: Array, second: Array) -> Array:
    sums = np.zeros((len(first), len(RELATIONS), MEASURES), np.int64)
    place_in_first = np.full(len(surprises), -1, np.int32)
    for pair in range(len(first)):
        start = profiles.offsets[first[pair]]
        end = profiles.offsets[first[pair] + 1]
        if pair == 0 or first[pair] != first[pair - 1]:
            for at in range(start, end):
                place_in_first[profiles.attributes[at]] = at
        is_itself = first[pair] == second[pair]
        for other in range(profiles.offsets[second[pair]], profiles.offsets[second[pair] + 1]):
            attribute = profiles.attributes[other]
            at = place_in_first[attribute]
            if at < start:  # It was never set, or is an earlier term's.
                continue
            collisions = float(profiles.counts[at]) * (profiles.counts[other] - is_itself) * surprises[attribute]
            relation = attribute % len(RELATIONS)
            sums[pair, relation, PRODUCT] += int(profiles.weights[at] * profiles.weights[other] / UNIT)
            sums[pair, relation, COLLISIONS] += int(collisions / UNIT)
            sums[pair, relation, COVERED] += int(profiles.weights[at] / UNIT)
            sums[pair, relation, COVERING] += int(profiles.weights[other] / UNIT)
    return sums
