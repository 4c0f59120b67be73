"""One small interface to every file system, and its implementation for local disks."""

import errno
import io
import os
import posixpath
import shutil
import stat
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, Protocol
from urllib.parse import unquote, urlsplit

from nearsyn_spark.errors import InputError, UsageError, nearest_hint
from nearsyn_spark.store.decoding import decode
from nearsyn_spark.store.entries import Entry, expand_glob

# These are reached directly. In a job, any other URL goes through Hadoop.
OBJECT_STORE_SCHEMES = ("s3://", "gs://", "abfss://")
SPECIAL_FILES = {
    stat.S_IFIFO: "a named pipe",
    stat.S_IFSOCK: "a socket",
    stat.S_IFCHR: "a device",
    stat.S_IFBLK: "a device",
    stat.S_IFLNK: "a broken link",  # Any other link is described as what it leads to.
}


class Readable(Protocol):
    def list(self, folder: str) -> list[Entry]:
        """List the folder's direct children by name. A folder that does not exist has none."""

    def open(self, path: str) -> BinaryIO:
        """Open a seekable stream, or raise FileNotFoundError."""


class Files(Readable, Protocol):
    def match(self, pattern: str) -> list[Entry]:
        """Find the file or folder of that name, or else those that match it as a glob."""

    def create(self, path: str, durable: bool = True) -> AbstractContextManager[BinaryIO]:
        """Write a new file, with its folders, or raise FileExistsError: nothing is ever replaced.

        When the block ends the file is on disk, unless it need not be `durable`. A block that fails leaves no file.
        """

    def replace(self, path: str, like: str | None = None) -> AbstractContextManager[BinaryIO]:
        """Write a file outside the store, so that readers see the old content or the new, and never part of either.

        It keeps its owner and mode. If it is new, it takes those of the file `like`.
        """

    def move(self, source: str, target: str) -> None:
        """Give a file another name, and that name its folders, or raise FileNotFoundError. It need not be atomic."""

    def delete(self, path: str) -> None:
        """Remove a file or a whole folder, if it exists."""


def local_path(path: str) -> str | None:
    """Return the absolute path, or None for a URL of another file system."""
    if path.startswith("file:"):
        return os.path.abspath(unquote(urlsplit(path).path))
    return None if "://" in path else os.path.abspath(os.path.expanduser(path))


def temporary_beside(path: str) -> str:
    folder, name = posixpath.split(path)
    return f"{folder}/.{name}.{uuid.uuid4().hex[:8]}.tmp"


def _describe(path: str, real_path: str) -> Entry:
    try:
        status = os.stat(path)
    except OSError:  # A link may lead nowhere, or round in a circle.
        status = os.lstat(path)
    special = SPECIAL_FILES.get(stat.S_IFMT(status.st_mode), "")
    link_target = "" if real_path == path else real_path
    return Entry(path, status.st_size, status.st_mtime_ns, stat.S_ISDIR(status.st_mode), special, link_target)


def _flush(descriptor: int) -> None:
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # Some mounted file systems have nothing to flush.
            raise


def _flush_folder(folder: Path) -> None:
    """Put the folder's list of names on disk."""
    with suppress(PermissionError):  # A folder can be open to writing and yet not to reading.
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            _flush(descriptor)
        finally:
            os.close(descriptor)


def _make_folder(folder: Path, durable: bool) -> None:
    if not folder.is_dir():
        _make_folder(folder.parent, durable)
        try:
            folder.mkdir(exist_ok=True)
        except FileExistsError:  # From `create`, that error would say that another writer had won the name.
            raise NotADirectoryError(errno.ENOTDIR, os.strerror(errno.ENOTDIR), str(folder)) from None
        if durable:
            _flush_folder(folder.parent)


def _copy_access(old: str, new: str) -> None:
    """Give the new file the old one's owner, group, mode and access lists, so that its reader can still open it."""
    wanted = os.stat(old)
    with suppress(PermissionError):
        os.chown(new, -1, wanted.st_gid)  # Any member of the group may.
    with suppress(PermissionError):
        os.chown(new, wanted.st_uid, -1)  # Only root may give a file away.
    shutil.copystat(old, new)
    os.utime(new)
    given = os.stat(new)
    keeps_group = given.st_gid == wanted.st_gid
    group_reads = wanted.st_mode & stat.S_IRGRP
    if given.st_uid == wanted.st_uid:
        stays_readable = keeps_group or not group_reads
    else:
        stays_readable = keeps_group and bool(group_reads)
    if not stays_readable and not wanted.st_mode & stat.S_IROTH:
        raise UsageError(
            f"{old} belongs to {wanted.st_uid}:{wanted.st_gid}, who could not read a file that this user put in its "
            "place: run as its owner, or as a member of a group that may read it"
        )


