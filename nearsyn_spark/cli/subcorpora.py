"""The look-ups that compare categories, periods and stores. Plots are imported late, as matplotlib is optional."""

import click

import nearsyn_spark
from nearsyn_spark.cli import options
from nearsyn_spark.cli.output import Form, note_rows_left_out, print_columns, print_data, print_table
from nearsyn_spark.errors import UsageError
from nearsyn_spark.stages.subcorpora.query.history import explain_missing_neighbours


@click.command()
@click.argument("words", nargs=-1)
@options.store
@click.option("--plot", metavar="FILE.png", help="Draw the frequencies.")
@options.pos
@options.form
def frequency(words: tuple[str, ...], store: str, plot: str | None, pos: str | None, form: Form) -> None:
    """Show how often WORDS occur in each category or period. With no word, list the categories or periods."""
    release = nearsyn_spark.open(store)
    if not words:
        if plot:
            raise UsageError("--plot needs a word whose frequency to draw")
        print_table(release.table("subcorpora").drop_columns(["id", "year"]), form)
        return
    frequencies = release.frequency(*words, pos=pos)
    if plot:
        options.check_plot(plot)
        from nearsyn_spark.stages.subcorpora.query.plots import plot_frequencies

        plot_frequencies(frequencies, plot)
    if form != "text":
        print_data(frequencies, form)
        return
    rows = [(row.word, row.subcorpus, row.count, row.per_million) for row in frequencies]
    print_columns(rows, ("word", "subcorpus", "count", "per million"))


@click.command()
@click.argument("word")
@options.store
@options.top(6)
@click.option("--plot", metavar="FILE.png", help="Draw how its neighbours come and go.")
@options.pos
@options.form
def history(word: str, store: str, top: int, plot: str | None, pos: str | None, form: Form) -> None:
    """Show the frequency and the --top neighbours of WORD in each period or category."""
    release = nearsyn_spark.open(store)
    usages = release.history(word, top, pos)
    if plot:
        options.check_plot(plot)
        from nearsyn_spark.stages.subcorpora.query.plots import plot_history

        plot_history(word, release.history(word, pos=pos), plot)
    if any(usage.count and not usage.neighbours for usage in usages):
        click.echo(explain_missing_neighbours(release.settings), err=True)
    if form != "text":
        print_data(usages, form)
        return
    rows = [(usage.subcorpus, usage.count, usage.per_million, ", ".join(usage.neighbours)) for usage in usages]
    print_columns(rows, ("subcorpus", "count", "per million", "neighbours"))


@click.command()
@click.argument("first", required=False)
@click.argument("second", required=False)
@options.store
@click.option("--other-store", metavar="DIR", help="Take the second side from this store.")
@options.top(20)
@options.min_count(50)
@click.option("--plot", metavar="FILE.png", help="Draw the words, with their old and new neighbours.")
@options.form
def shifts(
    first: str | None,
    second: str | None,
    store: str,
    other_store: str | None,
    top: int,
    min_count: int,
    plot: str | None,
    form: Form,
) -> None:
    """Show the words whose neighbours differ most between two periods or categories, or between two stores."""
    if bool(first) != bool(second) or not (first or other_store):
        raise UsageError("give two periods or categories, or --other-store: shifts 1900 2000")
    release = nearsyn_spark.open(store)
    other = nearsyn_spark.open(other_store) if other_store else release
    if first and second:
        release = release.subcorpus(first)
        other = other.subcorpus(second)
    shifted = release.shifts(other, top, min_count)
    note_rows_left_out(len(shifted), shifted.total, form)
    first_name = first or store
    second_name = second or str(other_store)
    if plot:
        options.check_plot(plot)
        from nearsyn_spark.stages.subcorpora.query.plots import plot_shifts

        plot_shifts(shifted, f"{first_name} → {second_name}", plot)
    if form != "text":
        print_data(shifted, form)
        return
    rows = [(row.word, row.shift, ", ".join(row.neighbours), ", ".join(row.other_neighbours)) for row in shifted]
    print_columns(rows, ("word", "shift", first_name, second_name))
