"""Similarity measures, all in the one scheme of Dagan and Lotan.

    sim(u, v) = finish(Σ joint(x, y) over the attributes that u and v share, W(u), W(v))

x and y are u's and v's weights for an attribute, and W(u) = Σ own(x) over all of u's attributes.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import log2
from typing import NamedTuple

import numpy as np

from nearsyn_spark.numeric.arrays import Array


class TableTotals(NamedTuple):
    """What a measure that `needs_table_totals` must know of all the words."""

    by_attribute: Array  # the sum of each attribute's weights
    longest: int  # the cap on a word's attributes, or else the most that a word has


class Totals(NamedTuple):
    """What a weight may be scaled by. Only a measure that `needs_table_totals` is given the last two."""

    word: Array  # the W of the weight's word
    attribute: Array  # the sum of its attribute's weights
    longest: int  # as in TableTotals


@dataclass(frozen=True)
class Hints:
    """What makes the search quicker. None of it changes a result."""

    zero_if_absent: bool = False  # joint(0, y) is 0, so absent attributes need no masking.
    # If changing every x by 1% changes the result by at most this many percent, the search may round x.
    sensitivity: float | None = None
    rough_joint: Callable[[float, float], float] | None = None  # Symmetric, 0 if x is, and within the sensitivity.
    cost: float = 2.0  # What `joint` costs, in multiplications.


def _multiply(x: float, y: float) -> float:
    return x * y


def _keep_sum(shared: float, w_u: float, w_v: float) -> float:
    return shared


@dataclass(frozen=True)
class Measure:
    """`joint`, `own` and `finish` are plain functions of numbers, which numba compiles."""

    joint: Callable[[float, float], float]
    own: Callable[[float], float] = lambda x: x
    finish: Callable[[float, float, float], float] = _keep_sum
    symmetric: bool = True
    signed: bool = False  # Otherwise the measure sees only positive weights.
    scale: Callable[[Array, Totals], Array] | None = None  # Applied to the weights before `joint` sees them.
    needs_table_totals: bool = False
    hints: Hints = Hints()

    @property
    def is_dot_product(self) -> bool:
        """Whether the result is just Σ x·y of the scaled weights."""
        return self.joint is _multiply and self.finish is _keep_sum


def _as_probabilities(weights: Array, totals: Totals) -> Array:
    return weights / totals.word


def rough_log2(x: float) -> float:
    """Return log2(x). In the search's vector instructions, it is only within 0.007."""
    return log2(x)


def _rough_jensen_shannon(p: float, q: float) -> float:
    """Return the joint term to within 0.4%, with one logarithm in place of three.

    That term is min(p, q)·(−(1 − t)·log2(1 − t) / t − log2(t)), and a fitted polynomial stands for its first part.
    """
    t = min(p, q) / (p + q)
    return min(p, q) * (1.4412 - t * (0.6744 + 0.4104 * t) - rough_log2(t))


_PRODUCT = Hints(zero_if_absent=True, sensitivity=1, cost=1)
_MINIMUM = Hints(zero_if_absent=True, sensitivity=1, cost=1.8)

MEASURES = {
    "cosine": Measure(
        joint=_multiply,
        own=lambda x: x * x,
        scale=lambda x, totals: x / np.sqrt(totals.word),
        signed=True,
        hints=_PRODUCT,
    ),
    "minmax": Measure(
        joint=lambda x, y: min(x, y),
        finish=lambda shared, w_u, w_v: shared / (w_u + w_v - shared),
        hints=replace(_MINIMUM, sensitivity=2),
    ),
    "dice": Measure(
        joint=lambda x, y: min(x, y), finish=lambda shared, w_u, w_v: 2 * shared / (w_u + w_v), hints=_MINIMUM
    ),
    "lin": Measure(
        joint=lambda x, y: x + y, finish=lambda shared, w_u, w_v: shared / (w_u + w_v), hints=Hints(sensitivity=1)
    ),
    "overlap": Measure(
        joint=lambda x, y: min(x, y),
        scale=lambda x, totals: np.full_like(x, 1 / totals.longest),
        needs_table_totals=True,
        hints=_MINIMUM,
    ),
    "jensen-shannon": Measure(
        joint=lambda p, q: (p + q) * log2(p + q) - (p * log2(p) + q * log2(q)),
        finish=lambda shared, w_u, w_v: shared / 2,
        scale=_as_probabilities,
        hints=Hints(sensitivity=2, rough_joint=_rough_jensen_shannon, cost=6),
    ),
    "l1": Measure(joint=lambda p, q: min(p, q), scale=_as_probabilities, hints=_MINIMUM),
    # Σ P(a|u)·P(v|a) = Σ (x/√C)·(y/√C) / W(u)
    "confusion": Measure(
        joint=_multiply,
        finish=lambda shared, w_u, w_v: shared / w_u,
        scale=lambda x, totals: x / np.sqrt(totals.attribute),
        symmetric=False,
        needs_table_totals=True,
        hints=_PRODUCT,
    ),
}
