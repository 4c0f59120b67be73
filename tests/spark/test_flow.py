"""Flow by itself, on real Spark."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from pyspark import SparkFiles
from pyspark.sql import functions as F

from nearsyn_spark.errors import InputError
from nearsyn_spark.numeric.arrays import dictionary_column
from nearsyn_spark.spark.cluster import Cluster
from nearsyn_spark.spark.flow import Flow
from nearsyn_spark.spark.sums import Amounts, Total

SCHEMA = pa.schema([("key", pa.int64()), ("total", pa.int64())])


@pytest.fixture
def cluster(spark):
    return Cluster(spark, 1024)


def totals_by_key(cluster, keys):
    """Three tasks each send the number `key` to every key but 1."""
    sent = Flow.of_tasks(cluster, [range(keys)] * 3).flat_map(
        lambda key: [] if key == 1 else [(key, pa.table({"number": [key]}))]
    )

    def add(partition):
        total = sum(rows["number"][0].as_py() for rows in partition.tables)
        return pa.table({"key": [partition.key], "total": [total]})

    return sent.shuffle(keys).map(add)


def test_each_key_of_a_shuffle_has_a_task_to_itself(cluster):
    frame = totals_by_key(cluster, 5).to_dataframe(SCHEMA).withColumn("task", F.spark_partition_id())
    assert [tuple(row) for row in frame.collect()] == [(key, 3 * key, key) for key in (0, 2, 3, 4)]


def test_a_shuffled_frame_survives_coalesce_and_union(cluster):
    frame = totals_by_key(cluster, 3).to_dataframe(SCHEMA)
    assert sorted(map(tuple, frame.union(frame).coalesce(1).collect())) == [(0, 0), (0, 0), (2, 6), (2, 6)]


@pytest.mark.parametrize("tasks", [1, 4])
def test_reduce_equals_a_plain_sum(cluster, tasks):
    random = np.random.default_rng(tasks)
    keys = random.integers(0, 50, (tasks, 200))
    values = random.integers(-(2**60), 2**60, (tasks, 200)) // 1000
    flow = Flow.of_tasks(
        cluster, [[[Amounts(*pair), Amounts(pair[0] % 7, 1)]] for pair in zip(keys, values, strict=True)]
    )
    sums, counts = flow.reduce(Total(60, np.int64), Total(7, np.int32))
    assert sums.tolist() == [sum(values[keys == key].tolist()) for key in range(60)]
    assert counts.tolist() == np.bincount(keys.ravel() % 7).tolist()


def test_an_error_crosses_a_shuffle_whole(cluster):
    def fail(number):
        if number:
            raise InputError("two\nlines")
        return 0, pa.table({"number": [number]})

    flow = Flow.of_tasks(cluster, [[0], [1]]).map(fail).shuffle(2).map(lambda partition: len(list(partition.tables)))
    with pytest.raises(InputError) as raised:
        flow.collect()
    assert raised.value.args == ("two\nlines",)


def test_on_this_machine_large_tables_and_results_go_through_files_that_are_then_deleted(spark):
    cluster = Cluster(None, 1024)  # It takes up the session that is running, as if it had started it.
    root = Path(SparkFiles.getRootDirectory())
    numbers = np.arange(600_000)
    large = pa.table({"number": numbers, "parity": dictionary_column(numbers % 2, ["even", "odd"])})
    large = large.replace_schema_metadata({"name": "large"})
    sent = Flow.of_tasks(cluster, [[0], [1]]).flat_map(lambda key: [(key, large), (key, large[:5]), (key, large[:0])])
    with sent.shuffle(2).kept() as partitions:
        for _ in range(2):
            for slices in partitions.map(lambda partition: list(partition.tables)).collect():
                assert len(slices) > 2 and all(map(len, slices))
                assert pa.concat_tables(slices).equals(pa.concat_tables([large, large[:5]]), check_metadata=True)
        assert len(list(root.glob("handover-*/*"))) == 2 + 2 * 2  # Two tables, and the results of two jobs.
    assert not list(root.glob("handover-*"))
