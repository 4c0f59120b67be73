"""The store's JSON records. Each begins with a checksum of the rest, which records of version 0.1 lack."""

import re
import zlib
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from typing import Any, TypeVar

import msgspec

from nearsyn_spark.errors import Damaged
from nearsyn_spark.store.files import Files, Readable

T = TypeVar("T")
U = TypeVar("U")
CHECKSUM_LINE = b'{\n "checksum": "%08x",'
CHECKSUM_LINE_BYTES = len(CHECKSUM_LINE % 0)
# Either half tells that a record has the line, so damage to the other half cannot pass it off as an old record.
HAS_CHECKSUM = re.compile(rb'\{\n "checksum"|.{14} "[0-9a-f]{8}",', re.DOTALL)
REQUESTS_AT_ONCE = 16  # An object store takes tens of milliseconds for each, however small it is.


class Incomplete(Damaged):
    """A record is not JSON at all, as when its writer was killed."""


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def in_parallel(function: Callable[[T], U], items: Iterable[T]) -> list[U]:
    """Apply a function that mostly waits for the file system to each item, and keep their order."""
    items = list(items)
    if len(items) <= 1:
        return [function(item) for item in items]
    with ThreadPoolExecutor(REQUESTS_AT_ONCE) as threads:
        return list(threads.map(function, items))


def write_json(files: Files, path: str, record: Any) -> None:
    """Write a record that has at least one field, or raise FileExistsError."""
    fields = msgspec.json.format(msgspec.json.encode(record), indent=1).removeprefix(b"{")
    with files.create(path) as stream:
        stream.write(CHECKSUM_LINE % zlib.crc32(fields) + fields)


def write_flag(files: Files, path: str) -> None:
    """Create an empty file, whose name says it all, or raise FileExistsError."""
    with files.create(path):
        pass


def read_record(files: Readable, path: str, kind: type[T]) -> T | None:
    """Read a record, or return None if there is no such file. Raise Damaged if it is not as it was written."""
    try:
        with files.open(path) as stream:
            text = stream.read()
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None
    try:
        msgspec.json.decode(text, type=msgspec.Raw)
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise Incomplete(f"{path} is damaged: it is {'not whole' if text else 'empty'}") from None
    if HAS_CHECKSUM.match(text) and not text.startswith(CHECKSUM_LINE % zlib.crc32(text[CHECKSUM_LINE_BYTES:])):
        raise Damaged(f"{path} is damaged: it does not match its checksum")
    try:
        return msgspec.json.decode(text, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise Damaged(f"{path} is damaged: it does not hold what such a record should") from None


def read_json(files: Readable, path: str, kind: type[T]) -> T | None:
    """Read a record that the caller can do without. Return None if it is absent or damaged."""
    try:
        return read_record(files, path, kind)
    except Damaged:
        return None
