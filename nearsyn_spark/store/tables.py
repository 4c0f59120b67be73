"""A table: parquet files in a folder named by a fingerprint. It exists once its record does."""

import hashlib
import uuid
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, TypeVar

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from nearsyn_spark.numeric.arrays import rebatch
from nearsyn_spark.numeric.versions import code_digest
from nearsyn_spark.store.files import Files, Readable

T = TypeVar("T")
RECORD = "_table.json"
READ_BYTES = 16 << 20
# These move and keep rows, but do not decide them.
PLUMBING = tuple(f"nearsyn_spark.{name}" for name in ("errors", "spark", "store.files", "store.tables", "numeric.jit"))


@dataclass(frozen=True)
class Layout:
    """A table's columns. Where it is sorted, look-ups read only the row groups that can hold their key."""

    name: str
    schema: pa.Schema
    sorted_by: str | None = None
    row_group: int = 1 << 16


class Part(msgspec.Struct):
    file: str
    rows: int
    first_key: int | str | None = None
    last_key: int | str | None = None


class Table(msgspec.Struct):
    name: str
    fingerprint: str
    parts: list[Part]
    seconds: float
    facts: dict[str, Any] = {}
    inputs: dict[str, str] = {}  # what the fingerprint was made from, so that `plan` can say what has changed

    @property
    def rows(self) -> int:
        return sum(part.rows for part in self.parts)

    def folder(self, store: str) -> str:
        return table_folder(store, self.name, self.fingerprint)


def table_folder(store: str, name: str, fingerprint: str) -> str:
    return f"{store}/tables/{name}/{fingerprint}"


def code_version(module_name: str) -> str:
    """A digest of the code that can bear on the rows which a module makes. Any change to it renews their tables."""
    return code_digest(module_name, skip=PLUMBING)


def fingerprint(*inputs: Any) -> str:
    """A name for these settings and tables. A table stands for its own fingerprint."""
    plain = [item.fingerprint if isinstance(item, Table) else item for item in inputs]
    return hashlib.sha256(msgspec.json.encode(plain, order="deterministic")).hexdigest()[:16]


def read_json(files: Readable, path: str, kind: type[T]) -> T | None:
    """None if the file is absent, or was cut short because its writer died."""
    try:
        with files.open(path) as stream:
            text = stream.read()
        msgspec.json.decode(text, type=msgspec.Raw)
    except (FileNotFoundError, NotADirectoryError, msgspec.DecodeError):
        return None
    return msgspec.json.decode(text, type=kind)


def write_json(files: Files, path: str, value: Any) -> None:
    with files.create(path) as stream:
        stream.write(msgspec.json.format(msgspec.json.encode(value), indent=1))


def part_name(task: int) -> str:
    """Unique to one attempt at a task, so that a retry replaces nothing."""
    return f"part-{task:05}-{uuid.uuid4().hex[:8]}.parquet"


def write_part(files: Files, folder: str, layout: Layout, task: int, tables: Iterable[pa.Table]) -> list[Part]:
    """Write one task's rows as one file, or as none if there are none."""
    batches = rebatch((_conform(table, layout.schema) for table in tables), 16 * layout.row_group)
    if (first := next(batches, None)) is None:
        return []
    part, key = Part(part_name(task), 0), layout.sorted_by
    strings = [field.name for field in layout.schema if field.type == pa.string()]
    with (
        files.create(f"{folder}/{part.file}") as stream,
        # Without Arrow's own schema in the file, a dictionary column reads back as plain strings.
        pq.ParquetWriter(
            stream, first.schema, store_schema=False, use_dictionary=strings, write_statistics=[key] if key else False
        ) as writer,
    ):
        for batch in chain([first], batches):
            writer.write_table(batch, layout.row_group)
            part.rows += len(batch)
    if key:
        part.first_key, part.last_key = first[key][0].as_py(), batch[key][-1].as_py()
    return [part]


def write_empty(files: Files, folder: str, layout: Layout) -> Part:
    part = Part(part_name(0), 0)
    with files.create(f"{folder}/{part.file}") as stream:
        pq.write_table(layout.schema.empty_table(), stream, store_schema=False)
    return part


def _conform(table: pa.Table, schema: pa.Schema) -> pa.Table:
    # Parquet repeats a dictionary in every row group, so only a small one is worth keeping.
    def column(field: pa.Field) -> pa.ChunkedArray:
        values = table[field.name]
        keep = field.name == "relation" and pa.types.is_dictionary(values.type)
        return values if keep else values.cast(field.type)

    return pa.table({field.name: column(field) for field in schema})


def read_row_groups(
    files: Readable, path: str, columns: Sequence[str] | None = None, share: tuple[int, int] = (0, 1)
) -> Iterator[pa.Table]:
    """The rows of a file, or of the i-th of n equal shares of it, a few row groups at a time."""
    with files.open(path) as stream:
        metadata = pq.read_metadata(stream)
        coded = [name for name in metadata.schema.names if name == "relation"]
        parquet = pq.ParquetFile(stream, metadata=metadata, read_dictionary=coded, pre_buffer=False)
        total, (index, shares) = metadata.num_row_groups, share
        groups = range(total * index // shares, total * (index + 1) // shares)
        step = max(1, READ_BYTES // max(metadata.row_group(0).total_byte_size if total else 0, 1))
        for start in range(0, len(groups), step):
            yield parquet.read_row_groups(groups[start : start + step], columns, use_threads=False)


def read_files(files: Readable, paths: Sequence[str]) -> Iterator[pa.Table]:
    return (rows for path in paths for rows in read_row_groups(files, path))


def read_table(files: Readable, store: str, table: Table, columns: Sequence[str] | None = None) -> pa.Table:
    def read(part: Part) -> pa.Table:
        with files.open(f"{table.folder(store)}/{part.file}") as stream:
            return pq.ParquetFile(stream, pre_buffer=False).read(columns, use_threads=False)

    return pa.concat_tables(map(read, table.parts))
