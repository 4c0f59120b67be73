"""Ranking candidates for gaps with a release's classifiers."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np

from nearsyn_spark.errors import UsageError, nearest_hint
from nearsyn_spark.forks import cached_property
from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.settings.methods import DEFAULT_METHOD, METHODS
from nearsyn_spark.stages.choice.context import GapReader, split_at_gap
from nearsyn_spark.stages.choice.model import (
    CombinedModel,
    Model,
    Term,
    log_softmax,
    rank_members,
    read_model,
    weigh_articles,
)
from nearsyn_spark.stages.choice.query.gaps import split_candidates
from nearsyn_spark.stages.choice.query.naive_bayes import NaiveBayes
from nearsyn_spark.stages.choice.space import WordSpace
from nearsyn_spark.stages.choice.tables import Classifiers
from nearsyn_spark.stages.query import ReleaseTables
from nearsyn_spark.stages.results import Record, Results
from nearsyn_spark.store import layouts

UNTRAINED = "co-occurrence"  # the name of the method for candidates that are no trained set
TOO_RARE = -1  # in the place of a member's number
BATCH = 4096  # contexts, whose dense features take 15 MB
REASONS_EACH_WAY = 3
MODELS_REMEMBERED = 2048
SETS_REMEMBERED = 1 << 16


class Reason(Record, frozen=True):
    feature: str
    weight: float  # for this candidate over its strongest rival; negative if against


class Candidate(Record, frozen=True, omit_defaults=True):
    word: str
    score: float
    probability: float | None  # calibrated; only the default method gives one
    method: str
    reasons: list[Reason]
    second_opinion: float | None = None  # the probability by the masked language model alone, if it was asked


class Match(NamedTuple):
    """A trained set that holds some candidates, the form that they have there, and the member that each is."""

    synset: dict[str, Any]
    form: int
    members: list[int]


def find_reasons(terms: Sequence[Term], member: int, rival: int) -> list[Reason]:
    """Return the strongest features for one member against another, then the strongest the other way."""
    reasons = [Reason(name, scores[member] - scores[rival]) for name, scores in terms]
    reasons.sort(key=lambda reason: -reason.weight)
    in_favour = [reason for reason in reasons[:REASONS_EACH_WAY] if reason.weight > 0]
    against = [reason for reason in reversed(reasons[-REASONS_EACH_WAY:]) if reason.weight < 0]
    return in_favour + against


def list_candidates(among: object) -> tuple[str, ...]:
    """Return the distinct words of a list, or of a text with commas. A null or a blank is no word."""
    if isinstance(among, str):
        return split_candidates(among)
    if not isinstance(among, Iterable):
        return ()
    return tuple(dict.fromkeys(word for word in among if isinstance(word, str) and word.strip()))


def check_method_name(method: str) -> None:
    if method not in METHODS:
        raise UsageError(f"there is no method {method!r}{nearest_hint(method, METHODS)}")


class Chooser:
    def __init__(self, tables: ReleaseTables) -> None:
        self.tables = tables
        self.model = lru_cache(MODELS_REMEMBERED)(self._read_model)
        self.synset = lru_cache(SETS_REMEMBERED)(self._read_synset)
        self._match = lru_cache(SETS_REMEMBERED)(self._find_match)
        self._naive_bayes = NaiveBayes(tables)

    @cached_property
    def space(self) -> WordSpace:
        words = self.tables.record("vectors").rows
        return WordSpace.read(self.tables.batches("vectors"), words, self.tables.language)

    @cached_property
    def reader(self) -> GapReader:
        return GapReader(self.tables.tokeniser, self.tables.ids)

    def default_model(self, synset_id: int) -> CombinedModel:
        model = self.model(synset_id, DEFAULT_METHOD)
        assert isinstance(model, CombinedModel)
        return model

    def check_method(self, method: str) -> None:
        """Refuse a method that does not exist, or that this release lacks."""
        check_method_name(method)
        if method != DEFAULT_METHOD and method not in self.tables.facts(Classifiers).methods:
            raise UsageError(f"this release has no {method} classifiers: refresh it with --set choice.methods={method}")

    def choose(self, sentence: str, among: Iterable[str] | str, method: str) -> Results[Candidate]:
        """Return the candidates for one gap, the best first, each with its reasons."""
        candidates = list_candidates(among)
        if not candidates:
            raise UsageError("no candidates were given")
        words = self._spell(candidates)
        contexts = self.reader.contexts([sentence])
        [scores], counts = self.scores(contexts, words, method)
        order = rank_members(scores, counts).tolist()
        match = self._match(words, method)
        if match:
            terms = self.model(match.synset["id"], method).explain(contexts[0], self.space, self.tables.words)
            members = match.members
        else:
            terms = self._naive_bayes.explain(contexts[0], words)
            members = list(range(len(words)))
        ranked_members = [members[place] for place in order]
        gives_probabilities = match is not None and method == DEFAULT_METHOD
        ranked = [
            Candidate(
                word=candidates[place],
                score=float(scores[place]),
                probability=float(np.exp(scores[place])) if gives_probabilities else None,
                method=method if match else UNTRAINED,
                reasons=_find_reasons_among(terms, members[place], ranked_members),
            )
            for place in order
        ]
        return Results(Candidate, ranked)

    def choose_many(
        self, sentences: Sequence[object], among: Sequence[object], method: str
    ) -> tuple[list[str | None], Array]:
        """Return the best candidate for each sentence, and its probability, or NaN where the method gives none.

        A row that has no answer gets None, and never fails the others: its sentence has not exactly one gap, or the
        release knows none of its candidates.
        """
        self.check_method(method)
        rows_of_candidates = _group_rows(sentences, among)
        readable_rows = [row for rows in rows_of_candidates.values() for row in rows]
        contexts = self.reader.contexts(str(sentences[row]) for row in readable_rows)

        chosen = np.full(len(sentences), None, object)
        probabilities = np.full(len(sentences), np.nan)
        for candidates, rows in rows_of_candidates.items():
            group_contexts = contexts[: len(rows)]
            contexts = contexts[len(rows) :]
            words = self._spell(candidates)
            match = self._match(words, method)
            if not match and not self._naive_bayes.knows_any(words):
                continue
            scores, counts = self.scores(group_contexts, words, method)
            chosen[rows] = np.array(candidates, object)[rank_members(scores, counts)[:, 0]]
            if match and method == DEFAULT_METHOD:
                probabilities[rows] = np.exp(scores.max(axis=1))
        return chosen.tolist(), probabilities

    def scores(self, contexts: Array, words: tuple[str, ...], method: str) -> tuple[Array, Array]:
        """Return each context's score for each word, and the words' counts."""
        match = self._match(words, method)
        if not match:
            return self._naive_bayes.scores(contexts, words)
        model = self.model(match.synset["id"], method)
        batches = (contexts[start : start + BATCH] for start in range(0, len(contexts), BATCH))
        scores = np.concatenate([model.scores(batch, self.space, match.form) for batch in batches])[:, match.members]
        counts = _count_members(match)
        if TOO_RARE in match.members:  # Such a word is as likely as one that was seen once.
            is_rare = np.array(match.members) == TOO_RARE
            scores[:, is_rare] = scores[:, ~is_rare].max(axis=1, keepdims=True) - np.log(2 + counts.sum())
        if method == DEFAULT_METHOD:
            scores = weigh_articles(log_softmax(scores), contexts, words, self.space)
        return scores, counts

    def has_learnt_all(self, candidates: Sequence[str]) -> bool:
        """Tell whether one set's classifier has learnt from examples of each of these."""
        match = self._match(self._spell(candidates), DEFAULT_METHOD)
        return match is not None and TOO_RARE not in match.members

    def _spell(self, candidates: Sequence[str]) -> tuple[str, ...]:
        return tuple(map(self.tables.spell, candidates))

    def _read_synset(self, synset_id: int) -> dict[str, Any]:
        return self.tables.rows(layouts.SYNSETS, synset_id).to_pylist()[0]

    def _read_model(self, synset_id: int, method: str) -> Model:
        rows = self.tables.rows(layouts.CLASSIFIERS, synset_id)
        row = rows.slice(rows["method"].to_pylist().index(method), 1)
        return read_model(row, len(self.synset(synset_id)["words"]))

    def _find_match(self, words: tuple[str, ...], method: str) -> Match | None:
        """Find the smallest trained set that has all the words in one form, but for any too rare to train."""
        self.check_method(method)
        if "classifiers" not in self.tables.records:
            return None
        members_in: dict[tuple[int, int], dict[str, int]] = defaultdict(dict)
        for word in words:
            for row in self.tables.rows(layouts.MEMBERS, word).to_pylist():
                if method == DEFAULT_METHOD or row["form"] == 0:  # The other methods know only the base forms.
                    members_in[row["synset_id"], row["form"]][word] = row["member"]
        matches = []
        for (synset_id, form), member_of in members_in.items():
            has_enough = len(member_of) >= min(2, len(words))
            if has_enough and all(word in member_of or self._is_too_rare(word) for word in words):
                matches.append(Match(self.synset(synset_id), form, [member_of.get(word, TOO_RARE) for word in words]))
        return min(matches, key=_measure_misfit, default=None)

    def _is_too_rare(self, word: str) -> bool:
        if word in self.tables.ids:
            return self.tables.word_counts[self.tables.ids[word]] < self.tables.settings.choice.min_examples
        is_phrase = " " in word  # No phrase is in the vocabulary, however frequent it is.
        return not is_phrase and not len(self.tables.rows(layouts.MEMBERS, word))


