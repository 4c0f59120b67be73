"""Only what the driver commits is ever in a table's folder, and shards are committed as they finish."""

import glob
import threading
import time
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from corpora import as_text, choice_corpus, save

from nearsyn_spark.errors import InputError
from nearsyn_spark.spark.builder import Store
from nearsyn_spark.spark.cluster import Cluster
from nearsyn_spark.spark.flow import Flow
from nearsyn_spark.store import layouts
from nearsyn_spark.store.files import LocalFiles
from nearsyn_spark.store.staging import stage_table
from nearsyn_spark.store.tables import fingerprint, write_part


@pytest.mark.slow
def test_an_attempt_that_ends_after_the_job_leaves_nothing_in_any_table(pipeline, tmp_path, monkeypatch):
    flows = []
    collect = Flow.collect

    def collect_and_remember(flow):
        flows.append(flow)
        return collect(flow)

    monkeypatch.setattr(Flow, "collect", collect_and_remember)
    job = pipeline(save(tmp_path / "a.txt", as_text(choice_corpus(0, 100))), store=tmp_path / "store")
    tables = job.build(["count"])
    committed = set(tmp_path.glob("store/tables/**/*.parquet"))
    for flow in flows:
        collect(flow)
    assert set(tmp_path.glob("store/tables/**/*.parquet")) == committed
    assert len(list(tmp_path.glob("store/.scratch/*/*.parquet"))) >= 2
    assert len(pq.read_table(tables["cooccurrence"].folder(job.store.path))) == tables["cooccurrence"].rows

    monkeypatch.undo()
    job.build(["count"])
    assert set(tmp_path.glob("store/tables/**/*.parquet")) == committed and not list(tmp_path.glob("store/.scratch/*"))


def writer_of_one_row():
    """Workers cannot import this module, so they are given a closure."""

    def write(number, folder):
        rows = pa.table({"id": [number], "class_id": [0]})
        return write_part(LocalFiles(), folder, layouts.CLASSES, 0, [rows]), {"number": number}

    return write


def test_a_table_is_committed_while_other_tasks_still_run(spark, tmp_path):
    store = Store(Cluster(spark, 1024), str(tmp_path))
    records = f"{tmp_path}/tables/shards/*/_table.json"
    write_one_row = writer_of_one_row()

    def write(number, folder):
        if number == 0:
            return write_one_row(number, folder)
        deadline = time.monotonic() + 60
        while not glob.glob(records) and time.monotonic() < deadline:
            time.sleep(0.05)
        raise InputError(f"committed so far: {len(glob.glob(records))}")

    with store.locked(), pytest.raises(InputError, match="committed so far: 1"):
        store.build_each("shards", [fingerprint(0), fingerprint(1)], [0, 1], write)
    assert [table.facts for table in store.finished("shards")] == [{"number": 0}]


def test_the_next_job_commits_what_a_killed_one_had_finished(tmp_path):
    killed = Store(Cluster(None, 1024), str(tmp_path))
    with killed.locked():
        for number in (0, 0, 1, 2):  # The first task ran twice.
            last = stage_table(
                LocalFiles(), killed.scratch.folder, "shards", writer_of_one_row(), (fingerprint(number), number)
            )
        Path(killed.scratch.folder, last.parts[0].file).unlink()
    store = Store(Cluster(None, 1024), str(tmp_path))
    with store.locked():
        shards = store.finished("shards")
    assert sorted(pq.read_table(shard.folder(store.path))["id"].to_pylist() for shard in shards) == [[0], [1]]
    assert not list(tmp_path.glob(".scratch/*"))


def test_the_records_of_many_shards_are_not_read_in_turn(tmp_path):
    store = Store(Cluster(None, 1024), str(tmp_path))
    with store.locked():
        for number in range(8):
            store.record("shards", {"number": number})
    together = threading.Barrier(8, timeout=30)

    class WaitingFiles(LocalFiles):
        def open(self, path):
            together.wait()
            return super().open(path)

    later = Store(Cluster(None, 1024), str(tmp_path))
    later.files = WaitingFiles()
    assert len(later.finished("shards")) == 8
