"""Vertical corpora, as CWB, Sketch Engine and taggers have them: a token a line, and its tags in further columns."""

import html
import re
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearsyn_spark.corpus.blocks import Block
from nearsyn_spark.corpus.faults import LONG_TOKEN, MAX_TOKEN_BYTES, NO_WORDS
from nearsyn_spark.corpus.formats.conllu import declared_columns, find_annotations
from nearsyn_spark.corpus.formats.fields import SPACE, TAB, byte_at, find, trim_end, trim_start
from nearsyn_spark.corpus.formats.tags import CLASS_SUFFIX, are_tags, guess_annotations
from nearsyn_spark.corpus.lemmas import annotate
from nearsyn_spark.corpus.reading import Reader, Reading
from nearsyn_spark.corpus.samples import Layout, Sample
from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.numeric.jit import inline, kernel

SUFFIXES = (".vrt", ".vert", ".vertical")
MARKUP = re.compile(r"\s*<(?:/?[A-Za-z]|[!?])[^<]*>|-DOCSTART-.*")
COMMENT = re.compile(r"#(?![ \t]\S+\t|\t).*[ =].*")
SENTENCE_TAG = re.compile(r"\s*</?(s|seg|sentence)[ >].*")
# Any other element, such as <g/> for glue or <name>, lies within a sentence.
ENDS_SENTENCE = r"(?i)^</?(s|seg|sentence|p|paragraph|u|utterance|head|title|item|li|div\d?|doc|document|text)[ />]"
NUMBER = re.compile(r"[\s\"]*\d[\d\s.,'\"eE+]*")
ENTITY = "&[#a-z][a-zA-Z0-9]*;"
SENTENCE_MARKS = (".", "!", "?", "…", "。", "！", "？", "।", "؟")
NEARLY_ALL = 0.9
LONGEST_USUAL_LINE = 200  # In bytes, with many columns. Most prose is spared the closer look.
LEAST_BARE_TOKENS = 10
LEAST_TAGGED_TOKENS = 5  # Fewer lines of prose may be equally long, and have a word such as `cc` in one place.
LEAST_SHARE_OF_MARKS = 0.02  # Sentences are seldom longer than 50 tokens.
MOST_SENTENCE_TOKENS = 100_000  # A longer one is ended at the end of a block, to bound what is held back.

# What a line is.
PASSED_OVER, WORD, BLANK, TAG = range(4)
LESS, GREATER, HASH, HYPHEN, DOT, AMPERSAND = b"<>#-.&"


@inline
def _has_control(data: Array, start: int, end: int) -> bool:
    while start < end and byte_at(data, start) >= SPACE:
        start += 1
    return start < end


@kernel
def _classify(
    data: Array, starts: Array, ends: Array, kinds: Array, by_tabs: bool, column: int, comments: bool, has_ids: bool
) -> None:
    """Give each line its kind, or a fault, and narrow a token's line to the word in its column."""
    for line in range(len(starts)):
        end = trim_end(data, starts[line], ends[line])
        start = trim_start(data, starts[line], end)
        starts[line] = start
        ends[line] = end
        if start == end:
            kinds[line] = BLANK
            continue
        first_end = find(data, TAB if by_tabs else SPACE, start, end)
        if byte_at(data, start) == LESS and byte_at(data, end - 1) == GREATER and first_end > start + 1:
            kinds[line] = TAG
            continue
        is_comment = comments and byte_at(data, start) == HASH and (has_ids or first_end == end)
        is_range = has_ids and min(find(data, HYPHEN, start, first_end), find(data, DOT, start, first_end)) < first_end
        if is_comment or is_range:
            continue
        word_end = first_end
        for _ in range(column):
            start = word_end + 1 if by_tabs else trim_start(data, word_end, end)
            word_end = find(data, TAB if by_tabs else SPACE, start, end)
        word_end = trim_end(data, start, word_end)
        if word_end <= start or _has_control(data, start, word_end):
            kinds[line] = NO_WORDS
            continue
        starts[line] = start
        ends[line] = word_end
        kinds[line] = WORD


