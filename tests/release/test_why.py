"""Directions, phrases and signs, as the export, `why`, `expand`, the gate and `diff` each see them."""

import json
import random

import handmade
import pytest
from corpora import save

import nearsyn_spark
from nearsyn_spark.errors import UsageError
from nearsyn_spark.language.synonym_lists import read_rules
from nearsyn_spark.release import changes
from nearsyn_spark.release.expansion import Group
from nearsyn_spark.release.query_syntax import solr_query
from nearsyn_spark.store import curation
from nearsyn_spark.store.curation import Answer, Curation
from nearsyn_spark.store.files import LocalFiles

ONE_WAY = {"probability": 0.9, "one_way": True, "kind": "misspelling"}
PAIRS = {
    ("recieve", "receive"): ONE_WAY,
    ("renal failure", "kidney failure"): 0.9,
    ("renal", "kidney"): 0.8,
    ("mri", "magnetic resonance imaging"): 0.9,
    ("file-system", "filesystem"): 0.9,
    ("file system", "filesystem"): 0.8,
    ("qol", "quality of life"): 0.9,
    ("retinol", "vitamin a"): 0.9,
    ("c++", "cpp"): 0.9,
    ("f#", "fsharp"): 0.9,
    ("hot", "warm"): 0.2,
    ("fares", "tickets"): 0.9,
    ("big", "large"): 0.9,
    ("ann@example.com", "ann"): 0.9,
}
LISTS = Curation(allow=[["tv", "television"]], block=[["fare", "ticket"]], answers=[Answer("large", "big", False)])


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    store = tmp_path_factory.mktemp("why") / "store"
    handmade.publish(store, synonyms=PAIRS, counts={"c": 500, "c++": 500}, language="en")
    curation.save(LocalFiles(), str(store), LISTS)
    return store


@pytest.fixture
def export(nearsyn, store, tmp_path):
    def run(*options, format="solr", store=store, code=0):
        actual, _, run.errors = nearsyn("export", format, "--output", tmp_path / "out", "--store", store, *options)
        assert actual == code, run.errors
        text = (tmp_path / "out").read_text() if code == 0 else ""
        return {pair for rule in read_rules(text, "out") for pair in rule.pairs if pair[0] != pair[1]}

    return run


@pytest.mark.parametrize("format", ["solr", "opensearch", "elasticsearch", "elasticsearch-api"])
def test_a_one_way_pair_has_one_rule(export, format):
    exported = export(format=format)
    assert ("recieve", "receive") in exported and ("receive", "recieve") not in exported


@pytest.mark.parametrize(
    ("word", "other", "ships", "rule", "reason"),
    [
        ("Renal  Failure", "kidney-failure", True, "threshold", "0.9, reaches export.threshold"),
        ("hot", "warm", False, "threshold", "0.2, is under"),
        ("receive", "recieve", False, "direction", "only recieve => receive"),
        ("tv", "television", True, "allow list", "'tv, television'"),
        ("television", "tv", False, "direction", "only tv => television"),
        ("tickets", "fares", False, "block list", "'fare, ticket', which covers this form"),
        ("big", "large", False, "answer", "answered no"),
        ("ann", "ann@example.com", False, "sensitive", "e-mail addresses"),
        ("qol", "quality of life", False, "analyser", "export.inner_stop_words=true"),
        ("retinol", "vitamin a", False, "analyser", "would delete"),
        ("cpp", "C++", False, "analyser", "reads 'c++' as 'c'"),
        ("hot", "unheard", False, "judge", ""),
    ],
)
def test_why_names_the_rule_that_decided(store, word, other, ships, rule, reason):
    verdict = nearsyn_spark.open(store).why(word, other)
    assert (verdict.ships, verdict.rule) == (ships, rule) and reason in verdict.reason and verdict.reason


def test_why_from_the_shell(nearsyn, store):
    lines = nearsyn("why", "receive", "recieve", "--store", store)[1].splitlines()
    assert "does not ship" in lines[0] and lines[1].split()[:4] == ["recieve", "=>", "receive", "ships"]
    verdict = json.loads(nearsyn("why", "recieve", "receive", "--store", store, "--json")[1])
    assert (verdict["probability"], verdict["kind"], verdict["reverse_ships"]) == (0.9, "misspelling", False)
    assert verdict["evidence"]
    for terms in [("hot", "HOT"), (" ", "hot")]:
        with pytest.raises(UsageError):
            nearsyn_spark.open(store).why(*terms)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(5))
def test_why_agrees_with_the_file_whatever_the_lists(export, tmp_path, seed):
    chance = random.Random(seed)
    terms = ["car", "cars", "auto", "autos", "motor car", "van", "vans", "the", "c++", "c"]

    def pairs(count):
        return [chance.sample(terms, 2) for _ in range(count)]

    synonyms = {tuple(pair): {"probability": chance.random(), "one_way": chance.random() < 0.3} for pair in pairs(25)}
    handmade.publish(tmp_path / "store", synonyms=synonyms, language="en")
    answers = [Answer(*pair, chance.random() < 0.5, chance.random() < 0.3) for pair in pairs(2)]
    curation.save(LocalFiles(), str(tmp_path / "store"), Curation(pairs(2), pairs(1), answers=answers))
    why = nearsyn_spark.open(tmp_path / "store").why
    explained = {(word, other) for word in terms for other in terms if word != other and why(word, other).ships}
    assert explained == export(store=tmp_path / "store") != set()


