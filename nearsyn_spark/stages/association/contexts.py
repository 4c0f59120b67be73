"""How a pair of words becomes an attribute of each, and the attributes' totals."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from nearsyn_spark.forks import cached_property
from nearsyn_spark.numeric.arrays import Array, columns, dictionary_column, positions_in, run_starts
from nearsyn_spark.settings.sections import AssociationSettings, Context
from nearsyn_spark.stages.association.measures import Cells

ENTROPY_DECIMALS = 9  # The sums are no more precise than this.
WINDOW_CONTEXTS = "positional", "directional", "bag"


def attribute_relations(context: Context, relation: str) -> tuple[str, str]:
    """What the second word of a pair is to the first, and the first to the second."""
    return {
        "positional": (f"+{relation}", f"-{relation}"),
        "directional": ("right", "left"),
        "bag": ("near", "near"),
        "dependency": (relation, f"{relation}-of"),
    }[context]


def attribute_keys(rows: pa.Table, relations: Sequence[str]) -> Array:
    """One small integer for each row's context and relation."""
    keys = rows["context_id"].to_numpy().astype(np.int64)
    keys *= len(relations)
    keys += positions_in(rows["relation"], relations)
    return keys


def attribute_table(counts: Array, words: Array, information: Array, relations: Sequence[str]) -> pa.Table:
    """The arrays have Σ O, the number of words and Σ O·ln O for each key. The entropy is ln Σ O − Σ O·ln O / Σ O."""
    keys = np.flatnonzero(words)
    context_ids, relation_numbers = np.divmod(keys, max(len(relations), 1))
    entropy = np.log(counts[keys]) - information[keys] / counts[keys]
    return pa.table(
        {
            "context_id": context_ids,
            "relation": dictionary_column(relation_numbers, relations),
            "count": counts[keys],
            "words": words[keys],
            "entropy": np.round(np.maximum(entropy, 0), ENTROPY_DECIMALS),
        }
    )


class Marginals:
    """Turns rows of the `contexts` table into contingency cells."""

    def __init__(self, attributes: pa.Table, relations: Sequence[str], settings: AssociationSettings) -> None:
        self.relations = relations
        self.shift = settings.shift
        self.keys = attribute_keys(attributes, relations)
        counts, self.words, self.entropy = columns(attributes, "count", "words", "entropy")
        self.most_words = int(self.words.max(initial=0))
        self.counts = counts.astype(float)
        self.total = float(counts.sum())
        powers = self.counts**settings.smoothing
        self.smoothed = powers / powers.sum()

    @cached_property
    def _place_of_key(self) -> Array:
        places = np.zeros(self.keys.max(initial=0) + 1, np.int32)
        places[self.keys] = np.arange(len(self.keys))
        return places

    def places(self, rows: pa.Table) -> Array:
        """Each row's place in the `attributes` table."""
        return self._place_of_key.take(attribute_keys(rows, self.relations))

    def cells(self, rows: pa.Table, min_count: int = 1) -> tuple[pa.Table, Cells]:
        """`rows` holds whole words. Those below `min_count` are dropped, but still count in the totals."""
        word, count = columns(rows, "word_id", "count")
        starts = run_starts(word)
        word_totals = np.add.reduceat(count, starts)
        word_maxima = np.maximum.reduceat(count, starts)
        rows_per_word = np.diff(starts, append=len(word))
        if min_count > 1:
            is_kept = count >= min_count
            rows = rows.filter(is_kept)
            count = count[is_kept]
            rows_per_word = np.add.reduceat(is_kept, starts, dtype=np.int64)
        attribute = self.places(rows).astype(np.intp)
        return rows, Cells(
            O=count.astype(float),
            R=np.repeat(word_totals.astype(float), rows_per_word),
            C=self.counts.take(attribute),
            N=self.total,
            row_max=np.repeat(word_maxima.astype(float), rows_per_word),
            df=self.words.take(attribute),
            df_max=self.most_words,
            entropy=self.entropy.take(attribute),
            smoothed=self.smoothed.take(attribute),
            shift=self.shift,
        )


def describe_context(context: str, relation: str) -> str:
    """Write a position as a picture, such as `_ message` for the next word, and any other relation by its name."""
    if relation in ("near", "document"):
        return context
    distance = relation[1:]
    if not distance.isdigit():
        return f"{relation}:{context}"
    words_between = ["·"] * (int(distance) - 1)
    if relation.startswith("+"):
        return " ".join(["_", *words_between, context])
    return " ".join([context, *words_between, "_"])
