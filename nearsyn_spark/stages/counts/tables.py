"""The tables that are counted from the corpus."""

import logging
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import msgspec
import pyarrow as pa

from nearsyn_spark.corpus.build.scan import scan
from nearsyn_spark.corpus.segment import SENTENCES, TREE_FRAGMENTS
from nearsyn_spark.corpus.shards import tokeniser_of
from nearsyn_spark.errors import UsageError
from nearsyn_spark.language import wordlists
from nearsyn_spark.language.tokeniser import Tokeniser
from nearsyn_spark.numeric.arrays import Array, positions_in
from nearsyn_spark.settings import Settings
from nearsyn_spark.settings.sections import Context, CountSettings
from nearsyn_spark.spark.builder import Store
from nearsyn_spark.stages.counts import increment, stage
from nearsyn_spark.stages.counts.phrases import associated_pairs
from nearsyn_spark.stages.counts.plan import Plan, Work
from nearsyn_spark.store import layouts
from nearsyn_spark.store.files import missing_path
from nearsyn_spark.store.tables import Table

log = logging.getLogger("nearsyn")


class CountTables:
    def __init__(self, store: Store, corpus: Sequence[str], settings: Settings) -> None:
        self.store, self.paths, self.settings = store, corpus, settings
        self.plain_tokeniser = tokeniser_of(settings.corpus)
        self.phrases_text = store.read_text(settings.phrases.file)
        for path in map(store.cluster.resolve, corpus):
            if not store.cluster.files(path).match(path):
                raise missing_path(store.cluster.files(path), path)

    def tables(self) -> list[Table | None]:
        return [self.inputs, self.rejects, self.phrases, self.vocabulary, self.cooccurrence]

    @cached_property
    def plan(self) -> Plan:
        return Plan(scan(self.store, self.paths, self.settings.corpus))

    @cached_property
    def context(self) -> Context:
        return self.plan.context(self.settings.association.context)

    @cached_property
    def window(self) -> int:
        return self.plan.window(self.settings.counts.window)

    def segments(self, work: Work) -> stage.Segments:
        return stage.with_phrases(self.plan.corpus.read(work), self.phrase_list)

    @cached_property
    def inputs(self) -> Table:
        rows = self.plan.inputs()
        return self.store.table(layouts.INPUTS, [rows], lambda: pa.Table.from_pylist(rows, layouts.INPUTS.schema))

    @cached_property
    def rejects(self) -> Table | None:
        corpus = self.plan.corpus
        if not (reasons := corpus.rejected()):
            return None
        return self.store.table(layouts.REJECTS, [corpus.fingerprint], lambda: (corpus.rejects(), {"reasons": reasons}))

    def vocabulary_of(self, phrases: list[str], settings: CountSettings) -> Table:
        def make() -> Any:
            work = self.plan.supplying(1, max((phrase.count(" ") + 1 for phrase in phrases), default=1))
            segments = stage.with_phrases(self.plan.corpus.read(work), phrases)
            places = max([1, *(stored.order for stored, spans in work if spans & 1 << 1)])
            words = stage.vocabulary(segments, sum(stored.words for stored, _ in work), settings, places)
            if not len(words):
                log.warning("no word occurs counts.min_count=%d times, so the tables are empty", settings.min_count)
            tokeniser = self.plain_tokeniser
            if any(item.content != "text" for item in self.plan.corpus.pieces.values()):
                frequent = words[:100_000].to_pydict()
                tokeniser = tokeniser.fitted(dict(zip(frequent["word"], frequent["count"], strict=True)))
            return words, {"tokeniser": tokeniser}

        inputs = [self.plan.identity, phrases, settings.vocabulary, settings.min_count]
        return self.store.table(layouts.VOCABULARY, inputs, make)

    def _window_pairs(self, vocabulary: Table, phrases: list[str], window: int) -> Table:
        plan, work = self.plan, self.plan.supplying(2, 61 if phrases else window + 1)
        record = increment.recorded(self.store, plan.corpus.shard_index, work, vocabulary, phrases, window)

        def read(work: Work) -> stage.Segments:
            return stage.with_phrases(plan.corpus.read(work), phrases)

        def make() -> Any:
            starts = sum(stored.tokens if stored.order == SENTENCES else stored.rows for stored, _ in work)
            facts = {"relations": stage.distances(window), "least_count": plan.least_count, **record}
            words = self._words(vocabulary)
            if not (window and (base := increment.nearest(self.store, plan.corpus.shard_index, work, record))):
                return stage.window_cooccurrence(read(work), starts, words, max(window, 1)), facts
            log.info("cooccurrence: updating an earlier table, since only %.1f%% differs", 100 * base.share)
            earlier, cells = self.store.scan(base.table), base.table.rows + int(base.share * starts * window)
            return increment.updated(earlier, base.words, read(base.changes), cells, words, window), facts

        return self.store.table(layouts.COOCCURRENCE, [vocabulary, window], make)

    def _words(self, vocabulary: Table) -> pa.Array:
        return self.store.read(vocabulary, "word")["word"].combine_chunks()

    @cached_property
    def phrases(self) -> Table | None:
        """The user's phrases and the found ones. Both are spelled as a first count without phrases shows."""
        settings = self.settings.phrases
        if not settings.file and not settings.find:
            return None
        plain = self.vocabulary_of([], self.settings.counts)
        tokeniser = msgspec.convert(plain.facts["tokeniser"], Tokeniser)
        given = [word for word in wordlists.read_words(self.phrases_text, tokeniser) if " " in word]
        adjacent = self._window_pairs(plain, [], 1) if settings.find else None

        def make() -> pa.Table:
            found = [pa.Table.from_pylist([{"phrase": phrase} for phrase in given], layouts.PHRASES.schema)]
            if adjacent:
                shared = self.store.cluster.broadcast(self.store.read(plain))
                found += (
                    self.store.scan(adjacent).map(lambda rows: associated_pairs(rows, shared.value, settings)).collect()
                )
            rows = {row["phrase"]: row for row in pa.concat_tables(found).to_pylist()}
            return pa.Table.from_pylist([rows[phrase] for phrase in sorted(rows)], layouts.PHRASES.schema)

        return self.store.table(layouts.PHRASES, [given, adjacent, settings.min_npmi, settings.min_count], make)

    @cached_property
    def phrase_list(self) -> list[str]:
        return self.store.read(self.phrases)["phrase"].to_pylist() if self.phrases else []

    @cached_property
    def vocabulary(self) -> Table:
        return self.vocabulary_of(self.phrase_list, self.settings.counts)

    @cached_property
    def words(self) -> pa.Array:
        return self._words(self.vocabulary)

    @cached_property
    def word_list(self) -> list[str]:
        return self.words.to_pylist()

    @cached_property
    def word_counts(self) -> Array:
        return self.store.read(self.vocabulary, "count")["count"].to_numpy()

    def window_pairs(self, window: int) -> Table:
        return self._window_pairs(self.vocabulary, self.phrase_list, window)

    @property
    def tokeniser(self) -> Tokeniser:
        return msgspec.convert(self.vocabulary.facts["tokeniser"], Tokeniser)

    def ids_of(self, word_list: str, name: str) -> Array:
        words = wordlists.read_words(word_list, self.tokeniser)
        ids = positions_in(pa.array(words, pa.string()), self.words)
        if unknown := [word for word, id in zip(words, ids, strict=True) if id < 0]:
            log.warning("%d words of %s are not in the vocabulary: %s", len(unknown), name, ", ".join(unknown[:10]))
        if len(unknown) == len(words):
            raise UsageError(f"no word of {name} is in the vocabulary")
        return ids[ids >= 0]

    def whole_rows(self) -> tuple[stage.Segments, int]:
        return self.segments(self.plan.work), sum(stored.tokens for stored, _ in self.plan.work)

    @cached_property
    def cooccurrence(self) -> Table:
        if self.context != "dependency":
            return self.window_pairs(self.window)

        def make() -> Any:
            segments, tokens = self.whole_rows()
            labels = stage.dependency_labels(segments)
            facts = {"relations": labels, "least_count": self.plan.least_count}
            return stage.dependency_cooccurrence(segments, tokens, self.words, labels), facts

        return self.store.table(layouts.COOCCURRENCE, [self.vocabulary, "dependency"], make)

    @cached_property
    def patterns(self) -> Table:
        patterns = sorted({pattern for group in msgspec.structs.astuple(self.settings.patterns) for pattern in group})

        def make() -> Any:
            work = [item for item in self.plan.supplying(3, 9) if item[0].order != TREE_FRAGMENTS]
            return stage.pattern_counts(
                self.segments(work), sum(stored.rows for stored, _ in work), self.words, patterns
            )

        return self.store.table(layouts.PATTERNS, [self.vocabulary, patterns], make)
