"""Searching a release's text for many queries at once. Only the blocks that hold all of a query's words are read."""

import heapq
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import count, product
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from nearsyn_spark.corpus.segment import SENTENCES
from nearsyn_spark.numeric.arrays import Array, offsets_of, run_starts
from nearsyn_spark.stages.concordance.query.terms import NO_SYMBOL, Term, TermFinder, match_keys
from nearsyn_spark.stages.concordance.query.text import (
    DICTIONARIES_CACHED,
    NOWHERE,
    CorpusText,
    Passage,
    TextSegment,
)
from nearsyn_spark.stages.concordance.query.units import AS_DEPENDENT, Neighbourhood, Units


class Query(NamedTuple):
    """Any of `terms`; or, with `collocates`, any of them in any of the relations to any of those.

    A relation is a distance, a label such as `amod` or `amod-of`, or ANY_ARC.
    """

    terms: Sequence[Term]
    collocates: Sequence[Term] = ()
    relations: Sequence[int | str] = ()


class Hits(NamedTuple):
    """What a block has for the queries. Tokens are numbered within the passage."""

    segment: TextSegment
    passage: Passage
    queries: Array
    starts: Array
    ends: Array
    collocate_starts: Array

    @property
    def rows(self) -> Array:
        return self.passage.find_rows(self.starts)

    def take(self, places: Array) -> "Hits":
        arrays = (self.queries, self.starts, self.ends, self.collocate_starts)
        return Hits(self.segment, self.passage, *(values[places] for values in arrays))


class _Candidates(NamedTuple):
    segment: TextSegment
    word_ids: Array
    in_block: Array  # in_block[query, block] tells whether the block has all the words that the query needs.


