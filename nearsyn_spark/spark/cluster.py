"""The cluster as stages see it: cores, a memory budget, file systems and broadcasts."""

import heapq
import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TypeVar

from pyspark import Broadcast
from pyspark.sql import SparkSession

from nearsyn_spark.spark.hadoop import HadoopFiles
from nearsyn_spark.spark.session import start_session
from nearsyn_spark.store.files import Files, LocalFiles, local_path, missing_path, read_text

T = TypeVar("T")
IDLE_WORKER_MB = 420  # Python, its libraries and the compiler


class Cluster:
    """Given no session, it starts a local one when first needed, so a job with nothing to do starts none."""

    def __init__(self, spark: SparkSession | None, worker_mb: int) -> None:
        self._spark = spark
        self.worker_mb = worker_mb
        self.worker_bytes = worker_mb - IDLE_WORKER_MB << 20  # what a task's data may take

    @property
    def spark(self) -> SparkSession:
        if self._spark is None:
            self._spark = start_session(self.worker_mb)
        return self._spark

    @property
    def cores(self) -> int:
        return self.spark.sparkContext.defaultParallelism

    def partitions(self, items: float, bytes_an_item: int) -> int:
        """Whole waves of tasks, enough that each task's share of the items fits a worker."""
        return self.cores * max(1, math.ceil(items * bytes_an_item / self.worker_bytes / self.cores))

    def broadcast(self, value: T) -> "Broadcast[T]":
        return self.spark.sparkContext.broadcast(value)

    @cached_property
    def _hadoop(self) -> HadoopFiles:
        return HadoopFiles(self.spark.sparkContext)

    def resolve(self, path: str) -> str:
        """An absolute local path or a full URL. As in Spark, a bare path is on the default file system."""
        if self._spark is not None and "://" not in path and not path.startswith("file:"):
            context = self._spark.sparkContext
            hadoop = context._jvm.org.apache.hadoop.fs  # type: ignore[union-attr]
            default = hadoop.FileSystem.get(context._jsc.hadoopConfiguration())
            if default.getUri().getScheme() != "file":
                return str(default.makeQualified(hadoop.Path(path)).toString())
        return local_path(path) or path.rstrip("/")

    def files(self, resolved: str) -> Files:
        return LocalFiles() if resolved.startswith("/") else self._hadoop

    def existing(self, paths: Sequence[str]) -> list[str]:
        """Resolve paths or patterns, each of which must match something."""
        resolved = [self.resolve(path) for path in paths]
        for path in resolved:
            if not self.files(path).match(path):
                raise missing_path(self.files(path), path)
        return resolved

    def read_text(self, path: str | None) -> str:
        """Read a small file of the user's, from any file system. It is empty if none was named."""
        if not path:
            return ""
        resolved = self.resolve(path)
        return read_text(self.files(resolved), resolved)

    def tasks_done_and_total(self) -> tuple[int, int]:
        if self._spark is None:
            return 0, 0
        tracker = self._spark.sparkContext.statusTracker()
        jobs = filter(None, map(tracker.getJobInfo, tracker.getActiveJobsIds()))
        stages = [info for job in jobs for info in map(tracker.getStageInfo, job.stageIds) if info]
        return sum(stage.numCompletedTasks for stage in stages), sum(stage.numTasks for stage in stages)


def pack(items: Sequence[T], cost: Callable[[T], float], tasks: int) -> list[list[T]]:
    """Deal items to at most `tasks` tasks of nearly equal cost, keeping their order within a task."""
    loads = [(0.0, task) for task in range(min(tasks, len(items)))]
    dealt: list[list[int]] = [[] for _ in loads]
    for index in sorted(range(len(items)), key=lambda index: -cost(items[index])):
        load, task = loads[0]
        dealt[task].append(index)
        heapq.heapreplace(loads, (load + cost(items[index]), task))
    return [[items[index] for index in sorted(indexes)] for indexes in dealt if indexes]
