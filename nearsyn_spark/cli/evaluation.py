"""The commands that measure quality."""

import importlib.util
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import nearsyn_spark
from nearsyn_spark.cli import options
from nearsyn_spark.cli.output import print_columns, print_json
from nearsyn_spark.errors import UsageError

if TYPE_CHECKING:
    from nearsyn_spark.evaluation.judgments import ThesaurusReport
    from nearsyn_spark.settings import Settings


def _judgment_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for option in [
        click.option("--ratings", multiple=True, metavar="FILE", help="Rows of two words and a rating."),
        click.option("--judgments", metavar="FILE", help="Your own synonyms: a set a line, or a pair and yes or no."),
        click.option("--wordnet", metavar="DIR", help="WordNet's database, such as /usr/share/wordnet."),
    ]:
        command = option(command)
    return command


def _print_thesaurus(report: "ThesaurusReport") -> None:
    synonyms = ((name, s.queries, s.hit_at_10, s.precision_at_1, s.recall[-1]) for name, s in report.synonyms.items())
    print_columns(synonyms, ("synonyms", "queries", "hit@10", "P@1", "recall"))
    if scores := report.antonyms:
        row = (
            "WordNet",
            scores.antonyms,
            scores.marked_antonyms,
            scores.marked_synonyms,
            scores.precision,
        )
        print_columns([row], ("antonyms", "pairs", "marked", "synonyms marked", "precision"))
    ratings = ((name, s.pairs, s.coverage, s.spearman) for name, s in report.ratings.items())
    print_columns(ratings, ("ratings", "pairs", "covered", "Spearman"))


@click.command()
@options.store
@_judgment_options
@options.as_json
def evaluate(store: str, wordnet: str | None, judgments: str | None, ratings: tuple[str, ...], as_json: bool) -> None:
    """Measure the current release."""
    from nearsyn_spark.evaluation.judgments import Judgments

    report = Judgments(wordnet, judgments, ratings).report(nearsyn_spark.open(store))
    (print_json if as_json else _print_thesaurus)(report)


@click.command()
@options.corpus
@options.store
@click.option("--contexts", default="positional,bag", show_default=True)
@click.option("--associations", default="ppmi,llr,log-frequency", show_default=True)
@click.option("--similarities", default="cosine,minmax,jensen-shannon", show_default=True)
@_judgment_options
@click.option("--queries", type=click.IntRange(1), default=2000, show_default=True, help="The most query words.")
@click.option("--plot", metavar="FILE.png", help="Draw precision against recall.")
@options.settings
@options.as_json
def sweep(
    corpus: tuple[str, ...],
    store: str,
    queries: int,
    plot: str | None,
    settings: "Settings",
    as_json: bool,
    **given: Any,
) -> None:
    """Compare contexts × associations × similarities on one count."""
    from nearsyn_spark import sweep as sweeping
    from nearsyn_spark.evaluation.judgments import Judgments
    from nearsyn_spark.store.builder import Store

    if plot and not importlib.util.find_spec("matplotlib"):
        raise UsageError("--plot needs matplotlib, which the `plot` extra installs")
    if plot and (Path(plot).suffix not in (".png", ".svg", ".pdf") or not Path(plot).parent.is_dir()):
        raise UsageError(f"--plot {plot} must name a .png, .svg or .pdf file in a folder that exists")
    if bool(given["wordnet"]) == bool(given["judgments"]):
        raise UsageError("a sweep needs one source of synonyms: give --wordnet or --judgments")
    grid = sweeping.Grid(*([name.strip() for name in given[axis].split(",")] for axis in sweeping.Grid._fields))
    judgments = Judgments(given["wordnet"], given["judgments"], given["ratings"])
    results = sweeping.sweep(Store(options.cluster_for(settings), store), corpus, settings, grid, judgments, queries)
    if as_json:
        print_json(results)
    else:
        rows = (
            (
                r.context,
                r.association,
                r.similarity,
                r.scores.hit_at_10,
                r.scores.precision_at_1,
                r.scores.recall[-1],
                *(own.spearman for own in r.ratings.values()),
            )
            for r in results
        )
        print_columns(rows, ("context", "association", "similarity", "hit@10", "P@1", "recall", *results[0].ratings))
    if plot:
        sweeping.plot(results, plot)


COMMANDS = [evaluate, sweep]
