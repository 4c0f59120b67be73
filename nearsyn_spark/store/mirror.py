"""Copying the current release of a store, for look-ups nearer home."""

import shutil
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import chain

from msgspec.structs import replace

from nearsyn_spark.errors import Damaged, UsageError
from nearsyn_spark.store import curation, health, marker
from nearsyn_spark.store.catalog import Catalog
from nearsyn_spark.store.files import Files
from nearsyn_spark.store.parts import Part, check_part
from nearsyn_spark.store.records import in_parallel
from nearsyn_spark.store.releases import Manifest, Releases
from nearsyn_spark.store.repacking import Repacking
from nearsyn_spark.store.retention import REFRESH, Retention
from nearsyn_spark.store.tables import CORPUS_TEXT, REPACKED, Table, read_row_groups, stored_table, write_empty

COPIES_KEPT = 2  # The one before stays for programs that still have it open.
COPY_BYTES = 8 << 20
REPACKED_AT_ONCE = 4  # parts, each of which takes a core and up to 100 MB

Selection = Mapping[str, Repacking | None]  # The tables to copy, by name. Those with None are copied as they are.


def select_tables(manifest: Manifest, everything: bool) -> Selection:
    return {name: None for name in manifest.tables if everything or name not in CORPUS_TEXT}


def pull(source: Releases, manifest: Manifest, files: Files, output: str, selection: Selection) -> Manifest:
    """Copy the tables that the copy lacks or has damaged. Killed at any point, it leaves the copy's release whole."""
    _check_output(files, output, source.store)
    copy = Catalog(files, output)
    retention = Retention(copy, REFRESH, COPIES_KEPT)
    with retention.locked() as lease:
        tables = {}
        for name, repacking in selection.items():
            tables[name] = copy.use(_update_table(source, manifest.tables[name], repacking, copy))
        if "pieces" in selection:  # It is an index of the shards.
            for shard in _find_shards(source, manifest):
                copy.use(_update_table(source, shard, None, copy))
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


def _update_table(source: Releases, table: Table, repacking: Repacking | None, copy: Catalog) -> Table:
    """Return the copy's own record of a table, which is written first unless it is there and whole."""
    staging = copy.scratch.folder
    try:
        if repacking:
            stored = copy.find(table.name, repacking.fingerprint(table))
            return stored or copy.commit(_repack_table(source, table, repacking, copy.files, staging), staging)
        if copy.find(table.name, table.fingerprint) != table:
            in_parallel(lambda part: _copy_part(source, table, part, copy.files, staging), table.parts)
            copy.commit(table, staging)
        return table
    finally:
        copy.files.delete(staging)


def _copy_part(source: Releases, table: Table, part: Part, files: Files, staging: str) -> None:
    staged = f"{staging}/{part.file}"
    with _reading(source, table, part) as original:
        with source.files.open(original) as theirs, files.create(staged) as ours:
            shutil.copyfileobj(theirs, ours, COPY_BYTES)
        check_part(files, staged, part)


def _repack_table(source: Releases, table: Table, repacking: Repacking, files: Files, staging: str) -> Table:
    def repack_part(number: int) -> list[Part]:
        part = table.parts[number]
        with _reading(source, table, part) as original:
            return repacking.write(read_row_groups(source.files, original, expected=part), files, staging, number)

    with ThreadPoolExecutor(REPACKED_AT_ONCE) as threads:
        parts = list(chain.from_iterable(threads.map(repack_part, range(len(table.parts)))))
    parts = parts or [write_empty(files, staging, repacking.layout)]
    facts = table.facts | repacking.facts | {REPACKED: True}
    return replace(table, fingerprint=repacking.fingerprint(table), parts=parts, facts=facts)


@contextmanager
def _reading(source: Releases, table: Table, part: Part) -> Iterator[str]:
    """Give the path of a part of the source, and tell the user and the store's next job of any damage to it."""
    original = table.path(source.store, part)
    try:
        yield original
    except (Damaged, FileNotFoundError) as error:
        health.mark_suspect(source.files, source.store, table)
        state = "damaged" if isinstance(error, Damaged) else "missing"
        raise Damaged(f"{original} is {state}: refresh that store, and pull again") from None
