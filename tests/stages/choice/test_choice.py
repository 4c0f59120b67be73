import json
import math
import pickle
from collections import Counter

import numpy as np
import pytest
from corpora import as_text, choice_corpus, count_plainly, english, ngrams, rows_of, save, sentences, tabbed
from hypothesis import given
from hypothesis import strategies as st

import nearsyn_spark
from nearsyn_spark.errors import UsageError
from nearsyn_spark.language import wordlists
from nearsyn_spark.language.tokeniser import Tokeniser
from nearsyn_spark.stages.choice.context import NOTHING, REACH, contexts_at, views
from nearsyn_spark.stages.choice.training.stitching import stitch

METHODS = ["combined", "discriminative", "cosine", "pmi", "ngram", "network"]


@pytest.mark.parametrize("method", METHODS)
def test_every_method_learns_the_pattern_and_explains_it(release, method):
    for sentence, word, cue in [
        ("She poured a ___ tea today.", "strong", "tea"),
        ("He built a ___ motor again", "powerful", "motor"),
    ]:
        best, other = release.choose(sentence, "powerful,strong", method)
        assert (best.word, best.method) == (word, method) and best.score > other.score
        assert any(reason.weight > 0 for reason in best.reasons)
        assert method == "combined" or any(cue in reason.feature for reason in best.reasons)
        assert (best.probability or 0) + (other.probability or 0) == pytest.approx(float(method == "combined"))


def scores_of(release, sentence, method):
    return {candidate.word: candidate.score for candidate in release.choose(sentence, "strong,powerful", method)}


def test_counting_methods_follow_their_formulas(release):
    rows = english(0)
    (words, pairs), fourgrams = count_plainly(rows, 4), ngrams(rows, 4)
    context, sentence = ["poured", "a", "engine", "today"], "she poured a ___ engine today ."
    for word in ("strong", "powerful"):
        together = [sum(pairs[word, other, d] + pairs[other, word, d] for d in "1234") for other in context]
        pmi = sum(
            math.log2(n * words.total() / (words[word] * words[w])) for n, w in zip(together, context, strict=True) if n
        )
        assert scores_of(release, sentence, "pmi")[word] == pytest.approx(pmi, rel=1e-5)
        filled = sentence.replace("___", word).split()
        mean = sum(math.log(fourgrams[tuple(filled[at : at + 4])] + 1) for at in range(4)) / 4 / math.log(words[word])
        assert scores_of(release, sentence, "ngram")[word] == pytest.approx(mean, rel=1e-5)


def test_the_cosine_classifier_follows_its_formula(release):
    counts = {"strong": Counter(), "powerful": Counter()}
    for row in choice_corpus(0):
        counts[row[3]].update({"<s>", *row[:3], *row[4:], "</s>"})
    shares = {word: {other: n / seen.total() for other, n in seen.items()} for word, seen in counts.items()}
    for word, word_shares in shares.items():
        weights = {
            other: share / sum(each.get(other, 0) for each in shares.values()) for other, share in word_shares.items()
        }
        expected = sum(weights[other] for other in ["<s>", "a", "tea", "</s>"]) / 2 / math.hypot(*weights.values())
        assert scores_of(release, "a ___ tea", "cosine")[word] == pytest.approx(expected, rel=1e-5)


def test_the_network_method_follows_its_formula(release):
    words, pairs = count_plainly(english(0))

    def t(first, second):
        seen = sum(pairs[first, second, d] + pairs[second, first, d] for d in "12")
        expected = words[first] * words[second] * 4 / words.total()
        score = (seen - expected) / math.sqrt(max(seen, 1))
        return score if score >= 2 and seen >= 8 * expected else 0

    assert t("powerful", "engine") and not t("strong", "engine")
    assert scores_of(release, "___ engine", "network")["powerful"] == pytest.approx(t("powerful", "engine"), rel=1e-5)
    second = max(
        (t("strong", via) + t(via, "engine") / 2) / 8 if t("strong", via) and t(via, "engine") else 0 for via in words
    )
    assert scores_of(release, "___ engine", "network")["strong"] == pytest.approx(second, rel=1e-5)


