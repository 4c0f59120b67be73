"""Paragraphs that repeat an earlier one, such as a licence or a footer on every page.

Two paragraphs are the same if they have the same tokens. The copy that counts is the first in the order of the files.
A paragraph's place is its piece and its number in that piece, so nothing here depends on how pieces share segments.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa

from nearsyn_spark.corpus.segment import Segment
from nearsyn_spark.numeric.arrays import Array, columns
from nearsyn_spark.numeric.hashing import hash_words, mix
from nearsyn_spark.numeric.jit import kernel


def list_paragraphs(segment: Segment, ranks: Mapping[int, int]) -> pa.Table:
    """Return a row for each paragraph. `ranks` gives each piece's place in the corpus."""
    piece_of_row = np.repeat(np.arange(len(segment.pieces)), segment.piece_rows)
    opens_paragraph = (np.diff(piece_of_row, prepend=-1) != 0) | (np.diff(segment.paragraphs, prepend=-1) != 0)
    first_rows = np.flatnonzero(opens_paragraph)
    bounds = np.append(segment.offsets[first_rows], len(segment.tokens))
    # A segment still lists the pieces whose rows were passed over, and those have no rank.
    piece_ranks = np.array([ranks.get(piece, -1) for piece in segment.pieces.tolist()], np.int32)
    return pa.table(
        {
            "hash": _hash_paragraphs(hash_words(segment.words), segment.tokens, bounds),
            "rank": piece_ranks[piece_of_row[first_rows]],
            "paragraph": segment.paragraphs[first_rows],
        }
    )


@kernel
def _hash_paragraphs(word_hashes: Array, tokens: Array, bounds: Array) -> Array:
    hashes = np.zeros(len(bounds) - 1, np.uint64)
    for paragraph in range(len(hashes)):
        for token in tokens[bounds[paragraph] : bounds[paragraph + 1]]:
            hashes[paragraph] = mix(hashes[paragraph], word_hashes[token])
    return hashes


def find_repeats(paragraphs: pa.Table) -> Array:
    """Tell, for each of these paragraphs, whether an earlier one among them is the same."""
    hashes, ranks, numbers = columns(paragraphs, "hash", "rank", "paragraph")
    order = np.lexsort((numbers, ranks, hashes))
    is_repeat = np.zeros(len(hashes), bool)
    is_repeat[order[1:]] = hashes[order[1:]] == hashes[order[:-1]]
    return is_repeat


def without_paragraphs(segment: Segment, repeats: Mapping[int, Array], new_keys: Mapping[int, int]) -> Segment:
    """Leave out the paragraphs with these numbers from each piece, and give the pieces their new keys."""
    pieces = segment.pieces.tolist()
    numbers_by_piece = np.split(segment.paragraphs, np.cumsum(segment.piece_rows)[:-1])
    is_repeat = [
        np.isin(numbers, repeats.get(piece, [])) for piece, numbers in zip(pieces, numbers_by_piece, strict=True)
    ]
    renamed = np.array([new_keys.get(piece, piece) for piece in pieces], np.int64)
    return replace(segment.select(~np.concatenate(is_repeat)), pieces=renamed)
