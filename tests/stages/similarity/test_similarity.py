"""The block join on Spark. test_search.py checks every measure's kernel."""

import logging
import math

import numpy as np
import pyarrow as pa
import pytest
from brute_force import assert_best, dense_similarities
from corpora import as_text, nodes_of, rows_of, save, sentences, words_of
from scipy import sparse

import nearsyn_spark
from nearsyn_spark.errors import Refused, UsageError
from nearsyn_spark.spark.cluster import Cluster
from nearsyn_spark.spark.flow import Flow
from nearsyn_spark.stages.association.query import Collocations
from nearsyn_spark.stages.query import ReleaseTables
from nearsyn_spark.stages.similarity import build
from nearsyn_spark.stages.similarity.build import weights
from nearsyn_spark.stages.similarity.build.neighbours import Search, find_neighbours
from nearsyn_spark.stages.similarity.measures import MEASURES
from nearsyn_spark.stages.similarity.query import Evidence
from nearsyn_spark.store.files import LocalFiles
from nearsyn_spark.store.scratch import Scratch

slow = pytest.mark.slow


@pytest.fixture(scope="module")
def text(tmp_path_factory):
    return save(tmp_path_factory.mktemp("similarity") / "a.txt", as_text(sentences(0)))


def thesaurus_of(job):
    lists = {}
    for row in rows_of(job, "thesaurus"):
        lists.setdefault(row["word"], []).append((row["neighbour"], row["similarity"]))
        assert row["rank"] == len(lists[row["word"]])
    return lists


def vectors_of(job):
    rows = rows_of(job, "associations")
    column_of = {}
    places = [column_of.setdefault((row["context_id"], row["relation"]), len(column_of)) for row in rows]
    entries = [row["weight"] for row in rows], ([row["word_id"] for row in rows], places)
    return sparse.coo_array(entries, shape=(nodes_of(job)["vocabulary"].rows, len(column_of))).toarray()


@pytest.mark.parametrize(
    ("measure", "blocks", "association", "context"),
    [
        ("cosine", 2, "llr", "positional"),
        pytest.param("overlap", 1, "ppmi", "bag", marks=slow),
        pytest.param("confusion", 3, "log-frequency", "document", marks=slow),
    ],
)
def test_the_block_join_and_look_ups_equal_brute_force(pipeline, text, measure, blocks, association, context):
    options = {"association__measure": association, "association__context": context, "similarity__rerank": "none"}
    options |= {"similarity__blocks": blocks, "similarity__neighbours": 7}
    job = pipeline(text, store=text.parent / "store", similarity__measure=measure, **options)
    vectors = vectors_of(job)
    assert_best(thesaurus_of(job), dense_similarities(vectors, measure), words_of(job), 7)

    records = job.build(["similar"])
    assert ("weight_totals" in records) == (measure != "cosine")
    for name in MEASURES:  # Those that need totals take them from `weight_totals`, or else add them up.
        settings = job.settings.updated({"similarity.measure": name})
        tables = ReleaseTables(job.store.files, job.store.path, records, settings)
        if "weight_totals" in records:
            tables.batches = None
        evidence = Evidence(tables, Collocations(tables))
        expected = np.nan_to_num(dense_similarities(vectors, name)[3, 4:20])
        assert [evidence.similarity(3, other) for other in range(4, 20)] == pytest.approx(expected)


def search_matrix(spark, tmp_path, vectors, search, unused_attributes=0):
    """Search a matrix whose weights come shuffled, in two tasks. Return each word's list."""
    word, attribute = np.nonzero(vectors)
    rows = pa.table({"word_id": word, "context_id": attribute, "weight": vectors[word, attribute]})
    rows = rows.append_column("relation", pa.repeat("near", len(rows)))
    pieces = [rows[start : start + 500] for start in range(0, len(rows), 500)][::-1]
    flow = Flow.of_tasks(Cluster(spark, 1024), [pieces[::2], pieces[1::2]])
    matrix = weights.Weights(flow, len(rows), ["near"], vectors.shape[1] + unused_attributes)
    words = pa.array([f"w{number:04}" for number in range(len(vectors))])
    lists = {}
    for batch in find_neighbours(matrix, words, search, Scratch(LocalFiles(), str(tmp_path))).collect():
        for row in batch.to_pylist():
            lists.setdefault(row["word_id"], []).append((row["neighbour_id"], row["similarity"]))
    assert list(lists) == sorted(lists)
    return lists


@pytest.fixture
def messages(caplog):
    """The command line turns off the passing of messages to the root logger."""
    logger = logging.getLogger("nearsyn")
    logger.addHandler(caplog.handler)
    with caplog.at_level(logging.INFO, "nearsyn"):
        yield lambda: set(caplog.messages)
    logger.removeHandler(caplog.handler)


def cosine_search(neighbours, blocks):
    return Search(Search.exact("cosine", neighbours).measure, neighbours, blocks=blocks)


