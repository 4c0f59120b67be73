"""Which segments of a corpus supply which counts, so that each occurrence is counted once.

Each segment comes with its `spans`: a mask with bit s set if it supplies what spans s tokens (see orders.py).
"""

import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from nearsyn_spark.corpus.build.scan import Corpus
from nearsyn_spark.corpus.formats import READERS
from nearsyn_spark.corpus.segment import SENTENCES, TREE_FRAGMENTS, Segment
from nearsyn_spark.corpus.shards import StoredSegment
from nearsyn_spark.corpus.word_counts import WordCounts, count_segment
from nearsyn_spark.errors import UsageError
from nearsyn_spark.settings.sections import Context
from nearsyn_spark.spark.flow import Flow
from nearsyn_spark.stages.counts.orders import ALL_SPANS, LONGEST_SPAN, NgramCorpus, ngram_corpora, span_mask
from nearsyn_spark.stages.counts.phrases import Phrases
from nearsyn_spark.store.tables import fingerprint

log = logging.getLogger("nearsyn")
T = TypeVar("T")
Segments = Flow[tuple[Segment, int]]
SegmentCounts = Flow[tuple[WordCounts, int]]

DEFAULT_WINDOW = 2
MOST_OCCURRENCES = 2.0**62  # Sums must fit 64 bits.
CONTENTS_FOR_CONTEXT = {"dependency": {"trees", "tree fragments"}, "document": {"text", "trees"}}
CONTENTS_FOR_WINDOWS = {"text", "trees", "ngrams"}
FORMATS_WITHOUT_HEADS = "vertical", "text"  # They may give sentences of tokens all the same.


def join_phrases(segments: Flow[tuple[Segment, T]], phrases: Sequence[str]) -> Flow[tuple[Segment, T]]:
    """Make one token of each of these phrases."""
    if not phrases:
        return segments
    trie = segments.cluster.broadcast(Phrases(phrases))
    return segments.map(lambda item: (trie.value.joined(item[0]), item[1]))


def count_segments(segments: Segments) -> SegmentCounts:
    return segments.map(lambda item: (count_segment(item[0]), item[1]))


@dataclass(frozen=True)
class Selection:
    """The segments for one pass over the corpus, and the sizes by which that pass is planned."""

    open: Callable[[], Segments]
    tokens: int
    rows: int
    starts: int  # the tokens at which a pair can start: all of a sentence's, but only the first of an n-gram's
    dictionary_words: int  # the summed sizes of the segments' dictionaries
    word_order: int = 1  # the longest n-grams from which single words are counted
    stored: list[tuple[StoredSegment, int]] = field(default_factory=list)
    open_stored_counts: Callable[[], SegmentCounts] | None = None

    def read(self, phrases: Sequence[str] = ()) -> Segments:
        return join_phrases(self.open(), phrases)

    def read_word_counts(self, phrases: Sequence[str] = ()) -> SegmentCounts:
        """Shards keep their words' counts, but those know nothing of phrases."""
        if self.open_stored_counts and not phrases:
            return self.open_stored_counts()
        return count_segments(self.read(phrases))


class Supply:
    """Running text with no files behind it, as a DataFrame is. Every segment supplies every span."""

    fingerprint = ""
    is_plain_text = True
    has_documents = False
    has_fragments = False
    least_count = 1
    lemma_language = ""
    reach = math.inf  # the greatest distance that any rows show
    ngram_corpora: Sequence[NgramCorpus] = ()

    def __init__(self, everything: Selection) -> None:
        self._everything = everything

    def select(self, shortest: int = 1, longest: int = LONGEST_SPAN, fragments: bool = True) -> Selection:
        """The segments that supply any span of these lengths. Fragments of trees do not show the words' order."""
        return self._everything

    def longest_rows(self) -> Selection:
        """The rows that show the most context, once for each corpus."""
        return self._everything

    def context(self, chosen: Context | None) -> Context:
        if chosen in CONTENTS_FOR_CONTEXT:
            raise UsageError(f"association.context={chosen} needs the corpus's files: use refresh")
        return chosen or "positional"

    def window(self, chosen: int | None) -> int:
        wanted = chosen or DEFAULT_WINDOW
        if chosen and chosen > self.reach:
            raise UsageError(
                f"counts.window={chosen} needs {chosen + 1}-grams, but the longest rows are {self.reach + 1}-grams"
            )
        for ngrams in self.ngram_corpora:
            order = max(ngrams.orders)
            if order <= wanted:
                log.warning(
                    "%s has only up to %d-grams, so its window is %d, not %d", ngrams.name, order, order - 1, wanted
                )
        return int(min(wanted, self.reach))


