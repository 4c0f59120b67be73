"""What kind each likely pair is, which way it may be expanded, and which pairs never ship however likely they seem."""

from collections import Counter
from functools import cache
from typing import NamedTuple

import numpy as np

from nearsyn_spark.language.languages import negated_roots
from nearsyn_spark.language.numerals import spell_in_digits
from nearsyn_spark.language.stemming import stem
from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.stages.synonyms.evidence import Evidence
from nearsyn_spark.stages.synonyms.spelling import MOST_RESPELLING_EDITS, NO_CHANGE, Spelling
from nearsyn_spark.stages.synonyms.variants import LEAST_CLIPPED_LETTERS

LEAST_MEANING_SHARE = 1 / 3  # of a short form's definitions
# A long form is expanded to its short form only if that hardly means anything else. Two letters always do.
UNAMBIGUOUS_SHARE = 0.8
SHORTEST_UNAMBIGUOUS = 3
LEAST_CAPITALISED = 0.6  # One that has capitals less often, as `AIDS` among `aids` has, is also an ordinary word.
LETTERS_PER_EDIT = 4
# A respelling is a mistake if it is this many times rarer, unless so many likely pairs make the same change.
MISTAKE_RARITY = 10
PAIRS_OF_A_CONVENTION = 4


class Ruling(NamedTuple):
    kind: str
    source: int  # the term from which a one-way pair expands, or else the more frequent
    one_way: bool


class Rules:
    """`likely` has the numbers of the pairs that the classifier passes."""

    def __init__(self, evidence: Evidence, spelling: Spelling, likely: Array) -> None:
        self.terms = evidence.terms
        self.pairs = evidence.pairs
        self.spelling = spelling
        self.meetings = evidence.meetings
        self.language = evidence.language
        self._stem = cache(lambda word: stem(word, evidence.language))
        self.shares = evidence.abbreviations["share"].to_numpy()
        self.uses_of_change = Counter(spelling.change[likely].tolist())

    def find_veto(self, pair: int) -> str:
        """Say why the pair must not ship, if it must not."""
        first, second = self.pairs.first[pair], self.pairs.second[pair]
        if self.spelling.same_start[pair] and self._stems(first) & self._stems(second):
            return "they are forms of one term, which is the analyser's business"
        if self.pairs.abbreviation[pair] >= 0:
            is_minor = self.shares[self.pairs.abbreviation[pair]] < LEAST_MEANING_SHARE
            return "the short form mostly stands for something else" if is_minor else ""
        if self._are_negations(pair) or self._are_negations(self.pairs.core[pair]):
            return "one is the negation of the other"
        digits = [spell_in_digits(self.terms.lemma_strings[term], self.language) for term in (first, second)]
        if all(digits) and digits[0] != digits[1]:
            return "their numbers differ"
        return ""

    def _stems(self, term: int) -> set[tuple[str, ...]]:
        """The stems of the term's words, and those of its lemma's."""
        spellings = self.terms.plain[term].as_py().replace("-", " "), self.terms.lemma_strings[term]
        return {tuple(map(self._stem, spelling.split(" "))) for spelling in spellings}

    def _are_negations(self, pair: int) -> bool:
        one, other = self.terms.letters[[self.pairs.first[pair], self.pairs.second[pair]]]
        return one in negated_roots(other, self.language) or other in negated_roots(one, self.language)

    def rule_on(self, pair: int) -> Ruling:
        commoner, rarer = self.pairs.first[pair], self.pairs.second[pair]
        shorter = min(commoner, rarer, key=self.terms.sizes.__getitem__)
        spelling = self.spelling
        row = self.pairs.abbreviation[pair]
        if row >= 0 or spelling.are_initials[pair]:
            is_plain = row < 0 or self.shares[row] >= UNAMBIGUOUS_SHARE
            is_a_word = 0 < self.meetings.capitalised[shorter] < LEAST_CAPITALISED * self.meetings.sightings[shorter]
            one_way = not is_plain or is_a_word or spelling.shorter[pair] < SHORTEST_UNAMBIGUOUS
            return Ruling("abbreviation", shorter if one_way else commoner, one_way)
        if spelling.edits[pair] == 0:
            return Ruling("compound", commoner, one_way=False)
        if spelling.is_clipping[pair] and spelling.edits[pair] >= LEAST_CLIPPED_LETTERS:
            return Ruling("clipping", commoner, one_way=False)
        if spelling.edits[pair] > min(MOST_RESPELLING_EDITS, spelling.longer[pair] // LETTERS_PER_EDIT):
            return Ruling("synonym", commoner, one_way=False)
        change = spelling.change[pair]
        is_convention = change != NO_CHANGE and self.uses_of_change[change] >= PAIRS_OF_A_CONVENTION
        is_convention |= spelling.is_respelling[pair]
        if not is_convention and self.terms.counts[commoner] >= MISTAKE_RARITY * self.terms.counts[rarer]:
            return Ruling("misspelling", rarer, one_way=True)
        return Ruling("spelling", commoner, one_way=False)


def match_forms(first: Array, second: Array, families: Array, scores: Array) -> Array:
    """Mark the pairs whose forms go together, as (cars, autos) do: in a family, each form takes its best partner."""
    is_matched = np.zeros(len(first), bool)
    taken: set[tuple[int, int]] = set()
    for pair in np.argsort(-scores, kind="stable").tolist():
        forms = {(families[pair], first[pair]), (families[pair], second[pair])}
        if taken.isdisjoint(forms):
            taken |= forms
            is_matched[pair] = True
    return is_matched
