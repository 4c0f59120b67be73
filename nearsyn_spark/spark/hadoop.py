"""Hadoop's file systems, such as `hdfs://` and `s3a://`, from the driver and from Python workers.

Bytes cross between the JVM and Python in a scratch file, since Py4J would send them as text.
"""

import os
import posixpath
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any, BinaryIO

from py4j.protocol import Py4JJavaError
from pyspark import SparkContext

from nearsyn_spark.errors import UsageError
from nearsyn_spark.spark.hadoop_jvm import Hadoop, reach_hadoop
from nearsyn_spark.spark.secrets import Content
from nearsyn_spark.store.entries import Entry, in_whole_seconds
from nearsyn_spark.store.files import temporary_beside
from nearsyn_spark.store.remote.ranges import open_ranges

COPY_BUFFER = 1 << 20
ERRORS: dict[str, type[Exception]] = {
    "FileNotFoundException": FileNotFoundError,
    "FileAlreadyExistsException": FileExistsError,
    "AccessControlException": PermissionError,
    "UnsupportedFileSystemException": UsageError,
}


@contextmanager
def _as_os_errors() -> Iterator[None]:
    try:
        yield
    except Py4JJavaError as error:
        cause = error.java_exception
        raise ERRORS.get(cause.getClass().getSimpleName(), OSError)(cause.getMessage()) from error


def _scratch_folder() -> str | None:
    """Find Spark's local folder, which is on a disk that was sized for large files."""
    if context := SparkContext._active_spark_context:
        return context._temp_dir
    return os.environ.get("SPARK_LOCAL_DIRS", "").partition(",")[0] or None


def _entry(path: str, status: Any) -> Entry:
    return Entry(path, status.getLen(), in_whole_seconds(status.getModificationTime() // 1000), status.isDirectory())


class HadoopFiles:
    """It holds no configuration, so it may be pickled. In a Spark worker, `sent_job` gives the driver's."""

    def __init__(self, sent_job: Callable[[], Content | None]) -> None:
        self._sent_job = sent_job

    def __reduce__(self) -> tuple[Any, ...]:
        return HadoopFiles, (self._sent_job,)

    @cached_property
    def _hadoop(self) -> Hadoop:
        return reach_hadoop(self._sent_job())

    def _locate(self, path: str) -> tuple[Any, Any]:
        """Return the JVM's objects for the file system and for the path."""
        location = self._hadoop.jvm.org.apache.hadoop.fs.Path(path)
        return location.getFileSystem(self._hadoop.configuration), location

    @_as_os_errors()
    def qualify(self, path: str) -> str:
        """Complete a path as listings do, so that `hdfs:///x` becomes `hdfs://namenode:8020/x`."""
        system, location = self._locate(path)
        scheme, _, rest = system.makeQualified(location).toString().partition(":")
        return f"{scheme}:{rest}" if rest.startswith("//") else f"{scheme}://{rest}"

    @_as_os_errors()
    def match(self, pattern: str) -> list[Entry]:
        system, location = self._locate(pattern)
        if system.exists(location):
            return [_entry(pattern, system.getFileStatus(location))]
        statuses = system.globStatus(location) or []
        return sorted(_entry(self.qualify(status.getPath().toString()), status) for status in statuses)

    def list(self, folder: str) -> list[Entry]:
        with suppress(FileNotFoundError), _as_os_errors():
            system, location = self._locate(folder)
            if system.getFileStatus(location).isDirectory():
                children = system.listStatus(location)
                return sorted(_entry(posixpath.join(folder, child.getPath().getName()), child) for child in children)
        return []

    @_as_os_errors()
    def open(self, path: str) -> BinaryIO:
        system, location = self._locate(path)
        size = system.getFileStatus(location).getLen()
        source = system.open(location)
        jvm = self._hadoop.jvm

        def fetch(start: int, end: int) -> bytes:
            with tempfile.NamedTemporaryFile(dir=_scratch_folder()) as scratch, _as_os_errors():
                source.seek(start)
                sink = jvm.java.io.FileOutputStream(scratch.name)
                jvm.org.apache.commons.io.IOUtils.copyLarge(source, sink, 0, end - start)
                sink.close()
                return scratch.read()

        return open_ranges(size, fetch, source.close)

    @contextmanager
    def create(self, path: str, durable: bool = True, overwrite: bool = False) -> Iterator[BinaryIO]:
        with tempfile.TemporaryDirectory(dir=_scratch_folder()) as folder:
            with open(f"{folder}/new", "wb") as scratch:
                yield scratch
            self._upload(scratch.name, path, durable, overwrite)

    @_as_os_errors()
    def _upload(self, scratch: str, path: str, durable: bool, overwrite: bool) -> None:
        jvm = self._hadoop.jvm
        system, location = self._locate(path)
        sink = system.create(location, overwrite)
        source = jvm.java.io.FileInputStream(scratch)
        try:
            jvm.org.apache.hadoop.io.IOUtils.copyBytes(source, sink, COPY_BUFFER, False)
            if durable and sink.hasCapability("hsync"):
                sink.hsync()
        finally:
            source.close()
            sink.close()

    @contextmanager
    def replace(self, path: str, like: str | None = None) -> Iterator[BinaryIO]:
        if path.startswith("s3a://"):  # An object appears whole when it is closed, and renaming one is a copy.
            with self.create(path, overwrite=True) as stream:
                yield stream
            return
        beside = temporary_beside(path)
        try:
            with self.create(beside) as stream:
                yield stream
            self._copy_access(path if self.match(path) else like, beside)
            self._rename_over(beside, path)
        finally:
            self.delete(beside)

    def _copy_access(self, old: str | None, new: str) -> None:
        """Keep the mode, and as much of the ownership as this user may: only a superuser can give a file away."""
        if not old or not self.match(old):
            return
        with _as_os_errors():
            system, location = self._locate(new)
            wanted = system.getFileStatus(self._locate(old)[1])
            system.setPermission(location, wanted.getPermission())
        with suppress(OSError), _as_os_errors():
            system.setOwner(location, None, wanted.getGroup())
            system.setOwner(location, wanted.getOwner(), None)

    @_as_os_errors()
    def _rename_over(self, source: str, target: str) -> None:
        """Replace a file in one step, which FileContext can do and FileSystem cannot."""
        jvm = self._hadoop.jvm
        hadoop = jvm.org.apache.hadoop.fs
        options = jvm.java.lang.reflect.Array.newInstance(hadoop.Options.Rename.OVERWRITE.getClass(), 1)
        options[0] = hadoop.Options.Rename.OVERWRITE
        context = hadoop.FileContext.getFileContext(hadoop.Path(target).toUri(), self._hadoop.configuration)
        context.rename(hadoop.Path(source), hadoop.Path(target), options)

    @_as_os_errors()
    def move(self, source: str, target: str) -> None:
        system, old = self._locate(source)
        _, new = self._locate(target)
        system.mkdirs(new.getParent())
        if not system.rename(old, new):
            system.getFileStatus(old)  # This raises FileNotFoundError if that is the cause.
            raise OSError(f"{source} could not be moved to {target}")

    @_as_os_errors()
    def delete(self, path: str) -> None:
        system, location = self._locate(path)
        system.delete(location, True)
