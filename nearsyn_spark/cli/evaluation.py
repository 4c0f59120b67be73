"""The commands that measure quality."""

import importlib.util
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import msgspec

import nearsyn_spark
from nearsyn_spark.cli import options
from nearsyn_spark.cli.output import print_columns, print_json
from nearsyn_spark.errors import UsageError

if TYPE_CHECKING:
    from nearsyn_spark.evaluation.choice import ChoiceReport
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


@click.command()
@options.store
@_judgment_options
@click.option("--text", metavar="FILE", help="Test the classifiers on this text.")
@click.option("--gaps", metavar="GAPS.tsv", help="Test them on columns `candidates`, `sentence` and `answer`.")
@options.as_json
def evaluate(store: str, text: str | None, gaps: str | None, as_json: bool, **given: Any) -> None:
    """Measure the thesaurus against judgments, or the classifiers on held-out examples."""
    from nearsyn_spark.evaluation import choice
    from nearsyn_spark.evaluation.judgments import Judgments
    from nearsyn_spark.lookup.gaps import read_gaps
    from nearsyn_spark.wordlists import local_text

    release, judged = nearsyn_spark.open(store), any(given.values())
    if text and gaps:
        raise UsageError("give --text or --gaps, not both")
    if not judged and "classifiers" not in release.folders:
        raise UsageError(
            "this release has no classifiers; to measure its thesaurus, give --wordnet, --judgments or --ratings"
        )
    reports: dict[str, Any] = {}
    if judged:
        reports["thesaurus"] = Judgments(given["wordnet"], given["judgments"], given["ratings"]).report(release)
    if text or gaps:
        reports["choice"] = (
            choice.on_gaps(release, *read_gaps(gaps), gaps) if gaps else choice.on_text(release, local_text(text or ""))
        )
    elif not judged:
        reports["choice"] = choice.from_training(release)
    if as_json:
        return print_json(reports)
    for name, report in reports.items():
        (_print_thesaurus if name == "thesaurus" else _print_choice)(report)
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
