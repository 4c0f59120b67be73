"""Jobs through submit.sh, on real Spark."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pyspark
import pytest
from corpora import assert_same_tables, outside_spark, save
from pyspark.find_spark_home import _find_spark_home
from servers import ROOT, kill_family, printed_folders, read_until

import nearsyn_spark
from nearsyn_spark.store import runs
from nearsyn_spark.store.files import LocalFiles
from nearsyn_spark.store.releases import Releases

pytestmark = pytest.mark.slow


@pytest.fixture
def guarded_jar(tmp_path):
    source = ROOT / "tests/spark/GuardedFileSystem.java"
    subprocess.run(
        ["javac", "-proc:none", "-cp", f"{_find_spark_home()}/jars/*", "-d", tmp_path / "jar", source], check=True
    )
    return Path(shutil.make_archive(tmp_path / "guarded", "zip", tmp_path / "jar")).rename(tmp_path / "guarded.jar")


def test_end_to_end_as_another_user_on_file_systems_of_hadoop_s(built, submit, guarded_jar, tmp_path):
    options = ["--proxy-user", "alice", "--jars", guarded_jar]
    for setting in (
        "fs.guarded.impl=GuardedFileSystem",
        "fs.guarded.secret.key=open-sesame",
        "fs.defaultFS=guarded://host/",
        f"fs.viewfs.mounttable.test.link./exports={tmp_path.as_uri()}",
    ):
        options += ["--conf", f"spark.hadoop.{setting}"]
    # Opening its event log makes the driver fetch its token as Spark starts, which is when a real one does.
    options += ["--conf", "spark.eventLog.enabled=true", "--conf", f"spark.eventLog.dir=guarded://host{tmp_path}"]
    export = save(tmp_path / "thesaurus.jsonl", "an earlier export")
    export.chmod(0o640)
    # A bare path, a URL without a host and a full one all name the same file system.
    paths = [
        f"{built}/text/*.gz",
        "--store",
        f"guarded://{tmp_path}/store",
        "--synsets",
        f"guarded://host{built}/sets.txt",
    ]
    folders = printed_folders(
        submit(*options, "refresh", *paths, "--export", f"jsonl=viewfs://test/exports/{export.name}")
    )

    expected = nearsyn_spark.open(built / "store")
    assert Releases(LocalFiles(), str(tmp_path / "store")).get().versions["pyspark"] == pyspark.__version__
    assert_same_tables(expected, {name: folder.removeprefix("guarded://host") for name, folder in folders.items()})
    assert list(map(json.loads, export.read_text().splitlines())) == expected.table("thesaurus").to_pylist()
    assert export.stat().st_mode & 0o777 == 0o640
    printed_folders(submit(*options, "pull", "--store", f"guarded://host{tmp_path}/store", "--output", "copy"))
    assert nearsyn_spark.open(tmp_path / "copy").neighbours("tea") == expected.neighbours("tea")


EAGER_SPECULATION = [
    "spark.speculation=true",
    "spark.speculation.interval=10ms",
    "spark.speculation.minTaskRuntime=1ms",
    "spark.speculation.multiplier=0",
    "spark.speculation.quantile=0.01",
    "spark.speculation.task.duration.threshold=1ms",
    "spark.speculation.efficiency.enabled=false",
]


def test_a_standalone_cluster_that_speculates_and_loses_an_executor_matches_local_mode(
    built, standalone, submit, tmp_path
):
    (tmp_path / "events").mkdir()
    event_log = [
        "spark.eventLog.enabled=true",
        f"spark.eventLog.dir={tmp_path}/events",
        "spark.eventLog.compress=false",
    ]
    options = [word for setting in EAGER_SPECULATION + event_log for word in ("--conf", setting)]
    paths = [built / "text", "--store", "store", "--synsets", built / "sets.txt"]
    process = submit(*standalone.options, *options, "refresh", *paths)
    assert "application app-" in read_until(process, "candidates: started")
    time.sleep(0.5)
    # spark-class may leave the shell that built its command line as a zombie.
    [executor] = [child for child in standalone.workers[0].children() if child.status() != psutil.STATUS_ZOMBIE]
    kill_family(executor)
    assert_same_tables(nearsyn_spark.open(built / "store"), printed_folders(process))
    assert "because it is EXITED" in standalone.master_log.read_text()
    assert any(b'"Speculative":true' in log.read_bytes() for log in (tmp_path / "events").rglob("*") if log.is_file())
    for record in tmp_path.glob("store/tables/*/*/_table.json"):
        committed = {part["file"] for part in json.loads(record.read_text())["parts"]}
        assert {path.name for path in record.parent.glob("*.parquet")} == committed


def test_a_job_that_gets_no_executors_says_so_and_sigterm_ends_it_with_its_outcome(built, standalone, submit, tmp_path):
    too_large = ["--executor-memory", "64g", "--conf", "spark.starvation.timeout=1s"]
    process = submit(*standalone.options, *too_large, "count", built / "text", "--store", "store", "--run-id", "night")
    read_until(process, "has not accepted any resources")
    process.send_signal(signal.SIGTERM)
    _, errors = process.communicate()
    assert process.returncode == 143 and "Traceback" not in errors, errors
    outcome = next(runs.outcomes(LocalFiles(), str(tmp_path / "store")))
    assert (outcome.exit_code, outcome.message) == (143, "terminated")


# Stands in for YARN: it unpacks the job in another folder, runs the driver there, and hides how that ended.
FAKE_SUBMIT = """
import os, subprocess, sys, tarfile, tempfile
arguments = sys.argv[1:]
script = next(index for index, argument in enumerate(arguments) if argument.endswith(".py"))
conf = dict(argument.split("=", 1) for argument in arguments[:script] if argument.startswith("spark."))
if "--archives" not in arguments:
    os.execv(sys.executable, [sys.executable, *arguments[script:]])
with tempfile.TemporaryDirectory() as container:
    for url, name in (archive.split("#") for archive in arguments[arguments.index("--archives") + 1].split(",")):
        if name == "nearsyn-job":
            tarfile.open(url.removeprefix("file://")).extractall(f"{container}/{name}")
    subprocess.run([conf["spark.pyspark.driver.python"], *arguments[script:]], cwd=container, capture_output=True)
"""


def test_in_cluster_deploy_mode_local_files_are_shipped_and_the_exit_code_comes_from_the_store(built, tmp_path):
    save(tmp_path / "bin/spark-submit", f"#!{sys.executable}\n{FAKE_SUBMIT}").chmod(0o755)
    store = shutil.copytree(built / "store", tmp_path / "store")
    shutil.copy(built / "sets.txt", tmp_path / "my sets.txt")
    save(tmp_path / "allow.txt", "sofa, couch")
    save(tmp_path / "job.toml", f'[export]\nallow = "allow.txt"\nfiles = ["solr={tmp_path}/out.txt"]')

    def run(corpus):
        command = [sys.executable, "-m", "nearsyn_spark.cli.submit", ROOT, "--master=yarn", "--deploy-mode=cluster"]
        command += ["refresh", corpus, "--store", store, "--synsets=my sets.txt", "--config", "job.toml"]
        path = f"{tmp_path}/bin:{Path(sys.executable).parent}:{os.environ['PATH']}"
        return subprocess.run(command, cwd=tmp_path, env=outside_spark(PATH=path), capture_output=True, text=True)

    done = run(built / "text")
    assert done.returncode == 0 and "thesaurus\t" in done.stdout, done.stderr
    assert "sofa" in (tmp_path / "out.txt").read_text()
    failed = run(built / "txet")
    assert failed.returncode == 3 and "did you mean 'text'?" in failed.stderr
