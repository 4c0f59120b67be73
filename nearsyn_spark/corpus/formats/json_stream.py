"""Goes through JSON of any size a record at a time. Python's decoder parses each of them."""

import codecs
import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from nearsyn_spark.corpus.faults import MAX_ROW_BYTES
from nearsyn_spark.corpus.formats.text_fields import Path

NOT_JSON = "the row is not JSON"
TOO_DEEP = "the JSON is nested too deeply"
NOT_UNICODE = "the text is not in the encoding that corpus.encoding names"
NOT_SPACE = re.compile(r"[^ \t\n\r]")
COMMA = re.compile(r"[ \t\n\r]*,[ \t\n\r]*")
LONGEST_NUMBER = 64  # A number that ends this near the end of the buffer may go on in the next chunk.

# It takes NaN and Infinity, which Python writes; and without `strict`, tabs and line breaks in strings.
DECODER = json.JSONDecoder(strict=False)


class BadJson(Exception):
    def __init__(self, line: int, cause: str) -> None:
        super().__init__(line, cause)
        self.line = line
        self.cause = cause


# A path, the value there, and whether that is one element of a list at the path.
Item = tuple[Path, Any, bool]


class JsonStream:
    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._chunks = iter(chunks)
        self._decode = codecs.getincrementaldecoder("utf-8")().decode
        self._text = ""
        self._position = 0
        self._lines_dropped = 0
        self.characters_read = 0
        self.documents = 0  # How many values have begun at the top level.

    def items(self, should_enter: Callable[[Path], bool]) -> Iterator[Item]:
        """Yield the values in the stream. A list is taken apart, and so is an object whose path should be entered."""
        while self._peek():
            self.documents += 1
            yield from self._items_at((), should_enter)

    def _items_at(self, path: Path, should_enter: Callable[[Path], bool]) -> Iterator[Item]:
        opening = self._peek()
        if opening == "[":
            for _ in self._each_until("]"):
                yield from self._buffered_elements(path)
                if self._peek() != "]":
                    yield path, self._value(), True
        elif opening == "{" and should_enter(path):
            for _ in self._each_until("}"):
                key = self._value()
                if not isinstance(key, str) or not self._take(":"):
                    raise self._fault(NOT_JSON)
                yield from self._items_at((*path, key), should_enter)
        else:
            yield path, self._value(), False

    def _buffered_elements(self, path: Path) -> Iterator[Item]:
        """Go quickly over the elements that are in the buffer whole, each with its comma."""
        while True:
            try:
                value, end = DECODER.raw_decode(self._text, self._position)
            except (ValueError, RecursionError):
                return
            comma = COMMA.match(self._text, end)
            if not comma:
                return
            self._position = comma.end()
            yield path, value, True

    def _each_until(self, closing: str) -> Iterator[None]:
        """Step over an opening bracket, and stop at each member until the closing one."""
        self._position += 1
        while not self._take(closing):
            yield
            if not self._take(",") and self._peek() != closing:
                raise self._fault(NOT_JSON if self._peek() else "it is cut short")

    def _peek(self) -> str:
        """Move to the next character that is not white space, and return it; or nothing at the end."""
        while not (match := NOT_SPACE.search(self._text, self._position)):
            self._position = len(self._text)
            if not self._read_more():
                return ""
        self._position = match.start()
        return match[0]

    def _take(self, character: str) -> bool:
        is_next = self._peek() == character
        self._position += is_next
        return is_next

    def _value(self) -> Any:
        self._peek()
        while True:
            try:
                value, end = DECODER.raw_decode(self._text, self._position)
            except RecursionError:
                raise self._fault(TOO_DEEP) from None
            except ValueError:  # The value may only be incomplete.
                if len(self._text) - self._position > MAX_ROW_BYTES:
                    raise self._fault(f"{NOT_JSON}, or is longer than {MAX_ROW_BYTES >> 20} MiB") from None
                if not self._read_more():
                    raise self._fault(f"{NOT_JSON}, or is cut short") from None
                continue
            if len(self._text) - end > LONGEST_NUMBER or not self._read_more():
                self._position = end
                return value

    def _read_more(self) -> bool:
        """Drop what has been parsed and at least double the rest, unless the stream has ended."""
        unparsed = self._text[self._position :]
        added = ""
        for chunk in self._chunks:
            try:
                added += self._decode(chunk)
            except UnicodeDecodeError as error:
                lines = self._text.count("\n") + added.count("\n") + error.object.count(b"\n", 0, error.start)
                raise BadJson(self._lines_dropped + lines + 1, NOT_UNICODE) from None
            if len(added) > len(unparsed):
                break
        if added:
            self._lines_dropped += self._text.count("\n", 0, self._position)
            self.characters_read += len(added)
            self._text = unparsed + added
            self._position = 0
        return bool(added)

    def _fault(self, cause: str) -> BadJson:
        return BadJson(self._lines_dropped + self._text.count("\n", 0, self._position) + 1, cause)
