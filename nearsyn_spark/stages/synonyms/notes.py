"""A row of `term_pairs` in words, for a curator."""

from collections.abc import Mapping
from typing import Any

LEAST_PROBABILITY = 0.3  # A less likely pair is not worth a curator's time.
OTHER_FORMS = "other forms of the two go better together"


def _times(count: int) -> str:
    return "once" if count == 1 else f"{count:,} times"


def describe_evidence(pair: Mapping[str, Any]) -> list[str]:
    notes = []
    if pair["definitions"]:
        notes.append(f"defined {_times(pair['definitions'])}")
        notes.append(f"{pair['share']:.0%} of the short form's definitions mean this")
    elif pair["bracketed"]:
        notes.append(f"one in brackets after the other {_times(pair['bracketed'])}")
    ranks = sorted(rank for rank in (pair["rank"], pair["rank_back"]) if rank)
    if len(ranks) == 2:
        notes.append(f"ranks {ranks[0]} and {ranks[1]} among each other's nearest")
    elif ranks:
        notes.append(f"rank {ranks[0]} among the nearest of one of them")
    notes.append(f"listed together {_times(pair['listed'])}" if pair["listed"] else "never listed together")
    if pair["in_one_sentence"] and not pair["definitions"]:
        notes.append(f"in one sentence {_times(pair['in_one_sentence'])}")
    return notes
