"""What every export format works with."""

import codecs
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from nearsyn_spark.settings.sections import ExportSettings
from nearsyn_spark.stages.query import ReleaseTables
from nearsyn_spark.store.curation import Curation
from nearsyn_spark.store.files import Files

# What a spreadsheet would take for a formula, a number, a date or a truth value.
NOT_TEXT = r"(?i)^(\PL|(true|false)$|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-/. ]*\d)"


@dataclass
class Export:
    tables: ReleaseTables
    files: Files
    path: str
    settings: ExportSettings
    lists: Curation
    left: dict[str, str] = field(default_factory=dict)  # each word that was left out, and why
    written: list[str] = field(default_factory=list)

    @contextmanager
    def output(self, path: str | None = None) -> Iterator[BinaryIO]:
        with self.files.replace(path or self.path) as stream:
            yield stream
        self.written.append(path or self.path)

    def keeps(self, word: str, reason_not_to: str | None) -> bool:
        if reason_not_to:
            self.left[word] = reason_not_to
        return not reason_not_to


def write_csv(stream: BinaryIO, schema: pa.Schema, batches: Iterable[pa.Table], words: Sequence[str]) -> None:
    """For spreadsheets: the columns `words` are marked as text where they must be, and a BOM marks UTF-8."""
    stream.write(codecs.BOM_UTF8)
    with csv.CSVWriter(stream, schema) as writer:
        for rows in batches:
            for name in words:
                marked = pc.binary_join_element_wise("'", rows[name], "")
                safe = pc.if_else(pc.match_substring_regex(rows[name], NOT_TEXT), marked, rows[name])
                rows = rows.set_column(schema.get_field_index(name), name, safe)
            writer.write_table(rows)
