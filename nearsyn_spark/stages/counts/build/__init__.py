"""The `count` stage: from a corpus to its vocabulary, and to how often its words occur together."""

import logging
from collections.abc import Sequence
from functools import partial
from typing import Any

import pyarrow as pa
from msgspec.structs import asdict

from nearsyn_spark.corpus.build.scan import Corpus, scan
from nearsyn_spark.corpus.shards import tokeniser_of
from nearsyn_spark.errors import UsageError
from nearsyn_spark.language import wordlists
from nearsyn_spark.language.detection import choose_language
from nearsyn_spark.language.languages import Patterns, choose_patterns
from nearsyn_spark.language.tokeniser import Tokeniser
from nearsyn_spark.settings.sections import Context, CorpusSettings, PatternSettings, PhraseSettings
from nearsyn_spark.spark.builder import Store
from nearsyn_spark.spark.cluster import Cluster
from nearsyn_spark.spark.flow import Flow
from nearsyn_spark.stages.counts import pairs
from nearsyn_spark.stages.counts.build.boilerplate import drop_repeats
from nearsyn_spark.stages.counts.build.counting import count_words, distances, sum_by_key, unpacker
from nearsyn_spark.stages.counts.build.increment import Counting, Increments, counted_pieces
from nearsyn_spark.stages.counts.build.inputs import describe_files
from nearsyn_spark.stages.counts.build.supply import StoredSupply, Supply
from nearsyn_spark.stages.counts.cells import KeyPacking
from nearsyn_spark.stages.counts.orders import LONGEST_SPAN
from nearsyn_spark.stages.counts.phrases import associated_pairs
from nearsyn_spark.stages.counts.tables import (
    Cooccurrence,
    CooccurrenceFacts,
    IncrementFacts,
    PatternCounts,
    RejectFacts,
    Rejects,
    Vocabulary,
    VocabularyFacts,
)
from nearsyn_spark.stages.nodes import Built, Option, argument, derived, setting, switch, table, value
from nearsyn_spark.stages.tables import BuiltTable
from nearsyn_spark.store import layouts

log = logging.getLogger("nearsyn")
WORDS_FOR_TOKENISER = 100_000  # The most frequent words are enough to show how a corpus was tokenised.


@argument
def corpus_paths(cluster: Cluster, given_corpus: Sequence[str]) -> list[str]:
    return cluster.existing(given_corpus)


@value
def scanned_corpus(
    store: Store,
    corpus_paths: list[str],
    settings: CorpusSettings,
    exports: tuple[str, ...] = setting("export.files", affects_rows=False),
) -> Corpus:
    """Read the files that are new to the store. Every later pass reads their shards."""
    export_paths = [request.partition("=")[2] for request in exports]
    return scan(store, corpus_paths, settings, export_paths)


@value
def supply(scanned_corpus: Corpus, repeats: BuiltTable | None) -> StoredSupply:
    return StoredSupply(drop_repeats(scanned_corpus, repeats) if repeats else scanned_corpus)


@value
def context(supply: Supply, chosen: Context | None = setting("association.context")) -> Context:
    return supply.context(chosen)


@value
def window(supply: Supply, chosen: int | None = setting("counts.window")) -> int:
    return supply.window(chosen)


@value
def files_found(supply: StoredSupply) -> list[dict[str, Any]]:
    return describe_files(supply)


@table(layouts.INPUTS)
def inputs(files_found: list[dict[str, Any]]) -> pa.Table:
    return pa.Table.from_pylist(files_found, layouts.INPUTS.schema)


@value
def has_bad_rows(scanned_corpus: Corpus) -> bool:
    return bool(scanned_corpus.rejected())


@table(Rejects, when=has_bad_rows)
def rejects(scanned_corpus: Corpus) -> Built:
    return Built(scanned_corpus.rejects(), RejectFacts(dict(scanned_corpus.rejected())))


@value
def tokeniser(settings: CorpusSettings) -> Tokeniser:
    return tokeniser_of(settings)


