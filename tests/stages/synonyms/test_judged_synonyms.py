"""From documents to the export, on real Spark and with the trees that ship."""

import random
import shutil
from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pytest
from corpora import ngrams, rows_of, save, tabbed

import nearsyn_spark
from nearsyn_spark.stages.synonyms.classifier import Forest
from nearsyn_spark.stages.synonyms.rules import Rules, match_forms
from nearsyn_spark.stages.synonyms.spelling import compare_spellings
from nearsyn_spark.stages.synonyms.termlist import TermList

SETTINGS = {"refresh.stages": "similar", "similarity.longest_term": 4}
# Each writer keeps to one wording of a thing, but for the last two things, whose sides all of them contrast.
WORDINGS = [
    ["filesystem", "file system"],
    ["colour", "color"],
    ["renal failure", "kidney failure"],
    ["body mass index (BMI)", "BMI", "BMI", "body mass index"],
    ["magnetic resonance (MR)", "MR", "magnetic resonance"],
    ["stable", "unstable"],
    ["increase", "decrease"],
]


def make_documents(seed, count):
    nonsense = random.Random(0)
    words = ["".join(nonsense.choices("bdgklmnprstvaeiou", k=9)) for _ in range(900)]
    chance = random.Random(seed)
    documents = []
    for _ in range(count):
        thing = chance.randrange(60)
        topic = words[15 * thing : 15 * thing + 15]
        wordings = WORDINGS[thing] if thing < len(WORDINGS) else [topic[0]]
        wording = chance.choice(wordings)
        lines = []
        for _ in range(5):
            if wordings in WORDINGS[-2:]:
                wording = chance.choice([*wordings, " or ".join(wordings)])
            one, two, three = chance.sample(topic[1:], 3)
            before = chance.choice(["the", "a", chance.choice(topic[1:])])
            after = chance.choice(["was", "is", chance.choice(topic[1:])])
            lines.append(f"The {one} of {before} {wording} {after} {two} in a {three} with {chance.choice(words)}.\n")
        documents.append("".join(lines))
    return documents