class StoredSupply(Supply):
    """A scanned corpus, of any mix of sentences, trees and n-grams."""

    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus
        self.lemma_language = corpus.lemma_language
        self.ngram_corpora = ngram_corpora(corpus.segments, corpus.pieces)
        self._sentences = [segment for segment in corpus.segments if segment.order == SENTENCES]
        fragments = [segment for segment in corpus.segments if segment.order == TREE_FRAGMENTS]
        self._supplied = [(segment, ALL_SPANS) for segment in self._sentences + fragments]
        for ngrams in self.ngram_corpora:
            for order, spans in ngrams.spans().items():
                self._supplied += [(segment, spans) for segment in ngrams.orders[order].segments]
        if sum(segment.mass for segment, _ in self._supplied) > MOST_OCCURRENCES:
            raise UsageError("the corpus's counts add up to more than 64 bits can hold")

        grouping = [(ngrams.name, ngrams.spans()) for ngrams in self.ngram_corpora]
        self.fingerprint = fingerprint(corpus.fingerprint, [(name, list(spans.items())) for name, spans in grouping])
        self._contents = {item.content for item in corpus.pieces.values()}
        self.is_plain_text = self._contents <= {"text"}
        self.has_fragments = bool(fragments)
        self.has_documents = not self.ngram_corpora and not fragments
        self.least_count = min((segment.least for segment, _ in self.select(shortest=2).stored), default=1)
        if self.ngram_corpora and not self._sentences:
            self.reach = max(max(ngrams.orders) for ngrams in self.ngram_corpora) - 1

    def select(self, shortest: int = 1, longest: int = LONGEST_SPAN, fragments: bool = True) -> Selection:
        wanted = span_mask(shortest, longest)
        chosen = [(segment, spans) for segment, spans in self._supplied if spans & wanted]
        if not fragments:
            chosen = [(segment, spans) for segment, spans in chosen if segment.order != TREE_FRAGMENTS]
        return self._selection(chosen)

    def longest_rows(self) -> Selection:
        segments = list(self._sentences)
        for ngrams in self.ngram_corpora:
            segments += ngrams.orders[max(ngrams.orders)].segments
        return self._selection([(segment, ALL_SPANS) for segment in segments])

    def _selection(self, chosen: list[tuple[StoredSegment, int]]) -> Selection:
        segments = [segment for segment, _ in chosen]
        word_orders = [segment.order for segment, spans in chosen if spans & span_mask(1, 1)]
        return Selection(
            open=lambda: self.corpus.read(chosen),
            tokens=sum(segment.tokens for segment in segments),
            rows=sum(segment.rows for segment in segments),
            starts=sum(segment.tokens if segment.order == SENTENCES else segment.rows for segment in segments),
            dictionary_words=sum(segment.words for segment in segments),
            word_order=max([1, *word_orders]),
            stored=chosen,
            open_stored_counts=lambda: self.corpus.read_word_counts(chosen),
        )

    def context(self, chosen: Context | None) -> Context:
        context = chosen or ("dependency" if self._contents == {"tree fragments"} else "positional")
        usable = CONTENTS_FOR_CONTEXT.get(context, CONTENTS_FOR_WINDOWS)
        for item in self.corpus.pieces.values():
            if item.content not in usable:
                raise UsageError(
                    f"association.context={context} cannot be counted from {item.source.name}, which holds "
                    f"{item.content}: choose another context, or leave that file out"
                )
            if context == "dependency" and item.reader and item.reader.format in FORMATS_WITHOUT_HEADS:
                raise UsageError(f"association.context=dependency needs trees, and {item.source.name} has no heads")
        return context

    def google_unigram_files(self) -> list[str]:
        """Google Books' files of 1-grams, if words are counted from nothing else."""
        segments = [segment for segment, _ in self.select(1, 1).stored]
        items = [self.corpus.pieces[segment.pieces[0]] for segment in segments]
        formats = {READERS[item.verdict.reader].format for item in items if item.verdict}
        if formats != {"google-books"} or any(segment.order != 1 for segment in segments):
            return []
        return sorted({item.source.path for item in items})
