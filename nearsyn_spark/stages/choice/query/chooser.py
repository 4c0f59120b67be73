"""Ranking candidates for gaps with a release's classifiers."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec
import numpy as np

from nearsyn_spark.errors import UsageError, nearest_hint
from nearsyn_spark.forks import cached_property
from nearsyn_spark.numeric.arrays import Array, columns, positions_in
from nearsyn_spark.stages.association.contexts import attribute_relations
from nearsyn_spark.stages.choice.context import GapReader, column
from nearsyn_spark.stages.choice.model import DEFAULT_METHOD, KEYS, Model, Term, WordSpace, log_softmax, ranking
from nearsyn_spark.stages.query import ReleaseTables
from nearsyn_spark.store import layouts

UNTRAINED = "co-occurrence"
TOO_RARE = -1  # in the place of a member's number
BATCH = 4096
# For candidates that are not a trained set: a context's usual share counts as much as this many observations.
SMOOTHING = 500


class Reason(msgspec.Struct, frozen=True):
    feature: str
    weight: float  # for this candidate over its strongest rival; negative if against


class Candidate(msgspec.Struct, frozen=True):
    word: str
    score: float
    probability: float | None  # calibrated; only the default method gives one
    method: str
    reasons: list[Reason]


class Place(NamedTuple):
    """Where candidates stand in a trained set."""

    synset: dict[str, Any]
    form: int
    members: list[int]


def reasons(terms: Sequence[Term], own: int, rival: int, top: int = 3) -> list[Reason]:
    """The strongest features for one member against another, then the strongest the other way."""
    ranked = sorted((Reason(name, scores[own] - scores[rival]) for name, scores in terms), key=lambda r: -r.weight)
    return [r for r in ranked[:top] if r.weight > 0] + [r for r in ranked[: -top - 1 : -1] if r.weight < 0]


class Chooser:
    def __init__(self, tables: ReleaseTables) -> None:
        self.tables = tables
        self.model, self.synset = lru_cache(2048)(self._read_model), lru_cache(1 << 16)(self._read_synset)
        self._place = lru_cache(1 << 16)(self._find_place)

    @cached_property
    def space(self) -> WordSpace:
        return WordSpace.of(self.tables.read("vectors"))

    @cached_property
    def reader(self) -> GapReader:
        return GapReader(self.tables.tokeniser, self.tables.ids)

    def _read_synset(self, id: int) -> dict[str, Any]:
        return self.tables.rows(layouts.SYNSETS, id).to_pylist()[0]

    def _read_model(self, id: int, method: str) -> Model:
        rows = self.tables.rows(layouts.CLASSIFIERS, id)
        return Model.from_row(rows.slice(rows["method"].to_pylist().index(method), 1), len(self.synset(id)["words"]))

    def check_method(self, method: str) -> None:
        if method not in KEYS:
            raise UsageError(f"there is no method {method!r}{nearest_hint(method, KEYS)}")
        if method != DEFAULT_METHOD and method not in self.tables.record("classifiers").facts["methods"]:
            raise UsageError(f"this release has no {method} classifiers: refresh it with --set choice.methods={method}")

    def _find_place(self, words: tuple[str, ...], method: str) -> Place | None:
        """The smallest trained set that has all the words in one form, but for any too rare to train."""
        self.check_method(method)
        if "classifiers" not in self.tables.records:
            return None
        members: dict[tuple[int, int], dict[str, int]] = defaultdict(dict)
        for word in words:
            for row in self.tables.rows(layouts.MEMBERS, word).to_pylist():
                if method == DEFAULT_METHOD or row["form"] == 0:
                    members[row["synset_id"], row["form"]][word] = row["member"]
        places = [
            Place(self.synset(id), form, [own.get(word, TOO_RARE) for word in words])
            for (id, form), own in members.items()
            if len(own) >= min(2, len(words)) and all(word in own or self._is_too_rare(word) for word in words)
        ]
        return min(
            places, key=lambda own: (own.members.count(TOO_RARE), own.form > 0, len(own.synset["words"])), default=None
        )

    def _is_too_rare(self, word: str) -> bool:
        """A phrase's count is known only if it was a member."""
        if word in self.tables.ids:
            return self.tables.word_counts[self.tables.ids[word]] < self.tables.settings.choice.min_examples
        return " " not in word and not len(self.tables.rows(layouts.MEMBERS, word))

    def _spelled(self, among: Sequence[str]) -> tuple[str, ...]:
        if not among:
            raise UsageError("no candidates were given")
        return tuple(map(self.tables.spell, among))

    def scores(self, contexts: Array, words: tuple[str, ...], method: str) -> tuple[Array, Array]:
        """Each context's score for each word, and the words' counts."""
        if not (place := self._place(words, method)):
            return self._untrained_scores(contexts, words)
        model, counts = self.model(place.synset["id"], method), np.zeros(len(place.synset["words"]) + 1)
        for own in place.synset["spellings"]:
            counts[own["member"]] += own["count"] * (own["form"] == place.form)
        batches = (contexts[at : at + BATCH] for at in range(0, len(contexts), BATCH))
        scores = np.concatenate([model.scores(some, self.space, place.form) for some in batches])[:, place.members]
        if TOO_RARE in place.members:  # It is as likely as a word that was seen once.
            rare = np.array(place.members) == TOO_RARE
            scores[:, rare] = scores[:, ~rare].max(axis=1, keepdims=True) - np.log(2 + counts[place.members].sum())
        if method == DEFAULT_METHOD:
            scores = self.space.with_articles(log_softmax(scores), contexts, words)
        return scores, counts[place.members]

    def choose(self, sentence: str, among: Sequence[str], method: str) -> list[Candidate]:
        words, contexts = self._spelled(among), self.reader.contexts([sentence])
        scores, counts = self.scores(contexts, words, method)
        order = ranking(scores[0], counts).tolist()
        if place := self._place(words, method):
            terms = self.model(place.synset["id"], method).terms(contexts[0], self.space, self.tables.words)
        else:
            terms = [
                Term(name.format(self.tables.words[ids[0]]), own[0].tolist())
                for name, ids, own in self._untrained_terms(contexts, words)
                if ids[0] >= 0
            ]
        members = place.members if place else range(len(words))

        def why(own: int) -> list[Reason]:
            rival = next((members[at] for at in order if members[at] not in (own, TOO_RARE)), own)
            return [] if own == TOO_RARE else reasons(terms, own, rival)

        return [
            Candidate(
                among[at],
                float(scores[0, at]),
                float(np.exp(scores[0, at])) if place and method == DEFAULT_METHOD else None,
                method if place else UNTRAINED,
                why(members[at]),
            )
            for at in order
        ]

    def choose_many(
        self, sentences: Sequence[str], among: Sequence[Sequence[str]], method: str
    ) -> tuple[list[str], Array]:
        """The best candidate for each sentence, and its probability, or NaN if there is none."""
        contexts, rows_of = self.reader.contexts(sentences), defaultdict(list)
        for row, candidates in enumerate(among):
            rows_of[tuple(candidates)].append(row)
        chosen, probabilities = np.empty(len(sentences), object), np.full(len(sentences), np.nan)
        for candidates, rows in rows_of.items():
            words = self._spelled(candidates)
            scores, counts = self.scores(contexts[rows], words, method)
            chosen[rows] = np.array(candidates, object)[ranking(scores, counts)[:, 0]]
            if method == DEFAULT_METHOD and self._place(words, method):
                probabilities[rows] = np.exp(scores.max(axis=1))
        return chosen.tolist(), probabilities

    def _untrained_scores(self, contexts: Array, words: tuple[str, ...]) -> tuple[Array, Array]:
        """Naive Bayes over the words next to the gap."""
        if not any(word in self.tables.ids for word in words):
            self.tables.id_of(words[0])
        counts = np.array(
            [self.tables.word_counts[self.tables.ids[word]] if word in self.tables.ids else 0.5 for word in words]
        )
        terms = [own for _, _, own in self._untrained_terms(contexts, words)]
        return sum(terms, np.tile(np.log(counts), (len(contexts), 1))), counts

    def _untrained_terms(self, contexts: Array, words: tuple[str, ...]) -> list[tuple[str, Array, Array]]:
        facts = self.tables.records["contexts"].facts if "contexts" in self.tables.records else {}
        if facts.get("context") not in ("positional", "directional", "bag"):
            return []
        usual, terms = self.tables.word_counts / self.tables.word_counts.sum(), []
        rows = [self.tables.rows(layouts.CONTEXTS, self.tables.ids.get(word, -1)) for word in words]
        for distance, name in ((-2, "{} · _"), (-1, "{} _"), (1, "_ {}"), (2, "_ · {}")):
            relation = attribute_relations(facts["context"], str(abs(distance)))[distance < 0]
            ids = contexts[:, column(distance)]
            term = np.zeros((len(contexts), len(words)))
            for own, cells in zip(term.T, rows, strict=True):
                others, counts = columns(
                    cells.filter(positions_in(cells["relation"], [relation]) == 0), "context_id", "count"
                )
                seen, known = np.bincount(others, counts, len(usual)), ids[ids >= 0]
                own[ids >= 0] = np.log((seen[known] / usual[known] + SMOOTHING) / (counts.sum() + SMOOTHING))
            terms.append((name, ids, term))
        return terms
