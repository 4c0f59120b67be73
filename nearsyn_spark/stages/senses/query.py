"""A word's senses, and the contexts that tell them apart, from a release."""

import numpy as np

from nearsyn_spark.errors import UsageError
from nearsyn_spark.numeric.arrays import Array, columns
from nearsyn_spark.stages.association.contexts import attribute_keys, describe_context
from nearsyn_spark.stages.association.query import Collocations
from nearsyn_spark.stages.query import ReleaseTables
from nearsyn_spark.stages.results import Record, Results, warn_if_cut_short
from nearsyn_spark.stages.senses import MOST_WORDS
from nearsyn_spark.store import layouts

MEMBERS_CONSULTED = 15  # More of a sense's words take longer to read, and hardly change its contexts.
LEAST_COUNT = 2  # One occurrence may be an accident.


class TellingContext(Record, frozen=True):
    context: str
    relation: str
    count: int  # with the word itself

    def as_text(self) -> str:
        return describe_context(self.context, self.relation)


class Sense(Record, frozen=True):
    sense: int  # from 1
    share: float  # of the word's neighbours, of which the nearer count more
    words: list[str]
    contexts: list[TellingContext]


def find_senses(
    tables: ReleaseTables, collocations: Collocations, id: int, top: int | None, contexts: int
) -> Results[Sense]:
    """Return a word's senses, the greatest first, each with `top` words and so many contexts."""
    if "senses" not in tables.records and tables.settings.similarity.queries:
        raise UsageError("this release has no senses: they need every word's neighbours, so unset similarity.queries")
    rows = tables.rows(layouts.SENSES, tables.words[id]).to_pylist()
    if id >= MOST_WORDS:
        raise UsageError(f"{tables.words[id]!r} is too rare: only the {MOST_WORDS:,} most frequent words have senses")
    members = [row["words"] for row in rows]
    warn_if_cut_short(top, max(map(len, members), default=0), tables.settings.senses.words, "senses.words")
    if contexts and rows:
        telling = _find_telling_contexts(tables, collocations, id, members, contexts)
    else:
        telling = [[] for _ in rows]
    senses = [
        Sense(row["sense"], row["share"], row["words"][:top], its_contexts)
        for row, its_contexts in zip(rows, telling, strict=True)
    ]
    return Results(Sense, senses)


def _find_telling_contexts(
    tables: ReleaseTables, collocations: Collocations, id: int, members: list[list[str]], top: int
) -> list[list[TellingContext]]:
    """Return for each sense the contexts of the word that its members have too, and those of other senses lack.

    score = ln(1 + count) · the word's weight · (the sense's support − the greatest support of another sense)
    """
    member_ids = [[tables.ids[word] for word in words[:MEMBERS_CONSULTED]] for words in members]
    wanted = sorted({id}.union(*member_ids))
    rows = tables.rows_of_keys(layouts.ASSOCIATIONS, wanted, *layouts.ASSOCIATIONS.schema.names)
    word_ids, counts, weights = columns(rows, "word_id", "count", "weight")
    keys = attribute_keys(rows, collocations.relations)
    of_word = np.flatnonzero((word_ids == id) & (weights > 0) & (counts >= LEAST_COUNT))
    if not len(of_word):
        return [[] for _ in members]

    def measure_support(ids: list[int]) -> Array:
        """Return the mean of these words' positive weights for each of the word's contexts."""
        is_shared = np.isin(word_ids, ids) & (weights > 0) & np.isin(keys, keys[of_word])
        return np.bincount(keys[of_word].searchsorted(keys[is_shared]), weights[is_shared], len(of_word)) / len(ids)

    supports = np.array([measure_support(ids) for ids in member_ids])
    telling = []
    for sense, support in enumerate(supports):
        rival_support = np.delete(supports, sense, axis=0).max(axis=0, initial=0)
        scores = np.log1p(counts[of_word]) * weights[of_word] * (support - rival_support)
        best = np.argsort(-scores, kind="stable")[:top]
        best_rows = rows.take(of_word[best[scores[best] > 0]]).to_pylist()
        telling.append(
            [
                TellingContext(collocations.name_of(row["context_id"]), row["relation"], row["count"])
                for row in best_rows
            ]
        )
    return telling
