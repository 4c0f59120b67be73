"""The Arrow boundary: Python steps, fused into one `mapInArrow` between Spark's shuffles.

Spark schedules, retries and shuffles. It never sees a row of ours, only Arrow tables packed as bytes.
An error that the user can mend travels as data too, since running its task again would not help.
"""

import collections
import ctypes
import functools
import gc
import itertools
import pickle
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa
from pyspark import StorageLevel, TaskContext
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import BinaryType, StructType
from scipy import sparse

from nearsyn_spark.errors import NearsynError
from nearsyn_spark.numeric.arrays import Array, columns, rebatch
from nearsyn_spark.spark import handover, parcels, sums
from nearsyn_spark.spark.cluster import Cluster
from nearsyn_spark.spark.parcels import Partition
from nearsyn_spark.spark.session import CACHE_BATCH, with_defaults
from nearsyn_spark.spark.sums import Amounts, Total

T = TypeVar("T")
U = TypeVar("U")
Batches = Iterable[pa.RecordBatch]

INPUT_BATCH_ROWS = 1 << 20
OUTPUT_BATCH_ROWS = 1 << 16
# The sums of so few tasks are added on the driver, which is quicker than a shuffle.
FEW_TASKS = 2
PICKLES = StructType().add("value", BinaryType())


def release_memory() -> None:
    """Arrow and the C library each keep what the other could use, and a worker outlives its tasks."""
    pa.default_memory_pool().release_unused()
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


@functools.cache
def _freeze_modules(module_count: int) -> None:
    """Hide what is loaded from the garbage collector, once for each number of loaded modules.

    PySpark collects garbage after every task, and walking numba's and pandas's objects takes longer than many tasks.
    """
    gc.freeze()


def task_number() -> int:
    """This is for naming files only. A task learns its work from its data."""
    context = TaskContext.get()
    return context.partitionId() if context else 0


