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
from pathlib import Path

from nearsyn_spark import cli
from nearsyn_spark.cli.commands import JOBS
from nearsyn_spark.cli.submit.command import Submission
from nearsyn_spark.errors import NearsynError

JVM_NOISE = re.compile(rb"WARNING: (Using incubator modules|package )")


def _relay(lines: Iterable[bytes]) -> None:
    for line in lines:
        if not JVM_NOISE.match(line):
            sys.stderr.buffer.write(line)
            sys.stderr.buffer.flush()


def _run(command: list[str], root: Path, scratch: Path) -> int:
    """spark-submit folds a job's standard error into its output, so the job is given another way to ours."""
    os.mkfifo(pipe := scratch / uuid.uuid4().hex)
    held_open = os.open(pipe, os.O_RDWR)
    logging = f"-Dlog4j2.configurationFile={(root / 'conf/log4j2.properties').as_uri()}"
    environment = os.environ | {
        "NEARSYN_STDERR": os.ttyname(2) if os.isatty(2) else str(pipe),
        "SPARK_SUBMIT_OPTS": f"{logging} {os.environ.get('SPARK_SUBMIT_OPTS', '')}",
    }
    with open(pipe, "rb") as lines, subprocess.Popen(command, env=environment, stderr=held_open) as process:
        os.close(held_open)
        relay = threading.Thread(target=_relay, args=[lines], daemon=True)
        relay.start()
        for own in (signal.SIGTERM, signal.SIGINT):
            signal.signal(own, lambda number, _: process.send_signal(number))
        code = process.wait()
        relay.join(10)
    return code if code >= 0 else 128 - code


def submit(root: Path, arguments: list[str]) -> int:
    submission = Submission.of(root, arguments)
    if not submission.needs_spark:
        cli.main([submission.job, *submission.arguments])
    # In cluster deploy mode spark-submit's exit code is not the driver's, so the store is asked.
    stores = submission.values_of("--store") if submission.job in JOBS else []
    run_id = (submission.values_of("--run-id") or [uuid.uuid4().hex])[-1] if submission.driver_is_remote else None
    with tempfile.TemporaryDirectory() as folder:
        code = _run(submission.command(Path(folder), run_id if stores else None), root, Path(folder))
        if run_id and stores:
            return _run(submission.managing(["outcome", run_id, "--store", stores[-1]]), root, Path(folder))
    return code


if __name__ == "__main__":
    try:
        sys.exit(submit(Path(sys.argv[1]), sys.argv[2:]))
    except NearsynError as error:
        cli.fail(error)
