"""The command that compares ways of building a thesaurus."""

from typing import Any

import click

from nearsyn_spark.cli import options
from nearsyn_spark.cli.output import print_columns, print_json
from nearsyn_spark.errors import UsageError
from nearsyn_spark.pipeline import sweep as sweeping
from nearsyn_spark.release.evaluation.judgments import Judgments
from nearsyn_spark.settings import Settings
from nearsyn_spark.spark.builder import Store


@click.command()
@options.corpus
@options.store
@click.option("--contexts", default="positional,bag", show_default=True)
@click.option("--associations", default="ppmi,llr,log-frequency", show_default=True)
@click.option("--similarities", default="cosine,minmax,jensen-shannon", show_default=True)
@options.judgments
@click.option("--queries", type=click.IntRange(1), default=2000, show_default=True, help="The most query words.")
@click.option("--plot", metavar="FILE.png", help="Draw precision against recall.")
@options.remote
@options.settings
@options.as_json
def sweep(
    corpus: tuple[str, ...],
    store: str,
    queries: int,
    plot: str | None,
    settings: Settings,
    as_json: bool,
    **given: Any,
) -> None:
    """Compare contexts × associations × similarities on one count."""
    if plot:
        options.check_plot(plot)
    if bool(given["wordnet"]) == bool(given["judgments"]):
        raise UsageError("a sweep needs one source of synonyms: give --wordnet or --judgments")
    grid = sweeping.Grid(*([name.strip() for name in given[axis].split(",")] for axis in sweeping.Grid._fields))
    judgments = Judgments(given["wordnet"], given["judgments"], given["ratings"])
    results = sweeping.sweep(Store(options.cluster_for(settings), store), corpus, settings, grid, judgments, queries)
    if as_json:
        print_json(results)
    else:
        rows = []
        for result in results:
            methods = result.context, result.association, result.similarity
            scores = result.scores.hit_at_10, result.scores.precision_at_1, result.scores.recall[-1]
            correlations = [rating.spearman for rating in result.ratings.values()]
            rows.append((*methods, *scores, *correlations))
        print_columns(rows, ("context", "association", "similarity", "hit@10", "P@1", "recall", *results[0].ratings))
    if plot:
        sweeping.plot(results, plot)
