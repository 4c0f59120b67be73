"""Builds each table once, and hands finished tables to later stages."""

import logging
import math
import posixpath
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, TypeAlias

import msgspec
import pyarrow as pa
from msgspec.structs import replace

from nearsyn_spark import wordlists
from nearsyn_spark.engine.cluster import Cluster, pack
from nearsyn_spark.engine.flow import Flow, task_number
from nearsyn_spark.engine.progress import progress
from nearsyn_spark.engine.scratch import Scratch
from nearsyn_spark.errors import UsageError
from nearsyn_spark.store import tables
from nearsyn_spark.store.releases import check_format, create_store
from nearsyn_spark.store.tables import RECORD, Layout, Part, Table

log = logging.getLogger("nearsyn")
Rows: TypeAlias = Flow[pa.Table] | pa.Table
Facts = dict[str, Any]


class Store:
    def __init__(self, cluster: Cluster, path: str) -> None:
        self.cluster = cluster
        self.path = cluster.resolve(path)
        self.files = cluster.files(self.path)
        if any(entry.path == self.path and not entry.is_folder for entry in self.files.match(self.path)):
            raise UsageError(f"the store {self.path} is a file: name a folder")
        check_format(self.files, self.path)
        self.scratch = Scratch(self.files, f"{self.path}/scratch")

    def table(self, layout: Layout, inputs: Sequence[Any], make: Callable[[], Rows | tuple[Rows, Facts]]) -> Table:
        """The table that these inputs give. `make` runs only if it does not exist yet."""

        def write(folder: str) -> tuple[list[Part], Facts]:
            made = make()
            rows, facts = made if isinstance(made, tuple) else (made, {})
            return self._write(folder, layout, rows), facts

        return self.build(layout.name, tables.fingerprint(layout.version, *inputs), write)

    def build(self, name: str, fingerprint: str, write: Callable[[str], tuple[list[Part], Facts]]) -> Table:
        folder = tables.table_folder(self.path, name, fingerprint)
        if existing := tables.read_json(self.files, f"{folder}/{RECORD}", Table):
            return existing
        create_store(self.files, self.path)
        self.files.delete(folder)
        started = time.monotonic()
        with progress(name, self.cluster.tasks_done_and_total):
            try:
                parts, facts = write(folder)
            finally:
                self.files.delete(self.scratch.folder)
        wanted = {part.file for part in parts}
        for entry in self.files.list(folder):
            if posixpath.basename(entry.path) not in wanted:  # Left by a task that Spark ran again.
                self.files.delete(entry.path)
        plain_facts = msgspec.json.decode(msgspec.json.encode(facts))
        table = Table(name, fingerprint, parts, round(time.monotonic() - started, 2), plain_facts)
        tables.write_json(self.files, f"{folder}/{RECORD}", table)
        log.info("%s: %s rows in %.1f s", name, f"{table.rows:,}", table.seconds)
        return table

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

    def read_text(self, path: str | None) -> str:
        """A user's list of words, from any file system; empty if none was named."""
        resolved = self.cluster.resolve(path) if path else ""
        return resolved and wordlists.read_text(self.cluster.files(resolved), resolved)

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
