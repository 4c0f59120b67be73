"""Choosing among alternative word pairs by a release's counts."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cache, lru_cache, partial
from itertools import product
from typing import Any

import numpy as np

from nearsyn_spark.errors import UsageError, nearest_hint
from nearsyn_spark.language.english import inflections
from nearsyn_spark.numeric.arrays import Array, columns, offsets_of, positions_in
from nearsyn_spark.stages.counts.tables import Cooccurrence
from nearsyn_spark.stages.estimation.bigrams import FREQUENCY_NEIGHBOURS, similar_lift
from nearsyn_spark.stages.estimation.selection import Link, settle
from nearsyn_spark.stages.query import ReleaseTables
from nearsyn_spark.stages.results import Record, ResultsByKey
from nearsyn_spark.store import layouts

EITHER_ORDER = "near"
MOST_PAIRS = 10_000  # of one link, so that a look-up takes seconds at most
WORDS_REMEMBERED = 8192

Forms = tuple[int, ...]  # the ids of a word and perhaps its inflections


class Decision(Record, frozen=True):
    """`word` is None where the evidence does not decide. `best` and `next` are the two greatest counts or estimates."""

    alternatives: list[str]
    word: str | None
    how: str = "abstained"
    strength: float | None = None
    best: float | None = None
    next: float | None = None


class StoredCounts:
    """The pairs of one relation, of all relations (None), or of all in EITHER_ORDER. It reads a word at a time."""

    def __init__(self, tables: ReleaseTables, relation: str | None) -> None:
        relations = tables.facts(Cooccurrence).relations
        if relation not in (None, EITHER_ORDER, *relations):
            hint = nearest_hint(str(relation), [*relations, EITHER_ORDER])
            raise UsageError(f"there is no relation {relation!r}{hint}")
        self.tables = tables
        self.relation = relation
        self._row = lru_cache(WORDS_REMEMBERED)(self._read_row)

        # A token is the first word of a pair at each distance, but of about one dependency in all.
        pairs_a_token = 1
        if relation not in relations and all(map(str.isdigit, relations)):
            pairs_a_token = len(relations)
        if relation == EITHER_ORDER:
            pairs_a_token *= 2
        self._chance_of_pair = pairs_a_token / tables.word_counts.sum()

    def count(self, first: Array, second: Array) -> Array:
        counts = list(map(self.count_pair, first.ravel().tolist(), second.ravel().tolist()))
        return np.array(counts, np.int64).reshape(first.shape)

    def by_chance(self, first: Array, second: Array) -> Array:
        return self.tables.word_counts[first] * self.tables.word_counts[second] * self._chance_of_pair

    def count_pair(self, first: int, second: int) -> int:
        if first < 0 or second < 0:
            return 0
        if self.relation == EITHER_ORDER:
            return self._count_in_order(first, second) + self._count_in_order(second, first)
        return self._count_in_order(first, second)

    def _count_in_order(self, first: int, second: int) -> int:
        second_ids, counts_before = self._row(first)
        start = second_ids.searchsorted(second)
        end = second_ids.searchsorted(second, "right")
        return int(counts_before[end] - counts_before[start])

    def _read_row(self, first: int) -> tuple[Array, Array]:
        """Return the sorted second words of a word's pairs, and the sum of the counts before each."""
        rows = self.tables.rows(layouts.COOCCURRENCE, first)
        if self.relation not in (None, EITHER_ORDER):
            rows = rows.filter(positions_in(rows["relation"], [self.relation]) == 0)
        second_ids, counts = columns(rows, "second_id", "count")
        return second_ids, offsets_of(counts)


