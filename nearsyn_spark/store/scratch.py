"""Working files that one task writes and several others read."""

import uuid
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import pyarrow as pa

from nearsyn_spark.store.files import Files


class Scratch(NamedTuple):
    files: Files
    folder: str

    def write(self, tables: Iterable[pa.Table]) -> str | None:
        """The new file's path, or None if there were no tables."""
        stream, path = iter(tables), f"{self.folder}/{uuid.uuid4().hex}.arrow"
        if (first := next(stream, None)) is None:
            return None
        with self.files.create(path) as file, pa.ipc.new_stream(file, first.schema) as writer:
            for table in chain([first], stream):
                writer.write_table(table)
        return path

    def read(self, path: str | None) -> Iterator[pa.Table]:
        if path:
            with self.files.open(path) as file:
                yield from map(pa.table, pa.ipc.open_stream(file))
