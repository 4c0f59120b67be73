"""Sketches, spans and comparisons, against plain counts."""

import math
import random
from collections import Counter

import pytest
from corpora import choice_corpus, count_plainly, save

import nearsyn_spark
from nearsyn_spark.errors import UsageError

ROWS = choice_corpus(0) + choice_corpus(1)  # The corpus of `built`.
FORMS = {
    "begin_VERB": ["begin", "began", "Begins"],
    "begin_PROPN": ["Begin"],
    "start_VERB": ["start", "started"],
    "start_NOUN": ["starts"],
    "talk_NOUN": ["talk", "talks"],
    "long_ADJ": ["longer"],
    ",_PUNCT": [","],
}


@pytest.fixture(scope="module")
def plain(built):
    return nearsyn_spark.open(built / "store")


@pytest.mark.parametrize(
    ("span", "distances"), [(1, [-1, 1]), ("-1..2", [-1, 1, 2]), ((2, 4), [2, 3, 4]), ("5", range(-5, 6))]
)
def test_a_span_is_counted_whatever_the_window_was(plain, span, distances):
    words, pairs = count_plainly(ROWS, window=5)
    expected = Counter()
    for (first, second, distance), count in pairs.items():
        if first == "strong" and int(distance) in distances:
            expected[second] += count
        if second == "strong" and -int(distance) in distances:
            expected[first] += count
    collocates = plain.collocates("strong", "log-dice", 100, span=span, min_count=30)
    assert {row.context: row.count for row in collocates} == {word: n for word, n in expected.items() if n >= 30}
    for row in collocates:
        assert row.score == pytest.approx(14 + math.log2(2 * row.count / (words["strong"] + words[row.context])))
    assert all(math.isfinite(row.score) for row in plain.collocates("strong", "llr", 100, span=span))


def test_log_dice_is_from_the_words_frequencies(plain):
    words, pairs = count_plainly(ROWS)
    [tea] = [row for row in plain.collocates("strong", "log-dice", relation="+1") if row.context == "tea"]
    assert (tea.count, tea.word_total, tea.context_total) == (
        pairs["strong", "tea", "1"],
        words["strong"],
        words["tea"],
    )


def test_a_sketch_of_plain_text_goes_by_position(plain, nearsyn):
    _, pairs = count_plainly(ROWS)
    sketch = plain.sketch("tea", top=2)
    assert list(sketch) == ["+1", "-1", "-2"], "only a full stop stands at +2"
    assert [(entry.context, entry.count) for entry in sketch["-1"]] == [
        (word, pairs[word, "tea", "1"]) for word in ("strong", "powerful")
    ]
    assert "powerful tea" in sketch["-1"][1].example and sketch["+1"].total == 3
    assert sketch.to_pandas()["relation"].tolist() == ["+1", "+1", "-1", "-1", "-2"]
    for form in ([], ["--json"], ["--csv"]):
        assert sketch["-1"][1].example in nearsyn("sketch", "tea", "--store", plain.tables.store, *form)[1]


def test_only_means_that_the_other_word_never_has_the_context(plain):
    _, pairs = count_plainly(ROWS)
    comparison = plain.compare("strong", "powerful", top=100)
    assert comparison.only_word == comparison.only_other == []
    tea = next(row for row in comparison.mostly_word if row.context == "tea")
    assert (tea.count, tea.other_count) == (pairs["strong", "tea", "1"], pairs["powerful", "tea", "1"])
    only = plain.compare("strong", "tea", top=100, min_count=100).only_word
    assert only and all(row.count >= 100 and row.other_count == 0 for row in only)


def test_a_part_of_speech_needs_tags(plain):
    with pytest.raises(UsageError, match=r"corpus\.unit=lemma-pos"):
        plain.compare("strong", "powerful", pos="adj")


@pytest.mark.slow
@pytest.mark.parametrize("context", ["positional", "dependency"])
def test_a_treebank_is_sketched_by_its_lemmas_and_arcs(spark, tmp_path, context):
    chance = random.Random(0)
    lines, forms, arcs = [], Counter(), Counter()
    for _ in range(300):
        words = chance.choices(list(FORMS), [6, 2, 3, 1, 3, 2, 2], k=chance.randint(1, 8))
        for at, word in enumerate(words, 1):
            form, head, label = chance.choice(FORMS[word]), chance.randrange(at), chance.choice(["obj", "nsubj:pass"])
            lines.append("\t".join([str(at), form, *word.split("_"), "_", "_", str(head), label, "_", "_\n"]))
            forms[form.lower(), word] += 1
            if head:
                arcs[words[head - 1], label, word] += 1
                arcs[word, f"{label}-of", words[head - 1]] += 1
        lines.append("\n")
    settings = {"corpus.unit": "lemma-pos", "association.context": context, "refresh.stages": "associate"}
    release = nearsyn_spark.refresh(
        spark, save(tmp_path / "a.conllu", "".join(lines)), tmp_path / "store", None, settings
    )

    assert {(row["form"], row["word"]): row["count"] for row in release.table("forms").to_pylist()} == forms
    sketch = release.sketch("began", top=100, min_count=1)
    entries = [entry for entries in sketch.values() for entry in entries]
    assert {(sketch.word, entry.relation, entry.context): entry.count for entry in entries} == {
        arc: count for arc, count in arcs.items() if arc[0] == "begin_VERB" and arc[2] != ",_PUNCT"
    }
    assert all(entry.example for entry in entries)
    assert release.count("Begins", "talks", "obj") == arcs["begin_VERB", "obj", "talk_NOUN"]
    [noun, *_] = release.collocates("begin", relation="obj-of", pos="propn", context_pos="noun")
    assert noun.context.endswith("_NOUN") and noun.count == arcs["begin_PROPN", "obj-of", noun.context]
    assert {line.match for line in release.concordance("begin", None)} == set(FORMS["begin_VERB"])
    assert {line.match for line in release.concordance("begin", None, pos="PROPN")} == {"Begin"}
    assert {line.match.split()[1] for line in release.concordance("long talks", None)} == {"talk", "talks"}
    comparison = release.compare("begun", "starts", pos="verb")  # The corpus has neither as a verb.
    assert (comparison.word, comparison.other) == ("begin_VERB", "start_VERB")
