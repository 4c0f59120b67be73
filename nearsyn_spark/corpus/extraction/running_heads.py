"""Finds the running heads, feet and page numbers of a document.

They stand apart from the body, at the same height on page after page, and they repeat their words or count the pages.
A height at which most rows do so is cleared on every page, which also takes the head of a section of one page.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from nearsyn_spark.corpus.extraction.page_layout import WIDE_SPACING, Line, usual_spacing

# A head or a foot has at most so many rows.
MAX_MARGIN_ROWS = 3
# Rows whose heights on their pages differ by less than this many points are at the same height.
HEIGHT_STEP = 3
_NUMBER = re.compile(r"\b\d{1,6}\b")
_LABELLED_NUMBER = re.compile(r"(?:[^\s\d]+ )?(\d{1,6})(?: ?[^\s\d]+ ?\d+)?")
_BARE_NUMBER = re.compile(r"\W*(\d{1,6}|(?=[ivx])x{0,3}(ix|iv|v?i{0,3}))\W*")


class MarginLine(NamedTuple):
    page_number: int
    line: Line


def drop_running_heads(pages: list[list[Line]]) -> list[list[Line]]:
    widest_spacing = WIDE_SPACING * usual_spacing(pages)
    by_height: defaultdict[int, list[MarginLine]] = defaultdict(list)
    for page_number, page in enumerate(pages):
        for line in set(_find_margin_lines(page, widest_spacing)):
            by_height[round(line.bottom / HEIGHT_STEP)].append(MarginLine(page_number, line))
    dropped: set[MarginLine] = set()
    for candidates in by_height.values():
        # Pages of one row may be all alike and still be the body, so they are no evidence.
        if _mostly_recur([candidate for candidate in candidates if len(pages[candidate.page_number]) > 1]):
            dropped.update(candidates)
        dropped.update(filter(_is_page_number, candidates))
    return [[line for line in page if (number, line) not in dropped] for number, page in enumerate(pages)]


def _find_margin_lines(page: list[Line], widest_spacing: float) -> Iterator[Line]:
    """Yield the lines at the top and at the bottom that a wide space parts from the rest."""
    upward = sorted(page, key=lambda line: line.bottom)
    for inward in (upward, upward[::-1]):
        rows = 1
        for count, line in enumerate(inward, 1):
            if count == len(inward):
                yield from inward if rows == 1 else ()
                break
            spacing = abs(inward[count].bottom - line.bottom) / line.height
            if spacing > widest_spacing:
                yield from inward[:count]
                break
            rows += spacing > 0.5
            if rows > MAX_MARGIN_ROWS:
                break


def _is_page_number(candidate: MarginLine) -> bool:
    """Tell a bare number, or this page's number in words of any language, as in `Page 1 of 3`."""
    labelled = _LABELLED_NUMBER.fullmatch(candidate.line.text)
    if labelled and int(labelled[1]) == candidate.page_number + 1:
        return True
    return _BARE_NUMBER.fullmatch(candidate.line.text) is not None


def _mostly_recur(candidates: list[MarginLine]) -> bool:
    traits = [_list_traits(candidate) for candidate in candidates]
    counts = Counter(trait for line_traits in traits for trait in line_traits)
    recurring = sum(any(counts[trait] > 1 for trait in line_traits) for line_traits in traits)
    return 2 * recurring > len(candidates)


def _list_traits(candidate: MarginLine) -> set[str | int]:
    """Return what the line would share with the same head on another page.

    That is its text, or the difference between the page's place and a number at either end of the line.
    """
    text = candidate.line.text
    numbers = _NUMBER.findall(text)
    return {text, *(int(number) - candidate.page_number for number in numbers[:1] + numbers[-1:])}
