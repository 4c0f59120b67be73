"""Writing a substitute into a text: in the written word's letter case, and with the article that it takes."""

from typing import NamedTuple

import regex

from nearsyn_spark.language.english import takes_an
from nearsyn_spark.language.languages import ENGLISH

LOOK_BACK = 40  # characters that are searched for an article, or for the end of the sentence before
FIRST_LETTER = regex.compile(r"^\p{Ll}")
FIRST_LETTER_OF_EACH_WORD = regex.compile(r"(?<![^ ])\p{Ll}")
# These search backwards from the end of a text.
ARTICLE = regex.compile(r"""(?r)(?<![\w'’./-])([aA][nN]?)\s+[*_"“‘]*\Z""")
SENTENCE_END = regex.compile(r"(?r)(?:\A|[.!?…:\n\"“‘>])[^\p{L}\p{N},;]*\Z")


class Edit(NamedTuple):
    """`replacement` takes the place of the text from `start` to the end of the word."""

    word: str
    start: int
    replacement: str


def opens_sentence(text: str, start: int) -> bool:
    return bool(SENTENCE_END.search(text[max(start - LOOK_BACK, 0) : start]))


def in_case_of(written: str, word: str, is_first: bool = True) -> str:
    """Give a word the letter case of the written one.

    A capital that is not explained by coming first in the sentence marks a title, each word of which takes one.
    """
    if written.isupper() and len(written) > 1:
        return word.upper()
    if not written[:1].isupper():
        return word
    is_title = not is_first or (" " in written and written.istitle())
    letters = FIRST_LETTER_OF_EACH_WORD if is_title else FIRST_LETTER
    return letters.sub(lambda letter: letter[0].upper(), word)


class Slot:
    """The place of a word in a text."""

    def __init__(self, text: str, start: int, end: int, language: str) -> None:
        self._start = start
        self._written = text[start:end]
        self._is_first = self._written[:1].isupper() and opens_sentence(text, start)
        before = text[max(start - LOOK_BACK, 0) : start]
        self._has_curly_apostrophes = "’" in before + text[start : end + LOOK_BACK]
        self._article = ARTICLE.search(before) if language == ENGLISH else None
        if self._article and self._article[1] == "A" and not self._written.isupper():
            is_letter = not opens_sentence(text, start - len(self._article[0]))  # as in `vitamin A`
            self._article = None if is_letter else self._article

    def fill(self, substitute: str) -> Edit:
        if self._has_curly_apostrophes:
            substitute = substitute.replace("'", "’")
        word = in_case_of(self._written, substitute, self._is_first)
        if not self._article:
            return Edit(word, self._start, word)
        written_article = self._article[1]
        article = "an" if takes_an(substitute) else "a"
        if article == written_article.lower():
            return Edit(word, self._start, word)
        is_shouted = written_article.isupper() and self._written.isupper()
        article = article.upper() if is_shouted else in_case_of(written_article[0], article)
        between = self._article[0].removeprefix(written_article)
        return Edit(word, self._start - len(self._article[0]), article + between + word)
