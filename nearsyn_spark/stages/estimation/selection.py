"""Choosing among alternative word pairs (Dagan and Itai 1994), or abstaining."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

# Both are the paper's.
Z_90 = 1.282  # 90% of a normal distribution lies below this many standard deviations.
LEAST_BOUND = 0.2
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


Evidence = Callable[[Any, Any, str | None], float]  # how often two words stand in a relation


class _Rule(NamedTuple):
    """A way to decide a link: it does so if the strength of its best pair against the next passes the threshold."""

    name: str
    evidence: Evidence
    measure_strength: Callable[[float, float], float]
    threshold: float


class _Verdict(NamedTuple):
    link: Link
    pair: tuple[Any, Any]
    how: str
    strength: float
    best: float
    next: float


def bound(greatest: float, second: float) -> float:
    """Return a lower bound, at 90% confidence, on the log-odds of the likeliest alternative over the next."""
    if not second:
        greatest += 0.5
        second = 0.5
    return math.log(greatest / second) - Z_90 * math.sqrt(1 / greatest + 1 / second)


def _log_ratio(greatest: float, second: float) -> float:
    if not greatest:
        return 0.0
    return math.log(greatest / second) if second else math.inf


def settle(
    alternatives: Mapping[Any, Sequence[Any]], links: Sequence[Link], count: Evidence, estimate: Evidence | None
) -> dict[Any, Settled]:
    """Choose a word for each place that the evidence decides. Places that are left open are not in the result.

    The surest link is settled first, which narrows the links that share its places, and so on. Only when the counts
    decide no more is `estimate` asked.
    """
    rules = [_Rule("counts", count, bound, LEAST_BOUND)]
    if estimate:
        rules.append(_Rule("similarity", estimate, _log_ratio, math.log(LEAST_RATIO)))
    remaining = {place: list(words) for place, words in alternatives.items()}
    settled = {}
    while verdict := _find_surest(links, remaining, rules):
        for place, word in zip((verdict.link.first, verdict.link.second), verdict.pair, strict=True):
            if len(remaining[place]) > 1:
                remaining[place] = [word]
                settled[place] = Settled(word, verdict.how, verdict.strength, verdict.best, verdict.next)
    return settled


def _find_surest(links: Sequence[Link], remaining: Mapping[Any, list[Any]], rules: list[_Rule]) -> _Verdict | None:
    """Return the strongest verdict of the first rule that decides any link."""
    for rule in rules:
        verdicts = filter(None, (_judge(link, remaining, rule) for link in links))
        surest = max(verdicts, key=lambda verdict: verdict.strength, default=None)
        if surest and surest.strength > rule.threshold:
            return surest
    return None


def _judge(link: Link, remaining: Mapping[Any, list[Any]], rule: _Rule) -> _Verdict | None:
    """Set a link's best pair of words against the next, unless it has only one left."""
    if link.first == link.second:
        pairs = [(word, word) for word in remaining[link.first]]
    else:
        pairs = list(product(remaining[link.first], remaining[link.second]))
    if len(pairs) < 2:
        return None
    evidence = [rule.evidence(first, second, link.relation) for first, second in pairs]
    best, runner_up = sorted(evidence, reverse=True)[:2]
    best_pair = pairs[evidence.index(best)]
    return _Verdict(link, best_pair, rule.name, rule.measure_strength(best, runner_up), best, runner_up)
