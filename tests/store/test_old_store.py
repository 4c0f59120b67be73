"""store-0.1.0.tar.xz was written by version 0.1.0, with these commands:

    nearsyn refresh text --store store --synsets sets.txt --set export.block=block.txt    (text/a.txt)
    the same again                                                                        (text/b.txt too)
    nearsyn rollback --store store

answers.json holds what that version then read from it.
"""

import json
import tarfile
from pathlib import Path

import pytest
from corpora import as_text, assert_same_tables, choice_corpus, save

import nearsyn_spark
from nearsyn_spark.store import curation
from nearsyn_spark.store.files import LocalFiles


@pytest.fixture
def old(tmp_path, monkeypatch):
    with tarfile.open(Path(__file__).with_name("store-0.1.0.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    return json.loads((tmp_path / "answers.json").read_text())


def test_it_opens_whole(old, nearsyn):
    release = nearsyn_spark.open("store")
    assert release.number == 3 and {name: len(release.table(name)) for name in release.folders} == old["rows"]
    assert [neighbour.word for neighbour in release.neighbours("tea")] == old["neighbours"]
    assert release.choose("They built a ___ engine.", "strong, powerful")[0].word == "powerful"
    assert release.check("They built a powerful engine.") == []
    assert "`writing` among refresh.stages" in nearsyn("suggest", "a [[strong]] tea", "--store", "store")[2]
    assert "withdrawn" in nearsyn("releases", "--store", "store")[1]
    for command in ["verify", "diff 1 2", "pull --output copy", "report --output page.html", "publish 2"]:
        assert nearsyn(*command.split(), "--store", "store")[0] == 0, command


@pytest.mark.parametrize("kind", ["releases/000003.json", "curation/000001.json", "tables/vocabulary/*/*.parquet"])
def test_its_emptied_files_are_named(old, nearsyn, tmp_path, kind):
    path = max(tmp_path.glob(f"store/{kind}"))
    path.write_bytes(b"")
    code, output, _ = nearsyn("verify", "--store", "store")
    assert code == 3 and str(path) in output


@pytest.mark.slow
def test_it_refreshes_and_its_withdrawn_release_stays_withdrawn(spark, old, nearsyn, tmp_path):
    def refresh(store="store"):
        return nearsyn_spark.refresh(spark, "text", store, "sets.txt")

    for _ in range(2):
        current = refresh()
        assert (current.number, current.settings.export.threshold) == (3, 0.35)
    assert nearsyn("publish", "--store", "store")[0] == nearsyn("rollback", "--store", "store")[0] == 0
    assert len(refresh().table("cooccurrence")) == old["rows"]["cooccurrence"]

    save(tmp_path / "text/b.txt", as_text(choice_corpus(2, 60)))
    assert_same_tables(refresh("rebuilt"), refresh().folders)
    assert ["tea", "coffee"] in curation.saved(LocalFiles(), str(tmp_path / "store")).block
    assert nearsyn("verify", "--store", "store")[0] == 0
    # The old version still reads the store, so long as it can read its settings.
    newest = json.loads(nearsyn("releases", "--store", "store", "--json")[1])[0]
    assert None not in newest["settings"]["patterns"].values()
