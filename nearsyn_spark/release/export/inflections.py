"""The other forms of the terms that curators name, so that they need not list each."""

import unicodedata
from bisect import bisect_left
from collections import ChainMap, defaultdict
from collections.abc import Callable, Iterable
from functools import cache, partial

from nearsyn_spark.forks import cached_property
from nearsyn_spark.language import english
from nearsyn_spark.language.languages import ENGLISH
from nearsyn_spark.language.morphology import LONGEST_ENDING, make_lemmatiser
from nearsyn_spark.release.export.analyser import without_hyphens
from nearsyn_spark.release.export.judged import JudgedPair
from nearsyn_spark.stages.query import ReleaseTables

TENSES = "past", "-ing"
# A noun is taken for a verb too if its tenses are this share of its uses. So `buy, purchase` gives `bought,
# purchased`, but `ship, boat` does not give `shipping, boating`.
LEAST_SHARE_OF_TENSES = 0.25


class Inflections:
    """`listed` are the curators' terms, which the corpus may lack. The judge's lemmas count beside the language's."""

    def __init__(self, tables: ReleaseTables, listed: Iterable[str], judged: Iterable[JudgedPair] = ()) -> None:
        self.tables = tables
        self._listed_words = {word: 0 for term in listed for word in without_hyphens(term).lower().split(" ")}
        self._judged = judged
        # A long list names each term many times.
        self.lemmas = cache(self._find_lemmas)
        self._base_forms = cache(self._find_base_forms)
        self._english_forms = cache(self._find_english_forms)
        self._corpus_forms = cache(self._find_corpus_forms)

    @cached_property
    def _lemmatise(self) -> Callable[[str], list[str]]:
        return make_lemmatiser(self.tables.language, ChainMap(self._listed_words, self.tables.ids))

    @cached_property
    def _judges_lemmas(self) -> dict[str, set[str]]:
        lemmas = defaultdict(set)
        for pair in self._judged:
            for term, lemma in zip((pair.word, pair.synonym), pair.lemmas, strict=True):
                if lemma != term:
                    lemmas[without_hyphens(term)].add(without_hyphens(lemma))
        return lemmas

    def _find_lemmas(self, term: str) -> frozenset[str]:
        """Two terms are forms of one another if they have one of these in common."""
        plain = without_hyphens(term)
        return frozenset([plain, *self._base_forms(plain), *self._judges_lemmas.get(plain, ())])

    def _find_base_forms(self, term: str) -> list[str]:
        if not term.islower():  # In a corpus that keeps its capitals, `Windows` is no form of `window`.
            return [term]
        if self.tables.language != ENGLISH:
            return self._lemmatise(term)
        front, space, last = term.rpartition(" ")
        lemmas = self._lemmatise(last)
        singular = last.removesuffix("s")
        if lemmas == [last] and singular in self._listed_words and not english.parts_of_speech(last):
            lemmas = [singular]  # The lemmatiser leaves a word as short as `tvs` alone.
        return [front + space + lemma for lemma in lemmas]

    def pair_forms(self, word: str, other: str) -> list[tuple[str, str]]:
        """List the pair in the forms that the corpus has: `laptops, notebooks` for `laptop, notebook`.

        If only one of the two looks inflected, as in `aids, hiv`, its ending is most likely no inflection.
        """
        word_bases = self._base_forms(word)
        other_bases = self._base_forms(other)
        if (word in word_bases) != (other in other_bases):
            return []
        if word not in word_bases:
            word = word_bases[0]
            other = other_bases[0]
        if self.tables.language == ENGLISH:
            forms = self._pair_by_form(word, other)
        else:
            forms = self._pair_by_ending(word, other)
        return [pair for pair in [(word, other), *forms] if any(map(self._count_last_word, pair))]

    def _count_last_word(self, term: str) -> int:
        return self.tables.count_of(term.rpartition(" ")[2])

    def _pair_by_form(self, word: str, other: str) -> list[tuple[str, str]]:
        other_forms = self._english_forms(other)
        return [
            (spelling, other_forms[form][min(place, len(other_forms[form]) - 1)])
            for form, spellings in self._english_forms(word).items()
            if form in other_forms
            for place, spelling in enumerate(spellings)
        ]

    def _find_english_forms(self, term: str) -> dict[str, tuple[str, ...]]:
        """A phrase has only a plural, and so has a word that the lexicon lacks, if the corpus shows one."""
        forms = english.inflections(term)
        if not english.parts_of_speech(term):
            return {"plural": (f"{term}s",)} if self._count_last_word(f"{term}s") else {}
        if "plural" in forms and (" " in term or not self._is_often_verb(term)):
            return {"plural": forms["plural"]}
        return {} if " " in term else forms

    def _is_often_verb(self, noun: str) -> bool:
        forms = english.inflections(noun)
        in_tenses = sum(self._count_last_word(spelling) for tense in TENSES for spelling in forms.get(tense, ()))
        as_noun = sum(map(self._count_last_word, [noun, *forms["plural"]]))
        return in_tenses > LEAST_SHARE_OF_TENSES * (in_tenses + as_noun)

    def _pair_by_ending(self, word: str, other: str) -> list[tuple[str, str]]:
        """Give each form of the word the form of the other that ends most like it, or else the base form."""
        other_forms = [other, *self._corpus_forms(other)]
        return [(form, max(other_forms, key=partial(_count_common_ending, form))) for form in self._corpus_forms(word)]

    def _find_corpus_forms(self, lemma: str) -> list[str]:
        """List the corpus's other forms of a word that begin as it does, accents aside; the most frequent first."""
        stem = _without_accents(lemma)[: max(english.SHORTEST_STEM, len(lemma) - LONGEST_ENDING)]
        words = self._words_in_order
        alike = words[bisect_left(words, (stem, "")) : bisect_left(words, (stem + chr(0x10FFFF), ""))]
        forms = [word for _, word in alike if word != lemma and lemma in self.lemmas(word)]
        return sorted(forms, key=self.tables.ids.__getitem__)

    @cached_property
    def _words_in_order(self) -> list[tuple[str, str]]:
        return sorted((_without_accents(word), word) for word in self.tables.words)


def _count_common_ending(word: str, other: str) -> int:
    return max(length for length in range(len(word) + 1) if other.endswith(word[len(word) - length :]))


def _without_accents(word: str) -> str:
    if word.isascii():
        return word
    return "".join(letter for letter in unicodedata.normalize("NFD", word) if not unicodedata.combining(letter))
