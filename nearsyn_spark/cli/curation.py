"""The commands with which a curator asks why a pair ships, and says whether it should."""

import click
import pyarrow as pa

import nearsyn_spark
from nearsyn_spark.cli import options
from nearsyn_spark.cli.output import Form, print_columns, print_data, print_table
from nearsyn_spark.errors import InputError, UsageError
from nearsyn_spark.language.review_table import ANSWER, BOTH_WAYS, ONE_WAY, ReviewTable, read_review
from nearsyn_spark.release.export.review import AnsweredFile
from nearsyn_spark.release.why import Verdict
from nearsyn_spark.store import curation
from nearsyn_spark.store.files import read_text
from nearsyn_spark.store.releases import Releases


def _print_verdict(verdict: Verdict) -> None:
    def row(source: str, target: str, ships: bool, reason: str) -> tuple[str, ...]:
        return f"{source} => {target}", "ships" if ships else "does not ship", reason

    forward = row(verdict.word, verdict.other, verdict.ships, verdict.reason)
    reverse = row(verdict.other, verdict.word, verdict.reverse_ships, verdict.reverse_reason)
    print_columns([forward, reverse])
    facts = [("kind", verdict.kind)] if verdict.kind else []
    if verdict.probability is not None:
        facts.append(("probability", f"{verdict.probability:.2f}"))
    facts += [("" if place else "evidence", item) for place, item in enumerate(verdict.evidence)]
    if facts:
        click.echo()
        print_columns(facts)


@click.command()
@click.argument("term")
@click.argument("other")
@options.store
@options.release
@options.form
def why(term: str, other: str, store: str, release: int | None, form: Form) -> None:
    """Say whether the search export pairs TERM and OTHER, by which rule, and on what evidence."""
    verdict = nearsyn_spark.open(store, release).why(term, other)
    if form == "text":
        _print_verdict(verdict)
    else:
        print_data(verdict, form)


def _read_review_file(path: str) -> tuple[str, ReviewTable]:
    files, resolved = options.to_read(path)
    table = read_review(read_text(files, resolved), resolved)
    if table is None:
        raise InputError(f"{resolved} is not a review file: it needs the columns word, synonym and {ANSWER}")
    return resolved, table


def _tabulate_answers(answers: list[curation.Answer]) -> pa.Table:
    """The columns are a review file's, so that the table can be changed and given back."""
    columns = {
        "word": [answer.word for answer in answers],
        "synonym": [answer.synonym for answer in answers],
        ANSWER: ["yes" if answer.is_yes else "no" for answer in answers],
        "direction": [ONE_WAY if answer.one_way else BOTH_WAYS for answer in answers],
    }
    return pa.table(columns, pa.schema(dict.fromkeys(columns, pa.string())))


@click.command()
@click.argument("file", required=False)
@options.store
@click.option("--forget", is_flag=True, help="Forget the answers to the pairs of FILE, so that they are asked again.")
@options.form
def review(file: str | None, store: str, forget: bool, form: Form) -> None:
    """Store the yes and no answers of a review FILE, for every later export. With no FILE, list the stored answers."""
    if file is None and forget:
        raise UsageError("--forget needs a file of the pairs to forget; `nearsyn review --csv` writes them all")
    Releases(*options.to_read(store)).get(None)  # It raises an error if this is no store.
    if file is None:
        print_table(_tabulate_answers(curation.saved(*options.to_read(store)).answers), form)
        return
    if form != "text":
        raise UsageError("--json and --csv are for listing the stored answers: give no file")

    path, table = _read_review_file(file)
    files, store = options.to_write(store)
    if forget:
        pairs = [(pair.word, pair.synonym) for pair in table.pairs]
        curation.update(files, store, lambda lists: lists.without_answers(pairs))
        outcome = f"pairs with no answer now: {len(pairs):,}"
    elif table.answers:
        curation.update(files, store, AnsweredFile.of(path, table.answers).add_to)
        yes = sum(answer.is_yes for answer in table.answers)
        unanswered = len(table.pairs) + len(table.typed_lines) - len(table.answers)
        outcome = f"yes: {yes:,}, no: {len(table.answers) - yes:,}, unanswered: {unanswered:,}"
    else:
        raise InputError(f"{path} has no answers: write `yes` or `no` in its column {ANSWER}")
    click.echo(f"{outcome}; the store has {len(curation.saved(files, store).answers):,} answers")
