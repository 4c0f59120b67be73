"""What a masked language model is asked. It is apart from the model, so that it can be imported without PyTorch."""

from typing import NamedTuple

REACH = 32  # The model reads this many of its pieces of words on each side of a gap.
CHARACTERS_READ = 16 * REACH  # They hold that many pieces, which are seldom half as long as 16 characters.


class Written(NamedTuple):
    """The word that stood in a gap, and the text that stood before it."""

    before: str
    word: str


class Question(NamedTuple):
    """How likely is each of these words between these two texts?"""

    before: str
    words: tuple[str, ...]
    after: str
    written: Written | None = None  # The model then first reads the text as it was, and so looks for its meaning.


def read_before(text: str, start: int) -> str:
    return text[max(start - CHARACTERS_READ, 0) : start]


def ask_about_edit(
    text: str, start: int, end: int, replacement: str, word: str, written: Written | None = None
) -> Question:
    """Ask about the word that ends a replacement of `text[start:end]`. Its article, if any, is taken as given."""
    before = read_before(text, start) + replacement.removesuffix(word)
    return Question(before, (word,), text[end : end + CHARACTERS_READ], written)
