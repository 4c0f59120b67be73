"""Sums of floats that come out the same, to the last bit, however the terms are ordered and grouped.

Each term is cut into a few whole numbers, its digits in base 2^DIGIT_BITS, and whole numbers add up exactly.
"""

import math
from collections.abc import Sequence

import numpy as np

from nearsyn_spark.numeric.arrays import Array

DIGIT_BITS = 38  # The sum of 2^25 such digits fits 64 bits with a sign, and no vocabulary has more words.
DIGITS = 3  # A term keeps all its 53 bits unless it is 2^61 times smaller than the greatest.
FRACTION_BITS = 30  # So a float holds the sum of 2^23 fractions exactly.


def _exponent(greatest: float, place: int) -> int:
    """Return the power of two that a 1 in this place stands for."""
    return math.frexp(greatest)[1] - DIGIT_BITS * (place + 1)


def to_digits(terms: Array, greatest: float) -> list[Array]:
    """Return the terms' digits, the highest first. No term of the whole sum may be greater in size than `greatest`."""
    digits = []
    remainders = terms
    for place in range(DIGITS):
        digit = np.trunc(np.ldexp(remainders, -_exponent(greatest, place)))
        remainders = remainders - np.ldexp(digit, _exponent(greatest, place))
        digits.append(digit.astype(np.int64))
    return digits


def from_digits(digit_sums: Sequence[Array], greatest: float) -> Array:
    """Return the sums as floats, given the sums of their terms' digits in each place."""
    sums = np.zeros(len(digit_sums[0]))
    for place in reversed(range(DIGITS)):
        sums += np.ldexp(digit_sums[place].astype(float), _exponent(greatest, place))
    return sums


def to_whole_and_fraction(terms: Array) -> tuple[Array, Array]:
    """Cut terms of any size into two whole numbers each. They are floats, which add up exactly below 2^53."""
    whole = np.floor(terms)
    return whole, np.rint(np.ldexp(terms - whole, FRACTION_BITS))


def from_whole_and_fraction(whole_sums: Array, fraction_sums: Array) -> Array:
    return whole_sums + np.ldexp(fraction_sums, -FRACTION_BITS)
