"""A release's manifest, and what makes two releases the same: the rows that they hold, however they came to be."""

from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from nearsyn_spark.store.digests import add_digests, digest_rows
from nearsyn_spark.store.files import Readable
from nearsyn_spark.store.tables import SHARDS, WITHOUT_DIGEST, Table, fingerprint, read_batches

# The other export settings shape what is exported, and so belong to the release. These belong to the job.
EXPORT_PATHS = {"files", "allow", "block"}


class Manifest(msgspec.Struct):
    versions: dict[str, str]
    settings: dict[str, Any]
    tables: dict[str, Table]
    corpus: list[str] = []
    synsets: str | None = None
    working: list[str] = []  # NAME/FINGERPRINT of the other tables that the refresh used.
    number: int = 0
    created: str = ""
    action: Literal["refresh", "publish", "rollback"] = "refresh"
    copy_of: int | None = None
    pulled_from: str | None = None
    refusals: list[str] = []  # Why it was not published.
    held_back: bool = False  # It was not published because it repeats a withdrawn release. The gate was not asked.
    same_as: str = ""  # The `contents` of an earlier release that this one repeats.
    # These two are handed on from each manifest to the next.
    withdrawn: list[str] = []  # The `contents` and `identity` of releases that were rolled back.
    export_asked: dict[str, Any] | None = None  # The export settings that refreshes ask for, whatever is rolled back.

    @property
    def content_tables(self) -> dict[str, Table]:
        return {name: table for name, table in self.tables.items() if name not in WITHOUT_DIGEST}

    @property
    def shard_keys(self) -> list[str]:
        """NAME/FINGERPRINT of the shards from which its concordances are read."""
        pieces = self.tables.get("pieces")
        return [f"{SHARDS}/{shard}" for shard in pieces.facts["shards"]] if pieces else []

    @property
    def digest(self) -> str | None:
        """A name for the rows of its tables. Version 0.1 recorded too little for one."""
        digests = {name: table.digest for name, table in self.content_tables.items()}
        return None if None in digests.values() else fingerprint(digests)

    @property
    def contents(self) -> str:
        """A name that releases with the same rows share. For those of version 0.1 it is the name that it gave them."""
        fingerprints = {name: table.fingerprint for name, table in self.tables.items()}
        return self.same_as or self.digest or fingerprint(fingerprints)

    @property
    def export_settings(self) -> dict[str, Any]:
        return {key: value for key, value in self.settings.get("export", {}).items() if key not in EXPORT_PATHS}

    @property
    def identity(self) -> str:
        """A name that releases share if they have the same rows and export them alike."""
        return fingerprint(self.contents, self.export_settings)

    @property
    def names(self) -> set[str]:
        """Each name under which it may have been withdrawn."""
        return {self.identity, self.contents, self.digest or self.contents}

    @property
    def is_published(self) -> bool:
        return not self.refusals

    def with_export_settings(self, export_settings: dict[str, Any]) -> "Manifest":
        """Return a copy that has exactly these export settings, and the same paths."""
        paths = {key: value for key, value in self.settings.get("export", {}).items() if key in EXPORT_PATHS}
        return replace(self, settings={**self.settings, "export": paths | export_settings})


def hold_same_rows(files: Readable, store: str, first: Manifest, second: Manifest) -> bool:
    """Compare two releases. A table that has no digest is read, but only when everything cheaper has agreed."""
    if first.content_tables.keys() != second.content_tables.keys():
        return False
    pairs = [(table, second.tables[name]) for name, table in first.content_tables.items()]
    pairs = [(one, other) for one, other in pairs if one.fingerprint != other.fingerprint]
    if any(one.rows != other.rows for one, other in pairs):
        return False

    def digest(table: Table) -> int:
        if table.digest is not None:
            return table.digest
        return add_digests(map(digest_rows, read_batches(files, store, table)))

    smallest_first = sorted(pairs, key=lambda pair: pair[0].rows)
    return all(digest(one) == digest(other) for one, other in smallest_first)
