import math

import pytest
from brute_force import assert_best, dense_similarities
from corpora import as_text, nodes_of, rows_of, save, sentences, words_of
from scipy import sparse

from nearsyn_spark.errors import Refused, UsageError
from nearsyn_spark.stages.similarity.measures import MEASURES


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
