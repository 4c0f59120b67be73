"""Personal data and secrets reach neither MyThes nor the report, which are made to be handed on."""

import base64
import itertools
import json
import re
import zlib

import handmade
import pytest
from corpora import as_text, save
from msgspec.structs import replace

import nearsyn_spark
from nearsyn_spark.release.export.examples import find_examples, find_frequent
from nearsyn_spark.store import curation
from nearsyn_spark.store.files import LocalFiles

SECRETS = ["5500-0052-7413-9604", "378282246310005", "219-09-9871", "212.736.5018", "AKIAZQWTRNVBXKPLMHGD"]
ADDRESSES = [
    "<Ann_Lee@example.com>,",
    "mailto:zoe.quist@example.org",
    "https://bo:s3cr3t@example.org/?token=opensesame",
]


@pytest.fixture
def report(nearsyn, tmp_path):
    """Gives all the strings of a store's report, as JSON."""

    def make(store, *options):
        assert nearsyn("report", "--store", store, "--output", tmp_path / "report.html", *options)[0] == 0
        page = (tmp_path / "report.html").read_text()
        packed = base64.b64decode(re.search(r'id="data"[^>]*>([^<]*)', page)[1])
        return zlib.decompress(packed).partition(b"\n")[0].decode()

    return make


def test_changes_settings_paths_and_refusals_are_screened(report, tmp_path):
    store = tmp_path / "ann@example.com"
    handmade.publish(store, neighbours={"call": ["ring"]}, synonyms={})
    built = handmade.build(
        store,
        words=[*map(str.lower, SECRETS), "hunter2", "1984"],
        neighbours={"call": ["219-09-9871", "phone"], "ring": ["call"], "phone": ["call"]},
        synonyms={("call", "212.736.5018"): 0.9},
        inputs={"/home/ann/mail/2020/219-09-9871.txt": "", "/home/ann/mail/2020/notes.txt": ""},
        settings={"phrases.file": "s3://key:s3cr3t@bucket/ann/phrases.txt", "terms.reference": ["/home/ann/general"]},
    )
    reasons = ["corpus files are still zeros: 1, such as /home/ann/mail/378282246310005.txt"]
    refused = handmade.append(store, replace(built, corpus=["/home/ann/mail"], refusals=reasons))
    curation.save(LocalFiles(), str(store), curation.Curation(block=[["hunter2"]]))

    private = [*map(str.lower, SECRETS), "hunter2", "s3cr3t", "ann/", "ann@"]
    shown = report(store, "--release", refused.number)
    assert [text for text in private if text in shown] == []
    assert all(text in shown for text in ['"1984"', '"2020/notes.txt"', "phrases.txt", "still zeros"])
    everything = report(store, "--release", refused.number, "--sensitive")
    assert all(text in everything for text in private)


@pytest.mark.slow
def test_what_running_text_holds_is_counted_but_not_handed_on(spark, nearsyn, report, tmp_path):
    rows = [["we", "saw", "a", "strong", secret, "today", "."] for secret in SECRETS + ADDRESSES] * 60
    rows += [["we", "saw", "a", "powerful", word, "today", "."] for word in ("1984", "engine")] * 150
    text = save(tmp_path / "a.txt", as_text(rows))
    release = nearsyn_spark.refresh(spark, text, tmp_path / "store", settings={"refresh.stages": "similar"})
    assert {secret.lower() for secret in SECRETS} < set(release.tables.words)

    assert nearsyn("export", "mythes", "--store", tmp_path / "store", "--output", tmp_path / "th.dat")[0] == 0
    shown = report(tmp_path / "store")
    handed_on = shown + (tmp_path / "th.dat").read_text() + (tmp_path / "th.idx").read_text()
    assert [secret for secret in SECRETS if secret.lower() in handed_on] == []
    assert [part for part in ("ann_lee", "zoe", "quist", "s3cr3t", "opensesame") if part in handed_on] == []
    assert "1984" in json.loads(shown)["words"]

    examples = find_examples(release.tables, ["strong", "powerful engine", "unheard"], blocked={"saw"})
    assert examples == {"strong": examples["strong"], "powerful engine": "we … a powerful engine today ."}
    assert re.fullmatch(r"we … a strong \W*…\W* today \.", examples["strong"])
    assert find_frequent(release.tables, ["powerful-engine", "strong engine", "engine"], 10) == {
        "powerful-engine",
        "engine",
    }


def test_features_are_screened_word_by_word_and_side_by_side(report, folder, monkeypatch):
    names = itertools.cycle(["_ [219-09-9871]", "_ 212 736 5018", "… ann@example.com …", "in 1984 _"])
    monkeypatch.setattr("nearsyn_spark.stages.choice.features.describe", lambda *_: next(names))
    sets = json.loads(report(folder / "store"))["choice"]["sets"]
    assert {name for shown in sets for member in shown["features"] for name, _ in member["for"]} == {"in 1984 _"}


def test_mythes_screens_a_thesaurus_that_was_not_reranked(nearsyn, tmp_path):
    private = [*map(str.lower, SECRETS), "ann_lee@example.com", "https://example.com/reset/ann"]
    handmade.publish(tmp_path / "store", neighbours={"call": [*private, "ring"]} | {word: ["call"] for word in private})
    code, _, errors = nearsyn("export", "mythes", "--store", tmp_path / "store", "--output", tmp_path / "th.dat")
    assert code == 0
    assert (tmp_path / "th.dat").read_text() == "UTF-8\ncall|1\n-|ring\n"
    assert "phone, card and identity numbers: 4, e-mail addresses: 1" in errors
