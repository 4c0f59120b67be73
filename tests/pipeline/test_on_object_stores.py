"""Whole jobs with corpus, store and exports in a real MinIO."""

import json
import pickle
import shutil
import signal
import sys
import time
from contextlib import ExitStack
from subprocess import PIPE

import psutil
import pytest
from corpora import as_text, assert_same_tables, choice_corpus, outside_spark, save
from object_stores import point_clients_at, running_proxy
from servers import kill_family, read_until

import nearsyn_spark

pytestmark = pytest.mark.slow


def downloaded(bucket, folders, tmp_path):
    """Copy the store with AWS's client, and return where each table's folder then is."""
    shutil.rmtree(tmp_path / "copy", ignore_errors=True)
    bucket.download("store", tmp_path / "copy")
    return {name: folder.replace(f"{bucket.url}/store", str(tmp_path / "copy")) for name, folder in folders.items()}


def test_behind_a_slow_and_failing_proxy_a_refresh_look_ups_and_exports_equal_the_local_ones(
    spark, built, minio, bucket, nearsyn, monkeypatch, tmp_path
):
    bucket.upload(built / "text", "text")
    bucket.put("sets.txt", (built / "sets.txt").read_bytes())
    expected = nearsyn_spark.open(built / "store")
    store = f"{bucket.url}/store"
    with running_proxy(minio, delay=0.03, fails_one_in=50) as proxy:
        # Spark was started without these, so its workers know only what the job sends them.
        point_clients_at(monkeypatch, minio.variables(proxy.server_port))
        settings = {"export.files": [f"jsonl={bucket.url}/out/thesaurus.jsonl"]}
        release = nearsyn_spark.refresh(spark, f"{bucket.url}/te*/*.gz", store, f"{bucket.url}/sets.txt", settings)
        assert proxy.failures >= 3
        assert nearsyn_spark.open(store).neighbours("tea") == expected.neighbours("tea")
        lines = [opened.concordance("strong", collocate="tea") for opened in (release, expected)]
        assert [line.text for line in lines[0]] == [line.text for line in lines[1]] != []
        assert nearsyn("export", "solr", "--store", store, "--output", f"{bucket.url}/out/solr.txt")[0] == 0
    assert_same_tables(expected, downloaded(bucket, release.folders, tmp_path))
    exported = bucket.get("out/thesaurus.jsonl").splitlines()
    assert list(map(json.loads, exported)) == expected.table("thesaurus").to_pylist()
    nearsyn("export", "solr", "--store", built / "store", "--output", tmp_path / "solr.txt")
    assert bucket.get("out/solr.txt") == (tmp_path / "solr.txt").read_bytes()
    kept = [pickle.dumps(release), *(path.read_bytes() for path in (tmp_path / "copy").rglob("*.json"))]
    assert not any(minio.secret_key.encode() in content for content in kept)


def test_a_rival_exits_5_a_killed_job_resumes_and_an_increment_equals_a_local_rebuild(
    spark, minio, bucket, nearsyn, tmp_path
):
    for part in range(6):
        save(tmp_path / f"text/{part}.txt", as_text(choice_corpus(part)))
    bucket.upload(tmp_path / "text", "text")
    job = ["refresh", f"{bucket.url}/text", "--store", f"{bucket.url}/store", "--set", 'refresh.stages=["associate"]']
    with ExitStack() as stack:
        command = [sys.executable, "-m", "nearsyn_spark", *job]
        rivals = [psutil.Popen(command, env=outside_spark(), stderr=PIPE, text=True) for _ in range(2)]
        for rival in rivals:
            stack.callback(kill_family, rival)
        while not (ended := [rival for rival in rivals if rival.poll() is not None]):
            time.sleep(0.02)
        [loser] = ended
        assert loser.returncode == 5 and "busy" in loser.stderr.read()
        [winner] = set(rivals) - {loser}
        assert minio.secret_key not in read_until(winner, "cooccurrence: started")
    assert winner.wait() == -signal.SIGKILL

    code, _, log = nearsyn(*job)
    assert code == 0 and "cooccurrence: started" in log and "vocabulary: started" not in log, log
    bucket.put("text/new.txt", save(tmp_path / "text/new.txt", as_text(choice_corpus(6))).read_bytes())
    code, output, log = nearsyn(*job)
    assert code == 0 and "updating an earlier table" in log, log
    expected = nearsyn_spark.refresh(
        spark, tmp_path / "text", tmp_path / "store", None, {"refresh.stages": ["associate"]}
    )
    assert_same_tables(expected, downloaded(bucket, dict(line.split("\t") for line in output.splitlines()), tmp_path))
