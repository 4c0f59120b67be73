"""Tables are built at the same time, each once, and one's failure stops the others."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from nearsyn_spark.errors import InputError
from nearsyn_spark.pipeline.refresh import Pipeline
from nearsyn_spark.settings import Settings
from nearsyn_spark.spark import machine
from nearsyn_spark.spark.builder import Store
from nearsyn_spark.spark.cluster import Cluster
from nearsyn_spark.spark.flow import Flow
from nearsyn_spark.spark.progress import Activity
from nearsyn_spark.spark.threads import Once

PATIENCE_SECONDS = 60


def test_threads_that_ask_at_once_share_one_call():
    calls = []

    def call_slowly():
        calls.append(None)
        time.sleep(0.02)
        return object()

    once = Once(call_slowly)
    with ThreadPoolExecutor(4) as pool:
        results = [pool.submit(once) for _ in range(4)]
    assert len(calls) == len({result.result() for result in results}) == 1


def test_as_many_tables_are_built_at_once_as_is_allowed_and_no_more():
    cluster = Cluster(None, 1024, tables_at_once=2)
    both_building = threading.Barrier(2, timeout=PATIENCE_SECONDS)
    building = set()
    sizes = []

    def build(name):
        with cluster.turn_to_build():
            building.add(name)
            both_building.wait()
            sizes.append(len(building))
            both_building.wait()
            building.remove(name)
        return name.upper()

    assert cluster.work_out_together(build, list("abcdef")) == list("ABCDEF")
    assert set(sizes) == {2}


def test_working_files_are_cleared_only_when_no_table_is_being_built():
    activity = Activity(lambda: (0, 0))
    cleared = threading.Event()
    with activity.showing("long", when_idle=cleared.set):
        with activity.showing("short", when_idle=cleared.set):
            pass
        assert not cleared.is_set()
    assert cleared.is_set()


@pytest.mark.slow
def test_a_failure_cancels_the_other_tables_jobs_and_is_the_error_that_is_raised(spark, tmp_path):
    cluster = Cluster(spark, 1024, tables_at_once=2)
    started = tmp_path / "started"
    finished = []

    def run_for_long(_):
        started.touch()
        time.sleep(PATIENCE_SECONDS)

    def build(name):
        if name == "long":
            finished.append(Flow.of_tasks(cluster, [[0]]).map(run_for_long).collect())
        while not started.exists():
            time.sleep(0.05)
        raise InputError("a bad file")

    with pytest.raises(InputError, match="a bad file"):
        cluster.work_out_together(build, ["long", "failing"])
    assert not finished
    assert cluster.work_out_together(lambda name: Flow.of_tasks(cluster, [[name]]).collect(), ["a"]) == [["a"]]


@pytest.mark.slow
def test_tables_that_are_built_together_have_the_rows_of_those_built_in_turn(spark, folder, tmp_path):
    store = Store(Cluster(spark, 1024, tables_at_once=4), str(tmp_path / "store"))
    settings = Settings().updated({"counts.min_count": 1})
    together = Pipeline(store, [str(folder / "a.txt")], settings, str(folder / "sets.txt")).refresh()
    in_turn = Store(Cluster(spark, 1024), str(folder / "store")).releases.current
    assert {name: (table.fingerprint, table.rows, table.digest) for name, table in together.tables.items()} == {
        name: (table.fingerprint, table.rows, table.digest) for name, table in in_turn.tables.items()
    }
    assert not list((tmp_path / "store").glob(".scratch/*/*"))


@pytest.mark.parametrize(("memory_mb", "threads"), [(3000, 1), (8000, 2)])
def test_a_small_machine_builds_one_table_at_a_time(monkeypatch, memory_mb, threads):
    monkeypatch.setattr(machine, "memory_mb", lambda: memory_mb)
    cluster = Cluster(None, 1024, tables_at_once=2)
    assert len(set(cluster.work_out_together(lambda _: threading.current_thread(), ["a", "b"]))) == threads
