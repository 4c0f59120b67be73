"""Working files: those that one task writes and others read, and parts that wait to be committed."""

import re
import uuid
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import pyarrow as pa

from nearsyn_spark.store.files import Files, Readable

JOB_FOLDER = re.compile(r".*/\.scratch/[0-9a-f]{32}")


def scratch_folders(files: Readable, store: str) -> list[str]:
    """List the folders that jobs have made for their working files."""
    return [entry.path for entry in files.list(f"{store}/.scratch") if JOB_FOLDER.fullmatch(entry.path)]


class Scratch(NamedTuple):
    files: Files
    folder: str

    @staticmethod
    def of_new_job(files: Files, store: str) -> "Scratch":
        return Scratch(files, f"{store}/.scratch/{uuid.uuid4().hex}")

    def write(self, tables: Iterable[pa.Table]) -> str | None:
        """Write a new file and return its path, or None if there were no tables."""
        remaining = iter(tables)
        first = next(remaining, None)
        if first is None:
            return None
        path = f"{self.folder}/{uuid.uuid4().hex}.arrow"
        with self.files.create(path, durable=False) as stream, pa.ipc.new_stream(stream, first.schema) as writer:
            for table in chain([first], remaining):
                writer.write_table(table)
        return path

    def read(self, path: str | None) -> Iterator[pa.Table]:
        if path:
            with self.files.open(path) as stream:
                yield from map(pa.table, pa.ipc.open_stream(stream))
