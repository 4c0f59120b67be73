"""Reading the rows of one key from a sorted table, touching only the row groups that can hold it."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from nearsyn_spark.store.files import Readable
from nearsyn_spark.store.parts import Footer, open_part, read_footer
from nearsyn_spark.store.records import in_parallel
from nearsyn_spark.store.tables import Layout, Table

# These bound the row groups that stay in memory, to about 100 MB a table.
ROWS_CACHED = 1 << 22
MOST_GROUPS_CACHED = 512
SINGLE_ROWS_CACHED = 32  # A table has a row group for each row only if its rows are very large.


class RowGroup(NamedTuple):
    rows: pa.Table
    keys: pa.Array


class KeyRange(NamedTuple):
    first: Any
    last: Any


def _as_python(value: pa.Scalar) -> Any:
    return value.as_py()


class KeyedTable:
    def __init__(self, files: Readable, store: str, table: Table, layout: Layout) -> None:
        self._files = files
        self._key_column = layout.sorted_by
        self._no_rows = layout.schema.empty_table()
        self._parts = {table.path(store, part): part for part in table.parts if part.rows}
        self._part_ranges = {path: KeyRange(part.first_key, part.last_key) for path, part in self._parts.items()}
        groups_cached = min(ROWS_CACHED // layout.row_group, MOST_GROUPS_CACHED)
        self._footer = cache(self._read_footer)
        self._key_range = cache(self._read_key_range)
        self._group = lru_cache(SINGLE_ROWS_CACHED if layout.row_group == 1 else groups_cached)(self._read_group)

    def rows(self, key: Any) -> pa.Table:
        slices = []
        for group in self._groups_holding(key):
            start = bisect_left(group.keys, key, key=_as_python)
            end = bisect_right(group.keys, key, start, key=_as_python)
            slices.append(group.rows[start:end])
        if len(slices) == 1:
            return slices[0]
        return pa.concat_tables(slices) if slices else self._no_rows

    def rows_of_keys(self, keys: Sequence[Any], columns: Sequence[str]) -> pa.Table:
        """Read the rows of many keys, in their stored order, and cache none. `columns` must include the key's."""
        wanted = pa.array(keys, self._no_rows[self._key_column].type)

        def read_part(path: str) -> list[pa.Table]:
            first, last = self._part_ranges[path]
            keys_here = [key for key in keys if first <= key <= last]
            numbers = sorted({number for key in keys_here for number in self._group_numbers(path, key)})
            if not numbers:
                return []
            # One stream that only moves forwards lets a remote file system join neighbouring reads.
            with open_part(self._files, path, footer=self._footer(path)) as parquet:
                groups = (parquet.read_row_group(number, columns, use_threads=False) for number in numbers)
                return [rows.filter(pc.is_in(rows[self._key_column], wanted)) for rows in groups]

        slices = [rows for part_slices in in_parallel(read_part, self._parts) for rows in part_slices]
        return pa.concat_tables([self._no_rows.select(columns), *slices])

    def _groups_holding(self, key: Any) -> Iterator[RowGroup]:
        for path, keys in self._part_ranges.items():
            if keys.first <= key <= keys.last:
                yield from (self._group(path, number) for number in self._group_numbers(path, key))

    def _group_numbers(self, path: str, key: Any) -> Iterator[int]:
        numbers = range(self._footer(path).metadata.num_row_groups)
        first = bisect_left(numbers, key, key=lambda number: self._key_range(path, number).last)
        for number in numbers[first:]:
            if self._key_range(path, number).first > key:
                return
            yield number

    def _read_footer(self, path: str) -> Footer:
        return read_footer(self._files, path, self._parts[path])

    def _read_key_range(self, path: str, number: int) -> KeyRange:
        metadata = self._footer(path).metadata
        statistics = metadata.row_group(number).column(metadata.schema.names.index(self._key_column)).statistics
        if statistics and statistics.min is not None and statistics.max is not None:
            return KeyRange(statistics.min, statistics.max)
        keys = self._group(path, number).keys  # Parquet keeps no bounds for a group with a very long key.
        return KeyRange(keys[0].as_py(), keys[-1].as_py())

    def _read_group(self, path: str, number: int) -> RowGroup:
        with open_part(self._files, path, footer=self._footer(path)) as parquet:
            rows = parquet.read_row_group(number, use_threads=False)
        return RowGroup(rows, rows[self._key_column].combine_chunks())
