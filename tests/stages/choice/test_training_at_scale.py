"""What keeps training within its budget on a large corpus and vocabulary."""

import numpy as np
import pyarrow as pa
import pytest
from corpora import rows_of
from hypothesis import given
from hypothesis import strategies as st

from nearsyn_spark.settings.methods import METHODS
from nearsyn_spark.settings.sections import ChoiceSettings
from nearsyn_spark.spark.flow import Flow
from nearsyn_spark.stages.choice import space as space_module
from nearsyn_spark.stages.choice.context import RARE_WORD, REACH
from nearsyn_spark.stages.choice.space import WordSpace
from nearsyn_spark.stages.choice.training.synsets import NO_WORD, Spelling, Trainable, induce_sets
from nearsyn_spark.stages.choice.training.workload import FEW_TOKENS, Workload
from nearsyn_spark.stages.counts.build.supply import Selection


def vector_batches(words, batch_size):
    for start in range(0, words, batch_size):
        ids = np.arange(start, min(start + batch_size, words))
        vectors = pa.FixedSizeListArray.from_arrays(np.repeat(ids + 1, 4).astype(np.float32), 4)
        yield pa.table({"word": [f"w{number}" for number in ids], "vector": vectors, "fine": ids, "broad": ids})


@pytest.mark.parametrize("contexts_at_once", [1, 100])
def test_only_the_frequent_words_vectors_are_read_and_the_rest_count_as_rare(monkeypatch, contexts_at_once):
    monkeypatch.setattr(space_module, "MOST_VECTORS", 250)
    batches = vector_batches(1000, 100)
    space = WordSpace.read(batches, 1000, "en")
    assert len(list(batches)) == 7
    assert space.vectors[:, 0].tolist() == [*range(1, 251), 0, 0, 0, 0]

    contexts = np.random.default_rng(0).integers(0, 1000, (contexts_at_once, 2 * REACH))
    as_rare = np.where(contexts < 250, contexts, RARE_WORD)
    assert np.array_equal(space.dense_features(contexts), space.dense_features(as_rare))
    assert not np.array_equal(space.sparse_features(contexts), space.sparse_features(as_rare))


def test_methods_that_need_exact_counts_are_trained_on_a_huge_corpus_only_if_asked_for():
    sets = [Trainable(0, 2, [Spelling("x", 0, 0, 10), Spelling("y", 1, 0, 10)], 1.0)]
    assert Workload(sets, ChoiceSettings(), FEW_TOKENS).methods == list(METHODS)
    huge = Workload(sets, ChoiceSettings(), FEW_TOKENS + 1)
    assert (huge.methods, huge.needs_counts, huge.needs_links) == (
        ["combined", "discriminative", "cosine"],
        False,
        False,
    )
    assert Workload(sets, ChoiceSettings(methods=("pmi",)), FEW_TOKENS + 1).methods == ["combined", "pmi"]


@pytest.mark.slow
def test_training_reads_the_corpus_three_times_and_shuffles_no_pairs(pipeline, folder, monkeypatch):
    job = pipeline(folder / "a.txt", synsets=folder / "sets.txt")
    rows_of(job, "associations")
    passes = []
    shuffles = []
    read = Selection.read
    shuffle = Flow.shuffle
    monkeypatch.setattr(Selection, "read", lambda *arguments: passes.append(1) or read(*arguments))
    rows_of(job, "vectors")
    rows_of(job, "examples")
    rows_of(job, "choice_counts")
    monkeypatch.setattr(Flow, "shuffle", lambda *arguments: shuffles.append(1) or shuffle(*arguments))
    assert {row["method"] for row in rows_of(job, "classifiers")} == set(METHODS)
    assert len(passes) == 3
    assert len(shuffles) == 1  # of the examples, to the tasks that train on them


@given(st.integers(0, 2**32), st.integers(0, 9), st.integers(1, 5))
def test_induced_sets_are_the_first_new_groups_of_mutual_neighbours(seed, words, limit):
    chance = np.random.default_rng(seed)
    nearest = np.full((words, 3), NO_WORD)
    for word in range(words):
        others = chance.permutation([other for other in [*range(words), NO_WORD] if other != word])[:3]
        nearest[word, : len(others)] = others

    expected = []
    for word in range(words):
        group = [word]
        for other in nearest[word]:
            if other != NO_WORD and all(other in nearest[member] and member in nearest[other] for member in group):
                group.append(other)
        if len(group) > 1 and not any(set(group) <= set(earlier) for earlier in expected):
            expected.append(tuple(group))
    assert induce_sets(nearest, limit) == expected[:limit]
