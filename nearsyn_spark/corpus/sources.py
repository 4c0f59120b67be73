"""Corpus files and the members of archives, and opening them however they are compressed."""

import io
import os
import posixpath
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, Any, NamedTuple

import msgspec
from xopen import xopen

from nearsyn_spark.corpus.guards import Slice, Stored, Unpacked, blaming, reaching
from nearsyn_spark.store.files import Entry, Readable

COMPRESSION_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")
BUFFER_BYTES = 1 << 16
SPOOL_MEMORY_BYTES = 16 << 20


class Source(msgspec.Struct, frozen=True, order=True, omit_defaults=True):
    """A corpus file, or one member of an archive, as it was at one time."""

    path: str
    member: str
    size: int
    modified: int
    archive_size: int = 0
    tar_offset: int = 0  # Where a member's bytes begin in its tar archive.
    is_sequential: bool = False  # Whether the archive is compressed as a whole, so that it must be read in order.
    raw_path: bytes = b""  # Only for a path that is not UTF-8, which `path` then shows with escapes.

    @staticmethod
    def of_entry(entry: Entry) -> "Source":
        path = escape_name(entry.path)
        raw_path = b"" if path == entry.path else os.fsencode(entry.path)
        return Source(path, "", entry.size, entry.modified, raw_path=raw_path)

    @property
    def name(self) -> str:
        return f"{self.path}/{self.member}" if self.member else self.path

    @property
    def location(self) -> str:
        """The path that the file system knows the file by."""
        return os.fsdecode(self.raw_path) if self.raw_path else self.path

    @property
    def file(self) -> "Source":
        """The archive that holds this member, or else the file itself."""
        return Source(self.path, "", self.archive_size, self.modified, raw_path=self.raw_path) if self.member else self

    def with_member(self, name: str, size: int, **place: Any) -> "Source":
        return msgspec.structs.replace(self, member=escape_name(name), size=size, archive_size=self.size, **place)


class Content(NamedTuple):
    """What a source holds. If it is plain, nothing is being unpacked, and one can seek in it freely."""

    stream: Any
    is_plain: bool


def escape_name(name: str) -> str:
    """Write the bytes of a name that are not UTF-8 as `\\xe9`, so that tables and messages can hold it."""
    return name if name.isascii() else name.encode(errors="surrogateescape").decode(errors="backslashreplace")


def without_compression(name: str) -> str:
    stem, suffix = posixpath.splitext(name)
    return stem if suffix.lower() in COMPRESSION_SUFFIXES else name


def suffix_of(name: str) -> str:
    """Return `.html` for `page.HTML.gz`."""
    return posixpath.splitext(without_compression(name))[1].lower()


@contextmanager
def open_stored(files: Readable, source: Source) -> Iterator[Any]:
    with reaching(source.path):
        stream = files.open(source.location)
    with stream:
        yield Stored(stream, source.path)


@contextmanager
def decompress(stream: Any, name: str, is_plain: bool = True) -> Iterator[Content]:
    """Undo any compression of a stream that can peek. One that is still zeros is given as it is."""
    if not any(stream.peek(8)[:8]):
        yield Content(stream, is_plain)
        return
    with blaming(name, quote_error=True):
        unpacking = xopen(stream, "rb", threads=0)
    if unpacking is stream:
        yield Content(stream, is_plain)
        return
    with unpacking:
        yield Content(io.BufferedReader(Unpacked(unpacking, name, packed=stream), BUFFER_BYTES), False)


@contextmanager
def open_zip_member(archive: zipfile.ZipFile, source: Source) -> Iterator[Content]:
    with blaming(source.name, quote_error=True):
        member = archive.open(source.member)
    with member, decompress(io.BufferedReader(Unpacked(member, source.name)), source.name, False) as content:
        yield content


@contextmanager
def open_tar_member(archive: Content, source: Source) -> Iterator[Content]:
    member = io.BufferedReader(Slice(archive.stream, source.name, source.tar_offset, source.size))
    with decompress(member, source.name, archive.is_plain) as content:
        yield content


class Opener(ExitStack):
    """Opens sources in turn. An archive stays open while its members are asked for in the order of their places."""

    _archive: Any = None
    _previous: Source | None = None

    @contextmanager
    def open(self, files: Readable, source: Source) -> Iterator[Content]:
        if not source.member:
            with open_stored(files, source) as stored, decompress(stored, source.name) as content:
                yield content
            return
        if not self._can_go_on_to(source):
            self._open_archive(files, source)
        self._previous = source
        open_member = open_tar_member if source.tar_offset else open_zip_member
        with open_member(self._archive, source) as content:
            yield content

    def _can_go_on_to(self, source: Source) -> bool:
        if self._previous is None or self._previous.file != source.file:
            return False
        return not source.is_sequential or source.tar_offset > self._previous.tar_offset

    def _open_archive(self, files: Readable, source: Source) -> None:
        self.close()
        stored = self.enter_context(open_stored(files, source))
        if source.tar_offset:
            self._archive = self.enter_context(decompress(stored, source.path))
        else:
            with blaming(source.path, quote_error=True):
                self._archive = self.enter_context(zipfile.ZipFile(stored))


@contextmanager
def make_seekable(content: Content, already_read: bytes = b"") -> Iterator[IO[bytes]]:
    """Give the content from its start, in a temporary file if it has to be unpacked."""
    if content.is_plain:
        content.stream.seek(0)
        yield content.stream
        return
    with tempfile.SpooledTemporaryFile(SPOOL_MEMORY_BYTES) as spool:
        spool.write(already_read)
        shutil.copyfileobj(content.stream, spool)
        spool.seek(0)
        yield spool
