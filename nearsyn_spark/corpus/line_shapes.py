"""What the shape of each line of a text says about how the text was broken into lines."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
import regex

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.numeric.jit import inline, kernel

# The kinds of character. SMALL includes the letters of scripts that have no capitals.
OTHER, SPACE, SMALL, CAPITAL, DIGIT, STOP, QUOTE, HYPHEN, BULLET, UNSPACED = range(10)
# Where a character is of two kinds, the later one holds.
_CHARACTERS = {
    SMALL: r"[\p{L}\p{M}]",
    CAPITAL: r"[\p{Lu}\p{Lt}]",
    UNSPACED: r"[\p{Han}\p{Hiragana}\p{Katakana}]",
    DIGIT: r"\p{Nd}",
    SPACE: r"\s",
    STOP: r"[\p{Sentence_Terminal}…]",
    QUOTE: r"[\p{Quotation_Mark}\p{Pe}]",
    HYPHEN: r"[-\u2010\u00ad]",
    BULLET: r"[*+•·◦▪‣]",
}
BASIC_PLANE = 1 << 16
TAB, TAB_COLUMNS = 9, 8
MAX_ITEM_NUMBER_DIGITS = 3


class LineShapes(NamedTuple):
    """An element a line. Widths are in characters."""

    width: Array  # without trailing space, so 0 for a blank line
    indent: Array
    first_word: Array  # its width
    first_kind: Array
    last_kind: Array  # of the last character that is no closing quote or bracket
    words: Array  # that begin with a letter or a digit
    inner_stops: Array  # the sentences that end within the line
    is_item: Array  # it begins with a list's bullet or number
    breaks_word: Array  # it ends in a letter or digit and a hyphen


def measure_lines(data: Array, starts: Array, ends: Array) -> LineShapes:
    """Measure lines of UTF-8, which are spans of `data`."""
    return LineShapes(*_measure(data, starts, ends, _kinds_of_characters()))


@cache
def _kinds_of_characters() -> Array:
    characters = np.arange(BASIC_PLANE, dtype="<u4").tobytes().decode("utf-32-le", "surrogatepass")
    kinds = np.full(BASIC_PLANE, OTHER, np.uint8)
    for kind, pattern in _CHARACTERS.items():
        for run in regex.finditer(f"{pattern}+", characters):
            kinds[run.start() : run.end()] = kind
    return kinds


@inline
def _read_character(data: Array, position: int, kinds: Array) -> tuple[Any, int]:
    """Return the kind of the character at this position, and the position of the next."""
    lead = np.int64(data[position])
    if lead < 0xC0:
        return np.int64(kinds[lead]), position + 1
    if lead < 0xE0:
        return np.int64(kinds[(lead & 0x1F) << 6 | data[position + 1] & 0x3F]), position + 2
    if lead < 0xF0:
        code = (lead & 0x0F) << 12 | (data[position + 1] & 0x3F) << 6 | data[position + 2] & 0x3F
        return np.int64(kinds[code]), position + 3
    return np.int64(OTHER), position + 4


@inline
def _is_item_marker(data: Array, start: int, end: int, first_kind: int, width: int) -> bool:
    """Tell whether this first word of a line is a bullet, or a number such as `2.` or `12)`."""
    if first_kind in (BULLET, HYPHEN):
        return width == 1
    has_number = first_kind == DIGIT and width <= MAX_ITEM_NUMBER_DIGITS + 1
    return has_number and end - start == width and data[end - 1] in (ord("."), ord(")"))


@kernel
def _measure(data: Array, starts: Array, ends: Array, kinds: Array) -> Array:
    """Return a row for each field of LineShapes."""
    shapes = np.zeros((9, len(starts)), np.int32)
    for line in range(len(starts)):
        position = starts[line]
        end = ends[line]
        column = 0
        while position < end:
            kind, following = _read_character(data, position, kinds)
            if kind != SPACE:
                break
            column += TAB_COLUMNS if data[position] == TAB else 1
            position = following
        if position >= end:
            continue
        indent = column

        word_start = position
        first_kind, position = _read_character(data, position, kinds)
        first_word = 1
        while position < end:
            kind, following = _read_character(data, position, kinds)
            if kind in (SPACE, UNSPACED):
                break
            first_word += 1
            position = following
        is_item = position < end and _is_item_marker(data, word_start, position, first_kind, first_word)

        position = word_start
        width = words = inner_stops = 0
        previous = SPACE
        last_kind = before_last = OTHER
        while position < end:
            kind, position = _read_character(data, position, kinds)
            column += 1
            if kind != SPACE:
                width = column
                words += kind == UNSPACED or (SMALL <= kind <= DIGIT and not SMALL <= previous <= DIGIT)
                inner_stops += last_kind == STOP and (kind == UNSPACED or (previous == SPACE and kind != SMALL))
                if kind != QUOTE:
                    before_last = previous
                    last_kind = kind
            previous = kind
        breaks_word = last_kind == HYPHEN and SMALL <= before_last <= DIGIT
        shape = (width, indent, first_word, first_kind, last_kind, words, inner_stops, int(is_item), int(breaks_word))
        for field in range(9):
            shapes[field, line] = shape[field]
    return shapes
