"""Runs of many nights. The tables are made up and written by the driver, so that these tests need no Spark."""

import errno
import json
import random
from contextlib import suppress
from pathlib import Path

import msgspec
import pyarrow as pa
import pytest
from corpora import save

import nearsyn_spark
from nearsyn_spark.errors import Damaged, Refused
from nearsyn_spark.language.tokeniser import Tokeniser
from nearsyn_spark.pipeline import jobs
from nearsyn_spark.release.export.exports import Exports
from nearsyn_spark.settings import Settings
from nearsyn_spark.spark.builder import Store
from nearsyn_spark.spark.cluster import Cluster
from nearsyn_spark.store import layouts, runs
from nearsyn_spark.store.files import LocalFiles
from nearsyn_spark.store.releases import Manifest, Releases
from nearsyn_spark.store.tables import fingerprint

WORDS = ["sofa", "couch", "car", "automobile"]
SYNONYMS = [("sofa", "couch", 0.9), ("car", "automobile", 0.75)]


class Nights:
    """A corpus is known by how often each word occurs in it, and `touched` changes every table's fingerprint."""

    def __init__(self, folder):
        self.store = folder / "store"
        self.export = folder / "synonyms.txt"
        self.releases = Releases(LocalFiles(), str(self.store))

    def run(self, count, touched=0, job="refresh", version="1", fails=False, **changes):
        changes = {key.replace("__", "."): value for key, value in changes.items()}
        settings = Settings().updated({"export.files": [f"solr={self.export}"], **changes})
        store = Store(Cluster(None, 1024), str(self.store))
        exports = Exports(settings, store.locate)

        def table(layout, rows, facts):
            name = fingerprint(count, touched, version)
            content = pa.Table.from_pylist(rows, layout.schema)
            return store.use(
                store.find(layout.name, name) or store.write_table(layout, name, {}, lambda: (content, facts))
            )

        def build():
            words = [{"id": id, "word": word, "count": count} for id, word in enumerate(WORDS)]
            pairs = [dict(zip(layouts.SYNONYMS.schema.names[:4], (*row, ""), strict=True)) for row in SYNONYMS]
            store.record("shards", {"corpus": [count, touched]})
            tables = [
                table(layouts.INPUTS, [{"file": "a", "bytes": count, "modified": touched, "read": True}], {}),
                table(layouts.VOCABULARY, words, {"tokeniser": Tokeniser()}),
                table(layouts.SYNONYMS, pairs, {}),
            ]
            if fails:
                raise RuntimeError("a stage failed")
            return {table.name: table for table in tables}

        with runs.recorded(store, job, None):
            if job != "refresh":
                return jobs.run_stages(store, settings, exports, build, job)
            versions = {"nearsyn": version}
            return jobs.run_refresh(
                store, settings, exports, lambda: Manifest(versions, msgspec.to_builtins(settings), build())
            )

    def count(self, number=None):
        return nearsyn_spark.open(self.store, number).table("vocabulary")["count"][0].as_py()

    def kept(self):
        return {self.count(manifest.number) for manifest in self.releases}

    def vocabularies(self):
        return len(list(self.store.glob("tables/vocabulary/*")))

    def part(self, name, number=None):
        return max(Path(nearsyn_spark.open(self.store, number).folders[name]).glob("*.parquet"))


