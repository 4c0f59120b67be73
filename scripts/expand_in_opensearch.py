"""Measure `expand` in a throwaway OpenSearch on loopback, in both of its syntaxes, against a plain match query.

OpenSearch refuses to run as root.
"""

import argparse
import json
import time
from pathlib import Path

import numpy as np
from try_opensearch import call, running

import nearsyn_spark
from nearsyn_spark.release.evaluation.collections import read_collection
from nearsyn_spark.release.evaluation.search import DEPTH, average_precision, ndcg
from nearsyn_spark.release.query_syntax import opensearch_query, solr_query


def index(port, documents):
    mappings = {"properties": {"text": {"type": "text", "analyzer": "english"}}}
    call(port, "PUT", "documents", {"settings": {"number_of_replicas": 0}, "mappings": mappings})
    lines = []
    for place, document in enumerate(documents):
        lines += [{"index": {"_id": place}}, {"text": f"{document.title or ''} . {document.text or ''}"}]
    call(port, "POST", "documents/_bulk?refresh=true", "".join(f"{json.dumps(line)}\n" for line in lines).encode())


def scores(port, queries, body_of):
    """Return MAP and nDCG@10."""
    rows = []
    for query in queries:
        body = {**body_of(query.text), "size": DEPTH, "_source": False}
        results = [int(hit["_id"]) for hit in call(port, "POST", "documents/_search", body)["hits"]["hits"]]
        rows.append((average_precision(results, query), ndcg(results, query)))
    return np.mean(rows, axis=0)


def measure(port, store, folder):
    expand = nearsyn_spark.open(store).expand
    collection = read_collection(folder)
    index(port, collection.documents)
    plain = scores(port, collection.queries, lambda text: {"query": {"match": {"text": text}}})
    print(f"{folder}: MAP {plain[0]:.3f}, nDCG@10 {plain[1]:.3f}")
    syntaxes = {
        "opensearch": lambda text: opensearch_query(expand(text), ["text"]),
        "solr": lambda text: {"query": {"query_string": {"query": solr_query(expand(text)), "default_field": "text"}}},
    }
    for name, body_of in syntaxes.items():
        gains = scores(port, collection.queries, body_of) / plain - 1
        print(f"  --syntax {name}: MAP {gains[0]:+.1%}, nDCG@10 {gains[1]:+.1%}")
    started = time.perf_counter()
    for query in collection.queries:
        expand(query.text)
    milliseconds = 1000 * (time.perf_counter() - started) / len(collection.queries)
    print(f"  expanding takes {milliseconds:.2f} ms a query", flush=True)
    call(port, "DELETE", "documents")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", type=Path, help="OpenSearch's folder, with bin/ and config/")
    parser.add_argument("--run", nargs=2, action="append", required=True, metavar=("STORE", "COLLECTION"))
    arguments = parser.parse_args()
    with running(arguments.home) as (port, version):
        print(f"OpenSearch {version}")
        for store, folder in arguments.run:
            measure(port, store, folder)


if __name__ == "__main__":
    main()
