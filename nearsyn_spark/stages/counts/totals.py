"""Adding up all the counts that one partition was sent, in bounded memory however uneven the partitions are."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import pairwise

import numpy as np
import pyarrow as pa

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.stages.counts.cells import KeyCounts, add_up

KEYS_PER_BATCH = 1 << 20
MARKS_PER_LIMIT = 64


class SpilledRun:
    """Sorted keys and their counts in a nameless file, with a mark at every `step`-th key."""

    def __init__(self, files: ExitStack, keys: Array, counts: Array, step: int) -> None:
        # Spark gives its workers a folder on the disks that are meant for this.
        folder = os.environ.get("SPARK_LOCAL_DIRS", "").partition(",")[0] or None
        self._file = files.enter_context(tempfile.TemporaryFile(dir=folder))  # noqa: SIM115
        self._size = len(keys)
        self._step = step
        self.marks = keys[::step].copy()
        self._file.write(keys.data)
        self._file.write(counts.data)

    def between(self, low: int, high: int) -> KeyCounts:
        """The keys from `low` up to but not including `high`."""
        start = max(int(np.searchsorted(self.marks, low)) - 1, 0) * self._step
        end = min(int(np.searchsorted(self.marks, high)) * self._step, self._size)
        keys = self._read(start, end)
        counts = self._read(self._size + start, self._size + end)
        is_within = (keys >= low) & (keys < high)
        return keys[is_within], counts[is_within]

    def _read(self, start: int, end: int) -> Array:
        self._file.seek(8 * start)
        return np.frombuffer(self._file.read(8 * (end - start)), np.int64)


def sum_partition(tables: Iterable[pa.Table], limit: int) -> Iterator[KeyCounts]:
    """Yield each key's total, in order. Up to twice `limit` keys are held at a time, and the others wait on disk."""
    with ExitStack() as files:
        for keys, counts in _sum_in_ranges(tables, limit, files):
            for start in range(0, len(keys), KEYS_PER_BATCH):
                yield keys[start : start + KEYS_PER_BATCH], counts[start : start + KEYS_PER_BATCH]


def _sum_in_ranges(tables: Iterable[pa.Table], limit: int, files: ExitStack) -> Iterator[KeyCounts]:
    step = max(1, limit // MARKS_PER_LIMIT)
    runs: list[SpilledRun] = []
    held: list[KeyCounts] = []
    unsorted = 0
    for table in tables:
        held.append((table["key"].to_numpy(), table["count"].to_numpy()))
        unsorted += len(table)
        if unsorted >= limit:
            held = [add_up(held)]
            unsorted = 0
            if len(held[0][0]) > limit:
                runs.append(SpilledRun(files, *held.pop(), step))
    if not runs:
        yield from [add_up(held)] if held else []
        return
    if held:
        runs.append(SpilledRun(files, *add_up(held), step))
    yield from _merge_runs(runs)


def _merge_runs(runs: list[SpilledRun]) -> Iterator[KeyCounts]:
    """Each range of keys holds MARKS_PER_LIMIT of all the runs' marks, and so about `limit` of their keys."""
    marks = np.sort(np.concatenate([run.marks for run in runs]))
    for low, high in pairwise([*np.unique(marks[::MARKS_PER_LIMIT]), np.iinfo(np.int64).max]):
        yield add_up([run.between(low, high) for run in runs])
