import importlib
import sys

import pytest
from corpora import save

from nearsyn_spark.errors import UsageError
from nearsyn_spark.numeric import plugins
from nearsyn_spark.stages.similarity.measures import MEASURES

SOURCE = """
import math
import numba
import numpy as np
import my_helpers
from nearsyn_spark import Measure

POWER = 2
UNUSED = 1
WEIGHTS = np.array([1.0, 4.0])

class Settings:
    shift = 0.5

@numba.njit
def damp(x):
    return math.log1p(x) if x < 9 else damp(x / 7)

def joint(x, y, floor=0.25):
    return damp(x) * y**POWER * WEIGHTS[1] + Settings.shift + floor + my_helpers.extra()

mine = Measure(joint)
"""


@pytest.fixture
def name_of(tmp_path, monkeypatch):
    """Gives the name that fingerprints hold for a measure with this source, each time in another folder."""

    def resolve(source, helpers="def extra():\n    return 0\n"):
        folder = tmp_path / str(len(list(tmp_path.iterdir())))
        save(folder / "my_helpers.py", helpers)
        monkeypatch.syspath_prepend(folder)
        importlib.invalidate_caches()
        try:
            return plugins.resolve("measure", f"{save(folder / 'mine.py', source)}:mine", MEASURES).name
        finally:
            sys.modules.pop("my_helpers", None)

    return resolve


def test_a_users_measure_is_the_same_in_any_folder_and_on_any_line(name_of):
    assert name_of(SOURCE) == name_of("# A remark.\n\n" + SOURCE.replace("UNUSED = 1", "UNUSED = 2"))


@pytest.mark.parametrize(
    ("old", "new"),
    [("POWER = 2", "POWER = 3"), ("log1p", "sqrt"), ("/ 7", "/ 8"), ("4.0", "5.0"), ("0.5", "0.6"), ("0.25", "0.3")],
)
def test_a_change_to_what_a_users_measure_refers_to_counts(name_of, old, new):
    assert name_of(SOURCE) != name_of(SOURCE.replace(old, new))


def test_a_change_to_another_of_the_users_modules_counts(name_of):
    assert name_of(SOURCE) != name_of(SOURCE, helpers="def extra():\n    return 1\n")


def test_a_measure_that_cannot_reach_the_workers_is_refused(name_of):
    with pytest.raises(UsageError, match="cannot be sent to workers"):
        name_of("import threading\n" + SOURCE.replace("POWER = 2", "POWER = threading.Lock()"))
