"""Streams that tell a fault of the storage, which may pass, from damage to a corpus file, which will not."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from nearsyn_spark.errors import InputError, NearsynError

# Text shrinks to a third or a tenth, and the most regular lists to about a fiftieth. Bombs begin near a thousandth.
MAX_EXPANSION = 200
FREE_EXPANSION_BYTES = 128 << 20  # This much is quick to read, however small it was packed.
SKIP_BYTES = 1 << 20


@contextmanager
def blaming(name: str, quote_error: bool = False) -> Iterator[None]:
    """Report whatever a library raises as damage to this file. Put only the library's calls inside.

    A parser's message may hold the corpus's text, so it is shown only with `quote_error`.
    """
    try:
        yield
    except (NearsynError, MemoryError):
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno:  # The system raised it: a disk may be full.
            raise
        cause = "it is cut short" if isinstance(error, EOFError) else "it cannot be read"
        raise InputError(f"{name}: {cause} ({error if quote_error else type(error).__name__})") from None


@contextmanager
def reaching(path: str) -> Iterator[None]:
    """Report what a file system raises. Only a file that is missing or forbidden is for the user to mend."""
    try:
        yield
    except (FileNotFoundError, PermissionError) as error:
        raise InputError(f"{path}: it cannot be read ({error.strerror or error})") from None
    except (OSError, EOFError) as error:
        raise NearsynError(f"the file system failed while {path} was being read ({error}): run again") from error


def check_expansion(name: str, packed_bytes: int, unpacked_bytes: int) -> None:
    if unpacked_bytes > max(FREE_EXPANSION_BYTES, MAX_EXPANSION * packed_bytes):
        raise InputError(
            f"{name}: it unpacks to over {MAX_EXPANSION} times its size, as a decompression bomb does; "
            "if it is sound, unpack it first"
        )


class _Input:
    """Tells the `io` module what each stream below can do."""

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True


class Stored(_Input, io.BufferedIOBase):
    """A file as its file system gives it. Its faults pass through any library that reads it as what they are."""

    def __init__(self, stream: IO[bytes], name: str) -> None:
        self._stream = stream
        self.name = name

    def read(self, size: int | None = -1) -> bytes:
        with reaching(self.name):
            return self._stream.read() if size is None or size < 0 else self._stream.read(size)

    def peek(self, size: int) -> bytes:
        position = self.tell()
        data = self.read(size)
        self.seek(position)
        return data

    def tell(self) -> int:
        return self._stream.tell()

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if whence != io.SEEK_SET:
            with reaching(self.name):
                offset += self._stream.seek(0, whence)
        if offset < 0:  # A damaged archive sends its reader here.
            raise OSError("an offset lies before the start of the file")
        with reaching(self.name):
            return self._stream.seek(offset)


class Unpacked(_Input, io.RawIOBase):
    """What a decompressor gives. It seeks only forwards, since going back would mean starting again."""

    def __init__(self, stream: Any, name: str, packed: IO[bytes] | None = None) -> None:
        """With `packed`, the stream that the decompressor reads, the expansion is kept within its limit."""
        self._stream = stream
        self._packed = packed
        self._position = 0
        self.name = name

    def readinto(self, buffer: Any) -> int:
        with blaming(self.name, quote_error=True):
            count = self._stream.readinto(memoryview(buffer)[:SKIP_BYTES])
        self._position += count
        if self._packed and self._position > FREE_EXPANSION_BYTES:
            check_expansion(self.name, self._packed.tell(), self._position)
        return count

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if whence != io.SEEK_SET or offset < self._position:
            raise io.UnsupportedOperation(f"{self.name} is compressed, and can only be read forwards")
        while self._position < offset and self.read(min(SKIP_BYTES, offset - self._position)):
            pass
        return self._position


class Slice(_Input, io.RawIOBase):
    """The bytes of one member within a tar archive."""

    def __init__(self, archive: IO[bytes], name: str, start: int, size: int) -> None:
        self._archive = archive
        self._start = start
        self._size = size
        self._position = 0
        self.name = name

    def readinto(self, buffer: Any) -> int:
        wanted = min(len(buffer), self._size - self._position)
        if wanted <= 0:
            return 0
        self._archive.seek(self._start + self._position)
        data = self._archive.read(wanted)
        if not data:
            raise InputError(f"{self.name}: it is cut short")
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._size)[whence])
        return self._position
