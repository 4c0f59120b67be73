"""The evidence on each pair, as numbers for the classifier. None needs a dictionary.

Similarities enter as ratios, to a term's other neighbours or to itself, and meetings as rates, since those hold across
corpora. The features' names are those of forest.json, which must be trained again if any feature changes.
"""

import numpy as np

from nearsyn_spark.stages.synonyms.evidence import Evidence
from nearsyn_spark.stages.synonyms.features import company, likeness, relatives, single, wording
from nearsyn_spark.stages.synonyms.features.numbers import Features, least_and_greatest
from nearsyn_spark.stages.synonyms.spelling import Spelling


def describe_pairs(evidence: Evidence, spelling: Spelling) -> Features:
    first, second = evidence.pairs.first, evidence.pairs.second
    features: Features = {}

    def add(group: Features, suffix: str = "") -> None:
        features.update((name + suffix, values.astype(np.float32, copy=False)) for name, values in group.items())

    add(likeness.from_lists(evidence, evidence.lists))
    add(likeness.from_lists(evidence, evidence.word_lists), " in the thesaurus")
    add(likeness.from_overlap(evidence))
    add(company.from_meetings(evidence))
    add(company.from_neighbours(evidence, features))
    of_terms = single.describe_terms(evidence)
    for name, values in of_terms.items():
        add(least_and_greatest(name, values[first], values[second]))
    add({"imbalance": np.log(evidence.terms.counts[first] / evidence.terms.counts[second])})
    add(wording.from_spelling(spelling, features))
    add(wording.from_definitions(evidence, of_terms))
    add(relatives.from_shared_words(evidence, features))
    add(relatives.from_core(evidence, features))
    add(relatives.from_rivals(evidence, features))
    add(relatives.from_family(evidence, features))
    add({"has phrases": np.full(len(first), evidence.lists is not evidence.word_lists)})
    add({"is running text": np.full(len(first), evidence.is_running_text)})
    return features
