"""Releases: small numbered manifests that name tables. The highest whole one that was not refused is current."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from nearsyn_spark.errors import InputError, StoreBusy, UsageError
from nearsyn_spark.store.files import Files, Readable, missing_path
from nearsyn_spark.store.journal import Journal
from nearsyn_spark.store.lease import Lease
from nearsyn_spark.store.tables import RECORD, Table, fingerprint, read_json, write_json

FORMAT_VERSION = 1
MARKER = "store.json"
WITHDRAWN_REMEMBERED = 100


class Manifest(msgspec.Struct):
    versions: dict[str, str]
    settings: dict[str, Any]
    tables: dict[str, Table]
    corpus: list[str] = []
    synsets: str | None = None
    working: list[str] = []  # NAME/FINGERPRINT of the other tables that the refresh used
    number: int = 0
    created: str = ""
    action: Literal["refresh", "publish", "rollback"] = "refresh"
    copy_of: int | None = None
    pulled_from: str | None = None
    refusals: list[str] = []  # the quality gate's reasons
    withdrawn: list[str] = []  # the identities of releases that were rolled back

    @property
    def identity(self) -> str:
        return fingerprint({name: table.fingerprint for name, table in self.tables.items()})


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def check_format(files: Readable, store: str) -> bool:
    """Whether there is a store here. One that this version cannot read is refused."""
    marker = read_json(files, f"{store}/{MARKER}", dict[str, Any])
    if marker and marker["format"] > FORMAT_VERSION:
        raise InputError(
            f"the store {store} has format {marker['format']}, and this version of nearsyn reads only "
            f"up to {FORMAT_VERSION}: upgrade nearsyn"
        )
    return marker is not None


def create_store(files: Files, store: str) -> None:
    if not check_format(files, store):
        files.delete(f"{store}/{MARKER}")
        write_json(files, f"{store}/{MARKER}", {"format": FORMAT_VERSION})


class Releases:
    def __init__(self, files: Readable, store: str) -> None:
        self.files, self.store, self.journal = files, store, Journal(files, f"{store}/releases", Manifest)

    def __iter__(self) -> Iterator[Manifest]:
        """The newest first, refused ones included."""
        return self.journal.newest_first()

    @property
    def current(self) -> Manifest | None:
        return next((manifest for manifest in self if not manifest.refusals), None)

    def get(self, number: int | None = None) -> Manifest:
        """The release of that number, or the current one."""
        if not check_format(self.files, self.store) and not self.files.list(self.store):
            raise missing_path(self.files, self.store)
        if manifest := self.current if number is None else self.journal.read(number):
            return manifest
        if not (kept := [str(manifest.number) for manifest in self]):
            raise InputError(f"{self.store} has no release yet: `nearsyn refresh` publishes one")
        if number is None:
            raise InputError(f"{self.store} has no release yet: the quality gate refused release {kept[0]}")
        raise UsageError(f"{self.store} has no release {number}: it keeps {', '.join(kept)}")

    def before(self, manifest: Manifest) -> Manifest | None:
        """The latest release with other tables that was published before this one."""
        earlier = (own for own in self if own.number < manifest.number and not own.refusals)
        return next((own for own in earlier if own.identity != manifest.identity), None)

    def append(self, manifest: Manifest, lease: Lease, least_number: int = 0) -> Manifest:
        manifest = replace(manifest, number=max(self.journal.next_number(), least_number), created=now())
        lease.renew()
        try:
            self.journal.write(manifest.number, manifest)
        except FileExistsError:
            raise StoreBusy(f"another job has just written release {manifest.number} of {self.store}") from None
        return manifest

    def publish(self, number: int | None, lease: Lease) -> Manifest:
        """Make a release current, whatever the gate said of it. By default, that of the latest refresh."""
        latest = next((manifest.number for manifest in self if manifest.action == "refresh"), None)
        return self._restore(self.get(latest if number is None else number), "publish", lease)

    def rollback(self, number: int | None, lease: Lease) -> Manifest:
        """Withdraw the current release. By default, for the latest that was published and not itself withdrawn."""
        current = self.get()
        if number is None:
            gone = {current.identity, *current.withdrawn}
            number = next((own.number for own in self if not own.refusals and own.identity not in gone), None)
        if number is None:
            raise UsageError(
                f"{self.store} keeps no release from before release {current.number}, but for any that were "
                "withdrawn or refused"
            )
        if (target := self.get(number)).refusals:
            raise UsageError(f"release {number} was refused by the quality gate: `nearsyn publish {number}` overrides")
        return self._restore(target, "rollback", lease)

    def _as_stored(self, table: Table, number: int) -> Table:
        """Someone may have deleted it, and a job may have made it again in other files."""
        if not (stored := read_json(self.files, f"{table.folder(self.store)}/{RECORD}", Table)):
            raise InputError(f"release {number} has lost its table {table.folder(self.store)}")
        return stored

    def _restore(self, target: Manifest, action: Literal["publish", "rollback"], lease: Lease) -> Manifest:
        current = self.current
        if current and current.identity == target.identity:
            return current
        withdrawn = [*current.withdrawn, *[current.identity] * (action == "rollback")] if current else []
        withdrawn = [own for own in withdrawn if own != target.identity][-WITHDRAWN_REMEMBERED:]
        tables = {name: self._as_stored(table, target.number) for name, table in target.tables.items()}
        copy = replace(
            target,
            action=action,
            copy_of=target.copy_of or target.number,
            tables=tables,
            refusals=[],
            withdrawn=withdrawn,
        )
        return self.append(copy, lease)
