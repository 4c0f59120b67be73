"""The commands that tell how a store is faring, and free space in it."""

import sys

import click

from nearsyn_spark.cli import options
from nearsyn_spark.cli.output import print_folders, print_json
from nearsyn_spark.errors import Damaged, NearsynError
from nearsyn_spark.settings import Settings
from nearsyn_spark.store import marker, runs, verification
from nearsyn_spark.store.catalog import Catalog
from nearsyn_spark.store.releases import Releases
from nearsyn_spark.store.retention import REFRESH, Retention


@click.command()
@click.argument("run", required=False)
@options.store
@options.as_json
def outcome(run: str | None, store: str, as_json: bool) -> None:
    """Print what the latest job, or the one with --run-id RUN, printed at its end, and exit as it did."""
    files, path = options.to_read(store)
    marker.has_marker(files, path)  # Raises for a newer format, whose jobs this version has had to refuse.
    latest = next((outcome for outcome in runs.outcomes(files, path) if run in (None, outcome.id)), None)
    if latest is None:
        which = f"the run {run}" if run else "any run"
        raise NearsynError(f"{store} holds no outcome of {which}: see the driver's log")
    if run is None and latest.exit_code == 0 and runs.is_closed_to_its_jobs(path):
        raise NearsynError(
            f"{store} is read-only, so no job can have succeeded or left its outcome since it became so; "
            f"the last to be recorded was the run {latest.id}"
        )
    if as_json:
        print_json(latest)
    else:
        print_folders(latest.folders)
    if latest.message:
        click.echo(f"nearsyn: {latest.message}", err=True)
    sys.exit(latest.exit_code)


@click.command()
@options.store
@options.as_json
def verify(store: str, as_json: bool) -> None:
    """Read the whole store, and name each file that is damaged or missing. Exit with 3 if there is any."""
    verdict = verification.verify(Releases(*options.to_read(store)))
    if as_json:
        print_json(verdict)
    else:
        _print_verdict(verdict)
    if verdict.problems:
        raise Damaged(
            f"{store} has damaged or missing files: {len(verdict.problems):,}. The next refresh makes again the tables "
            "that its corpus gives; those of other releases can only be restored from a backup"
        )


def _print_verdict(verdict: verification.Verdict) -> None:
    for problem in verdict.problems:
        numbers = ", ".join(map(str, problem.releases))
        click.echo(f"{problem.message} (release {numbers})" if numbers else problem.message)
    if not verdict.problems:
        click.echo(f"no damage in {verdict.parts:,} files of {verdict.tables:,} tables")
    if verdict.parts_without_checksums:
        click.echo(f"files from version 0.1, which have no checksums: {verdict.parts_without_checksums:,}")


@click.command()
@options.store
@click.option(
    "--keep",
    type=click.IntRange(1),
    metavar="N",
    help="How many releases to keep. By default, the latest refresh's `refresh.keep`.",
)
def prune(store: str, keep: int | None) -> None:
    """Free space, even on a full disk: delete old releases, and what failed jobs have left."""
    catalog = Catalog(*options.to_write(store))
    releases = catalog.releases
    releases.check_store()
    latest = releases.latest_refresh
    settings = Settings().recorded(latest.settings if latest else {})
    deleted = Retention(catalog, REFRESH, keep or settings.refresh.keep).free_space()
    click.echo(f"tables deleted: {deleted:,}; releases kept: {len(list(releases)):,}")