@table(Vocabulary)
def vocabulary(
    supply: Supply,
    phrase_list: list[str],
    tokeniser: Tokeniser,
    most_words: int = setting("counts.vocabulary"),
    min_count: int = setting("counts.min_count"),
    chosen_language: str = setting("corpus.language"),
) -> Built:
    longest_phrase = max((len(phrase.split(" ")) for phrase in phrase_list), default=1)
    selection = supply.select(1, longest_phrase)
    counts = selection.read_word_counts(phrase_list)
    words = count_words(counts, selection.dictionary_words, most_words, min_count, selection.word_order)
    if not len(words):
        log.warning("no word occurs counts.min_count=%d times, so the tables are empty", min_count)
    if not supply.is_plain_text:
        frequent = words[:WORDS_FOR_TOKENISER].to_pydict()
        tokeniser = tokeniser.fitted(dict(zip(frequent["word"], frequent["count"], strict=True)))
    its_language = choose_language(chosen_language, words["word"])
    if supply.lemma_language and not supply.ngram_corpora:
        its_language = supply.lemma_language
    elif supply.lemma_language not in ("", its_language):  # Sorted n-grams may begin with rows of any language.
        raise UsageError(
            f"the corpus's files begin like the language {supply.lemma_language!r}, but its words are like "
            f"{its_language!r}: set corpus.language, so that the right dictionary gives the lemmas"
        )
    log.info("the corpus is taken to be in the language %r (corpus.language=%s)", its_language, chosen_language)
    return Built(words, VocabularyFacts(tokeniser, its_language))


@value
def language(vocabulary: Vocabulary) -> str:
    return vocabulary.facts.language


@value
def word_patterns(language: str, settings: PatternSettings) -> Patterns:
    return choose_patterns(language, settings)


@argument
def listed_phrases(cluster: Cluster, path: str = setting("phrases.file")) -> str:
    return cluster.read_text(path)


@value
def wants_phrases(settings: PhraseSettings) -> bool:
    return bool(settings.file) or settings.find


@switch
def plain_vocabulary(vocabulary: Option) -> Option:
    return vocabulary.given(phrase_list=[])


@switch
def adjacent_pairs(
    window_pairs: Option, plain_vocabulary: Option, find: bool = setting("phrases.find")
) -> Option | None:
    return window_pairs.given(vocabulary=plain_vocabulary, phrase_list=[], window=1) if find else None


@table(layouts.PHRASES, when=wants_phrases)
def phrases(
    listed_phrases: str,
    plain_vocabulary: Vocabulary,
    adjacent_pairs: Cooccurrence | None,
    min_npmi: float = setting("phrases.min_npmi"),
    min_count: int = setting("phrases.min_count"),
) -> pa.Table:
    """The user's phrases and the found ones. Both are spelled as a first count without phrases shows."""
    listed = wordlists.read_words(listed_phrases, plain_vocabulary.facts.tokeniser)
    rows = {phrase: {"phrase": phrase} for phrase in listed if " " in phrase}
    if adjacent_pairs:
        limits = PhraseSettings(min_npmi=min_npmi, min_count=min_count)
        adjacent = adjacent_pairs.scan()
        words = adjacent.cluster.broadcast(plain_vocabulary.read())
        associated = adjacent.map(lambda batch: associated_pairs(batch, words.value, limits))
        rows |= {row["phrase"]: row for row in associated.to_table(layouts.PHRASES.schema).to_pylist()}
    return pa.Table.from_pylist([rows[phrase] for phrase in sorted(rows)], layouts.PHRASES.schema)


@value
def phrase_list(phrases: BuiltTable | None) -> list[str]:
    return phrases.read("phrase")["phrase"].to_pylist() if phrases else []


@table(layouts.COUNTED)
def counted(supply: StoredSupply) -> pa.Table:
    pieces = sorted(counted_pieces(supply.select()))
    return pa.Table.from_pylist([piece._asdict() for piece in pieces], layouts.COUNTED.schema)


