"""`expand` and `evaluate --search`, on a made-up collection whose topics have words of their own."""

import json
import math
import random
from collections import Counter

import numpy as np
import pytest
import tantivy
from corpora import save
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import nearsyn_spark
from nearsyn_spark.errors import InputError, UsageError
from nearsyn_spark.release.evaluation import search
from nearsyn_spark.release.evaluation.collections import Query, read_collection
from nearsyn_spark.release.expansion import PHRASE_SHARE, Group
from nearsyn_spark.release.query_syntax import opensearch_query, solr_query
from nearsyn_spark.stages.topics import latent

TOPICS = [[f"{topic}{letter}{letter}k" for letter in "bcdfgmnp"] for topic in ("ab", "ec", "id", "of", "ug", "ym")]
FILLERS = ["what", "how", "result", "method", "the", "of", "study", "shown"]


def documents():
    """Each holds three of its topic's eight words, several times each."""
    chance = random.Random(0)
    for number in range(300):
        words = chance.sample(TOPICS[number % len(TOPICS)], 3) * 3 + chance.sample(FILLERS, 3)
        chance.shuffle(words)
        yield {"_id": f"d{number}", "title": "", "text": " ".join(words)}


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.fixture(scope="module")
def collection(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("collection")
    save(folder / "corpus.jsonl", json_lines(documents()))
    queries = ({"_id": f"q{topic}", "text": f"What of the {words[0]}?"} for topic, words in enumerate(TOPICS))
    save(folder / "queries.jsonl", json_lines(queries))
    judgments = (f"q{number % len(TOPICS)}\td{number}\t1\n" for number in range(300))
    save(folder / "qrels/test.tsv", "query-id\tcorpus-id\tscore\n" + "".join(judgments))
    settings = {
        "refresh.stages": "similar,topics",
        "export.threshold": 1,
        "export.allow": save(folder / "allow.txt", "study, survey\nhow shown => demonstration\n"),
        "export.block": save(folder / "block.txt", f"{TOPICS[0][0]}, {TOPICS[0][7]}\n"),
    }
    nearsyn_spark.refresh(spark, folder / "corpus.jsonl", folder / "store", settings=settings)
    return folder


@pytest.fixture(scope="module")
def expand(collection):
    return nearsyn_spark.open(collection / "store").expand


def test_the_stems_statistics_equal_a_plain_count(collection):
    counts = Counter(word for document in documents() for word in document["text"].split())
    holding = Counter(word for document in documents() for word in set(document["text"].split()))
    rows = nearsyn_spark.open(collection / "store").table("topics").to_pylist()
    assert {row["word"]: row["documents"] for row in rows} == {
        w: n for w, n in holding.items() if w not in ("the", "of")
    }
    for row in rows:
        by_chance = 300 * (1 - math.exp(-counts[row["word"]] / 300))
        assert row["topicality"] == pytest.approx(0.4 + max(math.log(by_chance / row["documents"]), 0))


def test_a_query_gains_its_topics_words_and_its_own_topical_word_weighs_most(expand):
    groups = expand(f"What of the {TOPICS[1][0].upper()}s?")
    assert [group.term for group in groups[:2]] == ["what", TOPICS[1][0] + "s"]
    assert groups[1].weight > 2 * groups[0].weight > 0
    of_topics = [group.term for group in groups[2:] if group.term not in FILLERS]
    assert set(of_topics[:7]) == set(TOPICS[1][1:])
    assert sum(group.weight for group in groups) == pytest.approx(1.5 * 2, abs=0.01)


def test_the_curators_lists_hold(expand):
    assert expand("a study")[0].alternatives == {"survey": 1.0}
    assert Group("how shown", PHRASE_SHARE, {"demonstration": 1.0}) in expand("how shown")
    added = {group.term for group in expand(TOPICS[0][0])}
    assert TOPICS[0][1] in added and TOPICS[0][7] not in added


def test_odd_queries(expand):
    assert expand("") == expand(" ?! ") == []
    assert expand("unheard") == [Group("unheard", 1.0)]
    assert [group.term for group in expand("to be")] == ["to", "be"]
    with pytest.raises(UsageError, match="limit is 500"):
        expand("word " * 1_000_000)


def test_evaluate_shows_the_gain(nearsyn, collection):
    arguments = "evaluate", "--store", collection / "store", "--search", collection
    plain, exported, expanded = json.loads(nearsyn(*arguments, "--json")[1])["search"]["runs"]
    assert plain["map"] == exported["map"] < 0.6 and expanded["map"] > 0.95
    assert (expanded["better"], expanded["worse"], len(expanded["gain_most"])) == (6, 0, 5)
    assert "gain most with expand" in nearsyn(*arguments)[1]


def test_measures_by_hand():
    query = Query("", {7: 2, 8: 1, 9: 1})
    assert search.average_precision([1, 8, 2, 7], query) == pytest.approx((1 / 2 + 2 / 4) / 3)
    assert search.ndcg([1, 8, 2, 7], query) == pytest.approx(
        (1 / math.log2(3) + 2 / math.log2(5)) / (2 + 1 / math.log2(3) + 1 / 2)
    )


def test_titles_stand_in_for_queries_and_bad_collections_are_named(tmp_path):
    titled = [
        {"_id": 1, "title": "Tea", "text": "x"},
        {"_id": 2, "text": "y"},
        {"_id": 3, "title": "Tea", "text": None},
    ]
    save(tmp_path / "corpus.jsonl", json_lines(titled))
    assert read_collection(str(tmp_path))[1:] == ([Query("Tea", {0: 1, 2: 1})], False)
    save(tmp_path / "queries.jsonl", json_lines([{"_id": 5, "text": "tea"}]))
    save(tmp_path / "qrels/dev.tsv", "5 0 3 2\r\n5 0 1 0\r\n")
    assert read_collection(str(tmp_path))[1:] == ([Query("tea", {2: 2})], True)
    save(tmp_path / "qrels/dev.tsv", "5\t3\t2\n5\t1\tyes\n")
    with pytest.raises(InputError, match=r"dev\.tsv, row 2"):
        read_collection(str(tmp_path))


def test_vectors_agree_with_a_full_svd():
    chance = np.random.default_rng(0)
    weights = (chance.random((60, 13)) @ chance.random((13, 70))).astype(np.float32)
    _, strengths, directions = np.linalg.svd(weights)
    expected = directions[1:13].T * strengths[1:13]
    expected /= np.linalg.norm(expected, axis=1, keepdims=True)
    vectors = latent.stem_vectors(sparse.csr_array(weights), 128)
    assert vectors @ vectors.T == pytest.approx(expected @ expected.T, abs=1e-4)
    assert latent.stem_vectors(sparse.csr_array(weights[:20]), 128).shape == (70, 0)


@given(st.text('ab "\\:^()*-+~{}[]/!&|OR', min_size=1).filter(str.strip))
def test_any_term_stays_text_in_a_real_query_parser(term):
    fields = tantivy.SchemaBuilder()
    fields.add_text_field("text", tokenizer_name="raw")
    index = tantivy.Index(fields.build())
    parsed = index.parse_query(solr_query([Group(term, 2.0)]), ["text"])
    expected = tantivy.Query.boost_query(tantivy.Query.term_query(index.schema, "text", term), 2.0)
    assert repr(parsed) == repr(expected)
    [clause] = opensearch_query([Group(term, 2.0)], [])["query"]["bool"]["should"]
    assert clause == {"multi_match": {"query": term, "type": "phrase", "boost": 2.0}}
