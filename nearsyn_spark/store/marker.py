"""Telling a store from any other folder, so that nothing of anybody else's is ever touched."""

import posixpath
import re
from contextlib import suppress
from typing import Any

from nearsyn_spark.errors import InputError, UsageError
from nearsyn_spark.store.files import Entry, Files, Readable
from nearsyn_spark.store.records import read_json
from nearsyn_spark.store.tables import RECORD, Table

FORMAT_VERSION = 1
MARKER = "store.json"
# File systems, desktops and version control leave these in folders that their users think of as empty.
CLUTTER = {"lost+found", ".DS_Store", "Thumbs.db", "desktop.ini", ".gitkeep", ".keep", ".gitignore", ".snapshot"}
# Version 0.1 could write these before the marker.
EARLY_FILES = {"lock": re.compile(r".*/\d{6,}\.json"), "runs": re.compile(r".*/\d{8}T\d{9}-[\w.-]+\.json")}


def has_marker(files: Readable, store: str) -> bool:
    """Tell whether the folder is marked as a store. One that this version cannot read is refused."""
    marker = read_json(files, f"{store}/{MARKER}", dict[str, Any]) or {}
    version = marker.get("format")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise InputError(
            f"{store}/{MARKER} says that the store has format {version}, and this version reads only up to "
            f"{FORMAT_VERSION}: upgrade nearsyn. If no newer version has written here, the file is damaged: delete it"
        )
    return marker == {"format": FORMAT_VERSION}


def is_store(files: Readable, store: str) -> bool:
    """Tell whether there is a store here. One that has lost its marker is known by its vocabulary's record."""
    if has_marker(files, store):
        return True
    folders = files.list(f"{store}/tables/vocabulary")
    return any(read_json(files, f"{folder.path}/{RECORD}", Table) for folder in folders)


def check_usable(files: Files, store: str) -> None:
    """Refuse a path that is neither a store, nor an empty folder, nor new."""
    if is_store(files, store):
        return
    if any(entry.path == store and not entry.is_folder for entry in files.match(store)):
        raise UsageError(f"the store {store} is a file: name a folder")
    for entry in files.list(store):
        if not _may_precede_marker(files, entry):
            name = posixpath.basename(entry.path)
            raise UsageError(f"{store} is not a store, and is not empty (it holds {name}): name a new or empty folder")


def _may_precede_marker(files: Readable, entry: Entry) -> bool:
    name = posixpath.basename(entry.path)
    if name in EARLY_FILES and entry.is_folder:
        return all(EARLY_FILES[name].fullmatch(child.path) for child in files.list(entry.path))
    if name == MARKER:  # Another job is writing it, or was killed as it did.
        return entry.size == 0
    return name in CLUTTER


def create_store(files: Files, store: str) -> None:
    """Mark a new folder as a store, or mend a store's marker. Refuse any other folder."""
    if has_marker(files, store):
        return
    try:
        check_usable(files, store)
    except UsageError:
        if has_marker(files, store):  # Another job has just made the store.
            return
        raise
    path = f"{store}/{MARKER}"
    files.delete(path)
    with suppress(FileExistsError), files.create(path) as stream:
        stream.write(b'{\n "format": %d\n}' % FORMAT_VERSION)
