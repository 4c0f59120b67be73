"""A release, as Python programs use it."""

from collections.abc import Iterable, Sequence
from os import PathLike

import msgspec
import pyarrow as pa

from nearsyn_spark.choice.model import DEFAULT_METHOD
from nearsyn_spark.lookup.checker import Checker, Finding
from nearsyn_spark.lookup.chooser import Candidate, Chooser
from nearsyn_spark.lookup.evidence import Collocate, Comparison, Context, Evidence
from nearsyn_spark.lookup.gaps import split_candidates
from nearsyn_spark.lookup.tables import Tables
from nearsyn_spark.lookup.text import MemberIndex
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
        self._evidence, self.chooser = Evidence(tables), Chooser(tables)
        self.members = MemberIndex(self.chooser)
        self._checker = Checker(self.chooser, self.members)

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

    def choose(self, sentence: str, among: Sequence[str] | str, method: str = DEFAULT_METHOD) -> list[Candidate]:
        """The candidates for the `___` in a sentence, the best first, each with the features for and against it."""
        return self.chooser.choose(sentence, _listed(among), method)

    def choose_many(self, gaps: Iterable[tuple[str, Sequence[str] | str]], method: str = DEFAULT_METHOD) -> list[str]:
        """The best candidate for each (sentence, candidates). Much quicker than `choose` for each."""
        pairs = list(gaps)
        return self.chooser.choose_many(
            [sentence for sentence, _ in pairs], [_listed(among) for _, among in pairs], method
        )[0]

    def check(self, text: str, induced: bool = False) -> list[Finding]:
        """The places in a text where a near-synonym fits significantly better."""
        return self._checker.check(text, induced)


def _listed(among: Sequence[str] | str) -> Sequence[str]:
    return split_candidates(among) if isinstance(among, str) else among


def open(store: str | PathLike[str], release: int | None = None) -> Release:
    """The current release of a store, or the kept one of that number."""
    return Release(Tables.open(store, release))
