"""The terms of a corpus, their contexts, and each one's nearest terms.

All are bounded however large the corpus is: terms are found in a sample, and a frequent term's contexts in another.
"""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearsyn_spark.corpus.segment import Segment
from nearsyn_spark.numeric.arrays import positions_in, rebatch, split_by, whole_runs
from nearsyn_spark.numeric.hashing import hash_words
from nearsyn_spark.settings.sections import Context
from nearsyn_spark.spark.flow import Flow
from nearsyn_spark.spark.sums import Amounts, Total
from nearsyn_spark.stages.counts.build.counting import sum_by_key, unpacker
from nearsyn_spark.stages.counts.build.supply import Selection, StoredSupply
from nearsyn_spark.stages.counts.cells import KeyPacking
from nearsyn_spark.stages.counts.phrases import Phrases
from nearsyn_spark.stages.counts.tables import Vocabulary
from nearsyn_spark.stages.nodes import derived, setting, table, value
from nearsyn_spark.stages.similarity.build.neighbours import Search, find_neighbours, with_spellings
from nearsyn_spark.stages.similarity.build.weights import Weights
from nearsyn_spark.stages.similarity.lexicon import Lexicon
from nearsyn_spark.stages.synonyms import contexts, terms
from nearsyn_spark.stages.synonyms.abbreviations import SUMS, share_out, sum_definitions
from nearsyn_spark.stages.synonyms.contexts import RELATIONS, Totals, Weigher
from nearsyn_spark.stages.synonyms.definitions import find_definitions
from nearsyn_spark.stages.synonyms.termlist import TermList, list_terms
from nearsyn_spark.stages.synonyms.words import Role, Words
from nearsyn_spark.stages.tables import BuiltTable
from nearsyn_spark.store import layouts
from nearsyn_spark.store.scratch import Scratch

CONTEXT_WORDS = 100_000  # Rarer words are neither terms nor contexts.
SAMPLED_TOKENS = 50_000_000
CONTEXTS_PER_OCCURRENCE = 10
TOKENS_PER_DEFINITION = 200  # in the densest technical writing
BYTES_PER_DEFINITION = 512
ROWS_AT_A_TIME = 1 << 19
NEIGHBOURS = 26


@value
def has_substitutes(context: Context) -> bool:
    """A corpus that is counted by documents is one of topics, in which the order of words need not mean anything."""
    return context != "document"


@derived
def rows_with_terms(supply: StoredSupply) -> Selection:
    """Fragments of trees are used only where there is nothing else."""
    longest = supply.longest_rows()
    return longest if longest.rows else supply.select()


@derived
def term_words(vocabulary: Vocabulary, lexicon: Lexicon, language: str) -> Words:
    lemmas = lexicon.base[:CONTEXT_WORDS]
    lemmas = np.where(lemmas < CONTEXT_WORDS, lemmas, np.arange(len(lemmas)))
    return Words.of(vocabulary.words[:CONTEXT_WORDS], lemmas, language)


@table(layouts.ABBREVIATIONS, when=has_substitutes)
def abbreviations(
    supply: StoredSupply, rows_with_terms: Selection, vocabulary: Vocabulary, language: str
) -> Flow[pa.Table]:
    """Each word of the vocabulary that the corpus defines as a short form, with its long forms."""
    segments = supply.corpus.read_as_written(rows_with_terms.stored)
    known = segments.cluster.broadcast(vocabulary.words[:CONTEXT_WORDS])
    partitions = segments.cluster.partitions(rows_with_terms.tokens / TOKENS_PER_DEFINITION, BYTES_PER_DEFINITION)

    def address_definitions(item: tuple[Segment, int]) -> Iterator[tuple[int, pa.Table]]:
        found = find_definitions(item[0], language)
        found = found.filter(positions_in(found["short"], known.value) >= 0)
        sums = sum_definitions([found.append_column("count", pa.repeat(1, len(found))).select(SUMS.names)])
        if len(sums):
            yield from split_by(hash_words(sums["short"].combine_chunks()) % partitions, sums)

    by_short_form = segments.flat_map(address_definitions).shuffle(partitions)
    return by_short_form.map(lambda partition: share_out(sum_definitions(partition.tables)))


