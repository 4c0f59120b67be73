"""Telling whether the tables that a refresh has built repeat those of a release that the store keeps."""

import posixpath
from contextlib import suppress
from typing import Any

import msgspec
from msgspec.structs import replace

from nearsyn_spark.errors import Damaged
from nearsyn_spark.settings import Settings, flattened
from nearsyn_spark.store.manifests import Manifest, hold_same_rows
from nearsyn_spark.store.releases import Releases
from nearsyn_spark.store.tables import read_table

# These sections of the settings have no bearing on any table's rows.
OPERATIONAL = ("export.", "gate.", "engine.", "refresh.keep", "refresh.lock_seconds")


def set_aside(releases: Releases, current: Manifest) -> set[str]:
    """Name the rows that no refresh may publish: those rolled back, and the latest if the user published others."""
    names = set(releases.withdrawn)
    latest = releases.latest_refresh
    if latest and latest.is_published:
        names.add(latest.contents)
    return names - current.names


def recognise(releases: Releases, built: Manifest, current: Manifest, unwanted: set[str]) -> Manifest:
    """Give `built` the `contents` of the kept release that it repeats, if there is one."""
    manifests = list(releases)
    withdrawn = [manifest for manifest in manifests if manifest.contents in unwanted]
    for earlier in [current, *withdrawn, *manifests]:
        with suppress(Damaged):  # Rows that cannot be read cannot be compared.
            if hold_same_rows(releases.files, releases.store, earlier, built):
                return replace(built, same_as=earlier.contents)
    # Another version may make slightly different rows of the same bad corpus. They are no more wanted.
    latest = releases.latest_refresh
    if latest is None or current.action == "refresh" or latest.contents == current.contents:
        return built  # The corpus has given a good release since anything was withdrawn.
    if is_other_version(latest, built):
        for earlier in withdrawn:
            if _has_same_cause(releases, built, earlier, current):
                return replace(built, same_as=earlier.contents)
    return built


def is_other_version(earlier: Manifest, built: Manifest) -> bool:
    """Tell whether the program or its libraries have changed between two refreshes."""
    shared = earlier.tables.keys() & built.tables.keys()
    has_other_code = any(
        earlier.tables[name].inputs.get("code") != built.tables[name].inputs.get("code") for name in shared
    )
    return has_other_code or earlier.versions != built.versions or earlier.digest is None


def is_made_alike(releases: Releases, earlier: Manifest, built: Manifest) -> bool:
    """Tell whether an earlier manifest still says truly how the built rows were made, but for the files' times."""
    if _text_digest(earlier) != _text_digest(built):
        return False
    if _fingerprints(earlier) == _fingerprints(built):
        return True
    return (
        not is_other_version(earlier, built)
        and _table_settings(earlier) == _table_settings(built)
        and _files_read(releases, earlier) == _files_read(releases, built)
    )


def _has_same_cause(releases: Releases, built: Manifest, withdrawn: Manifest, current: Manifest) -> bool:
    """Tell whether `built` has a withdrawn release's files, and each setting that set it apart from the current one."""
    current_settings = _table_settings(current)
    built_settings = _table_settings(built)
    for key, value in _table_settings(withdrawn).items():
        if current_settings[key] != value and built_settings[key] != value:
            return False
    try:
        return _names_and_sizes(releases, withdrawn) == _names_and_sizes(releases, built)
    except Damaged:
        return False


def _text_digest(manifest: Manifest) -> int | None:
    pieces = manifest.tables.get("pieces")
    return pieces.facts["text_digest"] if pieces else None


def _fingerprints(manifest: Manifest) -> dict[str, str]:
    return {name: table.fingerprint for name, table in manifest.content_tables.items()}


def _table_settings(manifest: Manifest) -> dict[str, Any]:
    """A setting that the manifest lacks was at its default."""
    settings = msgspec.to_builtins(Settings().recorded(manifest.settings))
    return {key: value for key, value in flattened(settings) if not key.startswith(OPERATIONAL)}


def _files_read(releases: Releases, manifest: Manifest) -> list[tuple[str, int]]:
    inputs = read_table(releases.files, releases.store, manifest.tables["inputs"], ["file", "bytes", "read"])
    return sorted((row["file"], row["bytes"]) for row in inputs.to_pylist() if row["read"])


def _names_and_sizes(releases: Releases, manifest: Manifest) -> list[tuple[str, int]]:
    """The corpus may have moved with the upgrade."""
    return sorted((posixpath.basename(path), size) for path, size in _files_read(releases, manifest))