def _find_column(lines: Block, layout: Layout, column: int) -> tuple[Block, Array]:
    """Return the lines with each token's narrowed to one column, and their kinds."""
    kinds = np.zeros(len(lines.starts), np.int64)
    spans = Block(lines.data, lines.starts.copy(), lines.ends.copy(), lines.numbers)
    options = layout.get("by_tabs", True), column, layout.get("comments", False), layout.get("has_ids", False)
    _classify(spans.data, spans.starts, spans.ends, kinds, *options)
    return spans, kinds


def _read_annotation(lines: Block, layout: Layout, name: str, is_word: Array) -> pa.Array | None:
    """Return the words' lemmas or tags, if the file has them. A line that is too short has an empty one."""
    if name not in layout:
        return None
    spans, kinds = _find_column(lines, layout, layout[name])
    spans.ends = np.where(kinds == WORD, spans.ends, spans.starts)
    cells = _unescape(spans.select(is_word).to_strings())
    return (
        pc.replace_substring_regex(cells, f"{CLASS_SUFFIX}$", "")
        if name == "lemmas" and layout.get("lempos")
        else cells
    )


def _find_words(reading: Reading, lines: Block) -> tuple[pa.Array, Array]:
    """Return the words of the lines, and after how many of them each sentence ends."""
    layout = reading.piece.layout
    spans, kinds = _find_column(lines, layout, layout.get("column", 0))
    reading.reject_faults(lines, kinds)
    is_long = (kinds == WORD) & (spans.ends - spans.starts > MAX_TOKEN_BYTES)
    reading.reject_where(lines, is_long, LONG_TOKEN)

    is_word = (kinds == WORD) & ~is_long
    words = spans.select(is_word).to_strings()
    is_break = (kinds == BLANK) & layout.get("blank_ends", True)
    is_tag = kinds == TAG
    is_break[is_tag] = pc.match_substring_regex(spans.select(is_tag).to_strings(), ENDS_SENTENCE)
    if not layout.get("by_tabs", True):  # CoNLL-2003 begins each document with a token of its own.
        is_word[is_word] = pc.not_equal(words, "-DOCSTART-")
        words = words.filter(pc.not_equal(words, "-DOCSTART-"))
    sentence_ends = np.cumsum(is_word)[is_break]
    if not layout.get("marked", False):
        is_mark = pc.is_in(words, pa.array(SENTENCE_MARKS, words.type))
        sentence_ends = np.union1d(sentence_ends, np.flatnonzero(is_mark) + 1)
    words = _unescape(words)
    if reading.settings.unit != "form":
        words = annotate(words, *(_read_annotation(lines, layout, name, is_word) for name in ("lemmas", "tags")))
    return words, sentence_ends


def _unescape(words: pa.Array) -> pa.Array:
    """Write `&amp;` and its like as the characters that they stand for."""
    block = Block.of_values(words, np.arange(len(words)))
    is_escaped = np.zeros(len(words), bool)
    is_escaped[np.searchsorted(block.ends, np.flatnonzero(block.data == AMPERSAND), "right")] = True
    if not is_escaped.any():
        return words
    escaped = words.filter(is_escaped).to_pylist()
    plain = [" ".join(re.sub(ENTITY, lambda entity: html.unescape(entity[0]), word).split()) for word in escaped]
    usable = [new if new and new.isprintable() else old for new, old in zip(plain, escaped, strict=True)]
    return pc.replace_with_mask(words, pa.array(is_escaped), pa.array(usable, words.type))


def make_sentences(words: pa.Array, sentence_ends: Array) -> Block:
    """Make trees without arcs."""
    lengths = np.diff(sentence_ends, prepend=0)
    lengths = lengths[lengths > 0].astype(np.int32)
    block = Block.of_values(words, np.arange(len(lengths)))
    block.lengths = lengths
    block.counts = np.ones(len(lengths), np.int64)
    block.heads = np.zeros(len(words), np.int32)
    return block


def _read(reading: Reading) -> Iterator[Block]:
    unfinished = pa.array([], pa.large_string())
    for lines in reading.lines():
        words, sentence_ends = _find_words(reading, lines)
        sentence_ends = sentence_ends + len(unfinished)
        words = pa.concat_arrays([unfinished, words])
        finished = int(sentence_ends.max(initial=0))
        if len(words) - finished > MOST_SENTENCE_TOKENS:
            finished = len(words)
        yield make_sentences(words[:finished], np.append(sentence_ends, finished))
        unfinished = words[finished:]
    yield make_sentences(unfinished, np.array([len(unfinished)]))


