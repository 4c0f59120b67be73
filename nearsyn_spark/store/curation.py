"""What curators have decided: their lists of synonyms to allow and to block, and their answers in review files.

These belong to the store, so a rollback does not undo them.
"""

from collections.abc import Callable, Iterable

import msgspec
from msgspec.structs import replace

from nearsyn_spark.store.files import Files, Readable
from nearsyn_spark.store.journal import Journal

Entries = list[list[str]]  # Each is a word and its synonym, or a word alone, as they were typed.
ADVICE = "delete {} and refresh with your lists named in export.allow and export.block"


class Answer(msgspec.Struct, frozen=True):
    """A curator's yes or no to a pair."""

    word: str
    synonym: str
    is_yes: bool
    one_way: bool = False  # Only `word` is to lead to `synonym`.


def pair_key(word: str, synonym: str) -> frozenset[str]:
    """Name a pair, whatever its order and letter case. A pair has one answer."""
    return frozenset((word.lower(), synonym.lower()))


class Curation(msgspec.Struct, frozen=True):
    allow: Entries = []
    block: Entries = []
    paths: dict[str, str] = {}  # the file that `allow` or `block` was last read from, which no export may replace
    answers: list[Answer] = []
    answered_files: dict[str, str] = {}  # the digest that each review file had when its answers were taken

    def with_answers(self, answers: Iterable[Answer]) -> "Curation":
        """Add answers. Each replaces any earlier answer to its pair."""
        by_pair = {pair_key(answer.word, answer.synonym): answer for answer in [*self.answers, *answers]}
        return replace(self, answers=list(by_pair.values()))

    def without_answers(self, pairs: Iterable[tuple[str, str]]) -> "Curation":
        keys = {pair_key(*pair) for pair in pairs}
        kept = [answer for answer in self.answers if pair_key(answer.word, answer.synonym) not in keys]
        return replace(self, answers=kept)


def _journal(files: Readable, store: str) -> Journal[Curation]:
    return Journal(files, f"{store}/curation", Curation, ADVICE)


def saved(files: Readable, store: str) -> Curation:
    return _journal(files, store).latest() or Curation()


def update(files: Files, store: str, change: Callable[[Curation], Curation]) -> None:
    """Add a record if `change` alters the stored one. The earlier records stay.

    Answers may be given while a refresh holds the lock. So a writer whose number has been taken begins again.
    """
    journal = _journal(files, store)
    while True:
        number = journal.next_number()
        stored = journal.latest() or Curation()
        changed = change(stored)
        if changed == stored:
            return
        try:
            journal.write(number, changed)
        except FileExistsError:
            if journal.next_number() == number:  # It is not another writer that is in the way.
                raise
        else:
            return


def save(files: Files, store: str, lists: Curation) -> None:
    update(files, store, lambda _: lists)
