"""One small interface to every file system, and its implementation for local disks."""

import glob
import os
import posixpath
import shutil
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple, Protocol
from urllib.parse import unquote, urlsplit

from nearsyn_spark.errors import InputError, UsageError, nearest_hint


class Entry(NamedTuple):
    path: str
    size: int
    modified: int
    is_folder: bool


class Readable(Protocol):
    def list(self, folder: str) -> list[Entry]:
        """The folder's direct children; none if it does not exist."""

    def open(self, path: str) -> BinaryIO:
        """A seekable stream. Raises FileNotFoundError."""


class Files(Readable, Protocol):
    def match(self, pattern: str) -> list[Entry]:
        """The file or folder of that name, or else those that match it as a glob."""

    def create(self, path: str) -> AbstractContextManager[BinaryIO]:
        """A new file, with its folders. Raises FileExistsError: nothing is ever replaced."""

    def replace(self, path: str) -> AbstractContextManager[BinaryIO]:
        """For files outside the store: readers see the old content or the new, and never part of either."""

    def delete(self, path: str) -> None:
        """Remove a file or a whole folder, if it exists."""


def local_path(path: str) -> str | None:
    """The absolute path, or None for a URL of another file system."""
    if path.startswith("file:"):
        return os.path.abspath(unquote(urlsplit(path).path))
    return None if "://" in path else os.path.abspath(os.path.expanduser(path))


def temporary_beside(path: str) -> str:
    folder, name = posixpath.split(path)
    return f"{folder}/.{name}.{uuid.uuid4().hex[:8]}.tmp"


def _entry(path: str) -> Entry:
    status = os.stat(path) if os.path.exists(path) else os.lstat(path)  # A broken link fails when opened.
    return Entry(path, status.st_size, status.st_mtime_ns, os.path.isdir(path))


class LocalFiles:
    def match(self, pattern: str) -> list[Entry]:
        paths = [pattern] if os.path.exists(pattern) else sorted(glob.glob(pattern, recursive=True))
        return [_entry(path) for path in paths]

    def list(self, folder: str) -> list[Entry]:
        names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
        entries = []
        for name in names:
            with suppress(FileNotFoundError):  # Another job has just deleted it.
                entries.append(_entry(os.path.join(folder, name)))
        return entries

    def open(self, path: str) -> BinaryIO:
        return open(path, "rb")

    @contextmanager
    def create(self, path: str) -> Iterator[BinaryIO]:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        with open(path, "xb") as stream:
            yield stream

    @contextmanager
    def replace(self, path: str) -> Iterator[BinaryIO]:
        path = os.path.realpath(path)
        beside = temporary_beside(path)
        try:
            with self.create(beside) as stream:
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            if os.path.exists(path):
                shutil.copymode(path, beside)
            os.replace(beside, path)
        finally:
            self.delete(beside)

    def delete(self, path: str) -> None:
        if os.path.isdir(path):
            shutil.rmtree(path)
        else:
            Path(path).unlink(missing_ok=True)


class ArrowFiles:
    """Remote stores as look-ups reach them, with no JVM."""

    def __init__(self, url: str) -> None:
        from pyarrow import fs

        self.system, inner = fs.FileSystem.from_uri(url.replace("s3a://", "s3://", 1))
        self.prefix = url.removesuffix(inner)

    def list(self, folder: str) -> list[Entry]:
        from pyarrow import fs

        selector = fs.FileSelector(folder.removeprefix(self.prefix), allow_not_found=True)
        return [
            Entry(self.prefix + info.path, info.size or 0, info.mtime_ns or 0, not info.is_file)
            for info in self.system.get_file_info(selector)
        ]

    def open(self, path: str) -> BinaryIO:
        return self.system.open_input_file(path.removeprefix(self.prefix))


def readable(resolved: str) -> Readable:
    try:
        return LocalFiles() if resolved.startswith("/") else ArrowFiles(resolved)
    except (OSError, ValueError) as error:
        raise InputError(
            f"{resolved} cannot be reached without Spark ({error}): `./submit.sh pull` copies it here"
        ) from None


def check_not_folder(files: Files, path: str) -> None:
    if any(entry.path == path and entry.is_folder for entry in files.match(path)):
        raise UsageError(f"{path} is a folder: name a file")


def missing_path(files: Readable, path: str) -> InputError:
    """An error that names the path and the most similar one beside it."""
    folder, name = posixpath.split(path)
    names = [posixpath.basename(entry.path) for entry in files.list(folder)]
    return InputError(f"no such file or folder: {path}{nearest_hint(name, names, or_all=False)}")


def read_text(files: Readable, path: str) -> str:
    """A small file of the user's, compressed or not."""
    from xopen import xopen  # Most look-ups read none.

    try:
        with files.open(path) as stored, xopen(stored, "rb", threads=0) as stream:
            return stream.read().decode("utf-8-sig")
    except FileNotFoundError:
        raise missing_path(files, path) from None
    except UnicodeDecodeError as error:
        row = error.object[: error.start].count(b"\n") + 1
        raise InputError(f"{path}, row {row}: the text is not UTF-8; save the file as UTF-8") from None
    except (OSError, EOFError) as error:
        raise InputError(f"{path} cannot be read: {getattr(error, 'strerror', None) or error}") from None
