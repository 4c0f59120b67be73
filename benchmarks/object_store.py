"""A refresh on a local disk, in MinIO, and in MinIO behind a proxy that is slow and fails: the time and the requests.

It uses the MinIO that `./submit.sh test` installs, on loopback, and checks that all three give the same tables.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pyarrow.parquet as pq
from measure import NEARSYN, report

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from object_stores import Bucket, running_minio, running_proxy


def timed_run(arguments, variables=None):
    """Run a command of ours, and return its time and its output."""
    started = time.perf_counter()
    run = subprocess.run([*NEARSYN, *arguments], env=os.environ | (variables or {}), capture_output=True, text=True)
    if run.returncode:
        raise SystemExit(run.stderr)
    return time.perf_counter() - started, run.stdout


def read_tables(printed_folders, store, copy):
    """Read each table with plain pyarrow, from a local copy of the store. Only `inputs` names the corpus's files."""
    folders = dict(line.split("\t") for line in printed_folders.splitlines())
    del folders["inputs"]
    return {name: pq.read_table(folder.replace(store, str(copy))) for name, folder in folders.items()}


def report_requests(name, seconds, proxy):
    by_method = ", ".join(f"{count} {method}" for method, count in proxy.requests.most_common())
    report(name, seconds, note=f"{proxy.requests.total()} requests ({by_method}); {proxy.failures} failed")
    proxy.requests.clear()
    proxy.failures = 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--config", help="a file of settings")
    parser.add_argument("--word", default="water", help="the word to look up")
    parser.add_argument("--delay", type=float, default=0.03, help="seconds added to each request")
    parser.add_argument("--fails-one-in", type=int, default=50)
    arguments = parser.parse_args()
    settings = ["--config", arguments.config] if arguments.config else []
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as folder, running_minio(Path(folder)) as minio:
        os.environ.update(minio.variables())
        bucket = Bucket(minio)
        bucket.upload(arguments.corpus, "corpus")

        local = f"{folder}/local"
        seconds, printed = timed_run(["refresh", arguments.corpus, "--store", local, *settings])
        report("refresh, local disk", seconds)
        expected = read_tables(printed, local, local)

        def refresh(name, variables=None):
            store = f"{bucket.url}/{name}"
            seconds, printed = timed_run(["refresh", f"{bucket.url}/corpus", "--store", store, *settings], variables)
            if read_tables(printed, store, bucket.download(name, f"{folder}/{name}")) != expected:
                raise SystemExit(f"the tables in {store} differ from the local ones")
            return seconds

        report("refresh, MinIO", refresh("direct"))
        with running_proxy(minio, arguments.delay, arguments.fails_one_in) as proxy:
            through_proxy = minio.variables(proxy.server_port)
            report_requests("refresh, behind the proxy", refresh("proxied", through_proxy), proxy)
            report_requests("nothing changed, behind the proxy", refresh("proxied", through_proxy), proxy)
            look_up = ["neighbours", arguments.word, "--store", f"{bucket.url}/proxied"]
            report_requests("neighbours, behind the proxy", timed_run(look_up, through_proxy)[0], proxy)


if __name__ == "__main__":
    main()
