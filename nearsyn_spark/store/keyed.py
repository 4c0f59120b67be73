"""Reading the rows of one key from a sorted table, touching only the row groups that can hold it."""

from bisect import bisect_left, bisect_right
from functools import cache, lru_cache
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from nearsyn_spark.engine.files import Readable
from nearsyn_spark.store.tables import Layout, Table

GROUPS_KEPT = 32


class KeyedTable:
    def __init__(self, files: Readable, store: str, table: Table, layout: Layout) -> None:
        self.files, self.folder, self.layout = files, table.folder(store), layout
        self.parts: list[Any] = [part for part in table.parts if part.rows]
        self._index, self._group = cache(self._read_index), lru_cache(GROUPS_KEPT)(self._read_group)

    def rows(self, key: Any) -> pa.Table:
        found = []
        for part in (part for part in self.parts if part.first_key <= key <= part.last_key):
            for number, (low, high) in enumerate(self._index(part.file)[1]):
                # Parquet keeps no bounds for a group with a very long key.
                if low is None or high is None or low <= key <= high:
                    rows, keys = self._group(part.file, number)
                    found.append(rows[bisect_left(keys, key) : bisect_right(keys, key)])
        return pa.concat_tables(found) if found else self.layout.schema.empty_table()

    def _read_index(self, file: str) -> tuple[pq.FileMetaData, list[tuple[Any, Any]]]:
        with self.files.open(f"{self.folder}/{file}") as stream:
            metadata = pq.read_metadata(stream)
        column = metadata.schema.names.index(self.layout.sorted_by)
        bounds = (metadata.row_group(number).column(column).statistics for number in range(metadata.num_row_groups))
        return metadata, [(bound.min, bound.max) for bound in bounds]

    def _read_group(self, file: str, number: int) -> tuple[pa.Table, Any]:
        with self.files.open(f"{self.folder}/{file}") as stream:
            parquet = pq.ParquetFile(stream, metadata=self._index(file)[0], pre_buffer=False)
            rows = parquet.read_row_group(number, use_threads=False)
        keys = rows[self.layout.sorted_by]
        return rows, keys.to_pylist() if keys.type == pa.string() else keys.to_numpy()
