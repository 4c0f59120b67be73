"""Joins the lines of pages into paragraphs, by where they lie."""

import re
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from nearsyn_spark.corpus.hyphens import BROKEN_LINE, HYPHENS, rejoin_words

# Typesetters part paragraphs by at least a quarter of a line, if they part them at all.
WIDE_SPACING = 1.2
# Fonts of one size differ in height by less than this, and a heading's by more.
OTHER_SIZE = 1.15
# A column's right margin is told from so many lines above and below.
NEIGHBOURS = 4
# A line of fewer characters is a title or a cell, even if nothing near it is longer.
MIN_FULL_CHARACTERS = 20
# Widths are estimated from a line's mean character, so a word is allowed to be this many characters wider.
SLACK_CHARACTERS = 4

_LIST_ITEM = re.compile(r"[•◦▪‣●○■\uf0a7\uf0b7]\s*|[-*–]\s+|\d{1,2}[.)]\s+(?=[^\sa-z])")
_CONTENTS_ENTRY = re.compile(r"\.(?: ?\.){5}\s*\w+$")
_SENTENCE_END = re.compile(r"[.!?…。！？؟।][\"'”’»)\]]*$")


class Line(NamedTuple):
    """Places are in points. `bottom` grows towards the top of the page."""

    text: str
    left: float
    right: float
    bottom: float
    height: float


def usual_spacing(pages: list[list[Line]]) -> float:
    """Return the distance from a line to the next within a paragraph, in heights of a line."""
    spacings = [(above.bottom - below.bottom) / above.height for page in pages for above, below in pairwise(page)]
    downward = sorted(spacing for spacing in spacings if spacing > 0.5)
    # Where paragraphs are short, most spacings are between paragraphs; hence the lower half.
    return median(downward[: len(downward) // 2 + 1]) if downward else 1.0


def join_lines(pages: list[list[Line]]) -> list[str]:
    """Return the paragraphs, which may run on from one column or page to the next."""
    widest_spacing = WIDE_SPACING * usual_spacing(pages)
    pieces: list[str] = []
    previous: tuple[list[Line], int] | None = None
    for page in pages:
        for place, line in enumerate(page):
            if _CONTENTS_ENTRY.search(line.text):
                previous = None
                continue
            item = _LIST_ITEM.match(line.text)
            if previous is None or item or not _runs_on(*previous, line, widest_spacing):
                pieces.append("\n")
            else:
                pieces.append(BROKEN_LINE if _ends_in_hyphen(pieces[-1]) else " ")
            pieces.append(line.text[item.end() :] if item else line.text)
            previous = page, place
    text = rejoin_words("".join(pieces).encode(errors="replace")).decode()
    return [paragraph for paragraph in text.split("\n") if paragraph]


def _ends_in_hyphen(text: str) -> bool:
    return text.endswith(HYPHENS) and text[-2:-1].isalnum()


def _runs_on(page: list[Line], place: int, following: Line, widest_spacing: float) -> bool:
    """Tell whether the paragraph of the line at this place goes on in `following`."""
    line = page[place]
    is_last_on_page = place == len(page) - 1
    if not is_last_on_page and line.bottom - following.bottom > widest_spacing * max(line.height, following.height):
        return False
    ends_sentence = _SENTENCE_END.search(line.text[-4:]) is not None
    if not ends_sentence and following.text[0].islower():
        return True
    if max(line.height, following.height) > OTHER_SIZE * min(line.height, following.height):
        return False
    if ends_sentence and line.height / 2 < following.left - line.left < 5 * line.height:
        return False  # A first line's indent; the next column is further off.
    return _is_full(page, place, following)


def _is_full(page: list[Line], place: int, following: Line) -> bool:
    """Tell whether the next line's first word would not have fitted on this line."""
    line = page[place]
    if len(line.text) < MIN_FULL_CHARACTERS:
        return False
    nearby = page[max(place - NEIGHBOURS, 0) : place + NEIGHBOURS + 1]
    margin = max((other.right for other in nearby if other.left < line.right), default=line.right)
    character_width = (line.right - line.left) / len(line.text)
    first_word = following.text.partition(" ")[0]
    return line.right + (len(first_word) + SLACK_CHARACTERS) * character_width >= margin