def test_only_the_words_whose_neighbours_crowd_one_block_are_searched_again(spark, tmp_path, messages):
    vectors = np.random.default_rng(0).random((400, 20)) * (np.arange(20) > 0)
    crowd = np.arange(0, 160, 2)
    vectors[crowd, 0] = 50
    lists = search_matrix(spark, tmp_path, vectors, cosine_search(60, blocks=2))
    assert_best(lists, dense_similarities(vectors, "cosine"), np.arange(400), 60)
    assert messages() == {"searching again for 80 of 400 words, whose neighbours crowd one block"}


def test_tied_words_need_no_second_search(spark, tmp_path, messages):
    vectors = np.ones((300, 3))
    lists = search_matrix(spark, tmp_path, vectors, cosine_search(60, blocks=3), unused_attributes=90_000_000)
    assert_best(lists, dense_similarities(vectors, "cosine"), np.arange(300), 60)
    assert messages() == set()


@pytest.mark.slow
def test_a_block_is_written_once_in_twelve_bytes_a_weight(spark, tmp_path):
    vectors = np.random.default_rng(0).random((60, 1000))
    search_matrix(spark, tmp_path, vectors, cosine_search(2, blocks=3))
    sizes = [path.stat().st_size for path in tmp_path.iterdir()]
    assert len(sizes) == 3 and 12 < sum(sizes) / vectors.size < 13.5


@slow
def test_associations_of_another_vocabulary_are_refused(spark):
    associations = spark.createDataFrame(
        [(word, 0, "near", 1, 1.0) for word in (0, 1, 7)],
        "word_id int, context_id int, relation string, count long, weight double",
    )
    vocabulary = spark.createDataFrame([(0, "a", 1), (1, "b", 1)], "id int, word string, count long")
    with pytest.raises(Exception, match="not in this vocabulary"):
        nearsyn_spark.similar(associations, vocabulary).collect()


@slow
def test_blocks_and_partitions_do_not_change_a_bit(pipeline, text):
    whole = pipeline(text, store=text.parent / "store", similarity__blocks=1)
    expected = [rows_of(whole, name) for name in ("candidates", "thesaurus")]
    split = pipeline(text, similarity__blocks=4, worker_bytes=4_000_000)
    assert [rows_of(split, name) for name in ("candidates", "thesaurus")] == expected


@slow
def test_a_thesaurus_for_chosen_words_only(pipeline, text, tmp_path):
    options = {"store": text.parent / "store", "similarity__rerank": "none"}
    chosen = pipeline(text, similarity__queries=save(tmp_path / "words.txt", "Café\nw7xxxxxxx\nabsent\n"), **options)
    whole = thesaurus_of(pipeline(text, **options))
    assert thesaurus_of(chosen) == {word: whole[word] for word in ["café", "w7xxxxxxx"]}


@slow
def test_a_users_measures_from_a_file_reach_the_workers(pipeline, text, tmp_path):
    source = "from nearsyn_spark import Measure\nroot = lambda c: c.O ** 0.5\n"
    source += "precision = Measure(lambda x, y: x, finish=lambda s, u, v: s / u, symmetric=False)\n"
    source += "broken = Measure(lambda x, y: open(x))\n"
    file = save(tmp_path / "mine.py", source)
    options = {"store": text.parent / "store", "association__measure": f"{file}:root", "similarity__rerank": "none"}
    job = pipeline(text, similarity__measure=f"{file}:precision", similarity__neighbours=3, **options)
    assert all(row["weight"] == math.sqrt(row["count"]) for row in rows_of(job, "associations"))
    assert_best(thesaurus_of(job), dense_similarities(vectors_of(job), "precision"), words_of(job), 3)
    with pytest.raises(UsageError, match="cannot compile `joint`"):
        pipeline(text, similarity__measure=f"{file}:broken", **options).build(["similar"])


@slow
@pytest.mark.parametrize("content", ["a b\nc d\n", "lonely\n"])
def test_words_that_share_nothing_give_an_empty_thesaurus(pipeline, tmp_path, content):
    job = pipeline(save(tmp_path / "a.txt", content), refresh__stages="similar")
    table = job.store.read(job.build(["similar"])["thesaurus"])
    with pytest.raises(Refused, match="thesaurus is empty"):
        job.refresh()
    assert len(table) == 0 and table.column_names[:4] == ["word", "neighbour", "rank", "similarity"]


def test_a_vocabulary_past_the_limits_is_refused_before_pairs_are_counted(pipeline, text, monkeypatch):
    job = pipeline(text)
    monkeypatch.setattr(build, "RERANKING_BYTES_PER_WORD", 10 << 20)
    with pytest.raises(UsageError, match=r"reranking \d+ words needs engine.worker_mb=\d+"):
        job.build(["similar"])
    monkeypatch.setattr(weights, "MOST_ATTRIBUTES", 400)
    with pytest.raises(UsageError, match="past 400: lower"):
        job.build(["similar"])
    assert not job.store.finished("cooccurrence")
