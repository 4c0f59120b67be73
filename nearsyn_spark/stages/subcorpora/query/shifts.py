"""The words whose neighbours differ most between two subcorpora, or between two releases.

    shift = the lesser of its two mutualities · (1 − overlap) ^ OVERLAP_POWER

A word's overlap is the cosine between its two neighbourhoods: its neighbours, and theirs. Rare and vague words have
little overlap by chance alone, but their neighbours do not list them back. A word's mutuality is the share that do.
"""

import numpy as np
import pyarrow as pa
from scipy import sparse

from nearsyn_spark.errors import UsageError
from nearsyn_spark.numeric.arrays import Array, positions_in
from nearsyn_spark.stages.query import ReleaseTables
from nearsyn_spark.stages.results import Record, Results

RANK_OFFSET = 10  # A neighbour weighs in proportion to 1 / (RANK_OFFSET + its rank).
DEEPEST_RANK = 50
# Chosen by reading the lists for two fields' texts and for two centuries. With less, mutuality alone decides.
OVERLAP_POWER = 4
WORDS_AT_A_TIME = 2000
NEIGHBOURS_SHOWN = 5
DECIMALS = 6


class Shift(Record, frozen=True):
    word: str
    shift: float
    overlap: float
    count: int
    other_count: int
    neighbours: list[str]  # the nearest that it does not have on the other side
    other_neighbours: list[str]


def find_shifts(first: ReleaseTables, second: ReleaseTables, top: int | None, min_count: int) -> Results[Shift]:
    """Rank the words that are seen `min_count` times, and have neighbours, on both sides."""
    words = list(dict.fromkeys([*first.words, *second.words]))
    first_lists = _weigh_lists(first, words)
    second_lists = _weigh_lists(second, words)
    have_lists = np.flatnonzero((first_lists.sum(axis=1) > 0) & (second_lists.sum(axis=1) > 0))
    are_frequent = [min(first.count_of(words[id]), second.count_of(words[id])) >= min_count for id in have_lists]
    ids = have_lists[np.array(are_frequent, bool)]
    if not len(ids):
        raise UsageError(f"no word has neighbours and is seen {min_count} times on both sides: lower the least count")
    batches = np.split(ids, range(WORDS_AT_A_TIME, len(ids), WORDS_AT_A_TIME))
    overlaps = np.concatenate([_measure_overlap(first_lists, second_lists, batch) for batch in batches])
    mutualities = np.minimum(_measure_mutuality(first_lists), _measure_mutuality(second_lists))[ids]
    shifts = (mutualities * (1 - overlaps) ** OVERLAP_POWER).round(DECIMALS)

    def describe(place: int) -> Shift:
        word = words[ids[place]]
        first_nearest = [words[id] for id in _list_nearest(first_lists, ids[place])]
        second_nearest = [words[id] for id in _list_nearest(second_lists, ids[place])]
        return Shift(
            word=word,
            shift=float(shifts[place]),
            overlap=round(float(overlaps[place]), DECIMALS),
            count=first.count_of(word),
            other_count=second.count_of(word),
            neighbours=[other for other in first_nearest if other not in second_nearest][:NEIGHBOURS_SHOWN],
            other_neighbours=[other for other in second_nearest if other not in first_nearest][:NEIGHBOURS_SHOWN],
        )

    return Results(Shift, map(describe, np.argsort(-shifts, kind="stable")[:top].tolist()), total=len(ids))


def _weigh_lists(tables: ReleaseTables, words: list[str]) -> sparse.csr_array:
    """Return a row for each word, with weights for its neighbours that add up to 1."""
    rows = tables.read("thesaurus", "word", "neighbour", "rank")
    rows = rows.filter(rows["rank"].to_numpy() <= DEEPEST_RANK)
    known = pa.array(words, pa.string())
    word = positions_in(rows["word"], known)
    weights = 1 / (RANK_OFFSET + rows["rank"].to_numpy())
    weights /= np.bincount(word, weights)[word]
    return sparse.csr_array((weights, (word, positions_in(rows["neighbour"], known))), (len(words), len(words)))


def _measure_overlap(first_lists: sparse.csr_array, second_lists: sparse.csr_array, ids: Array) -> Array:
    first, second = (lists[ids] + lists[ids] @ lists for lists in (first_lists, second_lists))
    return (first * second).sum(axis=1) / np.sqrt(first.power(2).sum(axis=1) * second.power(2).sum(axis=1))


def _measure_mutuality(lists: sparse.csr_array) -> Array:
    return (lists * (lists.T > 0)).sum(axis=1)


def _list_nearest(lists: sparse.csr_array, id: int) -> Array:
    row = slice(lists.indptr[id], lists.indptr[id + 1])
    return lists.indices[row][np.argsort(-lists.data[row])]
