"""The context of a gap: the ids of the REACH tokens on each side, as far as its sentence goes."""

from collections.abc import Iterable, Mapping
from itertools import chain, filterfalse

import numpy as np
import regex

from nearsyn_spark.errors import UsageError
from nearsyn_spark.language.tokeniser import END, START, UNKNOWN, Tokeniser
from nearsyn_spark.numeric.arrays import Array

REACH = 16
# What a place holds if not a word of the vocabulary.
NOTHING, SENTENCE_START, SENTENCE_END, RARE_WORD = -1, -2, -3, -4
MARKER_IDS = {START: SENTENCE_START, END: SENTENCE_END, UNKNOWN: RARE_WORD}
GAP = regex.compile(r"_{3,}")
RUNS_REMEMBERED = 500_000
_AT_GAP, _BETWEEN = " ", "\n"  # No run holds white space.
_STEPS = np.arange(REACH)


def column(distance: int) -> int:
    """The column of the token that far from the gap: -1 is just before it and 1 just after."""
    return REACH + distance - (distance > 0)


def contexts_at(tokens: Array, starts: Array, ends: Array, lows: Array | int, highs: Array | int) -> Array:
    """The contexts of the gaps `tokens[start:end]`, each seeing only `tokens[low:high]`."""
    sides = []
    for places, room, edge in (
        (starts[:, None] - 1 - _STEPS, starts - lows, SENTENCE_START),
        (ends[:, None] + _STEPS, highs - ends, SENTENCE_END),
    ):
        side = tokens.take(places, mode="clip")
        at_edge = (side == SENTENCE_START) | (side == SENTENCE_END)
        side[at_edge] = edge
        first_edge = np.where(at_edge.any(axis=1), at_edge.argmax(axis=1), REACH)
        side[np.minimum(room, first_edge + 1)[:, None] <= _STEPS] = NOTHING
        sides.append(side)
    return np.hstack([sides[0][:, ::-1], sides[1]])


def views(contexts: Array, ngram_view: bool = True) -> dict[str, list[Array]]:
    """The ways of showing examples to a model: whole, and through each of the five 5-grams that hold the gap."""
    distance = np.concatenate([-1 - _STEPS[::-1], 1 + _STEPS])
    windows = [(distance >= -before) & (distance <= 4 - before) for before in range(5) if ngram_view]
    return {"whole": [contexts]} | (
        {"5-gram": [np.where(seen, contexts, NOTHING) for seen in windows]} if windows else {}
    )


class GapReader:
    """Turns sentences with a gap into contexts. It remembers the ids of each run of characters between spaces."""

    def __init__(self, tokeniser: Tokeniser, ids: Mapping[str, int]) -> None:
        self.tokeniser, self.ids = tokeniser, MARKER_IDS | dict(ids)
        self._known: dict[str, tuple[int, ...]] = {}

    def id_of(self, word: str) -> int:
        return self.ids.get(word, RARE_WORD)

    def contexts(self, sentences: Iterable[str]) -> Array:
        runs = [_BETWEEN]
        for sentence in sentences:
            before, gap, after = sentence.partition("___")
            if not gap or "___" in (after := after.lstrip("_")):
                raise UsageError(f"mark the gap with ___, once: {sentence[:60]!r} does not")
            runs += [*before.rsplit(None, REACH)[-REACH:], _AT_GAP, *after.split(None, REACH)[:REACH], _BETWEEN]
        if not 0 < len(self._known) < RUNS_REMEMBERED:
            self._known = {_AT_GAP: (NOTHING,), _BETWEEN: (SENTENCE_END,)}
        self._known |= self.tokeniser.ids_of_runs(filterfalse(self._known.__contains__, runs), self.ids, RARE_WORD)
        tokens = np.fromiter(chain.from_iterable(map(self._known.__getitem__, runs)), np.int32)
        gaps = np.flatnonzero(tokens == NOTHING)
        return contexts_at(tokens, gaps, gaps + 1, 0, len(tokens))