def _recognise(sample: Sample) -> Layout | None:
    names = declared_columns(sample)
    if "FORM" in names:
        declared = {"column": names.index("FORM"), "has_ids": names[0] == "ID", "comments": True, "marked": True}
        return declared | find_annotations(sample, names)
    if len(sample.head) > LONGEST_USUAL_LINE * (sample.head.count(b"\n") + 1) and sample.suffix not in SUFFIXES:
        return None
    has_sentence_tags = any(map(SENTENCE_TAG.fullmatch, sample.lines)) if b"<s" in sample.head else False
    lines = [line for line in sample.lines if not MARKUP.fullmatch(line)]
    tokens = [line for line in lines if not COMMENT.fullmatch(line)]
    if not tokens:
        return None
    is_declared = has_sentence_tags or sample.suffix in SUFFIXES or sample.settings.format == "vertical"
    layout = _find_word_column(tokens, sample.has_tabs, is_declared)
    if layout is None:
        return None
    if sample.settings.unit != "form":
        rows = [line.strip().split("\t" if layout["by_tabs"] else None) for line in tokens]
        layout |= guess_annotations(rows, layout["column"])
    # Blank lines end sentences, unless they follow every line, as they do where line ends were converted twice.
    blank_lines = sample.head.count(b"\n\n")
    blank_ends = blank_lines < NEARLY_ALL * (sample.head.count(b"\n") - blank_lines - 1)
    is_marked = has_sentence_tags or (blank_ends and b"\n\n" in sample.head.strip() and len(lines) == len(sample.lines))
    return layout | {"marked": is_marked, "blank_ends": blank_ends, "comments": len(tokens) < len(lines)}


def _find_word_column(lines: Sequence[str], by_tabs: bool, is_declared: bool) -> Layout | None:
    rows = [line.strip().split("\t" if by_tabs else None) for line in lines]
    [(width, agreeing)] = Counter(map(len, rows)).most_common(1)
    if agreeing < NEARLY_ALL * len(rows) and not (is_declared and by_tabs):
        return None
    columns = list(zip(*(row for row in rows if len(row) == width), strict=True))
    has_ids = width > 1 and columns[0].count("1") > 0 and _count_up_in_sentences(columns[0])
    words = columns[has_ids]
    if sum(" " in word.strip() or bool(re.match("<[A-Za-z]", word)) for word in words) > (1 - NEARLY_ALL) * len(words):
        return None
    further = columns[has_ids + 1 :]
    may_be_prose = not (is_declared or by_tabs) and len(words) < LEAST_TAGGED_TOKENS
    has_tags = not may_be_prose and any(are_tags(cells, words) for cells in further)
    has_counts = any(2 * sum(map(bool, map(NUMBER.fullmatch, cells))) > len(cells) for cells in columns[has_ids:])
    marks = sum(word in SENTENCE_MARKS for word in words)
    is_running_text = marks > 1 and marks >= LEAST_SHARE_OF_MARKS * len(words) and len(words) >= LEAST_BARE_TOKENS
    if is_declared:
        is_vertical = by_tabs or width == 1 or has_tags
    elif width == 1:
        is_vertical = is_running_text
    else:
        is_vertical = (has_tags or (is_running_text and by_tabs)) and (not has_counts or (has_ids and marks > 0))
    return {"by_tabs": by_tabs or width == 1, "column": int(has_ids), "has_ids": has_ids} if is_vertical else None


def _count_up_in_sentences(cells: Sequence[str]) -> bool:
    """Tell whether each number is 1, or one more than the number above it. Ranges such as `3-4` are passed over."""
    numbers = [int(cell) for cell in cells if cell.isdecimal() and len(cell) < 10]
    fits = all(number in (1, above + 1) for above, number in zip([0, *numbers], numbers, strict=False))
    # The counts of rare n-grams are nearly all 1, with a 2 here and there, so they fit too.
    has_long_sentences = numbers.count(1) <= len(numbers) / 2
    return fits and has_long_sentences and len(numbers) >= len(cells) / 2


VERTICAL = Reader("vertical", "vertical", "trees", _recognise, _read, row_start=None)
