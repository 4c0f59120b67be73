"""What every export format works with."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import BinaryIO

from nearsyn_spark.errors import Refused
from nearsyn_spark.release.export.pairs import PairSelection
from nearsyn_spark.settings.sections import ExportSettings
from nearsyn_spark.stages.query import ReleaseTables
from nearsyn_spark.store.curation import Curation
from nearsyn_spark.store.files import Files


class EmptyExport(Refused):
    """An export with nothing in it would have replaced a file that may be in use."""

    def __init__(self, path: str) -> None:
        self.reason = f"the export {path} would be empty, and the file there is not"
        super().__init__(f"{self.reason}, so it was left as it is: delete it if an empty one is meant")


@dataclass
class Export:
    """One release on its way to one file."""

    tables: ReleaseTables
    files: Files
    path: str
    lists: Curation
    may_be_empty: bool = False
    is_rehearsal: bool = False  # Nothing is written.

    entries: int = 0  # the rules, words or rows so far
    left_out: dict[str, str] = field(default_factory=dict)  # each word that was left out, and why
    selection: PairSelection | None = None  # of a search export, whose open pairs go to the review file
    warnings: list[str] = field(default_factory=list)
    written: list[str] = field(default_factory=list)

    @property
    def settings(self) -> ExportSettings:
        return self.tables.settings.export

    @contextmanager
    def output(self, path: str | None = None) -> Iterator[BinaryIO]:
        """A stream that replaces the file when the block ends, unless there were no entries and the file has some."""
        path = path or self.path
        with nullcontext(io.BytesIO()) if self.is_rehearsal else self.files.replace(path) as stream:
            yield stream
            if not self.entries and not self.may_be_empty and self._present_size(path) > stream.tell():
                raise EmptyExport(path)
        self.written.append(path)

    def _present_size(self, path: str) -> int:
        return sum(entry.size for entry in self.files.match(path) if entry.path == path and not entry.is_folder)
