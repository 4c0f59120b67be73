"""The `similar` stage: each word's nearest words by the plain measure, and then its likeliest synonyms among them."""

import logging
import math

import numpy as np
import pyarrow as pa

from nearsyn_spark.errors import UsageError
from nearsyn_spark.language import wordlists
from nearsyn_spark.numeric import plugins
from nearsyn_spark.numeric.arrays import dictionary_column, positions_in
from nearsyn_spark.numeric.plugins import Plugin
from nearsyn_spark.settings.sections import Context
from nearsyn_spark.spark.cluster import IDLE_WORKER_MB, Cluster
from nearsyn_spark.spark.flow import Flow
from nearsyn_spark.stages.association.tables import Associations
from nearsyn_spark.stages.counts.tables import Vocabulary
from nearsyn_spark.stages.nodes import Built, Option, argument, check, derived, setting, switch, table, value
from nearsyn_spark.stages.similarity.build.neighbours import Search, alphabetical_ranks, find_neighbours, with_spellings
from nearsyn_spark.stages.similarity.build.weights import Weights, check_attributes
from nearsyn_spark.stages.similarity.lexicon import Lexicon, assemble_lexicon, describe_words
from nearsyn_spark.stages.similarity.measures import MEASURES, Measure
from nearsyn_spark.stages.similarity.reranking import rerank
from nearsyn_spark.stages.similarity.tables import WeightTotalFacts, WeightTotals
from nearsyn_spark.store import layouts
from nearsyn_spark.store.scratch import Scratch

log = logging.getLogger("nearsyn")
UNKNOWN_WORDS_SHOWN = 10
WORDS_PER_SLICE = 50_000  # of the lexicon; a second or two of work
# A worker that describes or reranks words holds the whole vocabulary, with its letters and lemmas, twice over.
RERANKING_BYTES_PER_WORD = 300


@argument
def similarity_measure(
    given_similarity_measure: Measure | None, name: str = setting("similarity.measure")
) -> Plugin[Measure]:
    return plugins.resolve("similarity.measure", name, MEASURES, given_similarity_measure)


@check
def search_within_limits(
    cluster: Cluster, vocabulary: Vocabulary, context: Context, window: int, method: str = setting("similarity.rerank")
) -> None:
    """Refuse a vocabulary that is too large as soon as its size is known, before any pair is counted."""
    if context == "positional":
        check_attributes(vocabulary.rows * 2 * window)
    needed_mb = IDLE_WORKER_MB + math.ceil(vocabulary.rows * RERANKING_BYTES_PER_WORD / 2**20)
    if method != "none" and needed_mb > cluster.worker_mb:
        raise UsageError(
            f"reranking {vocabulary.rows:,} words needs engine.worker_mb={needed_mb}: raise that, lower "
            "counts.vocabulary, or set similarity.rerank=none"
        )


@argument
def query_text(cluster: Cluster, path: str = setting("similarity.queries")) -> str:
    return cluster.read_text(path)


@value
def query_ids(vocabulary: Vocabulary, query_text: str, path: str = setting("similarity.queries")) -> list[int] | None:
    """Return the ids of the words whose neighbours are wanted, or None for all."""
    if not path:
        return None
    words = wordlists.read_words(query_text, vocabulary.facts.tokeniser)
    ids = positions_in(pa.array(words, pa.string()), vocabulary.words)
    unknown = [word for word, id in zip(words, ids, strict=True) if id < 0]
    if unknown:
        shown = ", ".join(unknown[:UNKNOWN_WORDS_SHOWN])
        log.warning("%d words of %s are not in the vocabulary: %s", len(unknown), path, shown)
    if len(unknown) == len(words):
        raise UsageError(f"no word of {path} is in the vocabulary")
    return ids[ids >= 0].tolist()


@derived
def search(
    similarity_measure: Plugin[Measure],
    query_ids: list[int] | None,
    depth: int = setting("similarity.neighbours"),
    blocks: int = setting("similarity.blocks", affects_rows=False),
) -> Search:
    return Search(similarity_measure, depth, query_ids, blocks)


@switch
def candidate_search(
    search: Option,
    query_ids: list[int] | None,
    query_families: Option,
    neighbours: int = setting("similarity.neighbours"),
) -> Option:
    deeper = search.given(depth=max(rerank.DEPTH, 2 * neighbours))
    return deeper if query_ids is None else deeper.given(query_ids=query_families)


@derived
def query_families(query_ids: list[int], lexicon: Lexicon) -> list[int]:
    """A word is reranked with the lists of all its forms."""
    return np.flatnonzero(np.isin(lexicon.base, lexicon.base[query_ids])).tolist()


@table(layouts.CANDIDATES)
def candidates(
    associations: Associations, vocabulary: Vocabulary, candidate_search: Search, scratch: Scratch | None
) -> Flow[pa.Table]:
    return find_neighbours(Weights.of(associations), vocabulary.words, candidate_search, scratch)


@table(layouts.THESAURUS)
def plain_thesaurus(
    associations: Associations, vocabulary: Vocabulary, search: Search, scratch: Scratch | None
) -> Flow[pa.Table]:
    lists = find_neighbours(Weights.of(associations), vocabulary.words, search, scratch)
    unmarked = lists.map(lambda rows: rows.append_column("antonym", pa.nulls(len(rows), pa.bool_())))
    return with_spellings(unmarked, vocabulary.words)


@value
def needs_weight_totals(similarity_measure: Plugin[Measure]) -> bool:
    """Look-ups cannot apply a user's measure, since the store does not hold its code."""
    return similarity_measure.is_built_in and similarity_measure.value.needs_table_totals


@table(WeightTotals, when=needs_weight_totals)
def weight_totals(associations: Associations, vocabulary: Vocabulary) -> Built:
    totals = Weights.of(associations).table_totals(vocabulary.rows, signed=False)
    keys = np.flatnonzero(totals.by_attribute)
    relations = associations.facts.relations
    context_ids, relation_numbers = np.divmod(keys, max(len(relations), 1))
    rows = {
        "context_id": context_ids,
        "relation": dictionary_column(relation_numbers, relations),
        "total": totals.by_attribute[keys],
    }
    return Built(pa.table(rows), WeightTotalFacts(totals.longest))


@derived
def lexicon(cluster: Cluster, vocabulary: Vocabulary, language: str) -> Lexicon:
    """Work out the words' lemmas and letters. Past one slice of the vocabulary, the workers share the work."""
    ids = range(vocabulary.rows)
    if len(ids) <= WORDS_PER_SLICE:
        descriptions = describe_words(vocabulary.words.to_pylist(), language, ids)
    else:
        words = cluster.broadcast(vocabulary.words)
        slices = Flow.of_tasks(cluster, [[ids[start : start + WORDS_PER_SLICE]] for start in ids[::WORDS_PER_SLICE]])
        described = slices.map(lambda its_ids: describe_words(words.value.to_pylist(), language, its_ids))
        descriptions = pa.concat_tables(described.collect())
    return assemble_lexicon(descriptions, vocabulary.counts, alphabetical_ranks(vocabulary.words))


@switch
def thesaurus(
    plain_thesaurus: Option, reranked_thesaurus: Option, method: str = setting("similarity.rerank")
) -> Option:
    return plain_thesaurus if method == "none" else reranked_thesaurus


@switch
def reranking_patterns(patterns: Option, method: str = setting("similarity.rerank")) -> Option | None:
    return None if method == "none" else patterns


@switch
def reranking_passages(passages: Option, method: str = setting("similarity.rerank")) -> Option | None:
    return None if method == "none" else passages
