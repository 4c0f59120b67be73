import pytest
from hypothesis import given
from hypothesis import strategies as st

from nearsyn_spark.language.markup import keep_prose


@pytest.mark.parametrize(
    "hidden",
    [
        "`big number`",
        "``a ` big number``",
        "\n~~~\nbig number\n~~~\n",
        "\n````md\n```\nbig number\n```\n````\n",
        "\n\n    big number\n\n",
        "\n\n- item\n\n  ```\n  big number\n  ```\n\n",
        "<!-- big\n\nnumber -->",
        '<img alt="a > big number">',
        "<PRE class=x>big number</pre>",
        "<script>big number</script>",
        '[](page "big number")',
    ],
)
def test_code_and_markup_are_hidden_and_the_prose_stays_in_place(hidden):
    text = f"Déjà 日本 vu.\nFirst words {hidden}Last words."
    prose = keep_prose(text)
    assert "big" not in prose
    assert "number" not in prose
    assert prose.startswith("Déjà 日本 vu.\nFirst words")
    assert prose.index("Last words.") == text.index("Last words.")


@pytest.mark.parametrize(
    "text",
    [
        "A title\n\n\tIt is a big number.\n\tIt is another.\n",
        "It began.\n\n    It is a big number,\nas we saw.",
        "<div>\nIt is a big number.\n</div>",
        "<!DOCTYPE html>\n<p>First.</p>\n\n    <p>It is a big number.</p>",
        "The <code> tag is a big number.",
        "First.\n\n---\nIt is a big number.\n---\n",
        "If a < b, a big number > c.",
        "It is a big\nnumber.",
        "One ` mark, and a big number.",
    ],
)
def test_what_only_looks_like_code_is_prose(text):
    assert "big number" in keep_prose(text)


def test_no_pair_of_words_reaches_across_code_but_one_does_across_emphasis():
    assert keep_prose("a big `x` number").splitlines()[0] == "a big "
    assert keep_prose("a **big** number").split() == ["a", "big", "number"]
    assert "\n" not in keep_prose("a **big** number")


PIECES = [
    "`",
    "```",
    "~~~",
    "\n",
    "\r\n",
    "\t",
    "    ",
    "<!--",
    "-->",
    "<b>",
    "<code>",
    "é",
    "😀",
    "a",
    "](",
    ")",
    "---",
]


@given(st.lists(st.sampled_from([*PIECES, "*", ".", "\0", "> ", "- "]), max_size=20).map("".join))
def test_every_character_stays_or_becomes_white_space(text):
    prose = keep_prose(text)
    assert all(kept == written or kept.isspace() for written, kept in zip(text, prose, strict=True))
