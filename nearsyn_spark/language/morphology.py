"""Which words are forms of one another: by a lexicon for English, and by the vocabulary's own endings otherwise."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from itertools import combinations
from typing import NamedTuple

import numpy as np
import regex

from nearsyn_spark.language.tokeniser import GOOGLE_TAGS
from nearsyn_spark.numeric.arrays import Array

LEMMAS_A_WORD = 4
SHORTEST_STEM, LONGEST_ENDING = 3, 3
# Two endings are inflections of each other if this share of the vocabulary has them both.
RULE_SHARE = 1 / 300
OTHER_LANGUAGE_MARKS = {"de", "la", "der", "und", "di", "que", "het", "och", "ja", "się", "и", "ve", "yang"}
# Two words are likely opposites if patterns such as "either X or Y" hold this share of their occurrences.
ANTONYM_RATE = 3e-4
NEGATIONS = "un", "in", "im", "il", "ir", "dis", "non", "non-", "anti", "anti-", "mis"
# Lucene's English stop words, which its analysers delete.
STOP_WORDS = frozenset(
    regex.split(
        " ",
        "a an and are as at be but by for if in into is it no not of on or such that the their then there these they "
        "this to was will with",
    )
)
# The past has the simple past first and the participle, if it differs, last.
FORMS = {
    "plural": ("NNS",),
    "third person": ("VBZ",),
    "past": ("VBD", "VBN"),
    "-ing": ("VBG",),
    "comparative": ("JJR",),
    "superlative": ("JJS",),
}


class Families(NamedTuple):
    lemmas: Array  # for each word, the numbers of its lemmas, padded with its own
    base: Array  # the word that it is a form of, or itself


def untagged(word: str) -> str:
    return regex.sub(rf"_(?:{GOOGLE_TAGS})$", "", word).lower() if "_" in word else word.lower()


def function_words(words: int) -> int:
    """How many of the most frequent words are each a class by itself, and say nothing of a sentence's topic."""
    return min(60, words // 50)


def is_english(words: Sequence[str]) -> bool:
    """`words` has the most frequent first. A vocabulary too small to tell, or of keywords alone, counts as English."""
    common = [untagged(word) for word in words[:40]]
    return {"the", "of"} <= set(common) or (
        not OTHER_LANGUAGE_MARKS & set(common) and "".join(filter(str.isalpha, common)).isascii()
    )


def english_lemmas(word: str, known: set[str] | dict[str, int]) -> list[str]:
    """Of a phrase, its last word's. A word that the lexicon lacks may be a regular form of a known one."""
    import lemminflect

    if word.endswith("'s"):
        return [word[:-2]]
    front, space, last = word.rpartition(" ")
    if lemmas := lemminflect.getAllLemmas(last):
        return [front + space + lemma for lemma in dict.fromkeys(lemma for own in lemmas.values() for lemma in own)]
    endings = ("ies", "y"), ("es", ""), ("s", ""), ("ed", "e"), ("ed", ""), ("ing", "e"), ("ing", "")
    stems = (word.removesuffix(ending) + rest for ending, rest in endings if word.endswith(ending))
    return [stem for stem in stems if len(stem) >= SHORTEST_STEM and stem in known][:1] or [word]


def parts_of_speech(word: str) -> set[str]:
    """By the English lexicon, which has few names. Of a phrase or a compound, its last word's."""
    import lemminflect

    return set(lemminflect.getAllLemmas(regex.split("[ -]", word)[-1] or word))


def _lemmas_by_endings(words: Sequence[str]) -> list[list[str]]:
    """Each word with the more frequent words that differ from it by a common pair of endings."""
    forms = defaultdict(list)
    for word in dict.fromkeys(filter(str.isalpha, words)):
        for cut in range(max(SHORTEST_STEM, len(word) - LONGEST_ENDING), len(word) + 1):
            forms[word[:cut]].append(word[cut:])
    pairs = [
        (stem, a, b) for stem, endings in forms.items() for a, b in combinations(endings[:24], 2) if a[:1] != b[:1]
    ]
    rules = Counter(frozenset((a, b)) for _, a, b in pairs)
    lemmas = defaultdict(list)
    for stem, frequent, rare in pairs:
        if rules[frozenset((frequent, rare))] >= max(5, RULE_SHARE * len(words)):
            lemmas[stem + rare].append(stem + frequent)
    return [[word, *lemmas[word]] for word in words]


def families(words: Sequence[str]) -> Families:
    plain = [untagged(word) for word in words]
    ids = {word: id for id, word in reversed(list(enumerate(plain)))}
    lemmas = [english_lemmas(word, ids) for word in plain] if is_english(words) else _lemmas_by_endings(plain)
    base = [
        id if word in own else min((ids[lemma] for lemma in own if lemma in ids), default=id)
        for id, (word, own) in enumerate(zip(plain, lemmas, strict=True))
    ]
    numbers: dict[str, int] = {}
    rows = [
        [numbers.setdefault(lemma, len(numbers)) for lemma in [word, *own, *[word] * LEMMAS_A_WORD][:LEMMAS_A_WORD]]
        for word, own in zip(plain, lemmas, strict=True)
    ]
    return Families(np.array(rows, np.int32).reshape(-1, LEMMAS_A_WORD), np.array(base, np.int32))


@cache
def inflections(word: str) -> dict[str, tuple[str, ...]]:
    """An English word's other forms. In a phrase, the last word takes the plural and the first all else."""
    import lemminflect

    parts, forms = word.split(" "), {}
    lexicon: list[dict] = [lemminflect.getAllInflections(parts[at]) if word.islower() else {} for at in (0, -1)]
    for form, tags in FORMS.items():
        at, known = (len(parts) - 1, lexicon[-1]) if form == "plural" else (0, lexicon[0])
        spellings = dict.fromkeys(known[tag][0] for tag in tags if tag in known)
        if spellings:
            forms[form] = tuple(" ".join([*parts[:at], spelling, *parts[at + 1 :]]) for spelling in spellings)
    return forms


def takes_an(word: str) -> bool:
    """By spelling, with the usual exceptions: `an hour`, `a unit`, `a one-off`, `an 8`, `an x-ray`."""
    return bool(
        regex.match(
            r"(?i)h(our|onest|ono|eir)|8|1[18]\b|[fhlmnrsx]\b|(?!eu|ewe|on(c?e\b)|uni(?![nmd])|u[bkrstv][aeiou]|unan|u\b)[aeiou]",
            word,
        )
    )


def negated_roots(word: str) -> list[str]:
    """`able` for `unable`."""
    return [word[len(prefix) :] for prefix in NEGATIONS if word.startswith(prefix) and len(word) > len(prefix) + 2]


@cache
def _slurs() -> set[str]:
    return set(files(__package__).joinpath("slurs.txt").read_text().splitlines()[1:])


@cache
def _slur_beginnings() -> "regex.Pattern[str]":
    return regex.compile(r"\b\L<stems>", stems={slur[: max(3, len(slur) - 2)] for slur in _slurs()})


def is_slur(phrase: str) -> bool:
    words = filter(_slur_beginnings().search, untagged(phrase).split())  # The lexicon is slow.
    return any(form in _slurs() for word in words for form in (word, *english_lemmas(word, _slurs()), *word.split("-")))
