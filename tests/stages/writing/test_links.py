from collections import Counter

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nearsyn_spark.language.grammar import Tag, follows_auxiliary
from nearsyn_spark.stages.writing.forms import BREAK, NO_WORD, WordForms
from nearsyn_spark.stages.writing.links import MARGIN, Parser, Relation
from nearsyn_spark.stages.writing.pairs import PairCounts
from nearsyn_spark.stages.writing.query.wording import Slot
from nearsyn_spark.stages.writing.tagging import describe_forms

# `work` is a noun nine times in ten. The words around it are of one part of speech each.
TRAINING = ["the work of"] * 450 + ["to work with"] * 50 + ["the engine of", "the idea of"] * 200
TRAINING += ["to agree with", "to compete with"] * 200
WORDS = "they took taken a an very important idea ideas is was has quickly huge hungry thirsty and engine computer"


@pytest.fixture(scope="module")
def forms():
    words = list(dict.fromkeys(" ".join([*TRAINING, WORDS]).split()))
    pairs = Counter()
    for first, second, third in map(str.split, TRAINING):
        pairs.update([(words.index(first), words.index(second)), (words.index(second), words.index(third))])
    rows = pa.table(list(zip(*[(*pair, count) for pair, count in pairs.items()], strict=True)), ["a", "b", "count"])
    adjacent = rows.rename_columns(["first_id", "second_id", "count"])
    return WordForms(describe_forms(words, np.ones(len(words), int), ["take up"], adjacent, is_english=True))


def parse(forms, sentence):
    return Parser(forms).parse(np.array([BREAK, *(forms.ids.get(word, NO_WORD) for word in sentence.split()), *MARGIN]))


def test_the_tagger_learns_from_the_words_that_have_one_tag(forms):
    assert forms.shares[forms.ids["work"], Tag.NN] == pytest.approx(0.9, abs=0.02)
    assert parse(forms, "the work of").tags[2] == Tag.NN
    assert parse(forms, "to work with").tags[2] == Tag.VB


def test_a_lemma_has_the_forms_that_the_corpus_lacks(forms):
    def spell(lemma, tag):
        return forms.words[forms.spellings[forms.ids[lemma], tag]]

    assert [spell("take", Tag.VBG), spell("agree", Tag.VBN), spell("engine", Tag.NNS)] == [
        "taking",
        "agreed",
        "engines",
    ]
    assert spell("take up", Tag.VBD) == "took up"


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("they took ideas", {("take", "ideas", "VERB_NOUN")}),
        (
            "they took a computer engine",
            {("take", "engine", "VERB_DETERMINER_NOUN"), ("computer", "engine", "NOUN_NOUN")},
        ),
        ("they took a huge idea", {("take", "idea", "VERB_DETERMINER_NOUN"), ("huge", "idea", "ADJECTIVE_NOUN")}),
        ("they quickly took", {("quickly", "take", "ADVERB_VERB")}),
        ("has taken ideas", {("take", "ideas", "VERB_NOUN")}),
        ("of taken ideas", set()),
        ("was taken an idea", set()),
        ("they agree the idea is", set()),
        ("huge idea zork", set()),
        ("hungry and thirsty", {("hungry", "thirsty", "COORDINATION")}),
    ],
)
def test_links(forms, sentence, expected):
    parsed = parse(forms, sentence)
    words = [forms.words[entry] for entry in parsed.entries]
    links = {(words[i], words[j], Relation(relation).name) for i, j, relation in zip(*parsed.links, strict=True)}
    assert links == expected


@pytest.mark.parametrize("before", ["they haven't", "we've", "it has not", "he's", "it wasn't quite", "had they"])
def test_a_past_form_after_an_auxiliary_is_a_participle(before):
    assert follows_auxiliary([*before.split(), "acted"], len(before.split()))


@pytest.mark.parametrize("before", ["they", "john's friend", "it was ,", "it is what", ""])
def test_another_past_form_is_not(before):
    assert not follows_auxiliary([*before.split(), "acted"], len(before.split()))


PAIR = st.tuples(st.integers(0, 3), st.integers(0, 3), st.integers(0, 2))


@given(st.dictionaries(PAIR, st.integers(1, 99), min_size=1), st.integers(-2, 5), st.integers(-2, 5), st.integers(0, 2))
def test_pair_counts_agree_with_a_dictionary(counts, first, second, relation):
    rows = [(*pair, count) for pair, count in sorted(counts.items())]
    table = PairCounts(pa.table(list(zip(*rows, strict=True)), ["first_id", "second_id", "relation", "count"]), 1)
    asked = np.array([first]), np.array([second]), np.array([relation])
    in_relation = [row for row in rows if row[2] == relation]
    as_first = sum(row[3] for row in in_relation if row[0] == first)
    as_second = sum(row[3] for row in in_relation if row[1] == second)
    assert table.count(*asked) == counts.get((first, second, relation), 0)
    assert table.expect(*asked) == pytest.approx(as_first * as_second / max(sum(row[3] for row in in_relation), 1))


@pytest.mark.parametrize(
    ("marked", "substitute", "expected"),
    [
        ("It is a [big] one", "enormous", "It is an enormous one"),
        ("An\n[enormous] one", "big", "A\nbig one"),
        ("A [BIG] ONE", "enormous", "AN ENORMOUS ONE"),
        ('It is a "[big]" one', "enormous", 'It is an "enormous" one'),
        ("Take vitamin A [daily]", "often", "Take vitamin A often"),
        ("A sofa [big] enough", "ample", "A sofa ample enough"),
        ("Yes. [Gelato] is cold", "ice cream", "Yes. Ice cream is cold"),
        ("We ate [Gelato]", "ice cream", "We ate Ice Cream"),
    ],
)
def test_a_substitute_takes_the_written_case_and_its_own_article(marked, substitute, expected):
    text = marked.replace("[", "").replace("]", "")
    end = marked.index("]") - 1
    edit = Slot(text, marked.index("["), end, "en").fill(substitute)
    assert text[: edit.start] + edit.replacement + text[end:] == expected
