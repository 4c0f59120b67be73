import math
import os
import subprocess
import sys

import numpy as np
import pytest
from corpora import as_text, nodes_of, rows_of, save, sentences, words_of
from scipy import sparse
from scipy.spatial import distance

from nearsyn_spark.errors import Refused, UsageError
from nearsyn_spark.numeric import plugins
from nearsyn_spark.stages.similarity import search
from nearsyn_spark.stages.similarity.measures import MEASURES, Measure
from nearsyn_spark.stages.similarity.scheme import Scheme


def dense_similarities(vectors, measure):
    """Brute force from the textbook definitions. NaN where two words share nothing."""
    x = vectors if measure == "cosine" else vectors.clip(0)
    has, totals = (x != 0).astype(float), x.sum(1)
    with np.errstate(all="ignore"):
        shares, least = x / totals[:, None], np.array([np.minimum(row, x).sum(1) for row in x])
        scores = {
            "cosine": lambda: 1 - distance.cdist(x, x, "cosine"),
            "minmax": lambda: least / np.array([np.maximum(row, x).sum(1) for row in x]),
            "dice": lambda: 1 - distance.cdist(x, x, "braycurtis"),
            "lin": lambda: (x @ has.T + has @ x.T) / (totals[:, None] + totals),
            "overlap": lambda: has @ has.T / has.sum(1).max(),
            "jensen-shannon": lambda: 1 - distance.cdist(shares, shares, "jensenshannon") ** 2 / math.log(2),
            "l1": lambda: 1 - distance.cdist(shares, shares, "cityblock") / 2,
            "confusion": lambda: shares @ np.nan_to_num(x / x.sum(0)).T,
            "precision": lambda: x @ has.T / totals[:, None],
        }[measure]()
    scores[has @ has.T == 0] = np.nan
    np.fill_diagonal(scores, np.nan)
    return scores


def assert_best(found, scores, names, k):
    """`found` gives each word's (neighbour, score) list."""
    for word, row in enumerate(scores):
        ranked = sorted(
            (-round(score, 9), names[other], score) for other, score in enumerate(row) if not np.isnan(score)
        )[:k]
        own = found.get(names[word], [])
        assert [name for name, _ in own] == [name for _, name, _ in ranked]
        assert [score for _, score in own] == pytest.approx([score for *_, score in ranked], abs=1e-9)


def random_vectors(seed, words, attributes, density, whole=False):
    random = np.random.default_rng(seed)
    chance = np.minimum(density * attributes / 8 / np.arange(1, attributes + 1), 0.9) * random.random((words, 1))
    weights = random.integers(1, 3, (words, attributes)) if whole else random.normal(1, 1, (words, attributes))
    return weights * (random.random((words, attributes)) < chance) * 1.0


def searched(vectors, name, k, own=None, **options):
    plugin = plugins.resolve("", name, MEASURES, own)
    matrix = sparse.csr_array(vectors if plugin.value.signed else vectors.clip(0))
    spelling, totals = (
        np.random.default_rng(0).permutation(len(vectors)),
        (matrix.sum(0), np.diff(matrix.indptr).max()),
    )
    best = search.nearest(matrix, Scheme(plugin.value, plugin.digest), k, spelling, table_totals=totals, **options)
    found = {}
    for word, neighbour, score in zip(*best.flattened(), strict=True):
        found.setdefault(spelling[word], []).append((neighbour, score))
    return found, spelling


@pytest.mark.parametrize(
    ("density", "whole", "tile", "k"),
    [(0.3, False, 48, 3), (0.3, True, 8192, 20), (0.01, True, 64, 5), (0.003, False, 8192, 400)],
)
@pytest.mark.parametrize("measure", MEASURES)
def test_the_kernel_equals_brute_force(monkeypatch, measure, density, whole, tile, k):
    monkeypatch.setattr(search, "TILE", tile), monkeypatch.setattr(search, "SPARSE_TILE", tile)
    vectors = random_vectors(k, 301, 500, density, whole)
    scores = dense_similarities(vectors, measure)
    found, names = searched(vectors, measure, k)
    assert_best(found, scores, names, k)
    second = np.arange(301) % 3 == 1
    found, names = searched(vectors, measure, k, in_second_block=second, queries=200)
    scores[second[:, None] == second], scores[200:] = np.nan, np.nan
    assert_best(found, scores, names, k)


def branching_least(x, y):
    if x < y:
        return x
    return y


@pytest.mark.parametrize(
    ("oracle", "own"),
    [
        ("precision", Measure(joint=lambda x, y: x, finish=lambda shared, w_u, w_v: shared / w_u, symmetric=False)),
        ("dice", Measure(joint=branching_least, finish=lambda shared, w_u, w_v: 2 * shared / (w_u + w_v))),
        (
            "cosine",
            Measure(lambda x, y: x * y, lambda x: x**2, lambda shared, a, b: shared / math.sqrt(a * b), signed=True),
        ),
    ],
)
def test_a_users_measure_runs_in_the_kernel(oracle, own):
    vectors = random_vectors(1, 200, 300, 0.3) * 1e10
    found, names = searched(vectors, "own", 5, own)
    assert_best(found, dense_similarities(vectors, oracle), names, 5)


