"""What a plan for many cores costs, in tasks, files and the bytes that the driver receives."""

import pickle
from collections import Counter

import pytest
from corpora import as_text, assert_same_tables, choice_corpus, save, sentences

import nearsyn_spark
from nearsyn_spark.spark.cluster import Cluster
from nearsyn_spark.spark.flow import Flow


@pytest.mark.parametrize(
    ("full_tasks", "cores", "tasks"),
    [(0, 400, 1), (0.001, 400, 1), (0.1, 2, 2), (1, 400, 8), (2.5, 2, 4), (100, 400, 100), (300, 200, 400)],
)
def test_the_work_sets_the_number_of_tasks_and_the_cores_cap_it(full_tasks, cores, tasks):
    cluster = Cluster(None, 1024)
    cluster.cores = cores
    assert cluster.partitions(full_tasks * cluster.worker_bytes, 1) == tasks


@pytest.mark.slow
def test_a_plan_for_200_cores_gives_the_same_tables_at_little_more_cost(pipeline, tmp_path, monkeypatch):
    for part in range(6):
        save(tmp_path / f"text/{part}.txt", as_text(choice_corpus(part, 500) + sentences(part, 1500)))
    sets = save(tmp_path / "sets.txt", "strong, powerful\ntea, coffee")
    cost = Counter()
    run, collect = Flow._run, Flow.collect

    def counted_run(flow, *arguments, **options):
        cost["tasks"] += flow.tasks
        return run(flow, *arguments, **options)

    def counted_collect(flow):
        values = collect(flow)
        cost["bytes"] += len(pickle.dumps(values))
        return values

    monkeypatch.setattr(Flow, "_run", counted_run)
    monkeypatch.setattr(Flow, "collect", counted_collect)
    costs, releases = {}, {}
    for cores in (2, 200):
        # With this budget, the corpus is as large a part of a worker as some millions of words are.
        job = pipeline(tmp_path / "text", synsets=sets, worker_bytes=20_000_000, choice__methods="combined")
        job.store.cluster.cores = cores
        cost.clear()
        job.refresh()
        costs[cores] = cost + Counter(
            files=len(list(tmp_path.glob(f"{job.store.path.rpartition('/')[2]}/**/*.parquet")))
        )
        releases[cores] = nearsyn_spark.open(job.store.path)
    assert_same_tables(releases[2], releases[200].folders)
    assert costs[2]["tasks"] < costs[200]["tasks"] <= 2.5 * costs[2]["tasks"]
    assert costs[200]["files"] <= 2 * costs[2]["files"]
    assert costs[200]["bytes"] <= 1.5 * costs[2]["bytes"]
