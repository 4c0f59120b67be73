"""Which lemmas stand in the same passages. Writers turn to a synonym to avoid repeating a word, so the two meet often.

A passage is a paragraph, or a stretch of a long one. It is kept as the set of its lemmas.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from nearsyn_spark.corpus.segment import Segment
from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.numeric.hashing import hash_words, mix
from nearsyn_spark.numeric.jit import kernel, prefetch

MOST_WORDS = 1 << 16  # A lemma's id then fits 16 bits. Rarer words are in too few passages of a sample to tell.
LONGEST_PASSAGE = 150  # tokens; the sentence that passes this ends the passage
PASSAGES_READ = 3000  # These are enough to show what a frequent lemma meets.
PREFETCH_DISTANCE = 6  # passages
NO_LEMMA = -1


class Passages(NamedTuple):
    draws: Array  # for each, a hash of its text
    sizes: Array
    lemmas: Array  # of all of them, end to end


def sample_passages(segment: Segment, lemmas: Array, rate: float) -> tuple[Passages, Array]:
    """Take this share of the passages, by their text alone, and mark their rows.

    `lemmas` has the lemma of each word of the segment's dictionary, or NO_LEMMA if it is to be left out.
    """
    pieces = np.repeat(segment.pieces, segment.piece_rows)
    ends_paragraph = np.ones(len(pieces), bool)
    ends_paragraph[:-1] = (pieces[1:] != pieces[:-1]) | (segment.paragraphs[1:] != segment.paragraphs[:-1])
    hashes = hash_words(segment.words)
    *passages, is_sampled = _list_passages(segment.tokens, segment.offsets, ends_paragraph, hashes, lemmas, float(rate))
    return Passages(*passages), is_sampled


@kernel
def _list_passages(
    tokens: Array, offsets: Array, ends_paragraph: Array, hashes: Array, lemma_of_token: Array, rate: float
) -> tuple[Array, Array, Array, Array]:
    rows = len(ends_paragraph)
    draws = np.empty(rows, np.uint64)
    sizes = np.empty(rows, np.int32)
    lemmas = np.empty(len(tokens), np.uint16)
    is_sampled = np.empty(rows, np.bool_)
    last_seen = np.zeros(MOST_WORDS + 1, np.int32)  # the end of the lemma's latest passage; the last cell is NO_LEMMA's
    passages = 0
    size = 0
    first_row = 0
    for end_row in range(1, rows + 1):
        if not ends_paragraph[end_row - 1] and offsets[end_row] - offsets[first_row] < LONGEST_PASSAGE:
            continue
        first_lemma = size
        text_hash = np.uint64(0)
        last_seen[NO_LEMMA] = end_row
        for token in tokens[offsets[first_row] : offsets[end_row]]:
            text_hash += hashes[np.uint32(token)]
            lemma = lemma_of_token[np.uint32(token)]
            lemmas[size] = lemma  # Writing always, and moving on only sometimes, needs no branch.
            size += last_seen[lemma] != end_row
            last_seen[lemma] = end_row
        draws[passages] = mix(text_hash, np.uint64(0))
        sizes[passages] = size - first_lemma
        is_taken = draws[passages] <= rate * 2.0**64
        for row in range(first_row, end_row):
            is_sampled[row] = is_taken
        first_row = end_row
        if is_taken:
            passages += 1
        else:
            size = first_lemma
    return draws[:passages], sizes[:passages], lemmas[:size], is_sampled


class PassageIndex(NamedTuple):
    """The passages of each lemma, and the lemmas of each passage, as compressed rows."""

    lemma_offsets: Array
    passages: Array
    passage_offsets: Array
    lemmas: Array

    @staticmethod
    def of(samples: Sequence[Passages], words: int) -> "PassageIndex":
        """Number the passages in the order of their draws, so that a lemma's first few are a fair sample."""
        nothing = Passages(np.zeros(0, np.uint64), np.zeros(0, np.int32), np.zeros(0, np.uint16))
        draws, sizes, lemmas = map(np.concatenate, zip(nothing, *samples, strict=True))
        offsets = np.append(0, sizes).cumsum(dtype=np.int32)
        by_passage = sparse.csr_array((np.ones(len(lemmas), bool), lemmas, offsets), (len(sizes), words))
        by_passage = by_passage[np.argsort(draws)]
        by_lemma = by_passage.tocsc()
        return PassageIndex(by_lemma.indptr, by_lemma.indices, by_passage.indptr, by_passage.indices.astype(np.uint16))

    @property
    def chance(self) -> float:
        """The number of passages that two lemmas would share by chance, if each were in one: Σ size² / (Σ size)²."""
        sizes = np.diff(self.passage_offsets).astype(np.int64)
        return int(sizes @ sizes) / max(int(sizes.sum()), 1) ** 2

    def count_passages(self, lemmas: Array) -> Array:
        """Give the number of passages that have each lemma."""
        return self.lemma_offsets.take(lemmas + 1, mode="clip") - self.lemma_offsets.take(lemmas, mode="clip")

    def count_shared(self, lemmas: Array, others: Array) -> Array:
        """Count how many of each lemma's first PASSAGES_READ have the other. Equal `lemmas` should come together."""
        return _count_shared(self, lemmas, others)


@kernel
def _count_shared(index: PassageIndex, lemmas: Array, others: Array) -> Array:
    indexed = len(index.lemma_offsets) - 1
    shared = np.zeros(len(lemmas), np.int32)
    meetings = np.zeros(indexed, np.uint16)  # of the present lemma, with each other one
    for pair in range(len(lemmas)):
        lemma = lemmas[pair]
        if lemma >= indexed:
            continue
        if pair == 0 or lemma != lemmas[pair - 1]:
            meetings[:] = 0
            passages = index.passages[index.lemma_offsets[lemma] : index.lemma_offsets[lemma + 1]][:PASSAGES_READ]
            for place, passage in enumerate(passages):
                prefetch(
                    index.lemmas, index.passage_offsets[passages[min(place + PREFETCH_DISTANCE, len(passages) - 1)]]
                )
                start = np.uint64(index.passage_offsets[passage])
                for at in range(start, np.uint64(index.passage_offsets[passage + 1])):
                    meetings[index.lemmas[at]] += 1
        if others[pair] < indexed:
            shared[pair] = meetings[others[pair]]
    return shared
