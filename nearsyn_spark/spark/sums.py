"""Sums by integer key, as `Flow.reduce` takes them in a task and passes them on."""

import pickle
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from nearsyn_spark.numeric.arrays import Array

BYTES_PER_SUM = 16  # Its key and its value.


class Total(NamedTuple):
    """An array of sums, with one for each key below `size`."""

    size: int
    dtype: type


class Amounts(NamedTuple):
    """What to add to a total. A key may repeat, and one number may stand for all the values."""

    keys: Array
    values: Array | int


def add_densely(stream: Iterable[Sequence[Amounts]], totals: Sequence[Total]) -> list[Array]:
    """Each item of the stream has the amounts for each of the totals."""
    arrays: list[Array] = [np.zeros(total.size, total.dtype) for total in totals]
    for item in stream:
        for array, amounts in zip(arrays, item, strict=True):
            # NumPy's quick path needs values of the array's type.
            np.add.at(array, amounts.keys, np.asarray(amounts.values, array.dtype))
    return arrays


def add_sparsely(stream: Iterable[Sequence[Amounts]], totals: Sequence[Total]) -> list[Amounts]:
    """Give only the sums that are not zero, in the order of their keys."""
    return [Amounts(np.flatnonzero(array), array[array != 0]) for array in add_densely(stream, totals)]


def split(sums: Sequence[Amounts], totals: Sequence[Total], ranges: int) -> Iterator[tuple[int, pa.Table]]:
    """Cut sorted sums into equal ranges of keys, each packed as a table of one row."""
    for number in range(ranges):
        in_range = []
        for (keys, values), total in zip(sums, totals, strict=True):
            start, end = np.searchsorted(keys, [total.size * number // ranges, total.size * (number + 1) // ranges])
            in_range.append(Amounts(keys[start:end], np.asarray(values)[start:end]))
        yield number, pa.table({"sums": [pickle.dumps(in_range)]})


def unpack(tables: Iterable[pa.Table]) -> Iterator[list[Amounts]]:
    return (pickle.loads(table["sums"][0].as_py()) for table in tables)
