"""Exact top-k neighbours of every word: our kernel and our stage, beside libraries and what Spark offers.

The matrix is the `associations` table that the corpus and settings give. Kernels run on one thread each; the
stage, and similaripy beside it, on all cores.
"""

import argparse
import os
import tempfile

import numpy as np
import psutil
import similaripy
from measure import largest_worker, report, timed
from pyspark.sql import Window
from pyspark.sql import functions as F
from scipy import sparse
from sparse_dot_topn import sp_matmul_topn

from nearsyn_spark.numeric import plugins
from nearsyn_spark.numeric.arrays import columns
from nearsyn_spark.pipeline.refresh import Pipeline
from nearsyn_spark.settings import load_settings
from nearsyn_spark.spark.builder import Store
from nearsyn_spark.spark.cluster import Cluster
from nearsyn_spark.stages.association.contexts import attribute_keys
from nearsyn_spark.stages.similarity.kernel.kernel_measure import KernelMeasure
from nearsyn_spark.stages.similarity.kernel.search import nearest
from nearsyn_spark.stages.similarity.measures import MEASURES

K = 50


def matrix_of(job):
    nodes = job.request.resolver()
    associations = nodes["associations"]
    rows = associations.read()
    word, weight = columns(rows, "word_id", "weight")
    _, attribute = np.unique(attribute_keys(rows, associations.facts.relations), return_inverse=True)
    return sparse.csr_array(
        (weight, (word, attribute.astype(np.int32))), shape=(nodes["vocabulary"].rows, attribute.max() + 1)
    )


def our_kernel(matrix, name, **options):
    plugin = plugins.resolve("", name, MEASURES)
    return nearest(matrix, KernelMeasure(plugin.value, plugin.digest), K, np.arange(matrix.shape[0]), **options)


def check(ours, theirs):
    """Their lists hold the word itself too, so they were asked for one more."""
    theirs = sparse.csr_array(theirs)
    for word in range(0, len(ours.sizes), 97):
        span = slice(*theirs.indptr[word : word + 2])
        scores = np.sort(theirs.data[span][theirs.indices[span] != word])[::-1][:K]
        np.testing.assert_allclose(scores, ours.scores[word, : ours.sizes[word]], atol=1e-4)


def by_similaripy(matrix, threads):
    return similaripy.cosine(matrix, k=K + 1, verbose=False, num_threads=threads, format_output="csr")


def kernels(matrix, arguments):
    for name in arguments.measures:
        our_kernel(matrix[:300], name)  # Compiled or loaded once a worker.
    seconds, ours = timed(lambda: our_kernel(matrix, "cosine"), arguments.repeats)
    report("our kernel, cosine", seconds)
    for name in arguments.measures[1:]:
        report(f"our kernel, {name}", timed(lambda name=name: our_kernel(matrix, name), arguments.repeats)[0], seconds)
    single = sparse.csr_matrix(matrix, dtype=np.float32)
    unit = similaripy.normalization.normalize(single, norm="l2")
    transposed = unit.T.tocsr()
    peers = {
        "similaripy": lambda: by_similaripy(single, 1),
        "sparse_dot_topn": lambda: sp_matmul_topn(unit, transposed, K + 1),
    }
    for name in peers.keys() & arguments.parts:
        their_seconds, theirs = timed(peers[name], arguments.repeats)
        check(ours, theirs)
        report(f"{name}, cosine", their_seconds, seconds)


def stage_seconds(job):
    """Parquet to parquet, in a session whose workers have run the kernel before."""
    warm_up = Pipeline(job.store, job.request.corpus_paths, job.settings.updated({"counts.vocabulary": 300}))
    for pipeline in (warm_up, job):
        job.store.files.delete(f"{job.store.path}/tables/thesaurus")
        seconds = pipeline.build(["similar"])["thesaurus"].seconds
    return seconds


