"""Printing: aligned columns for people, JSON for programs."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import click


def print_json(value: Any) -> None:
    import msgspec

    click.echo(msgspec.json.format(msgspec.json.encode(value), indent=2).decode())


def print_folders(folders: Mapping[str, str]) -> None:
    for name, folder in folders.items():
        click.echo(f"{name}\t{folder}")


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return (
            f"{value:,.1f}"
            if abs(value) >= 100
            else f"{value:.3f}"
            if abs(value) >= 0.01 or not value
            else f"{value:.2g}"
        )
    text = f"{value:,}" if isinstance(value, int) else "" if value is None else str(value)
    # A corpus may hold terminal control codes.
    return text if text.isprintable() else ascii(text)[1:-1]


def print_columns(rows: Iterable[Sequence[Any]], header: Sequence[str] = (), indent: str = "") -> None:
    """Numbers to the right, text to the left."""
    if not (body := list(rows)):
        return
    numeric = [any(isinstance(value, int | float) for value in column) for column in zip(*body, strict=True)]
    lines = [list(map(_cell, row)) for row in ([header] if header else []) + body]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for number, line in enumerate(lines):
        cells = (c.rjust(w) if right else c.ljust(w) for c, w, right in zip(line, widths, numeric, strict=True))
        click.secho(indent + "  ".join(cells).rstrip(), bold=(bool(header) and number == 0) or None)
