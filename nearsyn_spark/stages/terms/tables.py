"""The tables of the `terms` stage."""

import logging
from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np
import pyarrow as pa
from msgspec.structs import replace

from nearsyn_spark.errors import InputError
from nearsyn_spark.numeric import plugins
from nearsyn_spark.numeric.arrays import Array, columns, dictionary_column, place_in_run, positions_in, whole_runs
from nearsyn_spark.settings.sections import AssociationSettings, CorpusSettings, CountSettings
from nearsyn_spark.spark.flow import Flow
from nearsyn_spark.stages.association import stage as association
from nearsyn_spark.stages.association.contexts import Marginals
from nearsyn_spark.stages.association.measures import MEASURES
from nearsyn_spark.stages.association.tables import AssociationTables
from nearsyn_spark.stages.counts.groups import Kind
from nearsyn_spark.stages.counts.tables import CountTables
from nearsyn_spark.stages.similarity.stage import Vectors
from nearsyn_spark.stages.terms import measures
from nearsyn_spark.store import layouts
from nearsyn_spark.store.tables import Layout, Table

log = logging.getLogger("nearsyn")
ALL_WORDS = CountSettings(vocabulary=2_000_000, min_count=1)


def _sums(rows: Flow[pa.Table], words: int) -> Array:
    """For each word: Σ c, Σ c·ln c, its rows, and its rows with a count above 1."""

    def add(batches: Iterable[pa.Table]) -> Iterator[Array]:
        sums = np.zeros((4, words))
        for word, count in (columns(batch, "word_id", "count") for batch in batches):
            for total, weights in zip(sums, (count, count * np.log(count), None, count > 1), strict=True):
                total += np.bincount(word, weights, words)
        yield sums

    return sum(rows.pipe(add).collect(), np.zeros((4, words)))


