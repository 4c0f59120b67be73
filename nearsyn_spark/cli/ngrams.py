"""The command that turns text into n-gram counts."""

import click

from nearsyn_spark.cli import options
from nearsyn_spark.cli.output import print_folders
from nearsyn_spark.settings import Settings
from nearsyn_spark.stages.counts.build.ngrams import Cutoffs, write_ngrams


@click.command()
@options.corpus
@click.option("--output", required=True, metavar="DIR", help="A new folder, for 1gms/, 2gms/ and so on.")
@click.option("--order", type=click.IntRange(1, 9), default=5, show_default=True, help="The longest n-grams.")
@click.option("--min-count", type=click.IntRange(1), default=1, help="Leave out rarer n-grams. Web 1T used 40.")
@click.option(
    "--min-word-count", type=click.IntRange(1), default=1, help="Write rarer words as <UNK>. Web 1T used 200."
)
@click.option("--store", metavar="DIR", help="Reuse this store's shards, and keep new ones there.")
@options.remote
@options.settings
def ngrams(
    corpus: tuple[str, ...],
    output: str,
    order: int,
    min_count: int,
    min_word_count: int,
    store: str | None,
    settings: Settings,
) -> None:
    """Write a text corpus as n-gram counts in the layout of Web 1T."""
    cutoffs = Cutoffs(order, min_count, min_word_count)
    print_folders(write_ngrams(options.cluster_for(settings), corpus, output, store, cutoffs, settings.corpus))
