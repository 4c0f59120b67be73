"""Builds each table once, and hands finished tables to later stages."""

import logging
import math
import posixpath
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeAlias

import msgspec
import pyarrow as pa
from msgspec.structs import replace

from nearsyn_spark.errors import NearsynError, StoreBusy, UsageError
from nearsyn_spark.spark.cluster import Cluster, pack
from nearsyn_spark.spark.flow import Flow, task_number
from nearsyn_spark.spark.progress import progress
from nearsyn_spark.store import tables
from nearsyn_spark.store.files import Files, read_text
from nearsyn_spark.store.lease import LEASE_SECONDS, Lease, held
from nearsyn_spark.store.releases import check_format, create_store
from nearsyn_spark.store.scratch import Scratch
from nearsyn_spark.store.tables import RECORD, Layout, Part, Table

log = logging.getLogger("nearsyn")
Rows: TypeAlias = Flow[pa.Table] | pa.Table
Facts = dict[str, Any]
Written = tuple[list[Part], Facts]


class Store:
    def __init__(self, cluster: Cluster, path: str) -> None:
        self.cluster = cluster
        self.path = cluster.resolve(path)
        self.files = cluster.files(self.path)
        if any(entry.path == self.path and not entry.is_folder for entry in self.files.match(self.path)):
            raise UsageError(f"the store {self.path} is a file: name a folder")
        check_format(self.files, self.path)
        self.scratch = Scratch(self.files, f"{self.path}/.scratch/{uuid.uuid4().hex}")
        self.lease: Lease | None = None
        self.used: set[str] = set()  # NAME/FINGERPRINT

    @contextmanager
    def locked(self, seconds: float = LEASE_SECONDS) -> Iterator[Lease]:
        with held(self.files, self.path, seconds) as self.lease:
            try:
                create_store(self.files, self.path)
                self.files.delete(posixpath.dirname(self.scratch.folder))  # Left by jobs that were killed.
                yield self.lease
            finally:
                self.lease = None

    def use(self, table: Table) -> Table:
        """Note that this job needs the table, so that retention keeps it."""
        self.used.add(f"{table.name}/{table.fingerprint}")
        return table

    def folders(self, named: dict[str, Table]) -> dict[str, str]:
        return {name: table.folder(self.path) for name, table in named.items()}

    def find(self, name: str, fingerprint: str) -> Table | None:
        return tables.read_json(self.files, f"{tables.table_folder(self.path, name, fingerprint)}/{RECORD}", Table)

    def write_table(
        self, layout: Layout, fingerprint: str, inputs: dict[str, str], make: Callable[[], tuple[Rows, Facts]]
    ) -> Table:
        """Build one table from the rows and facts that `make` gives."""

        def write(folders: list[str]) -> list[Written]:
            rows, facts = make()
            return [(self._write(folders[0], layout, rows), facts)]

        return self.build(layout.name, [fingerprint], write, inputs)[0]

    def record(self, name: str, facts: Facts) -> Table:
        """A table with no rows, for what later jobs should know."""
        fingerprint = tables.fingerprint(facts)
        if existing := self.find(name, fingerprint):
            return self.use(existing)
        return self._finish(Table(name, fingerprint, [], 0.0, facts), self._begin(name, fingerprint))

    def build(
        self,
        name: str,
        fingerprints: list[str],
        write: Callable[[list[str]], list[Written]],
        inputs: dict[str, str] | None = None,
    ) -> list[Table]:
        """New tables from one pass, which is given their folders."""
        folders, started = [self._begin(name, fingerprint) for fingerprint in fingerprints], time.monotonic()
        with progress(name, self.cluster.tasks_done_and_total):
            try:
                written = write(folders)
            finally:
                self.files.delete(self.scratch.folder)
        seconds = time.monotonic() - started
        built = [
            self._finish(Table(name, fingerprint, parts, round(seconds / len(folders), 2), facts, inputs or {}), folder)
            for fingerprint, folder, (parts, facts) in zip(fingerprints, folders, written, strict=True)
        ]
        log.info("%s: %s rows in %.1f s", name, f"{sum(table.rows for table in built):,}", seconds)
        return built

    def _begin(self, name: str, fingerprint: str) -> str:
        folder = tables.table_folder(self.path, name, fingerprint)
        if self.lease:
            self.lease.renew()
        self.files.delete(folder)
        return folder

    def _finish(self, table: Table, folder: str) -> Table:
        ours = {part.file for part in table.parts}
        found = {posixpath.basename(entry.path) for entry in self.files.list(folder)}
        table.facts = msgspec.json.decode(msgspec.json.encode(table.facts))
        try:
            if self.lease:
                self.lease.renew()
            if lost := ours - found:
                raise NearsynError(
                    f"{folder}/{min(lost)} was written by a worker, but is not there: on a cluster, the store must "
                    "be on a file system that the driver and all workers share"
                )
            for file in found - ours:  # Left by a task that Spark ran again.
                self.files.delete(f"{folder}/{file}")
            tables.write_json(self.files, f"{folder}/{RECORD}", table)
        except (StoreBusy, FileExistsError):  # The folder may now hold the other job's table.
            for file in ours:
                self.files.delete(f"{folder}/{file}")
            raise StoreBusy(f"this job's lock on {self.path} ran out, and another job has taken it") from None
        return self.use(table)

    def finished(self, name: str) -> list[Table]:
        """Every complete table of this name, whatever its fingerprint."""
        folders = self.files.list(f"{self.path}/tables/{name}")
        records = (tables.read_json(self.files, f"{folder.path}/{RECORD}", Table) for folder in folders)
        return list(filter(None, records))

    def _write(self, folder: str, layout: Layout, rows: Rows) -> list[Part]:
        files = self.files

        def write(batches: Iterable[pa.Table]) -> list[Part]:
            return tables.write_part(files, folder, layout, task_number(), batches)

        parts = rows.pipe(write).collect() if isinstance(rows, Flow) else write([rows])
        return parts or [tables.write_empty(files, folder, layout)]

    def locate(self, path: str) -> tuple[Files, str]:
        """The file system of a user's path, and the path's full name."""
        resolved = self.cluster.resolve(path)
        return self.cluster.files(resolved), resolved

    def read_text(self, path: str | None) -> str:
        """A user's list of words, from any file system; empty if none was named."""
        resolved = self.cluster.resolve(path) if path else ""
        return resolved and read_text(self.cluster.files(resolved), resolved)

    def read(self, table: Table, *columns: str) -> pa.Table:
        """A whole table on the driver: only for those no larger than the vocabulary."""
        return tables.read_table(self.files, self.path, table, columns or None)

    def reader(self, table: Table) -> Callable[[], Iterator[pa.Table]]:
        """A function with which any worker can stream the whole table."""
        paths = [f"{table.folder(self.path)}/{part.file}" for part in table.parts]
        return partial(tables.read_files, self.files, paths)

    def scan(self, source: Table | list[Table], *columns: str, keep_order: bool = False) -> Flow[pa.Table]:
        """The rows of one table or several, read by the workers. With `keep_order`, each file is a task."""
        files, sources = self.files, source if isinstance(source, list) else [source]
        parts = [
            replace(part, file=f"{table.folder(self.path)}/{part.file}") for table in sources for part in table.parts
        ]
        rows = sum(part.rows for part in parts)
        tasks = self.cluster.partitions(rows, 16)
        shares = [
            (part, (index, count))
            for part in parts
            for count in [1 if keep_order else math.ceil(2 * tasks * part.rows / max(rows, 1))]
            for index in range(count)
        ]
        dealt = [[s] for s in shares] if keep_order else pack(shares, lambda s: s[0].rows / s[1][1], tasks)
        return Flow.of_tasks(self.cluster, dealt).flat_map(
            lambda share: tables.read_row_groups(files, share[0].file, columns or None, share[1])
        )
