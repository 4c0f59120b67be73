"""The `writing` stage: the small tables that `suggest` and `check` hold in memory.

Only the collocations need a pass over the corpus. The rest is worked out on the driver, from at most MOST_WORDS words
and MOST_PAIRS pairs.
"""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearsyn_spark.corpus.segment import Segment
from nearsyn_spark.language.languages import ENGLISH, Patterns
from nearsyn_spark.language.wordlists import spelled_sets
from nearsyn_spark.language.wordnet import WordNet
from nearsyn_spark.numeric.arrays import columns, positions_in, rebatch
from nearsyn_spark.spark.sums import Amounts, Total
from nearsyn_spark.stages.counts.build.counting import sum_by_key
from nearsyn_spark.stages.counts.build.supply import Supply
from nearsyn_spark.stages.counts.cells import KeyCounts, KeyPacking
from nearsyn_spark.stages.counts.tables import Cooccurrence, Vocabulary
from nearsyn_spark.stages.nodes import Built, Rows, table, value
from nearsyn_spark.stages.tables import BuiltTable
from nearsyn_spark.stages.writing import dictionary, likeness
from nearsyn_spark.stages.writing.counting import count_links
from nearsyn_spark.stages.writing.forms import WordForms
from nearsyn_spark.stages.writing.lexemes import Sources
from nearsyn_spark.stages.writing.links import LONGEST_LINK, Parser, Relation
from nearsyn_spark.stages.writing.tables import MOST_PAIRS, MOST_WORDS, Collocations, FrequentBigrams, PairFacts
from nearsyn_spark.stages.writing.tagging import describe_forms
from nearsyn_spark.store import layouts

Step = Callable[[pa.Table], pa.Table]
FEW_ROWS = 500_000  # The driver reads so many sooner than Spark starts a job.
NEAREST = 50  # neighbours of each word that may be substitutes
# The least counts that a table of pairs may be cut at: 1, 2, 3, 4, 5, 6, 7, 8, 10, 11, 13, 16, 19, ...
CUT_OFFS = np.unique(np.round(2 ** np.arange(0, 62, 0.25)).astype(np.int64))


@value
def word_lists(
    listed_sets: list[list[str]] | None, wordnet: WordNet | None, vocabulary: Vocabulary
) -> list[tuple[str, ...]]:
    """The user's own sets that have a word of the vocabulary."""
    if wordnet or not listed_sets:
        return []
    known = set(vocabulary.words[:MOST_WORDS].to_pylist())
    return [words for words in spelled_sets(listed_sets, vocabulary.facts.tokeniser) if not known.isdisjoint(words)]


@table(FrequentBigrams)
def frequent_bigrams(cooccurrence: Cooccurrence) -> Built:
    def keep_adjacent(rows: pa.Table) -> pa.Table:
        return _keep_common_words(rows, ["1"]).drop_columns("relation")

    return _keep_frequent_pairs(cooccurrence, keep_adjacent, cooccurrence.facts.least_count)


@table(layouts.WORD_FORMS)
def word_forms(
    vocabulary: Vocabulary, frequent_bigrams: FrequentBigrams, word_lists: list[tuple[str, ...]], language: str
) -> pa.Table:
    words = vocabulary.words[:MOST_WORDS].to_pylist()
    listed_words = sorted({word for members in word_lists for word in members})
    counts = vocabulary.counts[:MOST_WORDS]
    return describe_forms(words, counts, listed_words, frequent_bigrams.read(), language == ENGLISH)


@table(layouts.LINKS)
def links(supply: Supply, word_forms: BuiltTable, frequent_bigrams: FrequentBigrams, language: str) -> Rows:
    """The rules are for English, and the tagger learns from adjacent words."""
    if language != ENGLISH or not frequent_bigrams.rows:
        return layouts.LINKS.schema.empty_table()
    selection = supply.select(2, LONGEST_LINK, fragments=False)
    segments = selection.read()
    shared_forms = segments.cluster.broadcast(word_forms.read())
    packing = KeyPacking(word_forms.rows, word_forms.rows, len(Relation))

    def count_segments(items: Iterable[tuple[Segment, int]]) -> Iterator[KeyCounts]:
        words = shared_forms.value["word"].combine_chunks()
        parser = Parser(WordForms(shared_forms.value))
        for segment, spans in items:
            yield from count_links(segment, spans, segment.ids_in(words), parser, packing)

    def unpack(totals: KeyCounts) -> pa.Table:
        keys, counts = totals
        return pa.table([*packing.unpack(keys), counts], layouts.LINKS.schema.names)

    return sum_by_key([segments.pipe(count_segments)], packing, selection.rows).map(unpack)


