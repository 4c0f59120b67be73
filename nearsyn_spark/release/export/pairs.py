"""Which terms lead to which in a search export, and why. `expand`, `why` and the report decide by the same code."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from nearsyn_spark.forks import cached_property
from nearsyn_spark.language.sensitive import why_sensitive
from nearsyn_spark.release.export import analyser
from nearsyn_spark.release.export.judged import JudgedPair, read_judged_pairs
from nearsyn_spark.release.export.rulings import ALLOW_LIST, ANSWER, Ruling, Rulings
from nearsyn_spark.stages.query import ReleaseTables
from nearsyn_spark.store.curation import Curation

Expansions = dict[str, dict[str, float]]  # each term's synonyms, with their probabilities

# The rules that may decide, beside the lists and the answers.
THRESHOLD = "threshold"
DIRECTION = "direction"
SENSITIVE = "sensitive"
ANALYSER = "analyser"
JUDGE = "judge"  # The pair is not in the table `synonyms`.

INNER_STOP_WORDS = "terms with a stop word inside"
MISREAD = "terms that the standard tokeniser reads as another word"
# A term that loses its signs does harm if the word that is left occurs this often, as a share of the term's own count.
LEAST_SHARE_OF_BARE_WORD = 0.1


class Unfit(NamedTuple):
    """What keeps a term out of a file."""

    term: str
    rule: str
    kind: str  # in the plural, as the log counts them
    reason: str


class Decision(NamedTuple):
    """Whether one term leads to another."""

    ships: bool
    rule: str
    reason: str
    weight: float = 0.0
    unfit: tuple[Unfit, ...] = ()
    is_open: bool = False  # It does not ship, but a curator's yes would change that.


class PairSelection:
    """With `for_queries`, terms go into quoted phrases and not into a file, so no analyser can reject them."""

    def __init__(self, tables: ReleaseTables, lists: Curation, for_queries: bool = False) -> None:
        self.tables = tables
        self.settings = tables.settings.export
        self.judged = read_judged_pairs(tables)
        self.rulings = Rulings(tables, lists, self.judged)
        self._keeps_inner_stop_words = for_queries or self.settings.inner_stop_words
        self._unfit: dict[tuple[str, bool, bool], Unfit | None] = {}
        self._decisions: dict[tuple[str, str], Decision] = {}
        # Two one-way rows may hold the same terms. Each then speaks for its own direction.
        self._judged_by_terms = {(pair.synonym, pair.word): pair for pair in self.judged}
        self._judged_by_terms |= {terms: pair for pair in reversed(self.judged) for terms in pair.directions}

    @cached_property
    def candidates(self) -> dict[str, list[str]]:
        """For each term, the terms that the judge or a curator has paired with it."""
        candidates = defaultdict(list)
        for word, other in sorted(self._judged_by_terms.keys() | self.rulings.wanted):
            candidates[word].append(other)
        return dict(candidates)

    def judged_pair(self, word: str, other: str) -> JudgedPair | None:
        return self._judged_by_terms.get((word, other))

    def synonyms_of(self, word: str) -> dict[str, float]:
        """The terms that this one leads to, the likeliest first."""
        decisions = {other: self.decide(word, other) for other in self.candidates.get(word, ())}
        weights = {other: decision.weight for other, decision in decisions.items() if decision.ships}
        return dict(sorted(weights.items(), key=lambda item: -item[1]))

    @cached_property
    def expansions(self) -> Expansions:
        """All that ships, in alphabetical order."""
        return {word: synonyms for word in self.candidates if (synonyms := self.synonyms_of(word))}

    def decide_all(self) -> Iterator[tuple[str, str, Decision]]:
        for word, others in self.candidates.items():
            for other in others:
                yield word, other, self.decide(word, other)

    def decide(self, word: str, other: str) -> Decision:
        """Decide whether a query for `word` also finds `other`."""
        if (word, other) not in self._decisions:
            self._decisions[word, other] = self._decide_anew(word, other)
        return self._decisions[word, other]

    def _decide_anew(self, word: str, other: str) -> Decision:
        ruling = self.rulings.find(word, other)
        if ruling and not ruling.allows:
            return Decision(False, DIRECTION if ruling.is_wrong_way else ruling.origin, _describe(ruling))

        pair = self.judged_pair(word, other)
        reverse = self.rulings.find(other, word)
        allowance = ruling or (reverse if reverse and reverse.allows else None)
        if ruling and (pair or (word, other) in self.rulings.wanted):
            decision = Decision(True, ruling.origin, _describe(ruling), weight=1.0)
        elif pair:
            decision = self._decide_unasked(pair, word, other)
        elif allowance and (other, word) in self.rulings.wanted:
            return Decision(False, DIRECTION, f"curators have allowed only {other} => {word}")
        else:
            return Decision(False, JUDGE, "the judge did not put the pair forward")

        unfit = tuple(filter(None, (self._find_unfit(term, allowance) for term in (word, other))))
        if not unfit:
            return decision
        if not decision.ships and unfit[0].kind == INNER_STOP_WORDS:
            return decision._replace(is_open=False)  # The setting alone would not make it ship.
        return Decision(False, unfit[0].rule, unfit[0].reason, unfit=unfit)

    def _decide_unasked(self, pair: JudgedPair, word: str, other: str) -> Decision:
        if (word, other) not in pair.directions:
            return Decision(False, DIRECTION, f"the pair is one way: only {other} => {word} may ship")
        threshold = f"export.threshold={self.settings.threshold:g}"
        if pair.probability < self.settings.threshold:
            reason = f"its probability, {pair.probability:g}, is under {threshold}"
            return Decision(False, THRESHOLD, reason, is_open=True)
        if misread := self.find_misread(word, other):
            return Decision(False, ANALYSER, misread[0].reason, unfit=misread, is_open=True)
        reason = f"its probability, {pair.probability:g}, reaches {threshold}"
        return Decision(True, THRESHOLD, reason, weight=pair.probability)

    def _find_unfit(self, term: str, allowance: Ruling | None) -> Unfit | None:
        # Whoever types a phrase into the allow list knows where the stop filter stands. A yes does not show that.
        is_typed = allowance is not None and allowance.origin == ALLOW_LIST and allowance.is_exact
        key = term, allowance is not None, is_typed
        if key not in self._unfit:
            self._unfit[key] = self._why_unfit(*key)
        return self._unfit[key]

    def _why_unfit(self, term: str, is_allowed: bool, is_typed: bool) -> Unfit | None:
        if not is_allowed and not self.settings.sensitive and (kind := why_sensitive(term)):
            return Unfit(term, SENSITIVE, kind, f"{kind} are left out, unless allowed or export.sensitive=true")
        if self.settings.weights and "|" in term:
            return Unfit(term, ANALYSER, "words with |, which marks a weight", f"the | of {term!r} would mark a weight")
        if kind := analyser.why_unusable(term, self.tables.language, is_typed):
            if not analyser.has_only_inner_stop_words(term, self.tables.language):
                return Unfit(term, ANALYSER, kind, f"an analyser would delete {term!r}, or its first or last word")
            if not self._keeps_inner_stop_words:
                reason = f"{term!r} has a stop word inside, so a file takes it only with export.inner_stop_words=true"
                return Unfit(term, ANALYSER, INNER_STOP_WORDS, reason)
        return None

    def find_misread(self, word: str, other: str) -> tuple[Unfit, ...]:
        """Find the terms of a pair that lose their signs to the standard tokeniser, and so become a word in use.

        Signs that both terms have, as in `c++ compiler, c++ toolchain`, are lost on both sides, which does no harm.
        """
        misread = []
        for term, opposite in ((word, other), (other, word)):
            for signed, bare in analyser.lost_signs(term).items():
                is_shared = signed in opposite.split(" ") or bare in opposite.split(" ")
                is_in_use = self.tables.count_of(bare) > LEAST_SHARE_OF_BARE_WORD * self.tables.count_of(signed)
                if is_in_use and not is_shared:
                    reason = f"the standard tokeniser reads {signed!r} as {bare!r}, which is a word of the corpus"
                    misread.append(Unfit(term, ANALYSER, MISREAD, reason))
        return tuple(misread)

    def open_pairs(self) -> list[list[JudgedPair]]:
        """List the judged pairs that a curator has yet to answer, each in all its forms."""
        return group_forms([pair for pair in self.judged if self.is_open(pair)])

    def is_open(self, pair: JudgedPair) -> bool:
        return self.decide(pair.word, pair.synonym).is_open and not self.rulings.find(pair.synonym, pair.word)


def count_pairs(expansions: Expansions) -> int:
    return len({frozenset((word, synonym)) for word, synonyms in expansions.items() for synonym in synonyms})


def group_forms(pairs: list[JudgedPair]) -> list[list[JudgedPair]]:
    """Put together the rows that are forms of one judged pair."""
    groups = defaultdict(list)
    for pair in pairs:
        groups[frozenset(pair.lemmas)].append(pair)
    return list(groups.values())


def _describe(ruling: Ruling) -> str:
    entry = repr(", ".join(ruling.entry))
    if ruling.is_wrong_way:
        return f"a curator answered yes only to {' => '.join(ruling.entry)}"
    if ruling.origin == ANSWER:
        statement = f"a curator answered {'yes' if ruling.allows else 'no'} to {entry}"
    else:
        statement = f"the {ruling.origin} has {entry}"
    return statement if ruling.is_exact else f"{statement}, which covers this form too"
