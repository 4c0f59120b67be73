"""What the tops of the candidate lists say: which words are near each other, and how their lists compare.

Each function takes some words' whole lists, so workers can share the work.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from nearsyn_spark.numeric.arrays import Array, check_indexes, columns, run_starts
from nearsyn_spark.numeric.jit import kernel
from nearsyn_spark.stages.similarity.rerank import HUB_NEIGHBOURS, measure_hubness

DEPTH = 40  # Each word of a pair is among this many nearest words of the other,
NEAREST = 12  # and one of them is among this many.
TINY_SIMILARITY = 1e-9  # It stands in for 0 as a divisor.
NO_WORD = -1
NEVER_PAIRS = -2  # the form of a word that may have no synonyms

# The first word is the more frequent. `rank` is the second word's in the first one's list.
NEAR_PAIRS = pa.schema(
    {
        "first": pa.int32(),
        "second": pa.int32(),
        "similarity": pa.float64(),
        "rank": pa.int32(),
        "rank_back": pa.int32(),
        "shared_neighbours": pa.int32(),
    }
)


class ListSummaries(NamedTuple):
    """For each of some words, the top of its list and a few of its similarities."""

    ids: Array
    neighbours: Array  # a row of DEPTH ids, padded with NO_WORD
    hubness: Array
    nearest: Array  # the similarity of the first neighbour
    at_hub_rank: Array  # that of the neighbour of rank HUB_NEIGHBOURS

    @staticmethod
    def empty(ids: Array) -> "ListSummaries":
        neighbours = np.full((len(ids), DEPTH), NO_WORD, np.int32)
        return ListSummaries(ids, neighbours, *np.full((3, len(ids)), TINY_SIMILARITY))


def top_of_lists(candidates: pa.Table) -> pa.Table:
    rank, similarity = columns(candidates, "rank", "similarity")
    return candidates.filter((rank <= DEPTH) & (similarity > 0))


def summarise_lists(lists: pa.Table) -> ListSummaries:
    neighbours, ranks, similarities = columns(lists, "neighbour_id", "rank", "similarity")
    ids, hubness = measure_hubness(lists)
    rows = np.cumsum(ranks == 1) - 1
    summaries = ListSummaries.empty(ids)
    summaries.neighbours[rows, ranks - 1] = neighbours
    summaries.hubness[:] = np.maximum(hubness, TINY_SIMILARITY)
    summaries.nearest[:] = similarities[ranks == 1]
    summaries.at_hub_rank[rows[ranks == HUB_NEIGHBOURS]] = similarities[ranks == HUB_NEIGHBOURS]
    return summaries


def join_summaries(pieces: Iterable[ListSummaries], words: int) -> ListSummaries:
    """Return a summary for every word of the vocabulary, by its id."""
    whole = ListSummaries.empty(np.arange(words))
    for piece in pieces:
        for whole_array, piece_array in zip(whole, piece, strict=True):
            whole_array[piece.ids] = piece_array
    return whole


@kernel
def _find_ranks(neighbours: Array, listing: Array, listed: Array) -> Array:
    """Return the rank of each `listed` word in the list of its `listing` word, or 0 if it is not there."""
    ranks = np.zeros(len(listing), np.int32)
    for pair in range(len(listing)):
        rank = 0
        for place in range(DEPTH):  # With no branch, this compiles to vector instructions.
            rank += (place + 1) * (neighbours[listing[pair], place] == listed[pair])
        ranks[pair] = rank
    return ranks


@kernel
def _count_shared(neighbours: Array, first: Array, second: Array) -> Array:
    """Count the words that are in the lists of both words of each pair."""
    counts = np.zeros(len(first), np.int32)
    for pair in range(len(first)):
        count = 0
        for word in neighbours[first[pair]]:
            if word != NO_WORD:
                for place in range(DEPTH):
                    count += neighbours[second[pair], place] == word
        counts[pair] = count
    return counts


def find_mutual(lists: pa.Table, neighbours: Array, forms: Array) -> tuple[pa.Table, Array, Array]:
    """Return the NEAR_PAIRS that these lists begin; the lists' words; and how many of each one's neighbours list it.

    `neighbours` has the top of every word's list. Two words pair only if they have the same number in `forms`.
    """
    first, second, rank, similarity = columns(lists, "word_id", "neighbour_id", "rank", "similarity")
    check_indexes(first, len(neighbours))
    check_indexes(second, len(neighbours))
    rank_back = _find_ranks(neighbours, np.array(second), np.array(first))
    starts = run_starts(first)
    mutual_counts = np.add.reduceat(rank_back > 0, starts, dtype=np.int32)
    are_near = (rank_back > 0) & (np.minimum(rank, rank_back) <= NEAREST)
    kept = are_near & (first < second) & (forms[first] == forms[second]) & (forms[first] != NEVER_PAIRS)
    shared = _count_shared(neighbours, first[kept], second[kept])
    pairs = [first[kept], second[kept], similarity[kept], rank[kept], rank_back[kept], shared]
    return pa.table(pairs, schema=NEAR_PAIRS), first[starts], mutual_counts
