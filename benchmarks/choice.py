"""The classifiers of a release: training beside scikit-learn, accuracy and batch speed."""

import argparse
import atexit
import random
import shutil
import tempfile
import time

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.dataset as ds
from measure import report, timed
from msgspec.structs import replace
from scipy import sparse
from sklearn.linear_model import LogisticRegression

import nearsyn_spark
from nearsyn_spark.language.wordlists import local_text
from nearsyn_spark.release.evaluation import choice
from nearsyn_spark.spark.cluster import Cluster
from nearsyn_spark.spark.flow import Flow
from nearsyn_spark.stages.choice.build.training import train_sets
from nearsyn_spark.stages.choice.query.gaps import read_gaps
from nearsyn_spark.stages.choice.query.text import Text
from nearsyn_spark.stages.choice.training import synsets
from nearsyn_spark.stages.choice.training.expectations import Expectations
from nearsyn_spark.stages.choice.training.inputs import Background
from nearsyn_spark.stages.choice.training.workload import Workload


def held_out_gaps(release, text, ids, most=200):
    """For each of these sets that the text uses: the contexts and the members written."""
    found = release.members.by_set(text)
    chosen = {id: np.flatnonzero(found[id].forms == 0)[:most] for id in ids if id in found}
    return {
        id: (text.contexts(found[id].starts[places], found[id].ends[places]), found[id].members[places])
        for id, places in chosen.items()
        if len(places)
    }


def accuracy(release, text, ids):
    rows = []
    for id, (contexts, members) in held_out_gaps(release, text, ids, 2000).items():
        rows += choice.measure_set(release, tuple(release.chooser.synset(id)["words"]), contexts, members)
    print(choice.summarise(rows).methods[0])


def against_scikit_learn(release, text, ids):
    """Both start from the same stored examples of these sets, use the same features, and are tested on the text."""
    cluster, space, settings = Cluster(None, 1024), release.chooser.space, release.settings.choice
    spark, tests = cluster.spark, held_out_gaps(release, text, ids)
    sets = [synset for synset in synsets.trainable(release.table("synsets").to_pylist()) if synset.id in tests]
    words = sorted({spelling.word for synset in sets for spelling in synset.spellings})
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder)
    ds.write_dataset(
        ds.dataset(release.folders["examples"]).filter(ds.field("word").isin(words)),
        folder,
        format="parquet",
        max_rows_per_file=50_000,
        max_rows_per_group=50_000,
    )
    examples, shared = spark.read.parquet(folder), cluster.broadcast((space, tests))

    def ours():
        rows = Flow.of_dataframe(cluster, examples)
        only_combined = replace(settings, methods=("combined",))
        return train_sets(
            {"examples": rows},
            Workload(sets, only_combined, 0),
            pa.array(release.tables.words),
            Background(space, Expectations.none(space), np.zeros(0), 0, None),
            0,
        ).collect()

    def fit(rows: pd.DataFrame) -> pd.DataFrame:
        space, tests = shared.value
        test, answers = tests[rows.id[0]]
        contexts = space.merge_articles(np.vstack([np.stack(rows.context), test]))
        keys = space.sparse_features(contexts)
        _, places, counts = np.unique(keys, return_inverse=True, return_counts=True)
        row, column = np.nonzero((keys >= 0) & (counts[places] > 1))
        words = sparse.csr_array((np.ones(len(row), np.float32), (row, places[row, column])), (len(keys), len(counts)))
        features = sparse.hstack(
            [words[:, counts > 1], sparse.csr_array(np.hstack(space.dense_features(contexts)))]
        ).tocsr()
        model = LogisticRegression(C=0.3).fit(features[: len(rows)], rows.member, rows.weight / rows.weight.mean())
        return pd.DataFrame({"accuracy": [np.mean(model.predict(features[len(rows) :]) == answers)]})

    members = [
        (synset.id, spelling.word, spelling.member)
        for synset in sets
        for spelling in synset.spellings
        if not spelling.form
    ]
    joined = examples.join(
        spark.createDataFrame(members, "id int, word string, member int").hint("broadcast"), "word", "inner"
    )
    spark.conf.set("spark.sql.shuffle.partitions", 4 * cluster.cores)
    seconds, _ = timed(ours, 2)
    right = [
        np.mean(release.chooser.scores(c, tuple(release.chooser.synset(id)["words"]), "combined")[0].argmax(1) == m)
        for id, (c, m) in tests.items()
    ]
    report(f"ours, {len(sets)} sets", seconds, note=f"accuracy {np.mean(right):.3f}")
    their_seconds, rows = timed(joined.groupBy("id").applyInPandas(fit, "accuracy double").collect)
    report(
        "scikit-learn under applyInPandas", their_seconds, seconds, f"accuracy {np.mean([row[0] for row in rows]):.3f}"
    )


def batch(store, path):
    gaps = [(gap.sentence, gap.candidates) for gap in read_gaps(path)[1]]
    release = nearsyn_spark.open(store)
    release.choose_many(("___", candidates) for _, candidates in gaps)  # Loads the models and SciPy, and sees no word.
    for label in ("first sight of this text", "its words seen before"):
        started = time.process_time()
        release.choose_many(gaps)
        print(f"batch choose, {label}: {len(gaps) / (time.process_time() - started):,.0f} gaps a second of one core")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store")
    parser.add_argument("parts", nargs="+", choices=["accuracy", "scikit-learn", "batch"])
    parser.add_argument("--text", help="text that the release was not trained on")
    parser.add_argument("--gaps", help="a TSV file of gaps, for `batch`")
    arguments = parser.parse_args()
    if "batch" in arguments.parts:
        batch(arguments.store, arguments.gaps)
    if not arguments.text:
        return
    release, content = nearsyn_spark.open(arguments.store), local_text(arguments.text)
    if {"accuracy", "scikit-learn"} & set(arguments.parts):
        text = Text.of(release.chooser, content)
        ids = sorted(release.members.by_set(text))
        sample = random.Random(0).sample(ids, min(200, len(ids)))
    if "accuracy" in arguments.parts:
        accuracy(release, text, sample)
    if "scikit-learn" in arguments.parts:
        against_scikit_learn(release, text, sample[:100])


if __name__ == "__main__":
    main()
