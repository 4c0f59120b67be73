"""LibreOffice's thesaurus. It is for writers, so opposites and sensitive or blocked words are left out."""

import io
import re
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

import pyarrow.compute as pc

from nearsyn_spark.language.sensitive import why_sensitive
from nearsyn_spark.release.export.job import Export
from nearsyn_spark.release.export.rulings import BlockList

NEIGHBOURS = 10
LONGEST_WORD_BYTES = 180  # MyThes reads a line of its index into 200 bytes, the offset included.
ENCODING_LINE = b"UTF-8\n"


def write_mythes(job: Export) -> str:
    """Write NAME.dat, and NAME.idx with the offset of each word's entry there."""
    block_list = BlockList(job.tables, job.lists.block)
    unfit = {word: reason for word in job.tables.words if (reason := _why_unfit(word, job.settings.sensitive))}
    stem = re.sub(r"\.(dat|idx)$", "", job.path)
    index_lines = io.BytesIO()
    with job.output(f"{stem}.idx") as index, job.output(f"{stem}.dat") as data:
        offset = data.write(ENCODING_LINE)
        # The thesaurus is in the order of the words' UTF-8 bytes, which MyThes's binary search needs.
        for word, pairs in groupby(_nearest_pairs(job), itemgetter(0)):
            nearest = [neighbour for _, neighbour in pairs if not block_list.blocks(word, neighbour)]
            job.left_out.update((term, unfit[term]) for term in (word, *nearest) if term in unfit)
            listed = [neighbour for neighbour in nearest if neighbour not in unfit]
            if word in unfit or not listed:
                continue
            index_lines.write(f"{word}|{offset}\n".encode())
            offset += data.write(f"{word}|1\n-|{'|'.join(listed)}\n".encode())
            job.entries += 1
        index.write(ENCODING_LINE + f"{job.entries}\n".encode() + index_lines.getvalue())
    return f"{job.entries:,} words"


def _why_unfit(word: str, keep_sensitive: bool) -> str | None:
    if "|" in word or len(word.encode()) > LONGEST_WORD_BYTES:
        return "words that are too long or hold |"
    return None if keep_sensitive else why_sensitive(word)


def _nearest_pairs(job: Export) -> Iterator[tuple[str, str]]:
    for rows in job.tables.batches("thesaurus", "word", "neighbour", "rank", "antonym"):
        is_near = pc.less_equal(rows["rank"], NEIGHBOURS)
        nearest = rows.filter(pc.and_not(is_near, rows["antonym"].fill_null(False)))
        yield from zip(nearest["word"].to_pylist(), nearest["neighbour"].to_pylist(), strict=True)
