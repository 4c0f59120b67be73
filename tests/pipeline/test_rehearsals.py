"""The rehearsals run, and one that is wanted sooner goes first."""

import pytest

from nearsyn_spark.numeric.plugins import resolve
from nearsyn_spark.spark.threads import Rehearsals
from nearsyn_spark.stages.senses import induction
from nearsyn_spark.stages.similarity.kernel import sweep
from nearsyn_spark.stages.similarity.kernel.rehearsal import rehearse_search
from nearsyn_spark.stages.similarity.measures import MEASURES
from nearsyn_spark.stages.synonyms import definitions, meetings, overlap
from nearsyn_spark.stages.synonyms.rehearsal import rehearse_synonyms


def test_nothing_is_rehearsed_unless_spark_starts_and_then_the_innermost_is_first():
    rehearsed = []
    rehearsals = Rehearsals()
    with rehearsals.including(lambda: rehearsed.append("search")):
        with rehearsals.including(lambda: rehearsed.append("a scan that starts no Spark")):
            pass
        with rehearsals.including(lambda: rehearsed.append("scan")):
            rehearsals.start()
    assert rehearsed == ["scan", "search"]


@pytest.mark.slow
def test_the_stages_rehearsals_reach_their_kernels():
    rehearse_synonyms()
    induction.rehearse_senses()
    for name in ("cosine", "lin"):
        rehearse_search(resolve("", name, MEASURES))
    kernels = sweep.sweep, definitions._try_places, meetings._count, overlap._sum_overlap, induction._cluster_lists
    assert all(kernel.signatures for kernel in kernels)
