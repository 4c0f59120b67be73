"""A folder of numbered records, of which the highest counts. Adding one replaces nothing.

An empty receipt, `000007.committed`, follows each record, `000007.json`. So a record that cannot be read is known
for what it is: with a receipt it has been damaged, and without one its writer was killed and it never counted.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar, cast

from nearsyn_spark.errors import Damaged
from nearsyn_spark.store.files import Files, Readable
from nearsyn_spark.store.records import Incomplete, read_json, read_record, write_flag, write_json

T = TypeVar("T")
NAME = re.compile(r"/(\d{6,})\.(json|committed)$")
# The receipt with this number has no record. It says that receipts are kept here, as version 0.1 did not.
OPENING = 0


class Listing(NamedTuple):
    records: set[int]
    receipts: set[int]

    @property
    def numbers(self) -> list[int]:
        """Every number that has been used, the highest first."""
        return sorted((self.records | self.receipts) - {OPENING}, reverse=True)


@dataclass(frozen=True)
class Journal(Generic[T]):
    files: Readable  # To write or delete, they must be `Files`.
    folder: str
    kind: type[T]
    advice: str = "delete {}"  # What to do about a damaged record that has no backup. Its files go in the braces.
    _whole: dict[int, T] = field(default_factory=dict)  # A record never changes, so it is read only once.

    def path(self, number: int, suffix: str = "json") -> str:
        return f"{self.folder}/{number:06}.{suffix}"

    def _list(self) -> Listing:
        listing = Listing(set(), set())
        for entry in self.files.list(self.folder):
            if name := NAME.search(entry.path):
                numbers = listing.records if name[2] == "json" else listing.receipts
                numbers.add(int(name[1]))
        return listing

    def numbers(self) -> list[int]:
        """List the numbers in use, the highest first, whether or not their records are whole."""
        return self._list().numbers

    def next_number(self) -> int:
        return max(self.numbers(), default=0) + 1

    def read(self, number: int) -> T | None:
        """Read one record, or return None if it was never committed. Raise Damaged if it was, and is not whole."""
        record = self._read(number, self._list())
        if isinstance(record, Damaged):
            raise record
        return record

    def history(self) -> Iterator[T | Damaged]:
        """Yield the records, the newest first. In place of a damaged one comes the error that names it."""
        listing = self._list()
        for number in listing.numbers:
            record = self._read(number, listing)
            if record is not None:
                yield record

    def latest(self) -> T | None:
        """Read the record that counts, if there is one. Raise Damaged rather than take an older one for it."""
        record = next(self.history(), None)
        if isinstance(record, Damaged):
            raise record
        return record

    def _read(self, number: int, listing: Listing) -> T | Damaged | None:
        if number in self._whole and number in listing.records:
            return self._whole[number]
        path = self.path(number)
        try:
            record = read_record(self.files, path, self.kind)
            if record is None and number != OPENING and number in listing.receipts and number in self._list().receipts:
                # The second listing shows that retention has not just deleted it.
                raise Damaged(f"{path} is missing")
        except Damaged as damage:
            # A writer that is at work now has made the opening receipt, though perhaps since the listing.
            is_uncommitted = number not in listing.receipts and (listing.receipts or self._list().receipts)
            if isinstance(damage, Incomplete) and is_uncommitted:
                return None
            return Damaged(f"{damage}. Restore it from a backup, or {self.advice.format(self.path(number, '*'))}")
        if record is not None:
            self._whole[number] = record
        return record

    def write(self, number: int, record: T) -> None:
        """Add a record, or raise FileExistsError if another writer has taken the number."""
        self._whole.pop(number, None)  # The user may have deleted an earlier record of this number.
        listing = self._list()
        for earlier in listing.records - listing.receipts:
            if not listing.receipts or read_json(self.files, self.path(earlier), self.kind) is not None:
                self._write_receipt(earlier)
        if not listing.receipts:
            self._write_receipt(OPENING)
        write_json(cast(Files, self.files), self.path(number), record)
        with suppress(OSError):  # The record already counts, and the next writer adds a receipt that is lacking.
            self._write_receipt(number)

    def append(self, record: T) -> None:
        self.write(self.next_number(), record)

    def _write_receipt(self, number: int) -> None:
        with suppress(FileExistsError):
            write_flag(cast(Files, self.files), self.path(number, "committed"))

    def delete(self, numbers: Iterable[int]) -> None:
        files = cast(Files, self.files)
        for number in numbers:
            files.delete(self.path(number, "committed"))  # First, so that the record never looks lost.
            files.delete(self.path(number))
