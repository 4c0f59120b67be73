"""What a folder's listing holds, and globs over the listings of any file system."""

import fnmatch
import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

WILDCARD = re.compile(r"[*?[]")


class Entry(NamedTuple):
    """A name in a folder. Its size, time and kind are those of what it leads to, if it is a link."""

    path: str
    size: int
    modified: int  # in nanoseconds since 1970
    is_folder: bool
    special: str = ""  # What it is, such as "a named pipe", if it is neither a file nor a folder. Do not open it.
    link_target: str = ""  # Its real path, if it is a link or lies below one.

    @property
    def real_path(self) -> str:
        """The path without links, which is the same under whatever name the file was reached."""
        return self.link_target or self.path


Lister = Callable[[str], list[Entry]]


def in_whole_seconds(seconds: float) -> int:
    """Give a time as `Entry.modified`. MinIO lists milliseconds, but drops them when it is asked about one file."""
    return int(seconds) * 10**9


def expand_glob(list_folder: Lister, pattern: str) -> list[Entry]:
    """Match a glob by listing folders. As in a shell, `**` spans folders and a wildcard skips hidden names."""
    wildcard = WILDCARD.search(pattern)
    if not wildcard:
        return []
    start = pattern.rfind("/", 0, wildcard.start()) + 1
    folder = Entry(pattern[:start], 0, 0, is_folder=True)
    names = pattern[start:].rstrip("/").split("/")
    return sorted(set(_match_below(list_folder, folder, names)))


def _match_below(list_folder: Lister, entry: Entry, names: Sequence[str]) -> Iterator[Entry]:
    if not names:
        yield entry._replace(path=entry.path.rstrip("/"))
    elif entry.is_folder and names[0] == "**":
        for folder in _folders_below(list_folder, entry, visited=set()):
            yield from _match_below(list_folder, folder, names[1:] or ["*"])
    elif entry.is_folder:
        for child in list_folder(entry.path):
            name = posixpath.basename(child.path)
            is_hidden = name.startswith(".") and not names[0].startswith(".")
            if fnmatch.fnmatchcase(name, names[0]) and not is_hidden:
                yield from _match_below(list_folder, child, names[1:])


def _folders_below(list_folder: Lister, folder: Entry, visited: set[str]) -> Iterator[Entry]:
    """Yield the folder and those within it, each once, however its links loop. Links come after real folders."""
    visited.add(folder.real_path.rstrip("/"))
    yield folder
    for child in sorted(list_folder(folder.path), key=lambda entry: bool(entry.link_target)):
        if child.is_folder and child.real_path not in visited and not posixpath.basename(child.path).startswith("."):
            yield from _folders_below(list_folder, child, visited)
