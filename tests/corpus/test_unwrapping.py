"""Which line ends are joined, and what becomes of a hyphen before one."""

import random
import textwrap

import pyarrow as pa
import pytest
from documents import PARAGRAPHS, as_wrapped_text

from nearsyn_spark.corpus.hyphens import rejoin_words
from nearsyn_spark.corpus.unwrapping import unwrap_values

GERMAN = (
    "Die alte Mühle stand am Fluß, wo der Reiher im Schilf wartete und der Regen die ganze Nacht auf das Dach fiel. "
    "Über die Brücke kam ein Schreiber, der in der Küche starken Tee trank, während die Witwe ihre Brille suchte."
)
RUSSIAN = (
    "Старая мельница стояла у реки, где цапля ждала в камышах и дождь всю ночь стучал по крыше. Из города пришёл "
    "писарь и пил на кухне крепкий чай, пока вдова искала свои очки."
)
HINDI = "पुरानी चक्की नदी के किनारे खड़ी थी जहाँ बगुला इंतज़ार करता था। शहर से एक मुंशी आया और उसने रसोई में चाय पी। " * 3


def unwrapped(text, mode="auto"):
    return unwrap_values(pa.array([text], pa.large_binary()), mode)[0].as_py().decode()


def paragraphs_of(text):
    return [" ".join(line.split()) for line in unwrapped(text).split("\n") if line.strip()]


@pytest.mark.parametrize("width", [30, 55, 72, 100])
@pytest.mark.parametrize(
    "paragraphs", [PARAGRAPHS, [GERMAN, f"Es hieß so. {GERMAN}"], [RUSSIAN] * 2, [HINDI.strip()] * 2]
)
def test_wrapping_is_undone(paragraphs, width):
    assert paragraphs_of(as_wrapped_text(paragraphs, width)) == paragraphs
    assert paragraphs_of(as_wrapped_text(paragraphs, width).replace(b"\n", b" \r\n")) == paragraphs


def test_paragraphs_that_only_an_indent_parts():
    indented = [textwrap.fill(text, 60, initial_indent="    ", break_on_hyphens=False) for text in PARAGRAPHS]
    assert paragraphs_of("\n".join(indented)) == PARAGRAPHS


def test_titles_and_items_in_wrapped_text_keep_their_lines():
    body = as_wrapped_text(PARAGRAPHS[:1]).decode()
    item = (
        "- a sack of flour, which the carter had left by the door of the old\n  mill on Monday and quite forgot about"
    )
    assert paragraphs_of(f"The Mill\n========\nPart One\n{body}{item}\n- some salt\n2. a wheel") == [
        *["The Mill", "========", "Part One", PARAGRAPHS[0]],
        *[" ".join(item.split()), "- some salt", "2. a wheel"],
    ]


@pytest.mark.parametrize("seed", range(20))
def test_lines_that_stand_alone_are_left_alone(seed):
    chance = random.Random(seed)
    words = " ".join(PARAGRAPHS).lower().replace(".", "").replace(",", "").split()

    def lines(shortest, longest):
        return [" ".join(chance.choices(words, k=chance.randint(shortest, longest))) for _ in range(count)]

    count = chance.choice([3, 20, 400])
    for text in [
        lines(2, 6),  # queries
        lines(10, 10),  # with no sentence ends, even one width is no evidence
        [line.title() for line in lines(6, 8)],
        [f"{line} ." for line in lines(9, 11)],
        [f"{line.capitalize()}. {line.capitalize()}!”" for line in lines(5, 6)],
        [f"* {line}. Or not" for line in lines(9, 10)],
        [f"{line}. So {line}" for line in lines(30, 90)],
        [f"https://mill.example/{line.replace(' ', '/')}" for line in lines(5, 6)] + ["That is all."],
    ]:
        assert unwrapped("\n".join(text)) == "\n".join(text)


def test_the_setting_overrides_the_evidence():
    assert unwrapped("red shoes\nblue shoes\n\nhats", "always") == "red shoes blue shoes\n\nhats"
    assert unwrapped(as_wrapped_text(PARAGRAPHS), "never") == as_wrapped_text(PARAGRAPHS).decode()


def test_each_value_is_judged_by_itself():
    values = [as_wrapped_text(PARAGRAPHS[:1], 40), None, b"red shoes for men\nblue shoes for men", b"", b"\xff\n\xf0"]
    values += [b"The miller drank strong\ntea with the govern-\nment clerk."]
    together = unwrap_values(pa.array(values, pa.large_binary()), "auto").to_pylist()
    assert together == [
        f"{PARAGRAPHS[0]}\n".encode(),
        *values[1:5],
        b"The miller drank strong tea with the government clerk.",
    ]


@pytest.mark.parametrize(
    ("split", "elsewhere", "expected"),
    [
        ("govern-\vment", "", "government"),
        ("“Govern- \v  ment,”", "govern", "“Government,”"),
        ("co-\voperate", "Co-operate, co-operate, cooperate", "co-operate"),
        ("water-\vwheel", "water and a wheel", "water-wheel"),
        ("well-\vknown", "well-made", "well-known"),
        ("some-\vthing", "some thing or something", "something"),
        ("mother-in-\vlaw", "a mother-in-law", "mother-in-law"),
        ("Anglo-\vSaxon 20-\vyear DNA-\vbased GOVERN-\vMENT", "", "Anglo-Saxon 20-year DNA-based GOVERNMENT"),
        ("Müh-\vle Was\u00ad\vser", "Was ser", "Mühle Wasser"),
        ("a-\vb c-\vd e-\vf tea-\vcosy", "a-b c-d e-f", "a-b c-d e-f tea-cosy"),
        ("pre-\v(sic)", "", "pre- (sic)"),
    ],
)
def test_a_hyphen_stays_if_the_text_shows_a_compound(split, elsewhere, expected):
    assert rejoin_words(f"{split} {elsewhere}".encode()).decode() == f"{expected} {elsewhere}"
