"""A release's thesaurus beside skip-gram vectors (from refresh.py --keep-vectors), by the same measures.

Defaults were chosen on the queries with an even id, so the odd half is the honest figure.
"""

import argparse

from gensim.models import KeyedVectors

import nearsyn_spark
from nearsyn_spark.language.wordlists import local_text
from nearsyn_spark.release.evaluation import thesaurus
from nearsyn_spark.release.evaluation.judgments import Judgments


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store")
    parser.add_argument("--vectors", required=True)
    parser.add_argument("--wordnet", required=True)
    parser.add_argument("--ratings", nargs="*", default=[])
    arguments = parser.parse_args()
    release, vectors = nearsyn_spark.open(arguments.store), KeyedVectors.load(arguments.vectors)
    judgments = Judgments(arguments.wordnet, None, arguments.ratings)
    gold = judgments.synonyms(release.tables)["WordNet"]
    unit, theirs = vectors.get_normed_vectors(), {}
    known = [word for word in gold if word in vectors]
    for start in range(0, len(known), 500):
        for word, scores in zip(known[start:], vectors[known[start : start + 500]] @ unit.T, strict=False):
            best = (-scores).argpartition(11)[:11]
            theirs[word] = [vectors.index_to_key[at] for at in best[(-scores[best]).argsort()][1:]]
    odd = {word: right for word, right in gold.items() if release.tables.ids[word] % 2}
    for name, lists in [("ours", thesaurus.lists_of(release.table("thesaurus"), gold)), ("skip-gram", theirs)]:
        for half, answers in [("all", gold), ("odd", odd)]:
            scores = thesaurus.score_synonyms(lists, answers, 10)
            print(
                f"{name:<10} {half} {scores.queries:,} queries:",
                f"hit@10 {scores.hit_at_10:.3f}, P@1 {scores.precision_at_1:.3f}",
            )

    def their_similarity(*pair):
        words = [word.lower() for word in pair]
        return vectors.similarity(*words) if all(word in vectors for word in words) else None

    for path, (name, ours) in zip(arguments.ratings, judgments.rating_scores(release).items(), strict=True):
        their = thesaurus.score_ratings(thesaurus.read_ratings(local_text(path), path), their_similarity)
        print(
            f"{name}: ours {ours.spearman:.3f}, skip-gram {their.spearman:.3f};",
            f"covered {ours.coverage:.1%}, {their.coverage:.1%}",
        )


if __name__ == "__main__":
    main()
