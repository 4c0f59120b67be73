"""Copying the current release of a store, for look-ups nearer home."""

import shutil

import msgspec

from nearsyn_spark.errors import UsageError
from nearsyn_spark.store import curation, lease, retention
from nearsyn_spark.store.files import Files, Readable
from nearsyn_spark.store.releases import MARKER, Manifest, Releases, check_format, create_store
from nearsyn_spark.store.tables import RECORD, Table, read_json, write_json

# The one before stays for programs that still have it open.
COPIES_KEPT = 2


def pull(source: Readable, store: str, manifest: Manifest, files: Files, output: str) -> Manifest:
    """Only tables that the copy lacks are read. Killed at any point, it leaves the copy's current release whole."""
    names = {entry.path.rpartition("/")[2] for entry in files.list(output)} - {"lock", MARKER}
    if output == store or files.list(f"{output}/tables/formats") or (names and not check_format(files, output)):
        raise UsageError(f"{output} is neither empty nor an earlier copy: name a new folder")
    if (earlier := Releases(files, output).current) and earlier.pulled_from != store:
        raise UsageError(f"{output} is a copy of another store, {earlier.pulled_from}: name a new folder")
    with lease.held(files, output) as held:
        create_store(files, output)
        for table in manifest.tables.values():
            folder = table.folder(output)
            if read_json(files, f"{folder}/{RECORD}", Table) != table:
                files.delete(folder)
                for part in table.parts:
                    with (
                        source.open(f"{table.folder(store)}/{part.file}") as theirs,
                        files.create(f"{folder}/{part.file}") as ours,
                    ):
                        shutil.copyfileobj(theirs, ours, 8 << 20)
                write_json(files, f"{folder}/{RECORD}", table)
        curation.save(files, output, curation.saved(source, store))
        releases = Releases(files, output)
        if not (current := releases.current) or current.tables != manifest.tables:
            current = releases.append(
                msgspec.structs.replace(manifest, pulled_from=store), held, least_number=manifest.number
            )
        retention.prune(files, output, COPIES_KEPT, [], held)
    return current
