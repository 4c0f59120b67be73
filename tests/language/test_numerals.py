import pytest

from nearsyn_spark.language import numerals
from nearsyn_spark.language.numerals import spell_in_digits


@pytest.mark.parametrize(
    ("language", "term", "digits"),
    [
        ("en", "six month", "6"),
        ("en", "twelve month", "12"),
        ("en", "twenty-four hour", "24"),
        ("en", "24 h", "24"),
        ("en", "second world war", "2"),
        ("en", "h1n1", "11"),
        ("en", "someone", ""),
        ("es", "tercero sector", "3"),
        ("fr", "un mois", ""),
        ("de", "vier jahr", "4"),
        ("und", "six 7", "7"),
    ],
)
def test_numbers_in_words_and_in_digits_agree(language, term, digits):
    assert spell_in_digits(term, language) == digits


def test_each_language_has_a_word_for_each_value():
    assert {len(words.split()) for words in numerals.CARDINALS.values()} == {len(numerals.CARDINAL_VALUES)}
    assert {len(words.split()) for words in numerals.ORDINALS.values()} == {10}
