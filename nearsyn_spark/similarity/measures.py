"""Similarity measures, all in the one scheme of Dagan and Lotan.

    sim(u, v) = finish(Σ joint(x, y) over the attributes that u and v share, W(u), W(v))

x and y are u's and v's weights for an attribute, and W(u) = Σ own(x) over all of u's attributes.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import log2
from typing import NamedTuple

import numpy as np

from nearsyn_spark.arrays import Array


class Totals(NamedTuple):
    """For each weight, its word's W. The others are known only to a measure that `needs_table_totals`."""

    word: Array
    attribute: Array  # the sum of the attribute's weights
    longest: int  # the cap on a word's attributes, or else the most that a word has


@dataclass(frozen=True)
class Measure:
    """`joint`, `own` and `finish` are plain functions of numbers, which numba compiles."""

    joint: Callable[[float, float], float]
    own: Callable[[float], float] = lambda x: x
    finish: Callable[[float, float, float], float] = lambda shared, w_u, w_v: shared
    symmetric: bool = True
    signed: bool = False  # Otherwise the measure sees only positive weights.
    scale: Callable[[Array, Totals], Array] | None = None  # Applied to the weights before `joint` sees them.
    needs_table_totals: bool = False
    zero_if_absent: bool = False  # joint(0, y) is 0, so absent attributes need no masking.


def _shares(weights: Array, totals: Totals) -> Array:
    return weights / totals.word


MEASURES = {
    "cosine": Measure(
        joint=lambda x, y: x * y,
        own=lambda x: x * x,
        scale=lambda x, totals: x / np.sqrt(totals.word),
        signed=True,
        zero_if_absent=True,
    ),
    "minmax": Measure(
        joint=lambda x, y: min(x, y),
        finish=lambda shared, w_u, w_v: shared / (w_u + w_v - shared),
        zero_if_absent=True,
    ),
    "dice": Measure(
        joint=lambda x, y: min(x, y),
        finish=lambda shared, w_u, w_v: 2 * shared / (w_u + w_v),
        zero_if_absent=True,
    ),
    "lin": Measure(joint=lambda x, y: x + y, finish=lambda shared, w_u, w_v: shared / (w_u + w_v)),
    "overlap": Measure(
        joint=lambda x, y: min(x, y),
        scale=lambda x, totals: np.full_like(x, 1 / totals.longest),
        needs_table_totals=True,
        zero_if_absent=True,
    ),
    "jensen-shannon": Measure(
        joint=lambda p, q: (p + q) * log2(p + q) - (p * log2(p) + q * log2(q)),
        finish=lambda shared, w_u, w_v: shared / 2,
        scale=_shares,
    ),
    "l1": Measure(joint=lambda p, q: min(p, q), scale=_shares, zero_if_absent=True),
    # Σ P(a|u)·P(v|a) = Σ (x/√C)·(y/√C) / W(u)
    "confusion": Measure(
        joint=lambda x, y: x * y,
        finish=lambda shared, w_u, w_v: shared / w_u,
        scale=lambda x, totals: x / np.sqrt(totals.attribute),
        symmetric=False,
        needs_table_totals=True,
        zero_if_absent=True,
    ),
}
