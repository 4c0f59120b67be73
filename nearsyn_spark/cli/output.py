"""Printing: aligned columns for people, JSON for programs, CSV for spreadsheets."""

import io
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

import click
import msgspec
from click.core import ParameterSource

if TYPE_CHECKING:
    import pyarrow as pa

    from nearsyn_spark.stages.results import Tabular

Form = Literal["text", "json", "csv"]
JOINERS = "\u200c\u200d"  # They shape Persian words and emoji.


def print_json(value: Any) -> None:
    click.echo(msgspec.json.format(msgspec.json.encode(value), indent=2).decode())


def print_csv(table: "pa.Table") -> None:
    # Arrow takes a fifth of a second to import, which a job's `--help` must not pay.
    from nearsyn_spark.language.spreadsheet import write_table_as_spreadsheet

    content = io.BytesIO()
    write_table_as_spreadsheet(content, table)
    click.echo(content.getvalue(), nl=False)


def print_data(answer: "Tabular", form: Form) -> None:
    """Print a look-up's answer as JSON or as CSV."""
    if form == "json":
        print_json(answer)
    else:
        print_csv(answer.to_arrow())


def note_rows_left_out(shown: int, total: int, form: Form) -> None:
    """Tell a person who did not give --top that its default has left some rows out."""
    is_default = click.get_current_context().get_parameter_source("top") is ParameterSource.DEFAULT
    if shown < total and is_default and form != "json":
        click.echo(f"{shown:,} of {total:,}; --top {total} gives all", err=True)


def print_folders(folders: Mapping[str, str]) -> None:
    for name, folder in folders.items():
        click.echo(f"{name}\t{folder}")


def print_table(table: "pa.Table", form: Form) -> None:
    """Print an Arrow table. People are not shown the columns that are empty."""
    if form == "json":
        print_json(table.to_pylist())
        return
    if form == "csv":
        print_csv(table)
        return
    filled = [name for name in table.column_names if table[name].null_count < len(table)]
    print_columns((row.values() for row in table.select(filled).to_pylist()), filled)


def _format_float(value: float) -> str:
    if abs(value) >= 100:
        return f"{value:,.1f}"
    if abs(value) >= 0.01 or value == 0:
        return f"{value:.3f}"
    return f"{value:.2g}"


def _format_cell(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, float):
        return _format_float(value)
    if isinstance(value, int):
        return f"{value:,}"
    return make_printable(str(value))


def make_printable(text: str) -> str:
    """Escape what a terminal would not show. A corpus may hold control codes."""
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() or letter in JOINERS else ascii(letter)[1:-1] for letter in text)


def print_columns(rows: Iterable[Sequence[Any]], header: Sequence[str] = (), indent: str = "") -> None:
    """Print rows under a bold header, with numbers aligned to the right and text to the left."""
    body = list(rows)
    if not body:
        return
    is_numeric = [any(isinstance(value, int | float) for value in column) for column in zip(*body, strict=True)]
    lines = [[_format_cell(value) for value in row] for row in ([header, *body] if header else body)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for number, line in enumerate(lines):
        cells = [
            cell.rjust(width) if to_right else cell.ljust(width)
            for cell, width, to_right in zip(line, widths, is_numeric, strict=True)
        ]
        text = indent + "  ".join(cells).rstrip()
        click.echo(click.style(text, bold=True) if header and number == 0 else text)
