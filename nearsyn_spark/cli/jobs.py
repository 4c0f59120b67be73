"""The commands that build tables."""

from typing import TYPE_CHECKING

import click

from nearsyn_spark.cli import options
from nearsyn_spark.cli.output import print_folders

if TYPE_CHECKING:
    from nearsyn_spark.settings import Settings, Stage


def _job(stage: "Stage | None", help: str) -> click.Command:
    @click.command(stage or "refresh", help=help)
    @options.corpus
    @options.store
    @click.option(
        "--synsets",
        metavar="PATH",
        help="Sets to train classifiers for: a set a line, Solr synonyms, or WordNet's folder.",
    )
    @options.settings
    def job(corpus: tuple[str, ...], store: str, synsets: str | None, settings: "Settings") -> None:
        from nearsyn_spark.pipeline import Pipeline
        from nearsyn_spark.store.builder import Store

        opened = Store(options.cluster_for(settings), store)
        pipeline = Pipeline(opened, corpus, settings, synsets)
        tables = pipeline.build([stage]) if stage else pipeline.refresh().tables
        print_folders({name: table.folder(opened.path) for name, table in tables.items()})

    return job


COMMANDS = [
    _job(None, "Bring all tables up to date and publish a release."),
    _job("count", "Count words and pairs; publish nothing."),
    _job("associate", "Weigh each word's contexts; publish nothing."),
    _job("similar", "Find each word's neighbours; publish nothing."),
    _job("vectors", "Make dense word vectors; publish nothing."),
    _job("train", "Train the classifiers; publish nothing."),
]
