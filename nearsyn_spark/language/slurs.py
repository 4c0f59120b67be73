"""Telling slurs, which are never suggested or exported unasked. They are listed in slurs.txt."""

from functools import cache
from importlib.resources import files

import regex

from nearsyn_spark.language.english import SHORTEST_STEM, english_lemmas
from nearsyn_spark.language.morphology import untagged

# An ending may replace this many of a word's last letters, as in `-y` and `-ies` or `-man` and `-men`.
CHANGING_LETTERS = 2


@cache
def _slurs() -> set[str]:
    lines = files(__package__).joinpath("slurs.txt").read_text("utf-8").splitlines()
    return {line for line in lines if not line.startswith("#")}


@cache
def _slur_stems() -> "regex.Pattern[str]":
    stems = {slur[: max(SHORTEST_STEM, len(slur) - CHANGING_LETTERS)] for slur in _slurs()}
    return regex.compile(r"\b\L<stems>", stems=stems)


def is_slur(phrase: str) -> bool:
    """Tell whether a word of the phrase is a slur, an inflection of one, or a compound that holds one."""
    # The lexicon is slow, so it is asked only about words that begin like a slur.
    suspects = filter(_slur_stems().search, untagged(phrase).split())
    return any(_slurs().intersection([word, *english_lemmas(word, _slurs()), *word.split("-")]) for word in suspects)
