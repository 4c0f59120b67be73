"""The rows of the table `synonyms`."""

from typing import NamedTuple

from nearsyn_spark.errors import UsageError
from nearsyn_spark.stages.query import ReleaseTables


class JudgedPair(NamedTuple):
    """The defaults are for a table of version 0.1, which has only the first four columns."""

    word: str
    synonym: str
    probability: float
    evidence: str = ""
    kind: str = "synonym"
    one_way: bool = False  # Only `word` may lead to `synonym`.
    word_count: int | None = None
    synonym_count: int | None = None
    word_lemma: str | None = None
    synonym_lemma: str | None = None

    @property
    def lemmas(self) -> tuple[str, str]:
        return self.word_lemma or self.word, self.synonym_lemma or self.synonym

    @property
    def directions(self) -> list[tuple[str, str]]:
        """Each term that may lead to the other, with that other."""
        forward = self.word, self.synonym
        return [forward] if self.one_way else [forward, (self.synonym, self.word)]

    def as_text(self) -> str:
        return f"{self.word} => {self.synonym}" if self.one_way else ", ".join(sorted([self.word, self.synonym]))


def read_judged_pairs(tables: ReleaseTables) -> list[JudgedPair]:
    if "synonyms" not in tables.records:
        raise UsageError(
            "this release has no synonyms: they need the stage `similar`, and contexts other than documents"
        )
    rows = tables.read("synonyms")
    columns = []
    for name in JudgedPair._fields:
        default = JudgedPair._field_defaults.get(name)
        values = rows[name].to_pylist() if name in rows.column_names else [None] * len(rows)
        columns.append([default if value is None else value for value in values])
    return list(map(JudgedPair, *columns))
