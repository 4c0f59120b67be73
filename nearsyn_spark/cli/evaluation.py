"""The commands that measure quality."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import click
import msgspec

import nearsyn_spark
from nearsyn_spark.cli import options
from nearsyn_spark.cli.output import print_columns, print_json
from nearsyn_spark.errors import UsageError

if TYPE_CHECKING:
    from nearsyn_spark.release.evaluation.choice import ChoiceReport
    from nearsyn_spark.release.evaluation.estimates import EstimateReport
    from nearsyn_spark.release.evaluation.judgments import ThesaurusReport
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
        row = ("WordNet", scores.antonyms, scores.marked_antonyms, scores.marked_synonyms, scores.precision)
        print_columns([row], ("antonyms", "pairs", "marked", "synonyms marked", "precision"))
    ratings = ((name, s.pairs, s.coverage, s.spearman) for name, s in report.ratings.items())
    print_columns(ratings, ("ratings", "pairs", "covered", "Spearman"))


def _print_choice(report: "ChoiceReport") -> None:
    header = "method", "seen", "sets", "examples", "accuracy", "±", "pooled", "top two", "baseline", "calibration error"
    print_columns(map(msgspec.structs.astuple, report.methods), header)
    if len({tuple(row["words"]) for row in report.sets}) <= 30:
        by_set: dict[str, dict[str, float]] = defaultdict(dict)
        for row in (row for row in report.sets if row["view"] == "whole"):
            by_set[", ".join(row["words"])] |= {"baseline": row["baseline"], row["method"]: row["accuracy"]}
        click.echo()
        print_columns(
            ((name, *own.values()) for name, own in by_set.items()), ("set", *next(iter(by_set.values()), ()))
        )


def _print_rows(rows: Sequence[msgspec.Struct | None]) -> None:
    if found := list(filter(None, rows)):
        print_columns(
            map(msgspec.structs.astuple, found), [name.replace("_", " ") for name in found[0].__struct_fields__]
        )


def _print_estimates(report: "EstimateReport") -> None:
    click.echo(f"{report.pairs:,} pairs, {report.unseen:,} of them unseen; {report.pseudo_words:,} pseudo-word tests")
    _print_rows(report.models)
    recoveries = {"deleted from the counts": report.deleted_pairs, "new in this text": report.new_pairs}
    rows = ((name, *msgspec.structs.astuple(own)) for name, own in recoveries.items() if own)
    print_columns(rows, ("recovery of pairs", "pairs", "by similarity", "by frequency"))


PRINTERS: dict[str, Callable[[Any], None]] = {
    "thesaurus": _print_thesaurus,
    "clusters": lambda scores: _print_rows(list(scores.values())),
    "choice": _print_choice,
    "estimate": _print_estimates,
    "terms": _print_rows,
    "translations": _print_rows,
}


@click.command()
@options.store
@_judgment_options
@click.option("--text", metavar="FILE", help="Test the classifiers and the estimates on this text.")
@click.option("--gaps", metavar="GAPS.tsv", help="Test the classifiers on `candidates`, `sentence` and `answer`.")
@click.option("--terms", metavar="FILE", help="Rank these known terms by each measure of topicality.")
@click.option("--translations", nargs=3, metavar="SOURCE TARGET DICTIONARY", help="Parallel CoNLL-U files.")
@options.as_json
def evaluate(store: str, as_json: bool, **given: Any) -> None:
    """Measure a release against what is given. With nothing, show how its classifiers did on held-out examples."""
    from nearsyn_spark.release.evaluation.reports import Given, reports

    found = reports(nearsyn_spark.open(store), Given(**given))
    if as_json:
        return print_json(found)
    for number, (name, report) in enumerate(found.items()):
        click.echo("\n" * bool(number), nl=False)
        PRINTERS[name](report)
    return None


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
    from nearsyn_spark.pipeline import sweep as sweeping
    from nearsyn_spark.release.evaluation.judgments import Judgments
    from nearsyn_spark.spark.builder import Store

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
