"""The command that submit.sh gives to spark-submit."""

import tarfile
from pathlib import Path

import pytest
from corpora import save
from servers import ROOT

from nearsyn_spark.cli.commands import JOBS
from nearsyn_spark.cli.submit.command import Submission
from nearsyn_spark.errors import UsageError
from nearsyn_spark.spark import machine, packing
from nearsyn_spark.stages import STAGES

JOB = ["refresh", "text", "--store", "store"]


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.setenv("SPARK_CONF_DIR", str(tmp_path / "conf"))
    monkeypatch.setattr(packing, "pack_libraries", lambda: tmp_path / "libraries.tar")
    return lambda *arguments: Submission.of(ROOT, list(map(str, arguments))).command(tmp_path)


def test_a_properties_file_adds_to_the_cluster_s_defaults(command, tmp_path):
    save(tmp_path / "conf/spark-defaults.conf", "spark.master yarn\nspark.eventLog.dir /logs\nspark.executor.cores 1")
    ours, extra = save(tmp_path / "ours", "spark.executor.cores 4"), save(tmp_path / "extra", "spark.executor.cores=8")
    words = command("--extra-properties-file", extra, "--load-spark-defaults", "--properties-file", ours, *JOB)
    lines = Path(words[words.index("--properties-file") + 1]).read_text().split("\n")
    assert list(filter(None, lines))[1:] == ["spark.eventLog.dir /logs"] + [
        f"spark.executor.cores{n}" for n in (" 1", " 4", "=8")
    ]
    assert words[words.index("--archives") + 1].endswith("libraries.tar#nearsyn-libraries")
    with pytest.raises(UsageError, match="no such properties file"):
        command("--properties-file", tmp_path / "absent", *JOB)


def test_a_local_job_is_sized_to_the_machine_unless_the_operator_says_otherwise(command, monkeypatch):
    monkeypatch.setattr(machine, "processors", lambda: 64)
    monkeypatch.setattr(machine, "memory_mb", lambda: 8192)
    assert {"spark.master=local[3]", "spark.driver.memory=2176m"} <= set(command(*JOB))
    words = command("--master", "local[8]", "--driver-memory", "3g", *JOB)
    assert not [word for word in words if word.startswith(("spark.master", "spark.driver.memory"))]


@pytest.mark.parametrize("stage", [stage for stage in STAGES if stage in JOBS])
def test_every_stage_is_submitted_whether_or_not_it_has_a_script(command, stage):
    arguments = ["text", "--store", "store"]
    assert Submission.of(ROOT, [stage, *arguments]).needs_spark_submit
    script = ROOT / f"jobs/{stage}.py"
    entry = [str(script)] if script.exists() else [str(ROOT / "jobs/manage.py"), stage]
    expected = [*entry, *arguments]
    assert command(stage, *arguments)[-len(expected) :] == expected


def test_on_kubernetes_the_image_has_the_libraries_and_a_measure_s_module_is_on_the_path(
    command, tmp_path, monkeypatch
):
    save(tmp_path / "plugins/my_measures.py", "")
    monkeypatch.syspath_prepend(tmp_path / "plugins")
    options = ["--master", "k8s://https://example.invalid", "--properties-file", ROOT / "conf/kubernetes.properties"]
    sets = save(tmp_path / "sets.txt", "a, b")
    words = command(*options, *JOB, "--set", "association.measure=my_measures:weigh", "--synsets", sets)
    assert f"{tmp_path.as_uri()}/job.tar.gz#nearsyn-job" in words
    assert words[-1] == "file:nearsyn-job/files/0/sets.txt"
    assert {f"spark.{env}.PYTHONPATH=nearsyn-job/code" for env in ("executorEnv", "kubernetes.driverEnv")} <= set(words)
    with tarfile.open(tmp_path / "job.tar.gz") as archive:
        assert archive.getnames() == ["files/0/sets.txt", "code/my_measures.py"]
        assert archive.extractfile("files/0/sets.txt").read() == b"a, b"


@pytest.mark.parametrize(
    ("arguments", "needed"),
    [
        (JOB, True),
        ([*JOB, "--remote", "sc://host"], False),
        (["--remote", "sc://host", *JOB], True),
        (["rollback", "--store", "s3://bucket/store"], False),
        (["rollback", "--store=hdfs:///store"], True),
        (["choose", "a ___", "--store", "store"], False),
        (["choose", "--input", "gaps", "--output", "choices", "--store", "store"], True),
        (["ngrams", "text", "--output", "counts"], True),
        (["sweep", "text", "--store", "store"], True),
        (["expand", "a query", "--store", "store"], False),
        (["plan", "text", "--store", "store"], False),
        (["verify", "--store", "store"], False),
        (["prune", "--store", "hdfs:///store"], True),
    ],
)
def test_a_jvm_is_started_only_where_it_is_needed(arguments, needed, monkeypatch):
    monkeypatch.delenv("HADOOP_CONF_DIR", raising=False)
    assert Submission.of(ROOT, arguments).needs_spark_submit == needed
