"""Curators' lists of synonyms to allow and to block. They belong to the store, so a rollback does not undo them."""

import msgspec

from nearsyn_spark.store.files import Files, Readable
from nearsyn_spark.store.journal import Journal


class Curation(msgspec.Struct, frozen=True):
    """Each entry is a word and its synonym, or a word alone, as they were typed."""

    allow: list[list[str]] = []
    block: list[list[str]] = []


def _journal(files: Readable, store: str) -> Journal[Curation]:
    return Journal(files, f"{store}/curation", Curation)


def saved(files: Readable, store: str) -> Curation:
    return next(_journal(files, store).newest_first(), Curation())


def save(files: Files, store: str, **lists: list[list[str]]) -> None:
    """A list that is not given stays as it was."""
    journal, before = _journal(files, store), saved(files, store)
    if (after := msgspec.structs.replace(before, **lists)) != before:
        journal.write(journal.next_number(), after)
