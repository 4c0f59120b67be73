"""The tables of the `writing` stage, each read when it is first needed."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nearsyn_spark.forks import cached_property
from nearsyn_spark.language.grammar import Part, Tag, expand_contraction, follows_auxiliary
from nearsyn_spark.language.tokeniser import END
from nearsyn_spark.numeric.arrays import Array, columns, offsets_of, ranges
from nearsyn_spark.stages.query import ReleaseTables
from nearsyn_spark.stages.writing.forms import BREAK, NO_WORD, PART_OF_TAG, WordForms, number_lexemes
from nearsyn_spark.stages.writing.links import MARGIN, Parse, Parser
from nearsyn_spark.stages.writing.pairs import PairCounts
from nearsyn_spark.stages.writing.tables import Collocations, FrequentBigrams

REPEAT_REACH = 2  # A word that stands so near is no substitute: `thirsty and hungry`.


class Substitutes(NamedTuple):
    """The substitutes of several tokens, end to end."""

    targets: Array  # which of the tokens each is for
    lemmas: Array
    ids: Array  # of its spelling in the token's form
    entries: Array  # what stands for it in the `collocations` table
    likeness: Array

    def take(self, rows: Array) -> "Substitutes":
        return Substitutes(*(column[rows] for column in self))


class Usage:
    def __init__(self, tables: ReleaseTables) -> None:
        self.tables = tables

    @cached_property
    def forms(self) -> WordForms:
        return WordForms(self.tables.read("word_forms"))

    @cached_property
    def adjacent(self) -> PairCounts:
        return PairCounts(self.tables.read("frequent_bigrams"), self.tables.facts(FrequentBigrams).least_count)

    @cached_property
    def collocations(self) -> PairCounts:
        least_count = self.tables.facts(Collocations).least_count
        return PairCounts(self.tables.read("collocations"), least_count)

    @cached_property
    def _parser(self) -> Parser:
        return Parser(self.forms)

    @cached_property
    def _substitutes(self) -> tuple[Array, Array, Array]:
        """Where each lexeme's rows begin, and their lemmas and likeness."""
        rows = self.tables.read("substitutes")
        words, parts, lemmas, likeness = columns(rows, "word_id", "part", "substitute_id", "likeness")
        sizes = np.bincount(number_lexemes(words, parts), minlength=len(self.forms.lemmas) * len(Part))
        return offsets_of(sizes), lemmas, likeness

    def parse(self, words: Sequence[str]) -> Parse:
        """Tag and link words that begin with END."""
        ids = self.forms.ids
        known_ids = [BREAK if word == END else ids.get(expand_contraction(word), NO_WORD) for word in words]
        return self._parser.parse(np.array([*known_ids, *MARGIN]))

    def list_substitutes(self, words: Sequence[str], parse: Parse, places: Array) -> Substitutes:
        """List the substitutes of the words at these places that have their form, and that do not stand beside them."""
        offsets, all_lemmas, likeness = self._substitutes
        tags = self._settle_tags(words, parse, places)
        written_lemmas = self.forms.lemmas[parse.ids[places], tags]
        lexemes = number_lexemes(written_lemmas.clip(0), PART_OF_TAG[tags])
        sizes = (offsets[lexemes + 1] - offsets[lexemes]) * (written_lemmas != NO_WORD)
        rows = ranges(offsets[lexemes], sizes)
        targets = np.repeat(np.arange(len(places)), sizes)

        lemmas = all_lemmas[rows]
        ids = self.forms.spellings[lemmas, tags[targets]]
        entries = np.where(PART_OF_TAG[tags[targets]] == Part.VERB, lemmas, ids)
        nearby = parse.ids.take(places[:, None] + np.arange(-REPEAT_REACH, REPEAT_REACH + 1), mode="clip")
        is_usable = (ids != NO_WORD) & (nearby[targets] != ids[:, None]).all(axis=1)
        return Substitutes(targets, lemmas, ids, entries, likeness[rows]).take(is_usable)

    def _settle_tags(self, words: Sequence[str], parse: Parse, places: Array) -> Array:
        """The tagger sees one word on each side, so it takes the participle of `has not acted` for a past tense."""
        tags = parse.tags[places]
        for target in np.flatnonzero(tags == Tag.VBD).tolist():
            place = places[target]
            if self.forms.lemmas[parse.ids[place], Tag.VBN] != NO_WORD and follows_auxiliary(words, place):
                tags[target] = Tag.VBN
        return tags
