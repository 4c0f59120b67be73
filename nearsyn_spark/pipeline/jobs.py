"""The course of a job, around whatever builds its tables: lock, build, publish, prune, export."""

import logging
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from nearsyn_spark.errors import Damaged, NearsynError, described
from nearsyn_spark.pipeline import gate
from nearsyn_spark.pipeline.releasing import Publisher, refusal
from nearsyn_spark.release.export.exports import Exports
from nearsyn_spark.settings import Settings
from nearsyn_spark.stages.query import ReleaseTables
from nearsyn_spark.store.catalog import Catalog
from nearsyn_spark.store.manifests import Manifest
from nearsyn_spark.store.retention import REFRESH, Retention
from nearsyn_spark.store.tables import Table

log = logging.getLogger("nearsyn")
T = TypeVar("T")


def run_refresh(store: Catalog, settings: Settings, exports: Exports, build: Callable[[], Manifest]) -> Manifest:
    """Build, publish if the gate allows, delete what is no longer needed, and export. Return the current release.

    If the gate refuses, the release that stays current is exported, and then the refusal is raised.
    """
    retention = Retention(store, REFRESH, settings.refresh.keep, settings.refresh.lock_seconds)
    with retention.locked() as lease:
        publisher = Publisher(store, lease)
        releases = publisher.releases
        releases.check_current()
        exports.check_lists(store.files, store.path)  # A bad allow or block list fails now, and not after the build.
        judge = partial(gate.refusals, releases, settings=settings.gate, exports=exports)
        offered = _despite_damage(store, lambda: publisher.offer(build(), judge))
        retention.prune(lease)

        def export(current: Manifest) -> None:
            publisher.check_whole(current)
            exports.write_release(store.files, store.path, current)

        if offered.is_published:
            exports.save_lists(store.files, store.path)
            export(offered)
            return offered
        try:
            if current := releases.current:  # After a rollback, the files may still be the withdrawn release's.
                export(current)
        except (NearsynError, OSError) as error:
            log.error("the current release was not exported: %s", described(error)[0])
        raise refusal(offered)


def run_stages(
    store: Catalog, settings: Settings, exports: Exports, build: Callable[[], dict[str, Table]], job: str | None
) -> dict[str, Table]:
    """Build tables and export them, without publishing. A named `job` also deletes what its earlier runs left."""
    retention = Retention(store, job or "", settings.refresh.keep, settings.refresh.lock_seconds)
    with retention.locked() if job else store.locked(settings.refresh.lock_seconds) as lease:
        tables = _despite_damage(store, build)
        if job:
            retention.prune(lease)
        exports.write_tables(ReleaseTables(store.files, store.path, tables, settings))
    return tables


def _despite_damage(store: Catalog, work: Callable[[], T]) -> T:
    """Do the work again whenever it meets a table that was not known to be damaged, which is then made anew."""
    while True:
        try:
            return work()
        except Damaged as damage:
            if not store.distrust(damage):
                raise
            log.warning("starting again from the tables that are whole: %s", damage)
