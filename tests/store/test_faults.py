import errno
import itertools
import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import msgspec
import pytest
from corpora import as_text, assert_same_tables, choice_corpus, outside_spark, save
from pyspark import TaskContext

import nearsyn_spark
from nearsyn_spark.errors import StoreBusy
from nearsyn_spark.spark.cluster import Cluster
from nearsyn_spark.store import lease, runs
from nearsyn_spark.store.files import LocalFiles

# Sends itself a signal just before it would write a record whose path holds some text. The record is left half written.
INTERRUPTED = """
import os, signal, sys
from nearsyn_spark.cli import main
from nearsyn_spark.store.files import LocalFiles

how = signal.Signals[sys.argv[1]]
where = sys.argv[2]
create = LocalFiles.create

def interrupted(self, path, **options):
    global where
    if where and where in path and path.endswith(".json"):
        where = None
        if how == signal.SIGKILL:
            with create(self, path) as stream:
                stream.write(b'{"tables": {')
            os.killpg(0, how)
        os.kill(os.getpid(), how)
    return create(self, path, **options)

LocalFiles.create = interrupted
main(sys.argv[3:])
"""


def interrupted(how, where, *arguments):
    command = [sys.executable, "-c", INTERRUPTED, how, where, *map(str, arguments)]
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, env=outside_spark(), start_new_session=True, text=True, **pipes)


@pytest.fixture(scope="module")
def earlier(spark, built, tmp_path_factory):
    """A store made from half of the text of `built`."""
    store = tmp_path_factory.mktemp("earlier") / "store"
    return nearsyn_spark.refresh(spark, built / "text/0.txt.gz", store, built / "sets.txt")


@pytest.fixture
def refresh(earlier, built, tmp_path):
    """The arguments that bring a copy of `earlier` up to `built`."""
    shutil.copytree(earlier.tables.store, tmp_path / "store")
    return "refresh", built / "text", "--store", tmp_path / "store", "--synsets", built / "sets.txt"


@pytest.mark.slow
def test_killed_in_the_scan_in_later_stages_and_while_publishing(nearsyn, earlier, built, refresh, tmp_path):
    finished = []
    for where in ["/shards/", "/cooccurrence/", "/classifiers/", "/releases/"]:
        process = interrupted("SIGKILL", where, *refresh)
        finished += [line.split()[2] for line in process.communicate()[1].splitlines() if " rows in " in line]
        assert process.returncode == -signal.SIGKILL
        assert_same_tables(earlier, nearsyn_spark.open(tmp_path / "store").folders)
        assert nearsyn("outcome", "--store", tmp_path / "store")[0] == 1
    code, _, errors = nearsyn(*refresh)
    assert code == 0 and "published release 3" in errors and " rows in " not in errors
    assert len(finished) == len(set(finished)) > 15
    assert_same_tables(nearsyn_spark.open(built / "store"), nearsyn_spark.open(tmp_path / "store").folders)


@pytest.mark.slow
def test_of_two_refreshes_one_is_turned_away(nearsyn, earlier, built, refresh, tmp_path):
    first = interrupted("SIGSTOP", "/formats/", *refresh)
    os.waitpid(first.pid, os.WUNTRACED)
    for command in (refresh, ["rollback", "--store", tmp_path / "store"]):
        code, _, errors = nearsyn(*command)
        assert code == 5 and f"process {first.pid}" in errors
    assert_same_tables(earlier, nearsyn_spark.open(tmp_path / "store").folders)
    first.send_signal(signal.SIGCONT)
    assert "published release 2" in first.communicate()[1] and first.returncode == 0
    assert_same_tables(nearsyn_spark.open(built / "store"), nearsyn_spark.open(tmp_path / "store").folders)


@pytest.mark.slow
def test_a_job_that_stalls_past_its_lease_publishes_nothing(nearsyn, built, refresh, tmp_path):
    stalled = interrupted(
        "SIGSTOP", "/formats/", *refresh, "--set", "refresh.lock_seconds=1", "--set", "counts.window=1"
    )
    os.waitpid(stalled.pid, os.WUNTRACED)
    time.sleep(1.1)
    assert nearsyn(*refresh, "--set", "refresh.stages=count", "--set", "gate.enabled=false")[0] == 0
    stalled.send_signal(signal.SIGCONT)
    assert "another job" in stalled.communicate()[1] and stalled.returncode == 5
    assert nearsyn_spark.open(tmp_path / "store").settings.counts.window is None


