"""What a corpus holds and what refreshing it will cost, from the beginnings of a few files."""

import io
from collections.abc import Sequence
from itertools import islice
from typing import IO, Any, NamedTuple

import msgspec
import numpy as np
import pyarrow.parquet as pq

from nearsyn_spark.corpus.discover import discover
from nearsyn_spark.corpus.formats import READERS
from nearsyn_spark.corpus.inputs import ORDER_IN_NAME, Input, LeftKind, group_inputs, sum_up_left, total_bytes
from nearsyn_spark.corpus.reading import Piece, Reading
from nearsyn_spark.corpus.segment import Segment
from nearsyn_spark.corpus.segmenter import SegmentBuilder
from nearsyn_spark.corpus.shards import tokeniser_of
from nearsyn_spark.corpus.sources import Opener, without_compression
from nearsyn_spark.settings import Settings
from nearsyn_spark.settings.sections import CorpusSettings
from nearsyn_spark.spark.cluster import Cluster
from nearsyn_spark.spark.machine import local_cores, local_memory_mb
from nearsyn_spark.store.files import Readable

FILES_SAMPLED = 3  # Of each order in each part.
BLOCKS_SAMPLED = 2
MOST_FOLDERS = 10  # The documents in more folders than this are shown as one part.
EXAMPLES = 3
EXAMPLE_WORDS = 16
SHORT_READ_BYTES = 1 << 14

# Measured in core-seconds; docs/benchmarks.md gives the machine.
START_SECONDS = 15
SECONDS_A_TOKEN = {"text": 7e-7, "trees": 1e-6, "ngrams": 1.5e-7, "tree fragments": 4e-7}
SECONDS_A_WEIGHT = 1e-6
SECONDS_A_WORD_AND_WEIGHT = 2e-11
# Heaps' law, factor · tokens^exponent, for the distinct words and for the distinct pairs.
WORDS_FACTOR, WORDS_EXPONENT = 8, 0.55
WEIGHTS_FACTOR, WEIGHTS_EXPONENT = 12, 0.82


class Part(msgspec.Struct):
    """The files of one format in one folder."""

    folder: str
    format: str
    files: int = 0
    bytes: int = 0
    orders: list[int] = []
    rows: int = 0
    tokens: int = 0
    examples: list[str] = []


class Inspection(msgspec.Struct):
    parts: list[Part]
    left: dict[str, str]  # The reason for each file.
    left_kinds: list[LeftKind]
    cores: int
    seconds: float
    memory_mb: int


class Beginning(NamedTuple):
    segments: list[Segment]
    rows: int
    stored_bytes: int  # How much of the file they came from.


def inspect(cluster: Cluster, paths: Sequence[str], settings: Settings) -> Inspection:
    inputs = discover([cluster.resolve(path) for path in paths], cluster.files, settings.corpus)
    parts = [
        _describe_part(cluster, Part(folder, reader), items, settings.corpus)
        for (folder, reader), items in _group_into_parts(inputs).items()
    ]
    cores = local_cores(settings.engine.worker_mb)
    return Inspection(
        parts=parts,
        left={item.source.name: item.reason for item in inputs if item.reason},
        left_kinds=sum_up_left(inputs),
        cores=cores,
        seconds=round(START_SECONDS + _estimate_core_seconds(parts, settings.counts.vocabulary) / cores),
        memory_mb=local_memory_mb(settings.engine.worker_mb),
    )


def _group_into_parts(inputs: list[Input]) -> dict[tuple[str, str], list[Input]]:
    is_scattered = len({item.home for item in inputs if item.content == "text"}) > MOST_FOLDERS

    def part_of(item: Input) -> tuple[str, str]:
        assert item.reader
        return item.argument if is_scattered and item.content == "text" else item.home, item.reader.name

    return group_inputs((item for item in inputs if item.content), part_of)


def _describe_part(cluster: Cluster, part: Part, inputs: list[Input], settings: CorpusSettings) -> Part:
    by_order = group_inputs(inputs, _order_in_name)
    for items in by_order.values():
        chosen = [items[at] for at in np.unique(np.linspace(0, len(items) - 1, FILES_SAMPLED).astype(int))]
        beginnings = [read_beginning(cluster.files(item.source.path), item, settings) for item in chosen]
        segments = [segment for beginning in beginnings for segment in beginning.segments]
        scale = total_bytes(items) / sum(beginning.stored_bytes for beginning in beginnings)
        part.files += len(items)
        part.bytes += total_bytes(items)
        part.rows += round(scale * sum(beginning.rows for beginning in beginnings))
        part.tokens += round(scale * sum(len(segment.tokens) for segment in segments))
        part.examples += map(_show_example, segments[: EXAMPLES if len(by_order) == 1 else 1])
        part.orders = sorted({*part.orders, *(segment.order for segment in segments if segment.order > 0)})
    return part


