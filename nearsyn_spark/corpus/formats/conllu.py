"""CoNLL-U: a word a line in ten columns, or in those that CoNLL-U Plus declares.

Ranges (`3-4`) and empty nodes (`5.1`) are not words.
"""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow.compute as pc

from nearsyn_spark.corpus.blocks import Block
from nearsyn_spark.corpus.faults import BAD_HEAD, WRONG_FIELDS
from nearsyn_spark.corpus.formats.fields import TAB, byte_at, find, parse_number, trim_end
from nearsyn_spark.corpus.formats.trees import parse_trees
from nearsyn_spark.corpus.lemmas import annotate_trees
from nearsyn_spark.corpus.reading import Reader, Reading
from nearsyn_spark.corpus.samples import Layout, Sample, recognise_by_lines
from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.numeric.jit import kernel

STANDARD_COLUMNS = ["ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC"]
WANTED_COLUMNS = ["FORM", "HEAD", "DEPREL"]
ANNOTATIONS = {"lemmas": ["LEMMA"], "tags": ["UPOS", "XPOS"]}
DECLARATION = re.compile(r"#\s*global\.columns\s*=(.*)")
FIRST_WORD = b"1\t"
HASH, HYPHEN, DOT, UNDERSCORE = b"#-._"


@kernel
def _parse(
    data: Array, starts: Array, ends: Array, counts: Array, words: Array, width: int, form: int, head: int, label: int
) -> int:
    """Fill a row of `words` for each word, and return how many there are. The last arguments are columns' places."""
    word_count = 0
    field_ends = np.zeros(width, np.int64)
    for line in range(len(starts)):
        start = starts[line]
        end = trim_end(data, start, ends[line])
        if end == start or byte_at(data, start) == HASH:
            continue
        field_start = start
        for column in range(width):
            field_ends[column] = find(data, TAB, field_start, end)
            field_start = field_ends[column] + 1
        id_end = field_ends[0]
        form_start = field_ends[form - 1] + 1
        head_start = field_ends[head - 1] + 1
        label_start = field_ends[label - 1] + 1
        has_all_columns = field_ends[width - 2] < end and field_ends[width - 1] == end
        is_whole = has_all_columns and field_ends[form] > form_start and field_ends[label] > label_start
        if is_whole and min(find(data, HYPHEN, start, id_end), find(data, DOT, start, id_end)) < id_end:
            continue
        index = parse_number(data, start, id_end)
        is_unparsed = is_whole and byte_at(data, head_start) == UNDERSCORE
        head_index = 0 if is_unparsed else parse_number(data, head_start, field_ends[head])
        if not is_whole:
            counts[line] = WRONG_FIELDS
        else:
            counts[line] = BAD_HEAD if min(index, head_index) < 0 else 1
        row = (line, index, head_index, form_start, field_ends[form], label_start, field_ends[label])
        for column, value in enumerate(row):
            words[word_count, column] = value
        word_count += 1
    return word_count


def _read(reading: Reading) -> Iterator[Block]:
    names = reading.piece.layout.get("columns", STANDARD_COLUMNS)
    places = [names.index(name) for name in WANTED_COLUMNS]
    for lines in reading.lines(FIRST_WORD):
        trees = parse_trees(reading, lines, len(lines.starts), _parse, len(names), *places)
        yield trees if reading.settings.unit == "form" else _annotate(trees, lines, reading.piece.layout)


def _annotate(trees: Block, lines: Block, layout: Layout) -> Block:
    has_word = np.zeros(len(lines.starts), bool)
    has_word[np.searchsorted(lines.ends, trees.starts)] = True
    cells = pc.split_pattern(lines.select(has_word).to_strings(), "\t")
    lemmas, tags = (pc.list_element(cells, layout[name]) if name in layout else None for name in ANNOTATIONS)
    return annotate_trees(trees, lemmas, tags)


def find_annotations(sample: Sample, names: list[str]) -> Layout:
    """Return the places of the columns of lemmas and of tags, where they are filled in and are wanted."""
    if sample.settings.unit == "form":
        return {}
    rows = [line.split("\t") for line in sample.lines if not line.startswith("#")]
    columns = dict(zip(names, zip(*(row for row in rows if len(row) == len(names)), strict=True), strict=False))
    layout = {}
    for annotation, candidates in ANNOTATIONS.items():
        if filled := [name for name in candidates if set(columns.get(name, "_")) != {"_"}]:
            layout[annotation] = names.index(filled[0])
    return layout


def declared_columns(sample: Sample) -> list[str]:
    """Return the columns that the first line of a CoNLL-U Plus file names."""
    declaration = DECLARATION.fullmatch(sample.lines[0]) if sample.lines else None
    return declaration[1].upper().split() if declaration else []


def _recognise(sample: Sample) -> Layout | None:
    names = declared_columns(sample)
    if not names:
        return None if _recognise_standard(sample) is None else find_annotations(sample, STANDARD_COLUMNS)
    # A file with no trees is a vertical corpus.
    has_trees = names[0] == "ID" and set(WANTED_COLUMNS) <= set(names)
    return {"columns": names} | find_annotations(sample, names) if has_trees else None


_recognise_standard = recognise_by_lines(r"[\d.-]+(\t[^\t]+){5}\t(\d+|_)(\t[^\t]+){3}", ignoring="#")
CONLLU = Reader("conllu", "conllu", "trees", _recognise, _read, FIRST_WORD)
