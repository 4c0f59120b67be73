"""Starting Spark: on this machine and sized to it, on the master that spark-submit chose, or through Spark Connect.

Our settings are only defaults. The cluster's spark-defaults.conf, `--conf` and PYSPARK_SUBMIT_ARGS all win over them.
"""

import logging
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import pyspark
from pyspark import SparkConf, SparkContext
from pyspark.errors import PySparkException
from pyspark.java_gateway import launch_gateway
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from nearsyn_spark.errors import NearsynError
from nearsyn_spark.spark import connect, remote_url, under_spark_submit
from nearsyn_spark.spark.machine import local_launch_options

log = logging.getLogger("nearsyn")

# Our rows are packed tables of up to 192 KiB each, so Spark's usual batch of 10,000 would take 1.8 GiB.
ARROW_BATCH = {"spark.sql.execution.arrow.maxBytesPerBatch": str(4 << 20)}
ARROW_BATCH_ON_SPARK_3 = {"spark.sql.execution.arrow.maxRecordsPerBatch": "256"}  # It has no limit in bytes.
CACHE_BATCH = {
    "spark.sql.inMemoryColumnarStorage.batchSize": "64",
    "spark.sql.inMemoryColumnarStorage.compressed": "false",
}
# Every shuffle names its partitions, so planning again between stages would only add a pause.
# Our rows are few and large, so code that is generated for them takes longer to compile than it saves.
JOB_DEFAULTS = {"spark.sql.adaptive.enabled": "false", "spark.sql.codegen.wholeStage": "false"}
# Within one machine no network has to be spared or distrusted, so Spark should move our bytes and no more.
LOCAL_DEFAULTS = {
    "spark.shuffle.compress": "false",
    "spark.shuffle.checksum.enabled": "false",
    "spark.sql.shuffle.orderIndependentChecksum.enabled": "false",
    "spark.sql.shuffle.orderIndependentChecksum.enableFullRetryOnMismatch": "false",
    "spark.broadcast.compress": "false",
    "spark.shuffle.file.buffer": "256k",
    "spark.buffer.size": str(1 << 20),
    "spark.driver.maxResultSize": "0",
    "spark.driver.host": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
}

CORES_IF_UNSTATED = 64
MOST_DYNAMIC_CORES = 1024  # Some platforms set maxExecutors to 10,000, to mean that there is no limit.
DEFAULT_EXECUTORS = 2  # on YARN and Kubernetes


def _silence_repeated_errors() -> None:
    """PySpark and Py4J log the traceback of a failed task or an interrupt, although they also raise it."""
    for name in ("DataFrameQueryContextLogger", "SQLQueryContextLogger"):
        logging.getLogger(name).disabled = True
    logging.getLogger("py4j").setLevel(logging.CRITICAL)


def start_session(worker_mb: int) -> SparkSession:
    _silence_repeated_errors()
    if url := remote_url():
        spark = connect.open_session(url)
    elif under_spark_submit():
        SparkContext._ensure_initialized()
        spark = _start_in_launched_jvm()
    else:
        spark = _start_here(worker_mb)
    if not is_local(spark):
        log.info("Spark %s, application %s", spark.version, read_setting(spark, "spark.app.id") or "unnamed")
    return spark


def is_local(spark: SparkSession) -> bool:
    """Tell whether the workers run on the machine of the session's driver."""
    return (read_setting(spark, "spark.master") or "").startswith("local")


def _start_in_launched_jvm() -> SparkSession:
    """Start the session with those of our defaults that the operator has not set."""
    operators = SparkConf()
    defaults = {"spark.app.name": "nearsyn", **JOB_DEFAULTS}
    if operators.get("spark.master", "local").startswith("local"):
        defaults |= LOCAL_DEFAULTS
    unset = {key: value for key, value in defaults.items() if not operators.contains(key)}
    return SparkSession.builder.config(map=dict(unset)).getOrCreate()


