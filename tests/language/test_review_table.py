"""A review file, as people fill it in and as spreadsheets save it."""

import pytest

from nearsyn_spark.errors import InputError
from nearsyn_spark.language.review_table import read_review
from nearsyn_spark.language.synonym_lists import read_rules
from nearsyn_spark.store.curation import Answer


def answers_to(*marks):
    rows = "".join(f'a{number},b,"{mark}"\n' for number, mark in enumerate(marks))
    given = {answer.word: answer.is_yes for answer in read_review(f"word,synonym,Yes / No?\n{rows}", "f").answers}
    return [given.get(f"a{number}") for number in range(len(marks))]


def test_marks_as_people_make_them():
    assert answers_to(" YES", "y", "TRUE", "1.0", "✔️", "Sí", "ok.", "yes (plural too)", "ＹＥＳ") == [True] * 9
    assert answers_to("No", "n", "FALSCH", "0", "❌", "no, opposites", "no - too loose") == [False] * 7
    assert answers_to("", "?", "yes?", "maybe", "not sure", "-", "n/a", "y") == [None] * 7 + [True]
    assert answers_to("✓", "x") == answers_to("x", "no") == answers_to("+", "-") == [True, False]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("word,synonym,ok\na,b,x\nc,d,", "row 2: 'x' could mean yes or no"),
        ("word,synonym,ok\na,b,no idea", "neither yes nor no"),
        ("word,synonym,ok\na,b,yes\nB,A,no", "row 3: row 2 gives the other answer"),
        ("word,synonym,ok,keep\na,b,yes,no", "two columns"),
        ("word,synonym,yes_or_no,other_forms\na,b,,No", "move 'no' from the column other_forms"),
        ("synonym,probability,evidence\nb,0.3,ranks", "needs both the columns"),
        ("word,synonym,ok\na,,yes", "needs two words"),
        ("word,synonym,ok,direction\na,b,yes,up", "the direction is 'up'"),
        ("word,synonym,yes_or_no,reject\na,b,,x", "'reject' is not understood"),
    ],
)
def test_an_answer_is_never_guessed(text, message):
    with pytest.raises(InputError, match=message):
        read_review(text, "f")


def test_examples_and_remarks_are_no_syntax_and_columns_may_move():
    text = (
        "Checked by Ann;March\n\nnotes;Synonym;word_example;Word;OK\n"
        'fine;couch;"a => b # c; ""d""\nand more";sofa;y\n;lift;;elevator;\n'
    )
    assert read_review(text, "f").answers == [Answer("sofa", "couch", True)]


def test_typed_lines_comments_and_newer_rows_below_an_older_header():
    text = (
        'word,synonym,probability,evidence\n#"hot","cold",0.2,""\nbig,large,0.3,ranks\ntv => television, telly\n'
        "repo,repository,1,,,clipping,one way,4,7,A repo # here,It => is,\n"
    )
    pairs = {pair for rule in read_rules(text, "f") for pair in rule.pairs}
    assert pairs == {("big", "large"), ("large", "big"), ("tv", "television"), ("tv", "telly"), ("repo", "repository")}
