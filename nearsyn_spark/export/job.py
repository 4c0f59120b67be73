"""What every export format works with."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, BinaryIO

from nearsyn_spark.engine.files import Files
from nearsyn_spark.lookup.tables import Tables
from nearsyn_spark.settings import ExportSettings
from nearsyn_spark.store.curation import Curation


@dataclass
class Export:
    tables: Tables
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


def write_csv(stream: BinaryIO, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """With a BOM, without which Excel takes UTF-8 for its local code page."""
    text = io.TextIOWrapper(stream, "utf-8-sig", newline="")
    writer = csv.writer(text)
    writer.writerow(header)
    writer.writerows(rows)
    text.detach()
