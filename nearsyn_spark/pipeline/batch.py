"""Filling gaps as a Spark job."""

from collections.abc import Iterator

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql.types import DoubleType, StringType, StructField, StructType

from nearsyn_spark.errors import InputError
from nearsyn_spark.spark.cluster import Cluster
from nearsyn_spark.stages.choice.query.chooser import Chooser
from nearsyn_spark.stages.choice.query.gaps import split_candidates
from nearsyn_spark.stages.query import ReleaseTables
from nearsyn_spark.store import retention


def choose(cluster: Cluster, gaps: DataFrame, store: str, method: str) -> DataFrame:
    """`gaps` with the columns `choice` and `probability` added. Both are null where either input is."""
    if not {"sentence", "candidates"} <= set(gaps.columns):
        raise InputError(f"gaps need the columns `sentence` and `candidates`, and these are {', '.join(gaps.columns)}")
    path = cluster.resolve(store)
    tables = ReleaseTables.open(path, files=cluster.files(path))
    retention.pin(tables.files, path, tables.number)  # The caller decides when the rows are computed.
    Chooser(tables).check_method(method)
    gaps = gaps.drop("choice", "probability")

    def answer(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        chooser = Chooser(tables)
        for batch in batches:
            sentences, among = batch["sentence"].to_pylist(), batch["candidates"].to_pylist()
            rows = [row for row in range(len(batch)) if sentences[row] and among[row]]
            lists = [split_candidates(among[row]) if isinstance(among[row], str) else among[row] for row in rows]
            chosen, chances = chooser.choose_many([sentences[row] for row in rows], lists, method)
            places = pa.array(map(dict(zip(rows, range(len(rows)), strict=True)).get, range(len(batch))), pa.int64())
            added = pa.array(chosen, pa.string()).take(places), pa.array(chances, from_pandas=True).take(places)
            yield pa.record_batch([*batch.columns, *added], [*batch.schema.names, "choice", "probability"])

    added = [StructField("choice", StringType()), StructField("probability", DoubleType())]
    return gaps.mapInArrow(answer, StructType([*gaps.schema.fields, *added]))
