"""The `topics` stage. Every document counts towards the stems' weights, and a sample gives their vectors."""

import logging
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy import sparse

from nearsyn_spark.language.sensitive import why_sensitive
from nearsyn_spark.language.stemming import split_compound, stem
from nearsyn_spark.language.stop_words import is_stop_word
from nearsyn_spark.numeric.arrays import Array, columns, run_starts, whole_runs
from nearsyn_spark.numeric.hashing import hash_rows
from nearsyn_spark.spark.flow import Flow
from nearsyn_spark.spark.parcels import Partition
from nearsyn_spark.spark.sums import Amounts, Total
from nearsyn_spark.stages.counts.build.groups import MOST_DOCUMENTS
from nearsyn_spark.stages.counts.build.supply import StoredSupply
from nearsyn_spark.stages.counts.tables import Occurrences, Vocabulary
from nearsyn_spark.stages.nodes import table, value
from nearsyn_spark.stages.topics import latent
from nearsyn_spark.store import layouts

log = logging.getLogger("nearsyn")
MOST_WORDS = 200_000  # Rarer words get the mean weight of a query's other words.
MOST_VECTORS = 20_000  # A query is compared with all of them, in under a millisecond.
LEAST_DOCUMENTS = 3
DIMENSIONS = 128
# One worker holds this many (document, word) pairs of the sample, and a vector for each of this many documents.
SAMPLED_ENTRIES = 4_000_000
SAMPLED_DOCUMENTS = 200_000


class Stems(NamedTuple):
    stems: list[str]
    words: list[str]  # the most frequent word with each stem
    of_words: sparse.csr_array  # how often each of the vocabulary's words holds each stem


@value
def has_topics(supply: StoredSupply, documents_are_files: bool) -> bool:
    """Without them, `expand` has only the synonyms. That is no reason to stop a refresh."""
    if not supply.has_documents:
        log.info("topics: n-grams have no documents, so there are none")
        return False
    if not documents_are_files and sum(report.records for report in supply.corpus.reports.values()) > MOST_DOCUMENTS:
        log.warning(
            "topics: there are none, since the corpus has over %s documents (corpus.document)", f"{MOST_DOCUMENTS:,}"
        )
        return False
    return True


@table(layouts.TOPICS, when=has_topics)
def topics(document_occurrences: Occurrences, vocabulary: Vocabulary, language: str) -> pa.Table:
    stems = _stems_of(vocabulary.words[:MOST_WORDS].to_pylist(), language)
    if not stems.stems:
        return layouts.TOPICS.schema.empty_table()
    documents = document_occurrences.facts.groups
    by_word = document_occurrences.scan(keep_order=True)
    of_words = by_word.cluster.broadcast(stems.of_words)
    by_stem = by_word.pipe(lambda batches: whole_runs(batches, "group_id")).map(
        lambda rows: _by_stem(rows, of_words.value)
    )

    totals = Total(len(stems.stems), np.int64), Total(len(stems.stems), np.int64)
    counts, holding = by_stem.map(_occurrences_and_documents).reduce(*totals)
    idfs = latent.idf(holding, documents)
    chosen = _worth_suggesting(stems.words, holding)
    rate = min(SAMPLED_ENTRIES / max(document_occurrences.rows, 1), SAMPLED_DOCUMENTS / documents)
    vectors: list[Array | None] = [None] * len(stems.stems)
    for number, vector in zip(chosen, _sampled_vectors(by_stem, rate, chosen, idfs), strict=False):
        vectors[number] = vector if vector.any() else None
    rows = {
        "stem": stems.stems,
        "word": stems.words,
        "documents": holding,
        "idf": idfs,
        "topicality": latent.topicality(counts, holding, documents),
        "vector": pa.array(vectors, pa.list_(pa.float32())),
    }
    return pa.table(rows)


def _stems_of(words: Sequence[str], language: str) -> Stems:
    """`words` has the most frequent first. Stop words and punctuation have no stems."""
    numbers: dict[str, int] = {}
    spellings: list[str] = []
    word_ids = []
    stem_ids = []
    for word_id, word in enumerate(words):
        for part in split_compound(word.lower()):
            if any(map(str.isalnum, part)) and not is_stop_word(part, language):
                stem_id = numbers.setdefault(stem(part, language), len(numbers))
                if stem_id == len(spellings):
                    spellings.append(part)
                word_ids.append(word_id)
                stem_ids.append(stem_id)
    ones = np.ones(len(word_ids), np.int64)
    return Stems(list(numbers), spellings, sparse.csr_array((ones, (word_ids, stem_ids)), (len(words), len(numbers))))


def _by_stem(rows: pa.Table, of_words: sparse.csr_array) -> pa.Table:
    """Turn whole documents' counts of words into counts of stems."""
    rows = rows.filter(rows["word_id"].to_numpy() < of_words.shape[0])
    document, word, count = columns(rows, "group_id", "word_id", "count")
    starts = run_starts(document)
    by_word = sparse.csr_array((count, word, np.append(starts, len(word))), (len(starts), of_words.shape[0]))
    by_stem = (by_word @ of_words).tocoo()
    return pa.table({"document": document[starts][by_stem.row], "stem": by_stem.col, "count": by_stem.data})


def _occurrences_and_documents(rows: pa.Table) -> list[Amounts]:
    stem_ids, counts = columns(rows, "stem", "count")
    return [Amounts(stem_ids, counts), Amounts(stem_ids, 1)]


def _worth_suggesting(words: Sequence[str], holding: Array) -> Array:
    """The stems that most documents hold, but for numbers, single letters and what must not leave the store."""
    most_held = np.argsort(-holding, kind="stable")[:MOST_VECTORS]
    return np.array(
        [
            number
            for number in most_held[holding[most_held] >= LEAST_DOCUMENTS].tolist()
            if len(words[number]) > 1 and any(map(str.isalpha, words[number])) and not why_sensitive(words[number])
        ],
        np.int64,
    )


def _sampled_vectors(by_stem: Flow[pa.Table], rate: float, chosen: Array, idfs: Array) -> Iterable[Array]:
    """A vector for each chosen stem, from about this share of the documents; or none, if there is too little text."""

    def sample(rows: pa.Table) -> tuple[int, pa.Table]:
        document, stem_ids = columns(rows, "document", "stem")
        draws = hash_rows(document[:, None]) / 2.0**64
        return 0, rows.filter((draws < rate) & np.isin(stem_ids, chosen, kind="table"))

    def analyse(partition: Partition) -> Array:
        document, stem_ids, counts = columns(pa.concat_tables(partition.tables), "document", "stem", "count")
        _, row = np.unique(document, return_inverse=True)
        frequencies = sparse.csr_array((counts, (row, stem_ids)), (row.max() + 1, len(idfs)))[:, chosen]
        return latent.stem_vectors(latent.bm25_weights(frequencies, idfs[chosen]), DIMENSIONS)

    return next(iter(by_stem.map(sample).shuffle(1).map(analyse).collect()), [])
