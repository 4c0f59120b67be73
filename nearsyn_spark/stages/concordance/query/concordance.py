"""The lines in which a word, a phrase or a pair occurs."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice, pairwise, product
from typing import Literal, get_args

import msgspec
import numpy as np
import pyarrow as pa

from nearsyn_spark.errors import UsageError, nearest_hint
from nearsyn_spark.forks import cached_property
from nearsyn_spark.language.parts_of_speech import split_tag
from nearsyn_spark.language.sensitive import redact
from nearsyn_spark.language.tokeniser import MARKERS
from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.stages.association.relations import Pair, list_distances, parse_span
from nearsyn_spark.stages.concordance.query import excerpts
from nearsyn_spark.stages.concordance.query.examples import COMMON_WORDS, rate_faults
from nearsyn_spark.stages.concordance.query.search import Query, Search
from nearsyn_spark.stages.concordance.query.terms import Term
from nearsyn_spark.stages.concordance.query.text import CorpusText
from nearsyn_spark.stages.concordance.query.units import ANY_ARC
from nearsyn_spark.stages.counts.tables import Cooccurrence
from nearsyn_spark.stages.query import ReleaseTables
from nearsyn_spark.stages.results import Record, Results

Order = Literal["first", "sample", "best"]
CANDIDATES_FOR_BEST = 5000  # The best lines are chosen among so many of the first.
CANDIDATES_FOR_EXAMPLE = 40
OPEN_CLASSES = "NOUN", "PROPN", "VERB", "ADJ", "ADV", "NUM", "INTJ", "SYM", "X"
MOST_READINGS = 10_000  # Of a phrase. Only one of many rare or ambiguous words has more.


class Line(Record, frozen=True):
    """`left + match + right` is the sentence or n-gram as it was written, and `count` is how often it occurred."""

    left: str
    match: str
    right: str
    file: str
    count: int = 1

    @property
    def text(self) -> str:
        return self.left + self.match + self.right

    def as_text(self) -> str:
        return self.text


class Concordance:
    def __init__(self, tables: ReleaseTables) -> None:
        self.tables = tables
        self.text = CorpusText(tables)

    @cached_property
    def phrases(self) -> list[Term]:
        if "phrases" not in self.tables.records:
            return []
        return [tuple(phrase.split(" ")) for phrase in self.tables.read("phrases", "phrase")["phrase"].to_pylist()]

    def spell(self, typed: str) -> list[Term]:
        """List the sequences of words that a typed term may stand for."""
        tables = self.tables
        words = [word for word in tables.spell_form(typed).split(" ") if word not in ("", *MARKERS)]
        if not words:
            raise UsageError(f"{typed!r} has no word to look for")
        if "forms" not in tables.records:
            return list_terms(words)
        if " ".join(words) in tables.ids:
            return list_terms(tables.spell(typed).split(" "))
        readings = product(*map(self._list_readings, words))
        return list(dict.fromkeys([*islice(readings, MOST_READINGS), (" ".join(words),)]))

    def _list_readings(self, form: str) -> list[str]:
        """List the lemmas that a form may have, with any tag that they may have if they are rare."""
        readings = []
        for lemma in self.tables.list_lemmas(form):
            if not self.tables.tokeniser.tagged or split_tag(lemma)[1]:
                readings.append(lemma)
            else:
                readings += self.tables.lemmas_by_name.get(lemma) or [f"{lemma}_{tag}" for tag in OPEN_CLASSES]
        return readings

    def _list_relations(self, pair: Pair) -> Sequence[int | str]:
        if pair.span is not None:
            if pair.relation is not None:
                raise UsageError("give a relation or a span, and not both")
            return parse_span(pair.span)
        counted = self.tables.facts(Cooccurrence).relations
        window = sum(map(str.isdigit, counted))
        if pair.relation is None and not window:
            return [ANY_ARC]
        if distances := list_distances(pair.relation or "near", max(window, 1)):
            return distances
        if not self.text.has_trees:
            raise UsageError(
                f"there is no relation {pair.relation!r}: a corpus without a parse has positions, such as +1"
            )
        return [self.tables.tokeniser.spell(str(pair.relation))]

    def _make_query(self, wanted: str | Pair) -> Query:
        if isinstance(wanted, str):
            return Query(self.spell(wanted))
        relations = self._list_relations(wanted)
        self.text.check_reach([relation for relation in relations if isinstance(relation, int)])
        return Query(self.spell(wanted.term), self.spell(wanted.collocate), relations)

    def _search(self, queries: Sequence[Query], only_sentences: bool = False) -> Search:
        has_collocates = any(query.collocates for query in queries)
        return Search(self.text, queries, self.phrases if has_collocates else (), only_sentences)

    def count(self, wanted: str | Pair) -> int:
        """Add up the counts of all the lines."""
        return sum(int(hits.passage.weights[hits.rows].sum()) for hits in self._search([self._make_query(wanted)]))

    def count_many(self, terms: Sequence[str]) -> list[int]:
        """Count each of many terms, in one pass."""
        counts = np.zeros(len(terms), np.int64)
        for hits in self._search([self._make_query(term) for term in terms]):
            np.add.at(counts, hits.queries, hits.passage.weights[hits.rows])
        return counts.tolist()

    def find_lines(self, wanted: str | Pair, top: int | None, order: Order, seed: int) -> Results[Line]:
        if order not in get_args(Order):
            raise UsageError(f"lines cannot be ordered by {order!r}{nearest_hint(order, get_args(Order))}")
        if top is not None and top < 1:
            raise UsageError(f"top must be at least 1, or None for all lines, and not {top}")
        wants_sentences = order == "best" and self.text.has_sentences
        search = self._search([self._make_query(wanted)], wants_sentences)
        if wants_sentences:
            candidates = (
                excerpts.take_first(search, max(CANDIDATES_FOR_BEST, top + 1)) if top else excerpts.take_all(search)
            )
            [ranked] = self._rank_examples(candidates, queries=1)
            return Results(Line, _drop_repeats(self._make_lines(ranked))[:top], len(candidates))
        if order == "best":
            chosen, total = excerpts.take_lowest(search, top or excerpts.EVERY_HIT, excerpts.rank_by_count)
        elif top is None:
            chosen = excerpts.take_all(search)
            total = len(chosen)
        elif order == "sample":
            chosen, total = excerpts.take_lowest(search, top, partial(excerpts.rank_at_random, seed=seed))
            chosen = chosen.sort_by(excerpts.CORPUS_ORDER)
        else:
            chosen = excerpts.take_first(search, top + 1)
            total = len(chosen)
        return Results(Line, self._make_lines(chosen[:top]), total)

    def find_examples(
        self, wanted: Sequence[str | Pair], candidates: int | Array = CANDIDATES_FOR_EXAMPLE
    ) -> list[Line | None]:
        """Choose a sentence for each term or pair, among the first `candidates` that have it."""
        examples: list[Line | None] = [None] * len(wanted)
        limits = np.broadcast_to(candidates, len(wanted))
        for kind in (str, Pair):
            places = [place for place, item in enumerate(wanted) if isinstance(item, kind)]
            search = self._search([self._make_query(wanted[place]) for place in places], only_sentences=True)
            ranked = self._rank_examples(excerpts.take_first(search, limits[places]), len(places))
            for place, best_first in zip(places, ranked, strict=True):
                examples[place] = self._choose_harmless(best_first)
        return examples

    def _rank_examples(self, candidates: pa.Table, queries: int) -> Iterator[pa.Table]:
        """Yield each query's excerpts, the best first."""
        numbers = candidates["query"].to_numpy()
        if len(candidates):
            faults = rate_faults(candidates, self._common_words)
            candidates = candidates.take(np.lexsort((faults, numbers)))
        for first, end in pairwise(numbers.searchsorted(np.arange(queries + 1))):
            yield candidates[first:end]

    @cached_property
    def _common_words(self) -> pa.Array:
        table, column = ("forms", "form") if "forms" in self.tables.records else ("vocabulary", "word")
        return self.tables.read(table, column)[column][:COMMON_WORDS].combine_chunks()

    def _choose_harmless(self, best_first: pa.Table) -> Line | None:
        """Choose the best line that holds nothing sensitive, or else the best in which that can be masked."""
        masked = None
        for place in range(len(best_first)):
            [line] = self._make_lines(best_first[place : place + 1])
            harmless = redact(line.text)
            if harmless == line.text:
                return line
            parts = {name: redact(getattr(line, name)) for name in ("left", "match", "right")}
            if masked is None and "".join(parts.values()) == harmless:
                masked = msgspec.structs.replace(line, **parts)
        return masked

    def _make_lines(self, chosen: pa.Table) -> list[Line]:
        files = self.text.name_files(chosen["position"].to_numpy())
        values = (chosen[name].to_pylist() for name in ("tokens", "start", "end", "count"))
        lines = []
        for file, tokens, start, end, count in zip(files, *values, strict=True):
            match = "".join(tokens[start:end])
            space = " " if match.startswith(" ") else ""
            left = "".join(tokens[:start]) + space
            lines.append(Line(left.lstrip(" "), match.lstrip(" "), "".join(tokens[end:]), file, count))
        return lines


def list_terms(words: Sequence[str]) -> list[Term]:
    """List the words one after another, and also as one: a corpus that came as tokens may have spaces in those."""
    return list(dict.fromkeys([tuple(words), (" ".join(words),)]))


def _drop_repeats(lines: Iterable[Line]) -> list[Line]:
    by_text: dict[str, Line] = {}
    for line in lines:
        by_text.setdefault(line.text, line)
    return list(by_text.values())