@dataclass(frozen=True)
class Flow(Generic[T]):
    """A stream of values in each task, computed when it is collected."""

    cluster: Cluster
    source: DataFrame
    step: Callable[[Batches], Iterable[T]]
    tasks: int

    @staticmethod
    def of_tasks(cluster: Cluster, tasks: Sequence[Sequence[U]]) -> "Flow[U]":
        """Start one task for each list of items."""
        shared = cluster.broadcast(tasks)

        def items(batches: Batches) -> Iterator[U]:
            numbers = [number for batch in batches for number in batch["id"].to_pylist()]
            for number in numbers:
                yield from shared.value[number]

        task_count = max(len(tasks), 1)
        return Flow(cluster, cluster.spark.range(0, len(tasks), 1, task_count), items, task_count)

    @staticmethod
    def of_dataframe(cluster: Cluster, frame: DataFrame) -> "Flow[pa.Table]":
        """The frame's partitions are not known before it runs, so it is taken to have one for each core."""
        return Flow(cluster, frame, lambda batches: rebatch(map(pa.table, batches), INPUT_BATCH_ROWS), cluster.cores)

    def pipe(self, function: Callable[[Iterable[T]], Iterable[U]]) -> "Flow[U]":
        """Pass each task's whole stream through `function`."""
        step = self.step
        return Flow(self.cluster, self.source, lambda batches: function(step(batches)), self.tasks)

    def map(self, function: Callable[[T], U]) -> "Flow[U]":
        return self.pipe(lambda values: map(function, values))

    def flat_map(self, function: Callable[[T], Iterable[U]]) -> "Flow[U]":
        return self.pipe(lambda values: itertools.chain.from_iterable(map(function, values)))

    def shuffle(self: "KeyedFlow", keys: int, *others: "KeyedFlow") -> "Flow[Partition]":
        """Bring together the tables with the same key, from this flow and the others. Keys are below `keys`.

        Each key has a task. Its tables may arrive in slices and in any order; a key without rows is left out.
        """

        def pack(flow: KeyedFlow) -> DataFrame:
            packed = flow.map(lambda keyed: parcels.pack(*keyed))
            return packed._run(parcels.SCHEMA, on_error=lambda error: parcels.pack_error(error, keys))

        packed = functools.reduce(lambda left, right: left.union(right), map(pack, (self, *others)))
        return Flow(self.cluster, parcels.repartition(packed, keys), parcels.unpack, keys)

    def reduce(self: "Flow[list[Amounts]]", *totals: Total) -> list[Array]:
        """Add up amounts by key, into one array for each of `totals`. The driver receives each sum once."""
        partial_sums = self.pipe(lambda values: [sums.add_sparsely(values, totals)])
        if self.tasks > FEW_TASKS:
            ranges = self.cluster.partitions(self.tasks * sum(total.size for total in totals), sums.BYTES_PER_SUM)
            by_range = partial_sums.flat_map(lambda partial: sums.split(partial, totals, ranges)).shuffle(ranges)
            partial_sums = by_range.map(lambda partition: sums.add_sparsely(sums.unpack(partition.tables), totals))
        return sums.add_densely(partial_sums.collect(), totals)

    @contextmanager
    def kept(self) -> Iterator["Flow[T]"]:
        """Keep what the last shuffle delivered on the executors' disks, for a flow that is collected often."""
        with with_defaults(self.cluster.spark, CACHE_BATCH), self.cluster.handing_over():
            source = self.source.persist(StorageLevel.DISK_ONLY)
            try:
                yield replace(self, source=source)
            finally:
                source.unpersist()

    def collect(self) -> list[T]:
        """Bring every value to the driver, in the order of the tasks."""
        with self.cluster.handing_over():
            values = list(map(_unpickled, self.cluster.collect(self.map(_pickled)._run(PICKLES, on_error=_pickled))))
        for value in values:
            if isinstance(value, NearsynError):
                raise value
        return values

    def to_table(self: "Flow[pa.Table]", schema: pa.Schema) -> pa.Table:
        """Bring these columns to the driver, as one table."""
        tables = self.map(lambda rows: rows.select(schema.names).cast(schema)).collect()
        return pa.concat_tables([schema.empty_table(), *tables])

    def to_matrix(self: "Flow[pa.Table]", shape: tuple[int, int]) -> sparse.csr_array:
        """Bring a matrix to the driver, from tables of rows, columns and values, in that order."""
        pieces = self.map(lambda rows: columns(rows, *rows.column_names)).collect()
        no_entries = np.zeros((3, 0), np.int32)
        row, column, value = map(np.concatenate, zip(no_entries, *pieces, strict=True))
        return sparse.csr_array((value, (row, column)), shape)

    def to_dataframe(self: "Flow[pa.Table]", schema: pa.Schema) -> DataFrame:
        batches = self.flat_map(lambda rows: rows.select(schema.names).cast(schema).to_batches(OUTPUT_BATCH_ROWS))
        return batches._run(from_arrow_schema(schema), on_error=None)

    def _run(
        self: "Flow[pa.RecordBatch]",
        schema: StructType,
        on_error: Callable[[NearsynError], pa.RecordBatch] | None,
    ) -> DataFrame:
        """Without `on_error`, which turns an error into rows, the error fails its task."""
        step = self.step

        def run(batches: Batches) -> Iterator[pa.RecordBatch]:
            release_memory()
            _freeze_modules(len(sys.modules))
            try:
                yield from step(batches)
            except NearsynError as error:
                if on_error is None:
                    raise
                collections.deque(batches, maxlen=0)  # Spark discards a worker that leaves input unread.
                yield on_error(error)

        return self.source.mapInArrow(run, schema)


KeyedFlow = Flow[tuple[int, pa.Table]]


class _PickleFile(NamedTuple):
    path: str


def _pickled(value: object) -> pa.RecordBatch:
    content = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    if path := handover.new_path(len(content)):
        Path(path).write_bytes(content)
        content = pickle.dumps(_PickleFile(path))
    return pa.record_batch({"value": [content]})


def _unpickled(content: bytes | pa.Buffer) -> Any:
    value = pickle.loads(content)
    return pickle.loads(Path(value.path).read_bytes()) if isinstance(value, _PickleFile) else value
