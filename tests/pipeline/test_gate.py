"""The quality gate, on releases that are made by hand, and once through real refreshes."""

import shutil

import handmade
import pyarrow.parquet as pq
import pytest
from corpora import save
from msgspec.structs import replace

from nearsyn_spark.pipeline import gate
from nearsyn_spark.release import changes
from nearsyn_spark.release.export.exports import Exports
from nearsyn_spark.settings import Settings
from nearsyn_spark.stages.query import ReleaseTables
from nearsyn_spark.store.files import LocalFiles
from nearsyn_spark.store.releases import Releases

ZEROS = "still zeros: allocated, but not yet written"


@pytest.fixture
def night(tmp_path):
    """Offers new tables to the gate, keeps them as a refresh would, and gives the reasons for refusing them."""
    store = tmp_path / "store"

    def offer(settings=None, **contents):
        built = handmade.build(store, settings=settings or {}, **contents)
        chosen = Settings().updated(settings or {})
        exports = Exports(chosen, lambda path: (LocalFiles(), path))
        reasons = gate.refusals(Releases(LocalFiles(), str(store)), built, chosen.gate, exports)
        handmade.append(store, replace(built, refusals=reasons))
        return "; ".join(reasons)

    return offer


def pairs(prefix, count):
    return {(f"{prefix}{number}", f"{prefix}{number}x"): 0.9 for number in range(count)}


def test_a_fifth_lost_every_night_adds_up(night):
    assert not night(tokens=10_000)
    assert not night(tokens=8000)
    assert "tokens fell from 10,000 to 6,400 since release 1" in night(tokens=6400)
    assert not night(tokens=9000)


def test_a_shrink_that_was_published_is_the_new_baseline(night, nearsyn, tmp_path):
    assert [bool(night(tokens=tokens)) for tokens in (10_000, 8000, 6400)] == [False, False, True]
    assert nearsyn("publish", "--store", tmp_path / "store")[0] == 0
    assert not night(tokens=5000)
    assert "from 6,400 to 4,000 since release 4" in night(tokens=4000)


@pytest.mark.parametrize("lenient", [{"gate.enabled": False}, {"gate.max_shrink": 0.9}])
def test_a_shrink_that_was_let_through_once_is_not_refused_ever_after(night, lenient):
    assert not night(tokens=10_000)
    assert not night(lenient, tokens=3000)
    assert not night(tokens=3000)


def test_a_withdrawn_release_is_no_baseline(night, nearsyn, tmp_path):
    assert not night(tokens=10_000)
    assert not night(tokens=20_000)
    assert nearsyn("rollback", "--store", tmp_path / "store")[0] == 0
    assert not night(tokens=10_100)


def test_small_losses_of_accuracy_add_up(night):
    reasons = [night(sets={("big", "large"): accuracy}) for accuracy in (0.9, 0.86, 0.82)]
    assert reasons[:2] == ["", ""]
    assert "from 90.0% to 82.0% since release 1" in reasons[2]


def test_whole_tables_may_not_go(night):
    assert not night(neighbours={"big": ["large"]}, synonyms={})
    assert "lacks tables that release 1 has (thesaurus, synonyms)" in night(words=["big"])


def test_the_users_sets_may_not_give_way_to_induced_ones(night):
    sets = {("big", "large"): 0.9}
    assert not night(sets=sets, induced=True)
    assert not night(sets=sets)
    assert "check --synsets" in night(sets=sets, induced=True)


def test_induced_sets_may_not_dwindle(night):
    assert not night(sets=dict.fromkeys(pairs("a", 40), 0.9), induced=True)
    assert "induced sets fell from 40 to 2" in night(sets=dict.fromkeys(pairs("a", 2), 0.9), induced=True)


