"""The commands that question a release. None starts Spark."""

import click
import pyarrow as pa

import nearsyn_spark
from nearsyn_spark.cli import options
from nearsyn_spark.cli.output import (
    Form,
    make_printable,
    note_rows_left_out,
    print_columns,
    print_csv,
    print_data,
    print_folders,
    print_json,
)
from nearsyn_spark.release.release import Release
from nearsyn_spark.stages.similarity.query import Context
from nearsyn_spark.stages.subcorpora.query.history import explain_missing_neighbours

CONTEXTS_SHOWN_AS_REASONS = 5


def _open(store: str, category: str | None) -> Release:
    release = nearsyn_spark.open(store)
    return release if category is None else release.subcorpus(category)


@click.command()
@options.store
@options.form
def tables(store: str, form: Form) -> None:
    """List the current release's tables and their folders."""
    folders = nearsyn_spark.open(store).folders
    if form == "json":
        print_json(folders)
    elif form == "csv":
        print_csv(pa.table({"table": list(folders), "folder": list(folders.values())}))
    else:
        print_folders(folders)


@click.command()
@click.argument("word")
@options.store
@options.top(20)
@click.option("--why", is_flag=True, help="Show the shared contexts behind each score.")
@options.pos
@options.category
@options.form
def neighbours(word: str, store: str, top: int, why: bool, pos: str | None, category: str | None, form: Form) -> None:
    """Show the words nearest to WORD."""
    release = _open(store, category)
    nearest = release.neighbours(word, top, why=CONTEXTS_SHOWN_AS_REASONS if why else 0, pos=pos)
    note_rows_left_out(len(nearest), nearest.total, form)
    if form != "text":
        print_data(nearest, form)
        return
    if not nearest and category is not None:
        click.echo(f"{word!r} has no neighbours there: {explain_missing_neighbours(release.settings)}", err=True)
    elif not nearest:
        click.echo(f"{word!r} has no neighbours in this release", err=True)
    rows = []
    for neighbour in nearest:
        mark = "antonym?" if neighbour.antonym else ""
        rows.append((neighbour.word, neighbour.similarity, mark, ", ".join(map(Context.as_text, neighbour.why))))
    print_columns(rows)


@click.command()
@click.argument("word")
@options.store
@options.top(20)
@click.option("--measure", default="llr", show_default=True, help="The association measure to rank by.")
@click.option("--relation", help="Only this relation, such as +1 for the next word.")
@options.span
@options.min_count(1)
@options.pos
@click.option("--with-pos", metavar="TAG", help="Only collocates of this part of speech.")
@options.category
@options.form
def collocates(
    word: str,
    store: str,
    top: int,
    measure: str,
    relation: str | None,
    span: str | None,
    min_count: int,
    pos: str | None,
    with_pos: str | None,
    category: str | None,
    form: Form,
) -> None:
    """Show the contexts most strongly tied to WORD."""
    strongest = _open(store, category).collocates(word, measure, top, relation, min_count, span, pos, with_pos)
    note_rows_left_out(len(strongest), strongest.total, form)
    if form != "text":
        print_data(strongest, form)
        return
    if not strongest:
        hint = f"; as a dependent, its relation is {relation}-of" if relation and relation.isalpha() else ""
        click.echo(f"{word!r} has no such contexts{hint}", err=True)
    rows = [
        (row.context, row.relation, row.score, row.count, row.word_total, row.context_total, row.total)
        for row in strongest
    ]
    print_columns(rows, ("context", "relation", measure, "O", "R", "C", "N"))


@click.command()
@click.argument("word")
@click.argument("other")
@options.store
@options.top(10)
@options.min_count(2)
@options.pos
@options.form
def compare(word: str, other: str, store: str, top: int, min_count: int, pos: str | None, form: Form) -> None:
    """Show the contexts that two words share, those that one of them prefers, and those that only one has."""
    release = nearsyn_spark.open(store)
    comparison = release.compare(word, other, top, min_count, pos)
    if form != "text":
        print_data(comparison, form)
        return
    first = make_printable(comparison.word)
    second = make_printable(comparison.other)
    summary = f"{first} {comparison.count:,} times, {second} {comparison.other_count:,} times"
    if comparison.similarity is not None:
        summary += f", {release.settings.similarity.measure} {comparison.similarity:.3f}"
    click.echo(summary)
    if comparison.shared:
        click.echo()
        shared = [(row.as_text(), row.count, row.other_count, f"{row.share:.1%}") for row in comparison.shared]
        print_columns(shared, ("shared", first, second, "share"))
    for heading, contexts in (
        (f"mostly {first}", comparison.mostly_word),
        (f"mostly {second}", comparison.mostly_other),
        (f"only {first}", comparison.only_word),
        (f"only {second}", comparison.only_other),
    ):
        if contexts:
            click.echo()
            print_columns([(row.as_text(), row.count, row.other_count) for row in contexts], (heading, first, second))
