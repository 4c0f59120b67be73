"""How a pair of words becomes an attribute of each, and the attributes' totals."""

from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa

from nearsyn_spark.forks import cached_property
from nearsyn_spark.numeric.arrays import Array, columns, dictionary_column, positions_in, run_starts
from nearsyn_spark.settings.sections import AssociationSettings, Context
from nearsyn_spark.stages.association.measures import Cells


def attribute_relations(context: Context, relation: str) -> tuple[str, str]:
    """What the second word of a pair is to the first, and the first to the second."""
    return {
        "positional": (f"+{relation}", f"-{relation}"),
        "directional": ("right", "left"),
        "bag": ("near", "near"),
        "dependency": (relation, f"{relation}-of"),
    }[context]


def attribute_keys(rows: pa.Table, relations: Sequence[str]) -> Array:
    """One small integer for each row's (context_id, relation)."""
    keys = rows["context_id"].to_numpy().astype(np.int64)
    keys *= len(relations)
    keys += positions_in(rows["relation"], relations)
    return keys


def attribute_sums(batches: Iterable[pa.Table], relations: Sequence[str], contexts: int) -> tuple[Array, ...]:
    """The keys seen, and for each its Σ O, its number of words and its Σ O·ln O."""
    counts, words, information = (np.zeros(contexts * len(relations), kind) for kind in (np.int64, np.int64, float))
    for rows in batches:
        keys, count = attribute_keys(rows, relations), rows["count"].to_numpy()
        np.add.at(counts, keys, count)
        np.add.at(words, keys, 1)
        repeated = count > 1
        np.add.at(information, keys[repeated], count[repeated] * np.log(count[repeated]))
    keys = np.flatnonzero(words)
    return keys, counts[keys], words[keys], information[keys]


def attribute_table(sums: Sequence[tuple[Array, ...]], relations: Sequence[str]) -> pa.Table:
    nothing = np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0)
    keys, *parts = map(np.concatenate, zip(nothing, *sums, strict=True))
    order = np.argsort(keys, kind="stable")
    starts = run_starts(keys[order])
    counts, words, information = (np.add.reduceat(part[order], starts) for part in parts)
    context, relation = np.divmod(keys[order][starts], max(len(relations), 1))
    # Rounded, since the last digits of a sum depend on how it was split among tasks.
    entropy = np.round(np.maximum(np.log(counts) - information / counts, 0), 9)
    return pa.table(
        {
            "context_id": context,
            "relation": dictionary_column(relation, relations),
            "count": counts,
            "words": words,
            "entropy": entropy,
        }
    )


class Marginals:
    """Turns rows of the `contexts` table into contingency cells."""

    def __init__(self, attributes: pa.Table, relations: Sequence[str], settings: AssociationSettings) -> None:
        self.relations, self.shift = relations, settings.shift
        self.keys = attribute_keys(attributes, relations)
        counts, self.words, self.entropy = columns(attributes, "count", "words", "entropy")
        self.counts, self.total = counts.astype(float), float(counts.sum())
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
        totals, greatest = np.add.reduceat(count, starts), np.maximum.reduceat(count, starts)
        lengths = np.diff(starts, append=len(word))
        if min_count > 1:
            keep = count >= min_count
            rows, count, lengths = (rows.filter(keep), count[keep], np.add.reduceat(keep, starts, dtype=np.int64))
        at = self.places(rows).astype(np.intp)
        return rows, Cells(
            O=count.astype(float),
            R=np.repeat(totals.astype(float), lengths),
            C=self.counts.take(at),
            N=self.total,
            row_max=np.repeat(greatest.astype(float), lengths),
            df=self.words.take(at),
            df_max=int(self.words.max(initial=0)),
            entropy=self.entropy.take(at),
            smoothed=self.smoothed.take(at),
            shift=self.shift,
        )
