"""Text in JSON: a record a line, a list of records, a single one, or a list inside an envelope."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from operator import itemgetter
from typing import Any, TypedDict

import msgspec
import numpy as np
import pyarrow as pa

from nearsyn_spark.corpus.blocks import Block
from nearsyn_spark.corpus.formats.json_stream import DECODER, NOT_JSON, TOO_DEEP, BadJson, Item, JsonStream
from nearsyn_spark.corpus.formats.text import text_block, within_limits
from nearsyn_spark.corpus.formats.text_fields import (
    NotText,
    Path,
    category_at,
    choose_category,
    choose_text,
    find_fields,
    name_of,
    text_at,
)
from nearsyn_spark.corpus.reading import BadRow, Reader, Reading
from nearsyn_spark.corpus.samples import ENOUGH_LINES, JSON_OPENING, Ambiguous, Layout, Sample
from nearsyn_spark.corpus.streams import BLOCK_BYTES
from nearsyn_spark.numeric.arrays import Array

LINES_SUFFIXES = (".jsonl", ".ndjson")
ITEMS_SAMPLED = 500
ENVELOPE_DEPTH = 3  # Elasticsearch's answers have their records two deep, in `hits.hits`.
HALF_A_PAIR = re.compile("[\ud800-\udfff]")


def record_blocks(reading: Reading, numbers: Array, records: list[Any]) -> Iterator[Block]:
    """Yield the texts of nested records, with their categories, as the piece's layout names them."""
    layout = reading.piece.layout
    texts = _take_plain_texts(records, layout)
    if texts is not None:
        return within_limits(reading, text_block(texts, numbers, unwrap=reading.settings.unwrap))
    is_sound = np.ones(len(records), bool)
    strings, categories = [], []
    for place, record in enumerate(records):
        try:
            text = "\n\n".join([text_at(record, path) for path in layout["texts"]])
            categories.append(category_at(record, layout["category"]) if "category" in layout else "")
            strings.append(text if text.strip() else "")
        except NotText:
            is_sound[place] = False
            reading.reject([BadRow(numbers[place], _describe_fault(layout), repr(record).encode())])
        except RecursionError:
            is_sound[place] = False
            reading.reject([BadRow(numbers[place], TOO_DEEP, b"")])
    named = _to_strings(categories) if "category" in layout else None
    return within_limits(reading, text_block(_to_strings(strings), numbers[is_sound], named, reading.settings.unwrap))


def _take_plain_texts(records: list[Any], layout: Layout) -> pa.Array | None:
    """Take the one wanted field from all the records at once, if it is a plain string in each."""
    if len(layout["texts"]) > 1 or "category" in layout:
        return None
    try:
        for key in layout["texts"][0]:
            records = list(map(itemgetter(key), records))
        return pa.array(records, pa.large_string()) if set(map(type, records)) == {str} else None
    except (KeyError, TypeError, UnicodeEncodeError):
        return None


def _describe_fault(layout: Layout) -> str:
    fault = f"the field {' or '.join(repr(name_of(path)) for path in layout['texts'])} is not text"
    return f"{fault}, or {name_of(layout['category'])!r} is not one value" if "category" in layout else fault


def _to_strings(texts: list[str]) -> pa.Array:
    try:
        return pa.array(texts, pa.large_string())
    except UnicodeEncodeError:  # JSON can escape half of an emoji, as texts that were cut to a length have it.
        return pa.array([HALF_A_PAIR.sub(" ", text) for text in texts], pa.large_string())


def _layout(texts: Sequence[Path], category: Path | None, envelope: Path = ()) -> Layout:
    """Give the fields by their paths within each record, and the records by their path in the file."""
    layout: Layout = {"texts": [list(path[len(envelope) :]) for path in texts]}
    if category:
        layout["category"] = list(category[len(envelope) :])
    if envelope:
        layout["envelope"] = list(envelope)
    return layout


def _parse_object(line: str) -> dict[str, Any] | None:
    try:
        value = DECODER.decode(line) if line.lstrip().startswith("{") else None
    except (ValueError, RecursionError):
        return None
    return value