@pytest.mark.slow
def test_sigterm_during_a_spark_job_gives_up_the_lock_and_records_the_outcome(refresh, tmp_path):
    store = tmp_path / "store"
    process = interrupted("SIGTERM", "nowhere", *refresh)
    while "cooccurrence: started" not in (line := process.stderr.readline()):
        assert line
    time.sleep(0.2)
    process.terminate()
    errors = process.communicate()[1]
    assert errors.splitlines()[-1] == "nearsyn: terminated" and "Traceback" not in errors and process.returncode == 143
    assert next(runs.outcomes(LocalFiles(), str(store))).exit_code == 143
    [claim] = (store / "lock").iterdir()
    assert msgspec.json.decode(claim.read_bytes())["expires"] < time.time()


@pytest.mark.slow
def test_a_write_that_fails_in_a_worker(nearsyn, earlier, built, refresh, tmp_path, monkeypatch):
    class FullForWorkers(LocalFiles):
        @contextmanager
        def create(self, path, **options):
            with super().create(path, **options) as stream:
                yield stream
                if TaskContext.get() and path.endswith(".parquet"):
                    raise OSError(errno.ENOSPC, "No space left on a worker's device")

    with monkeypatch.context() as patch:
        patch.setattr(Cluster, "files", lambda _, path: FullForWorkers() if path.endswith("/store") else LocalFiles())
        code, _, errors = nearsyn(*refresh)
    assert code == 1 and "a worker's device" in errors.splitlines()[-1]
    assert_same_tables(earlier, nearsyn_spark.open(tmp_path / "store").folders)
    assert nearsyn(*refresh)[0] == 0
    assert_same_tables(nearsyn_spark.open(built / "store"), nearsyn_spark.open(tmp_path / "store").folders)


@pytest.mark.slow
def test_a_disk_that_fills_at_any_write_of_the_driver(pipeline, tmp_path, monkeypatch):
    text = tmp_path / "text"
    counting = {"store": tmp_path / "store", "refresh__stages": "count"}
    save(text / "a.txt", as_text(choice_corpus(0, 50)))
    pipeline(text, **counting).refresh()
    old = nearsyn_spark.open(tmp_path / "store")
    create = LocalFiles.create
    driver = os.getpid()
    save(text / "b.txt", as_text(choice_corpus(1, 10)))
    failed = set()

    def fails_once_for_each_kind(self, path, **options):
        folders = path.removeprefix(f"{tmp_path}/store/").split("/")
        kind = (*folders[: 2 if "tables" in folders else 1], path.endswith("json"))
        if os.getpid() == driver and kind not in failed:
            failed.add(kind)
            with create(self, path):
                raise OSError(errno.ENOSPC, "No space left on device")
        return create(self, path, **options)

    monkeypatch.setattr(LocalFiles, "create", fails_once_for_each_kind)
    for attempt in itertools.count():
        assert_same_tables(old, nearsyn_spark.open(tmp_path / "store").folders)
        with suppress(OSError):
            pipeline(text, **counting).refresh()
            break
        assert attempt < 20
    assert {("lock", True), ("releases", True), ("tables", "cooccurrence", True)} < failed
    monkeypatch.undo()
    undisturbed = nearsyn_spark.refresh(
        None, text, tmp_path / "store", settings={"refresh.stages": "count", "counts.min_count": 1}
    )
    rebuilt = pipeline(text, refresh__stages="count")
    assert_same_tables(undisturbed, rebuilt.store.folders(rebuilt.refresh().tables))


def enter_often(store):
    for _ in range(40):
        with suppress(StoreBusy), lease.held(LocalFiles(), str(store)):
            (store / "inside").touch(exist_ok=False)
            time.sleep(0.002)
            (store / "inside").unlink()
            save(store / "entered" / f"{os.getpid()}-{time.monotonic_ns()}", "")


@pytest.mark.slow
def test_no_two_processes_hold_the_lock_at_once(tmp_path):
    with multiprocessing.get_context("spawn").Pool(3) as pool:
        pool.map(enter_often, [tmp_path] * 6, 1)
    assert len(list((tmp_path / "entered").iterdir())) > 5


def test_a_lease_outlasts_its_term_while_renewed_and_a_foreign_one_until_it_ends(tmp_path):
    files = LocalFiles()
    store = str(tmp_path)
    with lease.held(files, store, 1):
        time.sleep(1.5)
        with pytest.raises(StoreBusy):
            lease.Lease(files, store, 1).take()
    save(tmp_path / "lock/999999.json", msgspec.json.encode(lease.Claim("x", "elsewhere", 1, 0, time.time() + 0.5)))
    with pytest.raises(StoreBusy, match="elsewhere"):
        lease.Lease(files, store, 1).take()
    time.sleep(0.5)
    lease.Lease(files, store, 1).take()
