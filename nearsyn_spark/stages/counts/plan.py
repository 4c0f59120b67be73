"""What each segment of a corpus contributes to the counts, and the record of that for the release."""

import logging
import math
from collections import Counter, defaultdict
from typing import Any

from nearsyn_spark.corpus.build.scan import Corpus
from nearsyn_spark.corpus.formats import READERS
from nearsyn_spark.corpus.segment import SENTENCES, TREE_FRAGMENTS
from nearsyn_spark.corpus.shards import StoredSegment
from nearsyn_spark.errors import UsageError
from nearsyn_spark.settings.sections import Context
from nearsyn_spark.stages.counts.orders import ALL_SPANS, ngram_corpora

log = logging.getLogger("nearsyn")
DEFAULT_WINDOW = 2

Work = list[tuple[StoredSegment, Any]]


class Plan:
    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus
        self.ngrams = ngram_corpora(corpus.segments, corpus.pieces)
        self.sentences = [segment for segment in corpus.segments if segment.order == SENTENCES]
        self.fragments = [segment for segment in corpus.segments if segment.order == TREE_FRAGMENTS]
        self.work: Work = [(segment, ALL_SPANS) for segment in self.sentences + self.fragments]
        for ngrams in self.ngrams:
            for length, spans in ngrams.spans().items():
                self.work += [(segment, spans) for segment in ngrams.orders[length].segments]
        if sum(segment.mass for segment, _ in self.work) > 2.0**62:
            raise UsageError("the corpus's counts add up to more than 64 bits can hold")

    @property
    def identity(self) -> list[Any]:
        """The files and how they were grouped, which is all that the counts depend on."""
        return [self.corpus.fingerprint, [(ngrams.name, list(ngrams.spans().items())) for ngrams in self.ngrams]]

    def supplying(self, shortest: int, longest: int) -> Work:
        wanted = (2 << min(longest, 61)) - (1 << shortest)
        return [(segment, spans) for segment, spans in self.work if spans & wanted]

    def longest_rows(self) -> Work:
        """The rows that show the most context, once for each corpus."""
        longest = [ngrams.orders[max(ngrams.orders)].segments for ngrams in self.ngrams]
        return [(segment, ALL_SPANS) for segments in [self.sentences, *longest] for segment in segments]

    def context(self, chosen: Context | None) -> Context:
        contents = {item.content for item in self.corpus.pieces.values()}
        context = chosen or ("dependency" if contents == {"tree fragments"} else "positional")
        able = {"dependency": {"trees", "tree fragments"}, "document": {"text", "trees"}}
        unable = contents - able.get(context, {"text", "trees", "ngrams"})
        for item in self.corpus.pieces.values():
            if item.content in unable:
                raise UsageError(
                    f"association.context={context} cannot be counted from {item.source.name}, which holds "
                    f"{item.content}: choose another context, or leave that file out"
                )
        return context

    @property
    def reach(self) -> float:
        """The greatest distance that any rows show."""
        return math.inf if self.sentences or not self.ngrams else max(max(own.orders) - 1 for own in self.ngrams)

    def window(self, chosen: int | None) -> int:
        wanted = chosen or DEFAULT_WINDOW
        reaches = {ngrams.name: max(ngrams.orders) - 1 for ngrams in self.ngrams}
        reach = int(min(wanted, self.reach))
        if chosen and chosen > reach:
            raise UsageError(
                f"counts.window={chosen} needs {chosen + 1}-grams, but the longest rows are {reach + 1}-grams"
            )
        for name, own in reaches.items():
            if own < wanted:
                log.warning("%s has only up to %d-grams, so its window is %d, not %d", name, own + 1, own, wanted)
        return min(wanted, reach)

    @property
    def least_count(self) -> int:
        """Above 1 in a corpus that dropped its rare n-grams."""
        return min((stored.least for stored, _ in self.supplying(2, 61)), default=1)

    @property
    def has_documents(self) -> bool:
        return not self.ngrams and not self.fragments

    def google_unigram_files(self) -> list[str]:
        """If they are all that words are counted from."""
        work, pieces = self.supplying(1, 1), self.corpus.pieces
        items = [pieces[stored.pieces[0]] for stored, _ in work]
        formats = {READERS[item.verdict.reader].format for item in items if item.verdict}
        usable = formats == {"google-books"} and all(stored.order == 1 for stored, _ in work)
        return sorted({item.source.path for item in items}) if usable else []

    def inputs(self) -> list[dict[str, Any]]:
        """A row for each file that was found: how it was read, or why it was not."""
        rows: dict[str, Counter[str]] = defaultdict(Counter)
        for key, report in self.corpus.reports.items():
            rows[self.corpus.pieces[key].source.name].update(rows=report.rows, bad=sum(report.rejected.values()))
        details: dict[str, dict[str, Any]] = defaultdict(lambda: {"orders": [], "note": ""})
        for ngrams in self.ngrams:
            note = "; ".join(ngrams.notes())
            if note:
                log.warning("%s: %s", ngrams.name, note)
            for length, order in ngrams.orders.items():
                for name in order.files:
                    details[name] |= {"corpus": ngrams.name, "note": note, "orders": [*details[name]["orders"], length]}
        for reason, count in Counter(item.reason for item in self.corpus.inputs if item.reason).items():
            example = next(item.source.name for item in self.corpus.inputs if item.reason == reason)
            log.info("left %s%s: %s", example, f" and {count - 1} more" if count > 1 else "", reason)
        return [
            {
                "file": item.source.name,
                "bytes": item.source.size,
                "modified": item.source.modified,
                "read": not item.reason,
                "format": item.verdict.reader if item.verdict else "",
                "corpus": item.home,
                "rows": rows[item.source.name]["rows"],
                "bad_rows": rows[item.source.name]["bad"],
                **details[item.source.name],
                **({"note": item.reason} if item.reason else {}),
            }
            for item in self.corpus.inputs
        ]