def spark_peers(job):
    from pyspark.mllib.linalg import Vectors
    from pyspark.mllib.linalg.distributed import RowMatrix

    spark = job.store.cluster.spark
    seconds = stage_seconds(job)
    tables = job.build(["similar"])
    words = tables["vocabulary"].rows
    report("our stage", seconds)
    spark.conf.set("spark.sql.shuffle.partitions", 4 * job.store.cluster.cores)
    table = spark.read.parquet(tables["associations"].folder(job.store.path))
    expected = job.store.read(tables["thesaurus"])["similarity"].to_numpy().sum()

    def write_top(name, pairs):
        """`pairs` holds each pair once."""
        both = pairs.select(
            F.inline(F.array(F.struct("a", "b", "s"), F.struct(F.col("b").alias("a"), F.col("a").alias("b"), "s")))
        )
        ranked = both.withColumn("rank", F.row_number().over(Window.partitionBy("a").orderBy(F.desc("s"))))
        ranked.where(F.col("rank") <= K).write.parquet(path := f"{job.store.path}/{name}", mode="overwrite")
        return path

    def self_join():
        unit = table.withColumn(
            "x", F.col("weight") / F.sqrt(F.sum(F.col("weight") ** 2).over(Window.partitionBy("word_id")))
        )
        left, right = (
            unit.select("context_id", "relation", F.col("word_id").alias(s), F.col("x").alias(f"x{s}")) for s in "ab"
        )
        joined = left.join(right, ["context_id", "relation"], "inner").where("a < b")
        return write_top("join", joined.groupBy("a", "b").agg(F.sum(F.col("xa") * F.col("xb")).alias("s")))

    def column_similarities():
        grouped = table.groupBy("context_id", "relation").agg(F.collect_list(F.struct("word_id", "weight")))
        rows = grouped.rdd.map(lambda row: Vectors.sparse(words, [tuple(entry) for entry in row[2]]))
        entries = RowMatrix(rows, numCols=words).columnSimilarities().entries
        return write_top(
            "mllib", spark.createDataFrame(entries.map(lambda e: (e.i, e.j, e.value)), "a long, b long, s double")
        )

    for name, peer in (("Spark SQL self-join", self_join), ("MLlib columnSimilarities", column_similarities)):
        their_seconds, path = timed(peer)
        np.testing.assert_allclose(spark.read.parquet(path).agg(F.sum("s")).first()[0], expected, rtol=1e-6)
        report(name, their_seconds, seconds)


def main():
    parts = ["kernel", "similaripy", "sparse_dot_topn", "stage"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="+")
    parser.add_argument("--store", help="a scratch store, to keep the counts between runs")
    parser.add_argument("--set", action="append", default=[], metavar="SECTION.KEY=VALUE")
    parser.add_argument("--parts", nargs="+", default=parts, choices=[*parts, "stage-alone", "spark"])
    parser.add_argument("--measures", nargs="+", default=["cosine", "minmax", "jensen-shannon"])
    parser.add_argument("--repeats", type=int, default=1)
    arguments = parser.parse_args()
    settings = load_settings(None, ["similarity.rerank=none", f"similarity.neighbours={K}", *arguments.set])
    spark = None
    if "spark" in arguments.parts:  # The peers work in the JVM, so it gets its usual options and more memory.
        from pyspark.sql import SparkSession

        spark = (
            SparkSession.builder.config("spark.driver.memory", "8g")
            .config("spark.ui.showConsoleProgress", False)
            .getOrCreate()
        )
    with tempfile.TemporaryDirectory() as scratch:
        job = Pipeline(
            Store(Cluster(spark, settings.engine.worker_mb), arguments.store or scratch), arguments.corpus, settings
        )
        matrix = matrix_of(job)
        pairs = (np.bincount(matrix.indices).astype(float) ** 2).sum()
        print(f"{matrix.shape[0]:,} words, {matrix.nnz:,} weights, {pairs:.2g} joined pairs", flush=True)
        if "kernel" in arguments.parts:
            kernels(matrix, arguments)
        if {"stage", "stage-alone"} & set(arguments.parts):
            cores = len(os.sched_getaffinity(0))
            seconds = stage_seconds(job)
            report(f"our stage, {cores} cores", seconds, note=f"worker {largest_worker(psutil.Process()) >> 20} MB")
        if "stage" in arguments.parts:
            single = sparse.csr_matrix(matrix, dtype=np.float32)
            report(f"similaripy in memory, {cores} threads", timed(lambda: by_similaripy(single, cores))[0], seconds)
        if spark:
            spark_peers(job)


if __name__ == "__main__":
    main()
