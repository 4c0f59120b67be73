"""The `subcorpora` stage. Each pass over the corpus counts for all the subcorpora at once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from nearsyn_spark.corpus.segment import Segment
from nearsyn_spark.errors import UsageError
from nearsyn_spark.numeric.arrays import Array, columns, dictionary_column, positions_in, whole_runs
from nearsyn_spark.settings.sections import Context
from nearsyn_spark.spark.flow import Flow
from nearsyn_spark.spark.sums import Amounts, Total
from nearsyn_spark.stages.association.contexts import ENTROPY_DECIMALS, attribute_relations
from nearsyn_spark.stages.association.tables import Contexts
from nearsyn_spark.stages.counts import pairs
from nearsyn_spark.stages.counts.build.counting import sum_by_key, unpacker
from nearsyn_spark.stages.counts.build.supply import Selection, StoredSupply
from nearsyn_spark.stages.counts.cells import KeyCounts, KeyPacking
from nearsyn_spark.stages.counts.orders import LONGEST_SPAN
from nearsyn_spark.stages.counts.ranges import distinct_partners, first_words_of_ranges
from nearsyn_spark.stages.counts.tables import Cooccurrence, Vocabulary
from nearsyn_spark.stages.nodes import check, derived, setting, table
from nearsyn_spark.stages.subcorpora.build.division import Division, divide_corpus
from nearsyn_spark.stages.subcorpora.build.neighbours import find_neighbours_within
from nearsyn_spark.stages.tables import BuiltTable
from nearsyn_spark.store import layouts

# Subcorpora × words. With a context and a relation, one of these then fits a key of 64 bits.
MOST_KEYS = 1 << 29
PARTS_OF_A_SUBCORPUS = 1024  # Ranges of keys begin only at these.


@dataclass(frozen=True)
class _PackingBySubcorpus(KeyPacking):
    """Its `words` are the keys of the subcorpora's words, and `others` is the vocabulary's size."""

    shares: tuple[float, ...] = ()  # of the tokens, for each subcorpus

    def splitters(self, partitions: int, occurrences: int) -> Array:
        """Cut each subcorpus's words into parts with equally many cells, and deal those by the subcorpus's size."""
        occurrences_of_one = occurrences / max(self.relations * len(self.shares), 1)
        loads = distinct_partners(self.others, self.others, occurrences_of_one)
        first_words = np.append(0, first_words_of_ranges(loads, PARTS_OF_A_SUBCORPUS))
        first_keys = np.add.outer(np.arange(len(self.shares)) * self.others, first_words).ravel()
        first_parts = first_words_of_ranges(np.repeat(self.shares, PARTS_OF_A_SUBCORPUS), partitions)
        return first_keys[first_parts].astype(np.int64) << self.word_shift


@check
def subcorpora_have_word_contexts(context: Context) -> None:
    if context == "document":
        raise UsageError("the stage `subcorpora` needs words for contexts: choose another association.context")


@derived
def division(
    supply: StoredSupply, category: str = setting("corpus.category"), period: int = setting("corpus.period")
) -> Division:
    return divide_corpus(supply, category, period)


def _read_divided(selection: Selection, phrases: Sequence[str], division: Division) -> Flow[tuple[int, Segment, int]]:
    """Read each segment's rows of each subcorpus, between the subcorpus's id and the spans that they supply."""
    segments = selection.read(phrases)
    shared = segments.cluster.broadcast(division)

    def split(item: tuple[Segment, int]) -> Iterator[tuple[int, Segment, int]]:
        segment, spans = item
        return ((subcorpus, rows, spans) for subcorpus, rows in shared.value.split(segment))

    return segments.flat_map(split)


def _count_words(supply: StoredSupply, phrases: Sequence[str], division: Division) -> Flow[tuple[int, pa.Table]]:
    """Give subcorpora with tables of `word` and `count`, which are still to be added up."""
    longest_phrase = max((len(phrase.split(" ")) for phrase in phrases), default=1)
    divided = _read_divided(supply.select(1, longest_phrase), phrases, division)

    def count(item: tuple[int, Segment, int]) -> tuple[int, pa.Table]:
        subcorpus, segment, spans = item
        return subcorpus, pairs.word_counts(segment, spans, places=1).rename_columns(["word", "count"])

    return divided.map(count)


@table(layouts.SUBCORPORA)
def subcorpora(supply: StoredSupply, phrase_list: list[str], division: Division) -> pa.Table:
    """A subcorpus's tokens include those that are too rare for the vocabulary."""

    def amounts(item: tuple[int, pa.Table]) -> list[Amounts]:
        subcorpus, words = item
        return [Amounts(np.array([subcorpus]), words["count"].to_numpy().sum(keepdims=True))]

    [tokens] = _count_words(supply, phrase_list, division).map(amounts).reduce(Total(len(division.names), np.int64))
    return division.to_rows().append_column("tokens", pa.array(tokens))


