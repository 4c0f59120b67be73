"""Reranking. The lists of a word's forms, and their rows of `patterns`, are brought to one task by their lemma."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from nearsyn_spark.language.languages import Patterns
from nearsyn_spark.numeric.arrays import Array, columns, positions_in, rebatch, run_starts, split_by, whole_runs
from nearsyn_spark.spark.flow import Flow
from nearsyn_spark.spark.parcels import Partition
from nearsyn_spark.spark.sums import Amounts, Total
from nearsyn_spark.stages.association.tables import Associations
from nearsyn_spark.stages.counts.build.supply import Supply
from nearsyn_spark.stages.counts.tables import Vocabulary
from nearsyn_spark.stages.nodes import Built, derived, setting, table, value
from nearsyn_spark.stages.similarity.build.neighbours import Search, find_neighbours, with_spellings
from nearsyn_spark.stages.similarity.build.weights import Weights
from nearsyn_spark.stages.similarity.lexicon import Lexicon
from nearsyn_spark.stages.similarity.reranking import rerank
from nearsyn_spark.stages.similarity.reranking.pattern_counts import LemmaPatterns
from nearsyn_spark.stages.similarity.reranking.rerank import Reranker
from nearsyn_spark.stages.similarity.reranking.text_sample import Sampler, TextSample
from nearsyn_spark.stages.similarity.tables import LemmaPassages, PassageFacts
from nearsyn_spark.stages.tables import BuiltTable
from nearsyn_spark.store import layouts
from nearsyn_spark.store.scratch import Scratch

SAMPLED_TOKENS = 50_000_000  # What they show takes about 200 MB, which every reranking worker holds.
# A row of `candidates` or `patterns` takes about 40 bytes in a task. The rest is room for the sample and the lexicon.
BYTES_PER_ROW = 128
BYTES_PER_NEIGHBOUR = 256  # while the lists are put in order, spelled and written
FAMILIES_AT_A_TIME = 250  # So that the features of their candidates stay in the processor's cache.
ROWS_AT_A_TIME = 1 << 19
LEMMA_PAIRS = {"lemma": pa.int32(), "other": pa.int32(), "glossed": pa.int64(), "opposed": pa.int64()}


@value
def has_running_text(supply: Supply) -> bool:
    return supply.has_documents


@derived
def text_sample(
    supply: Supply, vocabulary: Vocabulary, phrase_list: list[str], lexicon: Lexicon, language: str
) -> TextSample | None:
    if not supply.has_documents:
        return None
    sentences = supply.longest_rows()
    rate = min(1, SAMPLED_TOKENS / max(sentences.tokens, 1))
    segments = sentences.read(phrase_list)
    sampler = segments.cluster.broadcast(Sampler.of(vocabulary.words, lexicon, language, rate))
    return TextSample.of(segments.map(lambda item: sampler.value.read(item[0])).collect(), lexicon, rate)


@table(LemmaPassages, when=has_running_text)
def passages(text_sample: TextSample, lexicon: Lexicon) -> Built:
    index = text_sample.passages
    lists = pa.ListArray.from_arrays(index.lemma_offsets, index.passages)
    rows = {"id": np.arange(len(lists)), "lemma_id": lexicon.base[: len(lists)], "passages": lists}
    return Built(pa.table(rows), PassageFacts(text_sample.chance))


@derived
def hubness(
    candidates: BuiltTable,
    associations: Associations,
    vocabulary: Vocabulary,
    lexicon: Lexicon,
    candidate_search: Search,
    scratch: Scratch | None,
) -> Array:
    """Return each word's mean similarity to its own nearest words."""
    if candidate_search.queries is None:
        lists = candidates.scan("word_id", "rank", "similarity", keep_order=True)
    else:  # The candidates, and their base forms, have no lists of their own yet.
        listed = candidates.scan().map(lambda rows: [Amounts(np.union1d(rows["word_id"], rows["neighbour_id"]), 1)])
        [times_listed] = listed.reduce(Total(vocabulary.rows, np.int32))
        queries = np.union1d(np.flatnonzero(times_listed), lexicon.base[times_listed > 0]).tolist()
        of_candidates = replace(candidate_search, neighbours=rerank.HUB_NEIGHBOURS, queries=queries)
        lists = find_neighbours(Weights.of(associations), vocabulary.words, of_candidates, scratch)
    means = lists.pipe(_whole_lists).map(lambda rows: [Amounts(*rerank.measure_hubness(rows))])
    [by_word] = means.reduce(Total(vocabulary.rows, np.float64))
    return by_word


