"""A table of n-grams and counts: parquet, or CSV and TSV as spreadsheets save them."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearsyn_spark.corpus.formats import tabular
from nearsyn_spark.corpus.formats.fields import number, trimmed
from nearsyn_spark.corpus.reading import NO_WORDS, Reader, Reading, Sample
from nearsyn_spark.corpus.streams import Block
from nearsyn_spark.errors import InputError
from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.numeric.jit import kernel

NGRAM_NAMES = {"ngram", "n-gram", "n_gram", "n gram", "ngrams", "gram", "unigram", "bigram", "trigram"}
NGRAM_NAMES |= {"phrase", "word", "words", "term", "token", "tokens"}
COUNT_NAMES = {"count", "counts", "freq", "frequency", "occurrences", "match_count", "total", "n"}
# A count is whole, so 1.234 can only be thousands; but 1.000 might be one, and stays an error.
GROUPED = re.compile(r"(?!\d+\.000$)\d{1,3}([,.'’ \u00a0\u202f])\d{3}(?:\1\d{3})*|\d\d?(?:,\d\d)+,\d{3}")
EXPONENT = re.compile(r"(\d)[.,](\d+)[eE]\+?(\d+)")
TOTAL_LABELS = {b"total", b"sum", b"grand total"}
ZERO_FRACTION = re.compile(r"[.,]00?$")


def _plain_number(cell: str) -> str:
    cell = ZERO_FRACTION.sub("", cell.strip())
    # 1.234E+03 is exact; 8.89E+09 has lost digits, and stays an error.
    if (parts := EXPONENT.fullmatch(cell)) and len(parts[2]) >= int(parts[3]) >= len(parts[2].rstrip("0")):
        return parts[1] + parts[2][: int(parts[3])]
    return re.sub(r"\D", "", cell) if GROUPED.fullmatch(cell) else cell


@kernel
def _parse(data: Array, starts: Array, ends: Array, counts: Array, text: Array, first: Array, last: Array) -> None:
    for row in range(len(starts)):
        count = number(text, first[row], last[row])
        counts[row] = count if trimmed(data, starts[row], ends[row]) > starts[row] else NO_WORDS


def _count_cells(values: pa.Array, numbers: Array) -> Block:
    if pa.types.is_floating(values.type):
        values = pc.if_else(pc.equal(pc.floor(values), values), values, None).cast(pa.int64(), safe=False)
    if pa.types.is_integer(values.type):
        values = values.cast(pa.string())
    elif not pc.all(pc.match_substring_regex(values.cast(pa.binary()), r"^\d+$")).as_py():
        cells = values.cast(pa.binary()).fill_null(b"").to_pylist()
        values = pa.array([_plain_number(cell.decode(errors="replace")) for cell in cells], pa.string())
    return Block.of_values(values, numbers)


def _read(reading: Reading) -> Iterator[Block]:
    so_far = 0
    for numbers, (ngrams, counts) in tabular.read_columns(reading):
        spaced = pc.replace_substring(ngrams.cast(pa.binary()), "\u00a0", " ")  # Spreadsheets put these in.
        block = reading.decodable(Block.of_values(spaced, numbers))
        cells = _count_cells(counts, numbers).select(np.isin(numbers, block.numbers, kind="table"))
        block = reading.counted(block, _parse, cells.data, cells.starts, cells.ends)
        above = so_far + np.cumsum(block.counts) - block.counts
        is_total = (block.counts == above) & (block.numbers > reading.piece.layout.get("skip", np.inf) + 2)
        is_total[is_total] = [block.row(at).strip(b" :").lower() in TOTAL_LABELS for at in np.flatnonzero(is_total)]
        so_far += int(block.counts.sum())
        yield block.select(~is_total)


def _names(sample: Sample) -> list[set[str]]:
    chosen = sample.settings.text_field, sample.settings.count_field
    return [{name.lower()} if name else usual for name, usual in zip(chosen, (NGRAM_NAMES, COUNT_NAMES), strict=True)]


def _recognise_parquet(sample: Sample) -> dict[str, Any] | None:
    if (schema := sample.parquet_schema) is None:
        return None
    found = [[name for name in schema.names if name.lower() in names] for names in _names(sample)]
    if all(len(names) == 1 for names in found):
        return {"columns": [names[0] for names in found]}
    if found[1] and sample.settings.format == "auto" and len(schema) == 2:
        raise InputError(
            f"{sample.name} could be text or a table of counts: set corpus.format=text, or name the n-gram "
            "column with corpus.text_field"
        )
    return None


def _recognise_by_content(sample: Sample) -> dict[str, Any] | None:
    """Two columns, one of them numbers, with no header or with one that we do not know."""
    if not tabular.is_named_as_table(sample) and sample.settings.format != "table":
        return None
    for delimiter in tabular.DELIMITERS:
        rows = tabular.sample_rows(sample, delimiter)
        for count in (1, 0):
            fits = [len(row) > 1 and not any(row[2:]) and _plain_number(row[count]).isdigit() for row in rows]
            if any(fits) and 2 * sum(fits) >= sum(map(any, rows)) and fits.index(True) <= tabular.TITLE_ROWS:
                return {"delimiter": delimiter, "skip": fits.index(True), "columns": [1 - count, count], "width": 2}
    return None


def _reader(name: str, recognise: Any, row_start: bytes | None = None) -> Reader:
    return Reader(name, "table", "ngrams", recognise, _read, row_start, has_google_tags=True)


PARQUET = _reader("table-parquet", _recognise_parquet, b"")
WITH_HEADER = _reader("table-csv", lambda sample: tabular.find_header(sample, *_names(sample)))
WITHOUT_HEADER = _reader("table-csv-unnamed", _recognise_by_content)
