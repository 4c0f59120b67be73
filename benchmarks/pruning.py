"""What each way of pruning saves and loses against the exact thesaurus."""

import argparse
import tempfile

import numpy as np
from measure import report

from nearsyn_spark.pipeline.refresh import Pipeline
from nearsyn_spark.release.evaluation import thesaurus
from nearsyn_spark.release.evaluation.judgments import Judgments
from nearsyn_spark.settings import load_settings
from nearsyn_spark.spark.builder import Store
from nearsyn_spark.spark.cluster import Cluster
from nearsyn_spark.stages.query import ReleaseTables

OPTIONS = [
    "association.min_count=2",
    "association.max_attributes=1000",
    "association.max_words=1000",
]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="+")
    parser.add_argument("--wordnet", required=True)
    parser.add_argument("--store", help="keep the counts here between runs")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        store, exact = Store(Cluster(None, 1024), arguments.store or scratch), None
        for option in ["association.min_count=1", *OPTIONS]:
            job = Pipeline(store, arguments.corpus, load_settings(None, ["similarity.rerank=none", option]))
            tables = ReleaseTables(store.files, store.path, job.build(["similar"]), job.settings)
            gold = Judgments(arguments.wordnet).synonyms(tables)["WordNet"]
            lists = thesaurus.lists_of(tables.read("thesaurus"), gold)
            exact = exact or lists
            kept = np.mean(
                [len(set(nearest[:10]) & set(lists.get(word, [])[:10])) / 10 for word, nearest in exact.items()]
            )
            hits = thesaurus.score_synonyms(lists, gold, 10).hit_at_10
            report(
                option,
                job.build(["similar"])["thesaurus"].seconds,
                note=f"{kept:.0%} of the exact top 10, hit@10 {hits:.3f}",
            )


if __name__ == "__main__":
    main()
