"""Text in JSON: a record a line, a list of records, a single one, or a list inside an envelope."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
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

LINES_SUFFIXES = (".jsonl", ".ndjson")
ITEMS_SAMPLED = 500
ENVELOPE_DEPTH = 3  # Elasticsearch's answers have their records two deep, in `hits.hits`.
MOST_BLOCK_RECORDS = 1 << 16
HALF_A_PAIR = re.compile("[\ud800-\udfff]")


class Records:
    """Gathers the texts and categories of nested records into blocks."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._text_paths = reading.piece.layout["texts"]
        self._category_path = reading.piece.layout.get("category")
        self._clear()

    def _clear(self) -> None:
        self._texts: list[str] = []
        self._categories: list[str] = []
        self._numbers: list[int] = []
        self._characters = 0

    @property
    def is_full(self) -> bool:
        return self._characters >= BLOCK_BYTES or len(self._texts) >= MOST_BLOCK_RECORDS

    def add(self, number: int, record: Any) -> None:
        try:
            text = "\n\n".join([text_at(record, path) for path in self._text_paths])
            if self._category_path:
                self._categories.append(category_at(record, self._category_path))
        except NotText:
            self._reading.reject([BadRow(number, self._fault(), repr(record).encode())])
        except RecursionError:
            self._reading.reject([BadRow(number, TOO_DEEP, b"")])
        else:
            self._texts.append(text if text.strip() else "")
            self._numbers.append(number)
            self._characters += len(text)

    def _fault(self) -> str:
        fault = f"the field {' or '.join(repr(name_of(path)) for path in self._text_paths)} is not text"
        return f"{fault}, or {name_of(self._category_path)!r} is not one value" if self._category_path else fault

    def flush(self) -> Iterator[Block]:
        categories = _to_strings(self._categories) if self._category_path else None
        numbers = np.array(self._numbers, np.int64)
        block = text_block(_to_strings(self._texts), numbers, categories, self._reading.settings.unwrap)
        self._clear()
        return within_limits(self._reading, block)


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


def _make_line_parser(layout: Layout) -> Callable[[Any], dict[str, Any]]:
    """Make a parser that builds only the members that are wanted."""
    keys = {path[0] for path in [*layout["texts"], layout.get("category")] if path}
    wanted = TypedDict("wanted", dict.fromkeys(keys, Any), total=False)  # type: ignore[misc]
    return msgspec.json.Decoder(wanted).decode


def _read_lines(reading: Reading) -> Iterator[Block]:
    parse = _make_line_parser(reading.piece.layout)
    records = Records(reading)
    for lines in reading.lines():
        data = lines.data.data
        for number, start, end in zip(lines.numbers.tolist(), lines.starts.tolist(), lines.ends.tolist(), strict=True):
            try:
                record = parse(data[start:end])
            except (msgspec.DecodeError, RecursionError):
                record = _parse_leniently(reading, number, bytes(data[start:end]))
            records.add(number, record)
        yield from records.flush()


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
    fields = find_fields((item.path, item.value) for item in items)
    lists = [item.path for item in items if item.is_element and isinstance(item.value, dict)]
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
    items = JsonStream(reading.chunks()).items(lambda path: len(path) < len(envelope) and path == envelope[: len(path)])
    records = Records(reading)
    try:
        for item in items:
            if item.path == envelope:
                reading.rows += 1
                records.add(reading.rows, item.value)
                if records.is_full:
                    yield from records.flush()
    except BadJson as fault:
        raise reading.error(fault.line, fault.cause) from None
    yield from records.flush()


JSON_LINES = Reader("text-jsonl", "text", "text", _recognise_lines, _read_lines, has_records=True)
JSON = Reader("text-json", "text", "text", _recognise_whole, _read_whole, row_start=None, has_records=True)
