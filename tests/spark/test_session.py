"""Which settings a session gets, and how many cores a job plans for."""

import json
import pickle
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pytest
from corpora import outside_spark, save
from pyspark import cloudpickle

from nearsyn_spark.spark import machine
from nearsyn_spark.spark.cluster import Cluster
from nearsyn_spark.spark.flow import Flow
from nearsyn_spark.spark.secrets import Secret
from nearsyn_spark.spark.session import CORES_IF_UNSTATED, cores_to_plan_for

DYNAMIC = {"master": "yarn", "dynamicAllocation.enabled": "true", "executor.cores": "4"}


@pytest.mark.parametrize(
    ("settings", "cores"),
    [
        ({"master": "local[2]", "default.parallelism": "200"}, 200),
        ({"master": "yarn", "executor.instances": "100", "executor.cores": "4"}, 400),
        ({"master": "k8s://host", "executor.instances": "3", "executor.cores": "4", "task.cpus": "2"}, 6),
        ({"master": "yarn"}, 2),
        (DYNAMIC | {"executor.instances": "1", "dynamicAllocation.maxExecutors": "50"}, 200),
        (DYNAMIC | {"dynamicAllocation.maxExecutors": "10000"}, 1024),
        (DYNAMIC, CORES_IF_UNSTATED),
        ({"master": "spark://host:7077", "cores.max": "48"}, 48),
        ({"master": "spark://host:7077"}, CORES_IF_UNSTATED),
    ],
)
def test_cores_come_from_configuration_alone(settings, cores):
    assert cores_to_plan_for(SimpleNamespace(conf={f"spark.{key}": value for key, value in settings.items()})) == cores


@pytest.mark.parametrize(
    "files",
    [
        {"proc/self/cgroup": "0::/", "sys/fs/cgroup/memory.max": 1 << 30, "sys/fs/cgroup/cpu.max": "50000 100000"},
        {
            "proc/self/cgroup": "0::/batch/job",
            "sys/fs/cgroup/batch/job/memory.max": "max",
            "sys/fs/cgroup/batch/job/cpu.max": "max 100000",
            "sys/fs/cgroup/batch/memory.max": 1 << 30,
            "sys/fs/cgroup/batch/cpu.max": "100000 100000",
        },
        {
            "proc/self/cgroup": "5:cpu,cpuacct:/docker/1f\n4:memory:/docker/1f\n1:name=systemd:/",
            "sys/fs/cgroup/memory/memory.limit_in_bytes": 1 << 30,
            "sys/fs/cgroup/cpu/cpu.cfs_quota_us": 100000,
            "sys/fs/cgroup/cpu/cpu.cfs_period_us": 100000,
        },
    ],
    ids=["version 2", "a parent's limit", "version 1"],
)
def test_a_container_s_limits_are_heeded(files, tmp_path, monkeypatch):
    for name, content in files.items():
        save(tmp_path / name, f"{content}\n")
    monkeypatch.setattr(machine, "SYSTEM_ROOT", tmp_path)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(64), raising=False)
    assert (machine.memory_mb(), machine.processors()) == (1024, 1)


def test_a_caller_s_session_gets_a_batch_limit_unless_it_has_chosen_one(spark):
    def measure(batches):
        return (pa.record_batch({"megabytes": [batch.nbytes >> 20]}) for batch in batches)

    start = Flow.of_tasks(Cluster(spark.newSession(), 1024), [[80 << 20]])
    shuffled = start.map(lambda size: (0, pa.table({"byte": np.zeros(size, np.int8)}))).shuffle(1)
    largest = max(row.megabytes for row in shuffled.source.mapInArrow(measure, "megabytes long").collect())
    assert largest <= (48 if spark.version < "4" else 4)

    key = "spark.sql.execution.arrow." + ("maxRecordsPerBatch" if spark.version < "4" else "maxBytesPerBatch")
    tuned = spark.newSession()
    tuned.conf.set(key, "1234")
    Cluster(tuned, 1024)
    assert tuned.conf.get(key) == "1234"


def test_hadoop_s_secrets_are_in_no_pickle(spark):
    configuration = spark.sparkContext._jsc.hadoopConfiguration()
    configuration.set("fs.s3a.secret.key", "open-sesame")
    try:
        pickled = cloudpickle.dumps(Cluster(spark, 1024).files("viewfs://test/store"))
    finally:
        configuration.unset("fs.s3a.secret.key")
    assert b"open-sesame" not in pickled and len(pickled) < 1000


def test_workers_receive_the_latest_version_of_a_secret(spark, monkeypatch):
    monkeypatch.setattr("nearsyn_spark.spark.secrets.CHECK_SECONDS", 0)
    keys = {"token": "first"}
    secret = Secret(keys.copy)
    for keys["token"] in ("first", "renewed"):
        secret.send(spark.sparkContext.addFile)
        assert Flow.of_tasks(Cluster(spark, 1024), [[secret]]).map(Secret.receive).collect() == [keys]
    assert pickle.loads(pickle.dumps(secret)).receive() is None


ASK_OUR_OWN_SESSION = """
import json
from nearsyn_spark.spark.cluster import Cluster
cluster = Cluster(None, 1024)
before = cluster.resolve("out.txt")
settings = [cluster.spark.conf.get(f"spark.{key}") for key in ("shuffle.compress", "driver.memory", "ui.enabled")]
print(json.dumps([cluster.cores, settings, before, cluster.resolve("out.txt")]))
"""


@pytest.mark.slow
def test_the_operator_s_settings_win_and_a_bare_path_stays_local(tmp_path):
    settings = [
        "default.parallelism=200",
        "shuffle.compress=true",
        "driver.memory=777m",
        "hadoop.fs.defaultFS=viewfs://a",
    ]
    settings.append(f"hadoop.fs.viewfs.mounttable.a.link./data={tmp_path.as_uri()}")
    options = " ".join(f"--conf spark.{setting}" for setting in settings)
    environment = outside_spark(PYSPARK_SUBMIT_ARGS=f"{options} pyspark-shell", SPARK_HOME=str(tmp_path / "spark-3"))
    output = subprocess.check_output([sys.executable, "-c", ASK_OUR_OWN_SESSION], cwd=tmp_path, env=environment)
    assert json.loads(output) == [200, ["true", "777m", "false"], f"{tmp_path}/out.txt", f"{tmp_path}/out.txt"]
