"""Putting one word's examples, from all over the corpus, into an order that does not depend on how they arrived."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from nearsyn_spark.numeric.arrays import Array, columns, run_starts
from nearsyn_spark.numeric.hashing import hash_rows
from nearsyn_spark.stages.choice.context import within
from nearsyn_spark.stages.choice.scoring import TINY
from nearsyn_spark.stages.choice.training.examples import contexts_of
from nearsyn_spark.stages.choice.training.stitching import stitch

RUNNING_TEXT = 0  # the `order` of an example that came from no n-gram
SPLIT_REACH = 4  # Examples that agree within this many places of the gap are repeats, and are never split up.


class WordExamples(NamedTuple):
    """One word's distinct examples. They are in the order of their hashes, which is as good as random."""

    contexts: Array
    counts: Array  # how often each was seen
    weights: Array  # how many occurrences each stands for, those not sampled included
    split_keys: Array  # a number in [0, 1) from the nearest words, which decides whether it is held out

    def sample(self, limit: int) -> "WordExamples":
        """Keep at most about `limit` of them, the heavier the likelier, with the same total weight."""
        size = len(self.weights)
        if size <= limit:
            return self
        least_weight = self.weights.sum() / limit
        draws = (np.arange(size) + 0.5) / size
        keep = draws < self.weights / least_weight
        weights = np.maximum(self.weights[keep], least_weight)
        weights *= self.weights.sum() / weights.sum()
        return WordExamples(self.contexts[keep], self.counts[keep], weights, self.split_keys[keep])


def gather_examples(rows: pa.Table, word_count: int, limit: int, seed: int) -> WordExamples:
    """Gather one word's rows of `examples`. The weights add up to its count, which keeps the priors right."""
    contexts = contexts_of(rows)
    orders, counts, weights = columns(rows, "order", "count", "weight")
    is_text = orders == RUNNING_TEXT
    parts = [_merge_repeats(contexts[is_text], counts[is_text], weights[is_text], seed)]
    for order in np.unique(orders[~is_text]):
        of_order = orders == order
        parts.append(_stitch_ngrams(contexts[of_order], counts[of_order], weights[of_order], seed))
    contexts, counts, weights = map(np.concatenate, zip(*parts, strict=True))
    if len(parts) > 1:
        contexts, counts, weights = _merge_repeats(contexts, counts, weights, seed)
    weights = weights * (word_count / max(weights.sum(), TINY))
    split_keys = hash_rows(within(contexts, SPLIT_REACH), seed + 1) / 2.0**64
    return WordExamples(contexts, counts, weights, split_keys).sample(limit)


def _stitch_ngrams(contexts: Array, counts: Array, weights: Array, seed: int) -> tuple[Array, Array, Array]:
    """Return the contexts, counts and weights of the occurrences that n-grams of one order came from."""
    ngrams, _, ngram_weights = _merge_repeats(contexts, counts, weights, seed)
    chains, chain_weights = stitch(ngrams, np.rint(ngram_weights))
    sampled_fraction = counts.sum() / weights.sum()
    return chains, chain_weights * sampled_fraction, chain_weights


def _merge_repeats(contexts: Array, counts: Array, weights: Array, seed: int) -> tuple[Array, Array, Array]:
    """Return the distinct contexts in the order of their hashes, with the sums of their counts and weights."""
    hashes = hash_rows(contexts, seed)
    order = np.lexsort((weights, hashes))  # By weight too, so that the sums are always taken in one order.
    starts = run_starts(hashes[order])
    summed_counts = np.add.reduceat(counts[order], starts).astype(float)
    summed_weights = np.add.reduceat(weights[order], starts)
    return contexts[order[starts]], summed_counts, summed_weights