def test_forms_phrases_and_sets_that_cannot_be_trained(release):
    assert release.choose("The program printed two ___ today", "Mistakes,Errors")[0].word == "Errors"
    assert release.choose("we ate ___ cones", ["gelato", "ice cream"])[0].word == "ice cream"
    chances = {
        candidate.word: candidate.probability
        for candidate in release.choose("an ___ message", {"blunder", "error", "mistake"})
    }
    assert 0 < chances["blunder"] < 0.01 < chances["error"] and sum(chances.values()) == pytest.approx(1)
    assert len(pickle.loads(pickle.dumps(release)).choose("an ___ message", ["error", "mistake", "error"])) == 2
    sets = {"/".join(row["words"]): (row["trained"], row["note"]) for row in release.table("synsets").to_pylist()}
    assert sets["error/mistake"] == (True, "fewer than 5 examples of blunder") and sets["lonely"] == (
        False,
        "only one word",
    )


def test_candidates_that_are_no_trained_set_still_get_an_answer(release, nearsyn, folder):
    best, *_ = release.choose("she poured a strong ___ today", "engine,tea,unheard")
    assert (best.word, best.method, best.probability) == ("tea", "co-occurrence", None) and best.reasons
    assert "not a trained set" in nearsyn("choose", "a ___", "--among", "tea,sun", "--store", folder / "store")[1]
    with pytest.raises(UsageError, match="not in the vocabulary"):
        release.choose("a ___", "unheard,unseen")


def test_the_evaluation_estimates_the_accuracy_on_new_text(nearsyn, folder, tmp_path):
    def strong(*options):
        report = json.loads(nearsyn("evaluate", "--store", folder / "store", "--json", *options)[1])["choice"]
        assert {scores["method"] for scores in report["methods"]} == set(METHODS)
        return next(
            r for r in report["sets"] if (r["words"][0], r["method"], r["view"]) == ("strong", "combined", "whole")
        )

    fresh = choice_corpus(9, 1500)
    gaps = "candidates\tsentence\tanswer\n" + "".join(
        f"strong,powerful\t{' '.join([*r[:3], '___', *r[4:]])}\t{r[3]}\n" for r in fresh
    )
    on_text, on_gaps = (
        strong("--text", save(tmp_path / "b.txt", as_text(fresh))),
        strong("--gaps", save(tmp_path / "g.tsv", gaps)),
    )
    best_possible = np.mean([(row[3] == "strong") == (row[4] in "tea coffee brew cocoa") for row in fresh])
    assert on_text["accuracy"] == pytest.approx(on_gaps["accuracy"]) == pytest.approx(best_possible, abs=0.005)
    assert (
        strong()["low"] - 0.02 < on_text["accuracy"] < strong()["high"] + 0.02
        and sum(map(abs, on_text["calibration"])) < 0.03
    )
    assert "baseline" in nearsyn("evaluate", "--store", folder / "store")[1]


@pytest.mark.slow
def test_ngrams_train_as_their_text_does_at_any_scale(spark, tmp_path):
    rows, sets, chosen = choice_corpus(1) + sentences(1), save(tmp_path / "sets.txt", "strong, powerful"), []
    gaps = [(" ".join([*row[:3], "___", *row[4:]]), "strong,powerful") for row in choice_corpus(2, 300)]
    for factor in (1, 10**6):
        path = save(
            tmp_path / f"{factor}/5gms/5gm-0000", tabbed({row: factor * n for row, n in ngrams(rows, 5).items()})
        )
        release = nearsyn_spark.refresh(spark, path, tmp_path / f"store-{factor}", sets)
        chosen += [release.choose_many(gaps, method) for method in ("combined", "discriminative", "ngram")]
    right = ["strong" if sentence.split()[4] in "tea coffee brew cocoa" else "powerful" for sentence, _ in gaps]
    assert all(np.mean(np.array(answers) == right) > 0.98 for answers in chosen)