def _start_here(worker_mb: int) -> SparkSession:
    _use_private_java()
    # A SPARK_HOME of another version cannot talk to this PySpark. `submit.sh` is the way to use the cluster's.
    package = Path(pyspark.__file__).parent
    if (package / "jars").exists():
        os.environ["SPARK_HOME"] = str(package)
    os.environ["PYSPARK_PYTHON"] = sys.executable
    os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    launch = {"spark.app.name": "nearsyn", **local_launch_options(worker_mb)}
    try:
        if SparkContext._gateway is None:
            # The JVM warns on its standard error, whatever level of logging is asked for.
            errors = None if os.environ.get("NEARSYN_DEBUG") else subprocess.DEVNULL
            gateway = launch_gateway(SparkConf().setAll(list(launch.items())), {"stderr": errors})
            SparkContext._ensure_initialized(gateway=gateway)
        return _start_in_launched_jvm()
    except Exception as error:
        raise NearsynError(
            f"Spark did not start ({error}); it needs Java 17 or 21. NEARSYN_DEBUG=1 shows Java's message"
        ) from error


def _use_private_java() -> None:
    """Use the Java that submit.sh installs beside the packages on a machine that has none."""
    private = Path(sys.prefix, "java/lib/jvm")
    if private.exists():
        os.environ["JAVA_HOME"] = str(private)
    elif not os.environ.get("JAVA_HOME") and not shutil.which("java"):
        raise NearsynError("Spark needs Java 17 or 21, and none was found: install one, or use ./submit.sh")


def read_setting(spark: SparkSession, key: str) -> str | None:
    """Return what the operator or the caller has set. Serverless platforms hide most settings."""
    with suppress(PySparkException):
        return spark.conf.get(key, None)
    return None


def set_defaults(spark: SparkSession, defaults: Mapping[str, str]) -> list[str]:
    """Give the session those settings that nobody has chosen and that its platform allows, and list them."""
    given = []
    for key, value in defaults.items():
        if read_setting(spark, key) is None:
            with suppress(PySparkException):
                spark.conf.set(key, value)
                given.append(key)
    return given


@contextmanager
def with_defaults(spark: SparkSession, defaults: Mapping[str, str]) -> Iterator[None]:
    """Set defaults for the block only, since they would slow the caller's queries."""
    given = set_defaults(spark, defaults)
    try:
        yield
    finally:
        for key in given:
            spark.conf.unset(key)


def prepare_session(spark: SparkSession) -> None:
    """Make any session fit for our flows. The batch limit stays, since the DataFrames that we return run later."""
    is_spark_3 = spark.version.startswith("3.")
    set_defaults(spark, ARROW_BATCH_ON_SPARK_3 if is_spark_3 else ARROW_BATCH)
    if connect.is_remote(spark):
        connect.send_code(spark)
    elif is_spark_3 and _java_version(spark) >= 21:
        raise NearsynError(f"the Arrow of Spark {spark.version} cannot run on Java 21: set JAVA_HOME to Java 17")


def _java_version(spark: SparkSession) -> float:
    return float(spark._jvm.java.lang.System.getProperty("java.specification.version"))  # type: ignore[union-attr]


def cores_to_plan_for(spark: SparkSession) -> int:
    """Count the tasks that may run at once, from configuration and not from the executors that happen to be up."""

    def number(key: str) -> int:
        return int(read_setting(spark, key) or 0)

    # The first can be set on a session that is running, even through Spark Connect.
    if stated := number("spark.sql.leafNodeDefaultParallelism") or number("spark.default.parallelism"):
        return stated
    master = read_setting(spark, "spark.master") or ""
    if re.fullmatch(r"local(\[.*\])?", master):
        return _local_threads(spark)
    executor_cores = number("spark.executor.cores") or 1
    if (read_setting(spark, "spark.dynamicAllocation.enabled") or "").lower() == "true":
        cores = min(number("spark.dynamicAllocation.maxExecutors") * executor_cores, MOST_DYNAMIC_CORES)
        cores = min(filter(None, [cores, number("spark.cores.max")]), default=0)
    elif master.startswith(("yarn", "k8s:")):
        cores = (number("spark.executor.instances") or DEFAULT_EXECUTORS) * executor_cores
    else:
        cores = number("spark.cores.max")
    if not cores:
        log.info("planning for %d cores: spark.default.parallelism would say how many there are", CORES_IF_UNSTATED)
        return CORES_IF_UNSTATED
    return max(1, int(cores / float(read_setting(spark, "spark.task.cpus") or 1)))


def _local_threads(spark: SparkSession) -> int:
    if not connect.is_remote(spark):
        return spark.sparkContext.defaultParallelism
    # A range has a partition for each of the server's threads.
    return spark.range(1 << 16).select(F.spark_partition_id()).distinct().count()