@pytest.fixture(scope="module")
def folder(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("synonyms")
    for part in range(3):
        save(folder / "text" / f"{part}.txt", "\n".join(make_documents(part, 600)))
    nearsyn_spark.refresh(spark, folder / "text", folder / "store", settings=SETTINGS)
    return folder


@pytest.fixture(scope="module")
def release(folder):
    return nearsyn_spark.open(folder / "store")


def test_each_kind_is_found_with_its_direction_and_no_opposites_are(release):
    rows = {frozenset((row["word"], row["synonym"])): row for row in release.table("synonyms").to_pylist()}

    def ruling(*terms):
        return rows[frozenset(terms)]["kind"], rows[frozenset(terms)]["one_way"]

    assert ruling("filesystem", "file system") == ("compound", False)
    assert ruling("colour", "color") == ("spelling", False)
    assert ruling("bmi", "body mass index") == ("abbreviation", False)
    assert ruling("mr", "magnetic resonance") == ("abbreviation", True)
    assert release.why("mr", "magnetic resonance").ships and not release.why("increase", "decrease").ships
    chosen_between = release.why("renal failure", "kidney failure")
    assert chosen_between.evidence == ["ranks 1 and 1 among each other's nearest", "never listed together"]
    assert chosen_between.probability > 10 * release.why("increase", "decrease").probability
    assert not {frozenset(wordings) for wordings in WORDINGS[-2:]} & rows.keys()


def test_a_phrase_has_neighbours_and_does_not_hide_its_words(release):
    assert "kidney failure" in [neighbour.word for neighbour in release.neighbours("Renal failure", top=5)]
    counts = {row["term"]: row["count"] for row in release.table("search_terms").to_pylist()}
    assert counts["failure"] == counts["renal failure"] + counts["kidney failure"]
    assert not {"mass index", "body mass"} & counts.keys()


@pytest.mark.parametrize(
    ("terms", "reason"),
    [
        (("renal failure", "failure"), "a part of the other"),
        (("bmi", "colour"), "not among each other's nearest"),
        (("bmi", "body weight"), "too rare"),
        (("of the", "colour"), "function word"),
        (("increase", "decrease"), "unlikely"),
    ],
)
def test_why_says_what_kept_a_pair_from_the_table(release, terms, reason):
    assert reason in release.why(*terms).reason


@pytest.mark.slow
def test_the_verdicts_are_the_same_from_many_tasks_and_after_an_increment(pipeline, spark, folder, release, tmp_path):
    text = shutil.copytree(folder / "text", tmp_path / "text", ignore=shutil.ignore_patterns("2.txt"))
    nearsyn_spark.refresh(spark, text, tmp_path / "store", settings={"refresh.stages": "count"})
    shutil.copy(folder / "text" / "2.txt", text)
    options = {"store": tmp_path / "store", "counts__min_count": 5, "similarity__longest_term": 4}
    job = pipeline(text, worker_bytes=1 << 20, **options)
    assert rows_of(job, "term_pairs") == release.table("term_pairs").to_pylist() != []


@pytest.mark.slow
@pytest.mark.parametrize("order", [2, 5])
def test_ngrams_give_what_their_order_allows(pipeline, tmp_path, order):
    lines = "".join(make_documents(0, 1800)).replace("(", "( ").replace(")", " )").replace(".", " .").splitlines()
    counts = save(tmp_path / "counts.txt", tabbed(ngrams([line.split() for line in lines], order)))
    rows = rows_of(pipeline(counts, similarity__longest_term=4), "synonyms")
    probabilities = {frozenset((row["word"], row["synonym"])): row["probability"] for row in rows}
    assert frozenset(("colour", "color")) in probabilities
    assert (frozenset(("mr", "magnetic resonance")) in probabilities) == (order == 5)
    assert order == 5 or all(row["probability"] <= 0.5 for row in rows if row["kind"] == "synonym")


def test_a_forest_adds_the_leaves_that_its_tests_lead_to():
    chance = np.random.default_rng(0)
    features = dict(zip("abc", chance.random((3, 2500), np.float32), strict=True))
    trees = chance.integers(0, 3, (4, 7)), chance.random((4, 7), np.float32), chance.normal(size=(4, 8))
    expected = np.zeros(2500)
    for pair in range(len(expected)):
        for tested, thresholds, leaves in zip(*trees, strict=True):
            node = 0
            for _ in range(3):
                node = 2 * node + (2 if features["abc"[tested[node]]][pair] > thresholds[node] else 1)
            expected[pair] += leaves[node - 7]
    assert np.allclose(Forest(list("abc"), *(part.tolist() for part in trees)).log_odds(features), expected)


def test_each_form_takes_its_best_partner_in_a_family():
    car, cars, auto, autos, vehicle = range(5)
    pairs = [(car, auto, 0, 3), (car, autos, 0, 2), (cars, autos, 0, 1), (cars, auto, 0, 0), (car, vehicle, 1, 0)]
    assert match_forms(*np.array(pairs).T).tolist() == [True, False, True, False, True]


@pytest.mark.parametrize(
    ("terms", "is_vetoed"),
    [(["six month", "twelve month"], True), (["six month", "12 month"], True), (["six month", "6 month"], False)],
)
def test_terms_with_different_numbers_never_ship(terms, is_vetoed):
    one_pair = np.zeros(1, int)
    evidence = SimpleNamespace(
        terms=TermList(pa.table({"term": terms, "lemma": terms, "count": [9, 9], "cohesion": [1.0, 1.0]})),
        pairs=SimpleNamespace(first=one_pair, second=one_pair + 1, core=one_pair, abbreviation=one_pair - 1),
        abbreviations=pa.table({"share": [1.0]}),
        meetings=None,
        language="en",
    )
    spelling = compare_spellings(evidence.terms, one_pair, one_pair + 1, "en")
    assert Rules(evidence, spelling, one_pair).find_veto(0) == ("their numbers differ" if is_vetoed else "")
