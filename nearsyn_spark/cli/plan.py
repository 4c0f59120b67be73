"""The dry run of a refresh."""

import click

from nearsyn_spark.cli import options
from nearsyn_spark.cli.output import print_columns, print_json
from nearsyn_spark.pipeline import planning
from nearsyn_spark.pipeline.request import Request
from nearsyn_spark.settings import Settings


@click.command()
@options.corpus
@options.store
@click.option("--synsets", metavar="PATH", help="As for `refresh`.")
@options.settings
@options.as_json
def plan(corpus: tuple[str, ...], store: str, synsets: str | None, settings: Settings, as_json: bool) -> None:
    """Show the tables that `refresh` would build with the same arguments, and why. Nothing is written."""
    opened = planning.ReadOnlyStore(options.cluster_for(settings), store)
    steps = planning.plan(Request(opened, corpus, settings, synsets))
    if as_json:
        print_json(steps)
    elif steps:
        print_columns((step.table, "; ".join(step.reasons)) for step in steps)
    else:
        click.echo("nothing to build: every table is up to date")
