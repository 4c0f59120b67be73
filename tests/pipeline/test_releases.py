import json
import random
import shutil

import pytest
from corpora import as_text, assert_same_tables, choice_corpus, save, sentences

import nearsyn_spark
from nearsyn_spark.errors import Refused
from nearsyn_spark.store import pins
from nearsyn_spark.store.files import LocalFiles


@pytest.fixture
def nightly(spark, nearsyn, tmp_path):
    """Runs a command on one store. `refresh` only counts, which is enough for most of the gate."""

    def run(command, *arguments):
        job = [tmp_path / "text", "--set", "refresh.stages=count"] if command in ("refresh", "count") else []
        return nearsyn(command, *job, *arguments, "--store", tmp_path / "store")

    def current():
        return sum(nearsyn_spark.open(tmp_path / "store").table("vocabulary")["count"].to_pylist())

    def write(tokens):
        save(tmp_path / "text/a.txt", "a b c d e\n" * (tokens // 5))

    def publish(tokens):
        write(tokens)
        assert run("refresh")[0] == 0

    run.current = current
    run.write = write
    run.publish = publish
    return run


def test_a_refusal_is_kept_repeated_and_overridden(nightly):
    nightly.write(1000)
    assert nightly("refresh")[0] == 0
    nightly.write(100)
    for _ in range(2):
        code, output, errors = nightly("refresh")
        assert (code, output, nightly.current()) == (4, "", 1000)
        assert "release 2 was kept but not published: tokens fell from 1,000 to 100" in errors
    assert nightly("outcome")[0] == 4 and "refused" in nightly("releases")[1]
    changes = json.loads(nightly("diff", "--json")[1])
    assert changes["sizes"]["tokens"] == [1000, 100] and changes["changed_files"][0].endswith("a.txt")
    assert nightly("rollback", 2)[0] == 2
    assert nightly("publish")[1] == "release 3 is current, with the tables of release 2\n"
    assert (nightly("refresh")[0], nightly.current()) == (0, 100)


def test_a_refusal_is_judged_again_when_the_gate_changes(nightly):
    nightly.publish(1000)
    nightly.write(500)
    assert [nightly("refresh", "--set", f"gate.max_shrink={share}")[0] for share in (0.4, 0.6)] == [4, 0]


def test_an_empty_first_release_is_refused(nightly):
    nightly.write(10)
    code, _, errors = nightly("refresh")
    assert code == 4 and "vocabulary is empty" in errors and "gate refused release 1" in nightly("tables")[2]


def test_touching_files_neither_undoes_a_rollback_nor_pushes_out_history(nightly, tmp_path):
    nightly.publish(1000)
    nightly.publish(1100)
    assert nightly("rollback")[0] == 0
    for name in ("_SUCCESS", "picture.png", "a.txt", "a.txt"):
        (tmp_path / "text" / name).touch()
        assert (nightly("refresh", "--set", "refresh.keep=2")[0], nightly.current()) == (0, 1000)
    assert [manifest["number"] for manifest in json.loads(nightly("releases", "--json")[1])] == [3, 2, 1]


@pytest.mark.slow
def test_an_unchanged_rerun_never_undoes_a_rollback(nightly, tmp_path):
    for tokens in (1000, 1100, 1200):
        nightly.publish(tokens)
    for tokens in (1100, 1000):
        assert nightly("rollback")[0] == 0
        assert (nightly("refresh")[0], nightly.current()) == (0, tokens)
    assert "keeps no release from before" in nightly("rollback")[2]
    # Nor does a refused night in between.
    assert nightly("refresh", "--set", "counts.vocabulary=1")[0] == 4
    assert (nightly("refresh")[0], nightly.current()) == (0, 1000)
    nightly.write(1300)
    assert (nightly("refresh")[0], nightly.current()) == (0, 1300)
    assert nightly("publish", 2)[0] == 0 and (nightly("refresh")[0], nightly.current()) == (0, 1100)


@pytest.mark.slow
def test_retention_keeps_what_releases_readers_and_other_jobs_need(nightly, tmp_path):
    def night(tokens):
        nightly.write(tokens)
        nightly("refresh", "--set", "refresh.keep=2")
        kept = [manifest["number"] for manifest in json.loads(nightly("releases", "--json")[1])]
        for number in kept:
            release = nearsyn_spark.open(tmp_path / "store", number)
            assert all(len(release.table(name)) for name in release.folders)
        return kept

    assert night(1000) == [1]
    users = save(tmp_path / "store/tables/mine/notes/a.txt", "not ours")
    with pins.pinned(LocalFiles(), str(tmp_path / "store"), 1):
        assert [night(1100), night(1200)] == [[2, 1], [3, 2, 1]]
    counted = dict(line.split("\t") for line in nightly("count", "--set", "counts.window=3")[1].splitlines())
    # Refused nights push out only each other.
    assert [night(100), night(150), night(1300)] == [[4, 3, 2], [5, 3, 2], [6, 3]]
    assert LocalFiles().list(counted["cooccurrence"])
    assert night(1400) == [7, 6] and not LocalFiles().list(counted["cooccurrence"])
    assert len(list((tmp_path / "store/tables/cooccurrence").iterdir())) == 2 and users.exists()


@pytest.mark.slow
def test_the_gate_notices_other_neighbours_and_worse_classifiers(spark, built, nearsyn, tmp_path):
    def refusal(name, rows, store, **settings):
        with pytest.raises(Refused) as refused:
            nearsyn_spark.refresh(spark, save(tmp_path / name, as_text(rows)), store, built / "sets.txt", settings)
        return str(refused.value)

    chance, store = random.Random(0), shutil.copytree(built / "store", tmp_path / "store")
    muddled = [[*row[:3], chance.choice(["strong", "powerful"]), *row[4:]] for row in choice_corpus(0, 6000)]
    assert "accuracy on 1 sets fell from 9" in refusal("muddled.txt", muddled, store)
    assert "accuracy on 1 sets" in nearsyn("diff", "--store", store)[1]

    settings = {"refresh.stages": "similar", "similarity.neighbours": 5, "counts.min_count": 1}
    nearsyn_spark.refresh(spark, save(tmp_path / "a.txt", as_text(sentences(0))), tmp_path / "other", settings=settings)
    words = sorted({word for row in sentences(0) for word in row})
    renamed = dict(zip(words, chance.sample(words, len(words)), strict=True))
    rows = [[renamed[word] for word in row] for row in sentences(0)]
    assert "of their neighbours, more than gate.max_change" in refusal("b.txt", rows, tmp_path / "other", **settings)


def test_the_manifest_records_how_a_release_was_made(nearsyn, built):
    [manifest] = json.loads(nearsyn("releases", "--store", built / "store", "--json")[1])
    assert manifest["corpus"] == [str(built / "text")] and manifest["settings"]["similarity"]["measure"] == "cosine"
    assert {"nearsyn", "pyspark"} < manifest["versions"].keys() and manifest["tables"]["classifiers"]["seconds"] > 0
    assert sum(part["rows"] for part in manifest["tables"]["inputs"]["parts"]) == 2


def test_pull_follows_the_current_release(nightly, nearsyn, built, tmp_path):
    copy = tmp_path / "copy"
    for step in (1000, 1100, "rollback", 1200):
        if step == "rollback":
            nightly("rollback")
        else:
            nightly.publish(step)
        assert nightly("pull", "--output", copy)[0] == nightly("pull", "--output", copy)[0] == 0
        original = nearsyn_spark.open(tmp_path / "store")
        assert_same_tables(original, nearsyn_spark.open(copy).folders)
        assert nearsyn_spark.open(copy).number == original.number
    assert len(list((copy / "tables/vocabulary").iterdir())) == 2
    assert "another store" in nearsyn("pull", "--store", built / "store", "--output", copy)[2]
    assert [nightly("pull", "--output", tmp_path / name)[0] for name in ("store", "text")] == [2, 2]


def test_a_table_that_was_deleted_by_hand_is_made_again_and_never_rolled_back_to(nightly, tmp_path):
    for tokens in (1000, 1100):
        nightly.publish(tokens)
    shutil.rmtree(tmp_path / "store/tables/vocabulary")
    assert (nightly("refresh")[0], nightly.current()) == (0, 1100)
    code, _, errors = nightly("rollback")
    assert (code, nightly.current()) == (3, 1100) and "release 1 has lost its table" in errors
