"""Finding a table's damaged files before they are needed, without reading a large store whole every night."""

import posixpath
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import cast

from nearsyn_spark.errors import Damaged
from nearsyn_spark.store.files import Entry, Files, Readable
from nearsyn_spark.store.parts import Part, check_part
from nearsyn_spark.store.records import in_parallel, write_flag
from nearsyn_spark.store.tables import FINGERPRINT_DIGITS, RECORD, Table

# A table within both limits takes a few milliseconds to check, or one round of requests, and so always is.
SMALL_TABLE_BYTES = 16 << 20
SMALL_TABLE_PARTS = 16
# Empty files in a large table's folder. Parquet readers pass over names that begin with an underscore.
SUSPECT = "_suspect"  # A reader has met damage here.
CHECKED = "_checked"  # The parts that are older than this file were whole when it was written.
TABLE_IN_MESSAGE = re.compile(rf"/tables/(\w+/[0-9a-f]{{{FINGERPRINT_DIGITS}}})/")


def is_small(table: Table) -> bool:
    """A table of version 0.1 has no recorded size, and does not count as small."""
    sizes = [part.size for part in table.parts if part.size is not None]
    return len(sizes) == len(table.parts) <= SMALL_TABLE_PARTS and sum(sizes) <= SMALL_TABLE_BYTES


def find_damage(files: Readable, store: str, table: Table, read_all: bool = False) -> list[Damaged]:
    """Name a table's parts that are missing or damaged.

    Every part's size is checked. A part is also read if its table is small or suspect, or if it has been modified.
    """
    return _check(files, store, table, _list(files, store, table), read_all)


def check_before_use(files: Files, store: str, table: Table, read_all: bool = False) -> list[Damaged]:
    """Find damage, and note in the table's folder what need not be read again. The caller holds the store's lock."""
    entries = _list(files, store, table)
    damage = _check(files, store, table, entries, read_all)
    if not damage and not is_small(table) and _doubtful_parts(table, entries):
        folder = table.folder(store)
        files.delete(f"{folder}/{SUSPECT}")
        files.delete(f"{folder}/{CHECKED}")
        write_flag(files, f"{folder}/{CHECKED}")
    return damage


def _list(files: Readable, store: str, table: Table) -> dict[str, Entry]:
    return {posixpath.basename(entry.path): entry for entry in files.list(table.folder(store))}


def _doubtful_parts(table: Table, entries: Mapping[str, Entry]) -> list[Part]:
    if SUSPECT in entries:
        return table.parts
    last_known_whole = max((entries[name].modified for name in (RECORD, CHECKED) if name in entries), default=0)
    return [part for part in table.parts if part.file in entries and entries[part.file].modified > last_known_whole]


def _check(files: Readable, store: str, table: Table, entries: Mapping[str, Entry], read_all: bool) -> list[Damaged]:
    to_read = table.parts if read_all or is_small(table) else _doubtful_parts(table, entries)
    names_to_read = {part.file for part in to_read}

    def check(part: Part) -> Damaged | None:
        path = table.path(store, part)
        if part.file not in entries:
            return Damaged(f"{path} is missing")
        size = entries[part.file].size
        if not size or part.size not in (None, size):
            return Damaged(f"{path} is damaged: it " + (f"has {size:,} bytes of {part.size:,}" if size else "is empty"))
        try:
            if part.file in names_to_read:
                check_part(files, path, part)
        except Damaged as damage:
            return damage
        return None

    results = in_parallel(check, table.parts) if to_read else map(check, table.parts)
    return [damage for damage in results if damage]


def damaged_table(damage: Damaged) -> str | None:
    """Return NAME/FINGERPRINT of the table whose file an error names, if it is a table's."""
    keys = TABLE_IN_MESSAGE.findall(str(damage))
    return keys[-1] if keys else None


def mark_suspect(files: Readable, store: str, table: Table) -> None:
    """Have the next job read the whole table, if it would not anyway. A reader need not be able to write."""
    if not is_small(table) and hasattr(files, "create") and _list(files, store, table):
        with suppress(OSError):
            write_flag(cast(Files, files), f"{table.folder(store)}/{SUSPECT}")
