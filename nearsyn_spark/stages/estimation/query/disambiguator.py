"""Choosing among alternative word pairs by a release's counts."""

from collections.abc import Hashable, Mapping, Sequence
from functools import lru_cache

import msgspec
import numpy as np

from nearsyn_spark.errors import UsageError, nearest_hint
from nearsyn_spark.forks import cached_property
from nearsyn_spark.language.english import inflections
from nearsyn_spark.numeric.arrays import Array, columns, positions_in
from nearsyn_spark.stages.estimation.bigrams import FREQUENCY_NEIGHBOURS, similar_lift
from nearsyn_spark.stages.estimation.selection import Link, settle
from nearsyn_spark.stages.query import ReleaseTables
from nearsyn_spark.store import layouts

EITHER_ORDER = "near"
MOST_PAIRS = 10_000


class Decision(msgspec.Struct, frozen=True):
    """`word` is None where the evidence does not decide. `best` and `next` are the two greatest counts or estimates."""

    alternatives: list[str]
    word: str | None
    how: str = "abstained"
    strength: float | None = None
    best: float | None = None
    next: float | None = None


class _Counts:
    """The pairs of one relation, of all relations, or of all in either order; read a word at a time."""

    def __init__(self, tables: ReleaseTables, word_counts: Array, relation: str | None) -> None:
        self.tables, self.relation, self.word_counts = tables, relation, word_counts
        relations = tables.record("cooccurrence").facts["relations"]
        if relation not in (None, EITHER_ORDER, *relations):
            raise UsageError(
                f"there is no relation {relation!r}{nearest_hint(str(relation), [*relations, EITHER_ORDER])}"
            )
        places = 1 if relation in relations else len(relations) if all(map(str.isdigit, relations)) else 1
        self._scale, self._row = (
            places * (1 + (relation == EITHER_ORDER)) / word_counts.sum(),
            lru_cache(8192)(self._read_row),
        )

    def _read_row(self, first: int) -> tuple[Array, Array]:
        rows = self.tables.rows(layouts.COOCCURRENCE, first)
        if self.relation not in (None, EITHER_ORDER):
            rows = rows.filter(positions_in(rows["relation"], [self.relation]) == 0)
        second, counts = columns(rows, "second_id", "count")
        return second, np.append(0, counts.cumsum())

    def _ordered(self, first: int, second: int) -> int:
        seconds, before = self._row(first)
        return int(before[seconds.searchsorted(second, "right")] - before[seconds.searchsorted(second)])

    def count(self, first: Array, second: Array) -> Array:
        pairs = zip(first.ravel().tolist(), second.ravel().tolist(), strict=True)
        both = self.relation == EITHER_ORDER
        counts = [self._ordered(x, y) + (self._ordered(y, x) if both else 0) if min(x, y) >= 0 else 0 for x, y in pairs]
        return np.array(counts, np.int64).reshape(first.shape)

    def by_chance(self, first: Array, second: Array) -> Array:
        return self.word_counts[first] * self.word_counts[second] * self._scale


class Disambiguator:
    def __init__(self, tables: ReleaseTables) -> None:
        self.tables = tables
        self._counts = lru_cache(None)(lambda relation: _Counts(tables, tables.word_counts, relation))
        self._near = lru_cache(8192)(self._read_neighbours)

    @cached_property
    def _absent(self) -> int:
        """What a pair that a corpus with a least count lacks may have had."""
        return self.tables.record("cooccurrence").facts["least_count"] - 1

    def _read_neighbours(self, id: int) -> list[int]:
        found = self.tables.rows(layouts.THESAURUS, self.tables.words[id])["neighbour"][:FREQUENCY_NEIGHBOURS]
        return [*(self.tables.ids[word] for word in found.to_pylist()), *[-1] * (FREQUENCY_NEIGHBOURS - len(found))]

    def _forms(self, typed: str, inflect: bool) -> list[int]:
        word = self.tables.spell(typed)
        forms = [word, *(form for own in inflections(word).values() for form in own)] if inflect else [word]
        return [self.tables.ids[form] for form in dict.fromkeys(forms) if form in self.tables.ids]

    def disambiguate(
        self, alternatives: Mapping[Hashable, Sequence[str]], links: Sequence[Link], fallback: bool, inflect: bool
    ) -> dict[Hashable, Decision]:
        options = {place: list(dict.fromkeys(words)) for place, words in alternatives.items()}
        for link in links:
            self._counts(link.relation)
            if not 0 < (size := len(options[link.first]) * len(options[link.second])) <= MOST_PAIRS:
                raise UsageError(f"a pair of places has {size:,} alternatives, and must have from 1 to {MOST_PAIRS:,}")
        forms = {word: self._forms(word, inflect) for words in options.values() for word in words}

        def pairs_of(word: str, other: str) -> Array:
            return np.array([(x, y) for x in forms[word] for y in forms[other]], np.int64).reshape(-1, 2).T

        @lru_cache(None)
        def seen(word: str, other: str, relation: str | None) -> float:
            return float(self._counts(relation).count(*pairs_of(word, other)).sum())

        @lru_cache(None)
        def estimated(word: str, other: str, relation: str | None) -> float:
            (first, second), counts = pairs_of(word, other), self._counts(relation)
            near = (np.array([self._near(id) for id in own.tolist()], np.int64) for own in (first, second))
            if (count := seen(word, other, relation)) or not len(first):
                return count
            return float(counts.by_chance(first, second) @ similar_lift(counts, first, second, *near))

        estimate = estimated if fallback and "thesaurus" in self.tables.records else None
        settled = settle(options, links, lambda *pair: seen(*pair) or self._absent, estimate)
        return {
            place: Decision(words, *settled[place]) if place in settled else Decision(words, None)
            for place, words in options.items()
            if len(words) > 1
        }
