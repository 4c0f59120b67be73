"""Finding the occurrences of synset members in a segment, and sampling them by content."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from nearsyn_spark.corpus.segment import END_ID, Segment
from nearsyn_spark.numeric.arrays import Array, columns, dictionary_column, positions_in, run_starts
from nearsyn_spark.numeric.hashing import hash_rows, hash_words, mix
from nearsyn_spark.numeric.jit import kernel
from nearsyn_spark.stages.choice import features
from nearsyn_spark.stages.choice.context import MARKER_IDS, RARE_WORD, REACH, column, contexts_at
from nearsyn_spark.stages.choice.stitching import stitched
from nearsyn_spark.stages.counts.phrases import Phrases

BATCH = 1 << 17
COUNTED_TEMPLATES = features.PAIRS + features.FOURGRAMS


class Occurrences(NamedTuple):
    members: Array
    rows: Array
    starts: Array
    ends: Array

    def batches(self) -> Iterator["Occurrences"]:
        return (Occurrences(*(own[at : at + BATCH] for own in self)) for at in range(0, len(self.rows), BATCH))


class Members:
    """The words and phrases that examples are wanted for."""

    def __init__(self, words: Sequence[str]) -> None:
        self.words = pa.array(words, pa.string())
        self._phrases = Phrases([word for word in words if " " in word])

    def find(self, segment: Segment) -> Occurrences:
        member = segment.ids_in(self.words).take(segment.tokens)
        singles = np.flatnonzero(member >= 0)
        starts, lengths, phrases = self._phrases.find(segment).T
        members = np.concatenate([member[singles], positions_in(self._phrases.phrases, self.words)[phrases]])
        ends, starts = np.concatenate([singles + 1, starts + lengths]), np.concatenate([singles, starts])
        row_of_token = np.repeat(np.arange(len(segment.lengths), dtype=np.int32), segment.lengths)
        return Occurrences(members, row_of_token[starts], starts, ends)

    def counts(self, segment: Segment, spans: int) -> Array:
        found, counts = self.find(segment), np.zeros(len(self.words), np.int64)
        own = _counted_here(segment, spans, found.rows, found.starts, found.ends)
        np.add.at(counts, found.members[own], segment.weights[found.rows[own]])
        return counts

    def examples(self, segment: Segment, vocabulary: pa.Array, rates: Array, seed: int) -> Iterator[pa.Table]:
        """A row of weight w is kept with chance w · rate, and then weighs what it stands for."""
        found, tokens = self.find(segment), _vocabulary_ids(segment, vocabulary)
        draws = _draws(segment.tokens, segment.offsets, hash_words(segment.words), found.rows, found.starts, seed)
        keep = np.flatnonzero(draws < segment.weights[found.rows] * rates[found.members])
        keep = keep[np.argsort(found.members[keep], kind="stable")]
        for batch in Occurrences(*(own[keep] for own in found)).batches():
            counts, contexts = segment.weights[batch.rows], _contexts(segment, tokens, batch)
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
        """Every pair and 4-gram that holds a member, each occurrence once."""
        tokens = _vocabulary_ids(segment, vocabulary)
        for batch in self.find(segment).batches():
            keys = features.template_keys(_contexts(segment, tokens, batch), COUNTED_TEMPLATES)
            for own, template in zip(keys.T, COUNTED_TEMPLATES, strict=True):
                reach = min(template[0][0], 0), max(template[-1][0], 0)
                here = _counted_here(segment, spans, batch.rows, batch.starts + reach[0], batch.ends + reach[1])
                here &= own != features.ABSENT
                yield pa.table(
                    {"member": batch.members[here], "feature": own[here], "count": segment.weights[batch.rows[here]]}
                )


def _counted_here(segment: Segment, spans: int, rows: Array, starts: Array, ends: Array) -> Array:
    """Whether these rows are the ones that count `tokens[start:end]`, by the rule of counts/pairs.py."""
    offsets = segment.offsets
    ends_sentence = segment.tokens[offsets[1:] - 1] == END_ID
    return (ends_sentence[rows] | (starts == offsets[rows])) & (spans >> np.minimum(ends - starts, 62) & 1 == 1)


def _vocabulary_ids(segment: Segment, vocabulary: pa.Array) -> Array:
    ids = segment.ids_in(vocabulary)
    ids[ids < 0], ids[: len(MARKER_IDS)] = RARE_WORD, list(MARKER_IDS.values())
    return ids.take(segment.tokens)


def _contexts(segment: Segment, tokens: Array, found: Occurrences) -> Array:
    return contexts_at(tokens, found.starts, found.ends, segment.offsets[found.rows], segment.offsets[found.rows + 1])


@kernel
def _draws(tokens: Array, offsets: Array, hashes: Array, rows: Array, starts: Array, seed: int) -> Array:
    """A number in [0, 1) for each occurrence, from the words around it alone."""
    draws = np.empty(len(rows))
    for index in range(len(rows)):
        row, start = rows[index], starts[index]
        first = max(offsets[row], start - 6)
        state = np.uint64(start - first)
        for at in range(first, min(offsets[row + 1], start + 7)):
            state = state * np.uint64(0x9E3779B97F4A7C15) + hashes[tokens[at]]
        draws[index] = (mix(state, np.uint64(seed)) >> np.uint64(11)) / 2.0**53
    return draws


def contexts_of(rows: pa.Table) -> Array:
    return rows["context"].combine_chunks().flatten().to_numpy().reshape(-1, 2 * REACH)


class WordExamples(NamedTuple):
    """In the order of their hashes, which is as good as random."""

    contexts: Array
    counts: Array
    weights: Array
    lots: Array

    def sampled(self, limit: int) -> "WordExamples":
        """About `limit` of them at most, the heavier the likelier, with the same total weight."""
        if len(self.weights) <= limit:
            return self
        least = self.weights.sum() / limit
        keep = (np.arange(len(self.weights)) + 0.5) / len(self.weights) < self.weights / least
        weights = np.maximum(self.weights[keep], least)
        weights *= self.weights.sum() / weights.sum()
        return WordExamples(self.contexts[keep], self.counts[keep], weights, self.lots[keep])


def gathered_examples(rows: pa.Table, total: int, limit: int, seed: int) -> WordExamples:
    """One word's distinct examples, in an order that does not depend on how they arrived. Their weights add up
    to the word's `total` count, which keeps the priors right."""
    contexts = contexts_of(rows)
    orders, counts, weights = columns(rows, "order", "count", "weight")
    parts = [_merged(contexts[orders == 0], counts[orders == 0], weights[orders == 0], seed)]
    for order in np.unique(orders[orders > 0]):
        own = orders == order
        ngrams, _, loads = _merged(contexts[own], counts[own], weights[own], seed)
        chains, loads = stitched(ngrams, np.rint(loads))
        parts.append((chains, loads * (counts[own].sum() / weights[own].sum()), loads))
    contexts, counts, weights = map(np.concatenate, zip(*parts, strict=True))
    if len(parts) > 1:
        contexts, counts, weights = _merged(contexts, counts, weights, seed)
    lots = hash_rows(contexts[:, column(-4) : column(4) + 1], seed + 1) / 2.0**64
    return WordExamples(contexts, counts, weights * (total / max(weights.sum(), 1e-300)), lots).sampled(limit)


def _merged(contexts: Array, counts: Array, weights: Array, seed: int) -> tuple[Array, Array, Array]:
    hashes = hash_rows(contexts, seed)
    order = np.lexsort((weights, hashes))
    starts = run_starts(hashes[order])
    return (
        contexts[order[starts]],
        np.add.reduceat(counts[order], starts).astype(float),
        np.add.reduceat(weights[order], starts),
    )
