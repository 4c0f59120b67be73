"""The same refresh planned for several numbers of cores, all run on this machine's: what does a cluster's plan cost?

For each table it prints the tasks, the files, the tasks' summed seconds, the bytes that the driver received, and the
seconds in which no task ran. They come from Spark's event log. It also checks that every plan gives the same rows.
"""

import argparse
import json
import subprocess
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import psutil
from compare import unequal_tables
from measure import SUBMIT

COLUMNS = "tasks", "files", "task seconds", "driver MB", "serial seconds"


def refresh(arguments, store, events, cores):
    """Return the start and the end, and the CPU seconds of the job's processes."""
    options = {
        "spark.default.parallelism": cores,
        "spark.eventLog.enabled": "true",
        "spark.eventLog.dir": events.as_uri(),
        "spark.eventLog.compress": "false",
        "spark.eventLog.rolling.enabled": "false",
    }
    events.mkdir()
    # Under spark-submit, data goes through Spark, as on a cluster. With one table at a time, each task has its table.
    submit = [*SUBMIT, *(word for key, value in options.items() for word in ("--conf", f"{key}={value}"))]
    job_arguments = ["refresh", *arguments, "--store", store, "--set", "engine.tables_at_once=1"]
    started = time.time()
    job = psutil.Popen([*submit, *job_arguments], stdout=subprocess.DEVNULL)
    cpu_seconds = {}
    while job.poll() is None:
        try:
            for process in [job, *job.children(recursive=True)]:
                times = process.cpu_times()
                cpu_seconds[process.pid] = times.user + times.system
        except psutil.Error:
            continue  # A process has just ended.
        time.sleep(0.25)
    if job.wait():
        raise SystemExit("the refresh failed")
    return started, time.time(), sum(cpu_seconds.values())


def read_tasks(events):
    """Yield each task's start, end and result's size."""
    for path in events.glob("[!.]*"):
        for line in path.read_text().splitlines():
            if line.startswith('{"Event":"SparkListenerTaskEnd"') and line.endswith("}"):
                event = json.loads(line)
                task = event["Task Info"]
                yield task["Launch Time"] / 1000, task["Finish Time"] / 1000, event["Task Metrics"]["Result Size"]


def costs_by_table(store, tasks, started, ended):
    """A task, and any time without one, is charged to the next table that was committed."""
    records = sorted(store.glob("tables/*/*/_table.json"), key=lambda path: path.stat().st_mtime)
    commit_times = [path.stat().st_mtime for path in records]
    names = [*(path.parent.parent.name for path in records), "publishing"]
    costs = defaultdict(Counter)
    for name, path in zip(names, records, strict=False):
        costs[name]["files"] += len(list(path.parent.glob("*.parquet")))
    ticks = np.arange(started, ended, 0.001)
    is_idle = np.ones(len(ticks), bool)
    for start, end, size in tasks:
        name = names[np.searchsorted(commit_times, (start + end) / 2)]
        costs[name].update({"tasks": 1, "task seconds": end - start, "driver MB": size / 1e6})
        is_idle[slice(*np.searchsorted(ticks, [start, end]))] = False
    for place, idle_ticks in enumerate(np.bincount(np.searchsorted(commit_times, ticks[is_idle]))):
        costs[names[place]]["serial seconds"] += idle_ticks / 1000
    return costs


def print_costs(costs):
    print(f"{'':<16}" + "".join(f"{name:>16}" for name in COLUMNS))
    total = sum(costs.values(), Counter())
    for name, cost in [*costs.items(), ("all", total)]:
        print(f"{name:<16}" + "".join(f"{cost[column]:>16,.1f}" for column in COLUMNS), flush=True)
    return total


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cores", type=lambda text: list(map(int, text.split(","))), default=[2, 200])
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="as for `nearsyn refresh`, without --store")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        totals = []
        for cores in arguments.cores:
            store, events = Path(scratch, f"store-{cores}"), Path(scratch, f"events-{cores}")
            started, ended, cpu_seconds = refresh(arguments.arguments, store, events, cores)
            print(f"\nPlanned for {cores} cores: {ended - started:,.1f} s, {cpu_seconds:,.1f} s of CPU")
            total = print_costs(costs_by_table(store, list(read_tasks(events)), started, ended))
            totals.append(total + Counter({"CPU": cpu_seconds, "seconds": ended - started}))
            serial_share = total["serial seconds"] / (total["serial seconds"] + total["task seconds"])
            print(f"The serial time is {serial_share:.1%} of all core-seconds.")
            if cores != arguments.cores[0]:
                ratios = (f"{name} {totals[-1][name] / totals[0][name]:.2f}×" for name in totals[0])
                print(f"Against the plan for {arguments.cores[0]}:", ", ".join(ratios))
                print(
                    "Tables that differ:", unequal_tables(Path(scratch, f"store-{arguments.cores[0]}"), store) or "none"
                )


if __name__ == "__main__":
    main()
