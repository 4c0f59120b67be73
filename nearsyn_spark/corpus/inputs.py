"""A file that was found in a corpus, and the summary of those that were left."""

import logging
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeVar

import msgspec

from nearsyn_spark.corpus.archives import ARCHIVE_NAME
from nearsyn_spark.corpus.detect import Verdict
from nearsyn_spark.corpus.formats import READERS
from nearsyn_spark.corpus.reading import Reader
from nearsyn_spark.corpus.sources import Source, suffix_of

log = logging.getLogger("nearsyn")
Key = TypeVar("Key", bound=Hashable)

ORDER_IN_NAME = re.compile(r"(\d|uni|bi|tri)[-_]?(gram|gm)|\b\d-(?=\d+-of-\d+)", re.IGNORECASE)
ORDER_FOLDER = re.compile(r"\d[-_]?(gms?|grams?)?|(uni|bi|tri)grams?", re.IGNORECASE)
SUFFIXES_SHOWN = 4


@dataclass
class Input:
    source: Source
    argument: str  # The path or glob that led to it.
    below_argument: str = ""  # The part of its name that the user did not type.
    verdict: Verdict | None = None
    reason: str = ""  # Why it is left, if it is.
    may_hold_text: bool = False  # Whether leaving it may lose text that the user expects to be read.
    home: str = ""  # The folder of the corpus that it is part of.

    def __post_init__(self) -> None:
        self.home = self.home or _home_of(posixpath.dirname(self.source.name))

    @property
    def reader(self) -> Reader | None:
        """The reader that reads it, unless it is left."""
        return READERS.get(self.verdict.reader) if self.verdict and not self.reason else None

    @property
    def content(self) -> str:
        reader = self.reader
        return reader.content if reader else ""

    @property
    def basename(self) -> str:
        return posixpath.basename(self.source.name)

    @property
    def is_named(self) -> bool:
        """Whether the user named this very file."""
        return not self.below_argument

    def leave(self, reason: str, may_hold_text: bool = False) -> None:
        self.reason = reason
        self.may_hold_text = may_hold_text


@lru_cache(maxsize=1024)
def _home_of(folder: str) -> str:
    """Return `web1t` for `web1t/2gms`, and for `web1t/2gms/2gm-0000.zip`."""
    if ARCHIVE_NAME.search(folder):
        folder = posixpath.dirname(folder)
    if ORDER_FOLDER.fullmatch(posixpath.basename(folder)):
        folder = posixpath.dirname(folder)
    return folder


def group_inputs(inputs: Iterable[Input], key: Callable[[Input], Key]) -> dict[Key, list[Input]]:
    groups = defaultdict(list)
    for item in inputs:
        groups[key(item)].append(item)
    return dict(groups)


def total_bytes(inputs: Iterable[Input]) -> int:
    return sum(item.source.size for item in inputs)


class LeftKind(msgspec.Struct):
    """The files that were left for one reason."""

    reason: str
    files: int
    bytes: int
    suffixes: dict[str, int]  # How many files have each, the commonest first.
    example: str
    may_hold_text: bool

    def __str__(self) -> str:
        if self.files == 1:
            return f"{self.example}: {self.reason}"
        counts = [f"{count:,} {suffix or 'without suffix'}" for suffix, count in self.suffixes.items()]
        shown = ", ".join(counts[:SUFFIXES_SHOWN]) + (", ..." if len(counts) > SUFFIXES_SHOWN else "")
        return f"{self.files:,} files ({shown}; {self.bytes / 1e6:,.1f} MB), such as {self.example}: {self.reason}"


def sum_up_left(inputs: Iterable[Input]) -> list[LeftKind]:
    """Return the kinds of file that were left: first those that may hold text, then the most numerous."""
    left = group_inputs((item for item in inputs if item.reason), lambda item: (item.reason, item.may_hold_text))
    kinds = []
    for (reason, may_hold_text), items in left.items():
        by_suffix = group_inputs(items, lambda item: suffix_of(item.source.name))
        commonest = sorted(by_suffix, key=lambda suffix: -len(by_suffix[suffix]))
        suffixes = {suffix: len(by_suffix[suffix]) for suffix in commonest}
        example = by_suffix[commonest[0]][0].source.name
        kinds.append(LeftKind(reason, len(items), total_bytes(items), suffixes, example, may_hold_text))
    return sorted(kinds, key=lambda kind: (not kind.may_hold_text, -kind.files))


def log_left(inputs: Iterable[Input]) -> None:
    for kind in sum_up_left(inputs):
        if kind.may_hold_text:
            log.warning("did not read %s", kind)
        else:
            log.info("left %s", kind)