class LocalFiles:
    def match(self, pattern: str) -> list[Entry]:
        if os.path.lexists(pattern):
            return [_describe(pattern, os.path.realpath(pattern))]
        return expand_glob(self.list, pattern)

    def list(self, folder: str) -> list[Entry]:
        try:
            children = sorted(os.scandir(folder), key=lambda child: child.name)
        except (FileNotFoundError, NotADirectoryError):
            return []
        real_folder = os.path.realpath(folder)
        entries = []
        for child in children:
            real_path = os.path.realpath(child.path) if child.is_symlink() else os.path.join(real_folder, child.name)
            with suppress(FileNotFoundError):  # Another job has just deleted it.
                entries.append(_describe(child.path, real_path))
        return entries

    def open(self, path: str) -> BinaryIO:
        return open(path, "rb")

    @contextmanager
    def create(self, path: str, durable: bool = True) -> Iterator[BinaryIO]:
        folder = Path(path).parent
        _make_folder(folder, durable)
        stream = open(path, "xb")  # noqa: SIM115 (A file that was there before must not be removed below.)
        descriptor = os.dup(stream.fileno())  # The writer may close the stream itself.
        try:
            with stream:
                yield stream
            if durable:
                _flush(descriptor)
                _flush_folder(folder)
        except BaseException:
            Path(path).unlink(missing_ok=True)
            raise
        finally:
            os.close(descriptor)

    @contextmanager
    def replace(self, path: str, like: str | None = None) -> Iterator[BinaryIO]:
        if os.path.exists(path) and not os.path.isfile(path):
            raise UsageError(f"{path} is {_describe(path, path).special or 'a folder'}: name a regular file")
        target = os.path.realpath(path)
        beside = temporary_beside(target)
        try:
            with self.create(beside) as stream:
                if os.path.exists(target):
                    _copy_access(target, beside)
                elif like and os.path.isfile(like):
                    _copy_access(like, beside)
                yield stream
            os.replace(beside, target)
            _flush_folder(Path(target).parent)
        finally:
            self.delete(beside)

    def move(self, source: str, target: str) -> None:
        folder = Path(target).parent
        _make_folder(folder, durable=True)
        os.rename(source, target)
        _flush_folder(folder)

    def delete(self, path: str) -> None:
        if os.path.isdir(path) and not os.path.islink(path):
            shutil.rmtree(path)
        else:
            with suppress(FileNotFoundError, NotADirectoryError):
                os.unlink(path)


def readable(resolved: str) -> Readable:
    """Choose the file system of a path as look-ups reach it, without Spark."""
    if resolved.startswith("/"):
        return LocalFiles()
    # Imported here because the clients take a tenth of a second to load, which local look-ups need not pay.
    from nearsyn_spark.store.remote.arrow import ArrowFiles
    from nearsyn_spark.store.remote.objects import ObjectFiles

    if resolved.startswith((*OBJECT_STORE_SCHEMES, "s3a://", "abfs://")):
        return ObjectFiles(resolved)
    return ArrowFiles(resolved)


def check_not_folder(files: Files, path: str) -> None:
    if any(entry.path == path and entry.is_folder for entry in files.match(path)):
        raise UsageError(f"{path} is a folder: name a file")


def missing_path(files: Readable, path: str) -> InputError:
    """Make an error that names the path and the most similar one beside it."""
    folder, name = posixpath.split(path)
    names = [posixpath.basename(entry.path) for entry in files.list(folder)]
    return InputError(f"no such file or folder: {path}{nearest_hint(name, names, or_all=False)}")


def read_text(files: Readable, path: str) -> str:
    """Read a small file of the user's, compressed or not."""
    from xopen import xopen  # Most look-ups read none.

    try:
        with files.open(path) as stream:
            stored = stream.read()  # A passing fault here is no fault of the file's, and stays an OSError.
    except (FileNotFoundError, NotADirectoryError):
        raise missing_path(files, path) from None
    except (IsADirectoryError, PermissionError) as error:
        raise InputError(f"{path} cannot be read: {error.strerror or error}") from None
    try:
        with xopen(io.BytesIO(stored), "rb", threads=0) as unpacked:
            data = unpacked.read()
    except Exception as error:  # Each decompressor raises different errors.
        raise InputError(f"{path} cannot be read: {error}") from None
    return decode_file(data, path)


def decode_file(data: bytes, name: str) -> str:
    """Return the text of a user's file, which is UTF-8 unless a byte-order mark says otherwise."""
    try:
        return decode(data)
    except UnicodeDecodeError as error:
        row = error.object[: error.start].count(b"\n") + 1
        raise InputError(f"{name}, row {row}: the text is not UTF-8; save the file as UTF-8") from None