@given(st.lists(st.lists(st.integers(0, 2), min_size=0, max_size=9), min_size=1, max_size=12), st.booleans())
def test_stitching_keeps_every_ngram_and_finds_each_occurrence_once(rows, cut_off):
    tokens = [np.array([-2, 9, *row[:4], 7, *row[4:], 9, 9, -3], np.int32) for row in rows]
    gaps = [np.flatnonzero(sentence == 7) for sentence in tokens]
    whole = np.concatenate(
        [contexts_at(sentence, gap, gap + 1, 0, len(sentence)) for sentence, gap in zip(tokens, gaps, strict=True)]
    )

    def fivegrams(contexts, weights):
        found = Counter()
        for window in views(contexts)["5-gram"]:
            for row, weight in zip(window, weights, strict=True):
                found[tuple(row)] += weight * ((row != NOTHING).sum() == 4)
        return +found

    counts = {row: count for row, count in fivegrams(whole, np.ones(len(rows))).items() if not cut_off or count > 1}
    chains, loads = stitch(
        np.array(list(counts), np.int32).reshape(-1, 2 * REACH), np.array(list(counts.values()), float)
    )
    assert fivegrams(chains, loads) == counts and (cut_off or loads.sum() == len(rows))


@pytest.mark.slow
def test_a_capped_word_keeps_its_prior_and_partitions_change_nothing(pipeline, folder):
    options = {"synsets": folder / "sets.txt", "choice__max_examples": 300, "choice__methods": "cosine"}
    first, second = pipeline(folder / "a.txt", **options), pipeline(folder / "a.txt", worker_bytes=1_000_000, **options)
    assert rows_of(first, "classifiers") == rows_of(second, "classifiers")
    sampled = [row["weight"] for row in rows_of(first, "examples") if row["word"] == "strong"]
    assert len(sampled) < 600 and sum(sampled) == pytest.approx(count_plainly(english(0))[0]["strong"], rel=0.4)
    first.refresh()
    best = nearsyn_spark.open(first.store.path).choose("___", "powerful,strong")[0]
    assert best.word == "strong"


@pytest.mark.slow
def test_sets_are_induced_when_none_are_given(spark, folder):
    release = nearsyn_spark.refresh(spark, folder / "a.txt", folder / "induced")
    sets = [set(row["words"]) for row in release.table("synsets").to_pylist() if row["trained"]]
    assert {"tea", "coffee", "brew", "cocoa"} in sets and not any({"hot", "cold"} <= members for members in sets)
    assert release.check("she poured a strong tea") == release.check("she poured a strong tea", induced=True) == []
    del release.tables.records["collocations"]  # Then only the sets are left to check by.
    with pytest.raises(UsageError, match="--induced"):
        release.check("tea")


def test_sets_from_wordnets_folder(pipeline, folder, tmp_path):
    lines = [
        "  1 The licence",
        "00000001 00 s 02 Strong(a) 0 powerful 0 000 | mighty",
        "00000002 00 a 02 ice_cream 0 gelato 0 000 | sweet",
    ]
    save(tmp_path / "wordnet/dict/data.adj", "\n".join(lines))
    job = pipeline(folder / "a.txt", store=folder / "store", synsets=tmp_path / "wordnet")
    assert [row["words"] for row in rows_of(job, "synsets") if row["trained"]] == [
        ["strong", "powerful"],
        ["ice cream", "gelato"],
    ]


@pytest.mark.parametrize(
    "text",
    [
        "error, mistake\nice cream, gelato, 1\n",
        "# mine\r\n\r\nERROR;Mistake;;\r\n;;\r\nIce  cream;gelato;1\r\nmistake;error\r\n",
        'error\tmistake  # common\n"ice cream"\tgelato\t1',
        "# Solr\nerror => error, mistake|0.8\nice\\ cream, gelato => 1\n",
    ],
)
def test_sets_as_people_type_them(text):
    assert wordlists.spelled_sets(wordlists.read_sets(text, ""), Tokeniser()) == [
        ("error", "mistake"),
        ("ice cream", "gelato", "1"),
    ]
