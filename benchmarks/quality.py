"""A release's thesaurus beside skip-gram vectors (from refresh.py --keep-vectors), by the same measures.

Defaults were chosen on WordNet's queries with an even id, and on its pairs whose more frequent word has an even id.
So the odd half is the honest figure.
"""

import argparse

import pyarrow.compute as pc
from gensim.models import KeyedVectors

import nearsyn_spark
from nearsyn_spark.language.wordlists import local_text
from nearsyn_spark.language.wordnet import antonym_pairs, read_wordnet
from nearsyn_spark.release.evaluation import thesaurus
from nearsyn_spark.release.evaluation.judgments import WORDNET_RANKS
from nearsyn_spark.store.files import LocalFiles


def read_entries(path):
    """A row has an id, a word and its synonyms, with tabs between. Yield the word with each of those."""
    for line in local_text(path).splitlines():
        _, word, *synonyms = line.split("\t")
        yield from ([word, synonym] for synonym in synonyms)


def nearest_by_vectors(vectors, words):
    unit = vectors.get_normed_vectors()
    known = [word for word in words if word in vectors]
    lists = {}
    for start in range(0, len(known), 500):
        batch = known[start : start + 500]
        for word, scores in zip(batch, vectors[batch] @ unit.T, strict=True):
            best = (-scores).argpartition(11)[:11]
            lists[word] = [vectors.index_to_key[at] for at in best[(-scores[best]).argsort()][1:]]
    return lists


def compare_synonyms(release, vectors, synonyms):
    gold = {word: synonyms[word] for word in release.tables.words[WORDNET_RANKS] if word in synonyms}
    odd = {word: right for word, right in gold.items() if release.tables.ids[word] % 2}
    ours = thesaurus.lists_of(release.table("thesaurus"), gold)
    for name, lists in [("ours", ours), ("skip-gram", nearest_by_vectors(vectors, gold))]:
        for half, answers in [("all", gold), ("odd", odd)]:
            scores = thesaurus.score_synonyms(lists, answers, 10)
            print(
                f"{name:<10} {half} {scores.queries:,}: hit@10 {scores.hit_at_10:.3f}, P@1 {scores.precision_at_1:.3f}"
            )


def score_opposites(release, antonyms, synonyms):
    ids = release.tables.ids

    def odd_half(gold):
        return {word: {other for other in gold[word] if min(ids[word], ids[other]) % 2} for word in gold}

    table = release.table("thesaurus")
    print("opposites, all:", thesaurus.score_antonyms(table, antonyms, synonyms))
    print("opposites, odd:", thesaurus.score_antonyms(table, odd_half(antonyms), odd_half(synonyms)))
    print(f"{pc.mean(table['antonym']).as_py():.2%} of all neighbours are marked")


def compare_ratings(release, vectors, path):
    ratings = thesaurus.read_ratings(local_text(path).lower(), path)
    measures = [
        ("relatedness", release.relatedness, release.tables.ids),
        ("similarity", release.similarity, release.tables.ids),
        ("skip-gram", vectors.similarity, vectors),
    ]
    for name, measure, known in measures:
        covered = [rating for rating in ratings if rating.word in known and rating.other in known]
        spearman = thesaurus.score_ratings(covered, measure, name).spearman
        print(f"{path}: {name} {spearman:.3f}, on {len(covered)} of {len(ratings)} pairs")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store")
    parser.add_argument("--vectors", required=True)
    gold = parser.add_mutually_exclusive_group(required=True)
    gold.add_argument("--wordnet", metavar="DIR")
    gold.add_argument("--thesaurus", metavar="FILE", help="rows of an id, a word and its synonyms, with tabs between")
    parser.add_argument("--ratings", nargs="*", default=[])
    arguments = parser.parse_args()
    release = nearsyn_spark.open(arguments.store)
    vectors = KeyedVectors.load(arguments.vectors)
    tables = release.tables

    def related(groups):
        return thesaurus.related_words((list(map(tables.tokeniser.spell, group)) for group in groups), tables.words)

    if arguments.wordnet:
        synsets = read_wordnet(LocalFiles(), arguments.wordnet)
        synonyms = related(synset.words for synset in synsets.values())
        score_opposites(release, thesaurus.related_words(antonym_pairs(synsets), tables.words), synonyms)
    else:
        synonyms = related(read_entries(arguments.thesaurus))
    compare_synonyms(release, vectors, synonyms)
    for path in arguments.ratings:
        compare_ratings(release, vectors, path)


if __name__ == "__main__":
    main()
