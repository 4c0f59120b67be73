"""The words whose neighbours differ most between two subcorpora, or between two releases.

A word's `overlap` is the cosine of its two lists of neighbours (after Gonen, Jawahar, Seddah and Goldberg 2020). Rare
and vague words have little overlap by chance alone, and so do their neighbours. So a word's `shift` is how far its
overlap falls short of theirs: it has moved, from among words that have stayed put to among others that have too.
"""

import numpy as np
import pyarrow as pa
from scipy import sparse

from nearsyn_spark.errors import UsageError
from nearsyn_spark.numeric.arrays import Array, positions_in
from nearsyn_spark.stages.query import ReleaseTables
from nearsyn_spark.stages.results import Record, Results
from nearsyn_spark.store import layouts

RANK_OFFSET = 10  # A neighbour weighs 1 / (RANK_OFFSET + its rank).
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
    frequent = [first.words[id] for id in np.flatnonzero(first.word_counts >= min_count).tolist()]
    words = [word for word in frequent if second.count_of(word) >= min_count and any(map(str.isalpha, word))]
    first_weights = _weigh_lists(first, words)
    second_weights = _weigh_lists(second, words)
    lengths = np.sqrt(first_weights.power(2).sum(axis=1) * second_weights.power(2).sum(axis=1))
    is_compared = lengths > 0
    if not is_compared.any():
        raise UsageError(f"no word has neighbours and is seen {min_count} times on both sides: lower the least count")
    overlaps = (first_weights * second_weights).sum(axis=1) / np.where(is_compared, lengths, 1)
    expected = np.minimum(_average(first_weights, overlaps), _average(second_weights, overlaps))
    shifts = (expected - overlaps).round(DECIMALS)
    ranked = np.flatnonzero(is_compared)[np.argsort(-shifts[is_compared], kind="stable")]
    best = ranked[:top].tolist()
    first_lists = _read_lists(first, [words[place] for place in best])
    second_lists = _read_lists(second, [words[place] for place in best])

    def describe(place: int) -> Shift:
        word = words[place]
        return Shift(
            word=word,
            shift=float(shifts[place]),
            overlap=round(float(overlaps[place]), DECIMALS),
            count=first.count_of(word),
            other_count=second.count_of(word),
            neighbours=_nearest_apart(first_lists[word], second_lists[word]),
            other_neighbours=_nearest_apart(second_lists[word], first_lists[word]),
        )

    return Results(Shift, map(describe, best), total=len(ranked))


def _weigh_lists(tables: ReleaseTables, words: list[str]) -> sparse.csr_array:
    """Return a row for each word's neighbours. Only these words count, as the other side may lack the rest."""
    rows = tables.rows_of_keys(layouts.THESAURUS, words, "word", "neighbour", "rank")
    known = pa.array(words, pa.string())
    word = positions_in(rows["word"], known)
    neighbour = positions_in(rows["neighbour"], known)
    weights = 1 / (RANK_OFFSET + rows["rank"].to_numpy())
    is_known = neighbour >= 0
    return sparse.csr_array((weights[is_known], (word[is_known], neighbour[is_known])), (len(words), len(words)))


def _average(weights: sparse.csr_array, overlaps: Array) -> Array:
    """Return the weighted mean of each word's neighbours' overlaps."""
    totals = weights.sum(axis=1)
    return weights @ overlaps / np.where(totals > 0, totals, 1)


def _read_lists(tables: ReleaseTables, words: list[str]) -> dict[str, list[str]]:
    lists: dict[str, list[str]] = {word: [] for word in words}
    for row in tables.rows_of_keys(layouts.THESAURUS, words, "word", "neighbour").to_pylist():
        lists[row["word"]].append(row["neighbour"])
    return lists


def _nearest_apart(neighbours: list[str], others: list[str]) -> list[str]:
    return [word for word in neighbours if word not in others][:NEIGHBOURS_SHOWN]