def test_twenty_thousand_words_sharing_one_attribute_tie_by_spelling():
    found, _ = searched(np.random.default_rng(0).random((20_000, 1)) + 1, "cosine", 5)
    assert len(found) == 20_000
    assert all(own == [(other, 1.0) for other in range(6) if other != word][:5] for word, own in found.items())


def test_heuristic_search_gives_true_scores_and_most_true_neighbours():
    random = np.random.default_rng(0)
    vectors = np.repeat(random_vectors(2, 30, 900, 0.5).clip(0), 10, axis=0) * random.uniform(0.5, 1.5, (300, 900))
    (rough, names), (exact, _) = searched(vectors, "cosine", 5, heuristic=8), searched(vectors, "cosine", 5)
    scores, row = dense_similarities(vectors, "cosine"), np.argsort(names)
    assert all(
        score == pytest.approx(scores[row[word], row[other]]) for word, own in rough.items() for other, score in own
    )
    assert np.mean([len(set(rough[word]) & set(exact[word])) / 5 for word in exact]) > 0.9


def test_the_kernel_is_right_without_vector_extensions(tmp_path):
    baseline = {**os.environ, "NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        __file__,
        "-k",
        "brute_force and jensen and 48",
        "-p",
        "no:cacheprovider",
    ]
    assert "1 passed" in subprocess.run(command, env=baseline, capture_output=True, text=True).stdout


@pytest.fixture(scope="module")
def text(tmp_path_factory):
    return save(tmp_path_factory.mktemp("similarity") / "a.txt", as_text(sentences(0)))


def thesaurus_of(job):
    found = {}
    for row in rows_of(job, "thesaurus"):
        found.setdefault(row["word"], []).append((row["neighbour"], row["similarity"]))
        assert row["rank"] == len(found[row["word"]])
    return found


def vectors_of(job):
    rows, columns = rows_of(job, "associations"), {}
    places = [columns.setdefault((row["context_id"], row["relation"]), len(columns)) for row in rows]
    entries = [row["weight"] for row in rows], ([row["word_id"] for row in rows], places)
    return sparse.coo_array(entries, shape=(nodes_of(job)["vocabulary"].rows, len(columns))).toarray()


@pytest.mark.parametrize(
    ("blocks", "association", "context"),
    [(1, "ppmi", "bag"), (2, "llr", "positional"), (3, "log-frequency", "document")],
)
@pytest.mark.parametrize("measure", MEASURES)
def test_the_block_join_equals_brute_force(pipeline, text, measure, blocks, association, context):
    options = {"similarity__measure": measure, "similarity__blocks": blocks, "similarity__neighbours": 7}
    options |= {"association__measure": association, "association__context": context, "similarity__rerank": "none"}
    job = pipeline(text, store=text.parent / "store", **options)
    assert_best(thesaurus_of(job), dense_similarities(vectors_of(job), measure), words_of(job), 7)


def test_blocks_and_partitions_do_not_change_a_bit(pipeline, text):
    first, second = (pipeline(text, similarity__blocks=1), pipeline(text, similarity__blocks=4, worker_bytes=400_000))
    assert rows_of(first, "thesaurus") == rows_of(second, "thesaurus")


def test_a_thesaurus_for_chosen_words_only(pipeline, text, tmp_path):
    options = {"store": text.parent / "store", "similarity__rerank": "none"}
    chosen = pipeline(text, similarity__queries=save(tmp_path / "words.txt", "Café\nw7xxxxxxx\nabsent\n"), **options)
    whole = thesaurus_of(pipeline(text, **options))
    assert thesaurus_of(chosen) == {word: whole[word] for word in ["café", "w7xxxxxxx"]}


def test_own_measures_from_a_file_reach_the_workers(pipeline, text, tmp_path):
    source = "from nearsyn_spark import Measure\nroot = lambda c: c.O ** 0.5\n"
    source += "precision = Measure(lambda x, y: x, finish=lambda s, u, v: s / u, symmetric=False)\n"
    source += "broken = Measure(lambda x, y: open(x))\n"
    own = save(tmp_path / "own.py", source)
    options = {"store": text.parent / "store", "association__measure": f"{own}:root", "similarity__rerank": "none"}
    job = pipeline(text, similarity__measure=f"{own}:precision", similarity__neighbours=3, **options)
    assert all(row["weight"] == math.sqrt(row["count"]) for row in rows_of(job, "associations"))
    assert_best(thesaurus_of(job), dense_similarities(vectors_of(job), "precision"), words_of(job), 3)
    with pytest.raises(UsageError, match="cannot compile `joint`"):
        pipeline(text, similarity__measure=f"{own}:broken", **options).build(["similar"])


@pytest.mark.parametrize("content", ["a b\nc d\n", "lonely\n"])
def test_words_that_share_nothing_give_an_empty_thesaurus(pipeline, tmp_path, content):
    job = pipeline(save(tmp_path / "a.txt", content))
    table = job.store.read(job.build(["similar"])["thesaurus"])
    with pytest.raises(Refused, match="thesaurus is empty"):
        job.refresh()
    assert len(table) == 0 and table.column_names[:4] == ["word", "neighbour", "rank", "similarity"]
