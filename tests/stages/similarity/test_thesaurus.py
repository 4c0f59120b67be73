import json
import random
import shutil

import numpy as np
import pyarrow.parquet as pq
import pytest
from corpora import WORDS, as_text, rows_of, save, sentences
from scipy.stats import spearmanr
from test_similarity import thesaurus_of, vectors_of

import nearsyn_spark
from nearsyn_spark.errors import UsageError
from nearsyn_spark.language.wordnet import parse_line
from nearsyn_spark.release.evaluation import thesaurus as measuring
from nearsyn_spark.spark.cluster import Cluster
from nearsyn_spark.stages.similarity.measures import MEASURES, _rough_jensen_shannon


def corpus():
    chance = random.Random(0)
    rows = sentences(0, 600)
    frames = {
        ("car", "cars", "automobile", "1990", "truck"): [
            "they drove the _ home",
            "a rusty _ stalled",
            "parked _ outside",
        ],
        ("hot", "cold", "warm", "able", "unable"): ["very _ soup cooled", "felt _ today", "so _ weather came"],
    }
    for words, sentences_of_words in frames.items():
        rows += [chance.choice(sentences_of_words).replace("_", chance.choice(words)).split() for _ in range(900)]
    rows += [["either", chance.choice(WORDS), "or", chance.choice(WORDS)] for _ in range(6)]
    return rows + [["went", "from", "hot", "to", "cold"], ["one", "car", "(", "automobile", ")"]] * 6


