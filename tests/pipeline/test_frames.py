"""The DataFrame functions, against the tables of a store."""

import pytest
from corpora import save

import nearsyn_spark


@pytest.fixture(scope="module")
def stored(spark, built):
    return {name: spark.read.parquet(folder) for name, folder in nearsyn_spark.open(built / "store").folders.items()}


def assert_same(frame, expected):
    assert frame.dtypes == expected.dtypes
    assert sorted(frame.collect()) == sorted(expected.collect())


def test_counts_and_associations_equal_the_stores(spark, built, stored):
    vocabulary, cooccurrence = nearsyn_spark.count(spark.read.text(str(built / "text")).repartition(3))
    assert_same(vocabulary, stored["vocabulary"])
    assert_same(cooccurrence, stored["cooccurrence"])
    assert_same(nearsyn_spark.associate(stored["cooccurrence"]), stored["associations"])


@pytest.mark.slow
def test_the_thesaurus_equals_the_stores_after_union_and_coalesce(spark, built, stored, tmp_path, monkeypatch):
    settings = {"similarity.rerank": "none", "refresh.stages": "similar", "similarity.blocks": 2}
    release = nearsyn_spark.refresh(spark, built / "text", tmp_path / "store", settings=settings)
    monkeypatch.setattr("nearsyn_spark.spark.cluster.Cluster.partitions", lambda *_, **__: 3)
    thesaurus = nearsyn_spark.similar(stored["associations"], stored["vocabulary"], settings)
    assert_same(thesaurus.union(thesaurus.limit(0)).coalesce(1), spark.read.parquet(release.folders["thesaurus"]))


@pytest.mark.slow
def test_phrases_and_queries_are_not_ignored(spark, built, stored, tmp_path):
    settings = {"phrases.file": save(tmp_path / "phrases.txt", "strong tea")}
    vocabulary, _ = nearsyn_spark.count(spark.read.text(str(built / "text")), settings)
    assert "strong tea" in [row.word for row in vocabulary.collect()]
    settings = {"similarity.queries": save(tmp_path / "queries.txt", "Tea")}
    thesaurus = nearsyn_spark.similar(stored["associations"], stored["vocabulary"], settings)
    assert {row.word for row in thesaurus.collect()} == {"tea"}
