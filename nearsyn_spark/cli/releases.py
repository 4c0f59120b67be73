"""The commands that look after a store's releases."""

import sys

import click
import msgspec

from nearsyn_spark.cli import options
from nearsyn_spark.cli.output import print_columns, print_folders, print_json
from nearsyn_spark.errors import NearsynError, UsageError
from nearsyn_spark.store import lease, mirror, retention
from nearsyn_spark.store.files import LocalFiles, local_path
from nearsyn_spark.store.releases import Releases
from nearsyn_spark.store.runs import outcomes


@click.command()
@options.store
@options.as_json
def releases(store: str, as_json: bool) -> None:
    """List the releases that are kept. With --json, their whole manifests."""
    kept = Releases(*options.to_read(store))
    manifests, current = list(kept) or [kept.get()], kept.current
    if as_json:
        return print_json([{"current": own == current, **msgspec.to_builtins(own)} for own in manifests])
    withdrawn = current.withdrawn if current else []
    rows = (
        (
            own.number,
            own.created[:19].replace("T", " "),
            "refused" if own.refusals else "current" if own == current else "withdrawn" * (own.identity in withdrawn),
            f"{own.action} of {own.copy_of}".replace("rollback of", "rollback to") if own.copy_of else own.action,
            own.tables["vocabulary"].rows,
            "; ".join(own.refusals),
        )
        for own in manifests
    )
    return print_columns(rows, ("release", "made (UTC)", "state", "by", "words", ""))


def _restoring(action: str, help: str) -> click.Command:
    @click.command(action, help=help)
    @click.argument("release", type=int, required=False)
    @options.store
    def command(release: int | None, store: str) -> None:
        files, path = options.to_write(store)
        kept = Releases(files, path)
        next(iter(kept), None) or kept.get()  # Raises if there is no store to lock.
        with lease.held(files, path) as held:
            current = getattr(kept, action)(release, held)
        copy = f", with the tables of release {current.copy_of}" if current.copy_of else ""
        click.echo(f"release {current.number} is current{copy}")

    return command


@click.command()
@options.store
@click.option("--output", required=True, metavar="DIR", help="A new folder, or an earlier copy to bring up to date.")
def pull(store: str, output: str) -> None:
    """Copy the current release, for look-ups on this machine."""
    if not (target := local_path(output)):
        raise UsageError(f"--output {output} must be a local folder")
    kept = Releases(*options.to_read(store))
    manifest = kept.get()
    with retention.pinned(kept.files, kept.store, manifest.number):
        copy = mirror.pull(kept.files, kept.store, manifest, LocalFiles(), target)
    print_folders({name: table.folder(target) for name, table in copy.tables.items()})


@click.command()
@click.argument("run", required=False)
@options.store
@options.as_json
def outcome(run: str | None, store: str, as_json: bool) -> None:
    """Print what the latest job, or the one with --run-id RUN, printed at its end, and exit as it did."""
    if not (found := next((own for own in outcomes(*options.to_read(store)) if run in (None, own.id)), None)):
        raise NearsynError(
            f"{store} holds no outcome of {f'the run {run}' if run else 'any run'}: see the driver's log"
        )
    print_json(found) if as_json else print_folders(found.folders)
    if found.message:
        click.echo(f"nearsyn: {found.message}", err=True)
    sys.exit(found.exit_code)


publish = _restoring(
    "publish", "Make a release current although the gate refused it. By default, the latest refresh's."
)
rollback = _restoring("rollback", "Withdraw the current release for an earlier one. By default, the one before it.")
