"""Segments and vocabularies of made-up text, without Spark."""

from collections import Counter

import numpy as np
import pyarrow as pa

from nearsyn_spark.corpus.blocks import PADDING, Block
from nearsyn_spark.corpus.segmenter import SegmentBuilder
from nearsyn_spark.language.tokeniser import Tokeniser
from nearsyn_spark.stages.synonyms.words import Words


def segment_of(lines, piece=1, counts=None, tokeniser=None):
    """With `counts`, each line is an n-gram."""
    encoded = [line.encode() for line in lines]
    ends = np.cumsum([len(line) + 1 for line in encoded]) - 1
    data = np.frombuffer(bytearray(b"\n".join(encoded) + b"\n" + PADDING), np.uint8)
    block = Block(data, np.append(0, ends[:-1] + 1), ends, np.arange(1, len(lines) + 1))
    block.counts = np.array(counts or [], np.int64)
    builder = SegmentBuilder("ngrams" if counts else "text", tokeniser or Tokeniser())
    builder.add(piece, block)
    [segment] = builder.flush()
    return segment


def rows_in(segment):
    tokens = segment.words.take(segment.tokens).to_pylist()
    return [tokens[start:end] for start, end in zip(segment.offsets, segment.offsets[1:], strict=False)]


def words_in(segment, language="en"):
    """Each word is its own lemma."""
    counts = Counter(word for row in rows_in(segment) for word in row)
    return Words.of(pa.array([word for word, _ in counts.most_common()]), np.arange(len(counts)), language)
