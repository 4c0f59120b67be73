"""A network with one hidden layer over the features of a pair. scripts/train_synonyms.py makes its weights."""

from functools import cache
from importlib.resources import files

import msgspec
import numpy as np
import pyarrow as pa
from scipy import special

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.stages.synonyms.features import Pairs

LEAST_PROBABILITY = 0.1
# The network knows only English, and 2-grams do not show which words are listed together. Then only respellings pass.
UNPROVEN = 0.25


class Network(msgspec.Struct):
    features: list[str]
    low: list[float]  # Features are clipped to the range that training saw, and scaled to [-1, 1].
    high: list[float]
    hidden: list[list[float]]  # The last row is the bias.
    output: list[float]

    def inputs(self, pairs: Pairs) -> Array:
        low, high = np.array(self.low), np.array(self.high)
        values = np.column_stack([pairs.features[name] for name in self.features])
        return 2 * (values.clip(low, high) - low) / np.maximum(high - low, 1e-9) - 1

    def probabilities(self, pairs: Pairs) -> Array:
        hidden, output = np.array(self.hidden), np.array(self.output)
        return special.expit(np.maximum(self.inputs(pairs) @ hidden[:-1] + hidden[-1], 0) @ output[:-1] + output[-1])


@cache
def shipped() -> Network:
    return msgspec.json.decode(files(__package__).joinpath("network.json").read_bytes(), type=Network)


def judged(pairs: Pairs, words: pa.Array, is_proven: bool) -> pa.Table:
    """The `synonyms` table, the likeliest pair first."""
    own, probability = pairs.features, shipped().probabilities(pairs)
    if not is_proven:
        probability = np.where(own["respelling"], probability, np.minimum(probability, UNPROVEN))
    notes = {
        "another spelling": own["respelling"],
        "explained by each other": own["glossed"] > 0,
        "listed together": own["one apart"] > 2,
        "set against each other": own["opposed"] > 0,
        "not in the dictionary": ~own["least in the dictionary"],
    }
    kept = np.flatnonzero(probability >= LEAST_PROBABILITY)
    ranks = np.rint(np.exp([own["least rank"], own["greatest rank"]])).astype(int)
    evidence = [
        "; ".join([f"ranks {ranks[0, at]} and {ranks[1, at]}", *(note for note, holds in notes.items() if holds[at])])
        for at in kept
    ]
    rows = {
        "word": words.take(pairs.first[kept]),
        "synonym": words.take(pairs.second[kept]),
        "probability": probability[kept].round(4),
        "evidence": pa.array(evidence, pa.string()),
    }
    return pa.table(rows).sort_by([("probability", "descending"), ("word", "ascending"), ("synonym", "ascending")])
