"""Counting one word's contexts in the text, for the spans and relations that the refresh did not count."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearsyn_spark.numeric.arrays import Array, positions_in, rebatch
from nearsyn_spark.stages.concordance.query.concordance import Concordance, list_terms
from nearsyn_spark.stages.concordance.query.search import Query, Search
from nearsyn_spark.stages.concordance.query.text import DICTIONARIES_CACHED, TextSegment
from nearsyn_spark.stages.concordance.query.units import AS_DEPENDENT, Neighbourhood

CONTEXTS = pa.schema({"context_id": pa.int64(), "relation": pa.string(), "count": pa.int64()})
ROWS_SUMMED_AT_ONCE = 1 << 21
# The units that stand in some relation to the word, and the name of each one's relation.
Links = tuple[Array, pa.Array]


def count_contexts(concordance: Concordance, word: str, distances: Sequence[int]) -> pa.Table:
    """Count the vocabulary's words at these distances from a word or, with no distances, on its arcs."""
    vocabulary = pa.array(concordance.tables.words, pa.string())
    phrase_ids = positions_in(pa.array(map(" ".join, concordance.phrases), pa.string()), vocabulary)

    @lru_cache(DICTIONARIES_CACHED)
    def number_forms(segment: TextSegment) -> Array:
        return positions_in(segment.words, vocabulary)[segment.word_of_form]

    def count_in(near: Neighbourhood) -> pa.Table:
        units = near.units
        ids = number_forms(near.segment)[near.passage.forms[units.bounds[:-1]]]
        ids[units.of_token[units.phrases.starts]] = phrase_ids[units.phrases.terms]
        linked, relations = zip(*(_link_distances(near, distances) if distances else _link_arcs(near)), strict=True)
        others = np.concatenate(linked)
        counts = near.passage.weights[near.passage.find_rows(units.bounds[others])]
        return pa.table([ids[others], pa.concat_arrays(relations), counts], schema=CONTEXTS).filter(ids[others] >= 0)

    concordance.text.check_reach(distances)
    search = Search(concordance.text, [Query(list_terms(word.split(" ")))], concordance.phrases)
    totals = CONTEXTS.empty_table()
    for rows in rebatch(map(count_in, search.find_neighbourhoods()), ROWS_SUMMED_AT_ONCE):
        sums = pa.concat_tables([totals, rows]).group_by(["context_id", "relation"], use_threads=False)
        totals = sums.aggregate([("count", "sum")]).rename_columns({"count_sum": "count"}).select(CONTEXTS.names)
    return totals.sort_by([("context_id", "ascending"), ("relation", "ascending")])


def _link_distances(near: Neighbourhood, distances: Sequence[int]) -> Iterator[Links]:
    bounds = near.units.bounds
    for distance in distances:
        others = near.units.step(near.terms, distance)
        is_inside = (others >= 0) & (others < len(bounds) - 1)
        terms = near.terms.take(is_inside)
        others = others[is_inside]
        starts = np.minimum(terms.starts, bounds[others])
        ends = np.maximum(terms.ends, bounds[others + 1])
        counted = others[near.units.are_counted(starts, ends)]
        yield counted, pa.repeat(f"{distance:+}", len(counted))


def _link_arcs(near: Neighbourhood) -> Iterator[Links]:
    heads, dependents, labels = near.units.arcs
    is_word = np.zeros(len(near.units.bounds), bool)
    is_word[near.units.of_token[near.terms.starts]] = True
    for from_units, to_units, ending in ((heads, dependents, ""), (dependents, heads, AS_DEPENDENT)):
        arcs = np.flatnonzero(is_word[from_units])
        yield to_units[arcs], pc.binary_join_element_wise(near.segment.words.take(labels[arcs]), ending, "")
