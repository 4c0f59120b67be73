"""Rewriting shards, so that removed files leave them and many small ones become few."""

from collections.abc import Iterable, Iterator
from dataclasses import fields, replace

import numpy as np
import pyarrow as pa

from nearsyn_spark.corpus.segment import UNKNOWN_ID, Segment
from nearsyn_spark.corpus.segmenter import SEGMENT_TOKENS, SEGMENT_WORDS

ARRAYS = [field.name for field in fields(Segment)[2:]]
HOLD_WORDS = "tokens", "labels", "categories"


def _trimmed(segment: Segment) -> Segment:
    used = np.zeros(len(segment.words), bool)
    used[: UNKNOWN_ID + 1] = True
    for name in HOLD_WORDS:
        used[getattr(segment, name)] = True
    ids = np.cumsum(used, dtype=np.int32) - 1
    renumbered, live = {name: ids.take(getattr(segment, name)) for name in HOLD_WORDS}, segment.piece_rows > 0
    words, pieces, piece_rows = segment.words.filter(used), segment.pieces[live], segment.piece_rows[live]
    return replace(segment, words=words, pieces=pieces, piece_rows=piece_rows, **renumbered)


def _joined(segments: list[Segment]) -> Segment:
    """The first dictionary begins with the markers, so the joined one does too."""
    encoded = pa.concat_arrays([own.words for own in segments]).dictionary_encode()
    new_ids = np.split(encoded.indices.to_numpy(), np.cumsum([len(own.words) for own in segments])[:-1])
    arrays = {
        name: np.concatenate(
            [
                ids.take(getattr(own, name)) if name in HOLD_WORDS else getattr(own, name)
                for own, ids in zip(segments, new_ids, strict=True)
            ]
        )
        for name in ARRAYS
    }
    return Segment(segments[0].order, encoded.dictionary, **arrays)


def _can_join(held: list[Segment], new: Segment) -> bool:
    """N-grams never share a segment, since each file's orders are judged apart."""
    together = [*held, new]
    kinds = {(own.order, *(len(getattr(own, name)) > 0 for name in ARRAYS)) for own in together}
    return (
        new.order <= 0
        and len(kinds) == 1
        and sum(len(own.tokens) for own in together) <= SEGMENT_TOKENS // 2
        and sum(len(own.words) for own in together) <= 2 * SEGMENT_WORDS
        and not any(np.isin(new.pieces, own.pieces).any() for own in held)
    )


def compacted(segments: Iterable[Segment]) -> Iterator[Segment]:
    """The same rows in fewer segments, whose dictionaries hold no word that the rows lack."""
    held: list[Segment] = []
    for segment in (_trimmed(own) for own in segments if len(own.lengths)):
        if held and not _can_join(held, segment):
            yield _joined(held)
            held = []
        held.append(segment)
    if held:
        yield _joined(held)