@table(Collocations)
def collocations(links: BuiltTable, cooccurrence: Cooccurrence) -> Built:
    return _keep_frequent_pairs(links, lambda rows: rows, cooccurrence.facts.least_count)


@table(layouts.SUBSTITUTES)
def substitutes(
    vocabulary: Vocabulary,
    word_forms: BuiltTable,
    collocations: Collocations,
    thesaurus: BuiltTable,
    reranking_patterns: BuiltTable | None,
    word_patterns: Patterns,
    word_lists: list[tuple[str, ...]],
    wordnet: WordNet | None,
    language: str,
) -> pa.Table:
    forms = WordForms(word_forms.read())
    contrasts = layouts.PATTERNS.schema.empty_table()
    if reranking_patterns:
        contrasts = _gather(reranking_patterns, lambda rows: _keep_common_words(rows, word_patterns.opposite))
    sources = Sources(
        forms=forms,
        neighbours=_read_neighbours(thesaurus, vocabulary.words[:MOST_WORDS]),
        contrasts=contrasts,
        collocations=collocations.read(),
        dictionary=dictionary.from_wordnet(wordnet, forms) if wordnet else dictionary.from_lists(word_lists, forms),
        language=language,
    )
    return likeness.list_substitutes(sources)


def _gather(source: BuiltTable, step: Step) -> pa.Table:
    """Bring to the driver what a step leaves of a table, in any order."""
    if source.rows <= FEW_ROWS:
        return step(source.read())
    batches = source.scan().pipe(lambda row_groups: rebatch(row_groups, FEW_ROWS))
    return pa.concat_tables(batches.map(step).collect())


def _keep_common_words(pairs: pa.Table, relations: Iterable[str]) -> pa.Table:
    first, second = columns(pairs, "first_id", "second_id")
    has_relation = positions_in(pairs["relation"], list(relations)) >= 0
    return pairs.filter(has_relation & (first < MOST_WORDS) & (second < MOST_WORDS))


def _keep_frequent_pairs(pairs: BuiltTable, step: Step, least_count: int) -> Built:
    """Of the rows that a step leaves, keep those above the lowest cut-off that at most MOST_PAIRS pass."""

    def find_cut_offs(rows: pa.Table) -> list[Amounts]:
        return [Amounts(CUT_OFFS.searchsorted(rows["count"].to_numpy(), "right") - 1, 1)]

    if pairs.rows > MOST_PAIRS:
        [sizes] = pairs.scan().map(step).map(find_cut_offs).reduce(Total(len(CUT_OFFS), np.int64))
        passing = np.cumsum(sizes[::-1])[::-1]
        least_count = max(least_count, int(CUT_OFFS[np.argmax(passing <= MOST_PAIRS)]))
    rows = _gather(pairs, lambda rows: step(rows).filter(pc.field("count") >= least_count))
    order = [(name, "ascending") for name in rows.column_names if name != "count"]
    return Built(rows.sort_by(order), PairFacts(least_count))


def _read_neighbours(thesaurus: BuiltTable, words: pa.Array) -> pa.Table:
    """Return the nearest neighbours among these words, by their ids, in a fixed order."""

    def number_words(rows: pa.Table) -> pa.Table:
        numbered = {
            "word_id": positions_in(rows["word"], words),
            "neighbour_id": positions_in(rows["neighbour"], words),
            "rank": rows["rank"],
        }
        is_kept = (pc.field("word_id") >= 0) & (pc.field("neighbour_id") >= 0) & (pc.field("rank") <= NEAREST)
        return pa.table(numbered).filter(is_kept)

    return _gather(thesaurus, number_words).sort_by([("word_id", "ascending"), ("rank", "ascending")])
