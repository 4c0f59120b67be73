"""Measure the search export and `expand` in a throwaway engine that is set up as docs/tutorials/search.md says.

A collection is a folder in BEIR's layout, or one of web pages, whose titles are then the queries.
"""

import argparse
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from engines import OpenSearch, Solr
from selectolax.lexbor import LexborHTMLParser

import nearsyn_spark
from nearsyn_spark.corpus.extraction import html
from nearsyn_spark.release.evaluation.collections import Query, read_collection
from nearsyn_spark.release.evaluation.search import DEPTH, NDCG_DEPTH, average_precision, ndcg
from nearsyn_spark.release.export.exports import Exports
from nearsyn_spark.release.query_syntax import opensearch_query, solr_query
from nearsyn_spark.store.files import LocalFiles


def read_pages(folder):
    """Return the pages' texts, and a query for each title. A site's name, after the last dash, is no part of one."""
    texts = []
    bearers = defaultdict(dict)
    for path in sorted(Path(folder).rglob("*.html")):
        if path.is_symlink():
            continue
        content = path.read_bytes()
        if title := LexborHTMLParser(content).css_first("title"):
            bearers[" ".join(title.text().rsplit(" — ", 1)[0].split())][len(texts)] = 1
            texts.append("\n".join(html.extract(content)))
    return texts, [Query(title, grades) for title, grades in bearers.items() if title]


def read_any_collection(folder):
    """Return the texts, the queries, and how many results of each to score."""
    if not Path(folder, "corpus.jsonl").exists():
        return *read_pages(folder), NDCG_DEPTH
    documents, queries, _ = read_collection(folder)
    return [f"{document.title or ''} . {document.text or ''}" for document in documents], queries, DEPTH


def export_to(release, path):
    tables = release.tables
    tables.settings = tables.settings.updated({"export.inner_stop_words": True})
    exports = Exports(tables.settings.updated({"export.files": [f"solr={path}"]}), lambda path: (LocalFiles(), path))
    exports.write_tables(tables, is_accepted=True)


def measure(engine, store, folder):
    release = nearsyn_spark.open(store)
    texts, queries, depth = read_any_collection(folder)
    export_to(release, engine.synonyms_path)
    engine.reload()
    engine.add(texts)

    def with_expand(text, depth):
        groups = release.expand(text)
        if isinstance(engine, Solr):
            return engine.rank({"q": solr_query(groups), "df": "text_exact"}, depth)
        return engine.rank(opensearch_query(groups, ["text"]), depth)

    def score(search):
        """Give each query's average precision and nDCG@10."""
        results = [(search(query.text, depth), query) for query in queries]
        return np.array([(average_precision(*result), ndcg(*result)) for result in results])

    plain = score(engine.search_exactly)
    print(f"{folder}: {len(queries):,} queries, MAP {plain[:, 0].mean():.4f}, nDCG@10 {plain[:, 1].mean():.4f}")
    methods = {"the export": engine.search, "expand": with_expand} if depth == DEPTH else {"the export": engine.search}
    for name, search in methods.items():
        changes = score(search) - plain
        map_gain, ndcg_gain = changes.mean(axis=0) / plain.mean(axis=0)
        print(
            f"  with {name}: MAP {map_gain:+.1%}, nDCG@10 {ndcg_gain:+.1%} ({changes[:, 1].mean():+.4f}); "
            f"{(changes[:, 0] > 0).sum()} queries better, {(changes[:, 0] < 0).sum()} worse"
        )
    time_expansion(release, queries)
    engine.clear()


def time_expansion(release, queries):
    release.expand(queries[0].text)  # The first reads the tables.
    started = time.process_time()
    for query in queries:
        release.expand(query.text)
    milliseconds = 1000 * (time.process_time() - started)
    words = sum(len(query.text.split()) for query in queries)
    print(f"  expanding takes {milliseconds / words:.2f} ms of CPU time a word", flush=True)


def main():
    engines = {"opensearch": OpenSearch, "solr": Solr}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("engine", choices=engines)
    parser.add_argument("home", type=Path, help="the engine's folder, with bin/")
    parser.add_argument("--run", nargs=2, action="append", required=True, metavar=("STORE", "COLLECTION"))
    arguments = parser.parse_args()
    with engines[arguments.engine].running(arguments.home) as engine:
        print(engine.version)
        engine.set_up()
        for store, folder in arguments.run:
            measure(engine, store, folder)


if __name__ == "__main__":
    main()
