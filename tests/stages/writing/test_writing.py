"""`suggest` and `check` on a store that Spark has built, with a small WordNet."""

import json
import random
import re
from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from corpora import ngrams, rows_of, save, tabbed

import nearsyn_spark
from nearsyn_spark.errors import InputError, UsageError
from nearsyn_spark.stages.writing import build
from nearsyn_spark.stages.writing.links import Relation

pytestmark = pytest.mark.slow

ADJECTIVES = {
    "snowfall": ["heavy"],
    "tea": ["strong"],
    "argument": ["strong", "weak", "intense"],
    "engine": ["strong", "heavy", "powerful", "weak"],
    "army": ["strong", "heavy", "powerful", "intense", "weak"],
    "cat": ["hungry", "thirsty"],
    "quantity": ["large", "enormous"],
    "city": ["large", "big", "enormous"],
    "river": ["large", "big", "enormous"],
}
OBJECTS = {"make": ["error", "decision", "film"], "do": ["job", "film"]}
FORMS = {"make": ["they made", "we make", "he has made"], "do": ["they did", "we do", "he has done"]}
WORDNET = {
    "data.adj": [
        "00000001 00 a 02 big 0 large 0 001 & 00000002 s 0000 | of size",
        "00000002 00 s 01 enormous 0 001 & 00000001 a 0000 | very big",
        "00000003 00 a 02 strong 0 heavy 0 001 ! 00000004 a 0101 | forceful",
        "00000004 00 a 01 weak 0 001 ! 00000003 a 0101 | not forceful",
        "00000005 00 s 02 big 0 hungry 0 000 | a rare sense",
        "00000006 00 s 02 hungry 0 thirsty 0 000 | wanting",
        "00000007 00 s 02 powerful 0 strong 0 000 | mighty",
    ],
    "index.adj": ["  1 The licence", "big a 2 1 & 2 1 00000001 00000005"],
    "data.verb": ["00000001 00 v 02 make 0 do 0 000 | perform"],
}


def write_sentences(repeats):
    chance = random.Random(0)
    sentences = []
    for _ in range(repeats):
        for noun, adjectives in ADJECTIVES.items():
            sentences.append(f"it is the {chance.choice(adjectives)} {noun} of the year .")
        sentences.append(f"so it is so {chance.choice(ADJECTIVES['army'])} .")
        sentences += ["so it depends on the year .", "so these ideas are in this year ."]
        for verb, nouns in OBJECTS.items():
            sentences += [f"{chance.choice(FORMS[verb])} the {noun} of the year ." for noun in nouns]
    return sentences


SENTENCES = write_sentences(1000)
STAGES = {"refresh.stages": ["count", "associate", "similar", "writing"]}


