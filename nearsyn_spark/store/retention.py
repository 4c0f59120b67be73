"""Deleting old releases, and the tables that nothing needs any more."""

import logging
import posixpath
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from nearsyn_spark.errors import NearsynError, Refused, StoreBusy
from nearsyn_spark.store import runs
from nearsyn_spark.store.catalog import Catalog, list_tables
from nearsyn_spark.store.lease import LEASE_SECONDS, Lease, is_disk_full
from nearsyn_spark.store.manifests import Manifest
from nearsyn_spark.store.pins import pinned_releases
from nearsyn_spark.store.records import in_parallel
from nearsyn_spark.store.scratch import scratch_folders
from nearsyn_spark.store.tables import RECORD, SHARDS

log = logging.getLogger("nearsyn")
REFRESH = "refresh"
# A scan that is killed every night has this long to finish. Without a limit, a corpus that is copied anew every
# night would add a set of shards each time.
SHARDS_SPARED_NANOSECONDS = 7 * 24 * 3600 * 10**9


def _name_of(key: str) -> str:
    return key.partition("/")[0]


def _table_keys(manifest: Manifest) -> frozenset[str]:
    return frozenset(table.key for table in manifest.tables.values())


class Retention:
    """Only a refresh deletes releases: another job may have been given no settings, and so a smaller `keep`."""

    def __init__(self, store: Catalog, job: str, keep: int, lock_seconds: float = LEASE_SECONDS) -> None:
        self._store = store
        self._job = job
        self._keep = keep
        self._lock_seconds = lock_seconds

    @contextmanager
    def locked(self) -> Iterator[Lease]:
        """Hold the store's lock, and see to it that jobs that fail or are killed do not fill the disk."""
        with ExitStack() as stack:
            try:
                lease = stack.enter_context(self._store.locked(self._lock_seconds))
            except OSError as error:
                if not is_disk_full(error):
                    raise
                self.free_space()
                lease = stack.enter_context(self._store.locked(self._lock_seconds))
            if lease.last_holder_died:
                self.prune(lease, job_is_done=False)
            try:
                yield lease
            except (StoreBusy, Refused):
                raise
            except BaseException:
                with suppress(OSError, NearsynError):  # The first failure is the one to report.
                    self.prune(lease, job_is_done=False)
                raise

    def free_space(self) -> int:
        """Prune, even if the disk is too full for the lock to be written. Return how many tables were deleted."""
        files = self._store.files
        with Lease(files, self._store.path, self._lock_seconds).kept_alive() as lease:
            lease.confirm_for_deleting()
            for folder in scratch_folders(files, self._store.path):
                files.delete(folder)
            return self.prune(lease, job_is_done=False, spare_progress=False)

    def prune(self, lease: Lease, job_is_done: bool = True, spare_progress: bool = True) -> int:
        """Delete what is not needed, and return how many tables that was.

        Until a job is done, what its last run used is needed too, and so is the progress of runs that failed.
        """
        kept = self._kept_releases()
        unneeded = set(list_tables(self._store.files, self._store.path)) - self._store.used
        for manifest in kept:
            unneeded -= _table_keys(manifest)
        # A release can be read without its working tables, so one that is known to be damaged need not stay.
        damaged = unneeded & self._store.damaged
        for manifest in kept:
            unneeded -= set(manifest.working)
        if unneeded:
            unneeded -= self._used_by_other_runs(kept, job_is_done)
        if unneeded and spare_progress and not job_is_done:
            unneeded -= self._progress(unneeded)
        unneeded |= damaged

        journal = self._store.releases.journal
        # The highest number stays, whole or not, so that none is ever used twice.
        old_numbers = set(journal.numbers()[1:]) - {manifest.number for manifest in kept}
        if old_numbers and self._job == REFRESH:
            lease.confirm_for_deleting()
            journal.delete(sorted(old_numbers))
        in_parallel(lambda key: self._delete_table(key, lease), sorted(unneeded))
        if unneeded:
            log.info("deleted %d tables that no kept release needs", len(unneeded))
        return len(unneeded)

    def _delete_table(self, key: str, lease: Lease) -> None:
        folder = f"{self._store.path}/tables/{key}"
        lease.confirm_for_deleting()
        self._store.files.delete(f"{folder}/{RECORD}")  # First, so that half a table never passes for a whole one.
        self._store.files.delete(folder)

    def _kept_releases(self) -> list[Manifest]:
        """Choose the last `keep` releases with different rows, the latest refresh's, and pinned ones.

        The last `keep` that were published stay even if they repeat each other, since programs may have them open.
        """
        self._store.releases.check_current()
        manifests = list(self._store.releases)
        if self._job != REFRESH:
            return manifests
        published = [manifest for manifest in manifests if manifest.is_published]
        refreshes = [manifest for manifest in manifests if manifest.action == REFRESH]
        chosen = _newest_of_each_contents(published)[: self._keep] + published[: self._keep] + refreshes[:1]
        numbers = {manifest.number for manifest in chosen} | pinned_releases(self._store.files, self._store.path)
        # Another manifest of the same tables, such as the one that a rollback copied, costs nothing to keep.
        same_tables = {_table_keys(manifest) for manifest in chosen}
        numbers |= {manifest.number for manifest in published if _table_keys(manifest) in same_tables}
        return [manifest for manifest in manifests if manifest.number in numbers]

    def _used_by_other_runs(self, kept: list[Manifest], job_is_done: bool) -> set[str]:
        """Gather the tables of the latest refresh, and of each other job's last `keep` different runs.

        Those of other jobs lapse once `keep` releases have been published after them.
        """
        releases = _newest_of_each_contents([manifest for manifest in kept if manifest.is_published])
        lapsed_before = releases[self._keep - 1].created if len(releases) >= self._keep else ""
        runs_of_job: dict[str, list[set[str]]] = defaultdict(list)
        if job_is_done:
            runs_of_job[self._job].append(self._store.used)
        for outcome in runs.stored_outcomes(self._store.files, self._store.path):
            is_complete = outcome.exit_code in (0, Refused.exit_code)
            has_lapsed = outcome.job != REFRESH and outcome.finished < lapsed_before
            # Version 0.1 recorded only the folders that a job printed.
            used = set(outcome.used) or {folder.rpartition("/tables/")[2] for folder in outcome.folders.values()}
            if is_complete and not has_lapsed and used not in runs_of_job[outcome.job]:
                runs_of_job[outcome.job].append(used)
        needed: set[str] = set()
        for job, used_by_each in runs_of_job.items():
            needed.update(*used_by_each[: 1 if job == REFRESH else self._keep])
        return needed

    def _progress(self, candidates: set[str]) -> set[str]:
        """Choose what the next run may resume from: the newest table of each name that this job has not come to."""
        reached = {_name_of(key) for key in self._store.used}
        keys = sorted(candidates)
        committed = dict(zip(keys, in_parallel(self._time_committed, keys), strict=True))
        oldest_first = sorted((key for key in keys if committed[key]), key=committed.__getitem__)
        newest = {_name_of(key): key for key in oldest_first if _name_of(key) not in reached}
        progress = set(newest.values())
        if SHARDS not in reached:
            too_old = time.time_ns() - SHARDS_SPARED_NANOSECONDS
            progress.update(key for key in oldest_first if _name_of(key) == SHARDS and committed[key] > too_old)
        return progress

    def _time_committed(self, key: str) -> int:
        """Return when a table's record was written, or 0 if it has none."""
        entries = self._store.files.list(f"{self._store.path}/tables/{key}")
        return max((entry.modified for entry in entries if posixpath.basename(entry.path) == RECORD), default=0)


def _newest_of_each_contents(newest_first: list[Manifest]) -> list[Manifest]:
    by_contents: dict[str, Manifest] = {}
    for manifest in newest_first:
        by_contents.setdefault(manifest.contents, manifest)
    return list(by_contents.values())
