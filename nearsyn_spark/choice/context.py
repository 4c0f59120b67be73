"""The context of a gap: the ids of the REACH words on each side."""

from collections.abc import Mapping, Sequence

import numpy as np
import regex

from nearsyn_spark.arrays import Array
from nearsyn_spark.corpus.tokeniser import END, MARKERS, Tokeniser
from nearsyn_spark.errors import UsageError

REACH = 4
# What a place holds if not a word of the vocabulary.
NOTHING, SENTENCE_START, SENTENCE_END, RARE_WORD = -1, -2, -3, -4
MARKER_IDS = np.array([SENTENCE_START, SENTENCE_END, RARE_WORD], np.int32)
GAP = regex.compile(r"_{3,}")


def feature_names(ids: Array, words: Sequence[str]) -> list[str]:
    return [words[id] if id >= 0 else MARKERS[SENTENCE_START - id] for id in ids]


def gap_context(sentence: str, tokeniser: Tokeniser, ids: Mapping[str, int]) -> Array:
    """The context of the `___` in a sentence, laid out as the examples are."""
    sides = GAP.split(sentence)
    if len(sides) != 2:
        raise UsageError(f"mark the gap with ___, once: {sentence[:60]!r} has {len(sides) - 1} gaps")
    before, after = ([token.word for token in tokeniser.tokens(side)] for side in sides)
    context = np.full(2 * REACH, NOTHING, np.int32)
    for words, places, edge in (
        (before[::-1], range(REACH - 1, -1, -1), SENTENCE_START),
        (after, range(REACH, 2 * REACH), SENTENCE_END),
    ):
        for place, word in zip(places, [*words, END], strict=False):
            context[place] = edge if word == END else ids.get(word, RARE_WORD)
            if word == END:
                break
    return context
