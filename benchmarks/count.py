"""`count` on gzipped 5-grams, beside Spark SQL and DuckDB making the same two tables from the same files.

Make the input with `nearsyn ngrams TEXT --output DIR`, and pass DIR/5gms. Sessions are started, and warmed on
one small file, before the clock starts. Our time includes writing shards; the peers validate nothing.
"""

import argparse
import gzip
import multiprocessing
import os
import tempfile
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from pathlib import Path

import duckdb
from measure import report, timed

WORDS = 50_000
# A row gives its first word and pairs; one that ends a sentence also gives the later ones.
LATER_PAIRS = [(at, at + distance) for distance in (1, 2) for at in range(1, 4 - distance)]


def ours(runs):
    from nearsyn_spark.pipeline.refresh import Pipeline
    from nearsyn_spark.settings import Settings
    from nearsyn_spark.spark.builder import Store
    from nearsyn_spark.spark.cluster import Cluster

    cluster = Cluster(None, 1024)
    settings = Settings().updated({"counts.vocabulary": WORDS, "counts.min_count": 1})

    def count(files, output):
        tables = Pipeline(Store(cluster, output), files, settings).build(["count"])
        return tables["vocabulary"].folder(output), tables["cooccurrence"].folder(output)

    return [timed(lambda run=run: count(*run)) for run in runs]


def spark_sql(runs):
    from pyspark.sql import SparkSession

    options = {"spark.driver.memory": "8g", "spark.sql.shuffle.partitions": 2 * len(os.sched_getaffinity(0))}
    options |= {"spark.ui.enabled": False, "spark.ui.showConsoleProgress": False, "spark.log.level": "ERROR"}
    spark = SparkSession.builder.config(map=options).getOrCreate()

    def count(files, output):
        rows = spark.read.csv(files, "ngram string, n long", sep="\t", quote="")
        rows.selectExpr("split(lower(ngram), ' ') AS w", "n").createOrReplaceTempView("grams")
        spark.sql(f"""
            SELECT CAST(row_number() OVER (ORDER BY count DESC, word) - 1 AS int) AS id, word, count FROM (
              SELECT word, sum(n) AS count FROM grams LATERAL VIEW explode(slice(w, 1, if(w[4] = '</s>', 4, 1))) AS word
              WHERE word NOT IN ('<s>', '<unk>') GROUP BY word ORDER BY count DESC, word LIMIT {WORDS})
        """).write.parquet(f"{output}/vocabulary")
        spark.read.parquet(f"{output}/vocabulary").createOrReplaceTempView("v")
        structs = [f"named_struct('a', w[{a}], 'b', w[{b}], 'd', {b - a})" for a, b in [(0, 1), (0, 2), *LATER_PAIRS]]
        spark.sql(f"""
            SELECT /*+ BROADCAST(x, y) */
              x.id AS first_id, y.id AS second_id, CAST(d AS string) AS relation, sum(n) AS count
            FROM (SELECT inline(if(w[4] = '</s>', array({", ".join(structs)}), array({", ".join(structs[:2])}))), n
              FROM grams)
            JOIN v x ON x.word = a JOIN v y ON y.word = b GROUP BY x.id, y.id, d
        """).write.parquet(f"{output}/cooccurrence")
        return f"{output}/vocabulary", f"{output}/cooccurrence"

    return [timed(lambda run=run: count(*run)) for run in runs]


def duck(runs):
    def rows_giving(place):
        return "grams WHERE ends" if place > 0 else "grams"

    def count(files, output):
        database = duckdb.connect(config={"threads": len(os.sched_getaffinity(0)), "preserve_insertion_order": False})
        database.execute("SET enable_progress_bar = false")
        split = ", ".join(f"w[{at + 1}] AS w{at}" for at in range(4))
        words = " UNION ALL ".join(f"SELECT w{at} AS word, n FROM {rows_giving(at)}" for at in range(4))
        pairs = " UNION ALL ".join(
            f"SELECT w{a} AS a, w{b} AS b, {b - a} AS d, n FROM {rows_giving(a)}"
            for a, b in [(0, 1), (0, 2), *LATER_PAIRS]
        )
        for name in ("vocabulary", "cooccurrence"):
            os.makedirs(f"{output}/{name}")
        database.execute(f"""
            CREATE TABLE grams AS SELECT {split}, w[5] = '</s>' AS ends, n FROM (
              SELECT string_split(lower(ngram), ' ') AS w, n FROM read_csv({files}, delim='\t', quote='', escape='',
                header=false, auto_detect=false, columns={{'ngram': 'VARCHAR', 'n': 'BIGINT'}}));
            CREATE TABLE v AS SELECT (row_number() OVER (ORDER BY count DESC, word) - 1)::INT AS id, word, count FROM (
              SELECT word, sum(n)::BIGINT AS count FROM ({words}) WHERE word NOT IN ('<s>', '<unk>')
              GROUP BY word ORDER BY count DESC, word LIMIT {WORDS});
            COPY v TO '{output}/vocabulary/all.parquet';
            COPY (SELECT x.id AS first_id, y.id AS second_id, d::VARCHAR AS relation, sum(n)::BIGINT AS count
              FROM ({pairs}) JOIN v x ON x.word = a JOIN v y ON y.word = b GROUP BY x.id, y.id, d)
              TO '{output}/cooccurrence/all.parquet';
        """)
        return f"{output}/vocabulary", f"{output}/cooccurrence"

    return [timed(lambda run=run: count(*run)) for run in runs]


def digest(folders):
    columns = "id, word, count", "first_id, second_id, relation, count"
    query = "SELECT count(*), bit_xor(hash({})) FROM '{}/*.parquet'"
    return [duckdb.sql(query.format(*table)).fetchall()[0] for table in zip(columns, folders, strict=True)]


def main():
    contestants = {"ours": ours, "DuckDB": duck, "Spark SQL": spark_sql}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--only", nargs="+", default=list(contestants), choices=list(contestants))
    arguments = parser.parse_args()
    files = sorted(str(path.resolve()) for path in arguments.folder.glob("*.gz"))
    with tempfile.TemporaryDirectory() as scratch:
        small = [f"{scratch}/small-{number}.gz" for number in range(2)]
        for source, path in zip(files[-2:], small, strict=True):
            with gzip.open(source) as lines, gzip.open(path, "wb") as sample:
                sample.writelines(islice(lines, 100_000))
        inputs = [small] + [files] * arguments.repeats
        our_seconds = expected = None
        for name in arguments.only:
            runs = [(paths, f"{scratch}/{name}-{number}") for number, paths in enumerate(inputs)]
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                seconds, folders = min(process.submit(contestants[name], runs).result()[1:])
            expected = expected or digest(folders)
            assert digest(folders) == expected, f"{name} gives other tables"
            report(name, seconds, our_seconds, f"{expected[1][0]:,} distinct pairs")
            our_seconds = our_seconds or seconds


if __name__ == "__main__":
    main()
