"""A seekable stream over a remote file, which fetches few ranges however small the reads are."""

import io
from collections.abc import Callable
from typing import Any, BinaryIO

# A request costs about as much as receiving a megabyte. Look-ups read little, and scans soon reach the largest range.
SMALLEST_RANGE = 256 << 10
LARGEST_RANGE = 8 << 20

Fetch = Callable[[int, int], bytes]


def open_ranges(size: int, fetch: Fetch, on_close: Callable[[], None] | None = None) -> BinaryIO:
    """Open a file of `size` bytes, of which `fetch(start, end)` gives any range."""
    return io.BufferedReader(_RangeReader(size, fetch, on_close))


class _RangeReader(io.RawIOBase):
    def __init__(self, size: int, fetch: Fetch, on_close: Callable[[], None] | None) -> None:
        self._size = size
        self._fetch = fetch
        self._on_close = on_close
        self._position = 0
        self._held = memoryview(b"")
        self._held_start = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        origin = {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._size}[whence]
        if origin + offset < 0:
            raise OSError("cannot seek before the start of a file")
        self._position = origin + offset
        return self._position

    def readinto(self, buffer: Any) -> int:
        if self._position >= self._size:
            return 0
        if not 0 <= self._position - self._held_start < len(self._held):
            self._fetch_next(len(buffer))
        offset = self._position - self._held_start
        piece = self._held[offset : offset + len(buffer)]
        buffer[: len(piece)] = piece
        self._position += len(piece)
        return len(piece)

    def readall(self) -> bytes:
        return b"".join(iter(lambda: self.read(LARGEST_RANGE), b""))

    def _fetch_next(self, wanted: int) -> None:
        """Fetch twice as much as last time while the reader moves forwards, and little after a jump."""
        skipped = self._position - self._held_start - len(self._held)
        ahead = 2 * len(self._held) if 0 <= skipped <= len(self._held) else 0
        length = min(max(wanted, ahead, SMALLEST_RANGE), LARGEST_RANGE)
        # Parquet and zip are read backwards from their end, so a range there is filled up from before.
        start = max(0, min(self._position, self._size - SMALLEST_RANGE))
        self._held = memoryview(self._fetch(start, min(start + length, self._size)))
        self._held_start = start

    def close(self) -> None:
        if self._on_close and not self.closed:
            self._on_close()
        super().close()
