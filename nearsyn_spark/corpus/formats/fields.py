"""Steps that the row parsers share. Spans are half-open, and a failed search gives the far end."""

import numpy as np

from nearsyn_spark.corpus.byte_scans import same_bytes
from nearsyn_spark.corpus.faults import HUGE_COUNT, MAX_COUNT_DIGITS, NO_COUNT
from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.numeric.jit import inline, kernel

TAB, SPACE, COMMA, SLASH, ZERO = b"\t ,/0"


@inline
def byte_at(data: Array, at: int) -> int:
    """Index without a sign, which spares the test for wrapping around."""
    return data[np.uint64(at)]


@inline
def trim_start(data: Array, start: int, end: int) -> int:
    """Return where the span starts without the white space before it."""
    while start < end and byte_at(data, start) <= SPACE:
        start += 1
    return start


@inline
def trim_end(data: Array, start: int, end: int) -> int:
    """Return where the span ends without the white space after it."""
    while end > start and byte_at(data, end - 1) <= SPACE:
        end -= 1
    return end


@inline
def find(data: Array, wanted: int, start: int, end: int) -> int:
    """Return the position of the first `wanted`."""
    while start < end and byte_at(data, start) != wanted:
        start += 1
    return min(start, end)


@inline
def find_after_last(data: Array, wanted: int, start: int, end: int) -> int:
    """Return the position after the last `wanted`."""
    while end > start and byte_at(data, end - 1) != wanted:
        end -= 1
    return end


@inline
def parse_number(data: Array, start: int, end: int) -> int:
    """Return a whole number, or a fault."""
    value = 0
    for at in range(start, end):
        digit = byte_at(data, at) - ZERO
        if not 0 <= digit <= 9:
            return NO_COUNT
        value = 10 * value + digit
    if end <= start:
        return NO_COUNT
    return HUGE_COUNT if end - start > MAX_COUNT_DIGITS else value


@inline
def sum_years(
    data: Array, start: int, end: int, has_volumes: bool, first_year: int, last_year: int, use_volumes: bool
) -> int:
    """Return the total of the tab-separated `year,count[,volumes]` fields that are within the years, or a fault."""
    total = NO_COUNT if start >= end else 0
    while start < end:
        field_end = find(data, TAB, start, end)
        year_end = find(data, COMMA, start, field_end)
        count_end = find(data, COMMA, year_end + 1, field_end) if has_volumes else field_end
        year = parse_number(data, start, year_end)
        count = parse_number(data, year_end + 1, count_end)
        volumes = parse_number(data, count_end + 1, field_end) if has_volumes else count
        if min(year, count, volumes) < 0:
            return min(count, NO_COUNT)
        if first_year <= year <= last_year:
            total += volumes if use_volumes else count
        start = field_end + 1
    return total


@kernel
def merge_repeats(data: Array, starts: Array, ends: Array, counts: Array, periods: Array) -> None:
    """Add each row to the one before it if they hold the same n-gram and period, as the years of one do."""
    kept = 0
    for row in range(1, len(starts)):
        length = ends[row] - starts[row]
        may_be_same = periods[row] == periods[kept] and length == ends[kept] - starts[kept]
        if may_be_same and same_bytes(data, starts[row], data, starts[kept], length):
            counts[kept] += counts[row]
            counts[row] = 0
        else:
            kept = row
