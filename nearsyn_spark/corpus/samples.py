"""The beginning of a file, from which a reader recognises its format."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

import pyarrow as pa

from nearsyn_spark.corpus.sources import suffix_of
from nearsyn_spark.errors import InputError
from nearsyn_spark.settings.sections import CorpusSettings

SAMPLE_BYTES = 1 << 16
SAMPLE_LINES = 500
# A file is of a format if this share of its lines are, so that the others are reported and not read as prose.
ENOUGH_LINES = 1 / 3
JSON_OPENING = re.compile(rb'\s*(\{\s*["}]|\[\s*[\[\]{"])')

Layout = dict[str, Any]  # What a reader has to know of one file, such as its separator. It is stored as JSON.


class Unreadable(Exception):
    """Raised while recognising a file, to have it left for this reason."""


class Ambiguous(InputError):
    """The user must say how to read a file, unless it is only an odd page among documents."""

    def __init__(self, message: str, may_be_prose: bool = False) -> None:
        super().__init__(message)
        self.may_be_prose = may_be_prose


@dataclass
class Sample:
    name: str
    head: bytes  # As UTF-8, with line feeds.
    settings: CorpusSettings
    parquet_schema: pa.Schema | None = None
    raw: bytes = b""  # The same bytes before they were decoded.
    is_whole: bool = True  # Whether the file ends here.

    @cached_property
    def suffix(self) -> str:
        return suffix_of(self.name)

    @cached_property
    def text(self) -> str:
        return self.head.decode(errors="replace")

    @cached_property
    def lines(self) -> list[str]:
        """The first lines that are not blank, without the white space at their ends."""
        lines = self.text.split("\n")
        if not self.is_whole and len(lines) > 1:
            lines.pop()
        return list(islice(filter(None, map(str.rstrip, lines)), SAMPLE_LINES))

    @cached_property
    def has_tabs(self) -> bool:
        """A quick test that spares most prose the slower ones."""
        return b"\t" in self.head

    @cached_property
    def share_ending_in_digit(self) -> float:
        """Another quick test. The digit may be in quotes."""
        return sum(line[-2:].rstrip('"')[-1:].isdigit() for line in self.lines) / max(len(self.lines), 1)

    def share(self, pattern: str, ignoring: str = "") -> float:
        """Return the share of the lines that match the pattern, among those that do not begin with `ignoring`."""
        lines = [line for line in self.lines if not re.match(ignoring, line)] if ignoring else self.lines
        matches = sum(map(bool, map(re.compile(pattern).fullmatch, lines)))
        return matches / max(len(lines), 1)


def recognise_by_lines(pattern: str, ignoring: str = "") -> Callable[[Sample], Layout | None]:
    """Make a `recognise` for a format with tabs between its fields, whose lines match the pattern."""

    def recognise(sample: Sample) -> Layout | None:
        return {} if sample.has_tabs and sample.share(pattern, ignoring) >= ENOUGH_LINES else None

    return recognise
