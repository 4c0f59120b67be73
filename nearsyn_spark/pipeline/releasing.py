"""What a refresh does with the tables that it has built: publish them, refuse them, or leave things be."""

import logging
from collections.abc import Callable

import msgspec
from msgspec.structs import replace

from nearsyn_spark.errors import Damaged, Refused
from nearsyn_spark.pipeline import repeats
from nearsyn_spark.settings import Settings
from nearsyn_spark.store import health
from nearsyn_spark.store.catalog import Catalog
from nearsyn_spark.store.lease import Lease
from nearsyn_spark.store.manifests import Manifest

log = logging.getLogger("nearsyn")
Judge = Callable[[Manifest], list[str]]  # It gives the reasons not to publish.
HELD_BACK = "it repeats a release that was withdrawn"


class Publisher:
    def __init__(self, store: Catalog, lease: Lease) -> None:
        self.releases = store.releases
        self._store = store
        self._lease = lease

    def offer(self, built: Manifest, judge: Judge) -> Manifest:
        """Return the release that is current afterwards, or else the refused one, which is kept."""
        built = msgspec.json.decode(msgspec.json.encode(built), type=Manifest)  # With lists for tuples, as when kept.
        built = replace(built, withdrawn=self.releases.withdrawn, export_asked=built.export_settings)
        current = self.releases.current
        if current is None:
            return self._judge(built, judge)
        unwanted = repeats.set_aside(self.releases, current)
        built = repeats.recognise(self.releases, built, current, unwanted)
        if built.contents == current.contents:
            return self._repeat(built, current)
        if {built.contents, built.digest} & unwanted:
            return self._hold_back(built, current)
        return self._judge(built, judge)

    def _judge(self, built: Manifest, judge: Judge) -> Manifest:
        reasons = judge(built)
        if not reasons:
            withdrawn = [name for name in built.withdrawn if name not in built.names]
            published = self._append(replace(built, withdrawn=withdrawn))
            log.info("published release %d", published.number)
            return published
        self._mend_current()
        latest = self.releases.latest_refresh
        if latest and latest.identity == built.identity and latest.refusals == reasons:
            return latest
        return self._append(replace(built, refusals=reasons))

    def _repeat(self, built: Manifest, current: Manifest) -> Manifest:
        """The rows are the current release's. It is replaced only if its manifest has ceased to be true."""
        if self._asks_for_other_exports(built):
            reason = "the export settings have changed"
            built = replace(built, withdrawn=[name for name in built.withdrawn if name != built.identity])
        elif not self._is_whole(current):
            reason = "a table was damaged or lost, and has been made again"
            built = built.with_export_settings(current.export_settings)
        elif not repeats.is_made_alike(self.releases, current, built):
            reason = "the files, the settings or the program have changed"
            built = built.with_export_settings(current.export_settings)
        else:
            log.info("nothing has changed: release %d is still current", current.number)
            return current
        published = self._append(built)
        log.info("published release %d, with the rows of release %d: %s", published.number, current.number, reason)
        return published

    def _is_whole(self, manifest: Manifest) -> bool:
        has_tables = all(self._store.find(table.name, table.fingerprint) == table for table in manifest.tables.values())
        return has_tables and all(self._store.find(*key.split("/")) for key in manifest.shard_keys)

    def _hold_back(self, built: Manifest, current: Manifest) -> Manifest:
        """The rows are those of a withdrawn release, so only a change of export settings takes effect."""
        current = self._mend_current() or current
        # The probabilities of version 0.1.0, which made no `term_pairs`, are on another scale than today's threshold.
        has_earlier_judge = "term_pairs" in built.tables and "term_pairs" not in current.tables
        kept = {"threshold": current.export_settings["threshold"]} if has_earlier_judge else {}
        if self._asks_for_other_exports(built, **kept):
            changed = current.with_export_settings(built.export_settings | kept)
            changed = replace(changed, export_asked=built.export_asked)
            current = self._append_copy(changed)
            log.info("the export settings have changed, and release %d records them", current.number)
        if built.digest and all(manifest.digest != built.digest for manifest in self.releases):
            # This version has made them for the first time. Their digest is withdrawn too, and they can be published.
            withdrawn = [*built.withdrawn, built.digest]
            held = self._append(replace(built, refusals=[HELD_BACK], held_back=True, withdrawn=withdrawn))
            log.info("release %d is kept but not published: %s. `nearsyn publish` overrides", held.number, HELD_BACK)
        log.info("nothing has changed since these tables were withdrawn: release %d is still current", current.number)
        return current

    def _asks_for_other_exports(self, built: Manifest, **kept: float) -> bool:
        """Compare with what refreshes asked for before. A setting that an older version lacked was at its default."""
        before = Settings().recorded({"export": (self.releases.export_asked or {}) | kept})
        return before != Settings().recorded({"export": built.export_settings | kept})

    def _mend_current(self) -> Manifest | None:
        """Return the current release, in a new manifest if one of its tables has been made again in other files."""
        current = self.releases.current
        if current is None:
            return None
        stored = self.releases.as_stored(current)
        if stored.tables == current.tables:
            return current
        log.info("a table of release %d was damaged or lost, and has been made again", current.number)
        return self._append_copy(stored)

    def _append_copy(self, manifest: Manifest) -> Manifest:
        withdrawn = [name for name in self.releases.withdrawn if name != manifest.identity]
        return self._append(replace(manifest, copy_of=manifest.copy_of or manifest.number, withdrawn=withdrawn))

    def _append(self, manifest: Manifest) -> Manifest:
        return self.releases.append(manifest, self._lease)

    def check_whole(self, current: Manifest) -> None:
        """Raise Damaged if the current release has lost a table that tonight's corpus and settings did not give."""
        store = self._store
        for table in current.tables.values():
            damages = [] if table.key in store.used else health.find_damage(store.files, store.path, table)
            if damages:
                raise Damaged(
                    f"{damages[0]}. It belongs to the current release, {current.number}, which this corpus and these "
                    "settings do not give: restore it from a backup, or `nearsyn rollback` or `publish` another release"
                )


def refusal(manifest: Manifest) -> Refused:
    return Refused(
        f"release {manifest.number} was kept but not published: {'; '.join(manifest.refusals)}. "
        "`nearsyn diff` shows what changed, and `nearsyn publish` overrides"
    )
