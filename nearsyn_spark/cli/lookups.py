"""The commands that question a release. None starts Spark."""

from typing import TYPE_CHECKING

import click

import nearsyn_spark
from nearsyn_spark.cli import options
from nearsyn_spark.cli.output import print_columns, print_folders, print_json

if TYPE_CHECKING:
    from nearsyn_spark.stages.similarity.query import Context


def _phrase(context: "Context") -> str:
    """`_ message` for the word one place to the right; other relations by name."""
    relation = context.relation
    if relation[1:].isdigit():
        parts = ["_", *"·" * (int(relation[1:]) - 1), context.context]
        return " ".join(parts if relation[0] == "+" else parts[::-1])
    return context.context if relation in ("near", "document") else f"{relation}:{context.context}"


@click.command()
@options.store
@options.as_json
def tables(store: str, as_json: bool) -> None:
    """List the current release's tables and their folders."""
    (print_json if as_json else print_folders)(nearsyn_spark.open(store).folders)


@click.command()
@click.argument("word")
@options.store
@options.top(20)
@click.option("--why", is_flag=True, help="Show the shared contexts behind each score.")
@options.as_json
def neighbours(word: str, store: str, top: int, why: bool, as_json: bool) -> None:
    """Show the words nearest to WORD."""
    found = nearsyn_spark.open(store).neighbours(word, top, why=5 if why else 0)
    if as_json:
        return print_json(found)
    if not found:
        click.echo(f"{word!r} has no neighbours in this release", err=True)
    return print_columns(
        (n.word, n.similarity, "antonym?" if n.antonym else "", ", ".join(map(_phrase, n.why))) for n in found
    )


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
    found = nearsyn_spark.open(store).collocates(word, measure, top, relation, min_count)
    if as_json:
        return print_json(found)
    if not found:
        hint = f"; as a dependent, its relation is {relation}-of" if relation and relation.isalpha() else ""
        click.echo(f"{word!r} has no such contexts{hint}", err=True)
    rows = ((c.context, c.relation, c.score, c.count, c.word_total, c.context_total, c.total) for c in found)
    return print_columns(rows, ("context", "relation", measure, "O", "R", "C", "N"))


@click.command()
@click.argument("word")
@click.argument("other")
@options.store
@options.top(10)
@options.as_json
def compare(word: str, other: str, store: str, top: int, as_json: bool) -> None:
    """Show the contexts that two words share, and those that each owns."""
    release = nearsyn_spark.open(store)
    found = release.compare(word, other, top)
    if as_json:
        return print_json(found)
    if found.similarity is not None:
        click.echo(f"{release.settings.similarity.measure} {found.similarity:.3f}\n")
    shared = ((_phrase(c), c.weight, c.other_weight, f"{c.share:.1%}") for c in found.shared)
    print_columns(shared, ("shared", found.word, found.other, "share"))
    for name, contexts in ((found.word, found.only_word), (found.other, found.only_other)):
        click.echo()
        print_columns(((_phrase(c), c.weight or c.other_weight) for c in contexts), (f"only {name}", "weight"))
    return None


COMMANDS = [tables, neighbours, collocates, compare]
