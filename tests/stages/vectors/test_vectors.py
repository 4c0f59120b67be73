"""Word vectors, against NumPy's SVD, for a vocabulary larger than the part of it that is fitted."""

import pickle
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pytest

from nearsyn_spark.numeric.arrays import matrix_of
from nearsyn_spark.spark.cluster import Cluster
from nearsyn_spark.spark.flow import Flow
from nearsyn_spark.stages.association.tables import Associations
from nearsyn_spark.stages.counts.tables import Vocabulary
from nearsyn_spark.stages.vectors import build
from nearsyn_spark.store import layouts

TOPICS = 6
CONTEXTS = 90
FITTED = 500
WORDS = 2200


@dataclass
class RowsInTasks:
    """Stands for a stored table, which is read by so many tasks."""

    table: pa.Table
    facts: dict
    cluster: Cluster
    tasks: int

    @property
    def rows(self):
        return len(self.table)

    def read(self, *columns):
        return self.table.select(columns)

    def scan(self, *columns, keep_order=False):
        task_of_row = self.table["word_id"].to_numpy() * self.tasks // WORDS
        parts = [self.read(*columns).filter(task_of_row == task) for task in range(self.tasks)]
        return Flow.of_tasks(self.cluster, [[part[:7], part[7:]] for part in parts])


@pytest.fixture(scope="module")
def weights():
    """Each word mixes a few topics. The words from 1,400 to 2,100, and so one whole task's, have no weights."""
    chance = np.random.default_rng(0)
    topics = chance.random((TOPICS, CONTEXTS)) * (chance.random((TOPICS, CONTEXTS)) < 0.3)
    matrix = (chance.random((WORDS, TOPICS)) ** 4) @ topics
    matrix[1400:2100] = 0
    return matrix


def make_vectors(spark, weights, tasks):
    """Return the table, the number of tasks that would write it, and the bytes that the driver received before."""
    cluster = Cluster(spark, 1024)
    word, context = np.nonzero(weights)
    rows = pa.table({"word_id": word, "context_id": context, "relation": ["near"] * len(word)})
    rows = rows.append_column("weight", [weights[word, context]])
    facts = {"relations": ["near"], "context_ids": CONTEXTS}
    words = pa.table({"word": [f"w{number}" for number in range(len(weights))]})
    received = []
    collect = Flow.collect

    def measure(flow):
        values = collect(flow)
        received.append(len(pickle.dumps(values)))
        return values

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(build, "FITTED_WORDS", FITTED)
        patch.setattr(Flow, "collect", measure)
        associations = Associations(RowsInTasks(rows, facts, cluster, tasks))
        flow = build.vectors.function(associations, Vocabulary(RowsInTasks(words, {}, cluster, 1)), None, "bag", TOPICS)
    return flow.to_table(layouts.VECTORS.schema), flow.tasks, sum(received)


@pytest.fixture(scope="module")
def made(spark, weights):
    return make_vectors(spark, weights, 2)


def test_fitted_and_other_words_have_the_cosines_of_an_exact_svd(made, weights):
    table, _, _ = made
    assert table["id"].to_pylist() == list(range(WORDS))
    assert table["word"].to_pylist() == [f"w{number}" for number in range(WORDS)]
    rows = weights / np.maximum(np.linalg.norm(weights, axis=1, keepdims=True), 1e-20)
    _, singular_values, directions = np.linalg.svd(rows[:FITTED], full_matrices=False)
    exact = rows @ directions[:TOPICS].T / singular_values[:TOPICS]
    exact /= np.maximum(np.linalg.norm(exact, axis=1, keepdims=True), 1e-20)
    vectors = matrix_of(table["vector"])
    assert np.abs(vectors @ vectors.T - exact @ exact.T).max() < 1e-3


def test_a_word_that_was_not_fitted_joins_a_class_of_words_like_it(made):
    table, _, _ = made
    vectors = matrix_of(table["vector"])[FITTED:1400]
    for column, least_cosine in (("fine", 0.9), ("broad", 0.7)):
        names = table[column].to_numpy()
        assert np.array_equal(names[names], names)
        assert np.mean(np.sum(vectors * matrix_of(table["vector"])[names[FITTED:1400]], axis=1)) > least_cosine


@pytest.mark.slow
def test_the_driver_receives_only_the_fitted_words_however_many_tasks_there_are(spark, made, weights):
    table, tasks, received = made
    a_pass = FITTED * (TOPICS + build.SPARE_DIMENSIONS) * 4
    assert tasks == -(-WORDS // FITTED)
    assert received < 1.2 * build.PASSES * a_pass
    table_from_more, tasks_from_more, received_from_more = make_vectors(spark, weights, 7)
    assert table_from_more.equals(table)
    assert tasks_from_more == tasks
    assert received_from_more < 1.05 * received
