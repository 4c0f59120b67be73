"""Hadoop's file systems, which hold the cluster's credentials, from the driver and from Python workers.

A Python worker cannot call into its executor, so it starts one small JVM of its own on the same jars.
Bytes cross between JVM and Python in a scratch file, since Py4J would send them as text.
"""

import functools
import io
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import pyspark
from py4j.java_gateway import JavaGateway
from py4j.protocol import Py4JJavaError
from pyspark import SparkContext

from nearsyn_spark.store.files import Entry, temporary_beside

READ_AHEAD = 1 << 20
# An object appears whole when it is closed, and renaming one is a copy.
OBJECT_STORES = {"s3", "s3a", "gs"}
ERRORS: dict[str, type[OSError]] = {
    "FileNotFoundException": FileNotFoundError,
    "FileAlreadyExistsException": FileExistsError,
}


@functools.cache
def _jvm() -> Any:
    if SparkContext._jvm is not None:
        return SparkContext._jvm
    home = os.environ.get("JAVA_HOME")
    inherited = [os.environ.get(name) for name in ("CLASSPATH", "SPARK_DIST_CLASSPATH")]
    spark = os.environ.get("SPARK_HOME") or os.path.dirname(pyspark.__file__)
    return JavaGateway.launch_gateway(
        jarpath=".",  # Py4J's own jar is among Spark's, but it insists on being given a path that exists.
        classpath=os.pathsep.join(filter(None, [*inherited, f"{spark}/jars/*", "./*"])),
        javaopts=["-Xmx256m", "-XX:+UseSerialGC"],
        java_path=f"{home}/bin/java" if home else "java",
        die_on_exit=True,
        enable_auth=True,
    ).jvm


@functools.cache
def _configuration(xml: bytes) -> Any:
    configuration = _jvm().org.apache.hadoop.conf.Configuration(False)
    configuration.addResource(_jvm().java.io.ByteArrayInputStream(xml))
    return configuration


@contextmanager
def _as_os_errors() -> Iterator[None]:
    try:
        yield
    except Py4JJavaError as error:
        cause = error.java_exception
        raise ERRORS.get(cause.getClass().getSimpleName(), OSError)(cause.getMessage()) from error


def _entry(status: Any) -> Entry:
    return Entry(status.getPath().toString(), status.getLen(), status.getModificationTime(), status.isDirectory())


class _Reader(io.RawIOBase):
    def __init__(self, stream: Any, size: int) -> None:
        self.stream, self.size, self.position = stream, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self.position = offset + (0, self.position, self.size)[whence]
        return self.position

    def readinto(self, buffer: Any) -> int:
        count = min(len(buffer), self.size - self.position)
        if count <= 0:
            return 0
        with tempfile.NamedTemporaryFile(buffering=0) as scratch, _as_os_errors():
            self.stream.seek(self.position)
            sink = _jvm().java.io.FileOutputStream(scratch.name)
            _jvm().org.apache.commons.io.IOUtils.copyLarge(self.stream, sink, 0, count)
            sink.close()
            count = scratch.readinto(buffer)
        self.position += count
        return count

    def close(self) -> None:
        if not self.closed:
            self.stream.close()
        super().close()


class HadoopFiles:
    """Can be sent to a worker: it holds only the driver's Hadoop configuration, as text."""

    def __init__(self, context: Any) -> None:
        text = _jvm().java.io.ByteArrayOutputStream()
        context._jsc.hadoopConfiguration().writeXml(text)
        self.xml = bytes(text.toByteArray())

    def _locate(self, path: str) -> tuple[Any, Any]:
        location = _jvm().org.apache.hadoop.fs.Path(path)
        return location.getFileSystem(_configuration(self.xml)), location

    @_as_os_errors()
    def match(self, pattern: str) -> list[Entry]:
        system, location = self._locate(pattern)
        found = [system.getFileStatus(location)] if system.exists(location) else system.globStatus(location)
        return sorted(_entry(status) for status in found or [])

    @_as_os_errors()
    def list(self, folder: str) -> list[Entry]:
        system, location = self._locate(folder)
        return sorted(map(_entry, system.listStatus(location))) if system.exists(location) else []

    @_as_os_errors()
    def open(self, path: str) -> BinaryIO:
        system, location = self._locate(path)
        size = system.getFileStatus(location).getLen()
        return io.BufferedReader(_Reader(system.open(location), size), READ_AHEAD)

    @contextmanager
    def create(self, path: str, durable: bool = True, overwrite: bool = False) -> Iterator[BinaryIO]:
        with tempfile.TemporaryDirectory() as folder:
            with open(f"{folder}/new", "wb") as scratch:
                yield scratch
            with _as_os_errors():
                system, location = self._locate(path)
                source = _jvm().java.io.FileInputStream(scratch.name)
                sink = system.create(location, overwrite)
                _jvm().org.apache.hadoop.io.IOUtils.copyBytes(source, sink, READ_AHEAD, True)

    @contextmanager
    def replace(self, path: str, like: str | None = None) -> Iterator[BinaryIO]:
        if path.partition(":")[0] in OBJECT_STORES:
            with self.create(path, overwrite=True) as stream:
                yield stream
            return
        beside, hadoop = temporary_beside(path), _jvm().org.apache.hadoop.fs
        try:
            with self.create(beside) as stream:
                yield stream
            with _as_os_errors():
                rename = hadoop.Options.Rename.OVERWRITE
                options = _jvm().java.lang.reflect.Array.newInstance(rename.getClass(), 1)
                options[0], target = rename, hadoop.Path(path)
                context = hadoop.FileContext.getFileContext(target.toUri(), _configuration(self.xml))
                context.rename(hadoop.Path(beside), target, options)
        finally:
            self.delete(beside)

    @_as_os_errors()
    def delete(self, path: str) -> None:
        system, location = self._locate(path)
        system.delete(location, True)
