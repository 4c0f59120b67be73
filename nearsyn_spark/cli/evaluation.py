"""The command that measures a release."""

import textwrap
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import click
import msgspec

import nearsyn_spark
from nearsyn_spark.cli import options
from nearsyn_spark.cli.output import print_columns, print_json
from nearsyn_spark.release.evaluation.choice import ChoiceReport
from nearsyn_spark.release.evaluation.estimates import EstimateReport
from nearsyn_spark.release.evaluation.export import ExportReport
from nearsyn_spark.release.evaluation.judgments import ThesaurusReport
from nearsyn_spark.release.evaluation.reports import Given, reports
from nearsyn_spark.release.evaluation.search import SearchReport

QUERY_CHARACTERS = 90

MOST_SETS_LISTED = 30  # about a screenful


def _print_thesaurus(report: ThesaurusReport) -> None:
    synonyms = [
        (source, scores.queries, scores.hit_at_10, scores.precision_at_1, scores.recall[-1])
        for source, scores in report.synonyms.items()
    ]
    print_columns(synonyms, ("synonyms", "queries", "hit@10", "P@1", "recall"))
    if marks := report.antonyms:
        row = ("WordNet", marks.antonyms, marks.marked_antonyms, marks.marked_synonyms, marks.precision)
        print_columns([row], ("antonyms", "pairs", "marked", "synonyms marked", "precision"))
    ratings = [(source, fit.pairs, fit.coverage, fit.spearman, fit.measure) for source, fit in report.ratings.items()]
    print_columns(ratings, ("ratings", "pairs", "covered", "Spearman", "by"))


def _print_export(report: ExportReport) -> None:
    def row(label: str, part: int, whole: int) -> tuple[Any, ...]:
        return label, part, whole, part / whole if whole else None

    rows = [
        row("finds the list's sets that the corpus uses", report.found, report.sets),
        row("agrees, where the list has both terms", report.agreed, report.judged),
    ]
    print_columns(rows, (f"the search export, of {report.pairs:,} pairs", "", "of", "share"))
    for label, examples in {"not found": report.missed, "not in the list": report.disputed}.items():
        if examples:
            click.echo()
            print_columns(
                ((textwrap.shorten(example, QUERY_CHARACTERS),) for example in examples), (f"{label}, such as",)
            )


def _print_choice(report: ChoiceReport) -> None:
    header = "method", "seen", "sets", "examples", "accuracy", "±", "pooled", "top two", "baseline", "calibration error"
    print_columns(map(msgspec.structs.astuple, report.methods), header)
    if len({tuple(row["words"]) for row in report.sets}) > MOST_SETS_LISTED:
        click.echo(f"there are over {MOST_SETS_LISTED} sets; --json gives the figures of each", err=True)
        return
    accuracies_by_set: dict[str, dict[str, float]] = defaultdict(dict)
    for row in report.sets:
        if row["view"] == "whole":
            accuracies = accuracies_by_set[", ".join(row["words"])]
            accuracies["baseline"] = row["baseline"]
            accuracies[row["method"]] = row["accuracy"]
    methods = next(iter(accuracies_by_set.values()), {})
    click.echo()
    print_columns([(words, *by_method.values()) for words, by_method in accuracies_by_set.items()], ("set", *methods))


def _print_rows(rows: Sequence[msgspec.Struct | None]) -> None:
    """Print a column for each field."""
    present = [row for row in rows if row]
    if present:
        header = [field.replace("_", " ") for field in present[0].__struct_fields__]
        print_columns(map(msgspec.structs.astuple, present), header)


def _print_estimates(report: EstimateReport) -> None:
    click.echo(f"{report.pairs:,} pairs, {report.unseen:,} of them unseen; {report.pseudo_words:,} pseudo-word tests")
    _print_rows(report.models)
    recoveries = {"deleted from the counts": report.deleted_pairs, "new in this text": report.new_pairs}
    rows = ((name, *msgspec.structs.astuple(recovery)) for name, recovery in recoveries.items() if recovery)
    print_columns(rows, ("recovery of pairs", "pairs", "by similarity", "by frequency"))


def _print_search(report: SearchReport) -> None:
    kind = "judged queries" if report.judged else "titles as queries, which can show harm but hardly any gain"
    click.echo(f"{report.queries:,} {kind}")
    plain = report.runs[0]

    def change(score: float, baseline: float) -> str:
        return f"{score / baseline - 1:+.1%}" if baseline else ""

    rows = (
        (
            run.method,
            run.map,
            change(run.map, plain.map),
            run.ndcg_at_10,
            change(run.ndcg_at_10, plain.ndcg_at_10),
            run.better,
            run.worse,
        )
        for run in report.runs
    )
    print_columns(rows, ("", "MAP", "", "nDCG@10", "", "better", "worse"))
    for run in report.runs:
        for label, moves in (("gain", run.gain_most), ("lose", run.lose_most)):
            if moves:
                click.echo()
                moved = ((move.before, move.after, textwrap.shorten(move.query, QUERY_CHARACTERS)) for move in moves)
                print_columns(moved, ("before", "after", f"{label} most {run.method}"))


PRINTERS: dict[str, Callable[[Any], None]] = {
    "thesaurus": _print_thesaurus,
    "export": _print_export,
    "clusters": lambda scores: _print_rows(list(scores.values())),
    "choice": _print_choice,
    "estimate": _print_estimates,
    "terms": _print_rows,
    "translations": _print_rows,
    "search": _print_search,
}


@click.command()
@options.store
@options.judgments
@click.option("--text", metavar="FILE", help="Test the classifiers and the estimates on this text.")
@click.option("--gaps", metavar="GAPS.tsv", help="Test the classifiers on `candidates`, `sentence` and `answer`.")
@click.option("--terms", metavar="FILE", help="Rank these known terms by each measure of topicality.")
@click.option("--translations", nargs=3, metavar="SOURCE TARGET DICTIONARY", help="Parallel CoNLL-U files.")
@click.option("--search", metavar="DIR", help="Test the export and `expand` on a collection in BEIR's layout.")
@options.as_json
def evaluate(store: str, as_json: bool, **given: Any) -> None:
    """Measure a release against what is given. With nothing, show how its classifiers did on held-out examples."""
    by_subject = reports(nearsyn_spark.open(store), Given(**given))
    if as_json:
        print_json(by_subject)
        return
    for number, (subject, report) in enumerate(by_subject.items()):
        if number > 0:
            click.echo()
        PRINTERS[subject](report)
