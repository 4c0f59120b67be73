import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nearsyn_spark.numeric.exact_sums import from_digits, from_whole_and_fraction, to_digits, to_whole_and_fraction


@given(st.integers(0, 2**32), st.sampled_from([1e-200, 1, 1e200]))
def test_a_sum_is_right_and_does_not_depend_on_its_grouping(seed, unit):
    random = np.random.default_rng(seed)
    terms = unit * random.normal(1, 1, 1000) * 10.0 ** random.integers(-8, 8, 1000)
    greatest = np.abs(terms).max()

    def add(groups):
        by_group = [[digits.sum() for digits in to_digits(group, greatest)] for group in groups]
        return from_digits(np.sum(by_group, axis=0)[:, None], greatest)[0]

    assert add([terms]) == add(np.array_split(random.permutation(terms), 7))
    assert add([terms]) == pytest.approx(math.fsum(terms), rel=1e-15, abs=0)
    small = terms[np.abs(terms) < 1e-6 * unit]
    assert add([small]) == pytest.approx(math.fsum(small), rel=1e-15, abs=0)


@pytest.mark.parametrize("seed", range(5))
def test_a_sum_of_wholes_and_fractions_is_the_same_in_any_order(seed):
    chance = np.random.default_rng(seed)
    counts = chance.zipf(1.7, 50_000).clip(max=10**11)
    terms = counts * np.log(counts)

    def add_up(terms):
        whole, fraction = to_whole_and_fraction(terms)
        return from_whole_and_fraction(whole.cumsum()[-1], fraction.cumsum()[-1])

    [total] = {add_up(chance.permutation(terms)) for _ in range(5)}
    assert total == pytest.approx(math.fsum(terms), rel=1e-10)
