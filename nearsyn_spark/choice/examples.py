"""Finding the occurrences of synset members in a segment, and sampling them by content."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from nearsyn_spark.arrays import Array, named, positions_in
from nearsyn_spark.choice.context import MARKER_IDS, NOTHING, RARE_WORD, REACH
from nearsyn_spark.corpus.hashing import hash_words, mix
from nearsyn_spark.corpus.segment import Segment
from nearsyn_spark.counts.phrases import Phrases
from nearsyn_spark.engine.jit import kernel


class Members:
    """The words and phrases that examples are wanted for."""

    def __init__(self, words: Sequence[str]) -> None:
        self.words = pa.array(words, pa.string())
        self._phrases = Phrases([word for word in words if " " in word])

    def find(self, segment: Segment) -> tuple[Array, Array, Array, Array]:
        """Each occurrence's member, row, first token and end."""
        member = segment.ids_in(self.words).take(segment.tokens)
        singles = np.flatnonzero(member >= 0)
        starts, lengths, phrases = self._phrases.find(segment).T
        members = np.concatenate([member[singles], positions_in(self._phrases.phrases, self.words)[phrases]])
        ends, starts = np.concatenate([singles + 1, starts + lengths]), np.concatenate([singles, starts])
        return members, np.searchsorted(segment.offsets, starts, "right") - 1, starts, ends

    def counts(self, segment: Segment) -> Array:
        members, rows, _, _ = self.find(segment)
        counts = np.zeros(len(self.words), np.int64)
        np.add.at(counts, members, segment.weights[rows])
        return counts

    def examples(self, segment: Segment, vocabulary: pa.Array, rates: Array, seed: int) -> pa.Table:
        """A row of weight w is kept with chance w · rate, and then weighs what it stands for."""
        members, rows, starts, ends = self.find(segment)
        hashes, offsets = hash_words(segment.words), segment.offsets
        weights, rate = segment.weights[rows], rates[members]
        keep = _draws(segment.tokens, offsets, hashes, rows, starts, seed) < weights * rate
        ids = segment.ids_in(vocabulary)
        ids[ids < 0], ids[: len(MARKER_IDS)] = RARE_WORD, MARKER_IDS
        contexts = _contexts(segment.tokens, offsets, ids, rows[keep], starts[keep], ends[keep])
        return pa.table(
            {
                "word": named(members[keep], self.words).dictionary_decode(),
                "context": pa.FixedSizeListArray.from_arrays(contexts.ravel(), 2 * REACH),
                "weight": np.maximum(weights[keep], 1 / rate[keep]),
            }
        )


@kernel
def _draws(tokens: Array, offsets: Array, hashes: Array, rows: Array, starts: Array, seed: int) -> Array:
    """A number in [0, 1) for each occurrence, from the words around it alone."""
    draws = np.empty(len(rows))
    for index, (row, start) in enumerate(zip(rows, starts)):  # noqa: B905
        first = max(offsets[row], start - 8)
        state = mix(np.uint64(seed), np.uint64(start - first))
        for at in range(first, min(offsets[row + 1], start + 9)):
            state = mix(state, hashes[tokens[at]])
        draws[index] = (state >> np.uint64(11)) / 2.0**53
    return draws


@kernel
def _contexts(tokens: Array, offsets: Array, ids: Array, rows: Array, starts: Array, ends: Array) -> Array:
    contexts = np.full((len(rows), 2 * REACH), NOTHING, np.int32)
    for index, row in enumerate(rows):
        for step in range(min(REACH, starts[index] - offsets[row])):
            contexts[index, REACH - 1 - step] = ids[tokens[starts[index] - 1 - step]]
        for step in range(min(REACH, offsets[row + 1] - ends[index])):
            contexts[index, REACH + step] = ids[tokens[ends[index] + step]]
    return contexts
