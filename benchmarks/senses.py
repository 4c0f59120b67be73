"""Merge seeded pairs of unrelated words into pseudo-words, and count those whose senses come apart again.

STORE is a refresh of CORPUS, a folder of plain or gzipped text. In a copy of the corpus, each pair's second word is
respelled as its first, and the copy is refreshed. A pseudo-word comes apart if it has a sense for each of its words:
one among whose first ten words most were that word's neighbours in STORE, and fewer were the other's.
"""

import argparse
import random
import re
import statistics
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from measure import NEARSYN
from xopen import xopen

import nearsyn_spark

RANKS = range(200, 20_000)  # as in the evaluation of the thesaurus
LIKE_FREQUENCY = 0.1  # The second word's rank is at most this much greater.
CLOSE_NEIGHBOURS = 50  # Unrelated words share none of these.
WORDS_JUDGED = 10


def read_neighbours(store):
    """Return for each word's id its 200 nearest by the plain measure."""
    [folder] = Path(store).glob("tables/candidates/*")
    rows = pq.read_table(sorted(folder.glob("*.parquet")), columns=["word_id", "rank", "neighbour_id"])
    words, ranks, neighbours = (column.to_numpy() for column in rows.columns)
    lists = np.full((words.max() + 1, ranks.max()), -1)
    lists[words, ranks - 1] = neighbours
    return lists


def draw_pairs(words, neighbours, count, seed):
    chance = random.Random(seed)
    pairs = []
    used = set()
    while len(pairs) < count:
        first = chance.choice(RANKS[: len(words) // 2])
        second = first + chance.randint(1, int(first * LIKE_FREQUENCY))
        are_free = words[first].isalpha() and words[second].isalpha() and not used & {first, second}
        are_neighbours = second in neighbours[first] or first in neighbours[second]
        shared = set(neighbours[first, :CLOSE_NEIGHBOURS]) & set(neighbours[second, :CLOSE_NEIGHBOURS])
        if are_free and not are_neighbours and not shared:
            pairs.append((first, second))
            used |= {first, second}
    return pairs


def respell_corpus(corpus, target, spellings):
    word = re.compile(r"\w+(?:[-'’]\w+)*")
    target.mkdir(parents=True)
    for number, path in enumerate(sorted(Path(corpus).glob("*.txt*"))):
        with xopen(path, encoding="utf-8") as text:
            respelled = word.sub(lambda match: spellings.get(match[0].lower(), match[0]), text.read())
        (target / f"{number}.txt").write_text(respelled, encoding="utf-8")


def comes_apart(senses, first_neighbours, second_neighbours):
    owners = set()
    for sense in senses:
        of_first = len(first_neighbours.intersection(sense.words))
        of_second = len(second_neighbours.intersection(sense.words))
        if max(of_first, of_second) > len(sense.words) / 2 and of_first != of_second:
            owners.add("first" if of_first > of_second else "second")
    return len(owners) == 2


def describe(label, sense_lists):
    counts = [len(senses) for senses in sense_lists]
    several = statistics.mean(count > 1 for count in counts)
    print(f"{label}: {several:.1%} have several senses; {statistics.mean(counts):.2f} senses a word")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("store")
    parser.add_argument("--pairs", type=int, default=200)
    parser.add_argument("--seed", type=int, default=2027)
    arguments = parser.parse_args()
    original = nearsyn_spark.open(arguments.store)
    words = original.tables.words
    neighbours = read_neighbours(arguments.store)
    pairs = draw_pairs(words, neighbours, arguments.pairs, arguments.seed)

    with tempfile.TemporaryDirectory() as scratch:
        corpus = Path(scratch, "corpus")
        store = Path(scratch, "store")
        respell_corpus(arguments.corpus, corpus, {words[second]: words[first] for first, second in pairs})
        refresh = [*NEARSYN, "refresh", corpus, "--store", store, "--set", "refresh.stages=senses"]
        subprocess.run(refresh, check=True, stdout=subprocess.DEVNULL)
        merged = nearsyn_spark.open(store)
        merged_senses = [merged.senses(words[first], WORDS_JUDGED, contexts=0) for first, _ in pairs]

    def count_apart(sense_lists):
        apart = 0
        for senses, pair in zip(sense_lists, pairs, strict=True):
            apart += comes_apart(senses, *({words[id] for id in neighbours[word] if id >= 0} for word in pair))
        return f"{apart} of {len(pairs)} ({apart / len(pairs):.1%})"

    unmerged_senses = [original.senses(words[id], WORDS_JUDGED, contexts=0) for pair in pairs for id in pair]
    print(f"pseudo-words that come apart: {count_apart(merged_senses)}")
    print(f"their first words, unmerged, by the same test: {count_apart(unmerged_senses[::2])}")
    describe("pseudo-words", merged_senses)
    describe("the same words, unmerged", unmerged_senses)
    seconds = {name: table.seconds for name, table in original.tables.records.items()}
    print(f"the table `senses` took {seconds['senses']:.1f} s in STORE")


if __name__ == "__main__":
    main()
