"""Telling a corpus's language from its most frequent words."""

import math
import string
import unicodedata
from collections.abc import Sequence
from importlib import import_module

import pyarrow as pa

from nearsyn_spark.language.languages import AUTO, ENGLISH, UNDETERMINED
from nearsyn_spark.language.morphology import untagged

WORDS_JUDGED = 200  # In any language, many of these are stop words.
# A language must list this many of them, and this share of their weight, or the matches may be chance.
LEAST_MATCHES = 4
LEAST_SHARE = 0.15
MOSTLY = 0.9


def _has_alphabet_of(words: Sequence[str], stop_words: set[str]) -> bool:
    """Tell whether the words are mostly in the stop words' letters, which parts Ukrainian from Russian."""
    # Accents are parted from their letters, since a short list may lack some accented ones.
    words = [unicodedata.normalize("NFD", word) for word in words]
    letters = {letter for word in words for letter in word if letter.islower()}
    foreign = letters.difference(string.ascii_lowercase, unicodedata.normalize("NFD", "".join(stop_words)))
    return sum(map(foreign.isdisjoint, words)) >= MOSTLY * len(words)


def choose_language(chosen: str, words: pa.Array | pa.ChunkedArray) -> str:
    """Give the chosen language, or if that is AUTO, the language of this vocabulary."""
    return detect_language(words[:WORDS_JUDGED].to_pylist()) if chosen == AUTO else chosen


def detect_language(words: Sequence[str]) -> str:
    """Give the ISO 639 code of the language whose stop words best cover a vocabulary, most frequent word first.

    Keywords and tiny corpora show no language. They count as English if they are in ASCII, or else as UNDETERMINED.
    """
    frequent = [word for word in map(untagged, words[:WORDS_JUDGED]) if any(map(str.isalpha, word))]
    # Several lists hold the whole alphabet, so single letters prove nothing.
    telling = [word for word in frequent if len(word) > 1 or not word.isascii()]
    weights = {word: 1 / math.sqrt(rank) for rank, word in reversed(list(enumerate(telling, 1)))}

    stopwordsiso = import_module("stopwordsiso")  # It takes 20 ms to load, and few look-ups come here.
    scores = {}
    for language in [ENGLISH, *sorted(stopwordsiso.langs())]:  # English wins a tie.
        stop_words = stopwordsiso.stopwords(language)
        matches = sorted(stop_words.intersection(weights))
        if len(matches) >= LEAST_MATCHES and _has_alphabet_of(telling, stop_words):
            scores[language] = sum(weights[word] for word in matches) / sum(weights.values())
    best = max(scores, key=scores.__getitem__, default=None)
    if best and scores[best] >= LEAST_SHARE:
        return best
    return ENGLISH if sum(map(str.isascii, frequent)) >= MOSTLY * len(frequent) else UNDETERMINED
