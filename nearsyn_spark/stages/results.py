"""What look-ups return: records that are also a table, for pandas, a notebook or a spreadsheet."""

from __future__ import annotations

import html
import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec
import pyarrow as pa

from nearsyn_spark.language.spreadsheet import write_table_as_spreadsheet

if TYPE_CHECKING:
    import pandas

log = logging.getLogger("nearsyn")
ROWS_IN_NOTEBOOK = 200
ITEM_SEPARATOR = "; "


class Record(msgspec.Struct, frozen=True):
    """One row of a look-up's answer. It acts as a named tuple too, from which `pandas.DataFrame` takes its columns."""

    @property
    def _fields(self) -> tuple[str, ...]:
        return self.__struct_fields__

    def __iter__(self) -> Iterator[Any]:
        return iter(msgspec.structs.astuple(self))

    def __len__(self) -> int:
        return len(self.__struct_fields__)

    def __getitem__(self, place: int) -> Any:
        return msgspec.structs.astuple(self)[place]

    def as_text(self) -> str:
        """Write the record for a cell of another record's row."""
        return " ".join(map(_as_text, self))


Sequence.register(Record)
R = TypeVar("R", bound=msgspec.Struct)


class Tabular:
    """An answer that defines `to_arrow`, and so has the other forms of a table."""

    __slots__ = ()

    def to_arrow(self) -> pa.Table:
        raise NotImplementedError

    def to_pandas(self) -> pandas.DataFrame:
        return self.to_arrow().to_pandas()

    def to_csv(self, path: str | PathLike[str]) -> None:
        """Write CSV for a spreadsheet. Text that it would take for a formula, a number or a date begins with `'`."""
        with open(path, "wb") as stream:
            write_table_as_spreadsheet(stream, self.to_arrow())

    def _repr_html_(self) -> str:
        return _as_html(self.to_arrow())


class Results(list[R], Tabular):
    """A list of records of one kind. `total` is how many there would be without the look-up's `top`."""

    def __init__(self, kind: type[R], records: Iterable[R] = (), total: int | None = None) -> None:
        super().__init__(records)
        self.kind = kind
        self.total = len(self) if total is None else total

    def __getitem__(self, place: Any) -> Any:
        selected = super().__getitem__(place)
        return Results(self.kind, selected, self.total) if isinstance(place, slice) else selected

    def to_arrow(self) -> pa.Table:
        return tabulate(self.kind, self)


class ResultsByKey(dict[Any, R], Tabular):
    """A dictionary of records of one kind. In a table, its keys are the first column."""

    def __init__(self, key_name: str, kind: type[R], records: Mapping[Any, R]) -> None:
        super().__init__(records)
        self.key_name = key_name
        self.kind = kind

    def to_arrow(self) -> pa.Table:
        return tabulate(self.kind, list(self.values()), **{self.key_name: [str(key) for key in self]})


def tabulate(kind: type[R], records: Sequence[R], /, **first_columns: Sequence[Any]) -> pa.Table:
    """Make a column of each field, after any that are given. A field that holds several things becomes text."""
    fields = {name: [_as_cell(getattr(record, name)) for record in records] for name in kind.__struct_fields__}
    return pa.table({**first_columns, **fields})


def warn_if_cut_short(asked: int | None, given: int, kept: int, setting: str) -> None:
    """Say so if a look-up gives fewer rows than were asked for because the refresh kept no more."""
    if asked is not None and asked > given and given == kept > 0:
        log.warning("%d were asked for, but this release keeps %d: raise %s and refresh", asked, kept, setting)


def _as_cell(value: Any) -> Any:
    return _as_text(value) if isinstance(value, list | tuple | dict | msgspec.Struct) else value


def _as_text(value: Any) -> str:
    if isinstance(value, Record):
        return value.as_text()
    if isinstance(value, msgspec.Struct):
        return " ".join(map(_as_text, msgspec.structs.astuple(value)))
    if isinstance(value, dict):
        return ITEM_SEPARATOR.join(f"{key} {_as_text(item)}" for key, item in value.items())
    if isinstance(value, list | tuple):
        return ITEM_SEPARATOR.join(map(_as_text, value))
    if isinstance(value, float):
        return f"{value:,.1f}" if abs(value) >= 1000 else f"{value:.4g}"
    return "" if value is None else str(value)


def _html_row(tag: str, values: Iterable[Any]) -> str:
    cells = []
    for value in values:
        side = "left" if isinstance(value, str) else "right"
        cells.append(f'<{tag} style="text-align: {side}">{html.escape(_as_text(value))}</{tag}>')
    return f"<tr>{''.join(cells)}</tr>"


def _as_html(table: pa.Table) -> str:
    header = _html_row("th", table.column_names)
    body = "".join(_html_row("td", row.values()) for row in table[:ROWS_IN_NOTEBOOK].to_pylist())
    # These classes keep Jupyter from typesetting the text between two dollar signs.
    page = f'<table class="tex2jax_ignore mathjax_ignore"><thead>{header}</thead><tbody>{body}</tbody></table>'
    if len(table) > ROWS_IN_NOTEBOOK:
        page += f"<p>The first {ROWS_IN_NOTEBOOK} of {len(table):,} rows; <code>to_pandas()</code> has all.</p>"
    return page