class Disambiguator:
    def __init__(self, tables: ReleaseTables) -> None:
        self.tables = tables
        self._counts_of = cache(partial(StoredCounts, tables))
        self._neighbours = lru_cache(WORDS_REMEMBERED)(self._read_neighbours)

    def disambiguate(
        self,
        alternatives: Mapping[Hashable, Sequence[str]],
        typed_links: Iterable[Sequence[Any]],
        fallback: bool,
        inflect: bool,
    ) -> ResultsByKey[Decision]:
        """Return a decision for each place that has several alternatives. Any other place stands for itself."""
        links = [_parse_link(*link) for link in typed_links]
        words_of = {place: [str(place)] for link in links for place in (link.first, link.second)}
        words_of |= {place: list(dict.fromkeys(words)) for place, words in alternatives.items()}
        for link in links:
            self._check_link(link, words_of)
        forms = {word: self._find_forms(word, inflect) for words in words_of.values() for word in words}

        @cache
        def count(first: str, second: str, relation: str | None) -> float:
            return self._count_forms(forms[first], forms[second], relation) or self._greatest_absent_count()

        @cache
        def estimate(first: str, second: str, relation: str | None) -> float:
            pair = forms[first], forms[second], relation
            return self._count_forms(*pair) or self._estimate_forms(*pair)

        can_estimate = fallback and "thesaurus" in self.tables.records
        settled = settle(words_of, links, count, estimate if can_estimate else None)
        decisions = {
            place: Decision(words, *settled[place]) if place in settled else Decision(words, None)
            for place, words in words_of.items()
            if len(words) > 1
        }
        return ResultsByKey("place", Decision, decisions)

    def _check_link(self, link: Link, words_of: Mapping[Hashable, Sequence[str]]) -> None:
        self._counts_of(link.relation)  # It refuses a relation that the release lacks.
        pairs = len(words_of[link.first]) * len(words_of[link.second])
        if not 0 < pairs <= MOST_PAIRS:
            raise UsageError(f"a pair of places has {pairs:,} alternatives, and must have from 1 to {MOST_PAIRS:,}")

    def _find_forms(self, typed: str, inflect: bool) -> Forms:
        word = self.tables.spell(typed)
        forms = [word]
        if inflect:
            forms += [form for spellings in inflections(word).values() for form in spellings]
        return tuple(self.tables.ids[form] for form in dict.fromkeys(forms) if form in self.tables.ids)

    def _greatest_absent_count(self) -> int:
        """A corpus that was cut at a least count may have had a pair once less than that."""
        return self.tables.facts(Cooccurrence).least_count - 1

    def _count_forms(self, first_forms: Forms, second_forms: Forms, relation: str | None) -> float:
        return float(self._counts_of(relation).count(*_pair_up(first_forms, second_forms)).sum())

    def _estimate_forms(self, first_forms: Forms, second_forms: Forms, relation: str | None) -> float:
        """Return the sum of f̂ = E·2^Î over the pairs of forms."""
        first, second = _pair_up(first_forms, second_forms)
        if not len(first):
            return 0.0
        counts = self._counts_of(relation)
        first_near = np.array(list(map(self._neighbours, first.tolist())))
        second_near = np.array(list(map(self._neighbours, second.tolist())))
        return float(counts.by_chance(first, second) @ similar_lift(counts, first, second, first_near, second_near))

    def _read_neighbours(self, word_id: int) -> list[int]:
        """Return the ids of a word's nearest, padded with -1."""
        nearest = self.tables.rows(layouts.THESAURUS, self.tables.words[word_id])["neighbour"][:FREQUENCY_NEIGHBOURS]
        padding = [-1] * (FREQUENCY_NEIGHBOURS - len(nearest))
        return [self.tables.ids[word] for word in nearest.to_pylist()] + padding


def _parse_link(first: Hashable, second: Hashable, *relation: Any) -> Link:
    """A distance may be given as 2, "2" or "+2". None stands for any relation."""
    return Link(first, second, *(name and str(name).removeprefix("+") for name in relation))


def _pair_up(first_forms: Forms, second_forms: Forms) -> Array:
    """Return the first ids and the second ids of every pair of forms."""
    return np.array(list(product(first_forms, second_forms)), np.int64).reshape(-1, 2).T
