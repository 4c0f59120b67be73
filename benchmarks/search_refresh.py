"""A refresh for search, beside gensim's Phrases, twice, and skip-gram on the same text and cores."""

import argparse
import os
import tempfile
from pathlib import Path

from gensim.models import Phrases, Word2Vec
from gensim.models.phrases import ENGLISH_CONNECTOR_WORDS
from gensim.models.word2vec import LineSentence
from measure import NEARSYN, report, run, timed
from refresh import write_sentences

PRESET = Path(__file__).parents[1] / "conf" / "search.toml"


def join_phrases(path, joined_path):
    """The result is written once, so that training need not apply the phrases in each epoch."""
    phrases = Phrases(LineSentence(path), connector_words=ENGLISH_CONNECTOR_WORDS).freeze()
    with open(joined_path, "w") as joined:
        joined.writelines(" ".join(words) + "\n" for words in phrases[LineSentence(path)])


def phrases_and_skip_gram(path):
    join_phrases(path, f"{path}.2")
    join_phrases(f"{path}.2", f"{path}.4")
    Word2Vec(corpus_file=f"{path}.4", vector_size=200, window=5, epochs=5, sg=1, workers=len(os.sched_getaffinity(0)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    corpus = parser.parse_args().corpus
    with tempfile.TemporaryDirectory() as scratch:
        cold = {**os.environ, "XDG_CACHE_HOME": f"{scratch}/cache"}
        refresh = [*NEARSYN, "refresh", corpus, "--config", PRESET, "--export", f"solr={scratch}/synonyms.txt"]
        for name in ("compiling the kernels", "kernels compiled"):
            ours = run([*refresh, "--store", f"{scratch}/{name}"], env=cold)
            report(f"refresh, {name}", ours.seconds, note=f"{ours.total_mb:,.0f} MB, worker {ours.worker_mb:,.0f} MB")
        write_sentences(corpus, f"{scratch}/sentences.txt")
        seconds, _ = timed(lambda: phrases_and_skip_gram(f"{scratch}/sentences.txt"))
        report("gensim, from tokens", seconds, ours.seconds)


if __name__ == "__main__":
    main()
