"""A word sketch: the word's collocates in each relation, with their counts and an example of each."""

from collections.abc import Mapping

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearsyn_spark.errors import UsageError
from nearsyn_spark.language.parts_of_speech import split_tag
from nearsyn_spark.numeric.arrays import columns
from nearsyn_spark.stages.association.measures import MEASURES
from nearsyn_spark.stages.association.query import LOG_DICE, Collocations
from nearsyn_spark.stages.association.relations import Pair, Span, parse_span
from nearsyn_spark.stages.results import Record, Results, Tabular, tabulate

USUAL_SPAN = 2
CANDIDATES_FOR_EXAMPLE = 12  # More give plainer sentences, but much more of the corpus must be read for them.


class SketchEntry(Record, frozen=True):
    """`count` is the pair's in this relation, and `context_count` the collocate's in the corpus."""

    context: str
    relation: str
    score: float  # logDice
    count: int
    context_count: int
    example: str | None = None


class Sketch(dict[str, Results[SketchEntry]], Tabular):
    """The collocates of `word`, which occurs `count` times, by relation. `totals` has the pairs in each relation."""

    def __init__(self, word: str, count: int, entries: Mapping[str, Results[SketchEntry]], totals: dict[str, int]):
        super().__init__(entries)
        self.word = word
        self.count = count
        self.totals = totals

    def to_arrow(self) -> pa.Table:
        return tabulate(SketchEntry, [entry for entries in self.values() for entry in entries])


def draw_sketch(
    collocations: Collocations, id: int, top: int, min_count: int, span: Span | None, with_examples: bool
) -> Sketch:
    tables = collocations.tables
    rows = _count_contexts(collocations, id, span)
    names = (split_tag(tables.words[context_id])[0] for context_id in rows["context_id"].to_pylist())
    rows = rows.filter(np.array([any(map(str.isalnum, name)) for name in names], bool))
    context_ids, counts = columns(rows, "context_id", "count")
    scores = MEASURES[LOG_DICE](collocations.cells_by_frequency(id, rows, positions=1))

    entries = {}
    totals = {}
    for relation in pc.unique(rows["relation"]).to_pylist():
        is_in_relation = pc.equal(rows["relation"], relation).to_numpy()
        places = np.flatnonzero(is_in_relation & (counts >= min_count))
        strongest = [
            SketchEntry(
                tables.words[context_ids[at]],
                relation,
                float(scores[at]),
                int(counts[at]),
                int(tables.word_counts[context_ids[at]]),
            )
            for at in places[np.argsort(-scores[places], kind="stable")[:top]]
        ]
        if strongest:
            entries[relation] = Results(SketchEntry, strongest, total=len(places))
            totals[relation] = int(counts[is_in_relation].sum())
    ordered = sorted(entries, key=lambda relation: _place_relation(relation, totals[relation]))
    sketch = Sketch(tables.words[id], int(tables.word_counts[id]), {name: entries[name] for name in ordered}, totals)
    if with_examples and tables.has_text:
        _add_examples(sketch, collocations)
    return sketch


def _count_contexts(collocations: Collocations, id: int, span: Span | None) -> pa.Table:
    """Count by grammatical relation if the corpus is parsed and no span is asked for, and else by position."""
    if span is not None:
        return collocations.count_at(id, parse_span(span))
    if collocations.has_trees:
        return collocations.count_on_arcs(id)
    if not collocations.window:
        raise UsageError("the corpus is a list of single words, which have no collocates")
    return collocations.count_at(id, parse_span(min(USUAL_SPAN, collocations.window)))


def _place_relation(relation: str, total: int) -> tuple[int, str]:
    """Positions go from the nearest outwards, and grammatical relations from the most frequent down."""
    return (abs(int(relation)) if relation[1:].isdigit() else -total), relation


def _add_examples(sketch: Sketch, collocations: Collocations) -> None:
    places = [(entries, place) for entries in sketch.values() for place in range(len(entries))]
    pairs = [Pair(sketch.word, entries[place].context, entries[place].relation) for entries, place in places]
    counts = [entries[place].count for entries, place in places]
    lines = collocations.concordance.find_examples(pairs, np.minimum(counts, CANDIDATES_FOR_EXAMPLE))
    for (entries, place), line in zip(places, lines, strict=True):
        entries[place] = msgspec.structs.replace(entries[place], example=line.text if line else None)
