"""A word's frequency and neighbours in each subcorpus."""

from collections import defaultdict
from collections.abc import Iterable

from nearsyn_spark.settings import Settings
from nearsyn_spark.stages.query import ReleaseTables
from nearsyn_spark.stages.results import Record, Results, warn_if_cut_short
from nearsyn_spark.stages.subcorpora import WORDS_WITH_NEIGHBOURS
from nearsyn_spark.store import layouts

MILLION = 1_000_000


class Frequency(Record, frozen=True):
    word: str
    subcorpus: str
    year: int | None  # the first of a period
    count: int
    per_million: float
    tokens: int  # all those of the subcorpus


class Usage(Record, frozen=True):
    subcorpus: str
    year: int | None
    count: int
    per_million: float
    neighbours: list[str]  # none where the word is too rare


def explain_missing_neighbours(settings: Settings) -> str:
    return (
        f"a word has neighbours in a subcorpus if it occurs there subcorpora.min_count={settings.subcorpora.min_count} "
        f"times, and is among its {WORDS_WITH_NEIGHBOURS:,} most frequent"
    )


def list_frequencies(tables: ReleaseTables, ids: Iterable[int]) -> Results[Frequency]:
    """Return a row for each word in each subcorpus, including those that lack it."""
    subcorpora = tables.read("subcorpora").to_pylist()
    frequencies = []
    for id in ids:
        counts = {row["subcorpus"]: row["count"] for row in tables.rows(layouts.FREQUENCIES, id).to_pylist()}
        for subcorpus in subcorpora:
            count = counts.get(subcorpus["id"], 0)
            tokens = subcorpus["tokens"]
            rate = MILLION * count / max(tokens, 1)
            frequencies.append(Frequency(tables.words[id], subcorpus["name"], subcorpus["year"], count, rate, tokens))
    return Results(Frequency, frequencies)


def trace_usage(tables: ReleaseTables, id: int, top: int | None) -> Results[Usage]:
    frequencies = list_frequencies(tables, [id])
    keys = [subcorpus * len(tables.words) + id for subcorpus in range(len(frequencies))]
    neighbours = defaultdict(list)
    for row in tables.rows_of_keys(layouts.SUBCORPUS_THESAURUS, keys, "key", "subcorpus", "neighbour").to_pylist():
        neighbours[row["subcorpus"]].append(row["neighbour"])
    longest = max(map(len, neighbours.values()), default=0)
    warn_if_cut_short(top, longest, tables.settings.similarity.neighbours, "similarity.neighbours")
    usages = [
        Usage(row.subcorpus, row.year, row.count, row.per_million, neighbours[subcorpus][:top])
        for subcorpus, row in enumerate(frequencies)
    ]
    return Results(Usage, usages)
