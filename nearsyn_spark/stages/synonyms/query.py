"""What the judge of synonyms made of any two terms."""

import msgspec

from nearsyn_spark.stages.query import ReleaseTables


class PairEvidence(msgspec.Struct, frozen=True):
    probability: float | None  # It is None if the judge never saw the pair, or vetoed it.
    kind: str
    reason: str  # why the pair is not in the table `synonyms`; empty if it is
    evidence: list[str]


def explain_pair(tables: ReleaseTables, a: str, b: str) -> PairEvidence:
    """The terms are spelled as the tables spell them, and may come in either order."""
    for row in tables.read("synonyms").to_pylist():
        if {row["word"], row["synonym"]} == {a, b}:
            return PairEvidence(row["probability"], row.get("kind") or "synonym", "", row["evidence"].split("; "))
    for term in (a, b):
        if term not in tables.ids:
            return PairEvidence(None, "", f"{term!r} is not in the vocabulary", [])
    return PairEvidence(None, "", "the two are not near enough to be judged, or were judged very unlikely", [])
