"""What a format's reader is, and what it works with as it reads a piece of a file."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import IO, Any, Literal, NamedTuple

import msgspec
import numpy as np
import pyarrow as pa

from nearsyn_spark.corpus import streams
from nearsyn_spark.corpus.blocks import Block, is_utf8
from nearsyn_spark.corpus.faults import FAULTS, LONG_TOKEN, MAX_ROW_BYTES, MAX_TOKEN_BYTES
from nearsyn_spark.corpus.samples import Layout, Sample
from nearsyn_spark.corpus.sources import Content, Source, make_seekable
from nearsyn_spark.errors import InputError
from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.settings.sections import CorpusSettings
from nearsyn_spark.store.tables import fingerprint

REJECTS = pa.schema([("file", pa.string()), ("row", pa.int64()), ("reason", pa.string()), ("text", pa.string())])
REJECT_TEXT_BYTES = 200


@dataclass(frozen=True)
class Reader:
    """One layout of one format. `recognise` gives what `read` must know of a file, or None if it is of another."""

    name: str
    format: str  # What `corpus.format` calls it.
    content: Literal["text", "ngrams", "trees", "tree fragments"]
    recognise: Callable[[Sample], Layout | None]
    read: Callable[["Reading"], Iterator[Block]]
    row_start: bytes | None = b""  # A large plain file is split before lines that begin so; with None, never.
    has_google_tags: bool = False
    binary: bool = False  # Whether it reads files that are not text.
    has_records: bool = False  # Whether its files are data with text in them, as opposed to documents.


class Piece(msgspec.Struct, frozen=True):
    """What one task reads at a time: a file, or the rows that start in a range of its bytes."""

    source: Source
    reader: str
    layout: Layout
    start: int = 0
    end: int | None = None

    @property
    def key(self) -> int:
        """A name for the piece that fits a signed 64-bit integer."""
        return int(fingerprint(self), 16) >> 1


class BadRow(NamedTuple):
    number: int
    reason: str
    text: bytes


@dataclass
class Reading:
    """One piece as it is being read. Rows are numbered from the piece's start."""

    piece: Piece
    content: Content
    settings: CorpusSettings
    on_rejects: Callable[[list[dict[str, Any]]], None]
    rows: int = 0
    line_count: int = 0  # Blank lines too, so that the rows of the file's later pieces can be numbered.
    rejected: Counter[str] = field(default_factory=Counter)
    left: str = ""  # Why the file is left, if only reading it could show that it has no text.
    _first_byte: int = 0

    @property
    def stream(self) -> IO[bytes]:
        return self.content.stream

    def seekable(self) -> AbstractContextManager[IO[bytes]]:
        """Give the whole file as a stream that can seek, even if it is compressed or in an archive."""
        return make_seekable(self.content)

    def whole(self, limit: int) -> bytes:
        """Return the whole file undecoded, or refuse it if it has more than `limit` bytes."""
        data = b"".join(streams.read_chunks(self.stream, limit + 1))
        if len(data) > limit:
            raise InputError(f"{self.piece.source.name}: it is larger than {limit >> 20} MiB, the limit of its format")
        return data

    def chunks(self, row_start: bytes = b"", limit: int = MAX_ROW_BYTES) -> Iterator[bytes]:
        """Yield the piece as UTF-8, which may be invalid, in chunks that may end anywhere."""
        size = math.inf
        encoding = self.settings.encoding
        if self.piece.end is not None:
            size = self._seek_first_row(self.piece.end, row_start, limit)
            encoding = "utf-8"  # No other file is split.
        try:
            yield from streams.to_utf8(streams.read_chunks(self.stream, size), encoding)
        except UnicodeError:
            raise InputError(f"{self.piece.source.name}: {self.undecodable}") from None

    def _seek_first_row(self, end: int, row_start: bytes, limit: int) -> float:
        """Go to the piece's first row, and return how many bytes its rows have."""
        first = streams.next_row_start(self.stream, self.piece.start, row_start, end - self.piece.start)
        if first is None or first >= end:  # The piece lies within a row of an earlier one.
            return 0
        last = streams.next_row_start(self.stream, end, row_start, limit)
        self._first_byte = first
        self.stream.seek(first)
        return math.inf if last is None else last - first  # Reading on then names the row that is too long.

    def lines(self, row_start: bytes = b"", limit: int = MAX_ROW_BYTES) -> Iterator[Block]:
        """Yield blocks of the piece's lines, all of them valid UTF-8."""
        for block in self.unchecked_lines(row_start, limit):
            yield self.keep_decodable(block)

    def unchecked_lines(self, row_start: bytes = b"", limit: int = MAX_ROW_BYTES) -> Iterator[Block]:
        try:
            for block in streams.line_blocks(self.chunks(row_start, limit), limit, row_start):
                self.line_count += len(block.starts)
                yield block
        except streams.LineTooLong as error:
            raise self.error(error.number, f"the line is longer than {limit >> 20} MiB") from None

    @property
    def undecodable(self) -> str:
        return f"the text is not valid {self.settings.encoding} (see corpus.encoding)"

    def keep_decodable(self, block: Block) -> Block:
        """Count the block's rows as read, and reject those that are not valid UTF-8."""
        self.rows += int(np.count_nonzero(block.ends > block.starts))
        if is_utf8(block.data):
            return block
        is_bad = np.array([not is_utf8(block.row(index)) for index in range(len(block.starts))], bool)
        return self.reject_where(block, is_bad, self.undecodable)

    def parse_counts(self, block: Block, parse: Callable[..., None], *arguments: Any) -> Block:
        """Run a kernel `parse(data, starts, ends, counts, ...)` that finds each row's n-gram and count."""
        parsed = Block(block.data, block.starts.copy(), block.ends.copy(), block.numbers)
        parsed.counts = np.zeros(len(block.starts), np.int64)
        parse(parsed.data, parsed.starts, parsed.ends, parsed.counts, *arguments)
        self.reject_faults(block, parsed.counts)
        parsed = parsed.select(parsed.counts > 0)
        return self.reject_where(parsed, parsed.ends - parsed.starts > MAX_TOKEN_BYTES, LONG_TOKEN)

    def reject_faults(self, block: Block, counts: Array) -> None:
        """Reject the rows that a parser gave a fault in place of a count."""
        faulty = np.flatnonzero(counts < 0)
        self.reject(BadRow(block.numbers[at], FAULTS[counts[at]], block.row(at)) for at in faulty)

    def reject_where(self, block: Block, is_bad: Array, reason: str) -> Block:
        """Reject the bad rows, and return the others."""
        self.reject(BadRow(block.numbers[at], reason, block.row(at)) for at in np.flatnonzero(is_bad))
        return block.select(~is_bad)

    def reject(self, bad_rows: Iterable[tuple[int, str, bytes]]) -> None:
        """Stop at a bad row, or set it aside if the settings allow some. Only `rejects` ever holds its text."""
        rejects = []
        for number, reason, text in bad_rows:
            if not self.settings.bad_rows:
                raise self.error(number, f"{reason}. Mend it, or allow a share of corpus.bad_rows")
            self.rejected[reason] += 1
            excerpt = text[:REJECT_TEXT_BYTES].decode(errors="backslashreplace")
            rejects.append({"file": self.piece.source.name, "row": int(number), "reason": reason, "text": excerpt})
        if rejects:
            key = self.piece.key
            self.on_rejects([reject | {"piece": key} for reject in rejects])

    def error(self, number: int, cause: str) -> InputError:
        """Make the error that stops the job at a row. It reads any earlier pieces, to number the row in its file."""
        if self._first_byte:
            self.stream.seek(0)
            earlier = streams.to_utf8(streams.read_chunks(self.stream, self._first_byte), "utf-8")
            number += sum(chunk.count(b"\n") for chunk in earlier)
        return InputError(f"{self.piece.source.name}, row {number}: {cause}")
