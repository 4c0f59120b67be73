"""Releases: small numbered manifests that name tables. The highest that was not refused is current."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal

from msgspec.structs import replace

from nearsyn_spark.errors import Damaged, InputError, StoreBusy, UsageError
from nearsyn_spark.store import health, marker
from nearsyn_spark.store.files import Readable, missing_path
from nearsyn_spark.store.journal import Journal
from nearsyn_spark.store.manifests import Manifest
from nearsyn_spark.store.records import in_parallel, now
from nearsyn_spark.store.tables import stored_table

if TYPE_CHECKING:
    from nearsyn_spark.store.lease import Lease

__all__ = ["Manifest", "Releases"]
WITHDRAWN_REMEMBERED = 300  # A rollback adds up to three names, so this is at least a hundred rollbacks.
ADVICE = "choose the current release with `nearsyn publish N`, or else delete {}"


class Releases:
    def __init__(self, files: Readable, store: str) -> None:
        self.files = files
        self.store = store
        self.journal = Journal(files, f"{store}/releases", Manifest, ADVICE)

    def __iter__(self) -> Iterator[Manifest]:
        """Yield the manifests that are whole, the newest first, refused ones included."""
        return (manifest for manifest in self.journal.history() if not isinstance(manifest, Damaged))

    @property
    def current(self) -> Manifest | None:
        """The current release. If a damaged manifest may have been it, that is an error."""
        for manifest in self.journal.history():
            if isinstance(manifest, Damaged):
                raise manifest
            if manifest.is_published:
                return manifest
        return None

    @property
    def withdrawn(self) -> list[str]:
        newest = next(iter(self), None)
        return newest.withdrawn if newest else []

    @property
    def latest_refresh(self) -> Manifest | None:
        """What the latest refresh to record anything made, whether or not it was published."""
        return next((manifest for manifest in self if manifest.action == "refresh"), None)

    @property
    def export_asked(self) -> dict[str, Any] | None:
        """The export settings that were last asked for by a refresh that the gate did not refuse."""
        for manifest in self:
            if manifest.is_published and manifest.export_asked is not None:
                return manifest.export_asked
            if manifest.is_published and manifest.action == "refresh":
                return manifest.export_settings
        return None

    def check_store(self) -> None:
        if marker.is_store(self.files, self.store):
            return
        if self.files.list(self.store):
            raise InputError(f"{self.store} is not a store, and so has no release")
        raise missing_path(self.files, self.store)

    def check_current(self) -> None:
        """Raise Damaged if a damaged manifest hides which release is current."""
        _ = self.current

    def get(self, number: int | None = None) -> Manifest:
        """Return the release of that number, or the current one."""
        self.check_store()
        manifest = self.current if number is None else self.journal.read(number)
        if manifest:
            return manifest if number is None else self.as_stored(manifest)
        kept = [str(manifest.number) for manifest in self]
        if not kept:
            raise InputError(f"{self.store} has no release yet: `nearsyn refresh` publishes one")
        if number is None:
            raise InputError(f"{self.store} has no release yet: the quality gate refused release {kept[0]}")
        raise UsageError(f"{self.store} has no release {number}: it keeps {', '.join(kept)}")

    def as_stored(self, manifest: Manifest) -> Manifest:
        """Bring a manifest up to date: one of its tables may have been damaged since, and made again in other files."""
        tables = in_parallel(
            lambda table: stored_table(self.files, self.store, table.key) or table, manifest.tables.values()
        )
        updated = replace(manifest, tables=dict(zip(manifest.tables, tables, strict=True)))
        return updated if updated.contents == manifest.contents else replace(updated, same_as=manifest.contents)

    def before(self, manifest: Manifest) -> Manifest | None:
        """Return the latest release that was published before this one and differs from it."""
        for earlier in self:
            if earlier.number < manifest.number and earlier.is_published and earlier.identity != manifest.identity:
                return self.as_stored(earlier)
        return None

    def append(self, manifest: Manifest, lease: "Lease", least_number: int = 0) -> Manifest:
        manifest = replace(
            manifest,
            number=max(self.journal.next_number(), least_number),
            created=now(),
            withdrawn=manifest.withdrawn[-WITHDRAWN_REMEMBERED:],
        )
        lease.renew()
        try:
            self.journal.write(manifest.number, manifest)
        except FileExistsError:
            raise StoreBusy(f"another job has just written release {manifest.number} of {self.store}") from None
        return manifest

    def publish(self, number: int | None, lease: "Lease") -> Manifest:
        """Make a release current, whatever the gate said of it. By default, that of the latest refresh."""
        if number is None:
            self.journal.latest()  # If it is damaged, the user must say which release is meant.
            latest = self.latest_refresh
            number = latest.number if latest else None
        return self._restore(self.get(number), "publish", lease)

    def rollback(self, number: int | None, lease: "Lease") -> Manifest:
        """Withdraw the current release. By default, for the latest that was published and not itself withdrawn."""
        target = self.get(self._previous_number() if number is None else number)
        if not target.is_published:
            raise UsageError(f"release {number} was refused by the quality gate: `nearsyn publish {number}` overrides")
        return self._restore(target, "rollback", lease)

    def _previous_number(self) -> int:
        current = self.get()
        unwanted = {current.identity, *self.withdrawn}
        for manifest in self.journal.history():
            if isinstance(manifest, Damaged):
                raise manifest
            if manifest.is_published and not manifest.names & unwanted:
                return manifest.number
        raise UsageError(
            f"{self.store} keeps no release from before release {current.number}, but for any that were "
            "withdrawn or refused"
        )

    def _restore(self, target: Manifest, action: Literal["publish", "rollback"], lease: "Lease") -> Manifest:
        try:
            current = self.current
        except Damaged:  # Naming a release is the way out.
            current = None
        if current and current.identity == target.identity and current.tables == target.tables:
            return current
        self._check_tables(target)
        withdrawn = self.withdrawn
        if current and action == "rollback":
            withdrawn = [*withdrawn, *sorted(current.names - set(withdrawn))]
        copy = replace(
            target,
            action=action,
            copy_of=target.copy_of or target.number,
            refusals=[],
            held_back=False,
            withdrawn=[name for name in withdrawn if name not in target.names],
            export_asked=self.export_asked if target.is_published else target.export_settings,
        )
        return self.append(copy, lease)

    def _check_tables(self, manifest: Manifest) -> None:
        for table in manifest.tables.values():
            if damages := health.find_damage(self.files, self.store, table):
                raise Damaged(f"{damages[0]}, so release {manifest.number} has lost its table {table.name}")
