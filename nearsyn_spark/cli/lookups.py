"""The commands that question a release. None starts Spark."""

import click
import pyarrow as pa

import nearsyn_spark
from nearsyn_spark.cli import options
from nearsyn_spark.cli.output import (
    Form,
    note_rows_left_out,
    print_columns,
    print_csv,
    print_data,
    print_folders,
    print_json,
)
from nearsyn_spark.stages.similarity.query import Context

CONTEXTS_SHOWN_AS_REASONS = 5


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
@options.form
def neighbours(word: str, store: str, top: int, why: bool, form: Form) -> None:
    """Show the words nearest to WORD."""
    nearest = nearsyn_spark.open(store).neighbours(word, top, why=CONTEXTS_SHOWN_AS_REASONS if why else 0)
    note_rows_left_out(len(nearest), nearest.total, form)
    if form != "text":
        print_data(nearest, form)
        return
    if not nearest:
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
@click.option("--min-count", type=click.IntRange(1), default=1, help="Only pairs seen this often.")
@options.form
def collocates(word: str, store: str, top: int, measure: str, relation: str | None, min_count: int, form: Form) -> None:
    """Show the contexts most strongly tied to WORD."""
    strongest = nearsyn_spark.open(store).collocates(word, measure, top, relation, min_count)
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
@options.form
def compare(word: str, other: str, store: str, top: int, form: Form) -> None:
    """Show the contexts that two words share, and those that only one of them has."""
    release = nearsyn_spark.open(store)
    comparison = release.compare(word, other, top)
    if form != "text":
        print_data(comparison, form)
        return
    if comparison.similarity is not None:
        click.echo(f"{release.settings.similarity.measure} {comparison.similarity:.3f}\n")
    shared = [
        (context.as_text(), context.weight, context.other_weight, f"{context.share:.1%}")
        for context in comparison.shared
    ]
    print_columns(shared, ("shared", comparison.word, comparison.other, "share"))
    for name, contexts in ((comparison.word, comparison.only_word), (comparison.other, comparison.only_other)):
        click.echo()
        rows = [(context.as_text(), context.weight or context.other_weight) for context in contexts]
        print_columns(rows, (f"only {name}", "weight"))
