"""Timing, peak memory and reporting, for all the benchmarks."""

import contextlib
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import psutil

NEARSYN = [sys.executable, "-m", "nearsyn_spark"]
SUBMIT = [Path(__file__).parents[1] / "submit.sh"]


class Usage(NamedTuple):
    seconds: float
    total_mb: float  # the peak of all processes' summed PSS
    worker_mb: float  # the peak resident size of the largest Python worker
    driver_mb: float


def run(command: list[Any], **options: Any) -> Usage:
    started = time.perf_counter()
    process = psutil.Popen([str(part) for part in command], stdout=subprocess.DEVNULL, **options)
    total = worker = driver = 0
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):  # The job has just ended.
            driver = max(driver, _peak_resident(process))
            worker = max(worker, largest_worker(process))
            total = max(total, sum(map(_proportional_size, [process, *process.children(recursive=True)])))
        with contextlib.suppress(psutil.TimeoutExpired):
            process.wait(1)
    if process.wait():
        raise SystemExit(f"failed: {command}")
    return Usage(time.perf_counter() - started, total / 2**20, worker / 2**20, driver / 2**20)


def largest_worker(driver: psutil.Process) -> int:
    return max(map(_peak_resident, filter(_is_worker, driver.children(recursive=True))), default=0)


def _is_worker(process: psutil.Process) -> bool:
    with contextlib.suppress(psutil.Error):  # It has ended, and may be a zombie for as long as the job runs.
        return "pyspark.daemon" in process.cmdline()
    return False


def _proportional_size(process: psutil.Process) -> int:
    with contextlib.suppress(psutil.Error):
        return process.memory_full_info().pss
    return 0


def _peak_resident(process: psutil.Process) -> int:
    with contextlib.suppress(OSError), open(f"/proc/{process.pid}/status") as status:
        return sum(int(line.split()[1]) << 10 for line in status if line.startswith("VmHWM"))
    return 0


def timed(function: Callable[[], Any], repeats: int = 1) -> tuple[float, Any]:
    """The best time, and the last result."""
    best = float("inf")
    for _ in range(repeats):
        started = time.perf_counter()
        result = function()
        best = min(best, time.perf_counter() - started)
    return best, result


def report(name: str, seconds: float, ours: float | None = None, note: str = "") -> None:
    ratio = f"{seconds / ours:6.2f}× ours" if ours else ""
    print(f"{name:<44}{seconds:9.2f} s  {ratio:<14}{note}", flush=True)
