"""Web 1T (`w1 w2→count`) and SRILM-like counts (the same, with any white space and any orders)."""

import re
from collections.abc import Iterator
from typing import Any

from nearsyn_spark.corpus.formats.fields import SPACE, TAB, byte, number, trimmed
from nearsyn_spark.corpus.reading import NO_COUNT, NO_WORDS, Reader, Reading, Sample
from nearsyn_spark.corpus.streams import Block
from nearsyn_spark.errors import InputError
from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.numeric.jit import kernel

TABBED = r"[^\t]*\S *\t *\d+"
SPACED = r"\s*(?:\S+\s+){1,20}\d+"


@kernel
def _parse(data: Array, starts: Array, ends: Array, counts: Array, needs_tab: bool) -> None:
    for row in range(len(starts)):
        start = starts[row]
        field = end = trimmed(data, start, ends[row])
        while field > start and byte(data, field - 1) > SPACE:
            field -= 1
        words_end, has_tab = field, False
        while words_end > start and byte(data, words_end - 1) <= SPACE:
            words_end -= 1
            has_tab |= byte(data, words_end) == TAB
        ends[row] = words_end
        if end > start:
            # Without the tab, the row `in 1990` would pass for a word and its count.
            count = number(data, field, end) if has_tab or not needs_tab else NO_COUNT
            counts[row] = NO_WORDS if words_end == start and count >= 0 else count


def _read(reading: Reading) -> Iterator[Block]:
    for block in reading.lines():
        yield reading.counted(block, _parse, reading.piece.layout.get("tabbed", reading.piece.reader == "web1t"))


def _mixes_orders(sample: Sample) -> bool:
    return len({len(line.split()) for line in sample.lines}) > 2


def _web1t(sample: Sample) -> dict[str, Any] | None:
    named_so = re.search(r"/\dgms/(\dgm-\d+|vocab)(\.\w+)?$", sample.name)
    return {} if named_so or (sample.share(TABBED) >= 1 / 3 and not _mixes_orders(sample)) else None


def _counts(sample: Sample) -> dict[str, Any] | None:
    tabbed, spaced = sample.share(TABBED), sample.share(SPACED)
    if tabbed >= 1 / 3:
        return {"tabbed": tabbed == spaced}
    if spaced < 0.5:
        return None
    if spaced < 0.9 and sample.settings.format == "auto":
        raise InputError(
            f"{sample.name} could be running text or n-gram counts, since {spaced:.0%} of its first lines end "
            "in a number: set corpus.format=text or corpus.format=counts"
        )
    return {"tabbed": False}


WEB1T = Reader("web1t", "web1t", "ngrams", _web1t, _read)
COUNTS = Reader("counts", "counts", "ngrams", _counts, _read)
