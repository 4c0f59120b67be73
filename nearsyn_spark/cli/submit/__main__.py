"""python -m nearsyn_spark.cli.submit ROOT [spark-submit options] COMMAND ..."""

import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
import uuid
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import psutil

from nearsyn_spark import cli
from nearsyn_spark.cli.commands import JOBS
from nearsyn_spark.cli.submit.command import Submission
from nearsyn_spark.errors import NearsynError

JVM_NOISE = re.compile(rb"WARNING: (Using incubator modules|package )")
SIGNALLED = 128  # A shell reports a process that a signal has ended as this plus the signal's number.
LAST_LINES_SECONDS = 10  # A process that the job has left behind may keep its standard error open.


def _relay(lines: Iterable[bytes]) -> None:
    for line in lines:
        if not JVM_NOISE.match(line):
            sys.stderr.buffer.write(line)
            sys.stderr.buffer.flush()


def _pass_signal_on(number: int, spark_submit: int, root: Path) -> None:
    """Signal the job's Python if it runs here. It needs its JVM alive to stop its tasks and record its outcome."""
    with suppress(psutil.NoSuchProcess):
        target = jvm = psutil.Process(spark_submit)
        for child in jvm.children():
            with suppress(psutil.NoSuchProcess):
                if any(Path(word).parent == root / "jobs" for word in child.cmdline()[1:2]):
                    target = child
        target.send_signal(number)


def _run(command: list[str], root: Path, scratch: Path) -> tuple[int, bool]:
    """Run spark-submit, and return its exit code and whether we were told to stop."""
    # spark-submit folds a job's standard error into its output, so the job is given another way to ours.
    pipe = scratch / uuid.uuid4().hex
    os.mkfifo(pipe)
    held_open = os.open(pipe, os.O_RDWR)
    logging = f"-Dlog4j2.configurationFile={(root / 'conf/log4j2.properties').as_uri()}"
    environment = os.environ | {
        "NEARSYN_STDERR": os.ttyname(2) if os.isatty(2) else str(pipe),
        "SPARK_SUBMIT_OPTS": f"{logging} {os.environ.get('SPARK_SUBMIT_OPTS', '')}",
    }
    received: list[int] = []
    with open(pipe, "rb") as lines, subprocess.Popen(command, env=environment, stderr=held_open) as process:
        os.close(held_open)
        relay = threading.Thread(target=_relay, args=[lines], daemon=True)
        relay.start()

        def stop(number: int, _frame: object) -> None:
            received.append(number)
            _pass_signal_on(number, process.pid, root)

        signal.signal(signal.SIGTERM, stop)
        signal.signal(signal.SIGINT, stop)
        code = process.wait()
        relay.join(LAST_LINES_SECONDS)
    if received and code:
        return SIGNALLED + received[0], True
    return (code if code >= 0 else SIGNALLED - code), False


def submit(root: Path, arguments: list[str]) -> int:
    submission = Submission.of(root, arguments)
    if server := submission.options.properties.get("spark.remote"):
        os.environ["SPARK_REMOTE"] = server  # The spark-submit of 4.3 does not tell Python where the server is.
    if not submission.needs_spark_submit:
        cli.main([submission.job, *submission.arguments])
    store = submission.last_value_of("--store")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        if not (submission.driver_is_remote and submission.job in JOBS and store):
            return _run(submission.command(scratch), root, scratch)[0]
        # In cluster deploy mode spark-submit's exit code is not the driver's, so the store is asked.
        run_id = submission.last_value_of("--run-id") or uuid.uuid4().hex
        code, was_stopped = _run(submission.command(scratch, run_id), root, scratch)
        if was_stopped:
            print(f"nearsyn: stopped waiting; run {run_id} goes on until the cluster ends it", file=sys.stderr)
            return code
        return _run(submission.managing_command(scratch, ["outcome", run_id, "--store", store]), root, scratch)[0]


if __name__ == "__main__":
    try:
        sys.exit(submit(Path(sys.argv[1]), sys.argv[2:]))
    except NearsynError as error:
        cli.fail(error)
