"""Columns of CSV, TSV and parquet files, for the formats that keep their rows in one."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from nearsyn_spark.arrays import Array
from nearsyn_spark.corpus.reading import FAULTS, WRONG_FIELDS, Reading, Sample
from nearsyn_spark.corpus.streams import MAX_LINE_BYTES, chunks

DELIMITERS = "\t,;|"
TITLE_ROWS = 10
BATCH_ROWS = 8192

Columns = Iterator[tuple[Array, list[pa.Array]]]


def is_named_as_table(sample: Sample) -> bool:
    return bool(re.search(r"\.[ct]sv(\.\w+)?$", sample.name, re.IGNORECASE))


def string_columns(schema: pa.Schema) -> list[str]:
    return [field.name for field in schema if "string" in str(field.type) and not pa.types.is_nested(field.type)]


def sample_rows(sample: Sample, delimiter: str) -> list[list[str]]:
    lines = sample.head[: csv.field_size_limit()].decode(errors="replace").split("\n")[:200]
    return [[cell.strip() for cell in row] for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True)]


def find_header(sample: Sample, *wanted: Collection[str]) -> dict[str, Any] | None:
    """The layout of a file whose header, perhaps below a title, has one of each group of names."""
    for delimiter in DELIMITERS:
        for number, row in enumerate(sample_rows(sample, delimiter)[:TITLE_ROWS], 1):
            found = [[at for at, cell in enumerate(row) if cell.lower() in names] for names in wanted]
            if all(len(places) == 1 for places in found):
                columns = [places[0] for places in found]
                return {"delimiter": delimiter, "skip": number, "columns": columns, "width": len(row)}
    return None


def read_columns(reading: Reading) -> Columns:
    """Row numbers and the layout's columns, a batch at a time."""
    return _read_csv(reading) if "delimiter" in reading.piece.layout else _read_parquet(reading)


def _read_csv(reading: Reading) -> Columns:
    layout = reading.piece.layout
    csv.field_size_limit(MAX_LINE_BYTES)
    rows = csv.reader(_lines(reading), delimiter=layout["delimiter"], skipinitialspace=True)
    numbered = ((rows.line_num, row) for row in rows if rows.line_num > layout["skip"] and "".join(row).strip())
    least, width = max(layout["columns"]) + 1, layout["width"]
    while batch := list(islice(numbered, BATCH_ROWS)):
        bad = {number: row for number, row in batch if len(row) < least or "".join(row[width:]).strip()}
        if bad:
            reading.rows += len(bad)
            reading.reject(
                [(at, FAULTS[WRONG_FIELDS], _bytes(layout["delimiter"].join(row))) for at, row in bad.items()]
            )
            batch = [(number, row) for number, row in batch if number not in bad]
        columns = [pa.array([_bytes(row[at]) for _, row in batch], pa.binary()) for at in layout["columns"]]
        yield np.array([number for number, _ in batch], np.int64), columns


def _bytes(cell: str) -> bytes:
    return cell.encode(errors="surrogateescape")


def _lines(reading: Reading) -> Iterator[str]:
    held = b""
    for chunk in chunks(reading.stream, reading.settings.encoding):
        whole, newline, held = (held + chunk).rpartition(b"\n")
        if len(held) > MAX_LINE_BYTES:
            raise csv.Error(f"a line is longer than {MAX_LINE_BYTES >> 20} MiB")
        yield from io.StringIO((whole + newline).decode(errors="surrogateescape"))
    yield held.decode(errors="surrogateescape")


def _read_parquet(reading: Reading) -> Columns:
    piece, parquet = reading.piece, pq.ParquetFile(reading.stream, pre_buffer=False)
    number, groups = 1, parquet.metadata.num_row_groups
    for group in range(groups):
        place = piece.source.size * group // groups
        at = number
        if piece.end is None or piece.start <= place < piece.end:
            for batch in parquet.iter_batches(BATCH_ROWS, [group], piece.layout["columns"], use_threads=False):
                yield np.arange(at, at + len(batch)), [batch[name] for name in piece.layout["columns"]]
                at += len(batch)
        number += parquet.metadata.row_group(group).num_rows
