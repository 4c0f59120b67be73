"""Curators' lists of synonyms to allow and to block. They belong to the store, so a rollback does not undo them."""

import msgspec

from nearsyn_spark.store.files import Files, Readable
from nearsyn_spark.store.journal import Journal

Entries = list[list[str]]  # Each is a word and its synonym, or a word alone, as they were typed.
ADVICE = "delete {} and refresh with your lists named in export.allow and export.block"


class Curation(msgspec.Struct, frozen=True):
    allow: Entries = []
    block: Entries = []
    paths: dict[str, str] = {}  # the file that `allow` or `block` was last read from, which no export may replace


def _journal(files: Readable, store: str) -> Journal[Curation]:
    return Journal(files, f"{store}/curation", Curation, ADVICE)


def saved(files: Readable, store: str) -> Curation:
    return _journal(files, store).latest() or Curation()


def save(files: Files, store: str, lists: Curation) -> None:
    """Add a record if the lists differ from the stored ones. The earlier records stay."""
    if lists != saved(files, store):
        _journal(files, store).append(lists)
