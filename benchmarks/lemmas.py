"""Lemmas against treebanks: python benchmarks/lemmas.py STORE LANGUAGE FILE.conllu.gz...

It prints how often the dictionary gives the annotators' lemma. It then refreshes the store from the files, and checks
its counts of lemmas and of relations, and its sketches, against a plain count.
"""

import gzip
import sys
from collections import Counter

import nearsyn_spark
from nearsyn_spark.language.morphology import choose_lemma
from nearsyn_spark.language.tokeniser import Tokeniser

store, language, *paths = sys.argv[1:]
spell = Tokeniser().spell
words: Counter[str] = Counter()
arcs: Counter[tuple[str, str, str]] = Counter()
for path in paths:
    tokens = right = unchanged = 0
    with gzip.open(path, "rt", encoding="utf-8") as file:
        sentences = file.read().split("\n\n")
    for sentence in sentences:
        rows = [line.split("\t") for line in sentence.split("\n") if line.partition("\t")[0].isdigit()]
        units = []
        for _, form, lemma, tag, *_ in rows:
            if lemma == "_":
                lemma = choose_lemma(form, language, tag)
            else:
                tokens += 1
                right += spell(choose_lemma(form, language)) == spell(lemma)
                unchanged += spell(form) == spell(lemma)
            units.append(f"{spell(lemma)}_{tag}")
        words.update(units)
        arcs.update(
            (units[int(row[6]) - 1], row[7], unit) for row, unit in zip(rows, units, strict=True) if row[6] != "0"
        )
    print(f"{path}: the dictionary is right for {right / tokens:.1%}, and the form itself for {unchanged / tokens:.1%}")

settings = {"corpus.unit": "lemma-pos", "association.context": "dependency", "counts.min_count": 1}
release = nearsyn_spark.refresh(None, paths, store, settings=settings | {"refresh.stages": "associate"})
names = release.tables.words
counted_words = dict(zip(names, release.tables.word_counts.tolist(), strict=True))
counted_arcs = {
    (names[row["first_id"]], row["relation"], names[row["second_id"]]): row["count"]
    for row in release.table("cooccurrence").to_pylist()
}
sketched = {
    (word, relation, entry.context): entry.count
    for word in names[:300]
    for relation, entries in release.sketch(word, top=10**6, min_count=1, examples=False).items()
    for entry in entries
    if not relation.endswith("-of")
}
print(f"{len(words):,} lemmas: {'equal' if counted_words == words else 'DIFFERENT'}")
print(f"{len(arcs):,} arcs: {'equal' if counted_arcs == arcs else 'DIFFERENT'}")
print(f"{len(sketched):,} rows of sketches: {'equal' if sketched.items() <= arcs.items() else 'DIFFERENT'}")
