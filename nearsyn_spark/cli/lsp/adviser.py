"""What the language server asks of a release, in offsets of a text."""

from collections.abc import Iterable
from functools import lru_cache

from nearsyn_spark.release.release import Release
from nearsyn_spark.stages.writing.query.checker import Finding
from nearsyn_spark.stages.writing.query.suggester import Suggestion

TEXTS_REMEMBERED = 16  # An editor asks about the same text again whenever the cursor moves.
SUBSTITUTES_OFFERED = 8
WORD_REACH = 100  # characters on each side of the cursor, within which its word is looked for


class Adviser:
    def __init__(
        self, release: Release, induced: bool, sensitivity: str, ignored: Iterable[str], second_opinion: str | None
    ) -> None:
        self._release = release
        self._induced = induced
        self._sensitivity = sensitivity
        self._ignored = tuple(ignored)
        self._second_opinion = second_opinion
        self._check_once = lru_cache(TEXTS_REMEMBERED)(self._check)

    def ignore(self, word: str) -> None:
        self._ignored += (word,)

    def check(self, text: str) -> list[Finding]:
        return self._check_once(text, self._ignored)

    def suggest(self, text: str, start: int, end: int) -> list[Suggestion]:
        """Return substitutes for the word that holds the cursor or the selection, if one does."""
        span = self._find_word(text, start, end)
        if not span or "substitutes" not in self._release.tables.records:
            return []
        return self._release.suggest(text, *span, SUBSTITUTES_OFFERED, second_opinion=self._second_opinion)

    def _check(self, text: str, ignored: tuple[str, ...]) -> list[Finding]:
        return self._release.check(text, self._induced, self._sensitivity, ignored, second_opinion=self._second_opinion)

    def _find_word(self, text: str, start: int, end: int) -> tuple[int, int] | None:
        """A selection may have spaces around it, and a cursor may stand just after its word."""
        if end - start > WORD_REACH:
            return None
        selected = text[start:end]
        if selected.strip():
            start += len(selected) - len(selected.lstrip())
            end -= len(selected) - len(selected.rstrip())
        offset = max(start - WORD_REACH, 0)
        for token in self._release.tables.tokeniser.tokens(text[offset : end + WORD_REACH]):
            if token.start <= start - offset and end - offset <= token.end and token.word[0].isalpha():
                return offset + token.start, offset + token.end
        return None
