"""Each kind of file in a store is damaged in turn."""

import os
import random
import shutil
from pathlib import Path

import pytest
from corpora import as_text, assert_same_tables, choice_corpus, save

import nearsyn_spark
from nearsyn_spark.errors import Damaged
from nearsyn_spark.store import health, lease
from nearsyn_spark.store.files import LocalFiles

WAYS = ["emptied", "cut", "flipped", "deleted"]
# Nothing that matters is lost with these, so `verify` passes over them.
DISPENSABLE = ["lock/*.json", "runs/*.json", "releases/*.committed"]
REBUILT = ["store.json", "tables/formats/*/*.json", "tables/shards/*/*.json", "tables/shards/*/*.parquet"]
REBUILT += ["tables/synonyms/*/*.json", "tables/thesaurus/*/*.parquet"]
IRREPLACEABLE = ["releases/*.json", "curation/*.json"]


def damage(path, way, seed=0):
    """The file's time stays as it was, as when a disk decays."""
    chance = random.Random(f"{path.suffix} {way} {seed}")
    before = path.stat()
    data = bytearray(path.read_bytes() or b"?")
    if way == "deleted":
        path.unlink()
        return
    if way == "flipped":
        data[chance.randrange(len(data))] ^= 1 << chance.randrange(8)
    else:
        del data[chance.randrange(len(data)) if way == "cut" else 0 :]
    path.write_bytes(data)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def answers(store):
    release = nearsyn_spark.open(store)
    looked_up = [release.neighbours("tea", why=2), release.choose("a ___ tea", "strong,powerful")]
    return looked_up, {name: sorted(map(repr, release.table(name).to_pylist())) for name in release.folders}


@pytest.fixture(scope="module")
def curated(spark, built, tmp_path_factory):
    """A copy of the store in `built`, with a block list; and its answers."""
    folder = tmp_path_factory.mktemp("curated")
    store = shutil.copytree(built / "store", folder / "store")
    settings = {"export.block": save(folder / "block.txt", "tea, coffee\n")}
    nearsyn_spark.refresh(spark, built / "text", store, built / "sets.txt", settings)
    return store, answers(store)


@pytest.fixture
def store(curated, tmp_path, monkeypatch):
    monkeypatch.setattr(lease, "READ_PAUSE", 0)
    return shutil.copytree(curated[0], tmp_path / "store")


@pytest.fixture
def refresh(nearsyn, built, store):
    return lambda: nearsyn("refresh", built / "text", "--synsets", built / "sets.txt", "--store", store)


def assert_right_or_named(store, right_answers, path):
    try:
        assert answers(store) == right_answers
    except nearsyn_spark.NearsynError as error:
        assert str(path) in str(error)


def assert_named_by_verify(nearsyn, store, path):
    code, output, errors = nearsyn("verify", "--store", store)
    assert code == 3 and str(path) in output + errors


@pytest.mark.slow
@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("kind", DISPENSABLE + REBUILT)
def test_the_next_refresh_mends_a_damaged_file(nearsyn, curated, store, refresh, kind, way):
    path = max(store.glob(kind))
    damage(path, way)
    assert_right_or_named(store, curated[1], path)
    if kind not in DISPENSABLE:
        assert_named_by_verify(nearsyn, store, path)
    assert refresh()[0] == 0
    assert answers(store) == curated[1]
    assert [nearsyn(command, "--store", store)[0] for command in ("verify", "outcome")] == [0, 0]


