from collections import Counter

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nearsyn_spark.stages.counts import cells, totals
from nearsyn_spark.stages.counts.ranges import distinct_partners, first_words_of_ranges


@given(st.integers(0, 2**32), st.integers(0, 40), st.sampled_from([1, 7, 200, 10_000]), st.sampled_from([5, 3000]))
def test_a_partition_of_any_size_adds_up_in_order(seed, tables, limit, distinct_keys):
    random = np.random.default_rng(seed)
    sent = [(random.integers(0, distinct_keys, 30), random.integers(-5, 100, 30, np.int8)) for _ in range(tables)]
    expected = Counter()
    for keys, counts in sent:
        for key, count in zip(keys.tolist(), counts.tolist(), strict=True):
            expected[key] += count
    sums = totals.sum_partition((pa.table({"key": keys, "count": counts}) for keys, counts in sent), limit)
    assert [pair for keys, counts in sums for pair in zip(keys, counts, strict=True)] == sorted(expected.items())


def test_a_partition_far_over_its_limit_is_never_held_whole(monkeypatch):
    sizes = []

    def add_up(held):
        sizes.append(sum(len(keys) for keys, _ in held))
        return cells.add_up(held)

    monkeypatch.setattr(totals, "add_up", add_up)
    keys = np.random.default_rng(0).permutation(100_000).reshape(-1, 100)
    tables = (pa.table({"key": some, "count": np.ones(100, np.int8)}) for some in keys)
    assert sum(len(keys) for keys, _ in totals.sum_partition(tables, 5000)) == 100_000
    assert max(sizes) <= 10_000


@pytest.mark.slow
def test_ranges_of_a_zipfian_corpus_are_even():
    words, ranges = 20_000, 50
    chances = 1 / np.arange(2, words + 2)
    first, second = np.random.default_rng(0).choice(words, (2, 2_000_000), p=chances / chances.sum())
    distinct = np.unique(first * words + second) // words
    starts = first_words_of_ranges(distinct_partners(words, words, len(first)), ranges)
    sizes = np.bincount(np.searchsorted(starts, distinct, "right"))
    assert sizes.max() < 1.7 * len(distinct) / ranges
