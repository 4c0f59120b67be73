"""The `terms` stage: how far each word is a term of the corpus, of a category and of a document."""

import logging
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from msgspec.structs import replace

from nearsyn_spark.errors import InputError
from nearsyn_spark.numeric import exact_sums, plugins
from nearsyn_spark.numeric.arrays import Array, columns, place_in_run, positions_in, whole_runs
from nearsyn_spark.numeric.plugins import Plugin
from nearsyn_spark.settings.sections import CorpusSettings
from nearsyn_spark.spark.cluster import Cluster
from nearsyn_spark.spark.flow import Flow
from nearsyn_spark.spark.sums import Amounts, Total
from nearsyn_spark.stages.association.build.weighing import weigh_groups
from nearsyn_spark.stages.association.measures import MEASURES, Weigh
from nearsyn_spark.stages.association.tables import Contexts
from nearsyn_spark.stages.counts.build.groups import CategoryGroups
from nearsyn_spark.stages.counts.build.supply import StoredSupply
from nearsyn_spark.stages.counts.tables import Occurrences, Vocabulary
from nearsyn_spark.stages.nodes import Option, argument, setting, switch, table, value
from nearsyn_spark.stages.tables import BuiltTable
from nearsyn_spark.stages.terms import measures
from nearsyn_spark.store import layouts

log = logging.getLogger("nearsyn")
# A corpus's total must count its rare words too.
ALL_WORDS = {"most_words": 2_000_000, "min_count": 1}
WEIGHT_DECIMALS = 9  # Weights that differ by less are tied.


class WordSums(NamedTuple):
    """Sums over each word's rows of a table, where c is a row's count."""

    total: Array  # Σ c
    information: Array  # Σ c·ln c
    rows: Array
    repeated_rows: Array  # those where c > 1


@argument
def keyword_measure(name: str = setting("terms.measure")) -> Plugin[Weigh]:
    return plugins.resolve("terms.measure", name, MEASURES)


@argument
def reference_paths(cluster: Cluster, paths: tuple[str, ...] = setting("terms.reference")) -> list[str]:
    return cluster.existing(paths)


@value
def has_documents(supply: StoredSupply) -> bool:
    return supply.has_documents


@switch
def term_documents(has_documents: bool, documents: Option) -> Option | None:
    return documents if has_documents else None


@switch
def term_occurrences(has_documents: bool, document_occurrences: Option) -> Option | None:
    return document_occurrences if has_documents else None


@switch
def whole_vocabulary(reference_paths: list[str], vocabulary: Option) -> Option | None:
    return vocabulary.given(**ALL_WORDS) if reference_paths else None


@switch
def reference_vocabulary(
    reference_paths: list[str],
    vocabulary: Option,
    supply: Option,
    scanned_corpus: Option,
    repeats: Option,
    tokeniser: Option,
    settings: CorpusSettings,
) -> Option | None:
    """The reference is another corpus, so only its letter case is read as the main one's is."""
    if not reference_paths:
        return None
    plain = CorpusSettings(lowercase=settings.lowercase)
    corpus = scanned_corpus.given(corpus_paths=reference_paths, settings=plain)
    reference = supply.given(scanned_corpus=corpus, repeats=repeats.given(scanned_corpus=corpus))
    return vocabulary.given(supply=reference, tokeniser=tokeniser.given(settings=plain), **ALL_WORDS)


@value
def google_unigram_files(supply: StoredSupply) -> list[str]:
    return supply.google_unigram_files()


@switch
def volume_counts(
    google_unigram_files: list[str],
    vocabulary: Option,
    supply: Option,
    scanned_corpus: Option,
    settings: CorpusSettings,
) -> Option | None:
    """Google Books says in how many volumes each word occurs, which takes a second reading of its 1-grams."""
    if not google_unigram_files:
        return None
    corpus = scanned_corpus.given(corpus_paths=google_unigram_files, settings=replace(settings, volumes=True))
    volumes = supply.given(scanned_corpus=corpus, repeats=None)
    return vocabulary.given(supply=volumes, phrase_list=[], **ALL_WORDS)


