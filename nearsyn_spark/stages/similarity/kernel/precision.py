"""How many bits the search gives a weight. Reading the weights sets its pace, so it takes 16 where that is safe."""

from typing import NamedTuple

import numpy as np

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.stages.similarity.measures import Measure

WHOLE_FLOAT = np.uint32  # the bits of a float32
HALF_FLOAT = np.uint16  # their upper half
INTEGER = np.int16  # See fixed_point.py.
# Relative errors: of a sum in float32, and of a weight that is rounded to half a float.
SUMMING_ERROR = 1e-4
ROUNDING_ERROR = 1 / 256
# What one weight against a whole panel costs, as measured, in units of one term that is scattered through the index.
INTEGER_PANEL_COST = 2.5
FLOAT_PANEL_COST = 4.5  # This is for a `joint` that is a multiplication.


class Precision(NamedTuple):
    posting_type: type
    panel_type: type
    panel_cost: float
    relative_error: float  # of a score
    absolute_error: float = 0.0


def choose_precision(measure: Measure, weights: Array) -> Precision:
    """Return the quickest way to hold these weights that keeps the error a small fraction of each score."""
    float_cost = FLOAT_PANEL_COST * measure.hints.cost
    error = SUMMING_ERROR + ROUNDING_ERROR * (measure.hints.sensitivity or 0)
    if measure.signed and weights.min(initial=0) < 0:
        # Where terms can cancel, the error is a fraction of the greatest possible result, not of this one.
        return Precision(WHOLE_FLOAT, WHOLE_FLOAT, float_cost, error, absolute_error=SUMMING_ERROR)
    if not measure.hints.sensitivity:
        return Precision(WHOLE_FLOAT, WHOLE_FLOAT, float_cost, error)
    if measure.is_dot_product:
        return Precision(HALF_FLOAT, INTEGER, INTEGER_PANEL_COST, error)
    return Precision(HALF_FLOAT, HALF_FLOAT, float_cost, error)
