"""Hard-wrapped plain text. A record is a paragraph.

Whether a line goes on, and whether its hyphen stays, depends on the text around it. So such a file is never split
among tasks, and it is unwrapped in sections whose bounds depend on nothing but the text.
"""

import re
from collections.abc import Iterable, Iterator

from nearsyn_spark.corpus.blocks import PADDING, Block
from nearsyn_spark.corpus.formats import text
from nearsyn_spark.corpus.reading import Reader, Reading
from nearsyn_spark.corpus.samples import Layout, Sample
from nearsyn_spark.corpus.unwrapping import is_wrapped, unwrap_lines

# A section has from one to two times this many bytes, which is a novel or two.
SECTION_BYTES = 1 << 20
_BLANK_LINE = re.compile(rb"\n[ \t]*\n")


def _recognise(sample: Sample) -> Layout | None:
    mode = sample.settings.unwrap
    if mode == "never" or (mode == "auto" and not is_wrapped(sample.head)):
        return None
    return text.TEXT.recognise(sample)


def _read(reading: Reading) -> Iterator[Block]:
    number = 1
    for section in _cut_sections(reading.unchecked_lines()):
        lines = Block.of_lines(section + PADDING, number)
        number += len(lines.starts)
        paragraphs = reading.keep_decodable(unwrap_lines(lines, reading.settings.unwrap))
        yield from text.within_limits(reading, paragraphs)


def _cut_sections(blocks: Iterable[Block]) -> Iterator[bytes]:
    """Yield whole lines, cut after a blank one where there is any."""
    pending = b""
    for block in blocks:
        pending += block.data[: -len(PADDING)].tobytes()
        while len(pending) >= 2 * SECTION_BYTES:
            blank_line = _BLANK_LINE.search(pending, SECTION_BYTES, 2 * SECTION_BYTES)
            cut = blank_line.end() if blank_line else pending.index(b"\n", SECTION_BYTES) + 1
            yield pending[:cut]
            pending = pending[cut:]
    if pending:
        yield pending


WRAPPED = Reader("text-wrapped", "text", "text", _recognise, _read, row_start=None)