@pytest.fixture(scope="module")
def store(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("writing")
    for name, lines in WORDNET.items():
        save(folder / "wordnet" / name, "\n".join(lines))
    text = save(folder / "a.txt", "\n".join(SENTENCES))
    nearsyn_spark.refresh(spark, text, folder / "store", folder / "wordnet", {"corpus.language": "en", **STAGES})
    return folder / "store"


@pytest.fixture(scope="module")
def release(store):
    return nearsyn_spark.open(store)


def suggest(release, marked):
    text = marked.replace("[", "").replace("]", "")
    return [suggestion.word for suggestion in release.suggest(text, marked.index("["), marked.index("]") - 1)]


def changes(release, text, **options):
    return [(finding.original, finding.replacement) for finding in release.check(text, **options)]


def name_collocations(words, rows):
    return {(words[row["first_id"]], words[row["second_id"]], row["relation"]): row["count"] for row in rows}


def count_collocations_plainly(sentences):
    counts = Counter()
    for words in map(str.split, sentences):
        if words[0] == "it":
            counts[words[3], words[4], Relation.ADJECTIVE_NOUN] += 1
        elif words[0] != "so":
            counts["make" if words[-7].startswith("ma") else "do", words[-5], Relation.VERB_DETERMINER_NOUN] += 1
    return counts


def test_collocations_are_counted_exactly(release):
    words = release.table("word_forms")["word"].to_pylist()
    assert name_collocations(words, release.table("collocations").to_pylist()) == count_collocations_plainly(SENTENCES)


def test_ngrams_give_the_same_collocations_and_a_limit_keeps_the_most_frequent(pipeline, tmp_path, monkeypatch):
    # The first word of an n-gram is tagged without the word before it, which `make` and `heavy` need.
    sentences = [sentence for sentence in write_sentences(30) if not re.search("make|heavy", sentence)]
    expected = count_collocations_plainly(sentences)
    monkeypatch.setattr(build, "MOST_PAIRS", len(expected) - 1)
    monkeypatch.setattr(build, "FEW_ROWS", 10)
    job = pipeline(save(tmp_path / "5gm-0000", tabbed(ngrams(map(str.split, sentences), 5))), corpus__language="en")
    words = [row["word"] for row in rows_of(job, "word_forms")]
    assert name_collocations(words, rows_of(job, "links")) == expected
    kept = name_collocations(words, rows_of(job, "collocations"))
    assert 0 < len(kept) < len(expected)
    assert kept == {pair: count for pair, count in expected.items() if count >= min(kept.values())}


def test_suggestions_have_the_written_form_case_and_article(release):
    assert suggest(release, "They [did] the film")[0] == "made"
    assert suggest(release, "We haven't [made] the film")[0] == "done"
    assert suggest(release, "We are [making] the film")[0] == "doing"
    assert set(suggest(release, "[BIG] CITY")[:2]) == {"LARGE", "ENORMOUS"}
    assert (0, "An enormous") in [(one.start, one.replacement) for one in release.suggest("A big city", 2, 5)]


def test_the_context_and_the_commonest_sense_rank_the_suggestions(release):
    def score(noun, word):
        return {one.word: one.score for one in release.suggest(f"the intense {noun}", 4, 11)}[word]

    assert score("snowfall", "heavy") > score("snowfall", "strong")
    assert score("tea", "heavy") < score("tea", "strong")
    ranked = suggest(release, "the [big] one")
    assert ranked.index("large") < ranked.index("hungry")


def test_no_opposite_and_no_word_that_stands_there_already_is_suggested(release):
    assert "weak" in [neighbour.word for neighbour in release.neighbours("strong")]
    assert "weak" not in suggest(release, "the [strong] army")
    assert "hungry" in suggest(release, "the [thirsty] cat")
    assert "hungry" not in suggest(release, "the [thirsty] and hungry cat")


def test_a_word_that_is_unknown_gets_nothing_and_a_span_that_is_no_word_is_refused(release):
    assert suggest(release, "the [zork] army") == []
    for start, end in (-1, 3), (3, 3), (3, 4), (4, 99):
        with pytest.raises(UsageError, match="not a word of the text"):
            release.suggest("the big city", start, end)


def test_suggestions_from_the_shell_a_file_a_dataframe_and_parquet_agree(spark, nearsyn, release, store, tmp_path):
    sentences = ["Yes, the [[big]] city", "no mark", "[[two]] [[marks]]", "they [[did]] the film", "a [[zork]]"]
    expected = [
        suggest(release, "Yes, the [big] city")[:2],
        None,
        None,
        suggest(release, "they [did] the film")[:2],
        [],
    ]
    asked = "--store", store, "--top", 2
    assert [line.split()[0] for line in nearsyn("suggest", sentences[0], *asked)[1].splitlines()] == expected[0]
    assert nearsyn("suggest", sentences[1], *asked)[0] == 2

    path = save(tmp_path / "rows.tsv", "\n".join(["sentence", *sentences]))
    _, output, message = nearsyn("suggest", "--input", path, "--json", *asked)
    assert [row["suggestions"] for row in json.loads(output)] == expected
    assert "2 of 5 rows have no answer" in message

    frame = spark.createDataFrame([(sentence,) for sentence in [*sentences, None]], "sentence string")
    assert [row.suggestions for row in nearsyn_spark.suggest(frame, store, top=2).collect()] == [*expected, None]
    with pytest.raises(InputError, match="`sentence` of strings"):
        nearsyn_spark.suggest(frame.selectExpr("1 as sentence"), store)

    pq.write_table(pa.table({"sentence": sentences}), tmp_path / "in.parquet")
    assert nearsyn("suggest", "--input", tmp_path / "in.parquet", "--output", tmp_path / "out", *asked)[0] == 0
    assert pq.read_table(tmp_path / "out")["suggestions"].to_pylist() == expected


def test_check_mends_miscollocations_and_says_why(release):
    text = "They did the error of the year.\nIt is the powerful tea of the year."
    error, tea = release.check(text, examples=True)
    assert (error.original, error.replacement, error.line, error.column) == ("did", "made", 1, 6)
    assert (tea.suggestion, tea.partner, tea.count, tea.suggestion_count) == ("strong", "tea", 0, 1000)
    assert tea.explanation == 'the corpus has "strong tea" 1,000 times, and "powerful tea" never'
    assert "strong tea" in tea.example
    assert "made the error" in error.example
    assert changes(release, "He hasn't done the error of the year.") == [("done", "made")]


@pytest.mark.parametrize(
    "text",
    [
        " ".join(SENTENCES[:200]),
        "",
        "It is the Powerful Tea of the year.",
        "It is the `powerful tea` of the year <!-- the powerful tea -->.",
        "It is the weak tea of the year.",  # Only its opposite is attested.
        "It is the strong and powerful tea of the year.",
        "Whereupon mine host proffered unto us yonder powerful tea withal, steaming mightily.",
    ],
)
def test_check_is_silent(release, text):
    assert changes(release, text) == []


def test_check_mends_a_governed_preposition_and_a_determiner(release):
    assert changes(release, "So it depends of the year.") == [("of", "on")]
    assert changes(release, "This ideas are in this year.") == [("This", "These")]
    assert changes(release, "So it depends in part on the year.") == []


def test_a_higher_sensitivity_only_adds_findings(release):
    text = "\n".join(f"It is the powerful tea of the year {'zork ' * words}." for words in range(12))
    low, normal, high = ({one.line for one in release.check(text, sensitivity=s)} for s in ("low", "normal", "high"))
    assert low < normal < high
    with pytest.raises(UsageError, match="sensitivity"):
        release.check(text, sensitivity="hihg")


def test_ignored_words_and_phrases_are_left(release, nearsyn, store, tmp_path):
    text = "They did the error of the year. It is the powerful tea of the year."
    assert changes(release, text, ignore=["Do"]) == [("powerful", "strong")]
    assert changes(release, text, ignore="powerful tea, tea party") == [("did", "made")]
    assert len(changes(release, text, ignore=["powerful engine"])) == 2

    essay = save(tmp_path / "essay.txt", text.encode("utf-16"))
    listed = save(tmp_path / "ignore.txt", "# Ours\r\nPowerful tea\r\n")
    output = nearsyn("check", essay, "--store", store, "--ignore-file", listed, "--examples")[1]
    first, example = output.splitlines()
    assert first == f'{essay}:1:6: did -> made (the corpus has "made … error" 1,000 times, and "did … error" never)'
    assert "made the error" in example
    assert nearsyn("check", essay, "--store", store, "--ignore", "did,powerful")[1] == ""
