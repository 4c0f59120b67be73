"""The commands that list and choose a store's releases, and copy one."""

from collections.abc import Callable

import click
import msgspec

from nearsyn_spark.cli import options
from nearsyn_spark.cli.output import print_columns, print_folders, print_json
from nearsyn_spark.errors import Damaged, NearsynError, UsageError
from nearsyn_spark.release import bundle
from nearsyn_spark.stages.query import ReleaseTables
from nearsyn_spark.store import marker, mirror, pins
from nearsyn_spark.store.files import LocalFiles, local_path
from nearsyn_spark.store.lease import Lease, held, is_disk_full
from nearsyn_spark.store.releases import Manifest, Releases

TO_THE_SECOND = len("2000-01-01T00:00:00")


@click.command()
@options.store
@options.as_json
def releases(store: str, as_json: bool) -> None:
    """List the releases that are kept. With --json, their whole manifests."""
    kept = Releases(*options.to_read(store))
    kept.check_store()
    manifests = list(kept) or [kept.get()]
    try:
        current = kept.current
    except Damaged:  # The user needs the list in order to name another release.
        _print_releases(manifests, None, as_json)
        raise
    _print_releases(manifests, current, as_json)


def _print_releases(manifests: list[Manifest], current: Manifest | None, as_json: bool) -> None:
    if as_json:
        print_json([{"current": manifest == current, **msgspec.to_builtins(manifest)} for manifest in manifests])
        return
    withdrawn = set(manifests[0].withdrawn)
    rows = [
        (
            manifest.number,
            manifest.created[:TO_THE_SECOND].replace("T", " "),
            _state(manifest, current, withdrawn),
            _origin(manifest),
            manifest.tables["vocabulary"].rows,
            "; ".join(manifest.refusals),
        )
        for manifest in manifests
    ]
    print_columns(rows, ("release", "made (UTC)", "state", "by", "words", ""))


def _state(manifest: Manifest, current: Manifest | None, withdrawn: set[str]) -> str:
    if manifest == current:
        return "current"
    if manifest.refusals and not manifest.held_back:
        return "refused"
    return "withdrawn" if manifest.names & withdrawn else ""


def _origin(manifest: Manifest) -> str:
    if not manifest.copy_of:
        return manifest.action
    return f"{manifest.action} {'to' if manifest.action == 'rollback' else 'of'} {manifest.copy_of}"


@click.command()
@click.argument("release", type=int, required=False)
@options.store
def publish(release: int | None, store: str) -> None:
    """Make a release current although the gate refused it. By default, the latest refresh's."""
    _make_current(store, Releases.publish, release)


@click.command()
@click.argument("release", type=int, required=False)
@options.store
def rollback(release: int | None, store: str) -> None:
    """Withdraw the current release for an earlier one. By default, the one before it."""
    _make_current(store, Releases.rollback, release)


def _make_current(store: str, action: Callable[[Releases, int | None, Lease], Manifest], number: int | None) -> None:
    files, path = options.to_write(store)
    marker.check_usable(files, path)
    kept = Releases(files, path)
    kept.check_store()
    try:
        with held(files, path) as lease:
            current = action(kept, number, lease)
    except OSError as error:
        if is_disk_full(error):
            raise NearsynError(f"the disk of {path} is full: `nearsyn prune` frees space") from error
        raise
    origin = f", with the tables of release {current.copy_of}" if current.copy_of else ""
    click.echo(f"release {current.number} is current{origin}")


@click.command()
@options.store
@click.option("--output", required=True, metavar="DIR", help="A new folder, or an earlier copy to bring up to date.")
@click.option("--everything", is_flag=True, help="Also copy the corpus's text, which `concordance` needs.")
@click.option("--writing", is_flag=True, help="Write a small bundle for `choose`, `suggest`, `check` and `lsp` alone.")
def pull(store: str, output: str, everything: bool, writing: bool) -> None:
    """Copy the current release, for look-ups on this machine."""
    if everything and writing:
        raise UsageError("give either --everything or --writing")
    target = local_path(output)
    if not target:
        raise UsageError(f"--output {output} must be a local folder")
    source = Releases(*options.to_read(store))
    manifest = source.as_stored(source.get())
    with pins.pinned(source.files, source.store, manifest.number):
        if writing:
            selection = bundle.select_tables(ReleaseTables.of(source.files, source.store, manifest))
        else:
            selection = mirror.select_tables(manifest, everything)
        copy = mirror.pull(source, manifest, LocalFiles(), target, selection)
    print_folders({name: table.folder(target) for name, table in copy.tables.items()})
