"""From a file, however it is compressed or encoded, to blocks of whole UTF-8 lines."""

import codecs
import io
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import IO, Any

import msgspec
import numpy as np
import pyarrow as pa
from xopen import xopen

from nearsyn_spark.errors import InputError, NearsynError
from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.store.files import Readable

MAX_LINE_BYTES = 128 << 20
MAX_TOKEN_BYTES = 10_000
BLOCK_BYTES = 1 << 20
# Lets kernels read eight bytes from any position.
PADDING = bytes(8)


class Source(msgspec.Struct, frozen=True, order=True):
    """A corpus file, or one member of a zip archive, as it was at one time."""

    path: str
    member: str
    size: int
    modified: int

    @property
    def name(self) -> str:
        return f"{self.path}/{self.member}" if self.member else self.path


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Each decompressor has its own exceptions; to the user they all mean that this file is unreadable."""
    try:
        yield
    except (NearsynError, MemoryError):
        raise
    except Exception as error:
        cause = "it is cut short" if isinstance(error, EOFError) else "it cannot be read"
        raise InputError(f"{name}: {cause} ({error})") from error


@contextmanager
def open_source(files: Readable, source: Source) -> Iterator[tuple[IO[bytes], bool]]:
    """The file's content, and whether that is what is stored, so that one can seek in it."""
    with ExitStack() as stack:
        stored: Any = stack.enter_context(files.open(source.path))
        if source.member:
            stored = stack.enter_context(stack.enter_context(zipfile.ZipFile(stored)).open(source.member))
        content = stack.enter_context(xopen(stored, "rb", threads=0))
        yield content, content is stored and not source.member


def is_utf8(encoding: str) -> bool:
    return codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")


def chunks(stream: IO[bytes], encoding: str, limit: float = np.inf) -> Iterator[bytes]:
    """Up to `limit` bytes as UTF-8, with no BOM and only line feeds. Undecodable bytes stay invalid."""
    decode = None if is_utf8(encoding) else codecs.getincrementaldecoder(encoding)("surrogateescape").decode
    opening, after_return = True, False
    while limit > 0 and (chunk := stream.read(int(min(BLOCK_BYTES, limit)))):
        limit -= len(chunk)
        if decode:
            chunk = decode(chunk).encode(errors="surrogatepass")
        if opening:
            chunk, opening = chunk.removeprefix(codecs.BOM_UTF8), False
        if after_return:
            chunk = chunk.removeprefix(b"\n")
        after_return = chunk.endswith(b"\r")
        yield chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in chunk else chunk
    if decode:
        yield decode(b"", True).encode(errors="surrogatepass")


def next_row_start(stream: IO[bytes], offset: int, row_start: bytes) -> int:
    """The first line from `offset` on that begins with `row_start`. Neighbouring pieces agree on it."""
    if offset == 0:
        return 0
    stream.seek(offset - 1)
    seen, dropped = b"", 0
    while chunk := stream.read(io.DEFAULT_BUFFER_SIZE):
        seen += chunk
        if (found := seen.find(b"\n" + row_start)) >= 0:
            return offset + dropped + found
        dropped, seen = dropped + max(len(seen) - 8, 0), seen[-8:]
    return offset - 1 + dropped + len(seen)


@dataclass
class Block:
    """Rows as spans of `data`. A parser narrows the spans; `numbers` says which row of the file each is."""

    data: Array
    starts: Array
    ends: Array
    numbers: Array
    counts: Array = field(default_factory=lambda: np.zeros(0, np.int64))
    # For parsed sentences a span is one word, and these give the trees.
    lengths: Array | None = None
    heads: Array | None = None
    label_spans: tuple[Array, Array] | None = None
    categories: pa.Array | None = None

    @staticmethod
    def of_lines(text: bytes, first_number: int) -> "Block":
        """`text` ends with a line feed and PADDING."""
        data = np.frombuffer(text, np.uint8)
        ends = np.flatnonzero(data == 10)
        starts = np.concatenate([[0], ends[:-1] + 1])
        return Block(data, starts, ends, np.arange(first_number, first_number + len(ends)))

    @staticmethod
    def of_values(values: pa.Array, numbers: Array) -> "Block":
        values = values.cast(pa.large_binary()).fill_null(b"")
        _, offsets, text = values.buffers()
        bounds = np.frombuffer(offsets, np.int64)[values.offset : values.offset + len(values) + 1]
        data = np.frombuffer(b"".join([text or b"", PADDING]), np.uint8)
        return Block(data, bounds[:-1].copy(), bounds[1:].copy(), numbers)

    def row(self, index: int | np.integer) -> bytes:
        return self.data[self.starts[index] : self.ends[index]].tobytes()

    def select(self, keep: Array) -> "Block":
        if keep.all():
            return self
        counts = self.counts[keep] if len(self.counts) else self.counts
        categories = None if self.categories is None else self.categories.filter(keep)
        return Block(self.data, self.starts[keep], self.ends[keep], self.numbers[keep], counts, categories=categories)


class LineTooLong(Exception):
    pass


def line_blocks(text: Iterator[bytes], row_start: bytes = b"") -> Iterator[Block]:
    """Blocks that are cut only before a line beginning with `row_start`."""
    held: list[Any] = []
    number = 1
    for chunk in text:
        cut = chunk.rfind(b"\n" + row_start) + 1
        if sum(map(len, held)) + (chunk.find(b"\n") if cut else len(chunk)) > MAX_LINE_BYTES:
            raise LineTooLong(number)
        if cut:
            block = Block.of_lines(b"".join([*held, memoryview(chunk)[:cut], PADDING]), number)
            number += len(block.starts)
            held = []
            yield block
        held.append(chunk[cut:])
    if any(held):
        yield Block.of_lines(b"".join([*held, b"\n", PADDING]), number)
