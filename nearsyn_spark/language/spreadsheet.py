"""CSV in which a word stays a word when a spreadsheet opens it."""

import codecs
from collections.abc import Iterable, Sequence
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

# What a spreadsheet would take for a formula, a number, a date or a truth value.
NOT_TEXT = r"(?i)^(\PL|(true|false)$|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-/. ]*\d)"
TEXT_MARK = "'"


def write_spreadsheet(
    stream: BinaryIO, schema: pa.Schema, batches: Iterable[pa.Table], word_columns: Sequence[str]
) -> None:
    stream.write(codecs.BOM_UTF8)  # Without it, Excel assumes a legacy encoding.
    with csv.CSVWriter(stream, schema) as writer:
        for rows in batches:
            for name in word_columns:
                rows = rows.set_column(schema.get_field_index(name), name, _mark_as_text(rows[name]))
            writer.write_table(rows)


def write_table_as_spreadsheet(stream: BinaryIO, table: pa.Table) -> None:
    """Write a table in which any text, the header's too, may have come from a user."""
    names = _mark_as_text(pa.chunked_array([table.column_names], pa.string())).to_pylist()
    marked = pa.table([_mark_if_text(column) for column in table.columns], names)
    write_spreadsheet(stream, marked.schema, [marked], word_columns=[])


def _mark_if_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    return _mark_as_text(column) if pa.types.is_string(column.type) else column


def _mark_as_text(words: pa.ChunkedArray) -> pa.ChunkedArray:
    marked = pc.binary_join_element_wise(TEXT_MARK, words, "")
    return pc.if_else(pc.match_substring_regex(words, NOT_TEXT), marked, words)