def _recognise_lines(sample: Sample) -> Layout | None:
    records = [record for record in map(_parse_object, sample.lines) if record is not None]
    if not records or len(records) < ENOUGH_LINES * len(sample.lines):
        is_auto = sample.settings.format == "auto"
        if sample.suffix in (".json", *LINES_SUFFIXES) and (is_auto or JSON_OPENING.match(sample.head)):
            raise Ambiguous(f"{sample.name}, row 1: {NOT_JSON}, or is cut short, too long or nested too deeply")
        return None
    fields = find_fields(((), record) for record in records)
    texts = choose_text(sample, fields, len(records))
    if any(record.keys() in ({"index"}, {"create"}, {"update"}) for record in records):
        # In Elasticsearch's bulk files, the line after an `update` has its fields inside `doc`.
        plain = [path[1:] if path[0] == "doc" else path for path in texts]
        texts = [*plain, *(("doc", *path) for path in plain)]
    return _layout(texts, choose_category(sample, fields))


def _make_line_decoder(layout: Layout) -> msgspec.json.Decoder[Any]:
    """Make a decoder that builds only the members that are wanted."""
    keys = {path[0] for path in [*layout["texts"], layout.get("category")] if path}
    wanted = TypedDict("wanted", dict.fromkeys(keys, Any), total=False)  # type: ignore[misc]
    return msgspec.json.Decoder(wanted)


def _read_lines(reading: Reading) -> Iterator[Block]:
    decoder = _make_line_decoder(reading.piece.layout)
    for lines in reading.lines():
        data = lines.data.data
        records = []
        for start, end in zip(lines.starts.tolist(), lines.ends.tolist(), strict=True):
            try:
                records.append(decoder.decode(data[start:end]))
            except (msgspec.DecodeError, RecursionError):
                records.append(_parse_leniently(reading, lines.numbers[len(records)], bytes(data[start:end])))
        yield from record_blocks(reading, lines.numbers, records)


def _parse_leniently(reading: Reading, number: int, line: bytes) -> dict[str, Any]:
    """Parse a line that is not strictly JSON, such as one with NaN. A blank or bad one gives an empty record."""
    record = _parse_object(line.decode())
    if record is None and line.strip():
        reading.reject([BadRow(number, f"{NOT_JSON}, is no object, or is nested too deeply", line)])
    return record or {}


def _recognise_whole(sample: Sample) -> Layout | None:
    if not JSON_OPENING.match(sample.head) or _has_a_record_a_line(sample):
        return None
    stream = JsonStream([sample.text.encode()])
    items = _sample_items(sample, stream)
    if items is None:
        return None
    fields = find_fields((path, value) for path, value, _ in items)
    lists = [path for path, value, is_element in items if is_element and isinstance(value, dict)]
    texts = choose_text(sample, fields, max(map(lists.count, set(lists)), default=1))
    category = choose_category(sample, fields)
    wanted = [*texts, category] if category else texts
    envelopes = (path for path in dict.fromkeys(lists) if all(field[: len(path)] == path for field in wanted))
    return _layout(texts, category, next(envelopes, ()) if stream.documents == 1 else ())


def _has_a_record_a_line(sample: Sample) -> bool:
    """A file of one line may be a huge envelope, so it is read as a whole unless its name says otherwise."""
    if len(sample.lines) == 1 and sample.suffix not in LINES_SUFFIXES:
        return False
    return all(line.lstrip().startswith("{") for line in sample.lines[:2])


def _sample_items(sample: Sample, stream: JsonStream) -> list[Item] | None:
    """Return the first values in the file, or None if it is not JSON."""
    items: list[Item] = []
    try:
        items.extend(islice(stream.items(lambda path: len(path) < ENVELOPE_DEPTH), ITEMS_SAMPLED))
    except BadJson:
        if not items or (sample.is_whole and sample.suffix != ".json"):
            return None
    return items


def _read_whole(reading: Reading) -> Iterator[Block]:
    envelope = tuple(reading.piece.layout.get("envelope", ()))
    stream = JsonStream(reading.chunks())
    records: list[Any] = []
    block_end = BLOCK_BYTES
    try:
        for path, value, _ in stream.items(lambda path: len(path) < len(envelope) and path == envelope[: len(path)]):
            if path == envelope:
                records.append(value)
            if stream.characters_read > block_end:
                yield from _number_and_yield(reading, records)
                records = []
                block_end = stream.characters_read + BLOCK_BYTES
    except BadJson as fault:
        raise reading.error(fault.line, fault.cause) from None
    yield from _number_and_yield(reading, records)


def _number_and_yield(reading: Reading, records: list[Any]) -> Iterator[Block]:
    numbers = np.arange(len(records)) + reading.rows + 1
    reading.rows += len(records)
    return record_blocks(reading, numbers, records)


JSON_LINES = Reader("text-jsonl", "text", "text", _recognise_lines, _read_lines, has_records=True)
JSON = Reader("text-json", "text", "text", _recognise_whole, _read_whole, row_start=None, has_records=True)
