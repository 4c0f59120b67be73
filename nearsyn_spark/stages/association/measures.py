"""Association measures. Each takes the contingency cells of many (word, attribute) pairs and gives weights."""
# ruff: noqa: E741

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from nearsyn_spark.forks import cached_property
from nearsyn_spark.numeric.arrays import Array


def _empty() -> Array:
    return np.zeros(0)


@dataclass
class Cells:
    """O is a pair's count; R, C and N are its word's, its attribute's and the whole table's. All are floats."""

    O: Array
    R: Array
    C: Array
    N: float
    row_max: Array = field(default_factory=_empty)  # the word's greatest O
    df: Array = field(default_factory=_empty)  # words with the attribute
    df_max: int = 0
    entropy: Array = field(default_factory=_empty)  # of the attribute's words, in nats
    smoothed: Array = field(default_factory=_empty)  # P(attribute), with counts raised to a power
    shift: float = 1.0

    @cached_property
    def E(self) -> Array:
        return self.R * self.C / self.N


def _ratio(numerator: Array, denominator: Array) -> Array:
    """0 where the denominator is: a table with one row or one column shows no association."""
    return np.divide(numerator, denominator, out=np.zeros_like(numerator), where=denominator != 0)


def pmi(c: Cells) -> Array:
    return np.log2(c.O / c.E)


def ppmi(c: Cells) -> Array:
    return np.maximum(0, np.log2(c.O / (c.R * c.smoothed * c.shift)))


def npmi(c: Cells) -> Array:
    return np.clip(_ratio(pmi(c), -np.log2(c.O / c.N)), -1, 1)


def llr(c: Cells) -> Array:
    """2·Σ O·ln(O/E) over the four cells, negative where O < E."""
    other_rows, other_columns, excess = c.N - c.R, c.N - c.C, c.O - c.E
    total = np.zeros_like(excess)
    for observed, expected, difference in [
        (c.O, c.E, excess),
        (c.R - c.O, c.R * other_columns / c.N, -excess),
        (c.C - c.O, other_rows * c.C / c.N, -excess),
        (other_rows - c.C + c.O, other_rows * other_columns / c.N, excess),
    ]:
        # log1p, because the last cell's O/E is within 1e-12 of 1 on a web-sized corpus.
        total += observed * np.log1p(_ratio(difference, expected), out=np.zeros_like(total), where=observed > 0)
    return 2 * np.sign(excess) * np.abs(total)


def chi_square(c: Cells) -> Array:
    return _ratio((c.O - c.E) ** 2 * c.N**2, c.E * (c.N - c.R) * (c.N - c.C))


def entropy_weight(c: Cells) -> Array:
    return np.log1p(c.O) * (1 - _ratio(c.entropy, np.log(np.full_like(c.O, c.N))))


Weigh = Callable[[Cells], Array]
MEASURES: dict[str, Weigh] = {
    "frequency": lambda c: c.O,
    "log-frequency": lambda c: np.log(c.O) + 1,
    "conditional": lambda c: c.O / c.R,
    "pmi": pmi,
    "ppmi": ppmi,
    "npmi": npmi,
    "lmi": lambda c: c.O * pmi(c),
    "llr": llr,
    "t-score": lambda c: (c.O - c.E) / np.sqrt(c.O),
    "chi-square": chi_square,
    "log-dice": lambda c: 14 + np.log2(2 * c.O / (c.R + c.C)),
    "entropy-weight": entropy_weight,
    "tf-idf": lambda c: c.O / c.row_max * (np.log(c.df_max / c.df) + 1),
}
