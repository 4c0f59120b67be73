"""What a synonym file does for searches for the terms of an independent synonym list.

Each listed term is searched for as a phrase, as it was typed and then through the file. The relevant documents are
those that use any term of its set. So the typed term alone has a precision of 1, and every document that is found by
a synonym which the list lacks counts against the file.
"""

import argparse
import gzip
import re
from collections import defaultdict
from functools import cache
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from nearsyn_spark.language.synonym_lists import read_rules
from nearsyn_spark.release.evaluation.collections import Document
from nearsyn_spark.release.evaluation.search import Engine
from nearsyn_spark.release.expansion import Group

LEAST_DOCUMENTS = 3  # A rarer term is hardly in use, and its recall would be noise.


class Score(NamedTuple):
    recall: float
    precision: float

    @property
    def f1(self):
        return 2 * self.recall * self.precision / (self.recall + self.precision)


def split_words(term):
    return tuple(re.findall(r"[^\W_]+", term.lower()))


def read_documents(paths):
    texts = [text for path in paths for text in gzip.decompress(path.read_bytes()).decode().split("\n\n")]
    return [Document(number, text) for number, text in enumerate(texts) if text.strip()]


def read_sets(path):
    """Terms with signs that the analyser drops are left out, since it could not tell `c++` from `c`."""
    rows = [line.split("\t")[1:] for line in path.read_text().splitlines()]
    return [sorted({split_words(term) for term in row if re.fullmatch(r"\w[\w ,'-]*", term)} - {()}) for row in rows]


def read_expansions(path):
    expansions = defaultdict(set)
    for rule in read_rules(path.read_text(), str(path)):
        for term, synonym in rule.pairs:
            expansions[split_words(term)].add(split_words(synonym))
    return dict(expansions)


def expand(words, expansions):
    """List the phrases that a synonym filter makes of a phrase. It matches from the left, and the longest first."""
    choices = []
    while words:
        length = next((length for length in range(len(words), 1, -1) if words[:length] in expansions), 1)
        choices.append({words[:length], *expansions.get(words[:length], ())})
        words = words[length:]
    return [sum(parts, ()) for parts in product(*choices)]


def score(retrieved, relevant):
    right = len(retrieved & relevant)
    return Score(right / len(relevant), right / len(retrieved))


def score_queries(search, sets, expansions):
    """Yield each query's scores without the file and with it. Terms that find the same documents are one query."""
    for terms in sets:
        queries = {}
        for term in sorted(terms, key=len):
            if len(search(term)) >= LEAST_DOCUMENTS:
                queries.setdefault(search(term), term)
        if len(queries) < 2:
            continue
        relevant = frozenset().union(*map(search, terms))
        for term in queries.values():
            expanded = frozenset().union(*map(search, expand(term, expansions)))
            yield score(search(term), relevant), score(expanded, relevant)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("export", type=Path, help="a Solr synonyms file")
    parser.add_argument("sets", type=Path, help="a row for each set: an id and its terms, with tabs between")
    parser.add_argument("corpus", type=Path, nargs="+", help="gzipped text, in which an empty line ends a document")
    parser.add_argument("--language", default="en")
    arguments = parser.parse_args()
    documents = read_documents(arguments.corpus)
    engine = Engine(documents, arguments.language)

    @cache
    def search(words):
        return frozenset(engine.search([Group(" ".join(words), 1.0)], depth=len(documents)))

    scores = list(score_queries(search, read_sets(arguments.sets), read_expansions(arguments.export)))
    print(f"{len(documents):,} documents, {len(scores):,} queries")
    for name, column in zip(("as typed", "with the file"), zip(*scores, strict=True), strict=True):
        means = [f"{mean} {fmean(getattr(row, mean) for row in column):.3f}" for mean in ("recall", "precision", "f1")]
        print(f"{name:15}", *means, sep="  ")
    better = sum(after.f1 > before.f1 for before, after in scores)
    worse = sum(after.f1 < before.f1 for before, after in scores)
    print(f"by F1, {better:,} queries are better and {worse:,} worse")


if __name__ == "__main__":
    main()
