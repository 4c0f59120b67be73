"""The command that writes a release in other programs' formats."""

import click
import msgspec

from nearsyn_spark.cli import options
from nearsyn_spark.release import export as exporting
from nearsyn_spark.release.export.curated import read_lists
from nearsyn_spark.settings import Settings
from nearsyn_spark.stages.query import ReleaseTables
from nearsyn_spark.store import curation
from nearsyn_spark.store.files import read_text
from nearsyn_spark.store.releases import Releases


@click.command()
@click.argument("format")
@click.option("--output", required=True, metavar="PATH", help="The file to write or replace.")
@options.store
@options.release
@click.option("--allow", metavar="FILE", help="Words that are synonyms, in place of the list that the store has.")
@click.option("--block", metavar="FILE", help="Words that are not, likewise.")
@options.settings
def export(format: str, output: str, store: str, release: int | None, settings: Settings, **given: str) -> None:
    """Write a release as solr, elasticsearch, opensearch, elasticsearch-api, mythes, word2vec, paths, csv or jsonl."""
    exporting.checked(format)
    own, kept = (
        settings.updated({"export": {k: v for k, v in given.items() if v}}).export,
        Releases(*options.to_read(store)),
    )
    tables = ReleaseTables.of(kept.files, kept.store, kept.get(release))
    named = read_lists(lambda path: read_text(*options.to_read(path)), own)
    lists = msgspec.structs.replace(curation.saved(kept.files, kept.store), **named)
    for path in exporting.export(tables, format, *options.to_write(output), own, lists):
        click.echo(path)
