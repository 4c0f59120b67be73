"""Text in the columns of CSV, TSV and parquet files."""

from collections.abc import Iterator, Sequence
from functools import reduce

import pyarrow as pa
import pyarrow.compute as pc

from nearsyn_spark.corpus.blocks import Block
from nearsyn_spark.corpus.formats import delimited, parquet
from nearsyn_spark.corpus.formats.json_records import record_blocks
from nearsyn_spark.corpus.formats.text import text_blocks
from nearsyn_spark.corpus.formats.text_fields import (
    USUAL_NAMES,
    Field,
    Path,
    choose_category,
    choose_text,
    named_text_fields,
)
from nearsyn_spark.corpus.guards import blaming
from nearsyn_spark.corpus.reading import Reader, Reading
from nearsyn_spark.corpus.samples import Layout, Sample
from nearsyn_spark.numeric.arrays import Array


def _join_texts(columns: Sequence[pa.Array]) -> pa.Array:
    """Put each row's texts one below the other, so that no sentence runs from a title into a body."""
    texts = [column.cast(pa.large_binary()).fill_null(b"") for column in columns]
    blank_line = pa.scalar(b"\n\n", pa.large_binary())

    def join(above: pa.Array, below: pa.Array) -> pa.Array:
        return pc.if_else(pc.equal(above, b""), below, pc.binary_join_element_wise(above, below, blank_line))

    return reduce(join, texts)


def _recognise_csv(sample: Sample) -> Layout | None:
    if not delimited.is_named_as_table(sample):
        return None
    wanted = [sample.settings.text_field, *named_text_fields(sample)] if sample.settings.text_field else USUAL_NAMES
    headers = filter(None, (delimited.find_header(sample, [name.lower()]) for name in wanted))
    header = min(headers, key=lambda header: (header.row, -len(header.names)), default=None)
    if header is None:
        return None
    rows = delimited.sample_rows(sample, header.separator)[header.row :]
    fields: dict[Path, Field] = {}
    for place, name in enumerate(header.names):
        values = [row[place] for row in rows if place < len(row)]
        fields[name,] = Field.of_values(values or ["?"])  # A header alone is an empty table, and no riddle.
    texts = choose_text(sample, fields)
    category = choose_category(sample, fields)
    columns = [header.names.index(path[0]) for path in ([*texts, category] if category else texts)]
    return delimited.make_layout(sample, header.separator, header.row, columns, len(header.names))


def _read_csv(reading: Reading) -> Iterator[Block]:
    for numbers, columns in delimited.read_columns(reading):
        categories = None
        if reading.settings.category_field:
            categories = pa.array([cell.decode(errors="replace") for cell in columns.pop().to_pylist()], pa.string())
        yield from text_blocks(reading, _join_texts(columns), numbers, categories)


def _describe_columns(path: Path, kind: pa.DataType) -> Iterator[tuple[Path, Field]]:
    """Yield the fields within a column. With no values to go by, any that holds strings may be prose."""
    if pa.types.is_struct(kind):
        for member in kind:
            yield from _describe_columns((*path, member.name), member.type)
    elif hasattr(kind, "value_type"):  # A list or a dictionary.
        yield from _describe_columns(path, kind.value_type)
    else:
        holds_strings = kind in (pa.string(), pa.large_string(), pa.string_view())
        yield path, Field(int(holds_strings), holds_strings)


def _recognise_parquet(sample: Sample) -> Layout | None:
    if sample.parquet_schema is None:
        return None
    fields = dict(field for column in sample.parquet_schema for field in _describe_columns((column.name,), column.type))
    layout: Layout = {"texts": list(map(list, choose_text(sample, fields)))}
    if category := choose_category(sample, fields):
        layout["category"] = list(category)
    return layout


def _read_parquet(reading: Reading) -> Iterator[Block]:
    layout = reading.piece.layout
    text_names = [path[0] for path in layout["texts"]]
    category_names = layout.get("category", [])[:1]
    for numbers, batch in parquet.read_batches(reading, text_names + category_names):
        if any(pa.types.is_nested(kind) for kind in batch.schema.types):
            yield from _read_nested(reading, numbers, batch)
            continue
        with blaming(reading.piece.source.name):
            texts = _join_texts([batch[name] for name in text_names])
            categories = batch[category_names[0]].cast(pa.string()) if category_names else None
        yield from text_blocks(reading, texts, numbers, categories)


def _read_nested(reading: Reading, numbers: Array, batch: pa.RecordBatch) -> Iterator[Block]:
    with blaming(reading.piece.source.name):
        records = batch.to_pylist()
    reading.rows += len(records)
    return record_blocks(reading, numbers, records)


PARQUET = Reader("text-parquet", "text", "text", _recognise_parquet, _read_parquet, binary=True, has_records=True)
CSV = Reader("text-csv", "text", "text", _recognise_csv, _read_csv, row_start=None, has_records=True)
