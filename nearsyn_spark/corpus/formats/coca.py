"""COCA's n-gram lists: `count→w1→w2`, perhaps followed by a tag for each word."""

import re
from collections import Counter
from collections.abc import Iterator

from nearsyn_spark.corpus.blocks import Block
from nearsyn_spark.corpus.faults import WRONG_FIELDS
from nearsyn_spark.corpus.formats.fields import TAB, find, parse_number, trim_end
from nearsyn_spark.corpus.formats.tags import KNOWN_TAG, TAGS_THAT_ARE_WORDS
from nearsyn_spark.corpus.reading import Reader, Reading
from nearsyn_spark.corpus.samples import ENOUGH_LINES, Ambiguous, Layout, Sample
from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.numeric.jit import kernel

ROW = r"\d+ *(\t[^\t ]+ *)+"
# The later columns are tags if the first share of their cells are known ones, and words if less than the second are.
TAGGED_SHARE = 0.8
PLAIN_SHARE = 0.2
# Tags of an unknown set show by being this many times less varied than the words, given enough distinct words.
WORDS_A_TAG = 5
ENOUGH_WORDS = 100


@kernel
def _parse(data: Array, starts: Array, ends: Array, counts: Array, words: int, fields: int) -> None:
    """Take each row's count, and narrow the row to the first `words` of the `fields` that must follow it."""
    for row in range(len(starts)):
        start = starts[row]
        end = trim_end(data, start, ends[row])
        if end == start:
            continue
        tab = find(data, TAB, start, end)
        count = parse_number(data, start, trim_end(data, start, tab))
        starts[row] = tab + 1
        fields_seen = 0
        has_empty_field = False
        while tab < end:
            next_tab = find(data, TAB, tab + 1, end)
            has_empty_field |= trim_end(data, tab, next_tab) == tab
            fields_seen += 1
            if fields_seen == words:
                ends[row] = next_tab
            tab = next_tab
        is_whole = fields_seen == fields and not has_empty_field
        counts[row] = count if is_whole or count < 0 else WRONG_FIELDS


def _read(reading: Reading) -> Iterator[Block]:
    layout = reading.piece.layout
    for block in reading.lines():
        yield reading.parse_counts(block, _parse, layout.get("words", 1), layout.get("fields", 1))


def _count_words_a_row(sample: Sample, rows: list[list[str]], fields: int) -> int:
    """Return how many of the fields after the count are words: all of them, or the first half."""
    if order := sample.settings.order:
        if fields not in (order, 2 * order):
            raise Ambiguous(f"{sample.name} has {fields} columns after the count, but corpus.order is {order}")
        return order
    if fields % 2:
        return fields
    half = fields // 2
    front = [cell for row in rows for cell in row[:half]]
    back = [cell for row in rows for cell in row[half:]]
    tags = [cell for cell in back if KNOWN_TAG.fullmatch(cell)]
    sure_tags = [tag for tag in tags if tag not in TAGS_THAT_ARE_WORDS]
    if sure_tags and len(tags) >= TAGGED_SHARE * len(back):
        return half
    is_less_varied = len(set(front)) > max(WORDS_A_TAG * len(set(back)), ENOUGH_WORDS)
    may_be_unknown_tags = is_less_varied or all(map(str.isupper, back))
    if len(sure_tags) < PLAIN_SHARE * len(back) and not may_be_unknown_tags:
        return fields
    raise Ambiguous(
        f"{sample.name} could hold tagged {half}-grams or plain {fields}-grams: "
        f"set corpus.order={half} or corpus.order={fields}"
    )


def _recognise(sample: Sample) -> Layout | None:
    if not sample.has_tabs or sample.share(ROW) < ENOUGH_LINES:
        return None
    rows = [line.split()[1:] for line in sample.lines if re.fullmatch(ROW, line) and line.split()[1:]]
    if sample.settings.format == "auto" and all(row[-1].isdigit() for row in rows):
        if all(cell.isdigit() for row in rows for cell in row):
            return None  # Sorted counts begin with the n-grams that are numbers.
        raise Ambiguous(
            f"{sample.name} has a number at both ends of its rows: set corpus.format=coca if the count "
            "comes first, or corpus.format=counts if it comes last"
        )
    [(fields, _)] = Counter(map(len, rows)).most_common(1)
    usual_rows = [row for row in rows if len(row) == fields]
    return {"fields": fields, "words": _count_words_a_row(sample, usual_rows, fields)}


COCA = Reader("coca", "coca", "ngrams", _recognise, _read)
