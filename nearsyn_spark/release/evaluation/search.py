"""Whether a release's synonyms, or its whole expansion, help BM25 on a collection. Tantivy does the searching."""

from collections.abc import Callable, Sequence

import msgspec
import numpy as np
import tantivy
from tantivy import Filter, Occur
from tantivy import Query as EngineQuery

from nearsyn_spark.language.stemming import STEMMERS
from nearsyn_spark.language.stop_words import STOP_LISTS
from nearsyn_spark.release.evaluation.collections import Collection, Document, Query
from nearsyn_spark.release.expansion import Group
from nearsyn_spark.release.release import Release

DEPTH = 1000  # MAP is taken over so many results, as at TREC.
NDCG_DEPTH = 10
QUERIES_LISTED = 5
EXACT_BOOST = 10  # docs/tutorials/search.md has the same.
INDEX_BYTES = 256 << 20


class Moved(msgspec.Struct):
    query: str
    before: float  # its average precision without expansion
    after: float


class Run(msgspec.Struct):
    method: str
    map: float
    ndcg_at_10: float
    better: int  # queries whose average precision rose
    worse: int
    gain_most: list[Moved]
    lose_most: list[Moved]


class SearchReport(msgspec.Struct):
    queries: int
    judged: bool  # Otherwise the queries were the documents' titles.
    runs: list[Run]


class FilteredGroup(Group, frozen=True):
    """A synonym filter makes no allowance for the length of a phrase."""

    @property
    def boosts(self) -> dict[str, float]:
        return self.alternatives


class Engine:
    """An index in memory, with the usual analyser for the language."""

    def __init__(self, documents: Sequence[Document], language: str) -> None:
        analyser = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple()).filter(Filter.lowercase())
        if language in STOP_LISTS:
            analyser = analyser.filter(Filter.stopword(STOP_LISTS[language]))
        if language in STEMMERS:
            analyser = analyser.filter(Filter.stemmer(STEMMERS[language]))
        fields = tantivy.SchemaBuilder()
        fields.add_text_field("text", tokenizer_name="usual")
        fields.add_integer_field("place", fast=True)
        self._index = tantivy.Index(fields.build())
        self._index.register_tokenizer("usual", analyser.build())
        writer = self._index.writer(INDEX_BYTES, num_threads=1)  # With one thread, ties always fall the same way.
        for place, document in enumerate(documents):
            writer.add_document(tantivy.Document(place=place, text=f"{document.title or ''} . {document.text or ''}"))
        writer.commit()
        writer.wait_merging_threads()
        self._index.reload()
        self._searcher = self._index.searcher()

    def search(self, groups: Sequence[Group], depth: int = DEPTH) -> list[int]:
        """The places of the best documents. A group scores as its best term does, as in our query for OpenSearch."""
        clauses = []
        for group in groups:
            terms = [self._phrase(term, weight) for term, weight in [(group.term, 1.0), *group.boosts.items()]]
            clauses.append(
                (Occur.Should, EngineQuery.boost_query(EngineQuery.disjunction_max_query(terms), group.weight))
            )
        hits = self._searcher.search(EngineQuery.boolean_query(clauses), depth, count=False).hits
        return self._searcher.fast_field_values("place", [address for _, address in hits])  # type: ignore[return-value]

    def _phrase(self, term: str, weight: float) -> EngineQuery:
        without_syntax = term.replace("\\", " ").replace('"', " ")  # The analyser would drop both.
        query, _ = self._index.parse_query_lenient(f'"{without_syntax}"', ["text"])
        return EngineQuery.boost_query(query, weight)


def average_precision(results: Sequence[int], query: Query) -> float:
    ranks = np.flatnonzero([place in query.grades for place in results]) + 1
    return float((np.arange(1, len(ranks) + 1) / ranks).sum() / len(query.grades))


def ndcg(results: Sequence[int], query: Query) -> float:
    """With a document's grade as its gain, as trec_eval has it."""

    def discounted(gains: Sequence[int]) -> float:
        return sum(gain / np.log2(rank + 1) for rank, gain in enumerate(gains[:NDCG_DEPTH], 1))

    best = discounted(sorted(query.grades.values(), reverse=True))
    return float(discounted([query.grades.get(place, 0) for place in results[:NDCG_DEPTH]]) / best)


def on_collection(release: Release, collection: Collection) -> SearchReport:
    def with_export(text: str) -> list[Group]:
        """The query as it was typed, and beside it the query through the synonym filter, as the tutorial has them."""
        groups = [Group(group.term, EXACT_BOOST * group.weight) for group in release.expander.plain(text)]
        for group in release.expander.filtered(text):
            has_weights = release.settings.export.weights
            alternatives = group.alternatives if has_weights else dict.fromkeys(group.alternatives, 1.0)
            groups.append(FilteredGroup(group.term, group.weight, alternatives))
        return groups

    methods: dict[str, Callable[[str], list[Group]]] = {
        "BM25": release.expander.plain,
        "with the export": with_export,
        "with expand": release.expand,
    }
    engine = Engine(collection.documents, release.language)
    runs = []
    baseline: list[float] = []
    for method, expand in methods.items():
        results = [(engine.search(expand(query.text)), query) for query in collection.queries]
        precisions = [average_precision(*result) for result in results]
        baseline = baseline or precisions
        texts = [query.text for query in collection.queries]
        moves = sorted(map(Moved, texts, baseline, precisions), key=lambda move: move.before - move.after)
        gains = [move for move in moves if move.after > move.before]
        losses = [move for move in reversed(moves) if move.after < move.before]
        run = Run(
            method,
            map=float(np.mean(precisions)),
            ndcg_at_10=float(np.mean([ndcg(*result) for result in results])),
            better=len(gains),
            worse=len(losses),
            gain_most=gains[:QUERIES_LISTED],
            lose_most=losses[:QUERIES_LISTED],
        )
        runs.append(run)
    return SearchReport(len(collection.queries), collection.is_judged, runs)
