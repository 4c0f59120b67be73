"""A whole refresh from a cold start, beside gensim's skip-gram training on the same text and cores."""

import argparse
import os
import tempfile
from pathlib import Path

from measure import NEARSYN, report, run, timed

from nearsyn_spark.corpus.discover import discover
from nearsyn_spark.corpus.reading import Piece
from nearsyn_spark.corpus.shards import read_pieces
from nearsyn_spark.settings.sections import CorpusSettings
from nearsyn_spark.store.files import LocalFiles


def write_sentences(corpus, path):
    """gensim gets the same tokens, and is not charged for making them."""
    files, settings = LocalFiles(), CorpusSettings()
    inputs = discover([str(corpus.resolve())], lambda _: files, settings)
    pieces = [(Piece(item.source, item.verdict.reader, item.verdict.layout), files) for item in inputs if item.content]
    with open(path, "w") as sentences:
        for segment in read_pieces(pieces, settings, lambda _: None, print):
            text = " ".join(segment.words.take(segment.tokens).to_pylist())
            sentences.write(text.replace("<s> ", "").replace(" </s>", "\n").replace("\n ", "\n"))


def skip_gram(corpus, scratch):
    from gensim.models import Word2Vec

    path = f"{scratch}/sentences.txt"
    write_sentences(corpus, path)
    cores = len(os.sched_getaffinity(0))
    model = Word2Vec(vector_size=300, window=2, sg=1, sample=1e-4, max_final_vocab=50_000, workers=cores)
    model.build_vocab(corpus_file=path)
    seconds, _ = timed(lambda: model.train(corpus_file=path, total_words=model.corpus_total_words, epochs=5))
    return seconds, model.wv


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--synsets", required=True)
    parser.add_argument("--keep-vectors", metavar="FILE", help="save gensim's vectors, for quality.py")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        # An empty cache folder, so that compiling the kernels is timed too.
        cold = {**os.environ, "XDG_CACHE_HOME": f"{scratch}/cache"}
        refresh = [*NEARSYN, "refresh", arguments.corpus, "--synsets", arguments.synsets, "--store"]
        ours = run([*refresh, f"{scratch}/first"], env=cold)
        report(
            "refresh, first ever", ours.seconds, note=f"{ours.total_mb:,.0f} MB in all, worker {ours.worker_mb:,.0f} MB"
        )
        report("refresh, nothing changed", run([*refresh, f"{scratch}/first"], env=cold).seconds)
        seconds, vectors = skip_gram(arguments.corpus, scratch)
        report("gensim skip-gram, training alone", seconds, ours.seconds)
    if arguments.keep_vectors:
        vectors.save(arguments.keep_vectors)


if __name__ == "__main__":
    main()
