"""Running text: a paragraph a line, or one field of JSON Lines, CSV or parquet."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearsyn_spark.corpus.formats import tabular
from nearsyn_spark.corpus.reading import LONG_TOKEN, Reader, Reading, Sample
from nearsyn_spark.corpus.streams import MAX_TOKEN_BYTES, Block
from nearsyn_spark.errors import InputError, nearest_hint
from nearsyn_spark.language.tokeniser import END, Tokeniser
from nearsyn_spark.numeric.arrays import Array

USUAL_FIELDS = ("text", "content", "contents", "body", "document", "sentence", "paragraph")


def _has_long_token(line: bytes) -> bool:
    runs = [run for run in line.split() if len(run) > MAX_TOKEN_BYTES] if len(line) > MAX_TOKEN_BYTES else []
    return any(len(token.word.encode()) > MAX_TOKEN_BYTES for run in runs for token in Tokeniser().tokens(run.decode()))


def _within_limit(reading: Reading, block: Block) -> Block:
    bad = block.ends - block.starts > MAX_TOKEN_BYTES
    bad[bad] = [_has_long_token(block.row(index)) for index in np.flatnonzero(bad)]
    return reading.without(block, bad, LONG_TOKEN)


def text_block(texts: pa.Array, numbers: Array, categories: pa.Array | None = None) -> Block:
    """A row for each text. A line break inside one ends a sentence, as it would in a file."""
    block = Block.of_values(pc.replace_substring(texts.cast(pa.large_binary()), "\n", f" {END} "), numbers)
    if categories is not None:
        block.categories = pc.utf8_trim_whitespace(categories.cast(pa.string())).fill_null("")
    return block


def _category_field(sample: Sample, fields: Iterable[str]) -> list[str]:
    """The field that `corpus.category` names, if it names one."""
    fields, wanted = list(fields), sample.settings.category_field
    found = [field for field in fields if field.lower() == wanted.lower()][:1] if wanted else []
    if wanted and not found:
        raise InputError(f"{sample.name} has no field {wanted!r} (corpus.category){nearest_hint(wanted, fields)}")
    return found


def _recognise_lines(sample: Sample) -> dict[str, Any]:
    if not tabular.is_named_as_table(sample):
        _category_field(sample, ["folder"])
    return {}


def _read_lines(reading: Reading) -> Iterator[Block]:
    return (_within_limit(reading, block) for block in reading.lines())


def _text_field(sample: Sample, fields: Iterable[str]) -> str:
    """The field that the user named, or else the only likely one."""
    fields, wanted = list(fields), sample.settings.text_field
    usual = [field for field in fields if field.lower() in USUAL_FIELDS]
    likely = [field for field in fields if field == wanted] if wanted else usual or fields
    if len(likely) != 1:
        problem = f"no field {wanted!r}" if wanted else "no one field that is plainly its text"
        raise InputError(f"{sample.name} has {problem}: set corpus.text_field{nearest_hint(wanted, fields)}")
    return likely[0]


def _recognise_json(sample: Sample) -> dict[str, Any] | None:
    records = []
    for line in sample.lines:
        with suppress(msgspec.DecodeError):
            records.append(msgspec.json.decode(line, type=dict[str, Any]))
    if not 3 * len(records) >= len(sample.lines) > 0:
        return None
    texts = dict.fromkeys(key for record in records for key, value in record.items() if isinstance(value, str))
    return {"columns": [_text_field(sample, texts), *_category_field(sample, sorted(set().union(*records)))]}


def _read_json(reading: Reading) -> Iterator[Block]:
    field, *category = reading.piece.layout["columns"]
    members: Any = [("text", str | None), *[("category", str | int | bool | None, None)] * len(category)]
    names = dict(zip(["text", "category"], [field, *category], strict=False))
    kind: Any = msgspec.defstruct("Record", members, rename=names)
    decode, nothing = msgspec.json.Decoder(kind).decode, kind(None)
    fault = f"the row is not JSON with a text field {field!r}" + "".join(f" and one {own!r}" for own in category)
    for lines in reading.lines():
        records = []
        for index, line in enumerate(map(lines.row, range(len(lines.starts)))):
            try:
                records.append(decode(line) if line.strip() else nothing)
            except msgspec.DecodeError:
                records.append(nothing)
                reading.reject([(lines.numbers[index], fault, line)])
        texts = pa.array([record.text for record in records], pa.string())
        named = [pa.array(["" if own.category is None else str(own.category) for own in records]) for _ in category]
        yield _within_limit(reading, text_block(texts, lines.numbers, *named))


def _recognise_parquet(sample: Sample) -> dict[str, Any] | None:
    if (schema := sample.parquet_schema) is None:
        return None
    return {"columns": [_text_field(sample, tabular.string_columns(schema)), *_category_field(sample, schema.names)]}


def _recognise_csv(sample: Sample) -> dict[str, Any] | None:
    wanted = [sample.settings.text_field.lower()] if sample.settings.text_field else USUAL_FIELDS
    if not tabular.is_named_as_table(sample) or not (layout := tabular.find_header(sample, wanted)):
        return None
    header = tabular.sample_rows(sample, layout["delimiter"])[layout["skip"] - 1]
    return layout | {"columns": layout["columns"] + list(map(header.index, _category_field(sample, header)))}


def _read_column(reading: Reading) -> Iterator[Block]:
    for numbers, (texts, *categories) in tabular.read_columns(reading):
        yield _within_limit(reading, reading.decodable(text_block(texts, numbers, *categories)))


TEXT = Reader("text", "text", "text", _recognise_lines, _read_lines)
JSON_LINES = Reader("text-jsonl", "text", "text", _recognise_json, _read_json)
PARQUET = Reader("text-parquet", "text", "text", _recognise_parquet, _read_column)
CSV = Reader("text-csv", "text", "text", _recognise_csv, _read_column, row_start=None)
