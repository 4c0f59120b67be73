"""The neighbours of what a user typed: a word's from the thesaurus, and a phrase's from the search terms."""

import msgspec

from nearsyn_spark.stages.query import ReleaseTables
from nearsyn_spark.stages.results import Record, Results, warn_if_cut_short
from nearsyn_spark.stages.similarity.query import Context, Evidence
from nearsyn_spark.store import layouts


class Neighbour(Record, frozen=True, omit_defaults=True):
    word: str
    similarity: float
    antonym: bool = False
    why: list[Context] = msgspec.field(default_factory=list)


def find_neighbours(evidence: Evidence, typed: str, top: int | None, why: int, pos: str | None) -> Results[Neighbour]:
    tables = evidence.tables
    of_phrase = _neighbours_of_phrase(tables, typed)
    if of_phrase:
        return Results(Neighbour, of_phrase[:top], total=len(of_phrase))

    id = tables.id_of(typed, pos)
    rows = tables.rows(layouts.THESAURUS, tables.words[id])
    warn_if_cut_short(top, len(rows), tables.settings.similarity.neighbours, "similarity.neighbours")
    cells = [rows[name][:top].to_pylist() for name in ("neighbour", "similarity", "antonym")]
    nearest = [
        Neighbour(other, similarity, bool(antonym), evidence.explain(id, tables.ids[other], why) if why else [])
        for other, similarity, antonym in zip(*cells, strict=True)
    ]
    return Results(Neighbour, nearest, total=len(rows))


def _neighbours_of_phrase(tables: ReleaseTables, typed: str) -> list[Neighbour]:
    """A single word has none here, and nor has a phrase that the vocabulary counts as one."""
    if " " not in typed or tables.spell(typed) in tables.ids:
        return []
    from nearsyn_spark.stages.synonyms.query import find_nearest_terms  # It would slow the look-up of a word.

    return [Neighbour(term, similarity) for term, similarity in find_nearest_terms(tables, tables.spell(typed))]
