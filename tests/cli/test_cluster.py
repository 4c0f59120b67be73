import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tarfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import pyspark
import pytest
from corpora import assert_same_tables, outside_spark, save
from pyspark.find_spark_home import _find_spark_home

import nearsyn_spark
from nearsyn_spark.cli.submit.command import Submission
from nearsyn_spark.store.files import LocalFiles
from nearsyn_spark.store.releases import Releases

ROOT = Path(__file__).parents[2]
QUICK_START = "-XX:TieredStopAtLevel=1"


def kill_family(process):
    family = [process, *process.children(recursive=True)] if process.is_running() else []
    for member in family:
        with suppress(psutil.NoSuchProcess):
            member.kill()


@pytest.fixture
def scratch(tmp_path):
    """For Spark's copies of the packed libraries: gigabytes, which a killed process leaves behind."""
    (folder := tmp_path / "scratch").mkdir()
    yield folder
    shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture
def submit(tmp_path, scratch):
    """Starts submit.sh, and ends whatever is still running after the test."""
    environment = outside_spark(NEARSYN_PYTHON=sys.executable, SPARK_LOCAL_DIRS=str(scratch))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with ExitStack() as stack:

        def start(*arguments):
            process = psutil.Popen([ROOT / "submit.sh", *arguments], cwd=tmp_path, env=environment, text=True, **pipes)
            stack.callback(kill_family, process)
            return process

        yield start


def printed(process):
    output, errors = process.communicate()
    assert process.returncode == 0, errors
    return dict(line.split("\t") for line in output.splitlines())


def test_end_to_end_with_corpus_and_store_on_another_file_system(built, submit, tmp_path):
    mounts = [
        f"--conf=spark.hadoop.fs.viewfs.mounttable.test.link./{own.name}={own.as_uri()}" for own in (built, tmp_path)
    ]
    source, target = f"viewfs://test/{built.name}", f"viewfs://test/{tmp_path.name}"
    old = save(tmp_path / "thesaurus.jsonl", "an earlier export")
    paths = f"{source}/text/*.gz", "--store", f"{target}/store", "--synsets", f"{source}/sets.txt"
    folders = printed(submit(*mounts, "refresh", *paths, "--export", f"jsonl={target}/{old.name}"))
    expected = nearsyn_spark.open(built / "store")
    assert Releases(LocalFiles(), str(tmp_path / "store")).get().versions["pyspark"] == pyspark.__version__
    assert_same_tables(expected, {name: folder.replace(target, str(tmp_path)) for name, folder in folders.items()})
    assert list(map(json.loads, old.read_text().splitlines())) == expected.table("thesaurus").to_pylist()
    assert_same_tables(expected, printed(submit(*mounts, "pull", "--store", f"{target}/store", "--output", "copy")))
    assert nearsyn_spark.open(tmp_path / "copy").neighbours("tea") == expected.neighbours("tea")


