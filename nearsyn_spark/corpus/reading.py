"""What a format's reader works with: a sample of a file to recognise, then a piece of it to read."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import IO, Any, Literal

import msgspec
import numpy as np
import pyarrow as pa

from nearsyn_spark.corpus import streams
from nearsyn_spark.corpus.streams import MAX_LINE_BYTES, MAX_TOKEN_BYTES, Block, Source
from nearsyn_spark.errors import InputError
from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.settings.sections import CorpusSettings
from nearsyn_spark.store.tables import fingerprint

SAMPLE_BYTES = 1 << 16

# A parser gives each row a count: 0 to pass over the row, or one of these.
FAULTS = {
    (NO_COUNT := -1): "the count is missing or not a whole number",
    (NO_WORDS := -2): "the row has no words",
    (HUGE_COUNT := -3): "the count has more than 18 digits",
    (WRONG_FIELDS := -4): "the row has the wrong fields for its format",
    (BAD_HEAD := -5): "a word's index or head does not fit its sentence",
}
LONG_TOKEN = f"a word or n-gram is longer than {MAX_TOKEN_BYTES:,} bytes"
REJECTS = pa.schema([("file", pa.string()), ("row", pa.int64()), ("reason", pa.string()), ("text", pa.string())])


@dataclass
class Sample:
    """The beginning of a file."""

    name: str
    head: bytes
    settings: CorpusSettings
    parquet_schema: pa.Schema | None = None

    @cached_property
    def lines(self) -> list[str]:
        lines = self.head.decode(errors="replace").split("\n")
        whole = lines[:-1] if len(self.head) >= SAMPLE_BYTES and len(lines) > 1 else lines
        return [line.rstrip() for line in whole if line.strip()][:500]

    def share(self, pattern: str, ignoring: str = "(?!)") -> float:
        """The share of the lines that are of this form."""
        lines = [line for line in self.lines if not re.match(ignoring, line)]
        return sum(bool(re.fullmatch(pattern, line)) for line in lines) / max(len(lines), 1)


@dataclass(frozen=True)
class Reader:
    """One layout of one format. `recognise` gives what `read` must know of a file, or None if it is another."""

    name: str
    format: str
    content: Literal["text", "ngrams", "trees", "tree fragments"]
    recognise: Callable[[Sample], dict[str, Any] | None]
    read: Callable[["Reading"], Iterator[Block]]
    # A large plain file is split before lines that begin with this. None if it cannot be split.
    row_start: bytes | None = b""
    has_google_tags: bool = False


def most_lines(pattern: str, ignoring: str = "(?!)") -> Callable[[Sample], dict[str, Any] | None]:
    """Recognises a file even if many rows are bad, so that they are reported and not read as prose."""
    return lambda sample: {} if sample.share(pattern, ignoring) >= 1 / 3 else None


class Piece(msgspec.Struct, frozen=True):
    """What one task reads at a time: a file, or the rows that start in a range of its bytes."""

    source: Source
    reader: str
    layout: dict[str, Any]
    start: int = 0
    end: int | None = None

    @property
    def key(self) -> int:
        return int(fingerprint(self), 16) >> 1


@dataclass
class Reading:
    piece: Piece
    stream: IO[bytes]
    settings: CorpusSettings
    on_rejects: Callable[[list[dict[str, Any]]], None]
    rows: int = 0
    rejected: Counter[str] = field(default_factory=Counter)
    _start: int = 0

    def lines(self, row_start: bytes = b"") -> Iterator[Block]:
        """Blocks of the piece's lines, all of them valid UTF-8."""
        limit = np.inf
        if self.piece.end is not None:
            self._start = streams.next_row_start(self.stream, self.piece.start, row_start)
            limit = streams.next_row_start(self.stream, self.piece.end, row_start) - self._start
            self.stream.seek(self._start)
        try:
            for block in streams.line_blocks(streams.chunks(self.stream, self.settings.encoding, limit), row_start):
                yield self.decodable(block)
        except streams.LineTooLong as error:
            raise self._error(error.args[0], f"the line is longer than {MAX_LINE_BYTES >> 20} MiB") from None

    def decodable(self, block: Block) -> Block:
        self.rows += int(np.count_nonzero(block.ends > block.starts))
        if _is_text(block.data):
            return block
        bad = np.array([not _is_text(block.row(index)) for index in range(len(block.starts))])
        return self.without(block, bad, f"the text is not valid {self.settings.encoding} (see corpus.encoding)")

    def counted(self, block: Block, parse: Callable[..., None], *arguments: Any) -> Block:
        """Run a kernel `parse(data, starts, ends, counts, ...)` that finds each row's n-gram and count."""
        parsed = Block(block.data, block.starts.copy(), block.ends.copy(), block.numbers)
        parsed.counts = np.zeros(len(block.starts), np.int64)
        parse(parsed.data, parsed.starts, parsed.ends, parsed.counts, *arguments)
        self.reject_faults(block, parsed.counts)
        parsed = parsed.select(parsed.counts > 0)
        return self.without(parsed, parsed.ends - parsed.starts > MAX_TOKEN_BYTES, LONG_TOKEN)

    def reject_faults(self, block: Block, codes: Array) -> None:
        self.reject([(block.numbers[at], FAULTS[codes[at]], block.row(at)) for at in np.flatnonzero(codes < 0)])

    def without(self, block: Block, bad: Array, reason: str) -> Block:
        self.reject([(block.numbers[at], reason, block.row(at)) for at in np.flatnonzero(bad)])
        return block.select(~bad)

    def reject(self, rows: list[tuple[int, str, bytes]]) -> None:
        """Stop at a bad row, or set it aside if the settings allow some."""
        shown = [(int(number), reason, text[:200].decode(errors="backslashreplace")) for number, reason, text in rows]
        if shown and not self.settings.bad_rows:
            number, reason, text = shown[0]
            raise self._error(number, f"{reason}: {text[:80]!r}. Mend it, or allow a share of corpus.bad_rows")
        if shown:
            self.rejected.update(reason for _, reason, _ in shown)
            name, before = self.piece.source.name, self._lines_before
            rejects = [(name, before + number, reason, text, self.piece.key) for number, reason, text in shown]
            self.on_rejects([dict(zip([*REJECTS.names, "piece"], row, strict=True)) for row in rejects])

    def _error(self, number: int, cause: str) -> InputError:
        return InputError(f"{self.piece.source.name}, row {self._lines_before + number}: {cause}")

    @cached_property
    def _lines_before(self) -> int:
        """Counted only when a row must be named, since it means reading the earlier pieces."""
        if not self._start:
            return 0
        position = self.stream.tell()
        self.stream.seek(0)
        count = sum(chunk.count(b"\n") for chunk in streams.chunks(self.stream, "utf-8", self._start))
        self.stream.seek(position)
        return count


def _is_text(data: Any) -> bool:
    try:
        str(data, "utf-8")
    except UnicodeDecodeError:
        return False
    return True