@table(layouts.SUBCORPUS_WORDS)
def subcorpus_words(
    supply: StoredSupply, vocabulary: Vocabulary, phrase_list: list[str], division: Division
) -> Flow[pa.Table]:
    if len(division.names) * vocabulary.rows > MOST_KEYS:
        raise UsageError(f"subcorpora × words is past {MOST_KEYS:,}: lower counts.vocabulary, or raise corpus.period")
    counted = _count_words(supply, phrase_list, division)
    known = counted.cluster.broadcast(vocabulary.words)
    packing = KeyPacking(len(division.names), vocabulary.rows, 1, by_frequency=False)

    def to_keys(item: tuple[int, pa.Table]) -> KeyCounts:
        subcorpus, words = item
        ids = positions_in(words["word"], known.value)
        is_known = ids >= 0
        keys = packing.keys(np.full(is_known.sum(), subcorpus), ids[is_known], 0)
        return keys, words["count"].to_numpy()[is_known]

    totals = sum_by_key([counted.map(to_keys)], packing, supply.select().tokens)
    return totals.map(unpacker(packing, [""], "subcorpus", "word_id"))


@table(layouts.FREQUENCIES)
def frequencies(subcorpus_words: BuiltTable, subcorpora: BuiltTable, vocabulary: Vocabulary) -> Flow[pa.Table]:
    """The same counts, sorted by word."""
    packing = KeyPacking(vocabulary.rows, subcorpora.rows, 1)

    def to_keys(rows: pa.Table) -> KeyCounts:
        word, subcorpus, count = columns(rows, "word_id", "subcorpus", "count")
        return packing.keys(word, subcorpus, 0), count

    totals = sum_by_key([subcorpus_words.scan().map(to_keys)], packing, subcorpus_words.rows)
    return totals.map(unpacker(packing, [""], "word_id", "subcorpus"))


def _number_sides(cooccurrence: Cooccurrence, contexts: Contexts) -> tuple[Array, Array]:
    """Return for each relation of a pair the number of the first word's relation, and that of the second's."""
    sides = [attribute_relations(contexts.facts.context, relation) for relation in cooccurrence.facts.relations]
    forward = np.array([contexts.facts.relations.index(name) for name, _ in sides], np.int64)
    backward = np.array([contexts.facts.relations.index(name) for _, name in sides], np.int64)
    return forward, backward


