"""Whether any two terms ship as synonyms, and what decided it."""

from itertools import product

import pyarrow as pa

from nearsyn_spark.errors import UsageError
from nearsyn_spark.release.export.pairs import JUDGE, Decision, PairSelection
from nearsyn_spark.release.export.rulings import spell_as_typed
from nearsyn_spark.release.matching import TermMatcher, search_key
from nearsyn_spark.stages.query import ReleaseTables
from nearsyn_spark.stages.results import Record, Tabular, tabulate
from nearsyn_spark.stages.synonyms.query import explain_pair
from nearsyn_spark.store import curation


class Verdict(Record, Tabular, frozen=True):
    word: str
    other: str
    ships: bool  # With the search export, a query for `word` finds `other`.
    rule: str  # threshold, direction, sensitive, analyser, judge, allow list, block list or answer
    reason: str
    reverse_ships: bool  # The same three, for a query for `other`.
    reverse_rule: str
    reverse_reason: str
    probability: float | None
    kind: str
    evidence: list[str]

    def to_arrow(self) -> pa.Table:
        return tabulate(Verdict, [self])


class Explainer:
    """It decides as `nearsyn export` does, with the release's settings and the store's lists and answers."""

    def __init__(self, tables: ReleaseTables) -> None:
        self.tables = tables
        self._selection = PairSelection(tables, curation.saved(tables.files, tables.store))
        self._matcher = TermMatcher(self._selection)

    def explain(self, typed_word: str, typed_other: str) -> Verdict:
        pairs = list(product(self._spellings(typed_word), self._spellings(typed_other)))
        word, other = max(pairs, key=lambda pair: self._standing(*pair))
        if word == other:
            raise UsageError(f"{typed_word!r} and {typed_other!r} are the same term: give two")

        pair = self._selection.judged_pair(word, other)
        judged = explain_pair(self.tables, word, other)

        def describe(decision: Decision) -> str:
            return (judged.reason or decision.reason) if decision.rule == JUDGE else decision.reason

        forward = self._selection.decide(word, other)
        reverse = self._selection.decide(other, word)
        return Verdict(
            word,
            other,
            ships=forward.ships,
            rule=forward.rule,
            reason=describe(forward),
            reverse_ships=reverse.ships,
            reverse_rule=reverse.rule,
            reverse_reason=describe(reverse),
            probability=pair.probability if pair else judged.probability,
            kind=pair.kind if pair else judged.kind,
            evidence=judged.evidence,
        )

    def _spellings(self, typed: str) -> list[str]:
        """List the term as the tables spell it, as it was typed, and as any pair has it with or without hyphens."""
        if not typed.strip():
            raise UsageError("a term is empty: give two")
        spelled = [self.tables.spell_form(typed), spell_as_typed(self.tables, typed), self.tables.spell(typed)]
        alike = self._matcher.spellings(spelled[0]) if search_key(spelled[0], self.tables.tokeniser) else []
        return list(filter(None, dict.fromkeys([*spelled, *alike])))

    def _standing(self, word: str, other: str) -> tuple[bool, bool]:
        """Of the ways to spell the two, one that ships counts first, and next one that is paired at all."""
        candidates = self._selection.candidates
        is_paired = other in candidates.get(word, ()) or word in candidates.get(other, ())
        return self._selection.decide(word, other).ships, is_paired
