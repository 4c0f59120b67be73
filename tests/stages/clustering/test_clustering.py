import json
import shutil
from itertools import combinations

import numpy as np
import pytest
from corpora import as_text, choice_corpus, nodes_of, rows_of, save
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse, special
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

import nearsyn_spark
from nearsyn_spark.errors import UsageError
from nearsyn_spark.settings.sections import ClusterSettings
from nearsyn_spark.stages.clustering import agglomerative, soft, trees
from nearsyn_spark.stages.clustering.brown import brown

LINKAGES = "single", "complete", "average", "centroid", "ward"
seeds = st.integers(0, 2**32)
DRINKS, MACHINES = {"tea", "coffee", "brew", "cocoa"}, {"engine", "computer", "motor", "turbine"}


def groups(labels):
    return {frozenset(np.flatnonzero(labels == label).tolist()) for label in set(labels)}


@pytest.mark.parametrize("method", LINKAGES)
def test_linkages_agree_with_scipy_on_dense_vectors(method):
    random = np.random.default_rng(0)
    vectors = random.random((600, 300)) * (random.random((600, 300)) < np.geomspace(1, 0.002, 300))
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    expected = hierarchy.linkage(unit, method, "euclidean" if method in ("centroid", "ward") else "cosine")
    assert agglomerative.linkage(sparse.csr_array(vectors), method) == pytest.approx(expected)


@given(seeds, st.integers(2, 40), st.sampled_from([0.05, 0.3, 1]))
def test_the_graph_linkage_is_scipys_average_linkage(seed, size, density):
    random = np.random.default_rng(seed)
    edges = random.random((size, size)) * (random.random((size, size)) < density) * (1 - np.eye(size))
    tree = agglomerative.graph_linkage(sparse.csr_array(edges))
    expected = hierarchy.linkage(1 - squareform((edges + edges.T) / 2), "average")
    assert hierarchy.is_valid_linkage(tree) and tree[-1, 3] == size
    assert hierarchy.cophenet(tree) == pytest.approx(hierarchy.cophenet(expected), abs=1e-6)


@given(seeds, st.integers(1, 30))
def test_a_cut_agrees_with_scipy_and_its_paths_are_prefix_free(seed, clusters):
    tree = hierarchy.linkage(pdist(np.random.default_rng(seed).random((20, 2))), "ward")
    labels, paths = trees.cut(tree, clusters)
    assert groups(labels) == groups(hierarchy.cut_tree(tree, min(clusters, 20)).ravel())
    assert paths == sorted(paths) and not any(b.startswith(a) for a, b in combinations(paths, 2))


def information(bigrams, classes):
    """The average mutual information of adjacent classes, in bits. Words in no class make one more."""
    rest = [word for word in range(len(bigrams)) if not any(word in members for members in classes)]
    membership = np.array([[word in members for word in range(len(bigrams))] for members in [*classes, rest]], float)
    joint = membership @ bigrams @ membership.T / bigrams.sum()
    return special.rel_entr(joint, np.outer(joint.sum(axis=1), joint.sum(axis=0))).sum() / np.log(2)


def best_merge(bigrams, classes):
    options = ([a | b, *(other for other in classes if other not in (a, b))] for a, b in combinations(classes, 2))
    return max(options, key=lambda merged: information(bigrams, merged))


@settings(max_examples=25)
@given(seeds, st.integers(1, 9), st.sampled_from([30, 10**7]))
def test_every_brown_merge_agrees_with_brute_force(seed, size, greatest):
    random = np.random.default_rng(seed)
    bigrams = random.integers(1, greatest, (9, 9)) * (random.random((9, 9)) < 0.7)
    labels, tree = brown(sparse.csr_array(bigrams), size)
    classes = []
    for word in range(9):
        classes.append(frozenset([word]))
        classes = best_merge(bigrams, classes) if len(classes) > size else classes
    start = information(bigrams, classes)
    assert groups(labels) == set(classes)
    for height in tree[:, 2]:
        classes = best_merge(bigrams, classes)
        assert groups(trees.cut(tree, len(classes))[0][labels]) == set(classes)
        assert height == pytest.approx(start - information(bigrams, classes), abs=1e-8)


def test_soft_clusters_find_the_sources_and_share_a_word_that_mixes_two():
    random = np.random.default_rng(0)
    sources = random.dirichlet(np.full(30, 0.5), 4)
    rows = np.array([random.multinomial(2000, sources[at % 4]) / 2000 for at in range(40)])
    shares, paths, beta = soft.soft_clusters(rows, 4)
    assert groups(shares.argmax(axis=1)) == groups(np.arange(40) % 4) and len(set(paths)) == 4
    centroids = soft.centroids_of(rows, shares)
    weights = np.exp(-beta * special.rel_entr(rows[:, None], centroids).sum(axis=2))
    assert shares == pytest.approx(weights / weights.sum(axis=1, keepdims=True), abs=0.01)
    mixed = soft.memberships_of(sources[:2].mean(axis=0, keepdims=True), centroids, beta)[0]
    assert mixed[shares[:2].argmax(axis=1)].min() > 0.1


