"""The presets and the scheduler examples in conf/ do what they say."""

import sys
from subprocess import CalledProcessError
from types import SimpleNamespace

import pytest
import yaml
from corpora import as_text, english, save
from servers import ROOT

import nearsyn_spark
from nearsyn_spark import cli, errors
from nearsyn_spark.cli.submit.command import Submission
from nearsyn_spark.settings import load_settings

NEED_A_PERSON = [error.exit_code for error in (errors.UsageError, errors.InputError, errors.Refused)]
NGRAMS = {"red": 90_000, "fox": 50_000, "rare": 150, "red fox": 700, "red rare": 100, "red rare fox": 60}


def write_web1t(folder):
    for order, name in ((1, "1gms/vocab"), (2, "2gms/2gm-0000"), (3, "3gms/3gm-0000")):
        rows = [f"{ngram}\t{count}\n" for ngram, count in NGRAMS.items() if len(ngram.split()) == order]
        save(folder / name, "".join(rows))


def write_google_books(folder):
    """The preset must leave out the large counts of 1900."""
    for order in (1, 2, 3):
        rows = [
            f"{ngram}\t1900,5000,1\t1990,{count},1\n" for ngram, count in NGRAMS.items() if len(ngram.split()) == order
        ]
        save(folder / f"{order}-00000-of-00001.gz", "".join(rows))


@pytest.mark.slow
@pytest.mark.parametrize(("preset", "write"), [("web1t", write_web1t), ("google-books", write_google_books)])
def test_an_ngram_preset_counts_its_corpus_and_leaves_rare_words(preset, write, spark, tmp_path):
    write(tmp_path / "corpus")
    settings = load_settings(ROOT / f"conf/{preset}.toml", ['refresh.stages=["count"]'])
    release = nearsyn_spark.refresh(spark, tmp_path / "corpus", tmp_path / "store", settings=settings)
    assert {row["word"]: row["count"] for row in release.table("vocabulary").to_pylist()} == {
        "red": 90_000,
        "fox": 50_000,
    }
    assert sorted(release.table("cooccurrence")["count"].to_pylist()) == [60, 700]


@pytest.mark.slow
def test_the_cronjob_s_command_runs_the_search_preset_and_retries_only_what_may_pass(spark, nearsyn, tmp_path):
    job = yaml.safe_load((ROOT / "conf/schedulers/cronjob.yaml").read_text())["spec"]["jobTemplate"]["spec"]
    [container] = job["template"]["spec"]["containers"]
    [rule] = job["podFailurePolicy"]["rules"]
    assert rule["onExitCodes"] == {"containerName": container["name"], "operator": "In", "values": NEED_A_PERSON}
    save(tmp_path / "documents/a.txt", as_text(english(0)))
    program, *arguments = (
        word.replace("/data", str(tmp_path)).replace("/opt/nearsyn", str(ROOT)) for word in container["args"]
    )
    code, _, log = nearsyn(*arguments)
    assert (program, code) == ("nearsyn", 0), log
    tables = nearsyn_spark.open(tmp_path / "thesaurus").folders
    assert "synonyms" in tables and "classifiers" not in tables
    assert (tmp_path / "search/synonyms.txt").exists()


class Failed(Exception):
    """Airflow does not retry a task that raises this."""


class Skipped(Exception):
    pass


@pytest.fixture
def airflow_dag(monkeypatch):
    """Runs the DAG's file against a stand-in for Airflow, and gives its names and its one task."""
    tasks = []
    sdk = SimpleNamespace(dag=lambda **_: lambda make: make, task=lambda **_: lambda run: lambda: tasks.append(run))
    exceptions = SimpleNamespace(AirflowFailException=Failed, AirflowSkipException=Skipped)
    for name, module in {"airflow": SimpleNamespace(), "airflow.sdk": sdk, "airflow.exceptions": exceptions}.items():
        monkeypatch.setitem(sys.modules, name, module)
    names = {}
    exec((ROOT / "conf/schedulers/airflow_dag.py").read_text().replace("/opt/nearsyn", str(ROOT)), names)
    [task] = tasks
    return names, task


def test_the_dag_s_command_is_one_that_we_accept(airflow_dag):
    program, *arguments = airflow_dag[0]["REFRESH"]
    submission = Submission.of(ROOT, arguments)
    assert program == str(ROOT / "submit.sh") and submission.master == "yarn" and submission.driver_is_remote
    given = cli.nearsyn.get_command(None, submission.job).make_context(submission.job, submission.arguments).params
    assert "train" not in load_settings(given["config"]).refresh.stages


def test_the_dag_retries_only_what_may_pass(airflow_dag):
    names, task = airflow_dag
    outcomes = dict.fromkeys(NEED_A_PERSON, Failed) | {errors.StoreBusy.exit_code: Skipped, 1: CalledProcessError}
    for code, raised in outcomes.items():
        names["REFRESH"] = ["sh", "-c", f"exit {code}"]
        with pytest.raises(raised):
            task()
    names["REFRESH"] = ["true"]
    assert task() is None
