"""Many tables from one pass, such as the shards of a scan: each is staged by a worker and committed at once."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from msgspec.structs import replace

from nearsyn_spark.errors import NearsynError
from nearsyn_spark.store.catalog import Catalog, stage_record
from nearsyn_spark.store.files import Files
from nearsyn_spark.store.parts import Part, read_footer
from nearsyn_spark.store.records import in_parallel
from nearsyn_spark.store.tables import Table

T = TypeVar("T")
Facts = dict[str, Any]
Written = tuple[list[Part], Facts]
SECONDS_BETWEEN_COMMITS = 1.0  # How often the driver looks for tables that workers have finished.


def stage_table(
    files: Files, staging: str, name: str, write: Callable[[T, str], Written], task: tuple[str, T]
) -> Table:
    """Write one table and its record to the staging folder, in a worker."""
    fingerprint, job = task
    parts, facts = write(job, staging)
    for part in parts:
        footer = read_footer(files, f"{staging}/{part.file}")
        part.size = footer.file_size
        part.checksum = footer.checksum
    table = Table(name, fingerprint, parts, 0.0, facts)
    stage_record(files, staging, table)
    return table


class Committer:
    """Commits the first attempt at each table to finish, while the other tasks still run."""

    def __init__(self, store: Catalog, staging: str, name: str, fingerprints: Sequence[str]) -> None:
        self.committed: dict[str, Table] = {}
        self._store = store
        self._staging = staging
        # A late attempt from an earlier pass may finish in the same folder.
        self._wanted = {f"{name}/{fingerprint}" for fingerprint in fingerprints}
        self._last_commit = time.monotonic()

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Commit in the background. If the block fails, what was finished by then is still committed."""
        ended = threading.Event()

        def watch() -> None:
            while not ended.wait(SECONDS_BETWEEN_COMMITS):
                self.commit(self._store.take_staged(self._staging))

        with ThreadPoolExecutor(1) as background:
            watcher = background.submit(watch)
            try:
                yield
            except BaseException:
                ended.set()
                if not watcher.exception():
                    with suppress(OSError, NearsynError):  # The first failure is the one to report.
                        self.commit(self._store.take_staged(self._staging))
                raise
            ended.set()
            watcher.result()

    def commit(self, finished: list[Table]) -> None:
        """Commit those of the staged tables that this pass asked for, unless an earlier attempt has been."""
        new = [table for table in finished if table.key in self._wanted and table.fingerprint not in self.committed]
        if not new:
            return
        # The time is divided among the tables, so that theirs add up to that of the whole pass.
        now = time.monotonic()
        seconds = round((now - self._last_commit) / len(new), 2)
        self._last_commit = now
        timed = [replace(staged, seconds=seconds) for staged in new]
        for table in in_parallel(lambda staged: self._store.commit(staged, self._staging), timed):
            self.committed[table.fingerprint] = self._store.use(table)
