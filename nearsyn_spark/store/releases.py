"""Releases: small numbered manifests that name tables. The highest complete one is current."""

import logging
import re
from datetime import UTC, datetime
from importlib import metadata
from typing import Any

import msgspec

from nearsyn_spark import __version__
from nearsyn_spark.engine.files import Files, Readable
from nearsyn_spark.errors import InputError
from nearsyn_spark.store.tables import Table, read_json, write_json

log = logging.getLogger("nearsyn")
FORMAT_VERSION = 1
MARKER = "store.json"


class Manifest(msgspec.Struct):
    number: int
    created: str
    versions: dict[str, str]
    settings: dict[str, Any]
    tables: dict[str, Table]


def check_format(files: Readable, store: str) -> bool:
    """Whether there is a store here. One that this version cannot read is refused."""
    marker = read_json(files, f"{store}/{MARKER}", dict[str, int])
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


def _numbers(files: Readable, store: str) -> list[int]:
    names = (re.search(r"/(\d+)\.json$", entry.path) for entry in files.list(f"{store}/releases"))
    return sorted((int(name[1]) for name in names if name), reverse=True)


def _path(store: str, number: int) -> str:
    return f"{store}/releases/{number:06}.json"


def current_release(files: Readable, store: str) -> Manifest | None:
    manifests = (read_json(files, _path(store, number), Manifest) for number in _numbers(files, store))
    return next(filter(None, manifests), None)


def publish(files: Files, store: str, tables: dict[str, Table], settings: dict[str, Any]) -> Manifest:
    """Make these tables the current release, unless they are already."""
    current = current_release(files, store)
    if current and current.tables == tables:
        log.info("nothing has changed: release %d is still current", current.number)
        return current
    libraries = {name: metadata.version(name) for name in ("numpy", "numba", "pyarrow")}
    manifest = Manifest(
        number=max(_numbers(files, store), default=0) + 1,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        versions={"nearsyn": __version__, **libraries},
        settings=settings,
        tables=tables,
    )
    write_json(files, _path(store, manifest.number), manifest)
    log.info("published release %d", manifest.number)
    return manifest
