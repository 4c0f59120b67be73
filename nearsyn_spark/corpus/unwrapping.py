"""Joins the lines of hard-wrapped text into paragraphs, and leaves any other text as it is.

A text is wrapped if it has sentences, and its lines break in the middle of them at about one width. Sentences or
paragraphs a line fail the second test. Queries, titles and lists have no sentences, or no one width.
"""

from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearsyn_spark.corpus.blocks import PADDING, Block
from nearsyn_spark.corpus.hyphens import BROKEN_LINE, rejoin_words
from nearsyn_spark.corpus.line_shapes import SMALL, STOP, UNSPACED, LineShapes, measure_lines
from nearsyn_spark.numeric.arrays import Array

Mode = Literal["auto", "always", "never"]

# The limits were set by trial on novels, licences and manuals, against Wikipedia and treebanks with a sentence a line.
# Narrower lines are a list's. Wider ones are wider than a line printer's.
MIN_WIDTH, MAX_WIDTH = 16, 132
MIN_WORDS = 3
MIN_INDENT = 2
# A full line is, with the next line's first word, at least so wide, and alone at most so wide, in usual widths.
# The bounds allow for wrapping by hand, and for documents of several widths in one file.
LEAST_FULL, MOST_FULL = 0.9, 1.35
# A wrapped line is a full one that breaks in mid-sentence. Of all that break so, this share must be full.
MIN_FULL_SHARE = 0.7
# The shares of a text's characters that must be in wrapped lines, and that may be in lines that are too wide.
MIN_WRAPPED_CHARACTERS, MAX_TOO_WIDE_CHARACTERS = 0.15, 0.3
# For each wrapped line, so many lines may end just where a sentence ends.
MAX_SENTENCE_LINES = 1.5
# A sentence must end within a line, or at the end of a paragraph, once in so many wrapped lines.
MAX_LINES_PER_SENTENCE = 10
# A file is judged in stretches of about so many lines, since it may hold documents of several kinds.
STRETCH_LINES = 2000


def is_wrapped(text: bytes) -> bool:
    """Tell whether any paragraph of these lines of UTF-8 goes on from one line to the next."""
    lines = Block.of_lines(b"".join([text, b"\n", PADDING]), 1)
    shapes = measure_lines(lines.data, lines.starts, lines.ends)
    return bool(_find_soft_breaks(shapes, np.zeros(len(lines.starts), np.int64), "auto").any())


def unwrap_lines(lines: Block, mode: Mode) -> Block:
    """Return a row for each paragraph, numbered as its first line. `lines` must be all the lines of its data."""
    shapes = measure_lines(lines.data, lines.starts, lines.ends)
    last_blank_line = np.maximum.accumulate(np.where(shapes.width == 0, np.arange(len(lines.starts)), 0))
    is_soft = _find_soft_breaks(shapes, last_blank_line // STRETCH_LINES, mode)
    joined = _replace_line_feeds(lines, shapes, is_soft)
    paragraphs = Block.of_lines(rejoin_words(joined.tobytes()), 1)
    paragraphs.numbers = lines.numbers[np.append(True, ~is_soft[:-1])]
    return paragraphs


def unwrap_values(values: pa.Array, mode: Mode) -> pa.Array:
    """Unwrap each of these binary values on its own evidence, so that its neighbours in the file do not matter."""
    if mode == "never":
        return values
    has_lines = pc.match_substring(values, "\n").fill_null(False)
    if not has_lines.true_count:
        return values
    nothing, line_feed = pa.array([b"", b"\n"], values.type)
    texts = Block.of_values(pc.binary_join_element_wise(values.filter(has_lines), nothing, line_feed), np.zeros(0))
    lines = Block.of_lines(texts.data.tobytes(), 1)
    shapes = measure_lines(lines.data, lines.starts, lines.ends)
    is_soft = _find_soft_breaks(shapes, np.searchsorted(texts.ends, lines.ends, "right"), mode)
    if not is_soft.any():
        return values
    joined = _replace_line_feeds(lines, shapes, is_soft).tobytes()
    spans = zip(texts.starts.tolist(), (texts.ends - 1).tolist(), strict=True)
    unwrapped = pa.array([rejoin_words(joined[start:end]) for start, end in spans], values.type)
    return pc.replace_with_mask(values, has_lines, unwrapped)


def _replace_line_feeds(lines: Block, shapes: LineShapes, is_soft: Array) -> Array:
    data = lines.data.copy()
    data[lines.ends[is_soft]] = np.where(shapes.breaks_word[is_soft], ord(BROKEN_LINE), ord(" "))
    return data


def _find_soft_breaks(shapes: LineShapes, texts: Array, mode: Mode) -> Array:
    """For each line, tell whether its paragraph goes on in the next. `texts` numbers each line's text, in order."""
    following = LineShapes(*(np.roll(field, -1) for field in shapes))
    ends_text = np.append(texts[1:] != texts[:-1], True)
    ends_paragraph = ends_text | (following.width == 0)
    may_go_on = ~ends_paragraph & (shapes.words > 0) & (following.words > 0) & (following.is_item == 0)
    if mode == "always":
        return may_go_on

    ends_sentence = shapes.last_kind == STOP
    in_mid_sentence = may_go_on & ~ends_sentence & np.isin(following.first_kind, (SMALL, UNSPACED))
    is_prose = (shapes.words >= MIN_WORDS) & (2 * shapes.first_word < shapes.width)
    is_evidence = in_mid_sentence & is_prose & (shapes.width >= MIN_WIDTH) & (shapes.width <= MAX_WIDTH)
    if not is_evidence.any():
        return is_evidence
    usual_width = _median_widths(shapes.width[is_evidence], texts[is_evidence], texts[-1] + 1)[texts]
    is_too_wide = shapes.width > MOST_FULL * usual_width
    is_full = ~is_too_wide & (shapes.width + 1 + following.first_word >= LEAST_FULL * usual_width)

    def total(values: Array) -> Array:
        """Sum over the lines of each text."""
        return np.bincount(texts, values)

    is_wrapped_line = is_evidence & is_full
    wrapped_lines = total(is_wrapped_line)
    characters = total(shapes.width)
    sentences = total(shapes.inner_stops + (ends_sentence & ends_paragraph))
    is_wrapped_text = (
        (wrapped_lines >= np.maximum(MIN_FULL_SHARE * total(is_evidence), 1))
        & (total(shapes.width * is_wrapped_line) >= MIN_WRAPPED_CHARACTERS * characters)
        & (total(shapes.width * is_too_wide) <= MAX_TOO_WIDE_CHARACTERS * characters)
        & (total(may_go_on & ends_sentence) <= MAX_SENTENCE_LINES * wrapped_lines)
        & (wrapped_lines <= MAX_LINES_PER_SENTENCE * sentences)
    )
    opens_indented_paragraph = ends_sentence & (following.indent >= shapes.indent + MIN_INDENT)
    is_half_full = (2 * shapes.width >= usual_width) & (shapes.width <= MAX_WIDTH)
    goes_on = (is_full & ~opens_indented_paragraph) | (in_mid_sentence & is_half_full)
    return is_wrapped_text[texts] & may_go_on & goes_on


def _median_widths(widths: Array, texts: Array, text_count: int) -> Array:
    """Return the median of each text's widths. It is of no meaning for a text that has none."""
    ordered = np.sort(texts * (MAX_WIDTH + 1) + widths) % (MAX_WIDTH + 1)
    counts = np.bincount(texts, minlength=text_count)
    middles = np.cumsum(counts) - (counts + 1) // 2
    return ordered.take(middles, mode="clip")
