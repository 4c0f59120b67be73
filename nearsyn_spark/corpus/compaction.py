"""Rewriting shards, so that removed files leave them and many small ones become few."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from nearsyn_spark.corpus.segment import ARRAYS, SENTENCES, UNKNOWN_ID, WORD_ARRAYS, Segment
from nearsyn_spark.corpus.segmenter import SEGMENT_TOKENS, SEGMENT_WORDS
from nearsyn_spark.numeric.arrays import Array

# Joining holds the parts and the whole at once. The parts' dictionaries overlap, so together they may be larger.
MOST_JOINED_TOKENS = SEGMENT_TOKENS // 2
MOST_JOINED_WORDS = 2 * SEGMENT_WORDS


def compact(segments: Iterable[Segment]) -> Iterator[Segment]:
    """Yield the same rows in fewer segments, whose dictionaries hold no word that the rows lack."""
    waiting: list[Segment] = []
    for segment in segments:
        if not len(segment.lengths):
            continue
        segment = _trim(segment)
        if waiting and not _can_join(waiting, segment):
            yield _join(waiting)
            waiting = []
        waiting.append(segment)
    if waiting:
        yield _join(waiting)


def _trim(segment: Segment) -> Segment:
    """Drop the words, the forms and the pieces that no row has."""
    words, word_arrays = _drop_unused(segment.words, [getattr(segment, name) for name in WORD_ARRAYS])
    written, [forms] = _drop_unused(segment.written, [segment.forms])
    renumbered: dict[str, Any] = dict(zip(WORD_ARRAYS, word_arrays, strict=True))
    has_rows = segment.piece_rows > 0
    return replace(
        segment,
        words=words,
        written=written,
        forms=forms,
        pieces=segment.pieces[has_rows],
        piece_rows=segment.piece_rows[has_rows],
        **renumbered,
    )


def _drop_unused(dictionary: pa.Array, arrays: list[Array]) -> tuple[pa.Array, list[Array]]:
    """Return the dictionary with only the markers and what the arrays refer to, and the arrays with its new ids."""
    is_used = np.zeros(len(dictionary), bool)
    is_used[: UNKNOWN_ID + 1] = True
    for ids in arrays:
        is_used[ids] = True
    new_ids = np.cumsum(is_used, dtype=np.int32) - 1
    return dictionary.filter(is_used), [new_ids.take(ids) for ids in arrays]


def _can_join(waiting: list[Segment], new: Segment) -> bool:
    together = [*waiting, new]
    return (
        new.order == SENTENCES  # Counts never share a segment, since each file's are judged apart.
        and _shape_of(new) == _shape_of(waiting[0])
        and sum(len(segment.tokens) for segment in together) <= MOST_JOINED_TOKENS
        and sum(len(segment.words) for segment in together) <= MOST_JOINED_WORDS
        and not any(np.isin(new.pieces, segment.pieces).any() for segment in waiting)
    )


def _shape_of(segment: Segment) -> tuple[int, list[str]]:
    """Return the segment's order, and the arrays that apply to it."""
    return segment.order, [name for name in ARRAYS if len(getattr(segment, name))]


def _join(segments: list[Segment]) -> Segment:
    """Put segments end to end."""
    words, new_word_ids = _merge([segment.words for segment in segments])
    written, new_form_ids = _merge([segment.written for segment in segments])
    new_ids = dict.fromkeys(WORD_ARRAYS, new_word_ids) | {"forms": new_form_ids}
    arrays = {}
    for name in ARRAYS:
        parts = [getattr(segment, name) for segment in segments]
        if name in new_ids:
            parts = [ids.take(part) for ids, part in zip(new_ids[name], parts, strict=True)]
        arrays[name] = np.concatenate(parts)
    return Segment(segments[0].order, words, written=written, **arrays)


def _merge(dictionaries: list[pa.Array]) -> tuple[pa.Array, list[Array]]:
    """Return one dictionary, and the new ids of each old one. The first begins with the markers, so the new does."""
    encoded = pa.concat_arrays(dictionaries).dictionary_encode()
    ends = np.cumsum([len(dictionary) for dictionary in dictionaries])
    return encoded.dictionary, np.split(encoded.indices.to_numpy(), ends[:-1])
