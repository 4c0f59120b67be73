import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from segments import segment_of

from nearsyn_spark.language.tokeniser import Tokeniser
from nearsyn_spark.stages.synonyms.abbreviations import SUMS, share_out, sum_definitions
from nearsyn_spark.stages.synonyms.definitions import find_definitions


def defined_in(text, language="en", **options):
    rows = find_definitions(segment_of([text], **options), language).to_pylist()
    return [(row["short"], row["long"]) for row in rows]


@pytest.mark.parametrize(
    ("text", "short", "long"),
    [
        ("We report the gross domestic product (GDP) here.", "gdp", "gross domestic product"),
        ("We report GDP (gross domestic product) here.", "gdp", "gross domestic product"),
        ("They got intensive insulin therapy (IIT; n = 40).", "iit", "intensive insulin therapy"),
        ("It lowers the return on investment (ROI).", "roi", "return on investment"),
        ("Ask the Food and Drug Administration [FDA] first.", "fda", "food and drug administration"),
        ("They took the methotrexate (MTX) weekly.", "mtx", "methotrexate"),
        ("It binds 5-hydroxytryptamine (5-HT) well.", "5-ht", "5-hydroxytryptamine"),
        ("Two service level agreements (SLAs) apply.", "slas", "service level agreements"),
    ],
)
def test_a_definition_is_found_whichever_form_is_bracketed(text, short, long):
    assert defined_in(text) == [(short, long)]


def test_accents_other_scripts_and_kept_capitals_are_no_obstacle():
    assert defined_in("Subió el índice de precios al consumo (IPC).", "es") == [("ipc", "índice de precios al consumo")]
    assert defined_in("Вырос валовой внутренний продукт (ВВП).", "ru") == [("ввп", "валовой внутренний продукт")]
    cased = defined_in("The World Health Organization (WHO) agreed.", tokeniser=Tokeniser(lowercase=False))
    assert cased == [("WHO", "World Health Organization")]


@pytest.mark.parametrize(
    "text",
    [
        "The trial was able to enrol them all (table).",
        "Each patient received a placebo (placebo).",
        "It ended in the year of the storm (1999).",
        "That was a heart attack. Rate (HR) was high.",
        "The heart rate (HR was high.",
        "(HR) heart rate",
        "Call print_text(pt) for it.",
        "No brackets stand here.",
    ],
)
def test_other_brackets_define_nothing(text):
    assert defined_in(text) == []


@given(st.lists(st.text("bcdfgklmnpé", min_size=5, max_size=9), min_size=2, max_size=6))
def test_any_initials_are_found_with_exactly_their_words(words):
    short = "".join(word[0] for word in words)
    if short not in words:
        assert defined_in(f"We saw xyz {' '.join(words)} ({short}) there.") == [(short, " ".join(words))]


@given(st.text("ab (),;[]\u0301İß", max_size=300).filter(str.strip))
def test_any_text_gives_only_forms_that_it_holds(text):
    for short, long in defined_in(text):
        assert len(long) > len(short.replace(" ", "")) / 2 and not set("()[];") & set(short + long)


def test_wordings_of_one_meaning_share_their_count():
    counts = {"randomised controlled trial": 5, "randomized controlled trials": 3, "root canal therapy": 2}
    rows = [{"short": "rct", "long": long, "count": 1, "cost": 0.0} for long, n in counts.items() for _ in range(n)]
    rows.append({"short": "bp", "long": "blood pressure", "count": 4, "cost": 0.0})
    shared = share_out(sum_definitions([pa.Table.from_pylist(rows, SUMS)])).to_pylist()
    assert [(row["count"], row["share"]) for row in shared] == [(4, 1.0), (5, 0.8), (3, 0.8), (2, 0.2)]
