"""`pull --writing`."""

import shutil

import numpy as np
import pytest
from corpora import as_text, english

import nearsyn_spark
from nearsyn_spark.cli import main
from nearsyn_spark.errors import UsageError
from nearsyn_spark.release import bundle
from nearsyn_spark.store.tables import CORPUS_TEXT

GAPS = [
    ("she poured a ___ tea", "strong,powerful"),
    ("a ___", "strong,powerful"),
    ("they ___ full funding", "gave,provided"),
    ("the hot ___ burned", "tea,sun"),  # They are no trained set.
]


@pytest.fixture(scope="module")
def bundled(folder, tmp_path_factory):
    path = tmp_path_factory.mktemp("bundle")
    with pytest.raises(SystemExit) as exit:
        main(["pull", "--writing", "--store", str(folder / "store"), "--output", str(path)])
    assert not exit.value.code
    return path


def count_bytes(release, names):
    return sum(part.size for name in names for part in release.tables.records[name].parts)


def test_a_bundle_answers_as_its_store_does_in_less_space(release, bundled):
    small = nearsyn_spark.open(bundled)
    for sentence, among in GAPS:
        expected = release.choose(sentence, among)[0]
        best = small.choose(sentence, among)[0]
        assert (best.word, best.method) == (expected.word, expected.method)
        assert best.score == pytest.approx(expected.score, abs=0.05)
    text = as_text(english(5)[:50]) + "The program printed a mistake message. She poured a powerful tea."
    changes = [[(finding.start, finding.replacement) for finding in opened.check(text)] for opened in (release, small)]
    assert changes[0] == changes[1] != []
    assert small.suggest("a strong tea", 2, 8) == release.suggest("a strong tea", 2, 8) != []
    for name in ("vocabulary", "cooccurrence", "contexts"):
        assert small.table(name).to_pylist() == release.table(name).to_pylist()
    assert count_bytes(small, small.folders) < count_bytes(release, small.folders) / 2
    assert not CORPUS_TEXT & small.folders.keys()


def test_a_bundle_says_what_it_lacks(bundled):
    small = nearsyn_spark.open(bundled)
    with pytest.raises(UsageError, match="pull --writing"):
        small.table("associations")
    with pytest.raises(UsageError, match="no pmi classifiers"):
        small.choose(*GAPS[0], "pmi")


def test_pulling_again_writes_only_what_is_damaged(nearsyn, folder, bundled, tmp_path):
    copy = shutil.copytree(bundled, tmp_path / "copy")
    command = "pull", "--writing", "--store", folder / "store", "--output", copy
    parts = set(copy.glob("tables/*/*/*.parquet"))
    damaged = set(copy.glob("tables/vectors/*/*.parquet"))
    for part in damaged:
        part.write_bytes(b"")
    assert nearsyn("verify", "--store", copy)[0] == 3
    assert nearsyn(*command)[0] == nearsyn("verify", "--store", copy)[0] == 0
    assert parts - set(copy.glob("tables/*/*/*.parquet")) == damaged
    assert nearsyn(*command, "--everything")[0] == 2


def test_a_damaged_store_makes_no_bundle(nearsyn, folder, tmp_path):
    store = shutil.copytree(folder / "store", tmp_path / "store")
    part = next(store.glob("tables/vocabulary/*/*.parquet"))
    part.write_bytes(b"\0" * 100 + part.read_bytes()[100:])
    code, _, errors = nearsyn("pull", "--writing", "--store", store, "--output", tmp_path / "bundle")
    assert code == 3 and f"{part} is damaged" in errors
    assert not list(tmp_path.glob("bundle/releases/*"))


def test_large_classifiers_keep_their_strongest_features(nearsyn, release, folder, tmp_path, monkeypatch):
    monkeypatch.setattr(bundle, "MOST_UNPRUNED_BYTES", count_bytes(release, ["classifiers"]) // 4)
    assert nearsyn("pull", "--writing", "--store", folder / "store", "--output", tmp_path)[0] == 0
    small = nearsyn_spark.open(tmp_path)
    whole = release.chooser.default_model(0)
    is_kept = np.isin(whole.features, small.chooser.default_model(0).features)
    effects = np.ptp(whole.weights, axis=1)
    assert 0 < is_kept.mean() < 0.5 and effects[is_kept].min() >= effects[~is_kept].max()
    assert small.choose_many(GAPS) == release.choose_many(GAPS)