@derived
def increments(store: Store, supply: StoredSupply, counted: BuiltTable) -> Increments:
    return Increments(store, supply, counted.fingerprint)


def _count_or_update(
    counting: Counting, supply: Supply, vocabulary: Vocabulary, increments: Increments | None, most_pairs: int
) -> tuple[Flow[pa.Table], IncrementFacts]:
    """Return the rows of a table of pairs, and what a later increment must know of them."""
    origin = IncrementFacts()
    if increments:
        origin = increments.describe(counting, vocabulary)
        if base := increments.best_base(counting, vocabulary):
            return increments.update(base, counting, vocabulary.words, most_pairs), origin

    segments = counting.select(supply).read(counting.phrases)
    words = segments.cluster.broadcast(vocabulary.words)
    packing = KeyPacking(vocabulary.rows, vocabulary.rows, len(counting.relations))
    count_pairs = counting.count_pairs
    occurrences = segments.flat_map(lambda item: count_pairs(*item, words.value, packing))
    return sum_by_key([occurrences], packing, most_pairs).map(unpacker(packing, counting.relations)), origin


@table(Cooccurrence)
def window_pairs(
    supply: Supply, vocabulary: Vocabulary, phrase_list: list[str], window: int, increments: Increments | None
) -> Built:
    """Each ordered pair of words at each distance. Where an earlier table is near enough, it is updated."""
    longest_span = LONGEST_SPAN if phrase_list else window + 1
    counted_window = max(window, 1)  # A corpus of single words has no window, and gives no pairs at any.
    counting = Counting(
        Cooccurrence.layout.name, distances(counted_window), pairs.window_pairs, phrase_list, (2, longest_span)
    )
    most_pairs = counting.select(supply).starts * counted_window
    rows, origin = _count_or_update(counting, supply, vocabulary, increments if window else None, most_pairs)
    facts = CooccurrenceFacts(distances(window), supply.least_count, vocabulary.rows, **asdict(origin))
    return Built(rows, facts)


@table(Cooccurrence)
def dependency_pairs(supply: Supply, vocabulary: Vocabulary, phrase_list: list[str]) -> Built:
    """Each head with each of its dependents, by the label of their arc."""
    selection = supply.select()
    segments = selection.read(phrase_list)
    labels = sorted(set(segments.flat_map(lambda item: pairs.dependency_labels(item[0])).pipe(set).collect()))
    label_array = pa.array(labels, pa.string())
    words = segments.cluster.broadcast(vocabulary.words)
    packing = KeyPacking(vocabulary.rows, vocabulary.rows, len(labels))
    arcs = segments.map(lambda item: pairs.dependency_pairs(item[0], words.value, label_array, packing))
    totals = sum_by_key([arcs], packing, selection.tokens)
    return Built(totals.map(unpacker(packing, labels)), CooccurrenceFacts(labels, supply.least_count, vocabulary.rows))


@switch
def cooccurrence(context: Context, window_pairs: Option, dependency_pairs: Option) -> Option:
    return dependency_pairs if context == "dependency" else window_pairs


@table(PatternCounts)
def patterns(
    supply: Supply,
    vocabulary: Vocabulary,
    phrase_list: list[str],
    word_patterns: Patterns,
    increments: Increments | None,
) -> Built:
    """How often each two words fill X and Y of each pattern. Where an earlier table is near enough, it is updated."""
    templates = sorted({*word_patterns.gloss, *word_patterns.opposite})
    lengths = [len(template.split()) for template in templates]
    spans = min(lengths, default=1), max(lengths, default=1)
    count_pairs = partial(pairs.pattern_pairs, patterns=templates)
    counting = Counting(PatternCounts.layout.name, templates, count_pairs, phrase_list, spans, uses_fragments=False)
    return Built(*_count_or_update(counting, supply, vocabulary, increments, counting.select(supply).rows))
