"""What is known of English words: their lemmas, inflections, parts of speech, articles and spellings.

The lexicon is LemmInflect's. It is imported when first needed, because that takes longer than a whole look-up.
"""

import unicodedata
from collections.abc import Container
from functools import cache, lru_cache
from importlib import import_module
from types import ModuleType

import regex

SHORTEST_STEM = 3
REMEMBERED_WORDS = 1 << 16  # Several stages ask about each word of the default vocabulary.
# Each regular ending, with what takes its place in the lemma.
REGULAR_ENDINGS = ("ies", "y"), ("es", ""), ("s", ""), ("ed", "e"), ("ed", ""), ("ing", "e"), ("ing", "")
# The Penn Treebank's tags of each form. The past has the simple past first and the participle last.
FORM_TAGS = {
    "plural": ("NNS",),
    "third person": ("VBZ",),
    "past": ("VBD", "VBN"),
    "-ing": ("VBG",),
    "comparative": ("JJR",),
    "superlative": ("JJS",),
}
# Each pattern of a British or variant spelling, with what American spelling has in its place.
RESPELLINGS = [
    (r"[-\u0300-\u036f]", ""),  # co-operate, café
    (r"(?<=\w{3})our", "or"),  # colour
    (r"(?<=\w{3}[iy])s(?=e|ing|ation)", "z"),  # realise
    (r"(?<=\w{2}[tb])re(?=s?$)", "er"),  # centre
    (r"(?<=\w{3})ll(?=ed|ing|er|or|ment|$)", "l"),  # travelled
    (r"(?<=\w)[ao]e(?=\w{3})", "e"),  # anaemia
    (r"(?<=\w{3}en)c(?=es?$)", "s"),  # defence
    (r"(?<=\w{3}og)ue(?=s?$)", ""),  # catalogue
]
_BEGINS_WITH_VOWEL_SOUND = r"""(?ix)
    h(our|onest|ono|eir)    # a silent h
  | 8 | 1[18]\b             # eight, eleven, eighteen
  | [fhlmnrsx]\b            # a letter whose name begins with a vowel
  | (?!eu|ewe|on(c?e\b)|uni(?![nmd])|u[bkrstv][aeiou]|unan|u\b) [aeiou]    # a vowel not said as "you" or "w"
"""


@cache
def _lexicon() -> ModuleType:
    return import_module("lemminflect")


@lru_cache(maxsize=REMEMBERED_WORDS)
def lemmas_by_part(word: str) -> dict[str, tuple[str, ...]]:
    """Give the lemmas that the lexicon has for a word, under the Universal Dependencies' parts of speech."""
    return _lexicon().getAllLemmas(word)


def english_lemmas(word: str, vocabulary: Container[str]) -> list[str]:
    """List a word's lemmas. In a phrase only the last word changes.

    A word that the lexicon lacks is taken for a regular form of a word of `vocabulary`, or else for its own lemma.
    """
    if word.endswith("'s"):
        return [word.removesuffix("'s")]
    front, space, last = word.rpartition(" ")
    by_part = lemmas_by_part(last)
    if by_part:
        distinct = dict.fromkeys(lemma for lemmas in by_part.values() for lemma in lemmas)
        return [front + space + lemma for lemma in distinct]
    for ending, replacement in REGULAR_ENDINGS:
        stem = word.removesuffix(ending) + replacement
        if word.endswith(ending) and len(stem) >= SHORTEST_STEM and stem in vocabulary:
            return [stem]
    return [word]


def list_possible_lemmas(word: str, part_of_speech: str) -> list[str]:
    """List the lexicon's lemmas of a word, as that part of speech if it can be one. An auxiliary gets none."""
    lemmas_by_part = _lexicon().getAllLemmas(word)
    if "AUX" in lemmas_by_part:  # The lexicon takes `would` for a form of `will`.
        return []
    if part_of_speech in lemmas_by_part:
        return list(lemmas_by_part[part_of_speech])
    return [lemma for lemmas in lemmas_by_part.values() for lemma in lemmas]


def parts_of_speech(word: str) -> set[str]:
    """Give the parts of speech of a word, or of the last word of a phrase or compound. Names have none."""
    head = regex.split("[ -]", word)[-1] or word
    return set(lemmas_by_part(head))


@cache
def inflections(word: str) -> dict[str, tuple[str, ...]]:
    """Give the spellings of each of a word's other forms.

    In a phrase, the last word takes the plural (`power plants`) and the first takes all else (`gave up`).
    """
    if not word.islower():
        return {}
    parts = word.split(" ")
    forms = {}
    for form, tags in FORM_TAGS.items():
        head = len(parts) - 1 if form == "plural" else 0
        by_tag = spellings_by_tag(parts[head])
        spellings = dict.fromkeys(by_tag[tag][0] for tag in tags if tag in by_tag)
        if spellings:
            forms[form] = tuple(" ".join([*parts[:head], spelling, *parts[head + 1 :]]) for spelling in spellings)
    return forms


@cache
def spellings_by_tag(word: str) -> dict[str, tuple[str, ...]]:
    """Give the spellings of a lemma's forms, under the Penn Treebank's tags."""
    return _lexicon().getAllInflections(word)


def takes_an(word: str) -> bool:
    """Tell the article by spelling, with the usual exceptions: `an hour`, `a unit`, `a one-off`, `an 8`, `an x-ray`."""
    return bool(regex.match(_BEGINS_WITH_VOWEL_SOUND, word))


@cache
def _respellings() -> list[tuple["regex.Pattern[str]", str]]:
    return [(regex.compile(pattern), american) for pattern, american in RESPELLINGS]


def americanise(word: str) -> str:
    """Give a spelling that the word shares with its variants. It serves to compare words, and may be no real word."""
    word = unicodedata.normalize("NFD", word)
    for pattern, american in _respellings():
        word = pattern.sub(american, word)
    return word
