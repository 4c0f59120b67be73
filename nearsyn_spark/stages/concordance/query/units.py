"""A passage as counting sees it, so that a pair has as many lines as its count. counts/pairs.py has the rules.

A unit is a token, or one of the release's phrases. Distances and arcs are between units.
"""

from typing import NamedTuple

import numpy as np

from nearsyn_spark.corpus.segment import END_ID, TREE_FRAGMENTS, move_arcs
from nearsyn_spark.forks import cached_property
from nearsyn_spark.numeric.arrays import Array, ranges
from nearsyn_spark.stages.concordance.query.terms import Occurrences, match_keys
from nearsyn_spark.stages.concordance.query.text import Passage, TextSegment

HIGHEST_SPAN_BIT = 62  # It stands for every longer span too.
ANY_ARC = "*"
AS_DEPENDENT = "-of"


class Arcs(NamedTuple):
    heads: Array
    dependents: Array
    labels: Array  # As ids in the segment's dictionary.


def choose_phrases(phrases: Occurrences) -> Occurrences:
    """Of phrases that overlap, keep the first to start, and of those the longest."""
    chosen = []
    first_free_token = 0
    for place in np.lexsort((-phrases.ends, phrases.starts)).tolist():
        if phrases.starts[place] >= first_free_token:
            chosen.append(place)
            first_free_token = phrases.ends[place]
    return phrases.take(np.array(chosen, np.int64))


class Units:
    def __init__(self, segment: TextSegment, passage: Passage, phrases: Occurrences) -> None:
        self.phrases = choose_phrases(phrases)
        self._segment = segment
        self._passage = passage
        self._opens_unit = np.ones(len(passage.forms) + 1, bool)
        self._opens_unit[ranges(self.phrases.starts + 1, self.phrases.ends - self.phrases.starts - 1)] = False
        self.bounds = np.flatnonzero(self._opens_unit)  # Each unit's first token, and then the passage's end.
        self.of_token = np.cumsum(self._opens_unit[:-1]) - 1

    def keep_whole(self, occurrences: Occurrences) -> Occurrences:
        """Drop the occurrences that cut a phrase."""
        return occurrences.take(self._opens_unit[occurrences.starts] & self._opens_unit[occurrences.ends])

    def step(self, occurrences: Occurrences, distance: int) -> Array:
        """Return the unit that lies so far after each occurrence, or before it. It may be outside the passage."""
        edges = occurrences.ends - 1 if distance > 0 else occurrences.starts
        return self.of_token[edges] + distance

    def list_units(self, occurrences: Occurrences) -> tuple[Array, Array]:
        """Return an occurrence's place and a unit, for each unit of each occurrence."""
        firsts = self.of_token[occurrences.starts]
        counts = self.of_token[occurrences.ends - 1] - firsts + 1
        return np.repeat(np.arange(len(firsts)), counts), ranges(firsts, counts)

    @cached_property
    def arcs(self) -> Arcs:
        heads = self._passage.heads.astype(np.int64)
        labels = self._passage.labels
        if len(heads) and len(self.phrases.starts):
            heads, labels = move_arcs(heads, labels, self.of_token)
        dependents = np.flatnonzero(heads)
        return Arcs(dependents + heads[dependents], dependents, labels[dependents])

    @cached_property
    def _markers_before(self) -> Array:
        return np.concatenate([[0], np.cumsum(self._passage.forms <= END_ID)])

    def are_counted(self, starts: Array, ends: Array) -> Array:
        """Tell whether the segment supplies the count of a pair that reaches from each start to its end."""
        if self._segment.order == TREE_FRAGMENTS:  # They do not show how far apart their words stood.
            return np.zeros(len(starts), bool)
        passage = self._passage
        rows = passage.find_rows(starts)
        row_ends = passage.offsets[rows + 1]
        is_in_sentence = (ends <= row_ends) & (self._markers_before[starts] == self._markers_before[ends])
        is_given_by_row = (starts == passage.offsets[rows]) | (passage.forms[row_ends - 1] == END_ID)
        is_supplied = (self._segment.spans >> np.minimum(ends - starts, HIGHEST_SPAN_BIT)) & 1 == 1
        return is_in_sentence & is_given_by_row & is_supplied


class Neighbourhood(NamedTuple):
    """The rows of a block that hold a query's term."""

    segment: TextSegment
    passage: Passage
    units: Units
    terms: Occurrences
    word_ids: Array  # The id of each symbol's word in the segment.
    symbol_of_form: Array

    def link_by_distance(self, others: Occurrences, distance: int) -> tuple[Array, Array]:
        """Return the places in `terms` and in `others` of the pairs that are counted at this distance."""
        facing_units = self.units.of_token[others.starts if distance > 0 else others.ends - 1]
        terms, places = match_keys(self.units.step(self.terms, distance), facing_units)
        starts = np.minimum(self.terms.starts[terms], others.starts[places])
        ends = np.maximum(self.terms.ends[terms], others.ends[places])
        is_counted = self.units.are_counted(starts, ends)
        return terms[is_counted], places[is_counted]

    def link_by_arcs(self, others: Occurrences, relation: str, label: int) -> tuple[Array, Array]:
        """Return the places in `terms` and in `others` of the pairs that an arc of this relation joins."""
        heads, dependents, labels = self.units.arcs
        if relation == ANY_ARC:
            from_units = np.concatenate([heads, dependents])
            to_units = np.concatenate([dependents, heads])
        elif relation.endswith(AS_DEPENDENT):
            from_units = dependents[labels == label]
            to_units = heads[labels == label]
        else:
            from_units = heads[labels == label]
            to_units = dependents[labels == label]
        terms, term_units = self.units.list_units(self.terms)
        places, other_units = self.units.list_units(others)
        in_terms, arcs = match_keys(term_units, from_units)
        in_arcs, in_others = match_keys(to_units[arcs], other_units)
        return terms[in_terms[in_arcs]], places[in_others]
