"""A store's tables as one job sees them: finding those that are whole, and committing new ones.

Workers never write to a table's folder. They write to the job's staging folder, and the driver moves the files of the
attempts that it accepts. So an attempt that Spark ran twice, or that ends late, leaves nothing where readers look.
"""

import logging
import posixpath
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import msgspec

from nearsyn_spark.errors import Damaged, NearsynError, StoreBusy
from nearsyn_spark.store import health, marker
from nearsyn_spark.store.files import Files, Readable
from nearsyn_spark.store.lease import LEASE_SECONDS, Lease, held
from nearsyn_spark.store.records import in_parallel, read_json, read_record, write_json
from nearsyn_spark.store.releases import Releases
from nearsyn_spark.store.scratch import Scratch, scratch_folders
from nearsyn_spark.store.tables import FINGERPRINT_DIGITS, RECORD, Table, stored_table

log = logging.getLogger("nearsyn")
STAGED_RECORD = ".table.json"
FINGERPRINT = re.compile(rf"[0-9a-f]{{{FINGERPRINT_DIGITS}}}")


def stage_record(files: Files, staging: str, table: Table) -> None:
    """Say, from a worker, that a whole table lies in the staging folder."""
    write_json(files, f"{staging}/{uuid.uuid4().hex}{STAGED_RECORD}", table)


def list_fingerprints(files: Readable, store: str, name: str) -> list[str]:
    """List the fingerprints that have a folder under this name, whether or not their tables are complete."""
    folders = (posixpath.basename(entry.path) for entry in files.list(f"{store}/tables/{name}") if entry.is_folder)
    return [folder for folder in folders if FINGERPRINT.fullmatch(folder)]


def list_tables(files: Readable, store: str) -> list[str]:
    """List NAME/FINGERPRINT for every table's folder."""
    names = [posixpath.basename(entry.path) for entry in files.list(f"{store}/tables") if entry.is_folder]
    listings = in_parallel(lambda name: list_fingerprints(files, store, name), names)
    return [f"{name}/{fingerprint}" for name, listing in zip(names, listings, strict=True) for fingerprint in listing]


class Catalog:
    def __init__(self, files: Files, path: str) -> None:
        marker.check_usable(files, path)
        self.files = files
        self.path = path
        self.releases = Releases(files, path)
        self.scratch = Scratch.of_new_job(files, path)
        self.lease: Lease | None = None
        # These hold tables by NAME/FINGERPRINT.
        self.used: set[str] = set()
        self.damaged: set[str] = set()
        self._suspects: set[str] = set()
        self._whole: dict[str, Table] = {}

    @contextmanager
    def locked(self, seconds: float = LEASE_SECONDS) -> Iterator[Lease]:
        """Make the store if it is new, hold its lock, and clear up after any job that was killed."""
        marker.create_store(self.files, self.path)
        with held(self.files, self.path, seconds) as lease:
            self.lease = lease
            self.releases = Releases(self.files, self.path)  # Nothing that was read without the lock is relied on.
            self._whole.clear()
            self.damaged.clear()
            try:
                self._adopt_staged_tables()
                yield lease
            except Damaged as damage:
                self.distrust(damage)
                raise
            finally:
                self.lease = None

    def use(self, table: Table) -> Table:
        """Note that this job needs the table, so that retention keeps it."""
        self.used.add(table.key)
        return table

    def folders(self, named: dict[str, Table]) -> dict[str, str]:
        return {name: table.folder(self.path) for name, table in named.items()}

    def find(self, name: str, fingerprint: str) -> Table | None:
        """Return a table if it is complete and not damaged. A damaged one is named in the log."""
        key = f"{name}/{fingerprint}"
        if key not in self._whole and key not in self.damaged:
            for damage in self._examine(key):
                self.damaged.add(key)
                log.warning("%s; its table will be made again if it is needed", damage)
        return self._whole.get(key)

    def _examine(self, key: str) -> list[Damaged]:
        """Name what is wrong with a table. If it exists and nothing is, remember it as whole."""
        try:
            table = read_record(self.files, f"{self.path}/tables/{key}/{RECORD}", Table)
        except Damaged as damage:
            return [damage]
        if table is None:
            return []
        check = health.check_before_use if self.lease else health.find_damage
        damages = check(self.files, self.path, table, read_all=key in self._suspects)
        if not damages:
            self._whole[key] = table
        return damages

    def finished(self, name: str) -> list[Table]:
        """Return every table of this name that is complete and not damaged, whatever its fingerprint."""
        fingerprints = list_fingerprints(self.files, self.path, name)
        tables = in_parallel(lambda fingerprint: self.find(name, fingerprint), fingerprints)
        return [table for table in tables if table]

    def distrust(self, damage: Damaged) -> bool:
        """Have `find` read the whole table that an error names. Tell whether that is news, and so worth another try."""
        key = health.damaged_table(damage)
        if key is None or key in self._suspects:
            return False
        self._suspects.add(key)
        self._whole.pop(key, None)
        self.used.discard(key)
        if table := stored_table(self.files, self.path, key):
            health.mark_suspect(self.files, self.path, table)
        return True

    def commit(self, table: Table, staging: str) -> Table:
        """Move a table's parts from a staging folder to its final one, and write the record that makes it exist."""
        if self.lease:
            self.lease.confirm()
        folder = table.folder(self.path)
        self.files.delete(folder)  # It may hold a damaged table, or half of one.

        def move(file: str) -> None:
            try:
                self.files.move(f"{staging}/{file}", f"{folder}/{file}")
            except FileNotFoundError:
                raise NearsynError(
                    f"{staging}/{file} was written by a worker, but is not there: on a cluster, the store must "
                    "be on a file system that the driver and all workers share"
                ) from None

        in_parallel(move, [part.file for part in table.parts])
        table.facts = msgspec.json.decode(msgspec.json.encode(table.facts))  # As a later job will read them.
        try:
            write_json(self.files, f"{folder}/{RECORD}", table)
        except FileExistsError:  # The folder now holds another job's table.
            for part in table.parts:
                self.files.delete(table.path(self.path, part))
            raise StoreBusy(f"this job's lock on {self.path} ran out, and another job has taken it") from None
        self.damaged.discard(table.key)
        self._whole[table.key] = table
        return table

    def clear_scratch(self) -> None:
        """Delete this job's working files. If a late attempt is still writing there, the next job does."""
        with suppress(OSError):
            self.files.delete(self.scratch.folder)

    def take_staged(self, staging: str) -> list[Table]:
        """Return the tables that workers have finished in a staging folder since the last call, each once."""
        entries = self.files.list(staging)
        names = {posixpath.basename(entry.path) for entry in entries}

        def take(path: str) -> Table | None:
            table = read_json(self.files, path, Table)
            if table is None or not all(part.file in names for part in table.parts):
                return None
            self.files.delete(path)
            return table

        tables = in_parallel(take, [entry.path for entry in entries if entry.path.endswith(STAGED_RECORD)])
        return list({table.key: table for table in tables if table}.values())

    def _adopt_staged_tables(self) -> None:
        """Commit what a killed job's workers had finished, and delete the rest of its working files."""
        for staging in scratch_folders(self.files, self.path):
            for table in self.take_staged(staging):
                if not stored_table(self.files, self.path, table.key):
                    self.commit(table, staging)
            with suppress(OSError):  # Its workers may have outlived it.
                self.files.delete(staging)
        self._whole.clear()  # Another job's files are checked like any others.
