"""Web 1T (`w1 w2→count`) and SRILM-like counts (the same, with any white space and any orders)."""

import re
from collections.abc import Iterator

from nearsyn_spark.corpus.blocks import Block
from nearsyn_spark.corpus.faults import NO_COUNT, NO_WORDS
from nearsyn_spark.corpus.formats.fields import SPACE, TAB, byte_at, parse_number, trim_end
from nearsyn_spark.corpus.formats.list_shapes import are_serial
from nearsyn_spark.corpus.reading import Reader, Reading
from nearsyn_spark.corpus.samples import ENOUGH_LINES, Ambiguous, Layout, Sample, Unreadable
from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.numeric.jit import kernel

TABBED = r"[^\t]*\S *\t *\d+"
SPACED = r"\s*(?:\S+\s+){1,20}\d+"
NUMBERS_IN_COLUMNS = r"\d+(\t\d+){2,}"
WEB1T_NAME = re.compile(r"/\dgms/(\dgm-\d+|vocab)(\.\w+)?$")
# Without tabs, a file may be counts if the first share of its lines end in a number, and surely is at the second.
DOUBTFUL_SHARE = 0.5
SURE_SHARE = 0.9
# A few real counts may happen to run 1, 2, 3.
LEAST_SERIAL_ROWS = 20


@kernel
def _parse(data: Array, starts: Array, ends: Array, counts: Array, needs_tab: bool) -> None:
    """Take each row's last field for its count, and narrow the row to the words before it."""
    for row in range(len(starts)):
        start = starts[row]
        end = trim_end(data, start, ends[row])
        count_start = end
        while count_start > start and byte_at(data, count_start - 1) > SPACE:
            count_start -= 1
        words_end = count_start
        has_tab = False
        while words_end > start and byte_at(data, words_end - 1) <= SPACE:
            words_end -= 1
            has_tab |= byte_at(data, words_end) == TAB
        ends[row] = words_end
        if end > start:
            # Without the tab, the row `in 1990` would pass for a word and its count.
            count = parse_number(data, count_start, end) if has_tab or not needs_tab else NO_COUNT
            counts[row] = NO_WORDS if words_end == start and count >= 0 else count


def _read(reading: Reading) -> Iterator[Block]:
    needs_tab = reading.piece.layout.get("tabbed", reading.piece.reader == "web1t")
    for block in reading.lines():
        yield reading.parse_counts(block, _parse, needs_tab)


def _mixes_orders(sample: Sample) -> bool:
    return len({len(line.split()) for line in sample.lines}) > 2


def _recognise_web1t(sample: Sample) -> Layout | None:
    if WEB1T_NAME.search(sample.name):
        return {}
    if not sample.has_tabs or sample.share(TABBED) < ENOUGH_LINES or _mixes_orders(sample):
        return None
    _check_not_ids(sample)
    return {}


def _recognise_counts(sample: Sample) -> Layout | None:
    if sample.share_ending_in_digit < ENOUGH_LINES:
        return None
    tabbed = sample.share(TABBED)
    spaced = sample.share(SPACED)
    if tabbed < ENOUGH_LINES and spaced < DOUBTFUL_SHARE:
        return None
    if tabbed < ENOUGH_LINES and spaced < SURE_SHARE and sample.settings.format == "auto":
        raise Ambiguous(
            f"{sample.name} could be running text or n-gram counts, since {spaced:.0%} of its first lines end "
            "in a number: set corpus.format=text or corpus.format=counts",
            may_be_prose=True,
        )
    _check_not_ids(sample)
    return {"tabbed": tabbed == spaced}


def _check_not_ids(sample: Sample) -> None:
    """Leave a table of numbers, such as relevance judgments, and refuse a vocabulary that numbers its words."""
    has_header = sample.lines[0][-1].isalpha()
    # The beginning alone proves nothing, since sorted n-grams begin with those that are numbers.
    may_judge = sample.settings.format == "auto" and (sample.is_whole or has_header)
    if may_judge and sample.share(NUMBERS_IN_COLUMNS) >= SURE_SHARE:
        raise Unreadable("a table of numbers")
    numbers = [row[1] for row in map(str.split, sample.lines) if len(row) == 2]
    if sample.settings.format == "auto" and len(numbers) >= LEAST_SERIAL_ROWS and are_serial(numbers):
        raise Ambiguous(
            f"the numbers in {sample.name} rise by one from row to row, as ids and ranks do: if they are counts, set "
            "corpus.format=counts"
        )


WEB1T = Reader("web1t", "web1t", "ngrams", _recognise_web1t, _read)
COUNTS = Reader("counts", "counts", "ngrams", _recognise_counts, _read)