@table(layouts.THESAURUS)
def reranked_thesaurus(
    patterns: BuiltTable,
    candidates: BuiltTable,
    vocabulary: Vocabulary,
    lexicon: Lexicon,
    hubness: Array,
    text_sample: TextSample | None,
    word_patterns: Patterns,
    query_ids: list[int] | None,
    neighbours: int = setting("similarity.neighbours"),
) -> Flow[pa.Table]:
    lists = candidates.scan("word_id", "neighbour_id", "similarity", keep_order=True).pipe(_whole_lists)
    cluster = lists.cluster
    tasks = cluster.partitions(candidates.rows + 2 * patterns.rows, BYTES_PER_ROW)
    base = cluster.broadcast(lexicon.base)
    reranker = cluster.broadcast(Reranker.of(lexicon, hubness, text_sample))

    def by_lemma(rows: pa.Table) -> Iterator[tuple[int, pa.Table]]:
        return split_by(rows["lemma"].to_numpy() % tasks, rows)

    def rerank_families(partition: Partition) -> Iterator[pa.Table]:
        tables = list(partition.tables)
        counts = _sum_patterns([rows for rows in tables if "other" in rows.column_names], len(base.value))
        for batch in _in_batches([rows for rows in tables if "word" in rows.column_names]):
            best = reranker.value.rerank(*batch, counts, neighbours)
            yield best if query_ids is None else best.filter(np.isin(best["word_id"].to_numpy(), query_ids))

    packed_lists = lists.map(lambda rows: _pack_lists(rows, base.value)).flat_map(by_lemma)
    of_lemmas = patterns.scan().map(lambda rows: _pair_lemmas(rows, base.value, word_patterns)).flat_map(by_lemma)
    best = packed_lists.shuffle(tasks, of_lemmas).flat_map(rerank_families)
    return with_spellings(_in_alphabetical_order(best, lexicon.alphabetical_rank, neighbours), vocabulary.words)


def _whole_lists(batches: Iterable[pa.Table]) -> Iterable[pa.Table]:
    return whole_runs(batches, "word_id")


def _pack_lists(rows: pa.Table, base: Array) -> pa.Table:
    """Give each word one row."""
    words, neighbours, similarities = columns(rows, "word_id", "neighbour_id", "similarity")
    starts = run_starts(words)
    bounds = pa.array(np.append(starts, len(words)), pa.int32())
    return pa.table(
        {
            "lemma": base[words[starts]],
            "word": words[starts],
            "neighbours": pa.ListArray.from_arrays(bounds, neighbours),
            "similarities": pa.ListArray.from_arrays(bounds, similarities),
        }
    )


def _in_batches(packed_lists: list[pa.Table]) -> Iterator[tuple[Array, Array, Array]]:
    """Yield the words, neighbours and similarities of some whole families at a time."""
    if not packed_lists:
        return
    lists = pa.concat_tables(packed_lists).sort_by([("lemma", "ascending"), ("word", "ascending")])
    cuts = run_starts(lists["lemma"].to_numpy())[::FAMILIES_AT_A_TIME]
    for start, end in pairwise([*cuts.tolist(), len(lists)]):
        batch = lists[start:end]
        words = np.repeat(batch["word"].to_numpy(), pc.list_value_length(batch["neighbours"]).to_numpy())
        yield words, pc.list_flatten(batch["neighbours"]).to_numpy(), pc.list_flatten(batch["similarities"]).to_numpy()


def _pair_lemmas(rows: pa.Table, base: Array, patterns: Patterns) -> pa.Table:
    """Turn rows of `patterns` into rows of two lemmas, in both orders."""
    first, second, counts = columns(rows, "first_id", "second_id", "count")
    return pa.table(
        {
            "lemma": base[np.append(first, second)],
            "other": base[np.append(second, first)],
            "glossed": np.tile(counts * (positions_in(rows["relation"], patterns.gloss) >= 0), 2),
            "opposed": np.tile(counts * (positions_in(rows["relation"], patterns.opposite) >= 0), 2),
        }
    )


def _sum_patterns(lemma_pairs: list[pa.Table], words: int) -> LemmaPatterns:
    no_rows = pa.table({name: pa.array([], kind) for name, kind in LEMMA_PAIRS.items()})
    lemmas, others, *counts = columns(pa.concat_tables([no_rows, *lemma_pairs]), *LEMMA_PAIRS)
    sums = (sparse.csr_array((times, (lemmas, others)), (words, words)) for times in counts)
    return LemmaPatterns(*(matrix.astype(np.float32) for matrix in sums))


def _in_alphabetical_order(lists: Flow[pa.Table], alphabetical_rank: Array, neighbours: int) -> Flow[pa.Table]:
    words = len(alphabetical_rank)
    ranges = lists.cluster.partitions(words * neighbours, BYTES_PER_NEIGHBOUR)
    words_per_range = max(1, math.ceil(words / ranges))
    ranks = lists.cluster.broadcast(alphabetical_rank)

    def by_range(rows: pa.Table) -> Iterator[tuple[int, pa.Table]]:
        return split_by(ranks.value[rows["word_id"].to_numpy()] // words_per_range, rows)

    def sort_range(partition: Partition) -> pa.Table:
        rows = pa.concat_tables(partition.tables).combine_chunks()
        word_ids, places = columns(rows, "word_id", "rank")
        return rows.take(np.argsort(ranks.value[word_ids].astype(np.int64) * (neighbours + 1) + places))

    large_batches = lists.pipe(lambda batches: rebatch(batches, ROWS_AT_A_TIME))
    return large_batches.flat_map(by_range).shuffle(ranges).map(sort_range)
