"""A network with one hidden layer over the features of a pair. scripts/train_synonyms.py makes its weights."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files

import msgspec
import numpy as np
import pyarrow as pa
import scipy  # It loads `special` on first use, which spares every job that has no need of it.

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.stages.synonyms.features import Pairs

LEAST_PROBABILITY = 0.1  # A less likely pair is not worth a curator's time.
# The network knows only English, and 2-grams do not show which words are listed together. Then a pair that is not a
# respelling gets at most this probability, which is below the default `export.threshold`.
MOST_IF_UNPROVEN = 0.25
OFTEN_LISTED = 2  # The feature "one apart" passes this at about 6 sightings in 3,000 occurrences.
LEAST_RANGE = 1e-9  # It stands in for the range of a feature that never varied in training.


class Network(msgspec.Struct):
    features: list[str]
    low: list[float]  # the least value of each feature that training saw
    high: list[float]
    hidden: list[list[float]]  # The last row is the bias.
    output: list[float]  # The last number is the bias.

    def scale_inputs(self, features: Mapping[str, Array]) -> Array:
        """Give a row for each pair, with each feature clipped to the range that training saw and scaled to [-1, 1]."""
        low = np.array(self.low)
        high = np.array(self.high)
        values = np.column_stack([features[name] for name in self.features])
        return 2 * (values.clip(low, high) - low) / np.maximum(high - low, LEAST_RANGE) - 1

    def predict(self, features: Mapping[str, Array]) -> Array:
        """probability = sigmoid(ReLU(inputs · hidden + bias) · output + bias)"""
        hidden = np.array(self.hidden)
        output = np.array(self.output)
        activations = np.maximum(self.scale_inputs(features) @ hidden[:-1] + hidden[-1], 0)
        return scipy.special.expit(activations @ output[:-1] + output[-1])


@cache
def load_network() -> Network:
    return msgspec.json.decode(files(__package__).joinpath("network.json").read_bytes(), type=Network)


def _describe_evidence(features: Mapping[str, Array], rows: Array) -> list[str]:
    """Say in a few words, for a curator, what is known of the pairs in these rows."""
    notes = {
        "another spelling": features["respelling"],
        "explained by each other": features["glossed"] > 0,
        "listed together": features["one apart"] > OFTEN_LISTED,
        "set against each other": features["opposed"] > 0,
        "not in the dictionary": ~features["least in the dictionary"],
    }
    log_ranks = [features["least rank"], features["greatest rank"]]
    least_rank, greatest_rank = np.rint(np.exp(log_ranks)).astype(int)
    descriptions = []
    for row in rows:
        true_notes = [note for note, holds in notes.items() if holds[row]]
        descriptions.append("; ".join([f"ranks {least_rank[row]} and {greatest_rank[row]}", *true_notes]))
    return descriptions


def judge_pairs(pairs: Pairs, words: pa.Array, counts: Array, is_like_training: bool) -> pa.Table:
    """Give a row of `synonyms` for each likely pair.

    The network learnt from English with counts of listed words. On a corpus unlike that, its probabilities are capped.
    """
    probabilities = load_network().predict(pairs.features)
    if not is_like_training:
        capped = np.minimum(probabilities, MOST_IF_UNPROVEN)
        probabilities = np.where(pairs.features["respelling"], probabilities, capped)
    kept = np.flatnonzero(probabilities >= LEAST_PROBABILITY)
    return pa.table(
        {
            "word": words.take(pairs.first[kept]),
            "synonym": words.take(pairs.second[kept]),
            "probability": probabilities[kept].round(4),
            "evidence": pa.array(_describe_evidence(pairs.features, kept), pa.string()),
            "kind": pa.array(np.where(pairs.features["respelling"][kept], "spelling", "synonym"), pa.string()),
            "one_way": np.zeros(len(kept), bool),
            "word_count": counts[pairs.first[kept]].astype(np.int64),
            "synonym_count": counts[pairs.second[kept]].astype(np.int64),
            "word_lemma": words.take(pairs.first[kept]),
            "synonym_lemma": words.take(pairs.second[kept]),
        }
    )
