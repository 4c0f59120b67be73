"""From a stream of bytes in any encoding to blocks of whole UTF-8 lines."""

import codecs
import io
import math
from collections.abc import Iterable, Iterator
from typing import IO

from nearsyn_spark.corpus.blocks import PADDING, Block
from nearsyn_spark.store.decoding import find_encoding

BLOCK_BYTES = 1 << 20

# What cannot be decoded becomes a lone surrogate, which is invalid in UTF-8 too, so that its row can be named later.
KEEP_INVALID = "nearsyn.keep-invalid"
codecs.register_error(KEEP_INVALID, lambda error: ("\udcff", error.end))


class LineTooLong(Exception):
    def __init__(self, number: int) -> None:
        super().__init__(number)
        self.number = number


def read_chunks(stream: IO[bytes], limit: float = math.inf) -> Iterator[bytes]:
    """Yield up to `limit` bytes of the stream as they are."""
    while limit > 0 and (chunk := stream.read(int(min(BLOCK_BYTES, limit)))):
        limit -= len(chunk)
        yield chunk


def to_utf8(chunks: Iterable[bytes], encoding: str) -> Iterator[bytes]:
    """Yield a file's text as UTF-8 with no byte-order mark, in which every line ends with a line feed alone."""
    follows_return = False
    for index, chunk in enumerate(_transcode(chunks, encoding)):
        if index == 0:
            chunk = chunk.removeprefix(codecs.BOM_UTF8)
        if follows_return:
            chunk = chunk.removeprefix(b"\n")
        follows_return = chunk.endswith(b"\r")
        if b"\r" in chunk:
            chunk = chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        yield chunk


def _transcode(chunks: Iterable[bytes], encoding: str) -> Iterator[bytes]:
    chunks = iter(chunks)
    first = next(chunks, b"")
    encoding = find_encoding(first, encoding)
    if encoding == "utf-8":
        yield first
        yield from chunks
        return
    decoder = codecs.getincrementaldecoder(encoding)(KEEP_INVALID)
    yield decoder.decode(first).encode(errors="surrogatepass")
    for chunk in chunks:
        yield decoder.decode(chunk).encode(errors="surrogatepass")
    yield decoder.decode(b"", final=True).encode(errors="surrogatepass")


def next_row_start(stream: IO[bytes], offset: int, row_start: bytes, limit: int) -> int | None:
    """Find the first line from `offset` on that begins with `row_start`, or else the end of the stream.

    Neighbouring pieces of a file agree on this place. It is None if it lies more than `limit` bytes ahead.
    """
    if offset == 0:
        return 0
    wanted = b"\n" + row_start
    window_start = offset - 1
    window = b""
    stream.seek(window_start)
    while chunk := stream.read(io.DEFAULT_BUFFER_SIZE):
        window += chunk
        position = window.find(wanted)
        if position >= 0:
            return window_start + position + 1
        overlap = window[-len(wanted) :]
        window_start += len(window) - len(overlap)
        window = overlap
        if window_start - offset > limit:
            return None
    return window_start + len(window)


def line_blocks(chunks: Iterable[bytes], limit: int, row_start: bytes = b"") -> Iterator[Block]:
    """Yield blocks that are cut only before a line that begins with `row_start`. A row may have `limit` bytes."""
    pending: list[bytes | memoryview] = []
    pending_bytes = 0
    number = 1
    for chunk in chunks:
        cut = chunk.rfind(b"\n" + row_start) + 1
        rest_of_row = chunk.find(b"\n") if cut else len(chunk)
        if pending_bytes + rest_of_row > limit:
            raise LineTooLong(number)
        if cut:
            text = b"".join([*pending, memoryview(chunk)[:cut], PADDING])
            pending = []
            pending_bytes = 0
            block = Block.of_lines(text, number)
            number += len(block.starts)
            yield block
        pending.append(chunk[cut:])
        pending_bytes += len(chunk) - cut
    if pending_bytes:
        text = b"".join([*pending, b"\n", PADDING])
        pending.clear()
        yield Block.of_lines(text, number)
