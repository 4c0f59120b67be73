"""Planning a search and merging its lists, without Spark."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from nearsyn_spark.stages.similarity import plan
from nearsyn_spark.stages.similarity.kernel.neighbour_lists import merge_lists

WORKER_BYTES = 604 << 20
TEN_MILLION_TOKENS = plan.Size(words=50_000, queries=50_000, attributes=200_000, weights=20_000_000, neighbours=200)
MILLION_WORDS = plan.Size(words=10**6, queries=10**6, attributes=4 * 10**6, weights=10**9, neighbours=200)


@pytest.mark.parametrize("size", [TEN_MILLION_TOKENS, MILLION_WORDS])
@pytest.mark.parametrize("blocks", [2, 14, 30, 96])
def test_lists_are_just_deep_enough_that_a_second_search_is_rare(size, blocks):
    def chance_of_second_search(depth):
        return stats.binom.sf(depth - 1, size.neighbours, 1 / blocks) * size.words * blocks

    depth = plan.shortened_depth(size, blocks)
    assert chance_of_second_search(depth) <= 0.01 < chance_of_second_search(depth - 1)


def test_the_work_sets_the_blocks_and_the_cores_only_cap_them():
    def blocks(size, cores, worker_bytes=WORKER_BYTES):
        return plan.count_blocks(size, worker_bytes, cores, shortens_lists=True)

    assert blocks(plan.Size(200, 200, 800, 5000, 200), cores=400) == 1
    assert blocks(TEN_MILLION_TOKENS, cores=2) == blocks(TEN_MILLION_TOKENS, cores=400) == 4
    ample = 1 << 40
    assert [blocks(MILLION_WORDS, cores, ample) for cores in (2, 50, 400)] == [2, 10, 30]


def test_two_blocks_fit_a_worker_with_their_arrays_by_attribute():
    few_attributes = MILLION_WORDS._replace(attributes=1000)
    blocks = plan.count_blocks(MILLION_WORDS, WORKER_BYTES, 2, shortens_lists=True)
    assert blocks > plan.count_blocks(few_attributes, WORKER_BYTES, 2, shortens_lists=True)
    assert (
        plan.task_bytes(MILLION_WORDS, blocks, True) <= WORKER_BYTES < plan.task_bytes(MILLION_WORDS, blocks - 2, True)
    )


@given(st.integers(0, 2**32), st.integers(1, 4), st.integers(1, 8), st.integers(1, 8))
def test_a_merged_list_is_right_unless_it_is_called_doubtful(seed, blocks, depth, k):
    random = np.random.default_rng(seed)
    scores = random.integers(1, 4, 12).astype(float)  # with many ties
    ranking = np.lexsort((np.arange(12), -scores)).astype(np.int32)
    block_of = random.integers(0, blocks, 12)
    pieces = []
    for block in range(blocks):
        labels = ranking[block_of[ranking] == block][:depth]
        pieces.append([np.full(len(labels), 5, np.int32), labels, scores[labels], np.arange(len(labels)) == depth - 1])
    best, [is_doubtful] = merge_lists(pieces, first_word=5, words=1, k=k)
    assert is_doubtful or best.flattened()[1].tolist() == ranking[:k].tolist()
    assert is_doubtful == (np.bincount(block_of[ranking[: k - 1]], minlength=1).max() >= depth)
