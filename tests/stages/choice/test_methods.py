"""The list of methods, and the kernels of the default one."""

import pkgutil
import subprocess
import sys
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nearsyn_spark.errors import UsageError
from nearsyn_spark.settings import Settings
from nearsyn_spark.settings.methods import METHODS
from nearsyn_spark.stages.choice.training import methods, softmax
from nearsyn_spark.stages.choice.training.methods import combined


def test_every_method_has_its_file_and_its_place_in_the_help(nearsyn):
    assert {module.name for module in pkgutil.iter_modules(methods.__path__)} == set(METHODS)
    assert ", ".join(METHODS) in " ".join(nearsyn("choose", "--help")[1].split())


def test_a_wrong_method_is_refused_before_anything_is_opened(nearsyn, tmp_path):
    with pytest.raises(UsageError, match="did you mean 'cosine'"):
        Settings().updated({"choice.methods": "pmi,cosin"})
    missing = tmp_path / "missing"
    code, _, message = nearsyn("choose", "--input", missing, "--output", missing, "--store", missing, "--method", "pm")
    assert code == 2
    assert "did you mean 'pmi'" in message


def test_no_method_loads_numba_or_spark_in_a_look_up(folder):
    program = f"""
import sys, nearsyn_spark
release = nearsyn_spark.open({str(folder / "store")!r})
for method in {list(METHODS)}:
    assert release.choose("she poured a ___ tea", "strong,powerful", method)[0].method == method
assert "numba" not in sys.modules and "pyspark" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)


@given(st.lists(st.lists(st.sampled_from([-1, 0, 1, 2, 7, 2**40, 2**62]), min_size=3, max_size=3), max_size=9))
def test_features_that_occur_twice_are_numbered(rows):
    counts = Counter(key for row in rows for key in row if key >= 0)
    keys, offsets, numbers = softmax.number_features(np.array(rows, np.int64).reshape(-1, 3), 2)
    assert keys.tolist() == [key for key, count in counts.items() if count >= 2]
    numbered_rows = [keys[numbers[start:end]].tolist() for start, end in pairwise(offsets)]
    assert numbered_rows == [[key for key in row if counts[key] >= 2] for row in rows]


def test_a_feature_learns_faster_the_better_it_tells_the_members_apart():
    offsets = np.array([0, 2, 4, 6, 8])
    features = np.array([0, 1, 0, 1, 0, 2, 0, 2], np.int32)
    counts = np.zeros((3, 2), np.float32, order="F")
    softmax.count_features(offsets, features, np.array([0, 0, 1, 1], np.int32), np.array([1.0, 3, 4, 0]), counts)
    assert counts.tolist() == [[4, 4], [4, 0], [0, 4]]
    assert combined.find_step_scales(counts).tolist() == pytest.approx([0, 1.5, 1.5])
    assert combined.find_step_scales(counts[:1]).tolist() == [1]