@pytest.fixture
def nights(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    return Nights(tmp_path)


@pytest.fixture
def command(nearsyn, nights):
    return lambda *arguments: nearsyn(*arguments, "--store", nights.store)


def test_equal_rows_under_other_fingerprints_are_the_same_release(nights):
    nights.run(100)
    nights.run(101)
    for night in range(1, 7):
        assert nights.run(101, touched=night, refresh__keep=2).number == 2
    assert nights.kept() == {100, 101} and nights.vocabularies() == 3


def test_upgrades_push_out_no_history_and_rollback_passes_over_them(nights, command):
    nights.run(100)
    for version in "1234":
        nights.run(101, version=version, refresh__keep=2)
    assert nights.releases.current.versions == {"nearsyn": "4"} and nights.kept() == {100, 101}
    assert command("rollback")[0] == 0 and nights.count() == 100
    for version in "45":
        nights.run(101, version=version, touched=1)
        assert nights.count() == 100


def test_a_release_without_digests_is_recognised_by_its_rows(nights, command):
    nights.run(100)
    nights.run(101)
    for path in [*nights.store.glob("releases/*.json"), *nights.store.glob("tables/*/*/*.json")]:
        record = json.loads(path.read_text().replace('"digest"', '"unknown"'))
        del record["checksum"]
        path.write_text(json.dumps(record))
    assert nights.run(101, touched=1).number == 3
    assert command("rollback")[0] == 0 and nights.count() == 100
    nights.run(101, touched=2)
    assert nights.count() == 100


@pytest.mark.parametrize("seed", range(3))
def test_no_refresh_publishes_what_was_withdrawn(nights, command, seed):
    chance = random.Random(seed)
    withdrawn = set()
    nights.run(100)
    for night in range(15):
        before = nights.count()
        if chance.random() < 0.3:
            if command("rollback")[0] == 0:
                withdrawn.add(before)
        else:
            count = chance.choice([5, 100, 101, 102, 103])
            with suppress(Refused):
                nights.run(count, touched=night, refresh__keep=2)
            assert nights.count() == (before if count == 5 or count in withdrawn else count)
        assert nights.count() not in withdrawn and nights.vocabularies() <= 6


def test_after_a_rollback_exports_follow_the_current_release_even_on_a_refused_night(nights, command):
    nights.run(100)
    first = nights.export.read_text()
    nights.run(101, export__threshold=0.8)
    assert "car" in first and "car" not in nights.export.read_text()
    command("rollback")
    with pytest.raises(Refused):
        nights.run(5, export__threshold=0.8)
    assert "car" in nights.export.read_text()
    nights.run(101, export__threshold=0.8)
    assert "car" in nights.export.read_text() and nights.count() == 100

    # A setting that changes after the rollback is meant for whatever is current.
    for _ in range(2):
        assert nights.run(101, export__threshold=0.85).export_settings["threshold"] == 0.85
        assert "car" not in nights.export.read_text() and nights.count() == 100


def test_export_settings_alone_make_a_release_that_can_be_rolled_back(nights, command):
    nights.run(100)
    assert nights.run(100, export__threshold=0.8).number == 2 and "car" not in nights.export.read_text()
    assert command("rollback")[1] == "release 3 is current, with the tables of release 1\n"
    assert nights.run(100, export__threshold=0.8).number == 3 and "car" in nights.export.read_text()
    nights.run(100)
    nights.run(100, export__threshold=0.8)
    assert "car" not in nights.export.read_text()


def test_lists_are_saved_only_once_the_gate_has_passed(nights, tmp_path):
    nights.run(100)
    with pytest.raises(Refused):
        nights.run(5, export__block=save(tmp_path / "block.txt", "car\n"))
    assert "car" in nights.export.read_text() and not list(nights.store.glob("curation/*.json"))


def test_an_export_that_cannot_be_written_does_not_stop_the_next(nights, tmp_path):
    obstacle = save(tmp_path / "a-file", "")
    with pytest.raises((OSError, nearsyn_spark.NearsynError)):
        nights.run(100, export__files=[f"solr={obstacle}/out.txt", f"solr={nights.export}"])
    assert "sofa" in nights.export.read_text()


@pytest.mark.parametrize("name", ["inputs", "vocabulary", "synonyms"])
@pytest.mark.parametrize("number", [1, 2])
def test_damage_to_an_earlier_release_does_not_block_the_night(nights, name, number):
    nights.run(100)
    nights.run(101)
    nights.part(name, number).write_bytes(b"")
    nights.run(102)
    assert nights.count() == 102


def test_a_current_release_that_cannot_be_made_again_says_what_to_do(nights, command):
    nights.run(100)
    nights.run(101)
    command("rollback")
    nights.part("vocabulary").unlink()
    with pytest.raises(Damaged, match=r"is missing.*backup"):
        nights.run(101)
    nights.run(100)
    assert nights.count() == nights.count(1) == 100


def test_a_damaged_rollback_does_not_bring_back_the_withdrawn_release(nights, command):
    nights.run(100)
    nights.run(101)
    command("rollback")
    (nights.store / "releases/000003.json").write_bytes(b"")
    code, listing, errors = command("releases")
    assert code == 3 and "refresh" in listing and "nearsyn publish N" in errors
    assert [command(name)[0] for name in ("tables", "rollback", "publish")] == [3, 3, 3]
    assert command("publish", 1)[0] == 0
    nights.run(101)
    assert nights.count() == 100 and command("verify")[0] == 0


def test_a_look_up_on_a_deleted_release_says_so(nights):
    nights.run(100)
    release = nearsyn_spark.open(nights.store)
    nights.run(101, refresh__keep=1)
    with pytest.raises(nearsyn_spark.NearsynError, match="release 1 has been deleted"):
        release.table("vocabulary")


def test_look_ups_find_a_table_that_another_job_has_made_again(nights):
    nights.run(100)
    release = nearsyn_spark.open(nights.store)
    nights.part("vocabulary").unlink()
    nights.run(100, job="count")
    assert nights.count() == 100 and sum(map(len, release.tables.batches("vocabulary"))) == len(WORDS)


def test_failed_nights_keep_only_what_the_next_can_resume_from(nights):
    nights.run(100)
    for count in range(101, 105):
        with pytest.raises(RuntimeError):
            nights.run(count, fails=True)
        assert nights.vocabularies() == len(list(nights.store.glob("tables/shards/*"))) == 2
    made = set(nights.store.glob("tables/*/*/*.parquet"))
    nights.run(104)
    assert set(nights.store.glob("tables/*/*/*.parquet")) == made


def test_nights_that_are_killed_outright_do_not_fill_the_disk(nights, monkeypatch):
    nights.run(100)
    for count in range(101, 106):
        with monkeypatch.context() as killed, pytest.raises(Refused):  # It gives up no lock and records nothing.
            killed.setattr("nearsyn_spark.store.runs.record", lambda *_, **__: None)
            killed.setattr("nearsyn_spark.store.lease.Lease.release", lambda _: None)
            killed.setattr("nearsyn_spark.store.lease.Claim.is_live", False)
            killed.setattr("nearsyn_spark.pipeline.releasing.Publisher.offer", die)
            nights.run(count)
        assert nights.vocabularies() <= 3


def die(*_):
    raise Refused  # It is the one failure after which nothing is pruned.


def test_a_store_that_only_counts_is_pruned_but_loses_no_release(nights):
    for count in (100, 101, 102):
        nights.run(count)
    for count in range(200, 206):
        nights.run(count, job="count", refresh__keep=2)
    assert nights.kept() == {100, 101, 102} and nights.vocabularies() == 3 + 2


@pytest.fixture
def fill_disk(nights, monkeypatch):
    """From then on, the store takes no new file until one of its tables has been deleted."""
    create = LocalFiles.create

    def fill():
        parts = set(nights.store.glob("tables/*/*/*.parquet"))

        def create_if_there_is_room(self, path, **options):
            if path.startswith(str(nights.store)) and all(part.exists() for part in parts):
                raise OSError(errno.ENOSPC, "No space left on device")
            return create(self, path, **options)

        monkeypatch.setattr(LocalFiles, "create", create_if_there_is_room)

    return fill


@pytest.mark.parametrize("way_out", ["prune", "refresh"])
def test_a_full_disk_is_a_failed_night_and_space_can_be_freed(nights, command, fill_disk, way_out):
    for count in (100, 101, 102):
        nights.run(count)
    fill_disk()
    with pytest.raises(OSError, match="No space"):
        nights.run(103)
    assert command("outcome")[0] == 1 and "nearsyn prune" in command("rollback")[2]
    if way_out == "prune":
        assert command("prune", "--keep", 2)[1] == "tables deleted: 3; releases kept: 2\n"
    nights.run(103, refresh__keep=2)
    assert nights.kept() == {102, 103} and command("outcome")[0] == 0


@pytest.mark.parametrize("mistake", ["text --set counts.windwo=2", "text --no-such-option", "", "text --config none"])
def test_a_night_that_fails_before_it_begins_has_an_outcome(nights, command, mistake):
    nights.run(100)
    assert [command("outcome")[0], command("refresh", *mistake.split())[0], command("outcome")[0]] == [0, 2, 2]


def test_the_outcome_of_a_read_only_store_or_a_damaged_record_is_no_success(nights, command):
    nights.run(100)
    (nights.store / "runs").chmod(0o555)
    assert command("outcome")[0] == 1
    (nights.store / "runs").chmod(0o755)
    nights.run(100)
    max(nights.store.glob("runs/*")).write_bytes(b"")
    assert command("outcome")[0] == 1


FOREIGN = [".scratch/thesis.txt", "store.json", "releases/202501.json", "tables/q1/0123456789abcdef/data.csv"]
FOREIGN += ["runs/monday.json", "lock/key.json", "notes.txt"]


@pytest.mark.parametrize("name", FOREIGN)
def test_a_folder_that_is_not_a_store_is_left_alone(nearsyn, nights, tmp_path, name):
    nights.run(100)
    text = save(tmp_path / "a.txt", "a b c")
    mine = save(tmp_path / "mine" / name, '{"format": "csv"}')
    before = sorted((tmp_path / "mine").rglob("*"))
    for arguments in [
        ["refresh", text, "--run-id", "night"],
        ["refresh", text, "--run-id", "night", "--set", "no.such=1"],
        ["count", text],
        ["ngrams", text, "--output", tmp_path / "ngrams"],
        ["publish"],
        ["rollback"],
        ["prune"],
    ]:
        assert nearsyn(*arguments, "--store", tmp_path / "mine")[0] == 2, arguments
    assert nearsyn("pull", "--store", nights.store, "--output", tmp_path / "mine")[0] == 2
    assert sorted((tmp_path / "mine").rglob("*")) == before and mine.read_text() == '{"format": "csv"}'


@pytest.mark.parametrize("name", ["lost+found/a", "store.json", "lock/000001.json"])
def test_a_new_volume_or_what_a_killed_first_job_left_becomes_a_store(nights, monkeypatch, name):
    monkeypatch.setattr("nearsyn_spark.store.lease.READ_PAUSE", 0)
    save(nights.store / name, "")
    assert nights.run(100).number == 1