@pytest.mark.slow
def test_each_table_in_turn_is_made_again(nearsyn, curated, store, refresh):
    names = sorted({path.parents[1].name for path in store.glob("tables/*/*/*.parquet")} - {"shards", "thesaurus"})
    assert len(names) > 12
    for number, name in enumerate(names):
        path = max(store.glob(f"tables/{name}/*/*.parquet"))
        damage(path, WAYS[number % len(WAYS)], seed=number)
        assert_right_or_named(store, curated[1], path)
        code, _, errors = refresh()
        assert code == 0 and str(path) in errors and errors.count(" rows in ") == 1, errors
    assert answers(store) == curated[1] and nearsyn("verify", "--store", store)[0] == 0


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("kind", IRREPLACEABLE)
def test_what_only_the_user_can_restore_is_an_error_that_says_so(nearsyn, curated, store, refresh, kind, way):
    path = max(store.glob(kind))
    backup = path.read_bytes()
    damage(path, way)
    tables = set(store.glob("tables/*/*"))
    assert_right_or_named(store, curated[1], path)
    assert_named_by_verify(nearsyn, store, path)
    for code, _, errors in [refresh(), nearsyn("export", "solr", "--output", store.parent / "out", "--store", store)]:
        assert code == 3 and str(path) in errors and "backup" in errors
    assert set(store.glob("tables/*/*")) == tables
    path.write_bytes(backup)
    assert refresh()[0] == 0 and answers(store) == curated[1]


@pytest.fixture
def all_tables_are_large(monkeypatch):
    monkeypatch.setattr(health, "SMALL_TABLE_BYTES", -1)


@pytest.fixture
def parts_opened(monkeypatch):
    opened = []
    plain_open = LocalFiles.open

    def noting_open(self, path):
        if path.endswith(".parquet"):
            opened.append(Path(path))
        return plain_open(self, path)

    monkeypatch.setattr(LocalFiles, "open", noting_open)
    return opened


def test_a_large_table_is_read_again_only_if_it_was_modified(store, refresh, all_tables_are_large, parts_opened):
    touched = max(store.glob("tables/associations/*/*.parquet"))
    touched.touch()
    assert refresh()[0] == 0 and parts_opened.count(touched) == 1
    parts_opened.clear()
    assert refresh()[0] == 0
    assert not {path.parents[1].name for path in parts_opened} & {"associations", "cooccurrence", "shards", "contexts"}


@pytest.mark.parametrize("finder", ["look-up", "verify"])
def test_whoever_meets_decay_in_a_large_table_has_it_mended(
    nearsyn, curated, store, refresh, all_tables_are_large, finder
):
    path = max(store.glob("tables/members/*/*.parquet"))
    damage(path, "flipped")
    if finder == "verify":
        assert_named_by_verify(nearsyn, store, path)
    else:
        with pytest.raises(Damaged, match=path.name):
            nearsyn_spark.open(store).table("members")
    assert refresh()[0] == 0 and answers(store) == curated[1]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["cooccurrence", "shards", "vocabulary"])
def test_decay_is_never_carried_into_an_increment(spark, tmp_path, all_tables_are_large, name):
    def count(store):
        return nearsyn_spark.refresh(spark, tmp_path / "text", tmp_path / store, settings={"refresh.stages": "count"})

    save(tmp_path / "text/a.txt", as_text(choice_corpus(0, 500)))
    count("store")
    path = max(tmp_path.glob(f"store/tables/{name}/*/*.parquet"))
    before = path.stat()
    with path.open("r+b") as stream:
        stream.seek(100)
        stream.write(b"decayed")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    save(tmp_path / "text/b.txt", as_text(choice_corpus(1, 20)))
    assert_same_tables(count("rebuilt"), count("store").folders)


def test_pull_checks_what_it_copies_and_mends_its_copy(nearsyn, curated, store, tmp_path):
    def pull(*options):
        return nearsyn("pull", "--store", store, "--output", tmp_path / "copy", *options)

    assert pull()[0] == 0 and not list(tmp_path.glob("copy/tables/examples"))
    assert answers(tmp_path / "copy")[0] == curated[1][0]
    damage(max(tmp_path.glob("copy/tables/thesaurus/*/*.parquet")), "flipped")
    assert pull("--everything")[0] == 0 and answers(tmp_path / "copy") == curated[1]

    shutil.rmtree(tmp_path / "copy")
    path = max(store.glob("tables/thesaurus/*/*.parquet"))
    damage(path, "flipped")
    code, _, errors = pull()
    assert code == 3 and str(path) in errors and not list(tmp_path.glob("copy/releases/*"))
