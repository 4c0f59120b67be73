"""How Arrow tables cross Spark's shuffle: as parcels, which are rows of a key and a slice of a table in bytes."""

import itertools
import pickle
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import BinaryType, ByteType, IntegerType, StructType

from nearsyn_spark.errors import NearsynError
from nearsyn_spark.spark import handover

SCHEMA = StructType().add("key", IntegerType()).add("kind", ByteType()).add("parcel", BinaryType())
# A parcel holds a slice of a table, the path of a file with a whole one, or a pickled error.
SLICE, PATH, ERROR = range(3)
# Spark 3.5 fills a batch with 10,000 rows whatever their size, and fails at 2 GiB.
PARCEL_BYTES = 192 << 10
# With this many hashes for each partition, the chance that none falls in a given one is e^-32.
HASHES_PER_PARTITION = 32


class Partition(NamedTuple):
    """The tables that were sent to one key. They can be read once."""

    key: int
    tables: Iterable[pa.Table]


def pack(key: int, table: pa.Table) -> pa.RecordBatch:
    if path := handover.new_path(table.nbytes):
        handover.write_table(path, table)
        return _as_rows([key], PATH, [path.encode()])
    rows_per_parcel = max(1, PARCEL_BYTES * len(table) // max(table.nbytes, 1))
    sink = pa.BufferOutputStream()
    ends = [0]
    for start in range(0, len(table), rows_per_parcel):
        with pa.ipc.new_stream(sink, table.schema) as writer:
            writer.write_table(table.slice(start, rows_per_parcel))
        ends.append(sink.tell())
    count = len(ends) - 1
    buffers = [None, pa.py_buffer(np.array(ends, np.int32)), sink.getvalue()]
    return _as_rows([key] * count, SLICE, pa.Array.from_buffers(pa.binary(), count, buffers))


def _as_rows(keys: Sequence[int], kind: int, parcels: pa.Array | list[bytes]) -> pa.RecordBatch:
    kinds = np.full(len(keys), kind, np.int8)
    return pa.record_batch({"key": np.array(keys, np.int32), "kind": kinds, "parcel": parcels})


def pack_error(error: NearsynError, keys: int) -> pa.RecordBatch:
    """Every key gets the error, so that no task goes on with only part of its rows."""
    return _as_rows(range(keys), ERROR, [pickle.dumps(error)] * keys)


def unpack(batches: Iterable[pa.RecordBatch]) -> Iterator[Partition]:
    for key, keyed_tables in itertools.groupby(_keyed_tables(batches), key=lambda keyed: keyed[0]):
        yield Partition(key, (table for _, table in keyed_tables))


def _keyed_tables(batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[int, pa.Table]]:
    for batch in batches:
        rows = zip(batch["key"].to_pylist(), batch["kind"].to_pylist(), batch["parcel"], strict=True)
        for key, kind, parcel in rows:
            if kind == ERROR:
                raise pickle.loads(parcel.as_py())
            if kind == PATH:
                yield from ((key, table) for table in handover.read_slices(parcel.as_py().decode()))
            else:
                yield key, pa.ipc.open_stream(parcel.as_buffer()).read_all()


def repartition(parcels: DataFrame, keys: int) -> DataFrame:
    """Give each key a partition to itself, in the order of the keys."""
    # It came with Spark 4.1, and a Spark Connect server may be older than its client.
    if hasattr(type(parcels), "repartitionById") and not parcels.sparkSession.version.startswith(("3.", "4.0.")):
        return parcels.repartitionById(keys, "key")
    # Older versions partition only by a hash, so Spark is asked for a number that hashes to each partition.
    numbers = parcels.sparkSession.range(0, HASHES_PER_PARTITION * keys, 1, 1)
    hashed = numbers.select("id", F.pmod(F.hash("id"), F.lit(keys)).alias("partition")).collect()
    number_of = {row.partition: row.id for row in hashed}
    routes = F.expr(f"array({', '.join(f'{number_of[key]}L' for key in range(keys))})")
    return parcels.repartition(keys, routes[F.col("key")])
