"""Which columns of a table hold the words and which the count, and counts as spreadsheets write them."""

import re
from collections.abc import Sequence

from nearsyn_spark.language.rows import find_columns
from nearsyn_spark.settings.sections import CorpusSettings

# In each list the first name that a header has wins, so `word` is taken before the `lemma` beside it.
NGRAM_NAMES = [
    {"ngram", "n-gram", "n_gram", "n gram", "ngrams", "gram", "unigram", "bigram", "trigram", "phrase"}
    | {"word", "words", "term", "token", "tokens"},
    {"form", "wordform", "word form", "word_form", "item", "cluster", "feature"},
    {"type"},  # AntConc's and LancsBox's name for a word.
    {"lemma", "headword"},
]
COUNT_NAMES = [
    {"count", "counts", "freq", "freq.", "frequency", "occurrences", "match_count"},
    {"freqcount", "absolute frequency", "raw frequency", "no. of occurrences", "hits"},
    {"total", "n"},
]
CELL_BOUNDARY = re.compile(r'[\t,;|":]')
LONGEST_HEADER = 10_000
NUMBERED_WORD = re.compile(r"(?:w|word|token|tok|item|term|gram)[ _.-]?(\d)", re.IGNORECASE)
ORDINAL_WORD = re.compile(r"(first|second|third|fourth|fifth)(?:[ _.-]?word)?", re.IGNORECASE)
ORDINALS = ("first", "second", "third", "fourth", "fifth")
RANK_NAMES = {"rank", "n", "#", "no", "no.", "id", "index"}

# A count is whole, so 1.234 can only be thousands; but 1.000 might be one, and stays an error.
GROUPED = re.compile(r"(?!\d+\.000$)\d{1,3}([,.'’ \u00a0\u202f])\d{3}(?:\1\d{3})*|\d\d?(?:,\d\d)+,\d{3}")
EXPONENT = re.compile(r"(\d)[.,](\d+)[eE]\+?(\d{1,2})")
ZERO_FRACTION = re.compile(r"[.,]00?$")


def to_plain_number(cell: str) -> str:
    """Return `1234` for `1,234`, `1234.0` or `1.234E+03`. A number that has lost digits, as 8.89E+09 has, stays."""
    cell = ZERO_FRACTION.sub("", cell.strip())
    if scientific := EXPONENT.fullmatch(cell):
        units, decimals, exponent = scientific[1], scientific[2], int(scientific[3])
        if len(decimals.rstrip("0")) <= exponent <= len(decimals):
            return units + decimals[:exponent]
    return re.sub(r"\D", "", cell) if GROUPED.fullmatch(cell) else cell


def mentions_counts(texts: Sequence[str], settings: CorpusSettings) -> bool:
    """Tell quickly whether any of these names or lines has a cell that may name a column of counts."""
    names = {settings.count_field.lower()} if settings.count_field else set().union(*COUNT_NAMES)
    lines = (text.lower() for text in texts if len(text) <= LONGEST_HEADER)
    return any(names.intersection(map(str.strip, CELL_BOUNDARY.split(line))) for line in lines)


def find_count_columns(names: Sequence[str], settings: CorpusSettings) -> list[int] | None:
    """Return the places of the columns of words, and last that of the count, if these names are such a header."""
    plain_names = [re.sub(r"(?i)^(frequency|freq):.*", r"\1", name) for name in names]  # LancsBox numbers its own.
    count = _find_first(plain_names, [{settings.count_field.lower()}] if settings.count_field else COUNT_NAMES)
    words = _find_words(names, settings.text_field)
    if not count or not words or count[0] in words:
        return None
    is_rank = not settings.count_field and count == [0] and names[0].lower() in RANK_NAMES and len(names) > 2
    return None if is_rank else [*words, *count]


def _find_first(names: Sequence[str], groups: Sequence[set[str]]) -> list[int] | None:
    present = (group for group in groups if not group.isdisjoint(map(str.lower, names)))
    group = next(present, None)
    return find_columns(names, group) if group else None


def _find_words(names: Sequence[str], chosen: str) -> list[int] | None:
    if chosen:
        several = [{name.strip().lower()} for name in chosen.split(",")]
        return find_columns(names, {chosen.lower()}) or find_columns(names, *several)
    whole = _find_first(names, NGRAM_NAMES[:1])
    positions = sorted((position, place) for place, name in enumerate(names) if (position := _position_of(name)))
    is_a_column_a_word = [position for position, _ in positions] == list(range(1, len(positions) + 1))
    if not whole and len(positions) > 1 and is_a_column_a_word:
        return [place for _, place in positions]
    if any(name.lower() in ("text", "body", "content", "sentence") for name in names):
        return whole  # Beside a text, `type` and `item` describe the record.
    return _find_first(names, NGRAM_NAMES)


def _position_of(name: str) -> int | None:
    """Return 2 for `word2` or `second`."""
    if numbered := NUMBERED_WORD.fullmatch(name):
        return int(numbered[1])
    ordinal = ORDINAL_WORD.fullmatch(name)
    return ORDINALS.index(ordinal[1].lower()) + 1 if ordinal else None
