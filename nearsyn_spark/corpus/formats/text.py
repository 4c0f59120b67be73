"""Running text: a paragraph a line, or one field of JSON Lines, CSV or parquet."""

from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearsyn_spark.arrays import Array
from nearsyn_spark.corpus.formats import tabular
from nearsyn_spark.corpus.reading import LONG_TOKEN, Reader, Reading, Sample
from nearsyn_spark.corpus.streams import MAX_TOKEN_BYTES, Block
from nearsyn_spark.corpus.tokeniser import END, Tokeniser
from nearsyn_spark.errors import InputError, nearest_hint

USUAL_FIELDS = ("text", "content", "contents", "body", "document", "sentence", "paragraph")


def _has_long_token(line: bytes) -> bool:
    runs = [run for run in line.split() if len(run) > MAX_TOKEN_BYTES] if len(line) > MAX_TOKEN_BYTES else []
    return any(len(token.word.encode()) > MAX_TOKEN_BYTES for run in runs for token in Tokeniser().tokens(run.decode()))


def _within_limit(reading: Reading, block: Block) -> Block:
    bad = block.ends - block.starts > MAX_TOKEN_BYTES
    bad[bad] = [_has_long_token(block.row(index)) for index in np.flatnonzero(bad)]
    return reading.without(block, bad, LONG_TOKEN)


def text_block(texts: pa.Array, numbers: Array) -> Block:
    """A row for each text. A line break inside one ends a sentence, as it would in a file."""
    return Block.of_values(pc.replace_substring(texts.cast(pa.large_binary()), "\n", f" {END} "), numbers)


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
    fields: dict[str, None] = {}
    records = 0
    for line in sample.lines:
        try:
            record = msgspec.json.decode(line, type=dict[str, Any])
        except msgspec.DecodeError:
            continue
        records += 1
        fields |= {key: None for key, value in record.items() if isinstance(value, str)}
    return {"field": _text_field(sample, fields)} if 3 * records >= len(sample.lines) > 0 else None


def _read_json(reading: Reading) -> Iterator[Block]:
    field = reading.piece.layout["field"]
    decode: Any = msgspec.json.Decoder(
        msgspec.defstruct("Record", [("text", str | None)], rename={"text": field})
    ).decode
    for lines in reading.lines():
        texts: list[str | None] = []
        for index, line in enumerate(map(lines.row, range(len(lines.starts)))):
            try:
                texts.append(decode(line).text if line.strip() else None)
            except msgspec.DecodeError:
                texts.append(None)
                reading.reject([(lines.numbers[index], f"the row is not JSON with a text field {field!r}", line)])
        yield _within_limit(reading, text_block(pa.array(texts, pa.string()), lines.numbers))


def _recognise_parquet(sample: Sample) -> dict[str, Any] | None:
    if sample.parquet_schema is None:
        return None
    return {"columns": [_text_field(sample, tabular.string_columns(sample.parquet_schema))]}


def _recognise_csv(sample: Sample) -> dict[str, Any] | None:
    if tabular.is_named_as_table(sample):
        wanted = [sample.settings.text_field.lower()] if sample.settings.text_field else USUAL_FIELDS
        return tabular.find_header(sample, wanted)
    return None


def _read_column(reading: Reading) -> Iterator[Block]:
    for numbers, (texts,) in tabular.read_columns(reading):
        yield _within_limit(reading, reading.decodable(text_block(texts, numbers)))


TEXT = Reader("text", "text", "text", lambda sample: {}, _read_lines)
JSON_LINES = Reader("text-jsonl", "text", "text", _recognise_json, _read_json)
PARQUET = Reader("text-parquet", "text", "text", _recognise_parquet, _read_column)
CSV = Reader("text-csv", "text", "text", _recognise_csv, _read_column, row_start=None)