@table(layouts.SUBCORPUS_CONTEXTS)
def subcorpus_contexts(
    supply: StoredSupply,
    vocabulary: Vocabulary,
    phrase_list: list[str],
    division: Division,
    subcorpora: BuiltTable,
    cooccurrence: Cooccurrence,
    contexts: Contexts,
) -> Flow[pa.Table] | pa.Table:
    """Each pair as an attribute of each of its words, in each subcorpus. Their sums are the rows of `contexts`."""
    if not contexts.rows:
        return layouts.SUBCORPUS_CONTEXTS.schema.empty_table()
    size = vocabulary.rows
    labels = pa.array(cooccurrence.facts.relations, pa.string())
    counts_arcs = contexts.facts.context == "dependency"
    selection = supply.select() if counts_arcs else supply.select(2, LONGEST_SPAN if phrase_list else len(labels) + 1)
    divided = _read_divided(selection, phrase_list, division)
    words = divided.cluster.broadcast(vocabulary.words)
    forward, backward = _number_sides(cooccurrence, contexts)
    of_pairs = KeyPacking(size, size, len(labels))
    tokens = subcorpora.read("tokens")["tokens"].to_numpy()
    shares = tuple(tokens / max(tokens.sum(), 1))
    packing = _PackingBySubcorpus(len(shares) * size, size, len(contexts.facts.relations), shares=shares)

    def count_both_ways(item: tuple[int, Segment, int]) -> Iterator[KeyCounts]:
        subcorpus, segment, spans = item
        if counts_arcs:
            batches = iter([pairs.dependency_pairs(segment, words.value, labels, of_pairs)])
        else:
            batches = pairs.window_pairs(segment, spans, words.value, of_pairs)
        for keys, counts in batches:
            first, second, relation = of_pairs.unpack(keys)
            yield packing.keys(subcorpus * size + first, second, forward[relation]), counts
            yield packing.keys(subcorpus * size + second, first, backward[relation]), counts

    def add_ids(rows: pa.Table) -> pa.Table:
        subcorpus, word = np.divmod(rows["key"].to_numpy(), size)
        return rows.append_column("subcorpus", pa.array(subcorpus)).append_column("word_id", pa.array(word))

    most_keys = 2 * (selection.tokens if counts_arcs else selection.starts * len(labels))
    totals = sum_by_key([divided.flat_map(count_both_ways)], packing, most_keys)
    return totals.map(unpacker(packing, contexts.facts.relations, "key", "context_id")).map(add_ids)


@table(layouts.SUBCORPUS_ATTRIBUTES)
def subcorpus_attributes(
    subcorpus_contexts: BuiltTable, cooccurrence: Cooccurrence, contexts: Contexts
) -> Flow[pa.Table]:
    """The words that have a context on one side are its contexts on the other, so nothing is shuffled."""
    relations = contexts.facts.relations
    forward, backward = _number_sides(cooccurrence, contexts)
    opposite = np.zeros(len(relations), np.int64)
    opposite[forward] = backward
    opposite[backward] = forward

    def sum_rows(rows: pa.Table) -> pa.Table:
        count = rows["count"].to_numpy()
        cells = {
            "subcorpus": rows["subcorpus"],
            "context_id": rows["word_id"],
            "relation": opposite[positions_in(rows["relation"], relations)],
        }
        by_attribute = pa.table({**cells, "count": count, "information": count * np.log(count)})
        amounts = [("count", "sum"), ("count", "count"), ("information", "sum")]
        sums = by_attribute.group_by(list(cells), use_threads=False).aggregate(amounts)
        sums = sums.sort_by([(name, "ascending") for name in cells])
        total, information = columns(sums, "count_sum", "information_sum")
        attributes = {
            "subcorpus": sums["subcorpus"],
            "context_id": sums["context_id"],
            "relation": dictionary_column(sums["relation"].to_numpy(), relations),
            "count": total,
            "words": sums["count_count"],
            "entropy": np.maximum(np.log(total) - information / total, 0).round(ENTROPY_DECIMALS),
        }
        return pa.table(attributes)

    return subcorpus_contexts.scan(keep_order=True).pipe(lambda batches: whole_runs(batches, "key")).map(sum_rows)


@table(layouts.SUBCORPUS_THESAURUS)
def subcorpus_thesaurus(
    subcorpora: BuiltTable,
    subcorpus_words: BuiltTable,
    subcorpus_contexts: BuiltTable,
    subcorpus_attributes: BuiltTable,
    contexts: Contexts,
    vocabulary: Vocabulary,
    min_count: int = setting("subcorpora.min_count"),
    neighbours: int = setting("similarity.neighbours"),
) -> Flow[pa.Table]:
    tables = subcorpus_words, subcorpus_contexts, subcorpus_attributes
    relations = contexts.facts.relations
    return find_neighbours_within(subcorpora.rows, *tables, relations, vocabulary.words, min_count, neighbours)
