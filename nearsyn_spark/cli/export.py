"""The command that writes a release in other programs' formats."""

import click
from msgspec.structs import replace

from nearsyn_spark.cli import options
from nearsyn_spark.release.export.exports import Exports
from nearsyn_spark.release.export.formats import FORMATS
from nearsyn_spark.settings import load_settings
from nearsyn_spark.stages.query import ReleaseTables
from nearsyn_spark.store.releases import Releases


@click.command(help=f"Write a release, with the export settings that it was made with, as: {', '.join(FORMATS)}.")
@click.argument("format")
@click.option("--output", required=True, metavar="PATH", help="The file to write or replace.")
@options.store
@options.release
@click.option("--allow", metavar="FILE", help="Words that are synonyms, in place of the list that the store has.")
@click.option("--block", metavar="FILE", help="Words that are not, likewise.")
@options.config
@options.assignments
def export(
    format: str,
    output: str,
    store: str,
    release: int | None,
    allow: str | None,
    block: str | None,
    config: str | None,
    assignments: tuple[str, ...],
) -> None:
    # The lists that the release named are in the store, so only those that are named now are read.
    named = load_settings(config, assignments)
    paths = {
        "files": [f"{format}={output}"],
        "allow": allow or named.export.allow,
        "block": block or named.export.block,
    }
    exports = Exports(named.updated({"export": paths}), options.to_write)

    releases = Releases(*options.to_read(store))
    manifest = releases.get(release)
    tables = ReleaseTables.of(releases.files, releases.store, manifest)
    changed = load_settings(config, assignments, base=tables.settings)
    tables.settings = replace(tables.settings, export=changed.export)
    for path in exports.write_tables(tables, is_accepted=manifest.action == "publish"):
        click.echo(path)