@pytest.fixture
def standalone(tmp_path, scratch):
    """A master and two workers on loopback. Their Python has neither our package nor its libraries."""
    subprocess.run([sys._base_executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    environment = {key: value for key, value in outside_spark().items() if key != "PYTHONPATH"}
    environment |= {"PATH": f"{tmp_path}/bare/bin:{Path(shutil.which('java')).parent}:/usr/bin:/bin"}
    environment |= {"SPARK_HOME": _find_spark_home(), "SPARK_LOCAL_IP": "127.0.0.1", "SPARK_DAEMON_MEMORY": "256m"}
    environment |= {"SPARK_LOCAL_DIRS": str(scratch), "SPARK_DAEMON_JAVA_OPTS": QUICK_START}
    assert subprocess.run(["python", "-c", "import nearsyn_spark"], env=environment, cwd=tmp_path).returncode == 1
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with ExitStack() as stack:

        def start(name, role, *arguments):
            command = [f"{_find_spark_home()}/bin/spark-class", f"org.apache.spark.deploy.{role.lower()}.{role}"]
            log = stack.enter_context((tmp_path / f"{name}.log").open("w"))
            command += ["--host", "127.0.0.1", "--webui-port", "0", *arguments]
            process = psutil.Popen(command, env=environment, cwd=tmp_path, stdout=log, stderr=log)
            stack.callback(kill_family, process)
            return process

        def wait_for(pattern, times):
            deadline = time.monotonic() + 120
            while len(re.findall(pattern, log := (tmp_path / "master.log").read_text())) < times:
                assert time.monotonic() < deadline, log
                time.sleep(0.2)

        url = f"spark://127.0.0.1:{port}"
        start("master", "Master", "--port", str(port))
        wait_for("elected leader", 1)
        workers = [start(own, "Worker", "-c", "1", "-m", "2g", "-d", str(scratch / own), url) for own in ("one", "two")]
        wait_for("Registering worker", 2)
        yield url, workers


def test_a_standalone_cluster_survives_losing_an_executor_and_matches_local_mode(
    built, standalone, submit, scratch, tmp_path
):
    url, workers = standalone
    options = ["--master", url, "--properties-file", ROOT / "conf/standalone.properties", "--executor-cores", "1"]
    options += ["--conf", "spark.driver.host=127.0.0.1", "--executor-memory", "1g"]
    options += ["--conf", f"spark.executor.extraJavaOptions={QUICK_START} -Djava.io.tmpdir={scratch}"]
    options += ["--conf", "spark.files.useFetchCache=false", "--driver-java-options", QUICK_START]
    process = submit(*options, "refresh", built / "text", "--store", "store", "--synsets", built / "sets.txt")
    log = []
    while (line := process.stderr.readline()) and "candidates: started" not in line:
        log.append(line)
    assert line, "".join(log)
    time.sleep(0.5)
    # spark-class may leave the shell that built its command line as a zombie.
    [executor] = [child for child in workers[0].children() if child.status() != psutil.STATUS_ZOMBIE]
    kill_family(executor)
    assert_same_tables(nearsyn_spark.open(built / "store"), printed(process))
    assert "because it is EXITED" in (tmp_path / "master.log").read_text()


# Stands in for YARN: it unpacks the archives in another folder, runs the driver there, and hides how that ended.
FAKE_SUBMIT = """
import os, subprocess, sys, tarfile, tempfile
arguments = sys.argv[1:]
at = next(at for at, own in enumerate(arguments) if own.endswith(".py"))
conf = dict(own.split("=", 1) for own in arguments[:at] if own.startswith("spark."))
if "--archives" not in arguments:
    os.execv(sys.executable, [sys.executable, *arguments[at:]])
with tempfile.TemporaryDirectory() as container:
    for url, name in (own.split("#") for own in arguments[arguments.index("--archives") + 1].split(",")):
        if name == "nearsyn-job":
            tarfile.open(url.removeprefix("file://")).extractall(f"{container}/{name}")
    subprocess.run([conf["spark.pyspark.driver.python"], *arguments[at:]], cwd=container, capture_output=True)
"""


def test_in_cluster_deploy_mode_local_files_are_shipped_and_the_exit_code_comes_from_the_store(built, tmp_path):
    save(tmp_path / "bin/spark-submit", f"#!{sys.executable}\n{FAKE_SUBMIT}").chmod(0o755)
    store = shutil.copytree(built / "store", tmp_path / "store")
    shutil.copy(built / "sets.txt", tmp_path / "my sets.txt"), save(tmp_path / "allow.txt", "sofa, couch")
    save(tmp_path / "job.toml", f'[export]\nallow = "allow.txt"\nfiles = ["solr={tmp_path}/out.txt"]')

    def run(corpus):
        command = [
            sys.executable,
            "-m",
            "nearsyn_spark.cli.submit",
            ROOT,
            "--master",
            "yarn",
            "--deploy-mode",
            "cluster",
        ]
        command += ["refresh", corpus, "--store", store, "--synsets=my sets.txt", "--config", "job.toml"]
        path = f"{tmp_path}/bin:{Path(sys.executable).parent}:{os.environ['PATH']}"
        return subprocess.run(command, cwd=tmp_path, env=outside_spark(PATH=path), capture_output=True, text=True)

    done, failed = run(built / "text"), run(built / "txet")
    assert done.returncode == 0 and "thesaurus\t" in done.stdout and "sofa" in (tmp_path / "out.txt").read_text()
    assert failed.returncode == 3 and "did you mean 'text'?" in failed.stderr


def test_on_kubernetes_the_image_has_the_libraries(tmp_path):
    options = [
        "--master",
        "k8s://https://example.invalid",
        "--properties-file",
        str(ROOT / "conf/kubernetes.properties"),
    ]
    sets = save(tmp_path / "sets.txt", "a, b")
    submission = Submission.of(
        ROOT, [*options, "refresh", "s3a://b/text", "--store", "s3a://b/s", "--synsets", str(sets)]
    )
    command = submission.command(tmp_path)
    assert submission.driver_is_remote and f"{tmp_path.as_uri()}/job.tar.gz#nearsyn-job" in command
    assert command[-1] == "file:nearsyn-job/files/0/sets.txt"
    with tarfile.open(tmp_path / "job.tar.gz") as archive:
        assert archive.extractfile("files/0/sets.txt").read() == b"a, b"
