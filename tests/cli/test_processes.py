import os
import sys

import pytest

from nearsyn_spark.cli import processes
from nearsyn_spark.cli.processes import answer_in_processes
from nearsyn_spark.errors import UsageError

pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork:DeprecationWarning")


@pytest.fixture(autouse=True)
def three_cores(monkeypatch):
    monkeypatch.setattr(processes, "processors", lambda: 3)


def with_process(rows):
    return [(row, os.getpid()) for row in rows]


@pytest.mark.parametrize("size", [0, 199, 200, 1001])
def test_each_row_is_answered_once_and_in_order(size):
    answers = answer_in_processes(with_process, range(size), least_rows_each=100)
    assert [row for row, _ in answers] == list(range(size))
    has_children = any(process != os.getpid() for _, process in answers)
    assert has_children == (size > processes.FIRST_ROWS and sys.platform == "linux")


def test_a_childs_error_reaches_the_user():
    def refuse_the_last(rows):
        if 999 in rows:
            raise UsageError("no such row")
        return list(rows)

    with pytest.raises(UsageError, match="no such row"):
        answer_in_processes(refuse_the_last, range(1000), least_rows_each=100)
