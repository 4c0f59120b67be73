"""Finding the pairs of words that English grammar ties together, alike in the corpus and in a writer's text."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from nearsyn_spark.language import grammar
from nearsyn_spark.language.grammar import Part, Tag
from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.stages.writing.forms import BREAK, NO_WORD, PART_OF_TAG, WordForms

MOST_MODIFIERS = 3  # between a verb's determiner and its object
LONGEST_LINK = 3 + MOST_MODIFIERS  # in tokens
MARGIN = [BREAK] * (LONGEST_LINK + 1)  # The tokens end with these, so that no rule looks past their end.


class Relation(IntEnum):
    ADJECTIVE_NOUN = 0  # heavy rain
    VERB_NOUN = 1  # take place, make good progress
    VERB_DETERMINER_NOUN = 2  # make a mistake, play an important role
    ADVERB_ADJECTIVE = 3  # highly unlikely
    ADVERB_VERB = 4  # badly damaged
    VERB_ADVERB = 5  # grow rapidly
    NOUN_NOUN = 6  # error message
    COORDINATION = 7  # hungry and thirsty


class Links(NamedTuple):
    """The places of each link's earlier and later word among the tokens."""

    firsts: Array
    seconds: Array
    relations: Array

    def take(self, rows: Array | slice) -> "Links":
        return Links(*(column[rows] for column in self))


class Parse(NamedTuple):
    ids: Array
    tags: Array
    # What stands for each token in the `collocations` table: a verb's lemma, and any other word as it is written.
    entries: Array
    links: Links


class Parser:
    def __init__(self, forms: WordForms) -> None:
        self._forms = forms
        self._is_determiner = forms.mark(grammar.DETERMINERS)
        self._is_be = forms.mark(grammar.BE)
        self._is_have = forms.mark(grammar.HAVE)
        self._is_auxiliary = forms.mark(grammar.BE | grammar.MODALS)
        self._is_coordinator = forms.mark(grammar.COORDINATORS)
        self._is_finite = np.isin(list(Tag), [Tag.VB, Tag.VBZ, Tag.VBD])
        self._relation_of_parts = np.full((len(Part), len(Part)), -1, np.int8)
        self._relation_of_parts[Part.ADJ, Part.NOUN] = Relation.ADJECTIVE_NOUN
        self._relation_of_parts[Part.ADV, Part.ADJ] = Relation.ADVERB_ADJECTIVE
        self._relation_of_parts[Part.ADV, Part.VERB] = Relation.ADVERB_VERB
        self._relation_of_parts[Part.VERB, Part.ADV] = Relation.VERB_ADVERB
        self._relation_of_parts[Part.NOUN, Part.NOUN] = Relation.NOUN_NOUN

    def parse(self, ids: Array) -> Parse:
        """The ids begin with BREAK and end with MARGIN."""
        tags = self._forms.tag(ids)
        # The tagger has few words to learn participles from, and takes the `given` of `has given` for an adjective.
        after_have = np.flatnonzero(self._is_have.take(ids)) + 1
        tags[after_have[self._forms.lemmas[ids[after_have], Tag.VBN] != NO_WORD]] = Tag.VBN
        parts = PART_OF_TAG.take(tags)
        verbs = np.flatnonzero(parts == Part.VERB)
        entries = ids.copy()
        entries[verbs] = self._forms.lemmas[ids[verbs], tags[verbs]]
        next_parts = np.append(parts[1:], np.int8(Part.FUNCTION))
        # In `heavy rain forest` no link ends at `rain`.
        modifies_noun = (parts == Part.NOUN) & ((next_parts == Part.NOUN) | (next_parts == Part.UNKNOWN))
        kinds = [
            self._link_neighbours(parts, modifies_noun),
            self._link_objects(ids, tags, parts, next_parts, modifies_noun),
            self._link_conjuncts(ids, parts),
        ]
        return Parse(ids, tags, entries, Links(*map(np.concatenate, zip(*kinds, strict=True))))

    def _link_neighbours(self, parts: Array, modifies_noun: Array) -> Links:
        relations = self._relation_of_parts.take(parts[:-1] * len(Part) + parts[1:])
        [firsts] = np.nonzero((relations >= 0) & ~modifies_noun[1:])
        return Links(firsts, firsts + 1, relations[firsts])

    def _link_objects(self, ids: Array, tags: Array, parts: Array, next_parts: Array, modifies_noun: Array) -> Links:
        [verbs] = np.nonzero(parts == Part.VERB)
        has_determiner = self._is_determiner[ids[verbs + 1]]
        is_modifier = (parts == Part.ADJ) | modifies_noun | ((parts == Part.ADV) & (next_parts == Part.ADJ))
        nouns = verbs + 1 + has_determiner
        for _ in range(MOST_MODIFIERS):
            nouns += is_modifier[nouns]
        is_object = (parts[nouns] == Part.NOUN) & ~modifies_noun[nouns]
        # In `said the man was` and `makes the care available` the noun is a subject.
        is_object &= parts[nouns + 1] != Part.ADJ
        is_object &= ~(self._is_auxiliary[ids[nouns + 1]] | self._is_finite[tags[nouns + 1]])

        # `the steering committee`, `of organized crime` and `was told the truth` hold no active verb.
        previous = ids[verbs - 1]
        previous_but_adverb = np.where(parts[verbs - 1] == Part.ADV, ids[verbs - 2], previous)
        may_be_active = self._is_have[previous_but_adverb] | (has_determiner & ~self._is_be[previous_but_adverb])
        is_active = ~self._is_determiner[previous] & ((tags[verbs] != Tag.VBN) | may_be_active)
        is_link = is_object & is_active
        relations = np.where(has_determiner[is_link], Relation.VERB_DETERMINER_NOUN.value, Relation.VERB_NOUN.value)
        return Links(verbs[is_link], nouns[is_link], relations)

    def _link_conjuncts(self, ids: Array, parts: Array) -> Links:
        [joints] = np.nonzero(self._is_coordinator.take(ids))
        joints = joints[(parts[joints - 1] == parts[joints + 1]) & (parts[joints - 1] < Part.FUNCTION)]
        return Links(joints - 1, joints + 1, np.full(len(joints), Relation.COORDINATION.value))
