"""The evidence on each pair of terms. Workers add it up, and no pair is shuffled."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearsyn_spark.corpus.segment import Segment
from nearsyn_spark.numeric.arrays import Array, columns, positions_in, rebatch, split_by
from nearsyn_spark.spark.flow import release_memory
from nearsyn_spark.spark.parcels import Partition
from nearsyn_spark.spark.sums import Amounts, Total
from nearsyn_spark.stages.association.contexts import attribute_keys
from nearsyn_spark.stages.counts.build.supply import Selection, StoredSupply
from nearsyn_spark.stages.counts.phrases import Phrases
from nearsyn_spark.stages.nodes import derived
from nearsyn_spark.stages.synonyms import overlap
from nearsyn_spark.stages.synonyms.build.terms import NEIGHBOURS
from nearsyn_spark.stages.synonyms.candidates import Lists, find_candidates
from nearsyn_spark.stages.synonyms.contexts import RELATIONS, Totals, Weigher
from nearsyn_spark.stages.synonyms.evidence import Evidence
from nearsyn_spark.stages.synonyms.meetings import WAYS, Meetings, Partners, count_meetings
from nearsyn_spark.stages.synonyms.termlist import TermList
from nearsyn_spark.stages.synonyms.words import Words
from nearsyn_spark.stages.tables import BuiltTable

LISTED = pa.schema({"word_id": pa.int32(), "neighbour_id": pa.int32(), "similarity": pa.float64()})
ROWS_AT_A_TIME = 1 << 20
BYTES_PER_CONTEXT = 64  # its row, and its copies and its weight


@derived
def pair_evidence(
    supply: StoredSupply,
    rows_with_terms: Selection,
    term_words: Words,
    term_list: TermList,
    abbreviations: BuiltTable,
    term_contexts: BuiltTable,
    context_totals: Totals,
    term_neighbours: BuiltTable | None,
    thesaurus: BuiltTable,
    language: str,
) -> Evidence:
    defined = abbreviations.read()
    word_lists = _read_lists(thesaurus, term_list)
    lists = _read_lists(term_neighbours, term_list) if term_neighbours else word_lists
    pairs = find_candidates(term_list, lists, word_lists, defined)
    of_pairs, of_terms = _sum_overlap(term_contexts, context_totals, pairs.first, pairs.second)
    partners = Partners.of(term_list.lemma_ids, pairs.first, pairs.second)
    return Evidence(
        terms=term_list,
        pairs=pairs,
        lists=lists,
        word_lists=word_lists,
        abbreviations=defined,
        totals=context_totals,
        overlap=of_pairs,
        self_overlap=of_terms,
        partners=partners,
        meetings=_sum_meetings(supply, rows_with_terms, term_words, term_list, partners),
        tokens=rows_with_terms.starts,
        is_running_text=supply.has_documents,
        language=language,
    )


def _read_lists(neighbours: BuiltTable, terms: TermList) -> Lists:
    """Bring the top of each term's list to the driver."""
    rows = neighbours.scan("word", "neighbour", "rank", "similarity", keep_order=True)
    spellings = rows.cluster.broadcast(terms.terms)

    def top_by_ids(batch: pa.Table) -> pa.Table:
        batch = batch.filter(pc.field("rank") <= NEIGHBOURS)
        word, neighbour = (positions_in(batch[name], spellings.value) for name in ("word", "neighbour"))
        by_ids = pa.table([word, neighbour, batch["similarity"]], LISTED)
        return by_ids.filter((word >= 0) & (neighbour >= 0))

    return Lists(rows.pipe(lambda batches: rebatch(batches, ROWS_AT_A_TIME)).map(top_by_ids).to_table(LISTED), terms)


def _as_amounts(values: Array) -> Amounts:
    keys = np.flatnonzero(values)
    return Amounts(keys, values.ravel()[keys])


def _in_order_of_terms(stretches: Iterable[pa.Table]) -> pa.Table:
    """Each is a stretch of a table that is sorted by term, so only the stretches need sorting."""
    return pa.concat_tables(sorted(stretches, key=lambda rows: (rows["term"][0].as_py(), rows["term"][-1].as_py())))


def _sum_overlap(term_contexts: BuiltTable, totals: Totals, first: Array, second: Array) -> tuple[Array, Array]:
    """Give the overlap of each pair, and of each term with itself. A task takes all the terms of some contexts."""
    every_term = np.arange(len(totals.of_terms))
    first, second = np.append(first, every_term), np.append(second, every_term)
    order = np.argsort(first, kind="stable")
    rows = term_contexts.scan(keep_order=True)
    shared = rows.cluster.broadcast((Weigher(totals), first[order], second[order]))
    partitions = rows.cluster.partitions(term_contexts.rows, BYTES_PER_CONTEXT)

    def address(batch: pa.Table) -> Iterator[tuple[int, pa.Table]]:
        attributes = attribute_keys(batch, RELATIONS).astype(np.int32)
        cells = pa.table({"term": batch["word_id"], "attribute": attributes, "count": batch["count"].cast(pa.int32())})
        return split_by(batch["context_id"].to_numpy() % partitions, cells)

    def measure(partition: Partition) -> list[Amounts]:
        term, attribute, count = columns(_in_order_of_terms(partition.tables), "term", "attribute", "count")
        release_memory()
        return [_as_amounts(overlap.measure_overlap(term, attribute, count, *shared.value))]

    shape = len(first), len(RELATIONS), overlap.MEASURES
    [sums] = rows.flat_map(address).shuffle(partitions).map(measure).reduce(Total(int(np.prod(shape)), np.int64))
    measured = np.empty(shape, np.float32)
    measured[order] = sums.reshape(shape) * overlap.UNIT
    pairs = len(first) - len(every_term)
    return measured[:pairs], measured[pairs:]


def _sum_meetings(supply: StoredSupply, rows: Selection, words: Words, terms: TermList, partners: Partners) -> Meetings:
    segments = supply.corpus.read_as_written(rows.stored)
    shared = segments.cluster.broadcast((words, Phrases(terms.terms), partners))

    def count(items: Iterable[tuple[Segment, int]]) -> list[list[Amounts]]:
        meetings = count_meetings((segment for segment, _ in items), *shared.value)
        return [[_as_amounts(values) for values in meetings]]

    by_term = Total(len(terms), np.int64)
    times, *of_terms = segments.pipe(count).reduce(
        Total(len(partners.earlier) * WAYS, np.int64), by_term, by_term, by_term
    )
    return Meetings(times.reshape(-1, WAYS), *of_terms)
