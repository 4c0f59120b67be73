"""The command that shows a word's collocates by relation."""

import click

import nearsyn_spark
from nearsyn_spark.cli import options
from nearsyn_spark.cli.output import Form, make_printable, print_columns, print_data
from nearsyn_spark.stages.association.contexts import describe_context
from nearsyn_spark.stages.concordance.query.units import AS_DEPENDENT


def _picture(word: str, relation: str) -> str:
    """Show where the collocates stand, as in `strong …`. An arrow leads from a head to its dependent."""
    if relation[1:].isdigit():
        return f"{relation}  {describe_context('…', relation).replace('_', word)}"
    if relation.endswith(AS_DEPENDENT):
        return f"{relation}  … → {word}"
    return f"{relation}  {word} → …"


@click.command()
@click.argument("word")
@options.store
@options.top(8)
@options.pos
@options.span
@options.min_count(2)
@click.option("--examples/--no-examples", default=True, help="Whether to show a sentence for each collocate.")
@options.form
def sketch(
    word: str, store: str, top: int, pos: str | None, span: str | None, min_count: int, examples: bool, form: Form
) -> None:
    """Show WORD's collocates in each grammatical relation or, with --span or without a parse, at each position."""
    drawn = nearsyn_spark.open(store).sketch(word, top, min_count, span, pos, examples)
    if form != "text":
        print_data(drawn, form)
        return
    click.echo(f"{make_printable(drawn.word)}: {drawn.count:,} times")
    if not drawn:
        click.echo(f"{word!r} has no collocate that is seen {min_count} times with it", err=True)
    for relation, entries in drawn.items():
        heading = make_printable(_picture(drawn.word, relation))
        summary = f"({drawn.totals[relation]:,} pairs; {len(entries):,} of {entries.total:,} collocates)"
        click.echo(f"\n{click.style(heading, bold=True)}  {summary}")
        rows = [(entry.context, entry.count, entry.context_count, entry.score, entry.example) for entry in entries]
        has_examples = any(entry.example for entry in entries)
        print_columns(rows, ("collocate", "together", "in all", "logDice", "example" if has_examples else ""), "  ")
