"""Answering a long list of rows on several cores. Threads would not do, since half of the work holds Python's lock."""

import math
import multiprocessing
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from nearsyn_spark.spark.machine import processors

Row = TypeVar("Row")
Answer = TypeVar("Answer")

FIRST_ROWS = 256  # The parent answers these, and so loads once what all the children need.
MOST_PROCESSES = 8  # Each takes some 200 MB, and with more the time goes to reading and printing.

_answer_slice: Callable[[slice], list[Any]]  # A child inherits it with the rows, so neither is pickled.


def _answer_in_child(part: slice) -> list[Any]:
    return _answer_slice(part)


def answer_in_processes(
    answer: Callable[[Sequence[Row]], list[Answer]], rows: Sequence[Row], least_rows_each: int
) -> list[Answer]:
    """Return `answer(rows)`, for a function that answers each row regardless of the others."""
    global _answer_slice
    processes = min(processors(), MOST_PROCESSES, len(rows) // least_rows_each)
    if processes < 2 or sys.platform != "linux":  # The libraries of macOS do not survive a fork.
        return answer(rows)

    def answer_slice(part: slice) -> list[Answer]:
        return answer(rows[part])

    _answer_slice = answer_slice
    step = math.ceil(len(rows) / processes)
    parts = [slice(start, start + step) for start in range(FIRST_ROWS, len(rows), step)]
    forks = multiprocessing.get_context("fork")
    # The BLAS's threads wait by spinning, and would take the cores from the other children.
    with threadpool_limits(1), ProcessPoolExecutor(processes, forks) as pool:
        answers = answer(rows[:FIRST_ROWS])
        for part_answers in pool.map(_answer_in_child, parts):
            answers += part_answers
    return answers
