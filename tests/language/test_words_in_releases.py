"""What the tokeniser means for a release: its addresses, and the look-up of words that other rules cut."""

import random

import pytest
from corpora import as_text, save

import nearsyn_spark
from nearsyn_spark.corpus.shards import tokeniser_of
from nearsyn_spark.settings.sections import CorpusSettings
from nearsyn_spark.stages.choice.context import REACH, GapReader
from nearsyn_spark.stages.query import ReleaseTables

ADDRESSES = ["ann_lee@example.org", "jo.bloggs@example.org", "https://example.org/help?id=7"]


@pytest.fixture(scope="module")
def release(spark, tmp_path_factory):
    chance = random.Random(0)
    frames = ["Write to _ for help.", "Then ask _ about it.", "Dr. Ames likes _ in Fig. 2 today."]
    fillers = [*ADDRESSES, "support", "C++", "node.js", ".NET", "Işık"]
    rows = [[chance.choice(frames).replace("_", chance.choice(fillers))] for _ in range(600)]
    text = save(tmp_path_factory.mktemp("addresses") / "a.txt", as_text(rows))
    return nearsyn_spark.refresh(spark, text, text.parent / "store", settings={"refresh.stages": "similar"})


def test_an_address_is_counted_whole_and_is_never_in_the_thesaurus(release):
    thesaurus = release.table("thesaurus")
    listed = {*thesaurus["word"].to_pylist(), *thesaurus["neighbour"].to_pylist()}
    assert set(ADDRESSES) <= set(release.tables.words)
    assert not {"ann_lee", "bloggs", "example", "org"} & set(release.tables.words)
    assert not listed & set(ADDRESSES)
    assert {neighbour.word for neighbour in release.neighbours("C++", 4)} == {"support", "node.js", ".net", "ışık"}


def test_a_gap_sees_the_words_that_were_counted(release):
    tables = release.tables
    [context] = GapReader(tables.tokeniser, tables.ids).contexts(["Dr. Ames likes ___ in Fig. 2 today."])
    around_gap = [tables.words[id] for id in context[REACH - 3 : REACH + 4]]
    assert around_gap == ["dr.", "ames", "likes", "in", "fig.", "2", "today"]


def test_words_that_the_first_version_spelled_are_still_found(release):
    tables = ReleaseTables.open(release.tables.store)
    old_words = {"İstanbul": "i̇stanbul", "Işık": "işık", "ﬁsh": "ﬁsh", "Node.js": "node . js", "中国": "中 国"}
    tables.words = [*old_words.values(), "a lot"]
    assert {typed: tables.spell(typed) for typed in old_words} == old_words
    assert tables.spell("alot") == "alot"


def test_only_turkish_and_azerbaijani_change_the_tokeniser():
    spellings = [tokeniser_of(CorpusSettings(language=code)).word("Irmak") for code in ("tr", "az", "auto", "de")]
    assert spellings == ["ırmak", "ırmak", "irmak", "irmak"]