@pytest.fixture(scope="module")
def folder(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("thesaurus")
    settings = {"refresh.stages": "similar", "counts.min_count": 1}
    nearsyn_spark.refresh(spark, save(folder / "a.txt", as_text(corpus())), folder / "store", settings=settings)
    return folder


def test_the_default_thesaurus_is_of_words_that_could_stand_in(pipeline, folder):
    release = nearsyn_spark.open(folder / "store")
    plain = thesaurus_of(pipeline(folder / "a.txt", store=folder / "store", similarity__rerank="none"))
    assert {"cars", "1990"} <= {word for word, _ in plain["car"][:4]}
    nearest = [neighbour.word for neighbour in release.neighbours("car")]
    assert nearest[:2] == ["automobile", "truck"] and not {"cars", "1990"} & set(nearest)
    assert not {"(", "#", "1,000"} & set(release.table("thesaurus")["neighbour"].to_pylist())
    hot = {neighbour.word: neighbour for neighbour in release.neighbours("hot")}
    assert hot["cold"].antonym and not hot["warm"].antonym and hot["warm"].similarity > hot["cold"].similarity
    assert {neighbour.word for neighbour in release.neighbours("able") if neighbour.antonym} == {"unable"}


@pytest.mark.slow
def test_reranked_lists_for_chosen_words_equal_those_of_the_whole(pipeline, folder, tmp_path):
    options = {"store": folder / "store"}
    chosen = pipeline(folder / "a.txt", similarity__queries=save(tmp_path / "q.txt", "car, hot"), **options)
    whole = thesaurus_of(pipeline(folder / "a.txt", **options))
    assert thesaurus_of(chosen) == {word: whole[word] for word in ("car", "hot")}


@pytest.mark.slow
def test_the_number_of_reranking_tasks_changes_nothing(pipeline, folder, tmp_path, monkeypatch):
    release = nearsyn_spark.open(folder / "store")
    store = shutil.copytree(folder / "store", tmp_path / "store")
    shutil.rmtree(store / "tables" / "thesaurus")
    monkeypatch.setattr(Cluster, "partitions", lambda *_: 3)
    job = pipeline(folder / "a.txt", store=store)
    assert rows_of(job, "thesaurus") == release.table("thesaurus").to_pylist() != []


def test_relatedness_equals_a_plain_count_of_the_lines_that_two_lemmas_share(folder):
    release = nearsyn_spark.open(folder / "store")
    rows = release.table("passages").to_pylist()
    words = release.tables.words
    lemma_of = {words[row["id"]]: words[row["lemma_id"]] for row in rows}
    counted = {words[row["id"]] for row in rows if row["passages"]}
    assert lemma_of["cars"] == "car" and {"car", "automobile", "hot"} <= counted and "1990" not in counted
    lines = [{lemma_of.get(word) for word in row} & counted for row in corpus()]
    chance = sum(len(line) ** 2 for line in lines) / sum(map(len, lines)) ** 2

    def count(*some_words):
        return sum({lemma_of[word] for word in some_words} <= line for line in lines)

    for pair in [("car", "automobile"), ("cars", "automobile"), ("car", "truck"), ("hot", "cold")]:
        affinity = (1 + count(*pair)) / (1 + chance * count(pair[0]) * count(pair[1]))
        assert release.relatedness(*pair) == pytest.approx(release.similarity(*pair) * affinity**0.5)


def test_a_lean_copy_has_no_passages(nearsyn, folder, tmp_path):
    assert nearsyn("pull", "--store", folder / "store", "--output", tmp_path / "copy")[0] == 0
    with pytest.raises(UsageError, match="--everything"):
        nearsyn_spark.open(tmp_path / "copy").relatedness("car", "truck")


def test_the_rough_jensen_shannon_is_within_its_margin():
    for p in np.geomspace(1e-7, 1, 200):
        assert _rough_jensen_shannon(p, 1.0) == pytest.approx(MEASURES["jensen-shannon"].joint(p, 1.0), rel=1e-3)


def test_vectors_span_the_strongest_singular_directions(pipeline, folder):
    job = pipeline(folder / "a.txt", store=folder / "store", counts__vocabulary=24, vectors__dimensions=10)
    matrix = vectors_of(job)
    left = np.linalg.svd(matrix / np.linalg.norm(matrix, axis=1, keepdims=True).clip(1e-30))[0][:, :10]
    left /= np.linalg.norm(left, axis=1, keepdims=True).clip(1e-6)
    ours = np.array(
        [row["vector"] for row in pq.read_table(job.build(["vectors"])["vectors"].folder(job.store.path)).to_pylist()]
    )
    assert ours @ ours.T == pytest.approx(left @ left.T, abs=0.02)


def test_a_wordnet_line_with_ten_members():
    words = " ".join(f"{word} 0" for word in ["afraid(p)", "faux_pas", *"abcdefgh"])
    synset = parse_line(f"00001740 00 a 0a {words} 002 ! 00002098 a 0101 = 05200169 n 0000 | a gloss")
    assert synset.words == ["afraid", "faux pas", *"abcdefgh"] and synset.opposites == [(1, "a00002098", 1)]


def test_precision_and_comparative_recall_by_hand():
    gold = {"a": {"b", "c", "z"}, "d": {"e"}}
    first, second = {"a": ["b", "x"], "d": ["x", "y"]}, {"a": ["x", "c"]}
    scores = measuring.score_synonyms(first, gold, 2, measuring.pool_answers(gold, [first, second], 2))
    assert (scores.hit_at_10, scores.precision_at_1, scores.precision, scores.recall) == (
        0.5,
        0.5,
        [0.5, 0.25],
        [0.5, 0.5],
    )


def test_evaluate_against_judgments_and_ratings(nearsyn, folder, tmp_path):
    judgments = save(
        tmp_path / "mine.csv", "word;synonym;right\r\nCar;automobile;yes\r\ncar;hot;no\r\nsoup;home;yes\r\n"
    )
    rated = [("car", "truck", 9), ("car", "hot", 1), ("hot", "warm", 7), ("soup", "weather", 4)]
    ratings = save(
        tmp_path / "rated.txt",
        "first second score\n" + "".join(f"{a} {b} {r}\n" for a, b, r in rated) + "car yacht 2\n",
    )
    report = json.loads(
        nearsyn("evaluate", "--store", folder / "store", "--judgments", judgments, "--ratings", ratings, "--json")[1]
    )["thesaurus"]
    assert (report["synonyms"]["mine.csv"]["queries"], report["synonyms"]["mine.csv"]["precision_at_1"]) == (4, 0.5)
    release = nearsyn_spark.open(folder / "store")
    expected = spearmanr([(rating, release.relatedness(a, b)) for a, b, rating in rated]).statistic
    assert report["ratings"]["rated.txt"] == {
        "pairs": 5,
        "coverage": 0.8,
        "spearman": pytest.approx(expected),
        "measure": "relatedness",
    }


@pytest.mark.slow
def test_sweep_compares_a_grid_from_one_count(spark, nearsyn, folder, tmp_path):
    grid = "--contexts", "positional,bag", "--associations", "ppmi", "--similarities", "cosine,minmax"
    options = "--judgments", save(tmp_path / "sets.txt", "car, automobile\nhot, warm"), "--plot", tmp_path / "plot.png"
    code, output, _ = nearsyn("sweep", folder / "a.txt", "--store", tmp_path / "store", *grid, *options, "--json")
    results = json.loads(output)
    assert code == 0 and len({(row["context"], row["similarity"]) for row in results}) == 4
    assert all(row["scores"]["hit_at_10"] == 1 for row in results)
    assert len(list((tmp_path / "store/tables/cooccurrence").iterdir())) == 1
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
