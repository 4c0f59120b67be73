"""The search's kernels against brute force, without Spark. Each measure takes some seconds to compile."""

import math
import os
import subprocess
import sys

import numpy as np
import pytest
from brute_force import assert_best, dense_similarities
from scipy import sparse

from nearsyn_spark.numeric import plugins
from nearsyn_spark.stages.similarity.kernel import fixed_point, heads, search, tile
from nearsyn_spark.stages.similarity.kernel.batch import Part
from nearsyn_spark.stages.similarity.kernel.kernel_measure import KernelMeasure
from nearsyn_spark.stages.similarity.kernel.neighbour_lists import Neighbours, insert_all
from nearsyn_spark.stages.similarity.measures import MEASURES, Measure

ALL_MEASURES = [name if name == "cosine" else pytest.param(name, marks=pytest.mark.slow) for name in MEASURES]


def random_vectors(seed, words, attributes, density, whole=False):
    """The attributes' frequencies follow Zipf's law. Whole weights make many ties, and others may be negative."""
    random = np.random.default_rng(seed)
    chance = np.minimum(density * attributes / 8 / np.arange(1, attributes + 1), 0.9) * random.random((words, 1))
    weights = random.integers(1, 3, (words, attributes)) if whole else random.normal(1, 1, (words, attributes))
    return weights * (random.random((words, attributes)) < chance) * 1.0


def find_lists(vectors, name, k, users_measure=None, **options):
    """Return each row's (neighbour, score) list, and the shuffled labels that name the rows."""
    plugin = plugins.resolve("", name, MEASURES, users_measure)
    matrix = sparse.csr_array(vectors if plugin.value.signed else vectors.clip(0))
    labels = np.random.default_rng(0).permutation(len(vectors))
    totals = matrix.sum(0), np.diff(matrix.indptr).max()
    best = search.nearest(matrix, KernelMeasure(plugin.value, plugin.digest), k, labels, table_totals=totals, **options)
    lists = {}
    for row, neighbour, score in zip(*best.flattened(), strict=True):
        lists.setdefault(labels[row], []).append((neighbour, score))
    return lists, labels


def check_one_and_two_blocks(measure, vectors, k):
    scores = dense_similarities(vectors, measure)
    lists, labels = find_lists(vectors, measure, k)
    assert_best(lists, scores, labels, k)
    in_second = np.arange(len(vectors)) % 3 == 1
    lists, labels = find_lists(vectors, measure, k, in_second_block=in_second, queries=200)
    scores[in_second[:, None] == in_second] = np.nan
    scores[200:] = np.nan
    assert_best(lists, scores, labels, k)


@pytest.mark.parametrize(
    ("density", "whole", "tile_words", "k"),
    [(0.3, False, 48, 3), (0.3, True, 8192, 20), (0.01, True, 64, 5), (0.003, False, 8192, 400)],
)
@pytest.mark.parametrize("measure", ALL_MEASURES)
def test_the_kernel_equals_brute_force(monkeypatch, measure, density, whole, tile_words, k):
    monkeypatch.setattr(tile, "TILE_WORDS", tile_words)
    monkeypatch.setattr(tile, "TILE_WORDS_WITHOUT_HEAD", tile_words)
    monkeypatch.setattr(search, "LEAST_BATCH_WORDS", 40)
    check_one_and_two_blocks(measure, random_vectors(k, 301, 500, density, whole), k)


def test_rows_that_are_longer_than_a_tile_or_a_batch_has_room_for(monkeypatch):
    monkeypatch.setattr(tile, "TILE_WEIGHTS", 3000)
    monkeypatch.setattr(search, "BATCH_WEIGHTS", 100)
    vectors = random_vectors(0, 240, 4000, 0.01)
    vectors[[5, 100]] = 1
    check_one_and_two_blocks("cosine", vectors, 5)


def test_neighbours_closer_together_than_the_integers_can_tell():
    vectors = np.zeros((210, tile.MAX_HEAD))
    vectors[:, :6] = np.random.default_rng(0).random((210, 6))
    vectors[::2, 6:] = 1e-4  # Each of these terms is rounded up, which flatters the pairs of even rows.
    check_one_and_two_blocks("cosine", vectors, 5)