def test_stop_words_inside_a_term_ship_only_where_the_filters_order_is_known(export, store, tmp_path):
    assert ("qol", "quality of life") not in export() and "export.inner_stop_words=true" in export.errors
    assert b"qol" not in (tmp_path / "out.review.csv").read_bytes()
    answers = save(tmp_path / "a.csv", "word,synonym,ok\nqol,quality of life,yes\n")
    assert ("qol", "quality of life") not in export("--allow", answers)
    exported = export("--set", "export.inner_stop_words=true")
    assert ("qol", "quality of life") in exported and ("retinol", "vitamin a") not in exported
    assert nearsyn_spark.open(store).expand("qol")[0].alternatives == {"quality of life": 0.9}


def test_a_term_that_would_fire_on_another_word_waits_for_a_yes(export, tmp_path):
    exported = export()
    assert ("f#", "fsharp") in exported and not {("c++", "cpp"), ("cpp", "c++")} & exported
    assert "reads 'c++' as 'c'" in (tmp_path / "out.review.csv").read_text()
    assert ("c++", "cpp") in export("--allow", save(tmp_path / "allow.txt", "c++, cpp\n"))
    assert "The rule for 'c++' would fire on 'c'" in export.errors


@pytest.mark.parametrize("format", ["opensearch", "elasticsearch", "elasticsearch-api"])
def test_weights_are_refused_where_the_engine_has_none(export, tmp_path, format):
    export("--set", "export.weights=true", format=format, code=2)
    handmade.publish(tmp_path / "store", synonyms=PAIRS, settings={"export.weights": True})
    export(format=format, store=tmp_path / "store", code=2)
    assert "has no weights" in export.errors and not (tmp_path / "out").exists()


def test_expand_takes_the_longest_term_with_hyphens_or_spaces_and_keeps_directions(store):
    expand = nearsyn_spark.open(store).expand

    def alternatives(query):
        return {group.term: group.alternatives for group in expand(query) if group.alternatives}

    assert alternatives("acute Renal-failure") == {"renal failure": {"kidney failure": 0.9}}
    assert alternatives("renal artery") == {"renal": {"kidney": 0.8}}
    assert alternatives("a file system") == {"file system": {"filesystem": 0.9}}
    assert alternatives("file-system filesystem") == {
        "file-system": {"filesystem": 0.9},
        "filesystem": {"file-system": 0.9},
    }
    assert alternatives("quality of life?") == {"quality of life": {"qol": 0.9}}
    assert alternatives("recieve receive") == {"recieve": {"receive": 0.9}}
    assert alternatives("f# f") == {"f#": {"fsharp": 0.9}}


def test_a_phrase_weighs_no_more_than_its_words_did(store):
    groups = nearsyn_spark.open(store).expand("magnetic resonance imaging today")
    assert sum(group.weight * len(group.term.split()) for group in groups) == pytest.approx(4)
    query = solr_query([Group("mri", 1.0, {"magnetic resonance imaging": 0.9})])
    assert query == '("mri" OR "magnetic resonance imaging"^0.3000)^1.0000'


def test_diff_and_the_gate_see_directions(nearsyn, tmp_path):
    handmade.publish(tmp_path, synonyms={("repo", "repository"): ONE_WAY, ("doc", "document"): 0.9})
    handmade.publish(tmp_path, synonyms={("repo", "repository"): 0.9, ("doc", "document"): ONE_WAY})
    assert json.loads(nearsyn("diff", "--store", tmp_path, "--json")[1])["synonyms"] == {
        "added": ["repo, repository", "doc => document"],
        "removed": ["repo => repository", "doc, document"],
    }
    assert changes.count_lost_synonyms(*(nearsyn_spark.open(tmp_path, number).tables for number in (1, 2))) == 1


def test_evaluate_scores_the_export_against_a_list(nearsyn, tmp_path):
    pairs = {("renal", "kidney"): 0.9, ("cars", "autos"): 0.9, ("sofa", "van"): 0.9, ("big", "large"): 0.9}
    counts = dict.fromkeys(["renal", "kidney", "failure", "car", "auto", "sofa", "couch", "van"], 10)
    handmade.publish(tmp_path / "store", synonyms=pairs, neighbours={"car": ["auto"]}, counts=counts, language="en")

    def score(text, *options):
        return nearsyn("evaluate", "--store", tmp_path / "store", "--judgments", save(tmp_path / "l", text), *options)[
            1
        ]

    sets = "Renal Failure, kidney-failure\ncar, auto\nsofa, couch\nvan, lorry\ncar, cars\n"
    assert json.loads(score(sets, "--json"))["export"] == {
        "sets": 3,
        "found": 2,
        "pairs": 4,
        "judged": 2,
        "agreed": 1,
        "missed": ["sofa, couch"],
        "disputed": ["sofa, van"],
    }
    assert "0.667" in score(sets)
    for verdicts in ("car,auto,yes\nlarge,big,no\n", "ok;synonym;word\ny;auto;car\nn;big;large\n"):
        assert json.loads(score(verdicts, "--json"))["export"]["disputed"] == ["big, large"]