@table(layouts.SEARCH_TERMS, when=has_substitutes)
def search_terms(
    supply: StoredSupply,
    rows_with_terms: Selection,
    term_words: Words,
    abbreviations: BuiltTable,
    longest: int = setting("similarity.longest_term"),
) -> pa.Table:
    rate = min(1, SAMPLED_TOKENS / max(rows_with_terms.starts, 1))
    sampled_tokens = rate * rows_with_terms.starts
    segments = rows_with_terms.read()
    words = segments.cluster.broadcast(term_words)
    occurrences = segments.flat_map(lambda item: terms.count_terms(item[0], words.value, longest, rate))
    totals = sum_by_key([occurrences], terms.PACKING, int(sampled_tokens))
    recurring = totals.map(terms.keep_recurring).collect()
    keys, counts = map(np.concatenate, zip(np.zeros((2, 0), np.int64), *recurring, strict=True))
    if not supply.has_documents:
        keys, counts = terms.with_every_word(keys, counts, term_words)
    found = terms.choose_terms(keys, counts, term_words, sampled_tokens)
    found = found.set_column(1, "count", pc.round(pc.divide(found["count"], float(rate))).cast(pa.int64()))
    return list_terms(found, abbreviations.read(), term_words)


@derived
def term_list(search_terms: BuiltTable) -> TermList:
    return TermList(search_terms.read())


@table(layouts.TERM_CONTEXTS)
def term_contexts(rows_with_terms: Selection, term_words: Words, term_list: TermList) -> Flow[pa.Table]:
    rates = contexts.choose_rates(term_list.counts)
    segments = rows_with_terms.read()
    shared = segments.cluster.broadcast((term_words, Phrases(term_list.terms), rates))
    packing = KeyPacking(len(term_list), len(term_words.spellings), len(RELATIONS))
    occurrences = segments.flat_map(lambda item: contexts.count_contexts(item[0], *shared.value, packing))
    most_keys = int(rates @ term_list.counts) * CONTEXTS_PER_OCCURRENCE
    return sum_by_key([occurrences], packing, most_keys).map(unpacker(packing, RELATIONS, "word_id", "context_id"))


def whole_terms(term_contexts: BuiltTable) -> Flow[pa.Table]:
    """Read the contexts in batches that hold each of their terms whole."""

    def gather(batches: Iterable[pa.Table]) -> Iterable[pa.Table]:
        return rebatch(whole_runs(batches, "word_id"), ROWS_AT_A_TIME)

    return term_contexts.scan(keep_order=True).pipe(gather)


@derived
def context_totals(term_contexts: BuiltTable, term_words: Words, term_list: TermList) -> Totals:
    rows = whole_terms(term_contexts)
    words = rows.cluster.broadcast(term_words)
    shapes = [
        (len(term_list), len(RELATIONS)),
        (len(term_words.spellings), len(RELATIONS)),
        (len(term_words.spellings), len(RELATIONS)),
        (len(term_list), 2, len(Role)),
        (len(term_list), 2),
    ]
    amounts = rows.map(lambda batch: [Amounts(*sums) for sums in contexts.sum_contexts(batch, words.value)])
    sums = amounts.reduce(*(Total(int(np.prod(shape)), np.int64) for shape in shapes))
    return Totals(*(values.reshape(shape) for values, shape in zip(sums, shapes, strict=True)))


@value
def has_phrases(has_substitutes: bool, longest: int = setting("similarity.longest_term")) -> bool:
    """Without phrases, the thesaurus already has each term's nearest."""
    return has_substitutes and longest > 1


@table(layouts.TERM_NEIGHBOURS, when=has_phrases)
def term_neighbours(
    term_contexts: BuiltTable, context_totals: Totals, term_list: TermList, scratch: Scratch | None
) -> Flow[pa.Table]:
    """A fragment of a longer term has no neighbours, and nor has a rare term."""
    rows = whole_terms(term_contexts)
    is_whole = (term_list.lengths == 1) | ~context_totals.is_fragment
    is_searched = is_whole & (term_list.counts >= terms.LEAST_NEAR_COUNT)
    shared = rows.cluster.broadcast((Weigher(context_totals), is_searched))

    def weigh(batch: pa.Table) -> pa.Table:
        weigher, is_searched = shared.value
        return weigher.for_search(batch.filter(is_searched[batch["word_id"].to_numpy()]))

    size = int(np.minimum(context_totals.of_terms.sum(axis=1) // 2, 2 * contexts.SEARCHED_CONTEXTS)[is_searched].sum())
    weights = Weights(rows.map(weigh), size, RELATIONS, len(context_totals.of_words))
    lists = find_neighbours(weights, term_list.terms, Search.exact("cosine", NEIGHBOURS), scratch)
    return with_spellings(lists, term_list.terms)
