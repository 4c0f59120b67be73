"""Running text, a paragraph a line; and the blocks that every reader of running text hands over."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearsyn_spark.corpus.blocks import LINE_FEED, Block
from nearsyn_spark.corpus.faults import LONG_TOKEN, MAX_TEXT_LINE_BYTES, MAX_TOKEN_BYTES
from nearsyn_spark.corpus.formats.delimited import is_named_as_table
from nearsyn_spark.corpus.formats.text_fields import choose_category
from nearsyn_spark.corpus.reading import REJECT_TEXT_BYTES, BadRow, Reader, Reading
from nearsyn_spark.corpus.samples import Ambiguous, Layout, Sample
from nearsyn_spark.corpus.unwrapping import Mode, unwrap_values
from nearsyn_spark.language.tokeniser import START, Tokeniser
from nearsyn_spark.numeric.arrays import Array

# A longer row is counted a part at a time, to keep within a worker's memory. So it needs white space this often.
PART_BYTES = 4 << 20
CUT_SEARCH_BYTES = 1 << 16
NO_SPACE = f"the text has no white space for over {PART_BYTES >> 20} MiB"

SPACE = ord(" ")
WHITE_SPACE = re.compile(rb"[\0- ]")
SURE_SENTENCE_END = re.compile(rb" [a-z]{5,}[.!?] (?=[A-Z])| </?s> ")  # Abbreviations are shorter.
LONG_RUN = re.compile(rb"(?<![^\0- ])[^\0- ]{%d,}" % (MAX_TOKEN_BYTES + 1))

ENDS_IN_NUMBER = r'.*\D[\t,;]"?\d[\d.eE+]*"?'
NEARLY_ALL = 0.95


def text_block(texts: pa.Array, numbers: Array, categories: pa.Array | None = None, unwrap: Mode = "never") -> Block:
    """Make a row of each text. A line break that unwrapping leaves begins a paragraph, as it would in a file."""
    block = Block.of_values(texts, numbers)
    if LINE_FEED in block.data:
        paragraphs = unwrap_values(texts.cast(pa.large_binary()), unwrap)
        block = Block.of_values(pc.replace_substring(paragraphs, "\n", f" {START} "), numbers)
    if categories is not None:
        block.categories = pc.utf8_trim_whitespace(categories.cast(pa.string())).fill_null("")
    return block


def text_blocks(
    reading: Reading, texts: pa.Array, numbers: Array, categories: pa.Array | None = None
) -> Iterator[Block]:
    """Yield checked blocks in which each text is one record, and count the texts among the rows read."""
    block = text_block(texts, numbers, categories, reading.settings.unwrap)
    return within_limits(reading, reading.keep_decodable(block))


def within_limits(reading: Reading, block: Block) -> Iterator[Block]:
    """Reject the rows with overlong words, and yield the others, with very long ones in parts."""
    is_sound = block.ends - block.starts <= MAX_TOKEN_BYTES
    if is_sound.all():
        return iter([block])
    for index in np.flatnonzero(~is_sound):
        row = block.data[block.starts[index] : block.ends[index]]
        if fault := _find_fault(row):
            reading.reject([BadRow(block.numbers[index], fault, row[:REJECT_TEXT_BYTES].tobytes())])
        else:
            is_sound[index] = True
    return split_long_rows(block.select(is_sound))


def _find_fault(row: Array) -> str:
    """Return what is wrong with a long row, if anything."""
    # Any run that is too long for a token covers one of these windows whole.
    width = MAX_TOKEN_BYTES // 2
    has_space = row[: len(row) // width * width].reshape(-1, width).min(axis=1) <= SPACE
    if has_space.all():
        return ""
    windows_between_spaces = np.diff(np.flatnonzero(has_space), prepend=-1, append=len(has_space)) - 1
    if windows_between_spaces.max() * width > PART_BYTES:
        return NO_SPACE
    tokens = (token for run in LONG_RUN.finditer(row.data) for token in Tokeniser().tokens(run[0].decode()))
    return LONG_TOKEN if any(len(token.word.encode()) > MAX_TOKEN_BYTES for token in tokens) else ""


def split_long_rows(block: Block) -> Iterator[Block]:
    """Yield the block's rows in order. One that is longer than PART_BYTES comes as several blocks of one record."""
    places = np.arange(len(block.starts))
    first_unsent = 0
    for index in np.flatnonzero(block.ends - block.starts > PART_BYTES):
        yield block.select((first_unsent <= places) & (places < index))
        row = block.select(places == index)
        cuts = _find_cuts(block.data, int(row.starts[0]), int(row.ends[0]))
        for part, (start, end) in enumerate(pairwise(cuts)):
            yield replace(row, starts=np.array([start]), ends=np.array([end]), continues_record=part > 0)
        first_unsent = int(index) + 1
    yield block.select(places >= first_unsent)


def _find_cuts(data: Array, start: int, end: int) -> list[int]:
    """Return the bounds of a row's parts. A cut ends a sentence, so it is made where one ends anyway, if it can be."""
    cuts = [start]
    while end - cuts[-1] > PART_BYTES:
        latest = cuts[-1] + PART_BYTES
        earliest = latest - CUT_SEARCH_BYTES
        gap = SURE_SENTENCE_END.search(data.data, earliest, latest) or WHITE_SPACE.search(data.data, earliest, end)
        if not gap:
            break
        cuts.append(gap.end())
    return [*cuts, end]


def _recognise(sample: Sample) -> Layout | None:
    if is_named_as_table(sample):
        return None if sample.settings.format == "auto" else {}
    if sample.settings.format == "auto" and len(sample.lines) > 2 and _looks_counted(sample):
        raise Ambiguous(
            f"each line of {sample.name} ends in a number: if they are n-grams and counts, name it .csv and give it "
            "the header `ngram,count`; if they are running text, set corpus.format=text",
            may_be_prose=True,
        )
    choose_category(sample, [("folder",)])  # Plain text has no fields, so this refuses any that is asked for.
    return {}


def _looks_counted(sample: Sample) -> bool:
    return sample.share_ending_in_digit > NEARLY_ALL and sample.share(ENDS_IN_NUMBER) > NEARLY_ALL


def _read_lines(reading: Reading) -> Iterator[Block]:
    for block in reading.lines(limit=MAX_TEXT_LINE_BYTES):
        yield from within_limits(reading, block)


TEXT = Reader("text", "text", "text", _recognise, _read_lines)
