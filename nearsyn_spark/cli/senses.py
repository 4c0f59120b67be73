"""The command that shows a word's senses."""

import click

import nearsyn_spark
from nearsyn_spark.cli import options
from nearsyn_spark.cli.output import Form, print_columns, print_data


@click.command()
@click.argument("word")
@options.store
@options.top(10)
@options.form
def senses(word: str, store: str, top: int, form: Form) -> None:
    """Show the senses of WORD, each with its --top words and the contexts that tell it from the others."""
    its_senses = nearsyn_spark.open(store).senses(word, top, contexts=top)
    if not its_senses:
        click.echo(f"{word!r} has no senses: only a word with letters and with neighbours has any", err=True)
    if form != "text":
        print_data(its_senses, form)
        return
    rows: list[tuple[int | None, str, str]] = []
    for sense in its_senses:
        rows.append((sense.sense, f"{sense.share:4.0%}", ", ".join(sense.words)))
        if sense.contexts:
            rows.append((None, "  in", ", ".join(context.as_text() for context in sense.contexts)))
    print_columns(rows)
