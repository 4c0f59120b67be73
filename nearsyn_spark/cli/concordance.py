"""The command that shows the lines of the corpus."""

import shutil
import sys
from collections.abc import Sequence

import click
from rich.cells import cell_len

import nearsyn_spark
from nearsyn_spark.cli import options
from nearsyn_spark.cli.output import Form, make_printable, print_data
from nearsyn_spark.errors import UsageError
from nearsyn_spark.stages.concordance.query.concordance import CANDIDATES_FOR_BEST, Line, Order

PIPED_COLUMNS = 120
LEAST_CONTEXT = 15  # columns on each side
ELLIPSIS = "…"


def _fit(text: str, columns: int) -> str:
    """Cut a text off so that it fills at most so many columns of a terminal."""
    if cell_len(text) <= columns:
        return text
    text = text[:columns]
    while cell_len(text + ELLIPSIS) > columns:
        text = text[:-1]
    return text + ELLIPSIS


def _label_lines(lines: Sequence[Line]) -> list[str]:
    """Name each line's file without the folder that they all share, after its count if it is an n-gram."""
    paths = [line.file.split("/") for line in lines]
    shared = 0
    while all(len(path) > shared + 1 and path[shared] == paths[0][shared] for path in paths):
        shared += 1
    names = [make_printable("/".join(path[shared:])) for path in paths]
    if all(line.count == 1 for line in lines):
        return names
    digits = len(f"{max(line.count for line in lines):,}")
    return [f"{line.count:{digits},}  {name}" for line, name in zip(lines, names, strict=True)]


def _print_aligned(lines: Sequence[Line], context: int | None) -> None:
    """Print the matches one under the other."""
    labels = _label_lines(lines)
    parts = [[make_printable(part) for part in (line.left, line.match, line.right)] for line in lines]
    match_columns = max(cell_len(match) for _, match, _ in parts)
    if context is None:
        columns = shutil.get_terminal_size().columns if sys.stdout.isatty() else PIPED_COLUMNS
        context = max(LEAST_CONTEXT, (columns - match_columns - max(map(cell_len, labels)) - 2) // 2)
    lefts = [_fit(left[::-1], context)[::-1] for left, _, _ in parts]
    rights = [_fit(right, context + match_columns - cell_len(match)) for _, match, right in parts]
    left_columns = max(map(cell_len, lefts))
    rest_columns = max(cell_len(match + right) for (_, match, _), right in zip(parts, rights, strict=True))
    for left, (_, match, _), right, label in zip(lefts, parts, rights, labels, strict=True):
        indent = " " * (left_columns - cell_len(left))
        padding = " " * (rest_columns - cell_len(match + right))
        click.echo(f"{indent}{left}{click.style(match, bold=True)}{right}{padding}  {click.style(label, dim=True)}")


def _print_sentences(lines: Sequence[Line]) -> None:
    for line, label in zip(lines, _label_lines(lines), strict=True):
        left, match, right = map(make_printable, (line.left, line.match, line.right))
        click.echo(f"{left}{click.style(match, bold=True)}{right}  {click.style(label, dim=True)}")


@click.command()
@click.argument("term")
@options.store
@click.option("--with", "collocate", metavar="TERM", help="Only the lines that have this collocate.")
@click.option("--relation", help="Where the collocate stands, such as +1, left or amod.")
@options.span
@options.pos
@options.top(20)
@click.option("--all", "wants_all", is_flag=True, help="Show every line.")
@click.option("--sample", is_flag=True, help="Draw the lines at random from the whole corpus.")
@click.option("--seed", type=int, default=1, show_default=True, help="The seed of the sample.")
@click.option("--best", is_flag=True, help="Show whole, short, plain sentences; or the most frequent n-grams.")
@click.option("--count", "wants_count", is_flag=True, help="Print only the sum of all the lines' counts.")
@click.option("--width", type=click.IntRange(1), help="Characters to show on each side; by default, what fits.")
@options.form
def concordance(
    term: str,
    store: str,
    collocate: str | None,
    relation: str | None,
    span: str | None,
    pos: str | None,
    top: int,
    wants_all: bool,
    sample: bool,
    seed: int,
    best: bool,
    wants_count: bool,
    width: int | None,
    form: Form,
) -> None:
    """Show the lines of the corpus that have TERM, which is a word or a phrase."""
    if sample and best:
        raise UsageError("give --sample or --best, and not both")
    order: Order = "first"
    if sample:
        order = "sample"
    if best:
        order = "best"
    release = nearsyn_spark.open(store)
    if wants_count:
        click.echo(release.count(term, collocate, relation, span, pos))
        return
    lines = release.concordance(term, None if wants_all else top, collocate, relation, span, order, seed, pos)
    if form != "text":
        print_data(lines, form)
    elif not lines:
        click.echo(f"no line has {term!r}" + (f" with {collocate!r} there" if collocate else ""), err=True)
    elif best and release.concordancer.text.has_sentences and width is None:
        _print_sentences(lines)
    else:
        _print_aligned(lines, width)
    if lines.total > len(lines) and form != "json" and not wants_all:
        click.echo(_say_what_is_left(len(lines), lines.total, order), err=True)


def _say_what_is_left(shown: int, seen: int, order: Order) -> str:
    if order == "first":
        return f"the first {shown:,} lines; --all gives all, and --count their number"
    if order == "best" and seen == CANDIDATES_FOR_BEST:
        return f"the best {shown:,} of the first {seen:,} lines; --all ranks all"
    return f"{shown:,} of {seen:,} lines; --all gives all"
