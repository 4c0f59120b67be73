"""Draw a seeded sample of a search export's pairs to label, with WordNet's verdict; or score a labelled sample."""

import argparse
import csv
import random
import sys
from collections import defaultdict

from nearsyn_spark.language.english import english_lemmas
from nearsyn_spark.language.wordnet import read_wordnet
from nearsyn_spark.stages.choice.scoring import interval
from nearsyn_spark.store.files import LocalFiles


def sample(export, wordnet, size):
    senses = defaultdict(set)
    for key, synset in read_wordnet(LocalFiles(), wordnet).items():
        for word in synset.words:
            senses[word.lower()].add(key)

    def synsets(word):
        return set().union(*(senses.get(lemma, ()) for lemma in [word, *english_lemmas(word, senses)]))

    with open(export) as rules:
        lists = [line.rstrip("\n").partition(" => ")[2].split(", ") for line in rules]
    pairs = sorted((word, other) for word, *others in lists for other in others if word < other)
    print(f"{len(pairs):,} pairs", file=sys.stderr)
    print("word\tsynonym\twordnet")
    for pair in random.Random(2027).sample(pairs, size):
        first, second = map(synsets, pair)
        answer = "yes" if first & second else "no"
        print(*pair, answer if first and second else "unknown", sep="\t")


def score(path):
    with open(path) as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    for column in list(rows[0])[2:]:
        verdicts = [row[column] == "yes" for row in rows if row[column] != "unknown"]
        low, high = interval(share := sum(verdicts) / len(verdicts), len(verdicts))
        print(f"{column}: {sum(verdicts)} of {len(verdicts)}, {share:.1%} (95%: {low:.0%} to {high:.0%})")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", help="a Solr export with --wordnet; else a labelled sample")
    parser.add_argument("--wordnet")
    parser.add_argument("--size", type=int, default=200)
    arguments = parser.parse_args()
    sample(arguments.file, arguments.wordnet, arguments.size) if arguments.wordnet else score(arguments.file)


if __name__ == "__main__":
    main()