def _order_in_name(item: Input) -> str:
    mark = ORDER_IN_NAME.search(item.source.name.removeprefix(item.home))
    return mark[0] if mark else ""


def _estimate_core_seconds(parts: list[Part], vocabulary: int) -> float:
    counting = sum(part.tokens * SECONDS_A_TOKEN[READERS[part.format].content] for part in parts)
    running_words = sum(part.tokens / max(sum(part.orders), 1) for part in parts)
    words = min(vocabulary, WORDS_FACTOR * running_words**WORDS_EXPONENT)
    weights = min(WEIGHTS_FACTOR * running_words**WEIGHTS_EXPONENT, words**2)
    return counting + weights * (SECONDS_A_WEIGHT + words * SECONDS_A_WORD_AND_WEIGHT)


class _MeteredFiles:
    """Files that remember how far they have been read."""

    def __init__(self, files: Readable, short_reads: bool) -> None:
        self.list = files.list
        self.bytes_read = 0
        self._files = files
        self._short_reads = short_reads

    def open(self, path: str) -> Any:
        stream = _MeteredStream(self._files.open(path), self)
        # Short reads keep a decompressor from reading far ahead of the rows that it has given.
        return stream if self._short_reads else io.BufferedReader(stream)


class _MeteredStream(io.RawIOBase):
    def __init__(self, stream: IO[bytes], meter: _MeteredFiles) -> None:
        self._stream = stream
        self._meter = meter

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._stream.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        data = self._stream.read(min(len(buffer), SHORT_READ_BYTES))
        buffer[: len(data)] = data
        self._meter.bytes_read += len(data)
        return len(data)

    def close(self) -> None:
        self._stream.close()
        super().close()


def read_beginning(files: Readable, item: Input, settings: CorpusSettings) -> Beginning:
    """Read a file's first rows, with its words as they are written."""
    assert item.verdict and item.reader
    wants_tagged_rows = settings.tagged or (settings.unit == "lemma-pos" and item.reader.has_google_tags)
    settings = msgspec.structs.replace(settings, unit="form", tagged=wants_tagged_rows)
    source = item.source
    metered = _MeteredFiles(files, short_reads=without_compression(source.path) != source.path)
    builder = SegmentBuilder(item.content, tokeniser_of(settings), item.reader.has_google_tags)
    with Opener() as opener, opener.open(metered, source) as content:
        reading = Reading(Piece(source, item.reader.name, item.verdict.layout), content, settings, lambda rows: None)
        blocks = item.reader.read(reading)
        for block in islice(blocks, BLOCKS_SAMPLED):
            builder.add(0, block)
        rows = reading.rows
        # The members of a tar archive are measured as they are unpacked.
        stored_bytes = content.stream.tell() if source.is_sequential else metered.bytes_read
        if next(blocks, None) is None:
            stored_bytes = source.size
        elif item.reader.name.endswith("parquet") and content.is_plain:
            stored_bytes = source.size * rows // pq.read_metadata(content.stream).num_rows
    return Beginning(builder.flush(), rows, max(min(stored_bytes, source.size), 1))


def _show_example(segment: Segment) -> str:
    """Show the middle row: its words, or for a tree its arcs, and for an n-gram its count."""
    row = len(segment.lengths) // 2
    span = slice(*segment.offsets[row : row + 2])
    words = segment.words.take(segment.tokens[span]).to_pylist()
    if segment.heads[span].any():
        labels = segment.words.take(segment.labels[span]).to_pylist()
        arcs = enumerate(zip(segment.heads[span], labels, strict=True))
        words = [f"{label}({words[at + head]}, {words[at]})" for at, (head, label) in arcs if head]
    text = " ".join(words[:EXAMPLE_WORDS]) + (" ..." if len(words) > EXAMPLE_WORDS else "")
    return f"{text}  × {segment.weights[row]:,}" if segment.order else text
