"""Train the trees that judge synonyms, and write nearsyn_spark/stages/synonyms/forest.json. It needs scikit-learn.

    python scripts/train_synonyms.py medicine=TRIALS spanish=DEBATES ... --store DIR

synonym_labels.tsv, beside this file, has the pairs to learn from. They are model-labelled: a language model was shown
two terms and what the corpus is about, and answered `valid`, `unsearched` (the same meaning, but no term that anyone
would type), `opposite` or `other`. The first pairs were drawn by a rule of thumb, and the rest from the likelier pairs
of the trees so far, from the commonest words' nearest, and from WordNet's opposites. No label is a thesaurus's.
docs/benchmarks.md describes the corpora.

A corpus's name is that of its labels. Name it twice, the second time with a corpus of its n-grams, to learn from both.
"""

import argparse
import csv
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.pipeline.request import Request
from nearsyn_spark.settings import Settings
from nearsyn_spark.spark.builder import Store
from nearsyn_spark.spark.cluster import Cluster
from nearsyn_spark.stages.synonyms import classifier
from nearsyn_spark.stages.synonyms.evidence import Evidence
from nearsyn_spark.stages.synonyms.features import describe_pairs
from nearsyn_spark.stages.synonyms.spelling import compare_spellings
from nearsyn_spark.stages.synonyms.terms import LONGEST

LABELS = Path(__file__).with_name("synonym_labels.tsv")
FOREST = Path(classifier.__file__).with_name("forest.json")
OPPOSITE_WEIGHT = 4  # To ship a pair of opposites is this many times as bad as any other mistake.
# More of these never makes a pair less likely. In formulaic text, siblings have nearly the same contexts, and the trees
# would learn to doubt every pair that has.
NEVER_AGAINST = "cosine left", "cosine right", "is respelling"
TREES = 600
DEPTH = 5
DECIMALS = 6
WORKER_MB = 1024


class Examples(NamedTuple):
    features: list[str]
    values: Array  # a row for each labelled pair
    labels: Array


def read_labels(corpus: str) -> dict[frozenset[str], str]:
    with open(LABELS, encoding="utf-8") as file:
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        return {frozenset((row["term"], row["other"])): row["model_label"] for row in rows if row["corpus"] == corpus}


def gather_examples(evidence: Evidence, labels: dict[frozenset[str], str]) -> Examples:
    pairs = evidence.pairs
    features = describe_pairs(evidence, compare_spellings(evidence.terms, pairs.first, pairs.second, evidence.language))
    terms = evidence.terms.terms.to_pylist()
    of_pairs = np.array(
        [labels.get(frozenset((terms[a], terms[b])), "") for a, b in zip(pairs.first, pairs.second, strict=True)]
    )
    labelled = np.flatnonzero(of_pairs != "")
    values = np.array([feature[labelled] for feature in features.values()], np.float32).T
    return Examples(list(features), values, of_pairs[labelled])


def train(corpora: list[Examples]) -> classifier.Forest:
    values = np.vstack([examples.values for examples in corpora])
    labels = np.concatenate([examples.labels for examples in corpora])
    model = HistGradientBoostingClassifier(
        max_iter=TREES,
        max_depth=DEPTH,
        max_leaf_nodes=None,
        learning_rate=0.06,
        max_features=0.15,
        max_bins=63,
        min_samples_leaf=30,
        l2_regularization=5,
        monotonic_cst=[int(name in NEVER_AGAINST) for name in corpora[0].features],
        early_stopping=False,
        random_state=0,
    )
    model.fit(values, labels == "valid", sample_weight=np.where(labels == "opposite", OPPOSITE_WEIGHT, 1))
    forest = as_forest(model, corpora[0].features)
    ours = forest.log_odds(dict(zip(forest.features, values.T, strict=True)))
    if np.median(np.abs(ours - model.decision_function(values))) > 0.01:
        raise SystemExit("this version of scikit-learn stores its trees in another way")
    return forest


def as_forest(model: HistGradientBoostingClassifier, features: list[str]) -> classifier.Forest:
    """Fill out each tree to DEPTH levels, by repeating any leaf that lies higher."""
    forest = classifier.Forest(features, [], [], [])
    start = float(model._baseline_prediction[0, 0]) / TREES
    for [tree] in model._predictors:
        level = tree.nodes[:1]
        inner = []
        for _ in range(DEPTH):
            inner += list(level)
            children = [
                [node, node] if node["is_leaf"] else tree.nodes[[node["left"], node["right"]]] for node in level
            ]
            level = [child for both in children for child in both]
        forest.tested.append([int(node["feature_idx"]) for node in inner])
        # A threshold often equals a common value, which must stay below it however either is rounded.
        forest.thresholds.append([round(float(node["num_threshold"]) + 10**-DECIMALS, DECIMALS) for node in inner])
        forest.leaves.append([round(float(node["value"]) + start, DECIMALS) for node in level])
    return forest


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", nargs="+", metavar="NAME=PATH")
    parser.add_argument("--store", required=True)
    arguments = parser.parse_args()
    store = Store(Cluster(None, WORKER_MB), arguments.store)
    corpora = []
    with store.locked():
        for name, _, path in (corpus.partition("=") for corpus in arguments.corpora):
            for longest in (1, LONGEST):
                settings = Settings().updated({"counts.deduplicate": True, "similarity.longest_term": longest})
                evidence = Request(store, [path], settings).resolver()["pair_evidence"]
                corpora.append(gather_examples(evidence, read_labels(name)))
    FOREST.write_bytes(msgspec.json.encode(train(corpora)) + b"\n")


if __name__ == "__main__":
    main()
