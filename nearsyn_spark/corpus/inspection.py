"""What a corpus holds and what refreshing it will cost, from the beginnings of a few files."""

import io
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np
import pyarrow.parquet as pq

from nearsyn_spark.corpus import streams
from nearsyn_spark.corpus.discover import ORDER_IN_NAME, Input, discover
from nearsyn_spark.corpus.formats import READERS
from nearsyn_spark.corpus.reading import Piece, Reading
from nearsyn_spark.corpus.segment import Segment
from nearsyn_spark.corpus.segmenter import SegmentBuilder
from nearsyn_spark.corpus.shards import tokeniser_of
from nearsyn_spark.settings import Settings
from nearsyn_spark.settings.sections import CorpusSettings
from nearsyn_spark.spark.cluster import Cluster
from nearsyn_spark.spark.machine import local_cores, local_memory_mb
from nearsyn_spark.store.files import Readable

FILES_A_FOLDER = 3
SAMPLE_BLOCKS = 2
# Measured in core-seconds; docs/benchmarks.md gives the machine.
START_SECONDS = 15
SECONDS_A_TOKEN = {"text": 7e-7, "trees": 1e-6, "ngrams": 1.5e-7, "tree fragments": 4e-7}
SECONDS_A_WEIGHT, SECONDS_A_WORD_AND_WEIGHT = 1e-6, 2e-11


class Part(msgspec.Struct):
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
    left: dict[str, str]
    cores: int
    seconds: float
    memory_mb: int


class _Metered:
    """Files that remember how many stored bytes were read from them."""

    def __init__(self, files: Readable, short_reads: bool) -> None:
        self.files, self.list, self.short_reads, self.read = files, files.list, short_reads, 0

    def open(self, path: str) -> Any:
        stream, meter = self.files.open(path), self

        class Counting(io.RawIOBase):
            seek, tell, seekable, readable = stream.seek, stream.tell, stream.seekable, stream.readable

            def readinto(self, buffer: Any) -> int:
                count = stream.readinto(memoryview(buffer)[: 1 << 14])  # type: ignore[attr-defined]
                meter.read += count
                return count

            def close(self) -> None:
                stream.close()
                super().close()

        # Short reads keep a decompressor from reading far ahead of the rows that it has given.
        return Counting() if self.short_reads else io.BufferedReader(Counting())


def _sample(files: Readable, item: Input, settings: CorpusSettings) -> tuple[list[Segment], int, float]:
    """The first segments of a file, the rows that they came from, and the stored bytes that those took."""
    assert item.verdict
    reader = READERS[item.verdict.reader]
    metered = _Metered(files, short_reads=item.source.path.endswith((".gz", ".bz2", ".xz", ".zst")))
    builder = SegmentBuilder(reader.content, tokeniser_of(settings), reader.has_google_tags)
    with streams.blaming(item.source.name), streams.open_source(metered, item.source) as (stream, _):
        reading = Reading(Piece(item.source, reader.name, item.verdict.layout), stream, settings, lambda rows: None)
        blocks = reader.read(reading)
        for _, block in zip(range(SAMPLE_BLOCKS), blocks, strict=False):
            builder.add(0, block)
        rows, consumed = reading.rows, metered.read
        if next(blocks, None) is None:
            consumed = item.source.size
        elif reader.name.endswith("parquet"):
            consumed = item.source.size * rows // pq.read_metadata(stream).num_rows
    return builder.flush(), rows, max(min(consumed, item.source.size), 1)


def _example(segment: Segment) -> str:
    row = len(segment.lengths) // 2
    span = slice(*segment.offsets[row : row + 2])
    words = segment.words.take(segment.tokens[span]).to_pylist()
    if len(segment.heads):
        labels = segment.words.take(segment.labels[span]).to_pylist()
        arcs = [
            f"{label}({words[at + head]}, {words[at]})"
            for at, (head, label) in enumerate(zip(segment.heads[span], labels, strict=True))
            if head
        ]
        words = arcs or words
    text = " ".join(words[:16]) + (" ..." if len(words) > 16 else "")
    return f"{text}  × {segment.weights[row]:,}" if segment.order else text


def inspect(cluster: Cluster, paths: Sequence[str], settings: Settings) -> Inspection:
    inputs = discover([cluster.resolve(path) for path in paths], cluster.files, settings.corpus, {})
    groups: dict[tuple[str, str], dict[str, list[Input]]] = defaultdict(lambda: defaultdict(list))
    for item in inputs:
        if item.content and item.verdict:
            order = ORDER_IN_NAME.search(item.source.name.removeprefix(item.home))
            groups[item.home, item.verdict.reader][order[0] if order else ""].append(item)
    parts, work, starts = [], 0.0, 0.0
    for (home, reader), kinds in groups.items():
        part, orders = Part(home, reader), set()
        for items in kinds.values():
            chosen = [items[at] for at in np.unique(np.linspace(0, len(items) - 1, FILES_A_FOLDER).astype(int))]
            samples = [_sample(cluster.files(item.source.path), item, settings.corpus) for item in chosen]
            segments = [segment for found, _, _ in samples for segment in found]
            size = sum(item.source.size for item in items)
            scale = size / sum(consumed for _, _, consumed in samples)
            part.files, part.bytes = part.files + len(items), part.bytes + size
            part.rows += round(scale * sum(rows for _, rows, _ in samples))
            part.tokens += round(scale * sum(len(segment.tokens) for segment in segments))
            part.examples += [_example(segment) for segment in segments[: 3 if len(kinds) == 1 else 1]]
            orders |= {segment.order for segment in segments if segment.order > 0}
        part.orders = sorted(orders)
        parts.append(part)
        work += part.tokens * SECONDS_A_TOKEN[READERS[reader].content]
        starts += part.tokens / max(sum(orders), 1)
    # Distinct words grow as in Heaps' law, and distinct pairs a little slower than the text.
    words = min(settings.counts.vocabulary, 8 * starts**0.55)
    weights = min(12 * starts**0.82, words**2)
    work += weights * (SECONDS_A_WEIGHT + words * SECONDS_A_WORD_AND_WEIGHT)
    cores = local_cores(settings.engine.worker_mb)
    left = {item.source.name: item.reason for item in inputs if item.reason}
    return Inspection(
        parts, left, cores, round(START_SECONDS + work / cores), local_memory_mb(settings.engine.worker_mb)
    )
