"""Train the network that judges synonyms, and write nearsyn_spark/synonyms/network.json.

Give corpora of different sizes, each as a folder or a quoted glob. It needs scikit-learn. Two words are synonyms if
a WordNet synset is among the first senses of both; pairs that WordNet links less closely are left out.
"""

import argparse
from collections import defaultdict
from functools import cache
from pathlib import Path

import msgspec
import numpy as np
from sklearn.metrics import average_precision_score
from sklearn.neural_network import MLPClassifier

from nearsyn_spark.language.english import english_lemmas
from nearsyn_spark.language.wordnet import PARTS, read_wordnet
from nearsyn_spark.pipeline.request import Request
from nearsyn_spark.settings import Settings
from nearsyn_spark.spark.builder import Store
from nearsyn_spark.spark.cluster import Cluster
from nearsyn_spark.stages.synonyms import classifier
from nearsyn_spark.store.files import LocalFiles

SYNONYMS, OTHERS, UNCLEAR = 1, 0, -1
MAIN_SENSES = 3


def main_senses(folder):
    """For each word, the keys of its commonest synsets in each part of speech. The index lists them in that order."""
    found = defaultdict(set)
    for letter, part in PARTS.items():
        for fields in map(str.split, Path(folder, f"index.{part}").read_text().splitlines()):
            if fields[1:2] == [letter]:
                found[fields[0].replace("_", " ")].update(
                    letter + own for own in fields[-int(fields[2]) :][:MAIN_SENSES]
                )
    return found


def labeller(folder):
    synsets, senses, main = read_wordnet(LocalFiles(), folder), defaultdict(set), main_senses(folder)
    for key, synset in synsets.items():
        for word in synset.words:
            senses[word.lower()].add(key)

    @cache
    def keys_of(word):
        lemmas = [word, *english_lemmas(word, senses)]
        return [set().union(*(known.get(lemma, ()) for lemma in lemmas)) for known in (main, senses)]

    def label(first, second, is_respelling):
        (own_main, own), (their_main, theirs) = keys_of(first), keys_of(second)
        if own_main & their_main or is_respelling:
            return SYNONYMS
        linked = (
            own & their_main or own_main & theirs or any(their_main.intersection(synsets[key].near) for key in own_main)
        )
        return UNCLEAR if linked else OTHERS

    return label


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+")
    parser.add_argument("--wordnet", required=True)
    parser.add_argument("--store", required=True)
    arguments = parser.parse_args()
    label, store, found, labels, names = (
        labeller(arguments.wordnet),
        Store(Cluster(None, 1024), arguments.store),
        [],
        [],
        [],
    )
    with store.locked():
        for corpus in arguments.corpora:
            nodes = Request(store, [corpus], Settings()).resolver()
            found.append(pairs := nodes["near_pairs"])
            words = [nodes["vocabulary"].words.take(ids).to_pylist() for ids in (pairs.first, pairs.second)]
            labels += map(label, *words, pairs.features["respelling"])
            names += map(min, *words)
    features = {name: np.concatenate([own.features[name] for own in found]).astype(float) for name in found[0].features}
    low, high = ([np.quantile(own, share).round(4).item() for own in features.values()] for share in (0.001, 0.999))
    network = classifier.Network(list(features), low, high, [], [])
    inputs, labels = network.scale_inputs(features), np.array(labels)
    held_out = np.unique(names, return_inverse=True)[1] % 4 == 0
    training, testing = (labels != UNCLEAR) & ~held_out, (labels != UNCLEAR) & held_out
    model = MLPClassifier([48], alpha=0.03, batch_size=1024, learning_rate_init=0.002, max_iter=200, random_state=0)
    model.fit(inputs[training], labels[training])
    network.hidden = np.vstack([model.coefs_[0], model.intercepts_[0]]).round(4).tolist()
    network.output = np.append(model.coefs_[1], model.intercepts_[1]).round(4).tolist()
    precision = average_precision_score(labels[testing], model.predict_proba(inputs[testing])[:, 1])
    print(f"{training.sum():,} pairs; held out: average precision {precision:.3f}, chance {labels[testing].mean():.3f}")
    Path(classifier.__file__).with_name("network.json").write_bytes(msgspec.json.encode(network) + b"\n")


if __name__ == "__main__":
    main()
