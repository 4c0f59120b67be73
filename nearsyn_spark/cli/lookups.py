"""The commands that question a release. None starts Spark."""

import click

import nearsyn_spark
from nearsyn_spark.cli import options
from nearsyn_spark.cli.output import print_columns, print_folders, print_json
from nearsyn_spark.stages.similarity.query import Context

CONTEXTS_SHOWN_AS_REASONS = 5


def _describe(context: Context) -> str:
    """Write a position as a picture, such as `_ message` for the next word, and any other relation by its name."""
    relation = context.relation
    if relation in ("near", "document"):
        return context.context
    distance = relation[1:]
    if not distance.isdigit():
        return f"{relation}:{context.context}"
    words_between = ["·"] * (int(distance) - 1)
    if relation.startswith("+"):
        return " ".join(["_", *words_between, context.context])
    return " ".join([context.context, *words_between, "_"])


@click.command()
@options.store
@options.as_json
def tables(store: str, as_json: bool) -> None:
    """List the current release's tables and their folders."""
    folders = nearsyn_spark.open(store).folders
    if as_json:
        print_json(folders)
    else:
        print_folders(folders)


@click.command()
@click.argument("word")
@options.store
@options.top(20)
@click.option("--why", is_flag=True, help="Show the shared contexts behind each score.")
@options.as_json
def neighbours(word: str, store: str, top: int, why: bool, as_json: bool) -> None:
    """Show the words nearest to WORD."""
    nearest = nearsyn_spark.open(store).neighbours(word, top, why=CONTEXTS_SHOWN_AS_REASONS if why else 0)
    if as_json:
        print_json(nearest)
        return
    if not nearest:
        click.echo(f"{word!r} has no neighbours in this release", err=True)
    rows = []
    for neighbour in nearest:
        mark = "antonym?" if neighbour.antonym else ""
        rows.append((neighbour.word, neighbour.similarity, mark, ", ".join(map(_describe, neighbour.why))))
    print_columns(rows)


@click.command()
@click.argument("word")
@options.store
@options.top(20)
@click.option("--measure", default="llr", show_default=True, help="The association measure to rank by.")
@click.option("--relation", help="Only this relation, such as +1 for the next word.")
@click.option("--min-count", type=click.IntRange(1), default=1, help="Only pairs seen this often.")
@options.as_json
def collocates(
    word: str, store: str, top: int, measure: str, relation: str | None, min_count: int, as_json: bool
) -> None:
    """Show the contexts most strongly tied to WORD."""
    strongest = nearsyn_spark.open(store).collocates(word, measure, top, relation, min_count)
    if as_json:
        print_json(strongest)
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
@options.as_json
def compare(word: str, other: str, store: str, top: int, as_json: bool) -> None:
    """Show the contexts that two words share, and those that only one of them has."""
    release = nearsyn_spark.open(store)
    comparison = release.compare(word, other, top)
    if as_json:
        print_json(comparison)
        return
    if comparison.similarity is not None:
        click.echo(f"{release.settings.similarity.measure} {comparison.similarity:.3f}\n")
    shared = [
        (_describe(context), context.weight, context.other_weight, f"{context.share:.1%}")
        for context in comparison.shared
    ]
    print_columns(shared, ("shared", comparison.word, comparison.other, "share"))
    for name, contexts in ((comparison.word, comparison.only_word), (comparison.other, comparison.only_other)):
        click.echo()
        rows = [(_describe(context), context.weight or context.other_weight) for context in contexts]
        print_columns(rows, (f"only {name}", "weight"))
