"""Which words are forms of one another: by a lexicon for English, and by the vocabulary's own endings otherwise."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
import regex

from nearsyn_spark.language.english import SHORTEST_STEM, english_lemmas
from nearsyn_spark.language.tokeniser import GOOGLE_TAGS
from nearsyn_spark.numeric.arrays import Array

LEMMAS_A_WORD = 4
LONGEST_ENDING = 3
# Two endings are inflections of each other if this share of the vocabulary has them both.
RULE_SHARE = 1 / 300
OTHER_LANGUAGE_MARKS = {"de", "la", "der", "und", "di", "que", "het", "och", "ja", "się", "и", "ve", "yang"}


class Families(NamedTuple):
    lemmas: Array  # for each word, the numbers of its lemmas, padded with its own
    base: Array  # the word that it is a form of, or itself


def untagged(word: str) -> str:
    return regex.sub(rf"_(?:{GOOGLE_TAGS})$", "", word).lower() if "_" in word else word.lower()


def is_english(words: Sequence[str]) -> bool:
    """`words` has the most frequent first. A vocabulary too small to tell, or of keywords alone, counts as English."""
    common = [untagged(word) for word in words[:40]]
    return {"the", "of"} <= set(common) or (
        not OTHER_LANGUAGE_MARKS & set(common) and "".join(filter(str.isalpha, common)).isascii()
    )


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
