"""Builds each table once, on the cluster, and hands finished tables to later stages."""

import logging
import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple, TypeAlias, TypeVar

import pyarrow as pa

from nearsyn_spark.spark.cluster import Cluster, pack
from nearsyn_spark.spark.flow import Flow, release_memory, task_number
from nearsyn_spark.store import tables
from nearsyn_spark.store.catalog import Catalog
from nearsyn_spark.store.files import Files
from nearsyn_spark.store.parts import Part
from nearsyn_spark.store.staging import Committer, Facts, Written, stage_table
from nearsyn_spark.store.tables import Layout, Table

log = logging.getLogger("nearsyn")
T = TypeVar("T")
Rows: TypeAlias = Flow[pa.Table] | pa.Table
BYTES_A_ROW = 16  # Two ids and a count, as in the largest tables.
PORTIONS_A_TASK = 2  # With more portions than tasks, they can be dealt evenly.


class Portion(NamedTuple):
    """The `number`-th of `portions` equal slices of a file."""

    path: str
    part: Part
    number: int
    portions: int


class Store(Catalog):
    def __init__(self, cluster: Cluster, path: str) -> None:
        resolved = cluster.resolve(path)
        super().__init__(cluster.files(resolved), resolved)
        self.cluster = cluster

    def write_table(
        self, layout: Layout, fingerprint: str, inputs: dict[str, str], make: Callable[[], tuple[Rows, Facts]]
    ) -> Table:
        """Build one table from the rows and facts that `make` gives."""
        with self.cluster.turn_to_build(), self._building(layout.name) as staging:
            started = time.monotonic()
            rows, facts = make()
            parts = self._write_parts(staging, layout, rows)
            seconds = time.monotonic() - started
            self.cluster.check_not_abandoned()
            table = self.commit(Table(layout.name, fingerprint, parts, round(seconds, 2), facts, inputs), staging)
        del rows
        release_memory()
        log.info("%s: %s rows in %.1f s", layout.name, f"{table.rows:,}", seconds)
        return self.use(table)

    def record(self, name: str, facts: Facts) -> Table:
        """Keep facts for later jobs, as a table with no rows."""
        table = Table(name, tables.fingerprint(facts), parts=[], seconds=0.0, facts=facts)
        return self.use(self.find(name, table.fingerprint) or self.commit(table, self.scratch.folder))

    def build_each(
        self, name: str, fingerprints: Sequence[str], jobs: Sequence[T], write: Callable[[T, str], Written]
    ) -> list[Table]:
        """Build a table for each job, in a task of its own, and commit each as it finishes.

        `write(job, folder)` runs in a worker. It gives its files names that no other attempt would.
        """
        started = time.monotonic()
        with self._building(name) as staging:
            task = partial(stage_table, self.files, staging, name, write)
            flow = Flow.of_tasks(self.cluster, [[pair] for pair in zip(fingerprints, jobs, strict=True)])
            committer = Committer(self, staging, name, fingerprints)
            with committer.watching():
                finished = flow.map(task).collect()
            committer.commit(finished)
        built = [committer.committed[fingerprint] for fingerprint in fingerprints]
        log.info("%s: %s rows in %.1f s", name, f"{sum(table.rows for table in built):,}", time.monotonic() - started)
        return built

    @contextmanager
    def _building(self, name: str) -> Iterator[str]:
        """Show progress, and give the folder in which to stage files. It is emptied when no table is being built."""
        if self.lease:
            self.lease.confirm()
        with self.cluster.activity.showing(name, when_idle=self.clear_scratch):
            yield self.scratch.folder

    def _write_parts(self, folder: str, layout: Layout, rows: Rows) -> list[Part]:
        files = self.files

        def write(batches: Iterable[pa.Table]) -> list[Part]:
            return tables.write_part(files, folder, layout, task_number(), batches)

        parts = rows.pipe(write).collect() if isinstance(rows, Flow) else write([rows])
        return parts or [tables.write_empty(files, folder, layout)]

    def locate(self, path: str) -> tuple[Files, str]:
        """Return the file system of a user's path, and the path's full name."""
        resolved = self.cluster.resolve(path)
        return self.cluster.files(resolved), resolved

    def read(self, table: Table, *columns: str) -> pa.Table:
        """Read a whole table on the driver. This is only for those no larger than the vocabulary."""
        return tables.read_table(self.files, self.path, table, columns or None)

    def reader(self, table: Table) -> Callable[[], Iterator[pa.Table]]:
        """Return a function with which any worker can stream the whole table."""
        return partial(tables.read_batches, self.files, self.path, table)

    def scan(self, table: Table, *columns: str, keep_order: bool = False) -> Flow[pa.Table]:
        """Have the workers read the rows of a table. With `keep_order`, each file is a task."""
        whole_files = [Portion(table.path(self.path, part), part, 0, 1) for part in table.parts]
        tasks = [[portion] for portion in whole_files] if keep_order else self._deal_evenly(whole_files)
        files = self.files

        def read(portion: Portion) -> Iterator[pa.Table]:
            place = (portion.number, portion.portions)
            return tables.read_row_groups(files, portion.path, columns or None, place, portion.part)

        return Flow.of_tasks(self.cluster, tasks).flat_map(read)

    def _deal_evenly(self, whole_files: list[Portion]) -> list[list[Portion]]:
        rows = sum(file.part.rows for file in whole_files)
        tasks = self.cluster.partitions(rows, BYTES_A_ROW)
        portions = []
        for file in whole_files:
            count = math.ceil(PORTIONS_A_TASK * tasks * file.part.rows / max(rows, 1))
            portions += [Portion(file.path, file.part, number, count) for number in range(count)]
        return pack(portions, lambda portion: portion.part.rows / portion.portions, tasks)
