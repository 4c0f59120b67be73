"""Deleting old releases, and the tables that nothing needs any more."""

import logging
import re
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from nearsyn_spark.store.files import Files
from nearsyn_spark.store.lease import Lease
from nearsyn_spark.store.releases import Manifest, Releases
from nearsyn_spark.store.runs import outcomes
from nearsyn_spark.store.tables import RECORD, write_json

log = logging.getLogger("nearsyn")
PIN_SECONDS = 24 * 3600


def pin(files: Any, store: str, number: int) -> str:
    """Keeps a release for a day, for a job that reads it without the lock. Gives the file to delete when done."""
    path = f"{store}/pins/{number}-until-{int(time.time()) + PIN_SECONDS}-{uuid.uuid4().hex[:8]}.json"
    with suppress(OSError, AttributeError):  # A reader need not be able to write.
        write_json(files, path, {})
    return path


@contextmanager
def pinned(files: Any, store: str, number: int) -> Iterator[None]:
    path = pin(files, store, number)
    try:
        yield
    finally:
        with suppress(OSError, AttributeError):
            files.delete(path)


def _pinned_numbers(files: Files, store: str) -> Iterator[int]:
    for entry in files.list(f"{store}/pins"):
        if found := re.search(r"/(\d+)-until-(\d+)-\w+\.json$", entry.path):
            if int(found[2]) > time.time():
                yield int(found[1])
            else:
                files.delete(entry.path)


def _name(folder: str) -> str:
    """NAME/FINGERPRINT"""
    return "/".join(folder.split("/")[-2:])


def prune(files: Files, store: str, keep: int, in_use: Iterable[str], lease: Lease) -> None:
    """Keeps the last `keep` different releases that were published, the latest refresh's, and pinned ones.
    What other jobs built is kept as long as a release from before them is."""
    releases = Releases(files, store)
    manifests, pins = list(releases), set(_pinned_numbers(files, store))
    by_identity: dict[str, Manifest] = {}
    for manifest in (own for own in manifests if not own.refusals):
        by_identity.setdefault(manifest.identity, manifest)
    published = list(by_identity.values())[:keep]
    latest = [own for own in manifests if own.action == "refresh"][:1]
    wanted = {own.identity for own in published}
    kept = {own.number: own for own in manifests if own.identity in wanted or own.number in pins or own in latest}

    needed, since = set(in_use), published[-1].created if len(published) == keep else ""
    for manifest in kept.values():
        needed.update(manifest.working, (_name(table.folder(store)) for table in manifest.tables.values()))
    for outcome in outcomes(files, store):
        if outcome.job != "refresh" and outcome.finished >= since:
            needed.update(map(_name, outcome.folders.values()))

    lease.renew()
    # The highest number stays, whole or not, so that none is ever used twice.
    releases.journal.delete(*(number for number in releases.journal.numbers()[1:] if number not in kept))
    folders = [
        entry.path for named in files.list(f"{store}/tables") if named.is_folder for entry in files.list(named.path)
    ]
    unneeded = [own for own in folders if re.search(r"/[0-9a-f]{16}$", own) and _name(own) not in needed]
    for folder in unneeded:
        lease.renew()
        files.delete(f"{folder}/{RECORD}")  # First, so that half a table never passes for a whole one.
        files.delete(folder)
    if unneeded:
        log.info("deleted %d tables that no kept release needs", len(unneeded))
