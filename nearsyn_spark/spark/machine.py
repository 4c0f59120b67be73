"""How much of this machine a local job may use, within the limits of its container."""

import math
import os
import re
from collections.abc import Iterator
from pathlib import Path

import psutil

JVM_MB = 1024
DRIVER_MB = 2048  # for its Python, which builds several tables at once
JVM_MB_PER_CORE = 384
SYSTEM_ROOT = Path("/")


def _cgroup_values(controller: str, file: str) -> Iterator[list[str]]:
    """Yield the words of a file in this process's control group and in each above it, all of which limit it."""
    membership = SYSTEM_ROOT / "proc/self/cgroup"
    for line in membership.read_text().splitlines() if membership.exists() else []:
        _, controllers, group = line.split(":", 2)
        if controller in controllers.split(","):
            mount = SYSTEM_ROOT / "sys/fs/cgroup" / controller
            for folder in (Path(group), *Path(group).parents):
                path = mount / folder.relative_to("/") / file
                if path.exists():
                    yield path.read_text().split()


def memory_mb() -> int:
    # Version 2 has one hierarchy, with no name. Version 1 has one for each controller.
    limits = [*_cgroup_values("", "memory.max"), *_cgroup_values("memory", "memory.limit_in_bytes")]
    return min([psutil.virtual_memory().total, *(int(limit) for [limit] in limits if limit.isdigit())]) >> 20


def processors() -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    version_1 = zip(_cgroup_values("cpu", "cpu.cfs_quota_us"), _cgroup_values("cpu", "cpu.cfs_period_us"), strict=True)
    quotas = [*_cgroup_values("", "cpu.max"), *(quota + period for quota, period in version_1)]
    return min([allowed, *(math.ceil(int(quota) / int(period)) for quota, period in quotas if quota.isdigit())])


def local_cores(worker_mb: int) -> int:
    """Count the cores that a local job uses: all of them, unless memory runs out first."""
    fit_in_memory = (memory_mb() - JVM_MB - DRIVER_MB) // (worker_mb + JVM_MB_PER_CORE)
    return max(1, min(processors(), fit_in_memory))


def local_memory_mb(worker_mb: int) -> int:
    """Add up the most that a local job takes: the JVM, the driver's Python and the workers."""
    return JVM_MB + DRIVER_MB + local_cores(worker_mb) * (worker_mb + JVM_MB_PER_CORE)


def has_room_for_several_tables(worker_mb: int) -> bool:
    """Tables that are built at once all keep their data on the driver, which a small container could not hold."""
    return memory_mb() >= local_memory_mb(worker_mb)


def local_launch_options(worker_mb: int, master: str | None = None) -> dict[str, str]:
    """Choose what must be set before the JVM of a local job starts. A `master` is one that the user has named."""
    named_cores = re.match(r"local\[(\d+)", master or "")
    cores = int(named_cores[1]) if named_cores else local_cores(worker_mb)
    return {
        "spark.master": master or f"local[{cores}]",
        "spark.driver.memory": f"{JVM_MB + cores * JVM_MB_PER_CORE}m",
        # Tables that are built at once take a core each, so two workers seldom compile the same kernel.
        "spark.scheduler.mode": "FAIR",
        # The JVM only copies bytes, so its optimising compiler would cost more than it saves.
        # Spark's classes take 100 MB, and the heap is collected in full whenever they outgrow MetaspaceSize.
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:MetaspaceSize=256m",
    }
