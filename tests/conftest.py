import itertools
import os

import pyspark
import pytest
from corpora import SETS, as_text, choice_corpus, english, save
from hypothesis import HealthCheck, settings

import nearsyn_spark
from nearsyn_spark.cli import main
from nearsyn_spark.pipeline.refresh import Pipeline
from nearsyn_spark.settings import Settings
from nearsyn_spark.spark.builder import Store
from nearsyn_spark.spark.cluster import Cluster
from nearsyn_spark.spark.session import start_session

# Seeded; and with no deadline, since the first example compiles kernels.
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
pytest_plugins = ["servers", "object_stores"]


@pytest.fixture(scope="session")
def spark():
    session = start_session(1024)
    yield session
    session.stop()


@pytest.fixture
def pipeline(spark, tmp_path):
    """Makes a Pipeline, in a new store unless one is named. Settings are given as `counts__window=3`."""
    numbers = itertools.count()

    def make(*corpus, store=None, synsets=None, worker_bytes=None, **changes):
        changes = {key.replace("__", "."): value for key, value in changes.items()}
        cluster = Cluster(spark, 1024)
        # A tiny budget cuts even a small corpus into several partitions.
        cluster.worker_bytes = worker_bytes or cluster.worker_bytes
        opened = Store(cluster, str(store or tmp_path / f".store-{next(numbers)}"))
        settings = Settings().updated({"counts.min_count": 1, **changes})
        return Pipeline(opened, list(map(str, corpus)), settings, synsets and str(synsets))

    return make


@pytest.fixture
def nearsyn(capsys):
    """Runs the command line in this process, and gives its exit code, output and errors."""

    def run(*arguments):
        with pytest.raises(SystemExit) as exit:
            main(list(map(str, arguments)))
        return exit.value.code or 0, *capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def folder(spark, tmp_path_factory):
    """Holds a.txt, sets.txt and a refreshed store/, which tests must not publish to."""
    folder = tmp_path_factory.mktemp("choice")
    text = save(folder / "a.txt", as_text(english(0)))
    sets = save(folder / "sets.txt", SETS)
    nearsyn_spark.refresh(spark, text, folder / "store", sets, {"counts.min_count": 1})
    return folder


@pytest.fixture(scope="session")
def release(folder):
    return nearsyn_spark.open(folder / "store")


@pytest.fixture(scope="session")
def built(spark, tmp_path_factory):
    """A folder with text/, sets.txt and a refreshed store/."""
    folder = tmp_path_factory.mktemp("built")
    for part in range(2):
        save(folder / "text" / f"{part}.txt.gz", as_text(choice_corpus(part)))
    nearsyn_spark.refresh(spark, folder / "text", folder / "store", save(folder / "sets.txt", "Strong, powerful\n"))
    return folder


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """A test that is skipped checks nothing, so in CI it fails."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"skipped in CI: {report.longrepr}"
    return report


def pytest_report_header():
    return f"pyspark {pyspark.__version__}"
