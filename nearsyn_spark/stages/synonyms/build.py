"""The `synonyms` table, from which search exports are made. Only what concerns near pairs comes to the driver."""

from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa

from nearsyn_spark.language.languages import ENGLISH, Patterns
from nearsyn_spark.numeric.arrays import Array, columns
from nearsyn_spark.settings.sections import Context
from nearsyn_spark.spark.sums import Amounts, Total
from nearsyn_spark.stages.counts.build.supply import Supply
from nearsyn_spark.stages.counts.tables import Cooccurrence, Vocabulary
from nearsyn_spark.stages.nodes import Option, derived, switch, table, value
from nearsyn_spark.stages.similarity import rerank
from nearsyn_spark.stages.similarity.lexicon import Lexicon
from nearsyn_spark.stages.similarity.pair_counts import count_in_either_order
from nearsyn_spark.stages.synonyms import classifier, features
from nearsyn_spark.stages.synonyms.features import DEPTH, MOST_WORDS, Pairs
from nearsyn_spark.stages.tables import BuiltTable
from nearsyn_spark.store import layouts

LISTING_DISTANCE = 2  # Words that are listed together have a comma or a conjunction between them.


@switch
def listing_pairs(supply: Supply, context: Context, window: int, window_pairs: Option) -> Option | None:
    """Pairs up to LISTING_DISTANCE apart, if the corpus shows them."""
    if context != "dependency" and window >= LISTING_DISTANCE:
        return window_pairs
    if supply.reach >= LISTING_DISTANCE and not supply.has_fragments:
        return window_pairs.given(window=LISTING_DISTANCE)
    return None


@derived
def near_pairs(
    candidates: BuiltTable,
    vocabulary: Vocabulary,
    lexicon: Lexicon,
    listing_pairs: Cooccurrence | None,
    patterns: BuiltTable,
    word_patterns: Patterns,
    language: str,
) -> Pairs:
    """The pairs that are worth judging, with all the evidence on them."""
    words = vocabulary.words.to_pylist()
    lists = candidates.scan().map(_top_of_lists).to_table(layouts.CANDIDATES.schema)
    ids, hubness = rerank.measure_hubness(lists.sort_by("word_id"))
    known = lexicon._replace(hubness=np.bincount(ids, hubness, len(words)))
    pairs = features.find_near_pairs(lists, words, known, language)
    at_distances = _count_together(listing_pairs, pairs, [["1"], ["2"]])
    in_patterns = _count_together(patterns, pairs, [word_patterns.gloss, word_patterns.opposite])
    pairs = features.add_usage(pairs, np.vstack([at_distances, in_patterns]), known.counts)
    return features.add_dictionary(pairs, words, known, language)


@value
def has_substitutes(context: Context) -> bool:
    """Words that share documents are on one topic, but are no substitutes."""
    return context != "document"


@table(layouts.SYNONYMS, when=has_substitutes)
def synonyms(near_pairs: Pairs, vocabulary: Vocabulary, listing_pairs: Cooccurrence | None, language: str) -> pa.Table:
    is_proven = listing_pairs is not None and language == ENGLISH
    return classifier.judge_pairs(near_pairs, vocabulary.words, is_proven)


def _top_of_lists(rows: pa.Table) -> pa.Table:
    word, rank, similarity = columns(rows, "word_id", "rank", "similarity")
    return rows.filter((word < MOST_WORDS) & (rank <= DEPTH) & (similarity > 0))


def _count_together(counts: BuiltTable | None, pairs: Pairs, relation_groups: Sequence[Sequence[str]]) -> Array:
    """For each group of relations, each pair's count in either order."""
    if counts is None:
        return np.zeros((len(relation_groups), len(pairs.first)))
    rows = counts.scan()
    ids = rows.cluster.broadcast((pairs.first, pairs.second))

    def count(batches: Iterable[pa.Table]) -> list[list[Amounts]]:
        by_group = count_in_either_order(batches, *ids.value, relation_groups)
        return [[Amounts(np.arange(len(sums)), sums) for sums in by_group]]

    return np.array(rows.pipe(count).reduce(*(Total(len(pairs.first), np.int64) for _ in relation_groups)))
