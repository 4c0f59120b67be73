"""The Arrow boundary: Python steps, fused into one `mapInArrow` between Spark's shuffles.

Spark schedules, retries and shuffles. It never sees a row of ours, only Arrow tables packed as bytes.
"""

import ctypes
import functools
import itertools
import pickle
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np
import pyarrow as pa
from pyspark import StorageLevel, TaskContext
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StructType
from scipy import sparse

from nearsyn_spark import errors
from nearsyn_spark.numeric.arrays import columns, rebatch
from nearsyn_spark.spark.cluster import Cluster

T = TypeVar("T")
U = TypeVar("U")
Batches = Iterable[pa.RecordBatch]

# Spark 3.5 fills a batch with 10,000 rows whatever their size, and fails at 2 GiB.
PARCEL_BYTES = 192 << 10
BATCH_ROWS = 1 << 20


@contextmanager
def workers_errors() -> Iterator[None]:
    """Raise our own errors again on the driver. They arrive as the text of a traceback."""
    try:
        yield
    except Exception as failure:
        if ours := re.search(r"nearsyn_spark\.errors\.(\w+): (.*)", str(failure)):
            raise getattr(errors, ours[1])(ours[2]) from None
        raise


def release_memory() -> None:
    """Arrow and the C library each keep what the other could use, and a worker outlives its tasks."""
    pa.default_memory_pool().release_unused()
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


def task_number() -> int:
    context = TaskContext.get()
    return context.partitionId() if context else 0


@dataclass(frozen=True)
class Flow(Generic[T]):
    """A stream of values in each task, computed when it is collected."""

    cluster: Cluster
    source: DataFrame
    step: Callable[[Batches], Iterable[T]]

    @staticmethod
    def of_tasks(cluster: Cluster, tasks: Sequence[Sequence[U]]) -> "Flow[U]":
        """One task for each list of items."""
        shared = cluster.broadcast(tasks)

        def items(batches: Batches) -> Iterator[U]:
            for task in [task for batch in batches for task in batch["id"].to_pylist()]:
                yield from shared.value[task]

        return Flow(cluster, cluster.spark.range(0, len(tasks), 1, max(len(tasks), 1)), items)

    @staticmethod
    def of_dataframe(cluster: Cluster, frame: DataFrame) -> "Flow[pa.Table]":
        return Flow(cluster, frame, lambda batches: rebatch(map(pa.table, batches), BATCH_ROWS))

    def pipe(self, function: Callable[[Iterable[T]], Iterable[U]]) -> "Flow[U]":
        """Pass each task's whole stream through `function`."""
        step = self.step
        return Flow(self.cluster, self.source, lambda batches: function(step(batches)))

    def map(self, function: Callable[[T], U]) -> "Flow[U]":
        return self.pipe(lambda values: map(function, values))

    def flat_map(self, function: Callable[[T], Iterable[U]]) -> "Flow[U]":
        return self.pipe(lambda values: itertools.chain.from_iterable(map(function, values)))

    def _batches(self: "Flow[pa.RecordBatch]", schema: StructType | str) -> DataFrame:
        step = self.step

        def run(batches: Batches) -> Iterator[pa.RecordBatch]:
            release_memory()
            yield from step(batches)

        return self.source.mapInArrow(run, schema)

    def shuffle(self: "Addressed", partitions: int, *others: "Addressed") -> "Flow[pa.Table]":
        """Send each table, of this flow and the others, to the task with that number. It may arrive in slices,
        in any order."""
        keys = _keys_of_partitions(partitions)
        parcels = (own.map(lambda addressed: _parcels(keys[addressed[0]], addressed[1])) for own in (self, *others))
        packed = functools.reduce(lambda a, b: a.union(b), (own._batches("key int, parcel binary") for own in parcels))
        return Flow(self.cluster, packed.repartition(partitions, "key"), _unpacked)

    @contextmanager
    def kept(self) -> Iterator["Flow[T]"]:
        """Keeps what the last shuffle delivered on the executors' disks, for a flow that is collected often."""
        source = self.source.persist(StorageLevel.DISK_ONLY)
        try:
            yield Flow(self.cluster, source, self.step)
        finally:
            source.unpersist()

    def collect(self) -> list[T]:
        pickled = self.map(lambda value: pa.record_batch({"value": [pickle.dumps(value)]}))
        with workers_errors():
            return [pickle.loads(row.value) for row in pickled._batches("value binary").collect()]

    def to_matrix(self: "Flow[pa.Table]", shape: tuple[int, int]) -> sparse.csr_array:
        """On the driver, from tables of rows, columns and values, in that order."""
        found = self.map(lambda rows: columns(rows, *rows.column_names)).collect()
        row, column, value = map(np.concatenate, zip(np.zeros((3, 0), np.int32), *found, strict=True))
        return sparse.csr_array((value, (row, column)), shape)

    def to_dataframe(self: "Flow[pa.Table]", schema: pa.Schema) -> DataFrame:
        batches = self.flat_map(lambda table: table.select(schema.names).cast(schema).to_batches(1 << 16))
        return batches._batches(from_arrow_schema(schema))


Addressed = Flow[tuple[int, pa.Table]]


def _parcels(key: int, table: pa.Table) -> pa.RecordBatch:
    rows = max(1, PARCEL_BYTES * len(table) // max(table.nbytes, 1))
    sink, ends = pa.BufferOutputStream(), [0]
    for start in range(0, len(table), rows):
        with pa.ipc.new_stream(sink, table.schema) as writer:
            writer.write_table(table.slice(start, rows))
        ends.append(sink.tell())
    buffers = [None, pa.py_buffer(np.array(ends, np.int32)), sink.getvalue()]
    parcels = pa.Array.from_buffers(pa.binary(), len(ends) - 1, buffers)
    return pa.record_batch({"key": np.full(len(parcels), key, np.int32), "parcel": parcels})


def _unpacked(batches: Batches) -> Iterator[pa.Table]:
    for batch in batches:
        for parcel in batch["parcel"]:
            yield pa.ipc.open_stream(parcel.as_buffer()).read_all()


def _keys_of_partitions(partitions: int) -> list[int]:
    """For each partition, an integer that Spark's Murmur3 partitioner sends there, so that none collide."""

    def rotated(value: Any, bits: int) -> Any:
        return value << bits | value >> (32 - bits)

    keys = np.arange(32 * partitions, dtype=np.uint32)
    state = (rotated(rotated(keys * 0xCC9E2D51, 15) * 0x1B873593 ^ 42, 13) * 5 + 0xE6546B64) ^ 4
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1)):
        state = (state ^ state >> shift) * factor
    return np.unique(state.view(np.int32) % partitions, return_index=True)[1].tolist()
