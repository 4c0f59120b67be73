"""Train the network that judges synonyms, and write nearsyn_spark/stages/synonyms/network.json.

Give corpora of different sizes, each as a folder or a quoted glob. It needs scikit-learn. Two words are synonyms if
a WordNet synset is among the first senses of both; pairs that WordNet links less closely are left out.
"""

import argparse
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from sklearn.metrics import average_precision_score
from sklearn.neural_network import MLPClassifier

from nearsyn_spark.language.english import english_lemmas
from nearsyn_spark.language.wordnet import PARTS, read_wordnet
from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.pipeline.request import Request
from nearsyn_spark.settings import Settings
from nearsyn_spark.spark.builder import Store
from nearsyn_spark.spark.cluster import Cluster
from nearsyn_spark.stages.synonyms import classifier
from nearsyn_spark.store.files import LocalFiles

SYNONYMS, OTHERS, UNCLEAR = 1, 0, -1
MAIN_SENSES = 3  # of a word in each part of speech; WordNet's later senses are rare in a corpus
CLIPPED_SHARE = 0.001  # of each feature's values, at either end
HELD_OUT_ONE_IN = 4  # Pairs are held out by their first word in the alphabet, so a word's pairs mostly stay together.
HIDDEN_UNITS = 48
DECIMALS = 4
WORKER_MB = 1024


def read_main_senses(folder: str) -> dict[str, set[str]]:
    """Give each word the keys of its commonest synsets. WordNet's index ends a line with them, commonest first."""
    main_senses = defaultdict(set)
    for letter, part in PARTS.items():
        for line in Path(folder, f"index.{part}").read_text().splitlines():
            fields = line.split()
            if fields[1:2] != [letter]:  # a line of the licence
                continue
            offsets = fields[-int(fields[2]) :]
            main_senses[fields[0].replace("_", " ")].update(letter + offset for offset in offsets[:MAIN_SENSES])
    return main_senses


class Labeller:
    """Labels pairs of words by WordNet."""

    def __init__(self, folder: str) -> None:
        self.synsets = read_wordnet(LocalFiles(), folder)
        self.main_senses = read_main_senses(folder)
        self.all_senses: dict[str, set[str]] = defaultdict(set)
        for key, synset in self.synsets.items():
            for word in synset.words:
                self.all_senses[word.lower()].add(key)
        self.senses_of = cache(self._find_senses)

    def _find_senses(self, word: str) -> tuple[set[str], set[str]]:
        """Give the main senses, and all the senses, of a word and its lemmas."""
        lemmas = [word, *english_lemmas(word, self.all_senses)]
        main = {key for lemma in lemmas for key in self.main_senses.get(lemma, ())}
        every = {key for lemma in lemmas for key in self.all_senses.get(lemma, ())}
        return main, every

    def label(self, first: str, second: str, is_respelling: bool) -> int:
        first_main, first_all = self.senses_of(first)
        second_main, second_all = self.senses_of(second)
        if is_respelling or first_main & second_main:
            return SYNONYMS
        share_a_rare_sense = first_all & second_main or first_main & second_all
        are_linked = any(second_main.intersection(self.synsets[key].near) for key in first_main)
        return UNCLEAR if share_a_rare_sense or are_linked else OTHERS


class Examples(NamedTuple):
    features: dict[str, Array]
    labels: Array
    is_held_out: Array


def gather_examples(corpora: list[str], store: Store, labeller: Labeller) -> Examples:
    columns = defaultdict(list)
    labels: list[int] = []
    earlier_words: list[str] = []
    for corpus in corpora:
        nodes = Request(store, [corpus], Settings()).resolver()
        for pairs in nodes["near_pairs"]:
            first_words = nodes["vocabulary"].words.take(pairs.first).to_pylist()
            second_words = nodes["vocabulary"].words.take(pairs.second).to_pylist()
            labels += map(labeller.label, first_words, second_words, pairs.features["respelling"])
            earlier_words += map(min, first_words, second_words)
            for name, values in pairs.features.items():
                columns[name].append(values)
    features = {name: np.concatenate(pieces).astype(float) for name, pieces in columns.items()}
    _, word_numbers = np.unique(earlier_words, return_inverse=True)
    return Examples(features, np.array(labels), word_numbers % HELD_OUT_ONE_IN == 0)


def train(examples: Examples) -> classifier.Network:
    """Fit the network, and print how it does on the held-out pairs."""
    features, labels, is_held_out = examples
    low = [np.quantile(values, CLIPPED_SHARE).round(DECIMALS).item() for values in features.values()]
    high = [np.quantile(values, 1 - CLIPPED_SHARE).round(DECIMALS).item() for values in features.values()]
    network = classifier.Network(list(features), low, high, hidden=[], output=[])
    inputs = network.scale_inputs(features)
    training = (labels != UNCLEAR) & ~is_held_out
    testing = (labels != UNCLEAR) & is_held_out

    model = MLPClassifier(
        [HIDDEN_UNITS], alpha=0.03, batch_size=1024, learning_rate_init=0.002, max_iter=200, random_state=0
    )
    model.fit(inputs[training], labels[training])
    network.hidden = np.vstack([model.coefs_[0], model.intercepts_[0]]).round(DECIMALS).tolist()
    network.output = np.append(model.coefs_[1], model.intercepts_[1]).round(DECIMALS).tolist()

    precision = average_precision_score(labels[testing], model.predict_proba(inputs[testing])[:, 1])
    print(f"{training.sum():,} pairs; held out: average precision {precision:.3f}, chance {labels[testing].mean():.3f}")
    return network


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+")
    parser.add_argument("--wordnet", required=True)
    parser.add_argument("--store", required=True)
    arguments = parser.parse_args()
    labeller = Labeller(arguments.wordnet)
    store = Store(Cluster(None, WORKER_MB), arguments.store)
    with store.locked():
        examples = gather_examples(arguments.corpora, store, labeller)
    network = train(examples)
    Path(classifier.__file__).with_name("network.json").write_bytes(msgspec.json.encode(network) + b"\n")


if __name__ == "__main__":
    main()