class TermTables:
    def __init__(self, associate: AssociationTables) -> None:
        self.associate, self.count, self.store = associate, associate.count, associate.store
        self.settings, self.groups = self.count.settings.terms, associate.groups
        self.measure = plugins.resolve("terms.measure", self.settings.measure, MEASURES)
        # The reference is another corpus, so only its letter case is read as the main one's is.
        plain = replace(self.count.settings, corpus=CorpusSettings(lowercase=self.count.settings.corpus.lowercase))
        self._reference = CountTables(self.store, self.settings.reference, plain) if self.settings.reference else None

    def tables(self) -> list[Table | None]:
        if not self.count.plan.has_documents:
            return [self.terms]
        by_category = self._keywords(layouts.CATEGORY_TERMS, "category")
        return [self.terms, self.groups.documents, self._keywords(layouts.DOCUMENT_TERMS, "document"), by_category]

    def _weighted(self, group: Kind, name: str) -> Flow[pa.Table]:
        """As `associations`, with a group in the place of the word and the words as its attributes."""

        def as_contexts(rows: pa.Table) -> pa.Table:
            cells = rows.rename_columns(["word_id", "context_id", "count"])
            return cells.append_column("relation", dictionary_column(np.zeros(len(rows), np.int32), [group]))

        cells = self.store.scan(self.groups.occurrences(group), keep_order=True).map(as_contexts)
        settings = AssociationSettings(measure=name, shift=1, smoothing=1)
        marginals = Marginals(association.attributes(cells, [group], len(self.count.words)), [group], settings)
        weigh = plugins.resolve("terms.measure", name, MEASURES).value
        return association.associations(cells, marginals, weigh, settings)

    def document_vectors(self) -> Vectors:
        """By positive PMI, which keeps a document's own words and drops those that all documents have."""
        rows = self._weighted("document", "ppmi")
        return Vectors(
            rows, self.groups.occurrences("document").rows, ["document"], len(self.count.words), 0, self.store.scratch
        )

    def _keywords(self, layout: Layout, group: Kind) -> Table:
        top = self.settings.keywords

        def make() -> Flow[pa.Table]:
            words = self.store.cluster.broadcast(self.count.words)
            names = pa.array(self.groups.categories if group == "category" else [], pa.string())

            def strongest(rows: pa.Table) -> pa.Table:
                rows = rows.filter(rows["weight"].to_numpy() > 0)
                rows = rows.take(np.lexsort((-rows["weight"].to_numpy().round(9), rows["word_id"].to_numpy())))
                rows = rows.append_column("rank", pa.array(place_in_run(rows["word_id"].to_numpy()) + 1))
                rows = rows.filter(rows["rank"].to_numpy() <= top)
                key = names.take(rows["word_id"]) if group == "category" else rows["word_id"]
                rows = rows.append_column("word", words.value.take(rows["context_id"]))
                return rows.append_column(layout.sorted_by, key)

            weighted = self._weighted(group, self.settings.measure)
            return weighted.pipe(lambda own: whole_runs(own, "word_id")).map(strongest)

        return self.store.table(layout, [self.groups.occurrences(group), self.measure.name, top], make)

    def _counts_in(self, table: Table) -> tuple[Array, float]:
        """Our words' counts in another vocabulary, and its total."""
        rows = self.store.read(table)
        counts = rows["count"].to_numpy()
        return np.append(counts, 0)[positions_in(self.count.words, rows["word"].combine_chunks())], float(counts.sum())

    @cached_property
    def _volumes(self) -> Table | None:
        """Google Books says in how many volumes each word occurs, which takes a second reading of its 1-grams."""
        count = self.count
        if not (files := count.plan.google_unigram_files()):
            return None
        corpus = replace(count.settings.corpus, volumes=True)
        return CountTables(self.store, files, replace(count.settings, corpus=corpus)).vocabulary_of([], ALL_WORDS)

    def _spread(self, occurrences: Table | None) -> dict[str, Array]:
        """The measures that need documents, as far as the corpus has them."""
        if occurrences:
            sums = _sums(self.store.scan(occurrences, "word_id", "count"), len(self.count.words))
            (total, information, holding, repeating), documents = sums, self.groups.size("document")
            return {
                "documents": holding,
                "idf": measures.idf(holding, documents),
                "residual_idf": measures.residual_idf(holding, documents, self.count.word_counts),
                "burstiness": measures.burstiness(holding, repeating),
                "document_entropy": measures.bits(total, information),
            }
        if self._volumes:
            log.warning("n-grams have no documents: idf is from Google's volumes, and burstiness is left out")
            holding = self._counts_in(self._volumes)[0]
            return {"documents": holding, "idf": measures.idf(holding, holding.max(initial=1))}
        log.warning("n-grams have no documents, so the measures that need them are left out")
        return {}

    def _against_reference(self, ours: Table, theirs: Table) -> dict[str, Array]:
        (_, own_total), (counts, total) = self._counts_in(ours), self._counts_in(theirs)
        if not total:
            raise InputError(f"terms.reference holds no words: {', '.join(self.settings.reference)}")
        return measures.against_reference(self.count.word_counts, own_total, counts, total)

    @cached_property
    def terms(self) -> Table:
        count, size, contexts = self.count, len(self.count.words), self.associate.contexts
        occurrences = self.groups.occurrences("document") if count.plan.has_documents else None
        corpora = [count, self._reference] if self._reference else []
        vocabularies = [own.vocabulary_of(count.phrase_list, ALL_WORDS) for own in corpora]

        def make() -> pa.Table:
            entropy = measures.bits(*_sums(self.store.scan(contexts, "word_id", "count"), size)[:2])
            found = {"word": count.words, "count": count.word_counts, "context_entropy": entropy}
            found |= self._spread(occurrences) | (self._against_reference(*vocabularies) if corpora else {})
            names = layouts.TERMS.schema.names
            return pa.table([pa.array(found.get(name, [None] * size), from_pandas=True) for name in names], names)

        return self.store.table(layouts.TERMS, [contexts, occurrences, self._volumes, *vocabularies], make)
