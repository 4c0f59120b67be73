"""Starting Spark: on this machine, sized to it, or on whatever master spark-submit chose."""

import logging
import os
import shutil
import sys
from pathlib import Path

import psutil
from pyspark.sql import SparkSession

from nearsyn_spark.errors import NearsynError
from nearsyn_spark.spark import under_spark_submit

# What the jobs ship between tasks is already packed, so Spark should move it and no more.
PACKED_SHUFFLE = {
    "spark.shuffle.compress": "false",
    "spark.shuffle.checksum.enabled": "false",
    "spark.shuffle.file.buffer": "256k",
    "spark.buffer.size": str(1 << 20),
    "spark.sql.inMemoryColumnarStorage.batchSize": "64",
    "spark.sql.inMemoryColumnarStorage.compressed": "false",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.execution.arrow.maxBytesPerBatch": str(4 << 20),
}
JVM_MB, JVM_MB_A_CORE = 1024, 384


def _memory_mb() -> int:
    limit = Path("/sys/fs/cgroup/memory.max")
    text = limit.read_text().strip() if limit.exists() else ""
    return min(psutil.virtual_memory().total, int(text) if text.isdigit() else sys.maxsize) >> 20


def local_cores(worker_mb: int) -> int:
    """All of them, unless memory runs out first."""
    processors = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, min(processors, (_memory_mb() - 2 * JVM_MB) // (worker_mb + JVM_MB_A_CORE)))


def local_memory_mb(worker_mb: int) -> int:
    """The most that a local job takes: the JVM, the driver's Python and the workers."""
    return 2 * JVM_MB + local_cores(worker_mb) * (worker_mb + JVM_MB_A_CORE)


def _local_options(worker_mb: int) -> dict[str, str]:
    cores = local_cores(worker_mb)
    return {
        "spark.master": f"local[{cores}]",
        "spark.driver.memory": f"{JVM_MB + cores * JVM_MB_A_CORE}m",
        "spark.driver.maxResultSize": "0",
        "spark.driver.host": "127.0.0.1",
        # The JVM only copies bytes, so its optimising compiler would cost more than it saves.
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }


def _use_private_java() -> None:
    """submit.sh installs Java beside the packages on a machine that has none."""
    private = Path(sys.prefix, "java/lib/jvm")
    if private.exists():
        os.environ["JAVA_HOME"] = str(private)
    elif not os.environ.get("JAVA_HOME") and not shutil.which("java"):
        raise NearsynError("Spark needs Java 17 or 21, and none was found: install one, or use ./submit.sh")


def start_session(worker_mb: int) -> SparkSession:
    # PySpark logs each failed task's traceback, although it also raises it.
    for name in ("py4j", "DataFrameQueryContextLogger", "SQLQueryContextLogger"):
        logging.getLogger(name).disabled = True
    if under_spark_submit():
        return SparkSession.builder.config(map=dict(PACKED_SHUFFLE)).getOrCreate()
    _use_private_java()
    os.environ["PYSPARK_PYTHON"] = sys.executable
    os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    builder = SparkSession.builder.appName("nearsyn").config(map={**PACKED_SHUFFLE, **_local_options(worker_mb)})
    # The JVM keeps the standard error that it starts with, and prints warnings there that no option stops.
    terminal = os.dup(2)
    with open(os.devnull, "w") as nowhere:
        if not os.environ.get("NEARSYN_DEBUG"):
            os.dup2(nowhere.fileno(), 2)
        try:
            return builder.getOrCreate()
        except Exception as error:
            raise NearsynError(
                f"Spark did not start ({error}); it needs Java 17 or 21. NEARSYN_DEBUG=1 shows Java's message"
            ) from error
        finally:
            os.dup2(terminal, 2)
            os.close(terminal)
