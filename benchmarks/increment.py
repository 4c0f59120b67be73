"""What a night's increment costs: the corpus without its last 5% of files, then with them, then unchanged."""

import argparse
import tempfile
from pathlib import Path

from measure import NEARSYN, report, run, timed

from nearsyn_spark.pipeline.refresh import Pipeline
from nearsyn_spark.settings import load_settings
from nearsyn_spark.spark.builder import Store
from nearsyn_spark.spark.cluster import Cluster
from nearsyn_spark.spark.flow import Flow


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder of files")
    parser.add_argument("--config", help="settings for the whole refresh")
    parser.add_argument("--count-only", action="store_true")
    arguments = parser.parse_args()
    files = sorted(str(path) for path in arguments.corpus.rglob("*") if path.is_file())
    before, settings = files[: len(files) - len(files) // 20], load_settings(arguments.config)
    cluster = Cluster(None, settings.engine.worker_mb)
    started, _ = timed(lambda: Flow.of_tasks(cluster, [[0]] * cluster.cores).collect())
    report("session start", started)
    with tempfile.TemporaryDirectory() as store, tempfile.TemporaryDirectory() as other:

        def job(paths, store=store):
            return Pipeline(Store(cluster, store), paths, settings)

        def count(name, paths, store, ours=None):
            seconds, tables = timed(lambda: job(paths, store).build(["count"]))
            note = f"{tables['cooccurrence'].rows:,} pairs" + (
                f", {seconds / ours:.1%} of a full count" if ours else ""
            )
            report(name, seconds, note=note)
            return seconds, Store(cluster, store).read(tables["cooccurrence"])

        count("count, all but the new files", before, store)
        full, afresh = count("count, all files afresh", files, other)
        _, updated = count(f"count, {len(files) - len(before)} new files of {len(files)}", files, store, full)
        assert updated.equals(afresh)
        del updated, afresh
        if not arguments.count_only:
            seconds, manifest = timed(job(files).refresh)
            report("the rest of the refresh", seconds)
            for name, table in manifest.tables.items():
                report(f"  {name}", table.seconds, note=f"{table.rows:,} rows")
            config = ["--config", arguments.config] if arguments.config else []
            report(
                "unchanged rerun, from the shell", run([*NEARSYN, "refresh", *files, "--store", store, *config]).seconds
            )


if __name__ == "__main__":
    main()
