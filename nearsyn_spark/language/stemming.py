"""Stems, as search engines take them: by Snowball's rules, where it has some for the language."""

from functools import cache

import regex
import tantivy

from nearsyn_spark.language.stop_words import STOP_LISTS

STEMMERS = {**STOP_LISTS, "ar": "arabic", "el": "greek", "ro": "romanian", "ta": "tamil", "tr": "turkish"}
HYPHEN_BETWEEN_LETTERS = regex.compile(r"(?<=\p{L})-(?=\p{L})")


def split_compound(word: str) -> list[str]:
    """An engine's tokeniser cuts `boundary-layer` in two."""
    return HYPHEN_BETWEEN_LETTERS.split(word) if "-" in word else [word]


@cache
def _stemmer(language: str) -> tantivy.TextAnalyzer:
    whole_words = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.raw())
    return whole_words.filter(tantivy.Filter.stemmer(STEMMERS[language])).build()


def stem(word: str, language: str) -> str:
    """The word is in lower case."""
    return "".join(_stemmer(language).analyze(word)) if language in STEMMERS else word
