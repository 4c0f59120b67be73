"""Steps that the row parsers share. Spans are half-open, and a failed search gives the far end."""

import numpy as np

from nearsyn_spark.corpus.interner import same_bytes
from nearsyn_spark.corpus.reading import HUGE_COUNT, NO_COUNT
from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.numeric.jit import inline, kernel

TAB, SPACE, COMMA, SLASH, ZERO = b"\t ,/0"


@inline
def byte(data: Array, at: int) -> int:
    """Unsigned, the index needs no test for wrapping around."""
    return data[np.uint64(at)]


@inline
def trimmed(data: Array, start: int, end: int) -> int:
    while end > start and byte(data, end - 1) <= SPACE:
        end -= 1
    return end


@inline
def find(data: Array, wanted: int, start: int, end: int) -> int:
    while start < end and byte(data, start) != wanted:
        start += 1
    return min(start, end)


@inline
def find_back(data: Array, wanted: int, start: int, end: int) -> int:
    """The position after the last `wanted`."""
    while end > start and byte(data, end - 1) != wanted:
        end -= 1
    return end


@inline
def number(data: Array, start: int, end: int) -> int:
    """A whole number, or a fault."""
    value = 0
    for at in range(start, end):
        digit = byte(data, at) - ZERO
        if not 0 <= digit <= 9:
            return NO_COUNT
        value = 10 * value + digit
    return NO_COUNT if end <= start else HUGE_COUNT if end - start > 18 else value


@inline
def sum_of_years(data: Array, start: int, end: int, commas: int, first: int, last: int, volumes: bool) -> int:
    """The total of tab-separated `year,count[,volumes]` fields within the years, or a fault."""
    total = NO_COUNT if start >= end else 0
    while start < end:
        stop = find(data, TAB, start, end)
        after_year = find(data, COMMA, start, stop)
        after_count = find(data, COMMA, after_year + 1, stop) if commas == 2 else stop
        year, count = number(data, start, after_year), number(data, after_year + 1, after_count)
        books = number(data, after_count + 1, stop) if commas == 2 else count
        if min(year, count, books) < 0:
            return min(count, NO_COUNT)
        total += (books if volumes else count) if first <= year <= last else 0
        start = stop + 1
    return total


@kernel
def merge_repeats(data: Array, starts: Array, ends: Array, counts: Array) -> None:
    """Add each row to the one before it if they hold the same n-gram, as the years of one do."""
    kept = 0
    for row in range(1, len(starts)):
        length = ends[row] - starts[row]
        if length == ends[kept] - starts[kept] and same_bytes(data, starts[row], data, starts[kept], length):
            counts[kept] += counts[row]
            counts[row] = 0
        else:
            kept = row
