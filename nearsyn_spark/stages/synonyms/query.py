"""What the judge of synonyms made of any two terms."""

from typing import Any

import msgspec

from nearsyn_spark.language.stop_words import is_function_word
from nearsyn_spark.numeric.arrays import positions_in
from nearsyn_spark.stages.query import ReleaseTables
from nearsyn_spark.stages.synonyms.notes import LEAST_PROBABILITY, describe_evidence
from nearsyn_spark.store import layouts


class PairEvidence(msgspec.Struct, frozen=True):
    probability: float | None  # It is None if the judge never saw the pair, or vetoed it.
    kind: str
    reason: str  # why the pair is not in the table `synonyms`; empty if it is
    evidence: list[str]


def explain_pair(tables: ReleaseTables, a: str, b: str) -> PairEvidence:
    """The terms are spelled as the tables spell them, and may come in either order."""
    if layouts.TERM_PAIRS.name not in tables.records:
        return _explain_without_pairs(tables, a, b)
    pair = _find_pair(tables, a, b) or _find_pair(tables, b, a)
    if pair is None:
        return PairEvidence(None, "", _why_not_judged(tables, a, b), [])
    evidence = describe_evidence(pair)
    if pair["veto"]:
        return PairEvidence(None, "", pair["veto"], evidence)
    reason = "" if pair["probability"] >= LEAST_PROBABILITY else "the judge found them unlikely to be synonyms"
    return PairEvidence(pair["probability"], pair["kind"], reason, evidence)


def find_nearest_terms(tables: ReleaseTables, phrase: str) -> list[tuple[str, float]]:
    """List a phrase's nearest terms, with their similarities. There are none unless it was found to be a term."""
    if layouts.TERM_NEIGHBOURS.name not in tables.records:
        return []
    rows = tables.rows(layouts.TERM_NEIGHBOURS, phrase)
    return list(zip(rows["neighbour"].to_pylist(), rows["similarity"].to_pylist(), strict=True))


def _find_pair(tables: ReleaseTables, word: str, synonym: str) -> dict[str, Any] | None:
    return next((row for row in tables.rows(layouts.TERM_PAIRS, word).to_pylist() if row["synonym"] == synonym), None)


def _why_not_judged(tables: ReleaseTables, a: str, b: str) -> str:
    rows = tables.search_terms.filter(positions_in(tables.search_terms["term"], [a, b]) >= 0)
    lemmas = dict(zip(rows["term"].to_pylist(), rows["lemma"].to_pylist(), strict=True))
    for term in (a, b):
        if term not in lemmas:
            return _why_no_term(tables, term)
    if lemmas[a] == lemmas[b]:
        return "they are forms of one term, which is the analyser's business"
    shorter, longer = sorted((lemmas[a], lemmas[b]), key=len)
    if f" {shorter} " in f" {longer} ":
        return "one is a part of the other, so a search for it finds both as it is"
    return "they are not among each other's nearest terms, nor defined by each other"


def _why_no_term(tables: ReleaseTables, term: str) -> str:
    words = term.split(" ")
    longest = tables.settings.similarity.longest_term
    for word in (words[0], words[-1]):
        if is_function_word(word, tables.language) or not any(map(str.isalpha, word)):
            return f"no term begins or ends with a function word, a number or a mark, such as {word!r}"
    if len(words) > longest:
        return f"{term!r} has more words than similarity.longest_term={longest}"
    if len(words) == 1:
        return f"{term!r} is too rare in the corpus"
    return f"{term!r} is too rare in the corpus, or does not hold together as a term"


def _explain_without_pairs(tables: ReleaseTables, a: str, b: str) -> PairEvidence:
    """Releases by version 0.1.0 kept only the likely pairs."""
    for row in tables.read("synonyms").to_pylist():
        if {row["word"], row["synonym"]} == {a, b}:
            return PairEvidence(row["probability"], row.get("kind") or "synonym", "", row["evidence"].split("; "))
    for term in (a, b):
        if term not in tables.ids:
            return PairEvidence(None, "", f"{term!r} is not in the vocabulary", [])
    return PairEvidence(None, "", "the two are not near enough to be judged, or were judged very unlikely", [])