@table(layouts.TERMS)
def terms(
    vocabulary: Vocabulary,
    contexts: Contexts,
    term_occurrences: Occurrences | None,
    volume_counts: Vocabulary | None,
    whole_vocabulary: Vocabulary | None,
    reference_vocabulary: Vocabulary | None,
) -> pa.Table:
    """A measure that the corpus cannot give is null."""
    in_contexts = _sum_by_word(contexts, vocabulary.rows)
    scores = {
        "word": vocabulary.words,
        "count": vocabulary.counts,
        "context_entropy": measures.bits(in_contexts.total, in_contexts.information),
    }
    if term_occurrences:
        scores |= _spread_over_documents(vocabulary, term_occurrences)
    elif volume_counts:
        log.warning("n-grams have no documents: idf is from Google's volumes, and burstiness is left out")
        volumes = _counts_in(volume_counts, vocabulary.words)
        scores |= {"documents": volumes, "idf": measures.idf(volumes, volumes.max(initial=1))}
    else:
        log.warning("n-grams have no documents, so the measures that need them are left out")
    if whole_vocabulary and reference_vocabulary:
        scores |= _against_reference(vocabulary, whole_vocabulary, reference_vocabulary)
    names = layouts.TERMS.schema.names
    missing = [None] * vocabulary.rows
    return pa.table([pa.array(scores.get(name, missing), from_pandas=True) for name in names], names)


@table(layouts.DOCUMENT_TERMS, when=has_documents)
def document_terms(
    document_occurrences: Occurrences,
    vocabulary: Vocabulary,
    keyword_measure: Plugin[Weigh],
    top: int = setting("terms.keywords"),
) -> Flow[pa.Table]:
    keywords = _keywords(document_occurrences, vocabulary, keyword_measure.value, top)
    return keywords.map(lambda rows: rows.rename_columns({"group_id": "document_id"}))


@table(layouts.CATEGORY_TERMS, when=has_documents)
def category_terms(
    category_occurrences: Occurrences,
    category_groups: CategoryGroups,
    vocabulary: Vocabulary,
    keyword_measure: Plugin[Weigh],
    top: int = setting("terms.keywords"),
) -> Flow[pa.Table]:
    keywords = _keywords(category_occurrences, vocabulary, keyword_measure.value, top)
    names = keywords.cluster.broadcast(category_groups.names)
    return keywords.map(lambda rows: rows.append_column("category", names.value.take(rows["group_id"])))


def _keywords(occurrences: Occurrences, vocabulary: Vocabulary, measure: Weigh, top: int) -> Flow[pa.Table]:
    """Rank each group's words that have a positive weight, and keep the first `top`, or all if that is 0."""
    weighted = weigh_groups(occurrences, vocabulary.rows, measure)
    words = weighted.cluster.broadcast(vocabulary.words)

    def strongest(rows: pa.Table) -> pa.Table:
        rows = rows.rename_columns({"word_id": "group_id"}).filter(rows["weight"].to_numpy() > 0)
        group, weight = columns(rows, "group_id", "weight")
        order = np.lexsort((-weight.round(WEIGHT_DECIMALS), group))
        rank = place_in_run(group[order]) + 1
        rows = rows.take(order).append_column("rank", pa.array(rank))
        if top:
            rows = rows.filter(rank <= top)
        return rows.append_column("word", words.value.take(rows["context_id"]))

    return weighted.pipe(lambda batches: whole_runs(batches, "word_id")).map(strongest)


def _sum_by_word(counts: BuiltTable, words: int) -> WordSums:
    def amounts(rows: pa.Table) -> list[Amounts]:
        word, count = columns(rows, "word_id", "count")
        whole, fraction = exact_sums.to_whole_and_fraction(count * np.log(count))
        return [Amounts(word, values) for values in (count, whole, fraction, np.ones(len(count)), count > 1)]

    totals = [Total(words, np.float64)] * 5
    total, whole, fraction, rows, repeated_rows = counts.scan("word_id", "count").map(amounts).reduce(*totals)
    return WordSums(total, exact_sums.from_whole_and_fraction(whole, fraction), rows, repeated_rows)


def _spread_over_documents(vocabulary: Vocabulary, occurrences: Occurrences) -> dict[str, Array]:
    sums = _sum_by_word(occurrences, vocabulary.rows)
    documents = occurrences.facts.groups
    return {
        "documents": sums.rows,
        "idf": measures.idf(sums.rows, documents),
        "residual_idf": measures.residual_idf(sums.rows, documents, vocabulary.counts),
        "burstiness": measures.burstiness(sums.rows, sums.repeated_rows),
        "document_entropy": measures.bits(sums.total, sums.information),
    }


def _counts_in(other: Vocabulary, words: pa.Array) -> Array:
    """A word that the other vocabulary lacks has the place -1, and so the count 0."""
    return np.append(other.counts, 0)[positions_in(words, other.words)]


def _against_reference(vocabulary: Vocabulary, whole: Vocabulary, reference: Vocabulary) -> dict[str, Array]:
    if not reference.rows:
        raise InputError("terms.reference holds no words")
    in_reference = _counts_in(reference, vocabulary.words)
    total = float(whole.counts.sum())
    return measures.against_reference(vocabulary.counts, total, in_reference, float(reference.counts.sum()))
