"""Spark Connect, where a session has no SparkContext: what stands in for its broadcasts, files and progress."""

import atexit
import functools
import hashlib
import json
import logging
import os
import pickle
import platform
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Generic, TypeVar

from pyspark import SparkFiles
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import StringType

from nearsyn_spark.errors import NearsynError, UsageError
from nearsyn_spark.spark import packing
from nearsyn_spark.spark.secrets import post_file

log = logging.getLogger("nearsyn")
T = TypeVar("T")

SENT_IN_THE_TASK = 64 << 10  # A larger value is sent to each executor once, as a file.
FIRST_CONTACT_RETRIES = 3  # a second or two, where Spark's policy waits in silence for ten minutes


def is_remote(spark: SparkSession) -> bool:
    return type(spark).__module__.startswith("pyspark.sql.connect")


def open_session(url: str) -> SparkSession:
    """Connect to the server. Its URL may hold a token, so errors name only the host."""
    if not url.startswith("sc://"):
        raise UsageError("--remote and SPARK_REMOTE name a Spark Connect server, as sc://HOST:PORT")
    try:
        from pyspark.sql.connect.client.retries import DefaultPolicy  # This needs the extra's libraries.
    except ImportError as error:
        raise UsageError(f"Spark Connect needs Spark 4 and the extra `connect`, which is missing: {error}") from None
    spark: Any = SparkSession.builder.remote(url).getOrCreate()
    usual_policies = spark.client.get_retry_policies()
    spark.client.set_retry_policies([DefaultPolicy(max_retries=FIRST_CONTACT_RETRIES)])
    try:
        log.info("connected to Spark %s on %s", spark.version, spark.client.host)
    except PySparkException as error:
        raise NearsynError(f"the Spark Connect server on {spark.client.host} does not answer") from error
    spark.client.set_retry_policies(usual_policies)
    atexit.register(spark.stop)  # Or the server would keep our uploads until the session timed out.
    return spark


@functools.cache
def send_code(spark: SparkSession) -> None:
    """Give the session's workers this very code, and our libraries too if their Python lacks any."""
    system, versions = _describe_workers(spark)
    lacking = [
        str(requirement)
        for requirement in packing.requirements()
        if not (version := versions[requirement.name]) or not requirement.specifier.contains(version, prereleases=True)
    ]
    with tempfile.TemporaryDirectory() as folder:
        if not lacking:
            # The folder in which Spark unpacks archives comes first on the workers' path.
            spark.addArtifacts(f"{packing.pack_code(Path(folder))}#nearsyn_spark", archive=True)
            return
        if system != f"{sys.platform} {platform.machine()}":
            raise UsageError(f"this machine's libraries cannot run on {system}: install {', '.join(lacking)} there")
        log.info("sending our libraries, since the server's Python lacks %d, such as %s", len(lacking), lacking[0])
        spark.addArtifacts(f"{packing.pack_libraries()}#{packing.LIBRARIES}", archive=True)
        spark.addArtifacts(f"{packing.pack_job(Path(folder), {})}#{packing.JOB}", archive=True)
        spark.conf.set("spark.sql.execution.pyspark.python", f"./{packing.JOB}/python")


def _describe_workers(spark: SparkSession) -> tuple[str, dict[str, str | None]]:
    """Ask a worker for its kind of system, and for the version that it has of each library that we need."""
    names = [requirement.name for requirement in packing.requirements()]

    def describe() -> str:  # It is sent as it stands, so it can use nothing of ours.
        from importlib import metadata

        versions = {name: next((copy.version for copy in metadata.distributions(name=name)), None) for name in names}
        return json.dumps([f"{sys.platform} {platform.machine()}", versions])

    [[answer]] = spark.range(0, 1, 1, 1).select(F.udf(describe, StringType(), useArrow=False)()).collect()
    system, versions = json.loads(answer)
    return system, versions


def add_file(spark: SparkSession, path: str) -> None:
    """Upload a file for the session's workers, and remove it here."""
    spark.addArtifacts(path, file=True)
    os.unlink(path)


@functools.cache
def _uploaded(_spark: SparkSession) -> set[str]:
    return set()


class RemoteBroadcast(Generic[T]):
    """A value for every task. The server keeps a large one until the session ends, under a digest of its content."""

    def __init__(self, spark: SparkSession, value: T) -> None:
        pickled = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
        self.__dict__["value"] = value
        self._pickled = pickled if len(pickled) <= SENT_IN_THE_TASK else None
        self._file = f"nearsyn-value-{hashlib.sha256(pickled).hexdigest()[:32]}"
        if self._pickled is None and self._file not in _uploaded(spark):
            add_file(spark, post_file(self._file, pickled))
            _uploaded(spark).add(self._file)

    def __getstate__(self) -> dict[str, Any]:
        return {"_pickled": self._pickled, "_file": self._file}

    @functools.cached_property
    def value(self) -> T:
        if self._pickled is not None:
            return pickle.loads(self._pickled)
        with open(SparkFiles.get(self._file), "rb") as stream:
            return pickle.load(stream)

    def unpersist(self) -> None:
        """There is nothing to free: each task loads a copy, which goes when the task ends."""


class _TaskCounter:
    """Remembers the server's latest report on the running query."""

    done_and_total = (0, 0)

    def __call__(self, stages: Iterable[Any] | None, done: bool, **_: Any) -> None:
        running = [] if done else list(stages or [])
        self.done_and_total = (
            sum(stage.num_completed_tasks for stage in running),
            sum(stage.num_tasks for stage in running),
        )


@functools.cache
def task_counter(spark: SparkSession) -> _TaskCounter:
    counter = _TaskCounter()
    spark.registerProgressHandler(counter)  # type: ignore[arg-type]
    return counter
