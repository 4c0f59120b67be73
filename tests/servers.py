"""Processes that tests start on loopback: submit.sh, a standalone cluster and a Spark Connect server."""

import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil
import pytest
from corpora import outside_spark
from pyspark.find_spark_home import _find_spark_home

ROOT = Path(__file__).parents[1]
QUICK_START = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
PATIENCE_SECONDS = 180


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def kill_family(process):
    with suppress(psutil.NoSuchProcess):
        for member in [process, *process.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                member.kill()


@contextmanager
def running(command, log, **options):
    with open(log, "w") as stream:
        process = psutil.Popen(command, stdout=stream, stderr=stream, **options)
        try:
            yield process
        finally:
            kill_family(process)
            process.wait()


def wait_until(condition, log):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, log.read_text()
        time.sleep(0.1)


def read_until(process, text):
    """Read a job's log up to the first line that holds `text`, and return it."""
    log = ""
    while text not in log:
        line = process.stderr.readline()
        assert line, log
        log += line
    return log


def printed_folders(process):
    """Wait for a job to succeed, and return the folder of each table."""
    output, errors = process.communicate()
    assert process.returncode == 0, errors
    return dict(line.split("\t") for line in output.splitlines())


@pytest.fixture(scope="module")
def spark_scratch(tmp_path_factory):
    """For Spark's copies of the packed libraries: gigabytes, which a killed process leaves behind."""
    folder = tmp_path_factory.mktemp("scratch")
    yield folder
    shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture
def submit(tmp_path, spark_scratch):
    """Starts submit.sh in `tmp_path`, and ends whatever is still running after the test."""
    with ExitStack() as stack:

        def start(*arguments, **variables):
            environment = outside_spark(NEARSYN_PYTHON=sys.executable, SPARK_LOCAL_DIRS=str(spark_scratch), **variables)
            command = [ROOT / "submit.sh", *arguments]
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
            process = psutil.Popen(command, cwd=tmp_path, env=environment, text=True, **pipes)
            stack.callback(kill_family, process)
            return process

        yield start


def bare_machine(folder, scratch):
    """Return the environment of a machine whose Python has neither our package, nor its libraries, nor credentials."""
    subprocess.run([sys._base_executable, "-m", "venv", "--without-pip", folder / "bare"], check=True)
    environment = {
        "PATH": f"{folder}/bare/bin:{Path(shutil.which('java')).parent}:/usr/bin:/bin",
        "HOME": str(Path.home()),  # It holds the compiled kernels.
        "SPARK_HOME": _find_spark_home(),
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_LOCAL_DIRS": str(scratch),
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    importing = subprocess.run(
        ["python", "-c", "import nearsyn_spark"], env=environment, cwd=folder, capture_output=True
    )
    assert importing.returncode == 1
    return environment


class Standalone(NamedTuple):
    options: list[str]  # for submit.sh, before the job's name
    workers: list[psutil.Popen]
    master_log: Path


@pytest.fixture(scope="module")
def standalone(tmp_path_factory, spark_scratch):
    """A master and two bare workers of one core. Their host names differ, so that Spark will speculate."""
    folder = tmp_path_factory.mktemp("standalone")
    environment = bare_machine(folder, spark_scratch)
    environment |= {"SPARK_DAEMON_MEMORY": "256m", "SPARK_DAEMON_JAVA_OPTS": QUICK_START}
    port = free_port()
    url = f"spark://127.0.0.1:{port}"
    log = folder / "Master-127.0.0.1.log"
    with ExitStack() as stack:

        def start(role, host, *arguments):
            command = [f"{_find_spark_home()}/bin/spark-class", f"org.apache.spark.deploy.{role.lower()}.{role}"]
            command += ["--host", host, "--webui-port", "0", *arguments]
            return stack.enter_context(running(command, folder / f"{role}-{host}.log", env=environment, cwd=folder))

        start("Master", "127.0.0.1", "--port", str(port))
        wait_until(lambda: "elected leader" in log.read_text(), log)
        hosts = ("127.0.0.1", "localhost")
        workers = [start("Worker", host, "-c", "1", "-m", "2g", "-d", spark_scratch / host, url) for host in hosts]
        wait_until(lambda: log.read_text().count("Registering worker") >= 2, log)
        options = ["--master", url, "--properties-file", str(ROOT / "conf/standalone.properties")]
        options += ["--executor-cores", "1", "--executor-memory", "1g", "--driver-java-options", QUICK_START]
        for setting in (
            "spark.cores.max=2",
            "spark.driver.host=127.0.0.1",
            "spark.ui.enabled=false",
            "spark.files.useFetchCache=false",
            f"spark.executor.extraJavaOptions={QUICK_START} -Djava.io.tmpdir={spark_scratch}",
        ):
            options += ["--conf", setting]
        yield Standalone(options, workers, log)


@contextmanager
def running_connect_server(folder, environment):
    """Yield the URL of a server with two cores."""
    port = free_port()
    log = folder / "connect.log"
    command = [f"{_find_spark_home()}/bin/spark-submit", "--master", "local[2]"]
    command += ["--class", "org.apache.spark.sql.connect.service.SparkConnectServer"]
    command += ["--driver-java-options", f"{QUICK_START} -Djava.io.tmpdir={environment['SPARK_LOCAL_DIRS']}"]
    for setting in ("connect.grpc.binding.address=127.0.0.1", f"connect.grpc.binding.port={port}", "ui.enabled=false"):
        command += ["--conf", f"spark.{setting}"]
    with running(command, log, env=environment, cwd=folder):
        wait_until(lambda: "Spark Connect server started" in log.read_text(), log)
        yield f"sc://127.0.0.1:{port}"
