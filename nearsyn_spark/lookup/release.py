"""A release, as Python programs use it."""

from collections.abc import Sequence
from os import PathLike

import msgspec
import pyarrow as pa

from nearsyn_spark.lookup.chooser import Candidate, Chooser
from nearsyn_spark.lookup.evidence import Collocate, Comparison, Context, Evidence
from nearsyn_spark.lookup.tables import Tables
from nearsyn_spark.store import layouts


class Neighbour(msgspec.Struct, frozen=True, omit_defaults=True):
    word: str
    similarity: float
    antonym: bool = False
    why: list[Context] = []


class Release:
    """Reads only what each question needs. Later refreshes do not change what it sees."""

    def __init__(self, tables: Tables) -> None:
        self.tables, self.number, self.settings = tables, tables.number, tables.settings
        self._evidence, self._chooser = Evidence(tables), Chooser(tables)

    @property
    def folders(self) -> dict[str, str]:
        """Each table's folder, for any parquet reader."""
        return {name: table.folder(self.tables.store) for name, table in self.tables.records.items()}

    def table(self, name: str) -> pa.Table:
        return self.tables.read(name)

    def neighbours(self, word: str, top: int | None = None, why: int = 0) -> list[Neighbour]:
        """The nearest words, each with the `why` attributes that it shares most strongly with `word`."""
        spelled = self.tables.words[self.tables.id_of(word)]
        return [
            Neighbour(
                row["neighbour"],
                row["similarity"],
                bool(row["antonym"]),
                self.compare(spelled, row["neighbour"], why).shared if why else [],
            )
            for row in self.tables.rows(layouts.THESAURUS, spelled)[:top].to_pylist()
        ]

    def collocates(
        self, word: str, measure: str = "llr", top: int = 20, relation: str | None = None, min_count: int = 1
    ) -> list[Collocate]:
        return self._evidence.collocates(self.tables.id_of(word), measure, top, relation, min_count)

    def compare(self, word: str, other: str, top: int = 10) -> Comparison:
        """The contexts that two words share, and those that each has alone."""
        return self._evidence.compare(self.tables.id_of(word), self.tables.id_of(other), top)

    def similarity(self, word: str, other: str) -> float | None:
        """Any two words' similarity by the plain measure; None if that is a user's own."""
        return self._evidence.similarity(self.tables.id_of(word), self.tables.id_of(other))

    def choose(self, sentence: str, among: Sequence[str] | str, method: str = "discriminative") -> list[Candidate]:
        """The candidates for the `___` in a sentence, the best first."""
        words = among.split(",") if isinstance(among, str) else among
        return self._chooser.choose(sentence, [word.strip() for word in words if word.strip()], method)


def open(store: str | PathLike[str]) -> Release:
    """The current release of a store."""
    return Release(Tables.current(store))
