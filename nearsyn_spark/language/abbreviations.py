"""Which words are abbreviations, and which usually begin a sentence. The lists are those of `sentencex`.

It does not show its lists, so it is asked to split a sentence that only the answer decides. Text is split before
its language is known, and may mix several, so the lists of several languages are taken together.
"""

from functools import lru_cache

import sentencex

from nearsyn_spark.language.stop_words import is_stop_word

WORDS_REMEMBERED = 1 << 16
# The Italian and Dutch lists are left out, because they hold many everyday words of other languages.
ABBREVIATING_LANGUAGES = "en", "de", "fr", "es", "pt", "ru"
# Their common titles are here instead. They are written in lower case too, as in `il dott. Rossi`.
TITLES = {"avv", "dott", "mevr", "prof", "sig"}
# Common abbreviations of scholarly prose that the lists lack.
SCHOLARLY = {"approx", "eq", "eqs", "figs", "incl", "resp"}
# Languages whose stop words are taken to begin sentences. For English, `sentencex` has a fuller list.
STARTING_LANGUAGES = "en", "de", "fr", "es", "it", "pt", "nl"


@lru_cache(WORDS_REMEMBERED)
def is_listed_abbreviation(word: str) -> bool:
    """Tell whether some language writes this word, in lower case, with a full stop."""
    if word in TITLES or word in SCHOLARLY:
        return True
    return any(len(sentencex.segment(language, f"x {word}. Xx")) == 1 for language in ABBREVIATING_LANGUAGES)


@lru_cache(WORDS_REMEMBERED)
def is_function_word(word: str) -> bool:
    """Tell whether this word, in lower case, is one like `the` or `however`: with a capital, it begins a sentence."""
    if any(is_stop_word(word, language) for language in STARTING_LANGUAGES):
        return True
    return len(sentencex.segment("en", f"In the U.S. {word.title()} is here.")) > 1