def test_words_that_share_only_tiny_weights_are_neighbours():
    vectors = np.hstack([np.eye(100), np.full((100, 3), 1e-6)])
    vectors[:50, -1] = 1  # So that the other weights of their heads are far less than one unit.
    lists, _ = find_lists(vectors, "cosine", 200)
    assert [len(listed) for listed in lists.values()] == [99] * 100


def test_terms_that_nearly_cancel_still_make_a_neighbour():
    vectors = np.array([[1, 1.001], [1, -1]])
    lists, labels = find_lists(vectors, "cosine", 1)
    assert_best(lists, dense_similarities(vectors, "cosine"), labels, 1)


@pytest.mark.parametrize("terms", [1, 2, 30, fixed_point.MOST_TERMS])
def test_a_sum_in_integers_is_too_great_by_at_most_its_error(terms):
    random = np.random.default_rng(terms)
    vectors = (random.random((tile.PANEL_WIDTH, terms)) ** random.integers(0, 9, (tile.PANEL_WIDTH, 1))).astype("f4")
    vectors[1, : terms // 2] = vectors[2, terms // 2 :] = vectors[3] = 0
    matrix = sparse.csr_array(vectors)
    panel, tile_units = fixed_point.round_columns(np.ascontiguousarray(vectors.T))
    integers, units, errors = fixed_point.round_rows(matrix.indptr, matrix.data)
    starts = (matrix.indices * tile.PANEL_WIDTH).astype(np.uint32)
    sums = np.empty((len(vectors), tile.PANEL_WIDTH), np.uint16)
    heads.sum_in_integers(panel[None], Part(matrix.indptr.astype(np.int64), starts, starts, integers), sums)

    exact = vectors.astype(float) @ vectors.T
    excess = sums * np.outer(units.astype(float), tile_units) - exact
    assert (excess >= -1e-6 * exact).all()
    assert (excess <= np.outer(errors, tile_units) + 1e-6 * exact).all()
    assert ((sums == 0) == (exact == 0)).all()


def branching_least(x, y):
    if x < y:
        return x
    return y


@pytest.mark.slow
@pytest.mark.parametrize(
    ("oracle", "measure"),
    [
        ("precision", Measure(joint=lambda x, y: x, finish=lambda shared, w_u, w_v: shared / w_u, symmetric=False)),
        ("dice", Measure(joint=branching_least, finish=lambda shared, w_u, w_v: 2 * shared / (w_u + w_v))),
        (
            "cosine",
            Measure(lambda x, y: x * y, lambda x: x**2, lambda shared, a, b: shared / math.sqrt(a * b), signed=True),
        ),
    ],
)
def test_a_users_measure_runs_in_the_kernel(oracle, measure):
    vectors = random_vectors(1, 200, 300, 0.3) * 1e10
    lists, labels = find_lists(vectors, "mine", 5, measure)
    assert_best(lists, dense_similarities(vectors, oracle), labels, 5)


def test_thousands_of_words_sharing_one_attribute_tie_by_label(monkeypatch):
    monkeypatch.setattr(tile, "TILE_WORDS", 1280)
    lists, _ = find_lists(np.random.default_rng(0).random((2000, 1)) + 1, "cosine", 5)
    assert len(lists) == 2000
    for word, listed in lists.items():
        assert listed == [(other, 1.0) for other in range(6) if other != word][:5]


@pytest.mark.slow
def test_the_kernel_is_right_without_vector_extensions():
    script = "from test_search import *\ntile.TILE_WORDS = 48\n"
    script += "check_one_and_two_blocks('jensen-shannon', random_vectors(3, 301, 500, 0.3), 3)\n"
    script += "check_one_and_two_blocks('cosine', abs(random_vectors(3, 301, 500, 0.3)), 3)"
    changes = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": "", "PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run([sys.executable, "-c", script], env=os.environ | changes, check=True)


@pytest.mark.parametrize("row", [-1, 3])
def test_a_row_out_of_range_is_refused_rather_than_written(row):
    with pytest.raises(IndexError):
        insert_all(Neighbours.empty(3, 2), np.array([row]), np.array([0]), np.array([1.0]))


def test_an_attribute_out_of_range_is_refused_rather_than_written():
    matrix = sparse.csr_array(np.ones((2, 2)))
    matrix.indices[-1] = 2
    with pytest.raises(IndexError):
        search.nearest(matrix, KernelMeasure(MEASURES["cosine"], "unused"), 1, np.arange(2))
