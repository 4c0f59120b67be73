"""Turning offsets in a text into an editor's positions, and back."""

from bisect import bisect_right

import regex
from lsprotocol import types
from pygls.workspace import PositionCodec

# The protocol knows only these. pygls also ends a line at a form feed or U+2028, and so would miscount.
LINE_END = regex.compile(r"\r\n?|\n")


class Positions:
    """The codec counts the characters of a line in the units that the editor asked for, UTF-16's by default."""

    def __init__(self, text: str, codec: PositionCodec) -> None:
        line_ends = list(LINE_END.finditer(text))
        self._text = text
        self._codec = codec
        self._starts = [0, *(line_end.end() for line_end in line_ends)]
        self._ends = [*(line_end.start() for line_end in line_ends), len(text)]

    def to_range(self, start: int, end: int) -> types.Range:
        return types.Range(self._to_position(start), self._to_position(end))

    def to_offset(self, position: types.Position) -> int:
        """A position past the end of its line, or of the text, stands for that end."""
        if position.line >= len(self._starts):
            return len(self._text)
        offset = self._starts[position.line]
        units = 0
        while offset < self._ends[position.line] and units < position.character:
            units += self._codec.client_num_units(self._text[offset])
            offset += 1
        return offset

    def _to_position(self, offset: int) -> types.Position:
        line = bisect_right(self._starts, offset) - 1
        return types.Position(line, self._codec.client_num_units(self._text[self._starts[line] : offset]))