@pytest.mark.parametrize("seed", range(3))
def test_soft_clusters_are_all_different(seed):
    """The rows' sources differ by very unequal amounts, so that some clusters drift together while others split."""
    random = np.random.default_rng(seed)
    common = random.dirichlet(np.ones(60))
    distinctness = np.geomspace(0.1, 0.9, 200)[:, None]
    rows = (1 - distinctness) * common + distinctness * random.dirichlet(np.full(60, 0.1), 200)
    shares, paths, _ = soft.soft_clusters(rows, 20)
    assert len(set(shares.argmax(axis=1))) == len(paths) == 20
    assert np.triu(np.corrcoef(shares.T), 1).max() < 0.8
    assert sum(2.0 ** -len(path) for path in paths) == 1  # The paths are the leaves of a whole binary tree.


def test_rows_of_three_kinds_make_only_three_soft_clusters():
    rows = np.repeat(np.random.default_rng(0).dirichlet(np.ones(10), 3), 5, axis=0)
    shares, paths, _ = soft.soft_clusters(rows, 8)
    assert len(paths) == 3 and groups(shares.argmax(axis=1)) == groups(np.arange(15) // 5)


@pytest.fixture(scope="module")
def store(built, tmp_path_factory):
    return shutil.copytree(built / "store", tmp_path_factory.mktemp("clusters") / "store")


@pytest.mark.parametrize("method", ["graph", "ward", "brown", "soft"])
def test_every_method_groups_the_drinks(pipeline, built, store, method):
    """The linkages differ only in what SciPy is asked for, which is checked above, so `ward` stands for all."""
    job = pipeline(built / "text", store=store, counts__min_count=5, cluster__method=method, cluster__count=9)
    rows = sorted(rows_of(job, "clusters"), key=lambda row: row["probability"])
    path_of = {row["item"]: row["path"] for row in rows}
    assert len({path_of[word] for word in DRINKS}) == 1 and path_of["tea"] != path_of["drank"]
    assert sum(row["probability"] for row in rows) == pytest.approx(nodes_of(job)["vocabulary"].rows, abs=1e-3)


@pytest.mark.slow
def test_look_ups_paths_a_plot_and_training_on_clusters(nearsyn, built, store, tmp_path):
    options = "--set", "cluster.count=10", "--set", "choice.methods=combined", "--export", f"paths={tmp_path}/paths"
    options += "--set", "gate.enabled=false"  # The clusters replace the sets of the store's first release.
    assert nearsyn("refresh", built / "text", "--store", store, "--synsets", "clusters", *options)[0] == 0
    release = nearsyn_spark.open(store)
    [cluster] = release.clusters("Tea")
    assert set(cluster.members) == DRINKS and cluster.members in release.table("synsets")["words"].to_pylist()
    assert len(release.clusters(cut=2)) == 2 and release.clusters("tea", cut=100)[0].members == ["tea"]
    count = sum(row[4] == "tea" for seed in (0, 1) for row in choice_corpus(seed))
    assert f"{cluster.path}\ttea\t{count}" in (tmp_path / "paths").read_text().splitlines()
    assert "coffee" in nearsyn("clusters", "tea", "--store", store, "--plot", tmp_path / "tree.svg")[1]
    assert "cocoa" in (tmp_path / "tree.svg").read_text()
    judgments = save(tmp_path / "judged.txt", "tea, coffee\nengine, drank")
    scores = json.loads(nearsyn("evaluate", "--store", store, "--judgments", judgments, "--json")[1])["clusters"]
    assert (scores["judged.txt"]["recall"], scores["judged.txt"]["precision"]) == (0.5, pytest.approx(1 / 6))


@pytest.mark.slow
@pytest.mark.parametrize("method", ["graph", "ward"])
def test_documents_cluster_by_topic(spark, tmp_path, method):
    for number in range(8):
        nouns = [DRINKS, MACHINES][number % 2]
        save(tmp_path / f"text/{number}.txt", as_text(row for row in choice_corpus(number, 60) if row[4] in nouns))
    settings = {"cluster": {"items": "documents", "method": method, "count": 2}, "corpus.document": "file"}
    release = nearsyn_spark.refresh(
        spark, tmp_path / "text", tmp_path / "store", None, settings | {"refresh.stages": "cluster"}
    )
    assert release.clusters("3.txt")[0].members == [str(tmp_path / f"text/{number}.txt") for number in (1, 3, 5, 7)]


def test_what_would_not_fit_is_refused_before_counting(pipeline, built, monkeypatch):
    with pytest.raises(UsageError, match="at most 8,000"):
        pipeline(built / "text", cluster__method="ward", cluster__words=9000)
    monkeypatch.setattr(ClusterSettings, "MOST_FOR_LINKAGE", 5000)
    job = pipeline(built / "text", cluster__method="ward", cluster__items="documents")
    with pytest.raises(UsageError, match="6,000 documents"):
        job.build(["cluster"])
    assert not job.store.finished("vocabulary")
