"""Choosing among alternative word pairs (Dagan and Itai 1994), or abstaining."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

Z, THRESHOLD = 1.282, 0.2
# The fallback chooses where its estimate for one alternative is this many times the next.
LEAST_RATIO = 2.0


class Link(NamedTuple):
    """Two places whose words stand in a relation. Places that have one name get one word."""

    first: Hashable
    second: Hashable
    relation: str | None = None


class Settled(NamedTuple):
    word: Any
    how: str  # "counts" or "similarity"
    strength: float  # the bound B, or the logarithm of the estimates' ratio
    best: float
    next: float


Evidence = Callable[[Any, Any, str | None], float]


def bound(greatest: float, second: float) -> float:
    """A lower bound, at 90% confidence, on the log-odds of the likeliest alternative over the next."""
    if not second:
        greatest, second = greatest + 0.5, 0.5
    return math.log(greatest / second) - Z * math.sqrt(1 / greatest + 1 / second)


def _log_ratio(greatest: float, second: float) -> float:
    return math.log(greatest / second) if second else math.inf if greatest else 0.0


def settle(
    alternatives: Mapping[Any, Sequence[Any]], links: Sequence[Link], count: Evidence, estimate: Evidence | None
) -> dict[Any, Settled]:
    """The surest link is settled first, which narrows the links that share its places, and so on. Only when the counts
    decide no more is `estimate` asked. Places that are left open are not in the result."""
    left, settled = {place: list(words) for place, words in alternatives.items()}, {}
    stages = [("counts", count, bound, THRESHOLD)]
    stages += [("similarity", estimate, _log_ratio, math.log(LEAST_RATIO))] if estimate else []

    def surest(
        evidence: Evidence, judge: Callable[[float, float], float]
    ) -> tuple[float, Link, Any, float, float] | None:
        found = []
        for link in links:
            pairs = [
                own
                for own in product(left[link.first], left[link.second])
                if link.first != link.second or own[0] == own[1]
            ]
            if len(pairs) > 1:
                best, runner_up, *_ = sorted(
                    ((evidence(*own, link.relation), own) for own in pairs), key=lambda own: -own[0]
                )
                found.append((judge(best[0], runner_up[0]), link, best[1], best[0], runner_up[0]))
        return max(found, key=lambda own: own[0], default=None)

    while True:
        for how, evidence, judge, least in stages:
            if (found := surest(evidence, judge)) and found[0] > least:
                strength, link, words, *counts = found
                for place, word in zip(link[:2], words, strict=True):
                    if len(left[place]) > 1:
                        left[place], settled[place] = [word], Settled(word, how, strength, *counts)
                break
        else:
            return settled
