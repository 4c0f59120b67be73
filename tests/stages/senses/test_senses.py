import csv
import json
import random

import numpy as np
import pytest
from corpora import as_text, rows_of, save
from hypothesis import given, settings
from hypothesis import strategies as st

import nearsyn_spark
from nearsyn_spark.errors import UsageError
from nearsyn_spark.stages.senses import induction
from nearsyn_spark.stages.senses.induction import LINKS_A_WORD, NO_WORD, induce_senses

FACTORIES = ["factory", "mill", "foundry", "refinery", "brewery", "workshop"]
FLORA = ["shrub", "herb", "fern", "vine", "weed", "flower"]


def padded(lists):
    matrix = np.full((len(lists), LINKS_A_WORD), NO_WORD, np.int32)
    for word, nearest in enumerate(lists):
        matrix[word, : len(nearest)] = nearest
    return matrix


def members_of(senses):
    return [members.tolist() for members in np.split(senses.members, np.cumsum(senses.sizes)[:-1])]


@settings(max_examples=30)
@given(st.lists(st.integers(4, 30), min_size=1, max_size=5), st.randoms(use_true_random=True))
def test_groups_that_list_each_other_are_the_senses_despite_a_stray_link(sizes, chance):
    groups = [group.tolist() for group in np.split(np.arange(sum(sizes)), np.cumsum(sizes)[:-1])]
    lists = [
        [other for other in chance.sample(group, len(group)) if other != word] for group in groups for word in group
    ]
    if len(groups) > 1:
        lists[0].append(groups[1][0])
    neighbours = np.array(chance.sample(range(sum(sizes)), sum(sizes)))
    senses = induce_senses(np.full(len(neighbours), 7), neighbours, padded(lists))
    assert sorted(map(sorted, members_of(senses))) == groups
    weights = {word: 1 / (induction.RANK_OFFSET + place) for place, word in enumerate(neighbours.tolist())}
    shares = [sum(weights[word] for word in members) / sum(weights.values()) for members in members_of(senses)]
    assert senses.shares == pytest.approx(shares) == sorted(shares, reverse=True)


@settings(max_examples=30)
@given(st.integers(0, 2**32))
def test_a_words_senses_do_not_depend_on_its_batch(seed):
    generator = np.random.default_rng(seed)
    lists = padded([generator.permutation(80)[: generator.integers(6)] for _ in range(80)])
    neighbours = [generator.permutation(80)[: generator.integers(1, 60)] for _ in range(4)]
    alone = [members_of(induce_senses(np.zeros(len(row), int), row, lists)) for row in neighbours]
    words = np.repeat(np.arange(4), [len(row) for row in neighbours])
    together = induce_senses(words, np.concatenate(neighbours), lists)
    assert members_of(together) == [members for senses in alone for members in senses]
    assert set(together.words.tolist()) == {0, 1, 2, 3}


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """`plant` stands where factories do, and where flora do."""
    chance = random.Random(0)
    kinds = [
        (["managers", "owners"], ["steel", "automated"], FACTORIES, ["closed", "reopened"]),
        (["bees", "goats"], ["leafy", "perennial"], FLORA, ["withered", "sprouted"]),
    ]
    rows = []
    for _ in range(3000):
        subjects, adjectives, nouns, verbs = chance.choice(kinds)
        rows.append([chance.choice(words) for words in (subjects, adjectives, [*nouns, "plant"], verbs)])
    return save(tmp_path_factory.mktemp("senses") / "text.txt", as_text(rows))


@pytest.fixture(scope="module")
def store(spark, corpus):
    # Unshifted, since half of the word's occurrences must do for each sense.
    changes = {"refresh.stages": "senses", "association.shift": 1}
    nearsyn_spark.refresh(spark, corpus, corpus.parent / "store", settings=changes)
    return corpus.parent / "store"


@pytest.mark.slow
def test_a_word_of_two_kinds_has_two_senses_with_their_contexts(store, corpus):
    release = nearsyn_spark.open(store)
    contexts_of = {frozenset(sense.words): sense.contexts for sense in release.senses("Plant")}
    assert contexts_of.keys() == {frozenset(FACTORIES), frozenset(FLORA)}
    counts = {context.as_text(): context.count for context in contexts_of[frozenset(FLORA)]}
    assert counts.keys() == {"bees · _", "goats · _", "leafy _", "perennial _", "_ withered", "_ sprouted"}
    assert counts["leafy _"] == corpus.read_text().count("leafy plant")
    assert [set(sense.words) for sense in release.senses("mill")] == [{*FACTORIES, "plant"} - {"mill"}]


@pytest.mark.slow
def test_senses_from_the_shell(nearsyn, store):
    command = "senses", "plant", "--store", store, "--top", 2
    senses = json.loads(nearsyn(*command, "--json")[1])
    assert [len(sense["words"]) for sense in senses] == [2, 2]
    assert ", ".join(senses[1]["words"]) in nearsyn(*command)[1]
    rows = list(csv.DictReader(nearsyn(*command, "--csv")[1].splitlines()))
    assert [row["words"].split("; ") for row in rows] == [sense["words"] for sense in senses]


@pytest.mark.slow
def test_senses_do_not_depend_on_partitions(pipeline, corpus, store):
    job = pipeline(corpus, worker_bytes=100_000, counts__min_count=5, association__shift=1)
    assert rows_of(job, "senses") == nearsyn_spark.open(store).table("senses").to_pylist()


def test_the_default_refresh_has_senses(release):
    assert release.table("senses").num_rows
    with pytest.raises(UsageError, match="not in the vocabulary"):
        release.senses("zebra")