class Search:
    """Yields hits block by block, by each block's least position. A caller may lower `last_positions` meanwhile."""

    def __init__(
        self, text: CorpusText, queries: Sequence[Query], phrases: Sequence[Term] = (), only_sentences: bool = False
    ) -> None:
        """Either all the queries have collocates or none has. `phrases` are those that the release counted."""
        self.last_positions = np.full(len(queries), NOWHERE - 1)  # No later block is read for a query's sake.
        self._text = text
        self._only_sentences = only_sentences
        self._relations = list(dict.fromkeys(relation for query in queries for relation in query.relations))
        terms = [term for query in queries for term in query.terms]
        collocates = [term for query in queries for term in query.collocates]
        words = [word for term in (*terms, *collocates, *phrases) for word in term]
        words += [relation.removesuffix(AS_DEPENDENT) for relation in self._relations if isinstance(relation, str)]
        self._symbols = {word: symbol for symbol, word in enumerate(dict.fromkeys(words))}
        self._words = pa.array(list(self._symbols), pa.string())
        self._terms = TermFinder(terms, self._symbols)
        self._collocates = TermFinder(collocates, self._symbols)
        self._phrases = TermFinder(phrases, self._symbols)
        self._needs = [_Needs([query.terms for query in queries], self._symbols)]
        if collocates:
            self._needs.append(_Needs([query.collocates for query in queries], self._symbols))
        keys = [(key, number) for number, query in enumerate(queries) for key in self._list_keys(query)]
        self._keys, self._query_of_key = np.array(sorted(set(keys)), np.int64).reshape(-1, 2).T

    def _make_key(self, term: Any, collocate: Any, relation: Any) -> Any:
        return (term * len(self._collocates.numbers) + collocate) * len(self._relations) + relation

    def _list_keys(self, query: Query) -> list[int]:
        terms = [self._terms.numbers[term] for term in query.terms]
        if not query.collocates:
            return terms
        collocates = [self._collocates.numbers[term] for term in query.collocates]
        relations = [self._relations.index(relation) for relation in query.relations]
        return [self._make_key(*numbers) for numbers in product(terms, collocates, relations)]

    def _find_blocks(self) -> Iterator[tuple[_Candidates, int]]:
        """Yield the blocks that are worth reading. A shard or a segment is opened only when its turn has come."""
        ties = count()
        waiting: list[tuple[int, int, Any]] = [(first, next(ties), shard) for first, shard in self._text.list_shards()]
        while waiting and waiting[0][0] <= self.last_positions.max(initial=-1):
            position, _, item = heapq.heappop(waiting)
            if isinstance(item, int):
                for segment in self._text.list_segments(item):
                    heapq.heappush(waiting, (segment.first_position, next(ties), segment))
            elif isinstance(item, TextSegment):
                for candidates, block in self._list_candidates(item):
                    heapq.heappush(waiting, (int(item.block_positions[block]), next(ties), (candidates, block)))
            else:
                candidates, block = item
                if (position <= self.last_positions[candidates.in_block[:, block]]).any():
                    yield item

    def _list_candidates(self, segment: TextSegment) -> list[tuple[_Candidates, int]]:
        if self._only_sentences and segment.order != SENTENCES:
            return []
        places = segment.find_words(self._words)
        if places is None:
            return []
        in_block = np.logical_and.reduce([needs.find_blocks(places.in_block) for needs in self._needs])
        candidates = _Candidates(segment, places.ids, in_block)
        return [(candidates, block) for block in np.flatnonzero(in_block.any(axis=0)).tolist()]

    def _find_terms(self) -> Iterator[tuple[_Candidates, Passage, Array]]:
        """Yield each block that is worth reading, with the symbol of each form."""
        word_ids: dict[TextSegment, Array] = {}

        @lru_cache(DICTIONARIES_CACHED)
        def number_forms(segment: TextSegment) -> Array:
            ids = word_ids[segment]
            symbol_of_word = np.full(max(segment.word_of_form.max(), ids.max()) + 1, NO_SYMBOL, np.int32)
            symbol_of_word[ids[ids >= 0]] = np.flatnonzero(ids >= 0)
            return symbol_of_word[segment.word_of_form]

        for candidates, block in self._find_blocks():
            word_ids[candidates.segment] = candidates.word_ids
            yield candidates, candidates.segment.read_block(block), number_forms(candidates.segment)

    def find_neighbourhoods(self) -> Iterator[Neighbourhood]:
        """Yield, for each block, only the rows that hold one of the terms."""
        for candidates, block, symbol_of_form in self._find_terms():
            rows = np.sort(block.find_rows(self._terms.find(block, symbol_of_form).starts))
            if len(rows):
                passage = block.take(rows[run_starts(rows)])
                units = Units(candidates.segment, passage, self._phrases.find(passage, symbol_of_form))
                terms = units.keep_whole(self._terms.find(passage, symbol_of_form))
                yield Neighbourhood(candidates.segment, passage, units, terms, candidates.word_ids, symbol_of_form)

    def __iter__(self) -> Iterator[Hits]:
        if self._collocates.numbers:
            yield from map(self._find_pairs, self.find_neighbourhoods())
            return
        for candidates, passage, symbol_of_form in self._find_terms():
            terms = self._terms.find(passage, symbol_of_form)
            places, keys = match_keys(terms.terms, self._keys)
            starts = terms.starts[places]
            yield Hits(candidates.segment, passage, self._query_of_key[keys], starts, terms.ends[places], starts)

    def _find_pairs(self, near: Neighbourhood) -> Hits:
        collocates = near.units.keep_whole(self._collocates.find(near.passage, near.symbol_of_form))
        links = []
        for number, relation in enumerate(self._relations):
            if isinstance(relation, int):
                terms, others = near.link_by_distance(collocates, relation)
            else:
                label = near.word_ids[self._symbols[relation.removesuffix(AS_DEPENDENT)]]
                terms, others = near.link_by_arcs(collocates, relation, label)
            links.append((terms, others, np.full(len(terms), number)))
        terms, others, relations = map(np.concatenate, zip(*links, strict=True))
        places, keys = match_keys(
            self._make_key(near.terms.terms[terms], collocates.terms[others], relations), self._keys
        )
        linked = near.terms.take(terms[places])
        collocate_starts = collocates.starts[others[places]]
        return Hits(near.segment, near.passage, self._query_of_key[keys], linked.starts, linked.ends, collocate_starts)


class _Needs:
    """For each query, some terms, of which a block must have all the words of at least one."""

    def __init__(self, terms_by_query: Sequence[Sequence[Term]], symbols: dict[str, int]) -> None:
        terms = [term for of_query in terms_by_query for term in of_query]
        self._symbols = np.array([symbols[word] for term in terms for word in term], np.int64)
        self._term_starts = offsets_of(np.array([len(term) for term in terms], np.int64))[:-1]
        self._query_starts = offsets_of(np.array([len(of_query) for of_query in terms_by_query], np.int64))[:-1]

    def find_blocks(self, word_in_block: Array) -> Array:
        term_in_block = np.logical_and.reduceat(word_in_block[self._symbols], self._term_starts)
        return np.logical_or.reduceat(term_in_block, self._query_starts)
