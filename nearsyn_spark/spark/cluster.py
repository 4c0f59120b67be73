"""The cluster as stages see it: cores, a memory budget, file systems and broadcasts."""

import heapq
import math
import threading
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import cached_property
from typing import Protocol, TypeVar

import pyarrow as pa
from py4j.protocol import Py4JError
from pyspark.sql import DataFrame, SparkSession
from threadpoolctl import threadpool_limits

from nearsyn_spark.spark import connect, handover, remote_url
from nearsyn_spark.spark.file_systems import FileSystems
from nearsyn_spark.spark.machine import has_room_for_several_tables
from nearsyn_spark.spark.progress import Activity
from nearsyn_spark.spark.session import cores_to_plan_for, is_local, prepare_session, start_session
from nearsyn_spark.spark.threads import Abandoned, Rehearsals, TableThread, map_in_threads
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

    def __init__(self, spark: SparkSession | None, worker_mb: int, tables_at_once: int = 1) -> None:
        self._spark = spark
        self._starting = threading.Lock()
        self._started_locally = False
        self._tables_at_once = tables_at_once if has_room_for_several_tables(worker_mb) and not remote_url() else 1
        self._turns_to_build = threading.Semaphore(self._tables_at_once)
        self._is_abandoning = False
        self._job_tag = f"nearsyn-{uuid.uuid4().hex}"
        self.rehearsals = Rehearsals()
        self.activity = Activity(self.tasks_done_and_total)
        self._file_systems = FileSystems(spark, self._started)
        self.worker_mb = worker_mb
        self.worker_bytes = (worker_mb - IDLE_WORKER_MB) << 20  # what a task's data may take
        if spark:
            prepare_session(spark)

    def _started(self) -> SparkSession:
        with self._starting:
            if self._spark is None:
                if not remote_url():
                    self.rehearsals.start()
                self._spark = start_session(self.worker_mb)
                prepare_session(self._spark)
                self._started_locally = not remote_url() and is_local(self._spark)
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

    def collect(self, frame: DataFrame) -> list[bytes | pa.Buffer]:
        """Bring a frame's one column of bytes to the driver.

        The job of a table's thread can be cancelled, and gets a fair part of the cores if Spark's scheduler allows.
        """
        thread = threading.current_thread()
        if isinstance(thread, TableThread):
            self.check_not_abandoned()
            self.spark.sparkContext.addJobTag(self._job_tag)
            self.spark.sparkContext.setLocalProperty("spark.scheduler.pool", thread.name)
        if self.spark.version.startswith("3."):
            return [row[0] for row in frame.collect()]
        # `collect` would have the JVM pickle the bytes as text, at only 30 MB a second.
        return [cell.as_buffer() for cell in frame.toArrow().column(0)]

    def handing_over(self) -> AbstractContextManager[None]:
        """On this machine, let the block's tasks hand over their data in files, which last until it ends."""
        spark = self.spark
        return handover.through_files(spark.sparkContext) if self._started_locally else nullcontext()

    def work_out_together(self, work_out: Callable[[str], T], names: Sequence[str]) -> list[T]:
        """Work out these tables, several at a time if that is allowed. Each waits for those that it is made from."""
        self._is_abandoning = False
        # The BLAS's sums depend on its number of threads, and those spin while workers need the cores.
        with threadpool_limits(1, "blas"):
            if self._tables_at_once == 1:
                return [work_out(name) for name in names]
            return map_in_threads(work_out, names, self._abandon_tables)

    @contextmanager
    def turn_to_build(self) -> Iterator[None]:
        """Wait until fewer tables are being built than may be at once."""
        with self._turns_to_build:
            self.check_not_abandoned()
            yield

    def check_not_abandoned(self) -> None:
        if self._is_abandoning and isinstance(threading.current_thread(), TableThread):
            raise Abandoned

    def _abandon_tables(self) -> None:
        self._is_abandoning = True
        if self._spark:
            with suppress(Py4JError, OSError):  # The failure may be that the JVM has ended.
                self._spark.sparkContext.cancelJobsWithTag(self._job_tag)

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
