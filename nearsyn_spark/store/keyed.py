"""Reading the rows of one key from a sorted table, touching only the row groups that can hold it."""

from bisect import bisect_left, bisect_right
from functools import cache, lru_cache, partial
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from nearsyn_spark.store.files import Readable
from nearsyn_spark.store.tables import Layout, Table

ROWS_KEPT = 1 << 22
MOST_GROUPS_KEPT = 512


def _plain(value: pa.Scalar) -> Any:
    return value.as_py()


class KeyedTable:
    def __init__(self, files: Readable, store: str, table: Table, layout: Layout) -> None:
        self.files, self.folder, self.layout = files, table.folder(store), layout
        self.parts: list[Any] = [part for part in table.parts if part.rows]
        kept = 32 if layout.row_group == 1 else min(ROWS_KEPT // layout.row_group, MOST_GROUPS_KEPT)
        self._metadata, self._bounds = cache(self._read_metadata), cache(self._read_bounds)
        self._none = layout.schema.empty_table()
        self._group = lru_cache(kept)(self._read_group)

    def rows(self, key: Any) -> pa.Table:
        found = []
        for part in (part for part in self.parts if part.first_key <= key <= part.last_key):
            groups, bounds = range(self._metadata(part.file).num_row_groups), partial(self._bounds, part.file)
            for number in groups[bisect_left(groups, key, key=lambda own: bounds(own)[1]) :]:
                if bounds(number)[0] > key:
                    break
                rows, keys = self._group(part.file, number)
                found.append(rows[bisect_left(keys, key, key=_plain) : bisect_right(keys, key, key=_plain)])
        return pa.concat_tables(found) if found else self._none

    def _read_metadata(self, file: str) -> pq.FileMetaData:
        with self.files.open(f"{self.folder}/{file}") as stream:
            return pq.read_metadata(stream)

    def _read_bounds(self, file: str, number: int) -> tuple[Any, Any]:
        metadata = self._metadata(file)
        known = metadata.row_group(number).column(metadata.schema.names.index(self.layout.sorted_by)).statistics
        if known and known.min is not None and known.max is not None:
            return known.min, known.max
        keys = self._group(file, number)[1]  # Parquet keeps no bounds for a group with a very long key.
        return keys[0].as_py(), keys[-1].as_py()

    def _read_group(self, file: str, number: int) -> tuple[pa.Table, pa.Array]:
        with self.files.open(f"{self.folder}/{file}") as stream:
            parquet = pq.ParquetFile(stream, metadata=self._metadata(file), pre_buffer=False)
            rows = parquet.read_row_group(number, use_threads=False)
        return rows, rows[self.layout.sorted_by].combine_chunks()
