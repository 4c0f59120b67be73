"""Pooling the lists of a word's forms. `bought, purchased` and `buying, purchasing` speak for `buy, purchase`.

A family is the words with one base form, and is named by that word's id.
"""

from typing import NamedTuple

import numpy as np

from nearsyn_spark.numeric.arrays import Array, run_starts
from nearsyn_spark.numeric.jit import kernel


class Pooled(NamedTuple):
    """Each word's candidates: first its own list, and then any that only its forms gave it."""

    words: Array
    neighbours: Array
    places: Array  # in the lists that were pooled; or, if it was not listed, that of the word's last neighbour
    is_listed: Array
    closeness: Array


def pool_families(base: Array, words: Array, neighbours: Array, closeness: Array) -> Pooled:
    """Give each base form, as further candidates, the base forms of all that its family lists.

    In each list, one form of a family takes the closeness of all the listed pairs of the two families: the base form
    if the list is a base form's, and else the nearest. Other forms keep their own, so they do not crowd the list.
    The lists must be whole and in order, and those of each family must come together.
    """
    family_bounds = np.append(run_starts(base[words]), len(words))
    candidates, places, is_listed, pooled = _pool(base, family_bounds, words, neighbours, closeness)
    return Pooled(words[places], candidates, places, is_listed, pooled)


@kernel
def _pool(
    base: Array, family_bounds: Array, words: Array, neighbours: Array, closeness: Array
) -> tuple[Array, Array, Array, Array]:
    candidates = np.empty(2 * len(words), np.int32)
    places = np.empty(2 * len(words), np.int32)
    is_listed = np.zeros(2 * len(words), np.bool_)
    pooled_closeness = np.empty(2 * len(words))
    of_family = np.zeros(len(base))
    last_claimed_by = np.full(len(base), -1, np.int32)  # the word in whose list a family's closeness was last taken
    size = 0
    for family in range(len(family_bounds) - 1):
        start = family_bounds[family]
        end = family_bounds[family + 1]
        for at in range(start, end):
            of_family[base[neighbours[at]]] += closeness[at]

        for at in range(start, end):
            word = words[at]
            neighbour = neighbours[at]
            its_base = base[neighbour]
            is_right_form = base[word] != word or its_base == neighbour  # A base form's list wants base forms.
            claims = is_right_form and last_claimed_by[its_base] != word
            if claims:
                last_claimed_by[its_base] = word
            candidates[size] = neighbour
            places[size] = at
            is_listed[size] = True
            pooled_closeness[size] = of_family[its_base] if claims else closeness[at]
            size += 1

            ends_list = at + 1 == end or words[at + 1] != word
            if ends_list and base[word] == word:
                for other in range(start, end):
                    its_base = base[neighbours[other]]
                    if last_claimed_by[its_base] != word and base[its_base] == its_base:
                        last_claimed_by[its_base] = word
                        candidates[size] = its_base
                        places[size] = at
                        pooled_closeness[size] = of_family[its_base]
                        size += 1

        for at in range(start, end):
            of_family[base[neighbours[at]]] = 0
    return candidates[:size], places[:size], is_listed[:size], pooled_closeness[:size]
