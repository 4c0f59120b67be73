import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nearsyn_spark.numeric.exact_sums import from_digits, to_digits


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
