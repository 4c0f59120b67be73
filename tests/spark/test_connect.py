"""Jobs and DataFrame functions through a real Spark Connect server, which has nothing of ours installed."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from corpora import assert_same_tables, outside_spark
from pyspark.sql.connect.session import SparkSession as RemoteSession
from servers import bare_machine, free_port, printed_folders, running_connect_server

import nearsyn_spark
from nearsyn_spark.errors import InputError, UsageError
from nearsyn_spark.spark import connect
from nearsyn_spark.spark.cluster import Cluster
from nearsyn_spark.spark.flow import Flow

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def server(tmp_path_factory, spark_scratch):
    folder = tmp_path_factory.mktemp("connect")
    with running_connect_server(folder, bare_machine(folder, spark_scratch)) as url:
        yield url


@pytest.fixture(scope="module")
def session(server):
    """A session whose workers run this Python, as on a cluster where the libraries are installed."""
    session = RemoteSession.builder.remote(server).create()
    session.conf.set("spark.sql.execution.pyspark.python", sys.executable)
    yield session
    session.stop()


@pytest.fixture
def remote(session, spark, built, monkeypatch):
    """That session, with PySpark's functions switched to Spark Connect as its builder switches them."""
    monkeypatch.setenv("SPARK_CONNECT_MODE_ENABLED", "1")
    return session


def test_a_refresh_into_an_object_store_equals_local_mode(server, built, bucket, submit, tmp_path):
    paths = [built / "text", "--store", f"{bucket.url}/store", "--synsets", built / "sets.txt"]
    folders = printed_folders(submit("refresh", *paths, "--remote", server))
    bucket.download("store", tmp_path / "store")
    copies = {name: folder.replace(bucket.url, str(tmp_path)) for name, folder in folders.items()}
    assert_same_tables(nearsyn_spark.open(built / "store"), copies)


def test_the_dataframe_functions_equal_those_on_a_classic_session(remote, spark, built, monkeypatch):
    def run(session):
        texts = session.read.text(str(built / "text"))
        counts = nearsyn_spark.count(texts)
        associations = nearsyn_spark.associate(counts.cooccurrence)
        thesaurus = nearsyn_spark.similar(associations, counts.vocabulary)
        gaps = session.createDataFrame([("a cup of ___ tea", "strong, powerful")], ["sentence", "candidates"])
        trained = nearsyn_spark.train(texts, counts.vocabulary, associations, [["strong", "powerful"]])
        frames = [thesaurus, trained.classifiers, nearsyn_spark.choose(gaps, built / "store")]
        return [sorted(map(repr, frame.collect())) for frame in frames]

    rows = run(remote)
    monkeypatch.delenv("SPARK_CONNECT_MODE_ENABLED")
    assert all(rows) and rows == run(spark)


def test_workers_run_the_code_that_was_sent_and_get_large_values_and_our_errors(remote):
    cluster = Cluster(remote, 1024)
    large = cluster.broadcast(bytes(range(256)) * connect.SENT_IN_THE_TASK)
    tasks = Flow.of_tasks(cluster, [[7], [300]])
    assert tasks.map(lambda index: large.value[index]).collect() == [7, 44]
    assert nearsyn_spark.__file__ not in tasks.map(lambda _: sys.modules["nearsyn_spark"].__file__).collect()
    assert cluster.cores == 2

    def fail(_):
        raise InputError("a.txt is cut short")

    with pytest.raises(InputError, match=r"^a\.txt is cut short$"):
        tasks.map(fail).collect()
    with pytest.raises(UsageError, match="no Hadoop on this machine"):
        cluster.resolve("hdfs:///corpus")


def test_progress_counts_the_server_s_tasks(remote):
    cluster = Cluster(remote, 1024)
    seen = {cluster.tasks_done_and_total()}
    with ThreadPoolExecutor(1) as pool:
        query = pool.submit(Flow.of_tasks(cluster, [[0], [0], [3]]).map(time.sleep).collect)
        while not query.done():
            seen.add(cluster.tasks_done_and_total())
            time.sleep(0.05)
    assert (2, 3) in seen and cluster.tasks_done_and_total() == (0, 0)


def test_spark_submit_s_own_options_reach_the_remote_session(server, built, submit):
    python = f"spark.sql.execution.pyspark.python={sys.executable}"
    output, log = submit(
        "--remote", server, "--conf", python, "count", built / "text", "--store", "store"
    ).communicate()
    assert "cooccurrence\t" in output and "connected to Spark" in log and "sending our libraries" not in log, log


def test_a_server_that_does_not_answer_is_named_without_its_token(built, tmp_path):
    command = [sys.executable, "-m", "nearsyn_spark", "count", built / "text", "--store", tmp_path / "store"]
    environment = outside_spark(SPARK_REMOTE=f"sc://127.0.0.1:{free_port()}/;token=open-sesame")
    run = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert run.returncode == 1 and "127.0.0.1 does not answer" in run.stderr and "open-sesame" not in run.stderr
