"""Finding phrases in a segment."""

import numpy as np
import pyarrow as pa

from nearsyn_spark.corpus.segment import ARRAYS, Segment
from nearsyn_spark.stages.counts.phrases import Phrases


def test_phrases_are_all_found_where_they_outnumber_the_tokens():
    words = pa.array(["<s>", "</s>", "<unk>", "very"])
    arrays = {name: np.zeros(0, about["dtype"]) for name, about in ARRAYS.items()}
    arrays |= {"tokens": np.full(4, 3, np.int32), "lengths": np.array([4], np.int32)}
    matches = Phrases(["very", "very very"]).find(Segment(4, words, **arrays))
    assert matches.tolist() == [[start, length, length - 1] for start in range(4) for length in (1, 2)][:-1]