def _group_rows(sentences: Sequence[object], among: Sequence[object]) -> dict[tuple[str, ...], list[int]]:
    """Return the rows that have each list of candidates, but for those whose sentence has not exactly one gap."""
    list_once = cache(list_candidates)  # A large batch repeats a few lists.
    rows_of_candidates = defaultdict(list)
    for row, (sentence, given) in enumerate(zip(sentences, among, strict=True)):
        if isinstance(sentence, str) and split_at_gap(sentence):
            candidates = list_once(tuple(given)) if isinstance(given, (list, tuple)) else list_candidates(given)
            rows_of_candidates[candidates].append(row)
    return rows_of_candidates


def _measure_misfit(match: Match) -> tuple[int, bool, int]:
    """A set is better if it lacks fewer candidates, then if they are its base forms, then if it is smaller."""
    return match.members.count(TOO_RARE), match.form > 0, len(match.synset["words"])


def _count_members(match: Match) -> Array:
    """Return how often each candidate occurs, or 0 for one that is too rare."""
    counts: dict[int, int] = defaultdict(int)
    for spelling in match.synset["spellings"]:
        if spelling["form"] == match.form:
            counts[spelling["member"]] += spelling["count"]
    return np.array([counts[member] for member in match.members], float)


def _find_reasons_among(terms: Sequence[Term], member: int, ranked_members: list[int]) -> list[Reason]:
    """Return the reasons for a member against the best of the others."""
    if member == TOO_RARE:
        return []
    rivals = (rival for rival in ranked_members if rival not in (member, TOO_RARE))
    return find_reasons(terms, member, next(rivals, member))
