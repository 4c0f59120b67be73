"""On one machine, large tables and results are handed over in files, and Spark moves only their paths.

The JVM would copy each byte about ten times. The files lie in Spark's own temporary folder, which goes when it stops.
"""

import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa
from pyspark import SparkContext, SparkFiles, TaskContext

FOLDER_PROPERTY = "nearsyn.handover.folder"
LEAST_BYTES = 128 << 10  # Spark moves fewer about as quickly as a file is made.
SLICE_BYTES = 2 << 20  # A table is read back in slices, as it would come from Spark.


@contextmanager
def through_files(context: SparkContext) -> Iterator[None]:
    """Give this thread's jobs a folder, which lasts until the outermost such block ends."""
    if context.getLocalProperty(FOLDER_PROPERTY):
        yield
        return
    folder = tempfile.mkdtemp(prefix="handover-", dir=SparkFiles.getRootDirectory())
    context.setLocalProperty(FOLDER_PROPERTY, folder)
    try:
        yield
    finally:
        shutil.rmtree(folder, ignore_errors=True)  # A cancelled task may still be writing there.
        context.setLocalProperty(FOLDER_PROPERTY, "")


def new_path(size: int) -> str | None:
    """Name a file for so many bytes, if they are worth one and this task's job has a folder."""
    task = TaskContext.get()
    folder = task and task.getLocalProperty(FOLDER_PROPERTY)
    return f"{folder}/{uuid.uuid4().hex}" if folder and size >= LEAST_BYTES else None


def write_table(path: str, table: pa.Table) -> None:
    with pa.OSFile(path, "wb") as file, pa.ipc.new_stream(file, table.schema) as writer:
        writer.write_table(table, max_chunksize=max(1, SLICE_BYTES * len(table) // table.nbytes))


def read_slices(path: str) -> Iterator[pa.Table]:
    with pa.OSFile(path) as file:
        for batch in pa.ipc.open_stream(file):
            if len(batch):
                yield pa.Table.from_batches([batch])