def test_files_of_zeros_are_refused_until_they_go_or_are_accepted(night, nearsyn, tmp_path):
    assert "still zeros, as if not yet written: 1, such as /b" in night(inputs={"/a": "", "/b": ZEROS})
    assert not night(inputs={"/a": "", "/b": "", "/picture": "not text"})
    assert night(inputs={"/a": "", "/swap": ZEROS})
    assert nearsyn("publish", "--store", tmp_path / "store")[0] == 0
    assert not night(inputs={"/a": "", "/swap": ZEROS})
    assert "such as /a" in night(inputs={"/a": ZEROS, "/swap": ZEROS})


@pytest.mark.parametrize("count", [8, 100])
def test_synonyms_may_not_all_be_replaced(night, count):
    assert not night(synonyms=pairs("old", count))
    assert f"{count} of the {count} synonyms are gone" in night(synonyms=pairs("new", count))
    assert not night(synonyms=pairs("old", count // 2) | pairs("new", count))


@pytest.mark.parametrize(
    ("format", "live"), [("solr", "a => a, b\n"), ("elasticsearch-api", '{"a": "%s"}' % ("b" * 40))]
)
def test_a_first_release_may_not_empty_a_live_export(night, tmp_path, format, live):
    settings = {"export.files": [f"{format}={tmp_path / 'live'}"]}
    save(tmp_path / "live", live)
    assert "would be empty" in night(settings, synonyms={("big", "large"): 0.2})
    assert not night(settings, synonyms={("big", "large"): 0.9})
    assert (tmp_path / "live").read_text() == live


@pytest.mark.slow
def test_an_unset_variable_for_the_sets_is_refused_and_saves_no_list(nearsyn, built, tmp_path):
    store = shutil.copytree(built / "store", tmp_path / "store")
    block = save(tmp_path / "block.txt", "tea\n")
    code, _, errors = nearsyn(
        "refresh", built / "text", "--store", store, "--synsets", "", "--set", f"export.block={block}"
    )
    assert code == 4
    assert "check --synsets" in errors
    assert not list(store.glob("curation/*.json"))


def test_a_damaged_earlier_table_costs_only_its_own_comparisons(night, tmp_path):
    assert not night(tokens=10_000, neighbours={"big": ["large"]})
    [part] = (tmp_path / "store/tables/thesaurus").glob("*/*.parquet")
    part.write_bytes(b"")
    assert night(tokens=5000, neighbours={"big": ["huge"]}).startswith("tokens fell")
    assert not night(tokens=10_000, neighbours={"big": ["huge"]})


def test_the_gate_reads_only_the_frequent_words_lists(tmp_path, monkeypatch):
    words = [f"w{number:05}" for number in range(30_000)]
    lists = {word: [f"{word}{letter}" for letter in "abc"] for word in words}
    changed = lists | {word: ["x", "y", lists[word][0]] for word in words[:1000]}
    store = str(tmp_path)
    old, new = (
        ReleaseTables.of(LocalFiles(), store, handmade.build(store, words=words, neighbours=neighbours))
        for neighbours in (lists, changed)
    )

    groups_read = []
    read_row_group = pq.ParquetFile.read_row_group

    def counting(parquet, number, *arguments, **options):
        groups_read.append(number)
        return read_row_group(parquet, number, *arguments, **options)

    monkeypatch.setattr(pq.ParquetFile, "read_row_group", counting)
    monkeypatch.delattr(ReleaseTables, "batches")
    [reason] = gate.Gate(new, [old], Settings().gate).refusals()
    assert "lost 67% of their neighbours" in reason
    assert groups_read == [0, 0]
    assert changes.measure_sizes(new, 0)["words with neighbours"] == len(words)


@pytest.mark.slow
def test_a_file_of_zeros_holds_a_release_back_only_while_it_is_there(spark, nearsyn, tmp_path):
    refresh = "refresh", tmp_path / "text", "--store", tmp_path / "store", "--set", "refresh.stages=count"
    save(tmp_path / "text/a.txt", "a b c\n" * 10)
    unfinished = save(tmp_path / "text/b.txt", bytes(5000))
    code, _, errors = nearsyn(*refresh)
    assert code == 4
    assert f"still zeros, as if not yet written: 1, such as {unfinished}" in errors
    unfinished.unlink()
    assert nearsyn(*refresh)[0] == 0
