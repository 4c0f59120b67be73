"""The commands that work on a corpus without building a release."""

from typing import TYPE_CHECKING

import click

from nearsyn_spark.cli import options
from nearsyn_spark.cli.output import print_columns, print_folders, print_json

if TYPE_CHECKING:
    from nearsyn_spark.settings import Settings


@click.command()
@options.corpus
@options.settings
@options.as_json
def inspect(corpus: tuple[str, ...], settings: "Settings", as_json: bool) -> None:
    """Show from a sample how a corpus will be read, and what a refresh will cost."""
    from nearsyn_spark.corpus.inspection import inspect

    found = inspect(options.cluster_for(settings), corpus, settings)
    if as_json:
        return print_json(found)
    for part in found.parts:
        click.secho(part.folder, bold=True)
        facts = [("format", part.format), ("files", f"{part.files:,}, {part.bytes / 1e6:,.1f} MB")]
        facts += [("orders", ", ".join(map(str, part.orders)))] if part.orders else []
        facts += [("about", f"{part.rows:,} rows, {part.tokens:,} tokens")]
        print_columns(facts + [("example", row) for row in part.examples], indent="  ")
    print_columns(("left", name, reason) for name, reason in list(found.left.items())[:20])
    if len(found.left) > 20:
        click.echo(f"and {len(found.left) - 20:,} more left; --json lists them all")
    duration = f"{found.seconds / 60:,.0f} minutes" if found.seconds > 100 else f"{found.seconds:.0f} seconds"
    return click.echo(
        f"A refresh on {found.cores} cores needs roughly {duration} and {found.memory_mb / 1024:.1f} GB of memory."
    )


@click.command()
@options.corpus
@click.option("--output", required=True, metavar="DIR", help="A new folder, for 1gms/, 2gms/ and so on.")
@click.option("--order", type=click.IntRange(1, 9), default=5, show_default=True, help="The longest n-grams.")
@click.option("--min-count", type=click.IntRange(1), default=1, help="Leave out rarer n-grams. Web 1T used 40.")
@click.option(
    "--min-word-count", type=click.IntRange(1), default=1, help="Write rarer words as <UNK>. Web 1T used 200."
)
@click.option("--store", metavar="DIR", help="Reuse this store's shards, and keep new ones there.")
@options.settings
def ngrams(
    corpus: tuple[str, ...],
    output: str,
    order: int,
    min_count: int,
    min_word_count: int,
    store: str | None,
    settings: "Settings",
) -> None:
    """Write a text corpus as n-gram counts in the layout of Web 1T."""
    from nearsyn_spark.stages.counts.ngrams import Cutoffs, write_ngrams

    cutoffs = Cutoffs(order, min_count, min_word_count)
    print_folders(write_ngrams(options.cluster_for(settings), corpus, output, store, cutoffs, settings.corpus))


COMMANDS = [inspect, ngrams]
