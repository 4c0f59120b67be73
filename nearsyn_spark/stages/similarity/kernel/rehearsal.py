"""A search among a few made-up words, which compiles the kernels of the real one before the workers need them."""

import numpy as np
import pyarrow as pa

from nearsyn_spark.numeric.arrays import columns
from nearsyn_spark.numeric.plugins import Plugin
from nearsyn_spark.stages.similarity.blocks import assemble_matrix, deal_into_blocks
from nearsyn_spark.stages.similarity.kernel.kernel_measure import KernelMeasure
from nearsyn_spark.stages.similarity.kernel.neighbour_lists import merge_lists
from nearsyn_spark.stages.similarity.kernel.search import nearest
from nearsyn_spark.stages.similarity.measures import Measure, TableTotals

WORDS = 500
ATTRIBUTES = 400
NEIGHBOURS = 5


def rehearse_search(measure: Plugin[Measure]) -> None:
    """Take the steps of build/neighbours.py, with arrays of the same types. A user's measure is not tried here."""
    if not measure.is_built_in:
        return
    # Attribute a is held by one word in a + 1, so there is both a head and a tail.
    word, attribute = np.nonzero(np.random.default_rng(0).random((WORDS, ATTRIBUTES)) * np.arange(ATTRIBUTES) < 1)
    weight = 1 / (1 + (word + attribute) % 7)
    entries = pa.table({"word": word.astype(np.int32), "attribute": attribute.astype(np.int32), "weight": weight})
    shape = WORDS, ATTRIBUTES
    runs = [runs for _, runs in deal_into_blocks(entries, shape, 1)]
    matrix = assemble_matrix(runs, np.arange(WORDS), shape, lambda: None)
    labels = np.arange(WORDS, dtype=np.int32)
    totals = TableTotals(np.bincount(attribute, weight, ATTRIBUTES), ATTRIBUTES)
    best = nearest(matrix, KernelMeasure(measure.value, measure.digest), NEIGHBOURS, labels, table_totals=totals)

    rows, neighbours, scores = best.flattened()
    lists = pa.table({"word": labels[rows], "neighbour": neighbours, "score": scores, "cut": np.zeros(len(rows), bool)})
    merge_lists([columns(lists, *lists.column_names)], 0, WORDS, NEIGHBOURS)
