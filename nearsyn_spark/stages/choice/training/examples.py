"""Finding the occurrences of the sets' members in a segment of the corpus, and sampling them by their content."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from nearsyn_spark.corpus.segment import END_ID, Segment
from nearsyn_spark.numeric.arrays import Array, dictionary_column, positions_in
from nearsyn_spark.numeric.hashing import hash_words
from nearsyn_spark.stages.choice import features
from nearsyn_spark.stages.choice.context import MARKER_IDS, RARE_WORD, REACH, contexts_at
from nearsyn_spark.stages.choice.training.sampling import draw_by_content
from nearsyn_spark.stages.counts.phrases import Phrases

BATCH = 1 << 17  # occurrences, whose contexts take 16 MB
COUNTED_TEMPLATES = features.PAIRS + features.FOURGRAMS
LAST_SPAN_BIT = 62  # `spans` is a positive int64.


class Occurrences(NamedTuple):
    """Each is a member, the row of the segment that it stands in, and its tokens there."""

    members: Array
    rows: Array
    starts: Array
    ends: Array

    def select(self, places: Array | slice) -> "Occurrences":
        return Occurrences(*(column[places] for column in self))

    def batches(self) -> Iterator["Occurrences"]:
        for start in range(0, len(self.rows), BATCH):
            yield self.select(slice(start, start + BATCH))


class Members:
    """The words and phrases that examples are wanted for.

    N-grams of several orders hold the same text. `spans` has bit n set if a segment is the one from which runs of
    n tokens are counted.
    """

    def __init__(self, words: Sequence[str]) -> None:
        self.words = pa.array(words, pa.string())
        self._phrases = Phrases([word for word in words if " " in word])

    def find(self, segment: Segment) -> Occurrences:
        member_of_token = segment.ids_in(self.words).take(segment.tokens)
        word_starts = np.flatnonzero(member_of_token >= 0)
        phrase_starts, phrase_lengths, phrases = self._phrases.find(segment).T
        member_of_phrase = positions_in(self._phrases.phrases, self.words)
        members = np.concatenate([member_of_token[word_starts], member_of_phrase[phrases]])
        starts = np.concatenate([word_starts, phrase_starts])
        ends = np.concatenate([word_starts + 1, phrase_starts + phrase_lengths])
        row_of_token = np.repeat(np.arange(len(segment.lengths), dtype=np.int32), segment.lengths)
        return Occurrences(members, row_of_token[starts], starts, ends)

    def counts(self, segment: Segment, spans: int) -> Array:
        """Return how often each member occurs."""
        occurrences = self.find(segment)
        counted = occurrences.select(_are_counted_here(segment, spans, occurrences))
        counts = np.zeros(len(self.words), np.int64)
        np.add.at(counts, counted.members, segment.weights[counted.rows])
        return counts

    def examples(self, segment: Segment, vocabulary: pa.Array, rates: Array, seed: int) -> Iterator[pa.Table]:
        """Yield rows of `examples`. A row seen n times is kept with chance n · rate, and weighs what it stands for."""
        occurrences = self.find(segment)
        word_hashes = hash_words(segment.words)
        draws = draw_by_content(
            segment.tokens, segment.offsets, word_hashes, occurrences.rows, occurrences.starts, seed
        )
        kept = np.flatnonzero(draws < segment.weights[occurrences.rows] * rates[occurrences.members])
        by_member = kept[np.argsort(occurrences.members[kept], kind="stable")]
        tokens = _to_vocabulary_ids(segment, vocabulary)
        for batch in occurrences.select(by_member).batches():
            counts = segment.weights[batch.rows]
            contexts = _read_contexts(segment, tokens, batch)
            yield pa.table(
                {
                    "word": dictionary_column(batch.members, self.words).dictionary_decode(),
                    "context": pa.FixedSizeListArray.from_arrays(contexts.ravel(), 2 * REACH),
                    "order": np.full(len(counts), segment.order, np.int32),
                    "count": counts,
                    "weight": np.maximum(counts, 1 / rates[batch.members]),
                }
            )

    def features(self, segment: Segment, spans: int, vocabulary: pa.Array) -> Iterator[pa.Table]:
        """Yield every pair and 4-gram that holds a member, each occurrence of it once."""
        tokens = _to_vocabulary_ids(segment, vocabulary)
        for batch in self.find(segment).batches():
            keys_by_template = features.template_keys(_read_contexts(segment, tokens, batch), COUNTED_TEMPLATES).T
            for keys, template in zip(keys_by_template, COUNTED_TEMPLATES, strict=True):
                starts = batch.starts + min(template[0].distance, 0)
                ends = batch.ends + max(template[-1].distance, 0)
                keep = _are_counted_here(segment, spans, batch._replace(starts=starts, ends=ends))
                keep &= keys != features.ABSENT
                counts = segment.weights[batch.rows[keep]]
                yield pa.table({"member": batch.members[keep], "feature": keys[keep], "count": counts})


def _are_counted_here(segment: Segment, spans: int, occurrences: Occurrences) -> Array:
    """Tell which runs of tokens this segment counts, by the rule of counts/pairs.py.

    Overlapping n-grams hold a run several times. It is counted where it opens its row, or where the row ends its
    sentence, so that no later row opens with it.
    """
    _, rows, starts, ends = occurrences
    row_ends_sentence = segment.tokens[segment.offsets[1:] - 1] == END_ID
    opens_row = starts == segment.offsets[rows]
    has_counted_length = (spans >> np.minimum(ends - starts, LAST_SPAN_BIT)) & 1 == 1
    return (row_ends_sentence[rows] | opens_row) & has_counted_length


def _to_vocabulary_ids(segment: Segment, vocabulary: pa.Array) -> Array:
    """Return the segment's tokens as contexts hold them. A segment's first words are the markers."""
    ids = segment.ids_in(vocabulary)
    ids[ids < 0] = RARE_WORD
    ids[: len(MARKER_IDS)] = list(MARKER_IDS.values())
    return ids.take(segment.tokens)


def _read_contexts(segment: Segment, tokens: Array, occurrences: Occurrences) -> Array:
    _, rows, starts, ends = occurrences
    return contexts_at(tokens, starts, ends, segment.offsets[rows], segment.offsets[rows + 1])


def contexts_of(rows: pa.Table) -> Array:
    """Return the contexts in rows of `examples`."""
    return rows["context"].combine_chunks().flatten().to_numpy().reshape(-1, 2 * REACH)
