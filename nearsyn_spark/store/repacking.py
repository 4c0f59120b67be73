"""Writing a table again in less space: with fewer rows or digits, and with encodings that take longer to write."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from nearsyn_spark.store.files import Files
from nearsyn_spark.store.parts import Part
from nearsyn_spark.store.tables import Layout, Table, fingerprint, write_part

ZSTD_LEVEL = 9  # Higher levels save little, and take several times as long.
DIFFERENCES = "DELTA_BINARY_PACKED"  # for integers that mostly rise from row to row
BYTE_BY_BYTE = "BYTE_STREAM_SPLIT"  # for numbers of which only some bytes vary much


@dataclass(frozen=True)
class Repacking:
    """How one table is made smaller. Its columns stay as they are, so that look-ups need not know."""

    layout: Layout
    version: str  # It changes whenever the result would.
    shrink: Callable[[pa.Table], pa.Table] | None = None
    # Parquet's encodings, by its names of columns. The others go through a dictionary of their distinct values.
    encodings: dict[str, str] = field(default_factory=dict)
    facts: dict[str, Any] = field(default_factory=dict)  # those that change

    def fingerprint(self, original: Table) -> str:
        return fingerprint(original, self.version)

    def write(self, batches: Iterator[pa.Table], files: Files, folder: str, number: int) -> list[Part]:
        """Write the rows of one of the table's parts."""
        shrunk = map(self.shrink, batches) if self.shrink else batches
        return write_part(files, folder, self.layout, number, shrunk, **self._choose_encodings())

    def _choose_encodings(self) -> dict[str, Any]:
        columns = map(_name_in_parquet, self.layout.schema)
        return {
            "compression": "zstd",
            "compression_level": ZSTD_LEVEL,
            "use_dictionary": [column for column in columns if column not in self.encodings],
            "column_encoding": self.encodings,
        }


def _name_in_parquet(column: pa.Field) -> str:
    return f"{column.name}.list.element" if pa.types.is_list(column.type) else column.name
