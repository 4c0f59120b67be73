"""The cluster as stages see it: cores, a memory budget, file systems and broadcasts."""

import heapq
import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Protocol, TypeVar

from pyspark.sql import SparkSession

from nearsyn_spark.spark import connect
from nearsyn_spark.spark.file_systems import FileSystems
from nearsyn_spark.spark.session import cores_to_plan_for, prepare_session, start_session
from nearsyn_spark.store.files import Files, missing_path, read_text

T = TypeVar("T")
Value_co = TypeVar("Value_co", covariant=True)
IDLE_WORKER_MB = 420  # Python, its libraries and the compiler
# A task that fills a worker takes about this many times as long as the driver needs to schedule it.
OVERHEADS_PER_FULL_TASK = 64


class Broadcast(Protocol[Value_co]):
    @property
    def value(self) -> Value_co: ...

    def unpersist(self) -> None:
        """Free the memory that executors hold for the value."""


class Cluster:
    """Given no session, it starts one when first needed, so a job with nothing to do starts none."""

    def __init__(self, spark: SparkSession | None, worker_mb: int) -> None:
        self._spark = spark
        self._file_systems = FileSystems(spark, self._started)
        self.worker_mb = worker_mb
        self.worker_bytes = (worker_mb - IDLE_WORKER_MB) << 20  # what a task's data may take
        if spark:
            prepare_session(spark)

    def _started(self) -> SparkSession:
        if self._spark is None:
            self._spark = start_session(self.worker_mb)
            prepare_session(self._spark)
        return self._spark

    @property
    def spark(self) -> SparkSession:
        """The session, ready for our tasks: its workers have our code and the current credentials."""
        spark = self._started()
        self._file_systems.send_secrets(spark)
        return spark

    @cached_property
    def cores(self) -> int:
        return cores_to_plan_for(self.spark)

    def partitions(self, items: float, bytes_per_item: int) -> int:
        """How many tasks to share some items among. The work sets the number, and the cores only cap it.

        Each task's share must fit a worker. Beyond that, n tasks take work / n + n · overhead seconds, which is
        least where n is the square root of the work over the overhead.
        """
        full_tasks = items * bytes_per_item / self.worker_bytes
        worthwhile = math.ceil(math.sqrt(full_tasks * OVERHEADS_PER_FULL_TASK))
        tasks = max(math.ceil(full_tasks), min(worthwhile, self.cores), 1)
        if tasks > self.cores:  # A last wave that left cores idle would take as long as a whole one.
            return self.cores * math.ceil(tasks / self.cores)
        return tasks

    def broadcast(self, value: T) -> Broadcast[T]:
        if connect.is_remote(self.spark):
            return connect.RemoteBroadcast(self.spark, value)
        return self.spark.sparkContext.broadcast(value)

    def resolve(self, path: str) -> str:
        return self._file_systems.resolve(path)

    def files(self, resolved: str) -> Files:
        return self._file_systems.files(resolved)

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
        if connect.is_remote(self._spark):
            return connect.task_counter(self._spark).done_and_total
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
