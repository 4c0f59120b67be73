"""The `synonyms` table, from which search exports are made.

Workers find the near pairs and count them in the corpus. The driver judges them, a batch at a time.
"""

from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa

from nearsyn_spark.language.languages import ENGLISH, Patterns
from nearsyn_spark.numeric.arrays import Array, columns, whole_runs
from nearsyn_spark.settings.sections import Context
from nearsyn_spark.spark.flow import Flow, release_memory
from nearsyn_spark.spark.sums import Amounts, Total
from nearsyn_spark.stages.counts.build.supply import Supply
from nearsyn_spark.stages.counts.tables import Cooccurrence, Vocabulary
from nearsyn_spark.stages.nodes import Option, derived, switch, table, value
from nearsyn_spark.stages.similarity.lexicon import Lexicon
from nearsyn_spark.stages.similarity.pair_counts import count_in_either_order
from nearsyn_spark.stages.synonyms import classifier, features, near_lists
from nearsyn_spark.stages.synonyms.features import WAYS_TOGETHER, NearPairs
from nearsyn_spark.stages.tables import BuiltTable
from nearsyn_spark.store import layouts

LISTING_DISTANCE = 2  # Words that are listed together have a comma or a conjunction between them.


@switch
def listing_pairs(supply: Supply, context: Context, window: int, window_pairs: Option) -> Option | None:
    """Pick the counts of pairs up to LISTING_DISTANCE apart, if the corpus shows them."""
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
) -> NearPairs:
    """Find the pairs that are worth judging, with all the evidence on them."""
    words = vocabulary.words.to_pylist()
    tops = candidates.scan(keep_order=True).map(near_lists.top_of_lists)
    lists = tops.pipe(lambda batches: whole_runs(batches, "word_id"))
    summaries = near_lists.join_summaries(lists.map(near_lists.summarise_lists).collect(), len(words))
    release_memory()
    pairs, mutual_counts = _find_mutual(lists, summaries.neighbours, features.number_forms(words, lexicon, language))
    summaries = summaries._replace(neighbours=np.zeros(0))  # They are no longer needed, and are most of the memory.
    pairs = features.keep_distinct(pairs, lexicon)
    release_memory()
    at_distances = _count_together(listing_pairs, pairs, [["1"], ["2"]])
    in_patterns = _count_together(patterns, pairs, [word_patterns.gloss, word_patterns.opposite])
    for way, counts in zip(WAYS_TOGETHER, [*at_distances, *in_patterns], strict=True):
        pairs = pairs.append_column(way, pa.array(counts))
    release_memory()
    return NearPairs(pairs, summaries, mutual_counts, words, lexicon, language)


@value
def has_substitutes(context: Context) -> bool:
    """Words that share documents are on one topic, but are no substitutes."""
    return context != "document"


@table(layouts.SYNONYMS, when=has_substitutes)
def synonyms(
    near_pairs: NearPairs, vocabulary: Vocabulary, listing_pairs: Cooccurrence | None, language: str
) -> pa.Table:
    """Give each near pair its probability of being synonyms. The likeliest pair comes first."""
    is_like_training = listing_pairs is not None and language == ENGLISH
    counts = np.asarray(vocabulary.counts)
    batches = [classifier.judge_pairs(pairs, vocabulary.words, counts, is_like_training) for pairs in near_pairs]
    rows = pa.concat_tables([layouts.SYNONYMS.schema.empty_table(), *batches])
    return rows.sort_by([("probability", "descending"), ("word", "ascending"), ("synonym", "ascending")])


def _find_mutual(lists: Flow[pa.Table], neighbours: Array, forms: Array) -> tuple[pa.Table, Array]:
    """Return the near pairs, and for each word how many of its neighbours list it too."""
    shared = lists.cluster.broadcast((neighbours, forms))
    tables = [near_lists.NEAR_PAIRS.empty_table()]
    mutual_counts = np.zeros(len(forms), np.int32)
    for pairs, ids, counts in lists.map(lambda rows: near_lists.find_mutual(rows, *shared.value)).collect():
        tables.append(pairs)
        mutual_counts[ids] = counts
    return pa.concat_tables(tables), mutual_counts


def _count_together(
    counts: BuiltTable | None, pairs: pa.Table, relation_groups: Sequence[Sequence[str]]
) -> list[Array]:
    """Return, for each group of relations, each pair's count in either order."""
    if counts is None:
        return [np.zeros(len(pairs), np.int64) for _ in relation_groups]
    rows = counts.scan()
    ids = rows.cluster.broadcast(columns(pairs, "first", "second"))

    def count(batches: Iterable[pa.Table]) -> list[list[Amounts]]:
        first, second = ids.value
        by_group = count_in_either_order(batches, first, second, relation_groups)
        return [[Amounts(np.arange(len(sums)), sums) for sums in by_group]]

    return rows.pipe(count).reduce(*(Total(len(pairs), np.int64) for _ in relation_groups))
