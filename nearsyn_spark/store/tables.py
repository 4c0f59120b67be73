"""A table: parquet files in a folder named by a fingerprint. It exists once its record does."""

import hashlib
import uuid
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from nearsyn_spark.numeric.arrays import rebatch
from nearsyn_spark.store.digests import add_digests, digest_rows
from nearsyn_spark.store.files import Files, Readable
from nearsyn_spark.store.parts import Part, create_part, open_part
from nearsyn_spark.store.records import read_json

RECORD = "_table.json"
SHARDS = "shards"
FINGERPRINT_DIGITS = 16
READ_BYTES = 16 << 20  # How much of a file a stream of its rows holds at a time.
ROW_GROUPS_A_WRITE = 16  # Each write ends in a short row group, so few should be short.
# Parquet repeats a dictionary in every row group, so only this column's, which is small, is kept as one.
CODED_COLUMN = "relation"
# These tables are no part of what a release holds. The first three describe the corpus's files. Any change to the
# others shows in the tables that are made from them, so they are spared the cost of a digest.
WITHOUT_DIGEST = {"inputs", "rejects", "pieces", "contexts", "candidates", "passages"}
# These hold runs of the corpus's text, or its passages' words, or lead to it.
CORPUS_TEXT = {"examples", "rejects", "pieces", "passages"}
REPACKED = "repacked"  # a fact of each table in a bundle for writing tools
# These move and keep rows, but do not decide them.
STORE_PLUMBING = ("store.files", "store.parts", "store.staging", "store.tables")
PLUMBING = tuple(f"nearsyn_spark.{name}" for name in ("errors", "spark", "numeric.jit", *STORE_PLUMBING))


@dataclass(frozen=True)
class Layout:
    """A table's columns. Where it is sorted, look-ups read only the row groups that can hold their key."""

    name: str
    schema: pa.Schema
    sorted_by: str | None = None
    row_group: int = 1 << 16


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

    @property
    def key(self) -> str:
        """NAME/FINGERPRINT, which is the table's folder below `tables/`."""
        return f"{self.name}/{self.fingerprint}"

    @property
    def digest(self) -> int | None:
        """A number that tables with the same rows share, if it was recorded."""
        digests = [part.digest for part in self.parts if part.digest is not None]
        return add_digests(digests) if len(digests) == len(self.parts) else None

    def folder(self, store: str) -> str:
        return table_folder(store, self.name, self.fingerprint)

    def path(self, store: str, part: Part) -> str:
        return f"{self.folder(store)}/{part.file}"


def table_folder(store: str, name: str, fingerprint: str) -> str:
    return f"{store}/tables/{name}/{fingerprint}"


def code_version(module_name: str) -> str:
    """Digest the code that can bear on the rows which a module makes. Any change to it renews their tables."""
    from nearsyn_spark.numeric.versions import code_digest  # Look-ups do without it, and start sooner.

    return code_digest(module_name, skip=PLUMBING)


def fingerprint(*inputs: Any) -> str:
    """Make a name for these settings and tables. A table stands for its fingerprint."""
    plain = [item.fingerprint if isinstance(item, Table) else item for item in inputs]
    return hashlib.sha256(msgspec.json.encode(plain, order="deterministic")).hexdigest()[:FINGERPRINT_DIGITS]


def stored_table(files: Readable, store: str, key: str) -> Table | None:
    """Read the record of the table NAME/FINGERPRINT, if it is there and whole. Its parts are not checked."""
    return read_json(files, f"{store}/tables/{key}/{RECORD}", Table)


def part_name(task: int) -> str:
    """Make a name that is unique to one attempt at a task, so that a retry replaces nothing."""
    return f"part-{task:05}-{uuid.uuid4().hex[-16:]}.parquet"


def write_part(
    files: Files, folder: str, layout: Layout, task: int, tables: Iterable[pa.Table], **encodings: Any
) -> list[Part]:
    """Write one task's rows as one file, or as none if there are none. `encodings` are options of ParquetWriter."""
    conformed = (_conform(table, layout.schema) for table in tables)
    batches = rebatch(conformed, ROW_GROUPS_A_WRITE * layout.row_group)
    first = next(batches, None)
    if first is None:
        return []
    part = Part(part_name(task), rows=0)
    key = layout.sorted_by
    options = {
        "store_schema": False,  # Without Arrow's schema, a dictionary column reads back as plain strings.
        "use_dictionary": [field.name for field in layout.schema if field.type == pa.string()],
        "write_statistics": [key] if key else False,
        **encodings,
    }
    digests = []
    with create_part(files, f"{folder}/{part.file}", first.schema, **options) as writer:
        for batch in chain([first], batches):
            writer.write_table(batch, layout.row_group)
            part.rows += len(batch)
            if key:
                _note_keys(part, batch[key])
            if layout.name not in WITHOUT_DIGEST:
                digests.append(digest_rows(batch))
    part.size = writer.size
    part.checksum = writer.checksum
    part.digest = add_digests(digests) if digests else None
    return [part]


def _note_keys(part: Part, keys: pa.ChunkedArray) -> None:
    """Record the next of a part's sorted keys."""
    first = keys[0].as_py()
    if isinstance(first, str):
        changes = pc.sum(pc.not_equal(keys[1:], keys[:-1]), min_count=0).as_py()
        part.words = (part.words or 0) + changes + (first != part.last_key)
    if part.first_key is None:
        part.first_key = first
    part.last_key = keys[-1].as_py()


def write_empty(files: Files, folder: str, layout: Layout) -> Part:
    """Write a file with no rows, from which any reader can tell an empty table's columns."""
    name = part_name(0)
    with create_part(files, f"{folder}/{name}", layout.schema, store_schema=False) as writer:
        writer.write_table(layout.schema.empty_table())
    return Part(name, rows=0, size=writer.size, checksum=writer.checksum, digest=0)


def _conform(table: pa.Table, schema: pa.Schema) -> pa.Table:
    columns = {}
    for field in schema:
        values = table[field.name]
        stays_coded = field.name == CODED_COLUMN and pa.types.is_dictionary(values.type)
        columns[field.name] = values if stays_coded else values.cast(field.type)
    return pa.table(columns)


def read_row_groups(
    files: Readable,
    path: str,
    columns: Sequence[str] | None = None,
    portion: tuple[int, int] = (0, 1),
    expected: Part | None = None,
) -> Iterator[pa.Table]:
    """Yield the rows of a file, a few row groups at a time. The `portion` (i, n) is the i-th of n equal slices."""
    index, portions = portion
    with open_part(files, path, expected, coded=[CODED_COLUMN]) as parquet:
        total = parquet.num_row_groups
        groups = range(total * index // portions, total * (index + 1) // portions)
        group_bytes = parquet.metadata.row_group(0).total_byte_size if total else 0
        step = max(1, READ_BYTES // max(group_bytes, 1))
        for start in range(0, len(groups), step):
            yield parquet.read_row_groups(groups[start : start + step], columns, use_threads=False)


def read_batches(files: Readable, store: str, table: Table, columns: Sequence[str] | None = None) -> Iterator[pa.Table]:
    """Yield the rows of a table in their stored order, a few row groups at a time."""
    for part in table.parts:
        yield from read_row_groups(files, table.path(store, part), columns, expected=part)


def read_table(files: Readable, store: str, table: Table, columns: Sequence[str] | None = None) -> pa.Table:
    def read(part: Part) -> pa.Table:
        with open_part(files, table.path(store, part), part) as parquet:
            return parquet.read(columns, use_threads=False)

    return pa.concat_tables(map(read, table.parts))
