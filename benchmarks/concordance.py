"""How soon the shell gives a word's first lines: python benchmarks/concordance.py STORE

The words range from the most frequent to one that is absent. Those of about 20 lines are the worst, since each line
lies in another segment.
"""

import random
import subprocess
import sys
import time
from pathlib import Path

import nearsyn_spark

store = sys.argv[1]
release = nearsyn_spark.open(store)
words = release.tables.words
terms = [words[rank] for rank in (0, 100, 1000, 10_000, len(words) - 1)]
sampled = release.concordance("called", 300, order="sample")
followers = {word.lower() for line in sampled for word in line.right.split()[:2] if word.isalpha()}
rare = sorted(followers - set(words))
lines_of_rare = {
    word: len(release.concordance(word, 100)) for word in random.Random(1).sample(rare, min(len(rare), 40))
}
terms += [*sorted(lines_of_rare, key=lambda word: abs(lines_of_rare[word] - 22))[:4], "nosuchword"]

for term in terms:
    started = time.monotonic()
    command = [sys.executable, "-m", "nearsyn_spark", "concordance", term, "--store", store]
    output = subprocess.run(command, capture_output=True, check=True, text=True).stdout
    print(f"{term:24} {len(output.splitlines()):3} lines  {time.monotonic() - started:.2f} s")

started = time.monotonic()
examples = release.examples(random.Random(1).sample(words, 2000))
print(f"examples for 2,000 words: {sum(map(bool, examples)):,} in {time.monotonic() - started:.1f} s")
print(f"shards: {sum(path.stat().st_size for path in Path(store).glob('tables/shards/*/*')) / 1e6:,.0f} MB")
