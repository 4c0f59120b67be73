"""Reading a whole store, to name every file that is damaged or missing."""

import msgspec

from nearsyn_spark.errors import Damaged
from nearsyn_spark.store import curation, health, marker
from nearsyn_spark.store.catalog import list_tables
from nearsyn_spark.store.records import read_record
from nearsyn_spark.store.releases import Manifest, Releases
from nearsyn_spark.store.tables import RECORD, Table


class Problem(msgspec.Struct):
    message: str  # It begins with the file's path.
    releases: list[int] = []  # Those that hold the file's table.


class Verdict(msgspec.Struct):
    problems: list[Problem] = []
    tables: int = 0
    parts: int = 0
    parts_without_checksums: int = 0


def verify(releases: Releases) -> Verdict:
    """Check a store, without taking its lock. Damage to a large table is noted there for the next job."""
    releases.check_store()
    verdict = Verdict([Problem(str(damage)) for damage in _damaged_records(releases)])
    manifests = list(releases)
    stored = set(list_tables(releases.files, releases.store))
    released = {table.key for manifest in manifests for table in manifest.tables.values()}
    released.update(key for manifest in manifests for key in manifest.shard_keys)
    for key in sorted(stored | released):
        _verify_table(releases, key, manifests, verdict)
    return verdict


def _damaged_records(releases: Releases) -> list[Damaged]:
    damages = [manifest for manifest in releases.journal.history() if isinstance(manifest, Damaged)]
    if not marker.has_marker(releases.files, releases.store):
        damages.append(Damaged(f"{releases.store}/{marker.MARKER} is missing or damaged"))
    try:
        curation.saved(releases.files, releases.store)
    except Damaged as damage:
        damages.append(damage)
    return damages


def _verify_table(releases: Releases, key: str, manifests: list[Manifest], verdict: Verdict) -> None:
    """Add what is wrong with the table NAME/FINGERPRINT to the verdict."""
    holders = {
        manifest.number: table for manifest in manifests for table in manifest.tables.values() if table.key == key
    }
    record = f"{releases.store}/tables/{key}/{RECORD}"
    damages = []
    table = None
    try:
        table = read_record(releases.files, record, Table)
    except Damaged as damage:
        damages.append(damage)
    # Any other folder without a record holds what a killed job left, which is no damage.
    is_expected = holders or any(key in manifest.working for manifest in manifests)
    if is_expected and not table and not damages:
        damages.append(Damaged(f"{record} is missing"))

    table = table or next(iter(holders.values()), None)
    if table:
        verdict.tables += 1
        verdict.parts += len(table.parts)
        verdict.parts_without_checksums += sum(part.checksum is None for part in table.parts)
        if damaged_parts := health.find_damage(releases.files, releases.store, table, read_all=True):
            health.mark_suspect(releases.files, releases.store, table)
            damages += damaged_parts
    numbers = sorted({*holders, *(manifest.number for manifest in manifests if key in manifest.shard_keys)})
    verdict.problems += [Problem(str(damage), numbers) for damage in damages]
