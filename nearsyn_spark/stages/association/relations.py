"""Spans and relations as users type them."""

import re
from typing import NamedTuple

from nearsyn_spark.errors import UsageError

# A number of words on each side; or the first and the last position, as (-2, 3) or as "-2..3".
Span = int | str | tuple[int, int]
WIDEST_SPAN = 50  # As for `counts.window`.
SPAN = re.compile(r"([-+]?\d{1,9})(?:(?:\.\.|[,:])([-+]?\d{1,9}))?")


class Pair(NamedTuple):
    """A term with a collocate: in one relation, within a span, or else wherever the release counts them."""

    term: str
    collocate: str
    relation: str | None = None
    span: Span | None = None


def pair_up(term: str, collocate: str | None, relation: str | None, span: Span | None) -> str | Pair:
    """Return the pair, or the term if it has no collocate."""
    if collocate is not None:
        return Pair(term, collocate, relation, span)
    if relation is not None or span is not None:
        raise UsageError("a relation or a span says where a collocate stands: name the collocate too")
    return term


def parse_span(span: Span) -> list[int]:
    """List the distances within a span."""
    text = "..".join(map(str, span)) if isinstance(span, tuple | list) else str(span)
    bounds = SPAN.fullmatch(text.replace(" ", ""))
    if bounds:
        first = int(bounds[1]) if bounds[2] else -int(bounds[1])
        last = int(bounds[2] or bounds[1])
        if -WIDEST_SPAN <= first <= last <= WIDEST_SPAN and (first or last):
            return [distance for distance in range(first, last + 1) if distance]
    raise UsageError(
        f"a span cannot be {text!r}: give 3 for three words on each side, or two positions such as -1..4, "
        f"within {WIDEST_SPAN} words"
    )


def list_distances(relation: str | int, window: int) -> list[int]:
    """List the distances that a relation stands for. A grammatical relation has none."""
    relation = str(relation)
    if re.fullmatch(r"[-+]?\d+", relation):
        return parse_span(f"{relation}..{relation}")
    sides = {"left": (-window, -1), "right": (1, window), "near": (-window, window)}
    return parse_span(sides[relation]) if relation in sides else []
