"""The passes over one made-up sentence, which compile the kernels of the real ones before the workers need them."""

import numpy as np
import pyarrow as pa

from nearsyn_spark.corpus.segment import ARRAYS, END_ID, SENTENCES, START_ID, Segment
from nearsyn_spark.language.languages import ENGLISH
from nearsyn_spark.language.tokeniser import MARKERS
from nearsyn_spark.stages.counts.cells import KeyPacking, add_up
from nearsyn_spark.stages.counts.phrases import Phrases
from nearsyn_spark.stages.synonyms.classifier import load_forest
from nearsyn_spark.stages.synonyms.contexts import RELATIONS, Totals, Weigher, count_contexts
from nearsyn_spark.stages.synonyms.definitions import find_definitions
from nearsyn_spark.stages.synonyms.meetings import Partners, count_meetings
from nearsyn_spark.stages.synonyms.overlap import measure_overlap
from nearsyn_spark.stages.synonyms.words import Words

SENTENCE = "blood", "pressure", "(", "BP", ")"
TERMS = "blood pressure", "BP"


def rehearse_synonyms() -> None:
    """Take the steps of the files in build/, with arrays of the same types."""
    segment = _make_segment()
    find_definitions(segment, ENGLISH)

    words = Words.of(segment.words, np.arange(len(segment.words)), ENGLISH)
    terms = Phrases(TERMS)
    packing = KeyPacking(len(TERMS), len(segment.words), len(RELATIONS))
    add_up(list(count_contexts(segment, words, terms, np.ones(len(TERMS)), packing)))

    first = np.array([0])
    second = np.array([1])
    lemma_of_term = pa.array(range(len(TERMS)), pa.int32()).to_numpy()
    count_meetings([segment], words, terms, Partners.of(lemma_of_term, first, second))

    ones = np.ones((len(TERMS), len(RELATIONS)), np.int64)
    term, attribute, count = np.ones((3, 1), np.int32)
    measure_overlap(term, attribute, count, Weigher(Totals(ones, ones, ones, ones, ones)), first, second)

    forest = load_forest()
    forest.log_odds(dict.fromkeys(forest.features, np.zeros(1)))


def _make_segment() -> Segment:
    words = pa.array([*MARKERS, *SENTENCE])
    tokens = np.array([START_ID, *range(len(MARKERS), len(words)), END_ID], np.int32)
    arrays = {name: np.ones(1, about["dtype"]) for name, about in ARRAYS.items()}
    arrays |= {"tokens": tokens, "forms": tokens, "lengths": np.array([len(tokens)], np.int32)}
    return Segment(SENTENCES, words, written=words, **arrays)
