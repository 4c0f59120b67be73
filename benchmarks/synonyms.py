"""Draw a seeded sample of a search export's pairs to label, or score a labelled sample by its corpora."""

import argparse
import csv
import random
import sys
from collections import Counter, defaultdict
from pathlib import Path

from nearsyn_spark.language.synonym_lists import read_rules
from nearsyn_spark.stages.choice.scoring import interval


def sample(export, size):
    rules = read_rules(export.read_text(), str(export))
    pairs = sorted({tuple(sorted(pair)) for rule in rules for pair in rule.pairs if pair[0] != pair[1]})
    print(f"{len(pairs):,} pairs", file=sys.stderr)
    for pair in random.Random(2027).sample(pairs, min(size, len(pairs))):
        print(*pair, sep="\t")


def score(path):
    labels = defaultdict(Counter)
    with open(path) as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            labels[row["corpus"]][row["model_label"]] += 1
    for corpus, counts in labels.items():
        low, high = interval(counts["valid"] / counts.total(), counts.total())
        valid = f"{counts['valid']} of {counts.total()} valid (95%: {low:.0%} to {high:.0%})"
        print(f"{corpus}: {valid}, {counts['opposite']} opposite")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="a Solr export, or a labelled sample that ends in .tsv")
    parser.add_argument("--size", type=int, default=200)
    arguments = parser.parse_args()
    if arguments.file.suffix == ".tsv":
        score(arguments.file)
    else:
        sample(arguments.file, arguments.size)


if __name__ == "__main__":
    main()
