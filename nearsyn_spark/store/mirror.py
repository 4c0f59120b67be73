"""Copying the current release of a store, for look-ups nearer home."""

import shutil

from msgspec.structs import replace

from nearsyn_spark.errors import Damaged, UsageError
from nearsyn_spark.store import curation, health, marker
from nearsyn_spark.store.catalog import Catalog
from nearsyn_spark.store.files import Files, Readable
from nearsyn_spark.store.parts import Part, check_part
from nearsyn_spark.store.records import in_parallel
from nearsyn_spark.store.releases import Manifest, Releases
from nearsyn_spark.store.retention import REFRESH, Retention
from nearsyn_spark.store.tables import CORPUS_TEXT, Table, stored_table

COPIES_KEPT = 2  # The one before stays for programs that still have it open.
COPY_BYTES = 8 << 20


def pull(source: Releases, manifest: Manifest, files: Files, output: str, everything: bool = False) -> Manifest:
    """Copy the tables that the copy lacks or has damaged. Killed at any point, it leaves the copy's release whole."""
    _check_output(files, output, source.store)
    tables = {name: table for name, table in manifest.tables.items() if everything or name not in CORPUS_TEXT}
    copy = Catalog(files, output)
    retention = Retention(copy, REFRESH, COPIES_KEPT)
    with retention.locked() as lease:
        shards = _find_shards(source, manifest) if everything else []
        for table in [*tables.values(), *shards]:
            if copy.find(table.name, table.fingerprint) != table:
                _copy_table(source.files, source.store, table, copy)
            copy.use(table)
        curation.save(files, output, curation.saved(source.files, source.store))
        current = copy.releases.current
        if not current or current.tables != tables or current.identity != manifest.identity:
            pulled = replace(manifest, tables=tables, same_as=manifest.contents, pulled_from=source.store)
            current = copy.releases.append(pulled, lease, least_number=manifest.number)
        retention.prune(lease)
    return current


def _find_shards(source: Releases, manifest: Manifest) -> list[Table]:
    shards = []
    for key in manifest.shard_keys:
        shard = stored_table(source.files, source.store, key)
        if shard is None:
            raise Damaged(f"{source.store}/tables/{key} is missing or damaged: refresh that store, and pull again")
        shards.append(shard)
    return shards


def _check_output(files: Files, output: str, store: str) -> None:
    marker.check_usable(files, output)
    if output == store or files.list(f"{output}/tables/formats"):  # Only a job that reads a corpus writes those.
        raise UsageError(f"{output} is neither empty nor an earlier copy: name a new folder")
    earlier = Releases(files, output).current
    if earlier and earlier.pulled_from != store:
        raise UsageError(f"{output} is a copy of another store, {earlier.pulled_from}: name a new folder")


def _copy_table(source: Readable, store: str, table: Table, copy: Catalog) -> None:
    staging = copy.scratch.folder

    def copy_part(part: Part) -> None:
        original = table.path(store, part)
        staged = f"{staging}/{part.file}"
        try:
            with source.open(original) as theirs, copy.files.create(staged) as ours:
                shutil.copyfileobj(theirs, ours, COPY_BYTES)
            check_part(copy.files, staged, part)
        except (Damaged, FileNotFoundError) as error:
            health.mark_suspect(source, store, table)
            state = "damaged" if isinstance(error, Damaged) else "missing"
            raise Damaged(f"{original} is {state}: refresh that store, and pull again") from None

    try:
        in_parallel(copy_part, table.parts)
        copy.commit(table, staging)
    finally:
        copy.files.delete(staging)
