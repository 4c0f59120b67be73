"""Keeping a release from retention, for a job that reads it without the lock."""

import re
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import cast

from nearsyn_spark.store.files import Files, Readable
from nearsyn_spark.store.records import write_flag

PIN_SECONDS = 24 * 3600
PIN_NAME = re.compile(r"/(?P<release>\d+)-until-(?P<expires>\d+)-\w+\.json$")


def pin(files: Readable, store: str, number: int) -> str | None:
    """Keep a release for a day. Return the file to delete when done, or None if this reader cannot write."""
    path = f"{store}/pins/{number}-until-{int(time.time()) + PIN_SECONDS}-{uuid.uuid4().hex[:8]}.json"
    if hasattr(files, "create"):
        with suppress(OSError):
            write_flag(cast(Files, files), path)
            return path
    return None


@contextmanager
def pinned(files: Readable, store: str, number: int) -> Iterator[None]:
    path = pin(files, store, number)
    try:
        yield
    finally:
        if path:
            with suppress(OSError):
                cast(Files, files).delete(path)


def pinned_releases(files: Files, store: str) -> set[int]:
    """Return the numbers of the releases that are pinned, and delete the pins that have expired."""
    numbers = set()
    for entry in files.list(f"{store}/pins"):
        name = PIN_NAME.search(entry.path)
        if name and int(name["expires"]) > time.time():
            numbers.add(int(name["release"]))
        elif name:
            files.delete(entry.path)
    return numbers
