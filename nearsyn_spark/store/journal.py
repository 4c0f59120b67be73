"""A folder of numbered JSON records, of which the highest counts. Adding one replaces nothing."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from nearsyn_spark.store.tables import read_json, write_json

T = TypeVar("T")


@dataclass(frozen=True)
class Journal(Generic[T]):
    files: Any  # Readable will do for reading.
    folder: str
    kind: type[T]

    def _path(self, number: int) -> str:
        return f"{self.folder}/{number:06}.json"

    def numbers(self) -> list[int]:
        """The highest first, whether or not their records are whole."""
        names = (re.search(r"/(\d{6,})\.json$", entry.path) for entry in self.files.list(self.folder))
        return sorted((int(name[1]) for name in names if name), reverse=True)

    def next_number(self) -> int:
        return max(self.numbers(), default=0) + 1

    def read(self, number: int) -> T | None:
        return read_json(self.files, self._path(number), self.kind)

    def newest_first(self) -> Iterator[T]:
        return filter(None, map(self.read, self.numbers()))

    def write(self, number: int, record: T) -> None:
        """Raises FileExistsError if another writer took the number."""
        write_json(self.files, self._path(number), record)

    def delete(self, *numbers: int) -> None:
        for number in numbers:
            self.files.delete(self._path(number))
