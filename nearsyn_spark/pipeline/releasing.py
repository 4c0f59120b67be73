"""What a refresh does with the tables that it has built: publish them, refuse them, or leave things be."""

import logging

from msgspec.structs import replace

from nearsyn_spark.errors import Refused
from nearsyn_spark.pipeline import gate
from nearsyn_spark.release.export import Exports
from nearsyn_spark.settings.sections import GateSettings
from nearsyn_spark.store.lease import Lease
from nearsyn_spark.store.releases import Manifest, Releases

log = logging.getLogger("nearsyn")


def offer(releases: Releases, built: Manifest, settings: GateSettings, exports: Exports, lease: Lease) -> Manifest:
    """The current release afterwards; or the refused one, which is kept."""
    current, last = releases.current, next((own for own in releases if own.action == "refresh"), None)
    repeated = last if last and last.identity == built.identity else None
    if current and current.identity == built.identity:
        if current.tables != built.tables:
            log.info("a table of release %d was lost and has been made again", current.number)
            return releases.append(replace(built, withdrawn=current.withdrawn), lease)
        log.info("nothing has changed: release %d is still current", current.number)
        return current
    if current and (built.identity in current.withdrawn or (repeated and not repeated.refusals)):
        log.info("nothing has changed since these tables were withdrawn: release %d is still current", current.number)
        return current
    reasons = gate.refusals(releases, built, settings, exports)
    if repeated and reasons and reasons == repeated.refusals:
        return repeated
    manifest = releases.append(replace(built, refusals=reasons, withdrawn=current.withdrawn if current else []), lease)
    if not reasons:
        log.info("published release %d", manifest.number)
    return manifest


def refusal(manifest: Manifest) -> Refused:
    return Refused(
        f"release {manifest.number} was kept but not published: {'; '.join(manifest.refusals)}. "
        "`nearsyn diff` shows what changed, and `nearsyn publish` overrides"
    )
