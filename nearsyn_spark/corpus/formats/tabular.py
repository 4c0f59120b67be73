"""Columns of CSV, TSV and parquet files, for the formats that keep their rows in one."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from operator import itemgetter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from nearsyn_spark.corpus.reading import FAULTS, WRONG_FIELDS, Reading, Sample
from nearsyn_spark.corpus.streams import MAX_LINE_BYTES, chunks
from nearsyn_spark.numeric.arrays import Array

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
    lines = chain.from_iterable(_line_groups(reading))
    rows = csv.reader(islice(lines, layout["skip"], None), delimiter=layout["delimiter"], skipinitialspace=True)
    while True:
        before = layout["skip"] + rows.line_num
        if not (batch := list(islice(rows, BATCH_ROWS))):
            return
        numbers = before + 1 + np.arange(len(batch))
        if numbers[-1] != layout["skip"] + rows.line_num:  # Some quoted cells hold line breaks.
            numbers[1:] += np.cumsum(["".join(row).count("\n") for row in batch[:-1]], dtype=np.int64)
        if set(map(len, batch)) != {layout["width"]} or not all(map(itemgetter(layout["columns"][0]), batch)):
            numbers, batch = _regular(reading, numbers, batch)
        yield numbers, [_column(list(map(itemgetter(at), batch))) for at in layout["columns"]]


def _regular(reading: Reading, numbers: Array, batch: list[list[str]]) -> tuple[Array, list[list[str]]]:
    """Without the empty rows, and those with too few or too many cells."""
    layout, kept = reading.piece.layout, []
    for at, row in enumerate(batch):
        if "".join(row).strip():
            if len(row) > max(layout["columns"]) and not "".join(row[layout["width"] :]).strip():
                kept.append(at)
            else:
                reading.rows += 1
                reading.reject([(numbers[at], FAULTS[WRONG_FIELDS], _bytes(layout["delimiter"].join(row)))])
    return numbers[kept], [batch[at] for at in kept]


def _column(cells: list[str]) -> pa.Array:
    try:
        return pa.array(cells, pa.string())
    except UnicodeEncodeError:  # Passed on as they are, so that the rows at fault can be named.
        return pa.array(map(_bytes, cells), pa.binary())


def _bytes(cell: str) -> bytes:
    return cell.encode(errors="surrogateescape")


def _line_groups(reading: Reading) -> Iterator[Iterable[str]]:
    held = b""
    for chunk in chunks(reading.stream, reading.settings.encoding):
        whole, newline, held = (held + chunk).rpartition(b"\n")
        if len(held) > MAX_LINE_BYTES:
            raise csv.Error(f"a line is longer than {MAX_LINE_BYTES >> 20} MiB")
        yield io.StringIO((whole + newline).decode(errors="surrogateescape"))
    yield [held.decode(errors="surrogateescape")]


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
