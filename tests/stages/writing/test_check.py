import json

import pytest
from corpora import as_text, english, save

from nearsyn_spark.language.english import takes_an
from nearsyn_spark.language.slurs import is_slur
from nearsyn_spark.stages.writing.query.wording import in_case_of


def test_check_mends_form_case_and_article_and_otherwise_abstains(release):
    text = "The program printed a Mistake message.\nJohn foolishly made two ERRORS yesterday.\n\n"
    text += "She has provided a speech. They gave a speech."
    findings = release.check(text)
    assert [(finding.line, finding.column, finding.original, finding.replacement) for finding in findings] == [
        (1, 21, "a Mistake", "an Error"),
        (2, 25, "ERRORS", "MISTAKES"),
        (4, 9, "provided", "given"),
    ]
    assert all(
        text[finding.start : finding.end] == finding.original and finding.odds >= 20 and finding.reasons
        for finding in findings
    )
    assert release.check(as_text(row for row in english(5)[:400])) == []


def test_check_never_suggests_an_antonym_or_a_slur(release):
    assert release.choose("the ___ sun burned", "hot,cold")[0].probability > 0.99 and not release.check(
        "the cold sun burned"
    )
    assert release.choose("sour pickled ___ tastes good", "german,kraut")[0].probability > 0.99 and not release.check(
        "sour pickled german tastes good"
    )
    assert [finding.suggestion for finding in release.check("one native kraut speaks fluently")] == ["german"]
    assert is_slur("Krauts") and not is_slur("sauerkraut")
    assert [takes_an(word) for word in ["hour", "unit", "error", "unusual", "one", "onerous", "european", "8th"]] == [
        1,
        0,
        1,
        1,
        0,
        1,
        0,
        1,
    ]


def test_check_from_the_shell(nearsyn, folder, tmp_path):
    path = save(tmp_path / "essay.txt", "Fine.\r\nJohn foolishly made an error yesterday.")
    assert nearsyn("check", path, "--store", folder / "store")[1].startswith(f"{path}:2:21: an error -> a mistake (")
    [finding] = json.loads(nearsyn("check", path, "--store", folder / "store", "--json")[1])
    assert (finding["file"], finding["start"], finding["suggestion"]) == (str(path), 27, "mistake")


def test_check_capitalises_names_and_leaves_code(release):
    assert [finding.suggestion for finding in release.check("We ate Gelato cones. We ate `gelato` cones.")] == [
        "Ice Cream"
    ]
    assert [in_case_of(written, "ice cream") for written in ("Gelato", "Frozen Dessert")] == ["Ice cream", "Ice Cream"]


def test_a_classifier_speaks_only_where_the_counts_bear_it_out(release):
    [finding] = release.check("the program printed a mistake message")
    assert (finding.count, finding.suggestion_count) == (0, 150)
    assert release.choose("the program printed loudly very loudly a ___", "error,mistake")[0].probability > 0.95
    assert release.check("the program printed loudly very loudly a mistake") == []


@pytest.mark.parametrize(
    "text",
    [
        "See https://example.org/printed/a/mistake/message today.",
        "It ran.\n\n    The program printed a mistake message.\n",
        "~~~\nThe program printed a mistake message.\n~~~",
        "<!-- The program printed a mistake message. -->",
        "the program printed an error or mistake message",
        "The program printed a Mistake Message.",
    ],
)
def test_check_leaves_addresses_code_comments_repeats_and_names(release, text):
    assert release.check(text) == []


def test_a_contracted_auxiliary_takes_the_participle(release):
    assert [finding.suggestion for finding in release.check("She hasn't provided a speech.")] == ["given"]


def test_suggest_offers_set_mates_once_and_no_slur(release):
    for_gelato = [suggestion.word for suggestion in release.suggest("We ate gelato", 7, 13)]
    assert for_gelato.count("ice cream") == 1
    assert release.suggest("two mistakes", 4, 12)[0].word == "errors"
    assert "blunders" in [suggestion.word for suggestion in release.suggest("two mistakes", 4, 12)]
    assert "kraut" not in [suggestion.word for suggestion in release.suggest("german", 0, 6, top=99)]
