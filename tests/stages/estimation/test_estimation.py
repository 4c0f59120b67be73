import json
import math
import random
from itertools import product

import numpy as np
import pyarrow.parquet as pq
import pytest
from corpora import as_text, count_plainly, nodes_of, rows_of, save, sentences
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import jensenshannon

import nearsyn_spark
from nearsyn_spark.language.dictionary import read_dictionary
from nearsyn_spark.settings.sections import EstimateSettings
from nearsyn_spark.stages.counts.build import bigrams as bigram_reading
from nearsyn_spark.stages.estimation import discounting, fitting
from nearsyn_spark.stages.estimation.bigrams import Bigrams
from nearsyn_spark.stages.estimation.models import MODELS, Memberships, Models, Nearest
from nearsyn_spark.stages.estimation.selection import Link, bound, settle


@given(st.integers(0, 2**32), st.integers(1, 25), st.sampled_from([0, 0.1, 0.6, 1]), st.sampled_from([1, 40]))
def test_every_models_probabilities_sum_to_one(seed, size, density, cut):
    chance = np.random.default_rng(seed)
    second, first = np.nonzero(chance.random((size, size)) < density)
    pairs = Bigrams.of(first, second, chance.zipf(1.8, len(first)).clip(max=10**9) + cut - 1, size)
    neighbours, similar = (np.argsort(chance.random((size, size)))[:, :3] for _ in range(2))
    neighbours[pairs.totals[neighbours] == 0], similar[chance.random(similar.shape) < 0.3] = -1, -1
    weights = fitting.neighbour_weights(chance.random(neighbours.shape) * (neighbours >= 0), EstimateSettings())
    models = Models(
        pairs,
        discounting.Discounted.of(pairs, cut),
        np.arange(size) % 4,
        Nearest(neighbours, weights).of,
        similar,
        {"frequency": fitting.unseen_lifts(pairs, similar)},
    )
    models.memberships = Memberships(np.arange(size) // 2, np.arange(size) % min(size, 3), chance.random(size))
    for name in MODELS:
        probabilities = models.probability(name, *np.divmod(np.arange(size * size), size)).reshape(size, size)
        assert probabilities.sum(axis=1) == pytest.approx(np.ones(size)) and probabilities.min() > 0, name


def test_katzs_discounts_set_aside_what_the_singletons_weigh():
    kinds = [2018046, 449721, 188933, 105668, 68379, 48190]  # of Church and Gale's bigrams
    values = discounting.discounted_counts(np.array(kinds))
    assert np.dot(np.arange(1, 6) - values[1:], kinds[:5]) == pytest.approx(kinds[0])
    assert values[1] == pytest.approx((2 * kinds[1] - 6 * kinds[5]) / (kinds[0] - 6 * kinds[5]))


def test_the_mass_that_a_cut_removed_is_estimated():
    counts = np.random.default_rng(0).zipf(2, 1_000_000)
    assert discounting.mass_below(counts[counts >= 40], 40) == pytest.approx(counts[counts < 40].sum(), rel=0.2)


def test_the_published_bounds():
    assert [round(bound(*pair_counts), 3) for pair_counts in [(29, 5), (10, 5), (20, 0)]] == [1.137, -0.009, 1.879]


def test_settling_one_link_narrows_the_next():
    counts = {("sign", "treaty"): 79, ("seal", "treaty"): 2, ("peace", "treaty"): 9, ("calm", "contract"): 10}
    places = {"verb": ["seal", "sign"], "noun": ["contract", "treaty"], "kind": ["calm", "peace"]}

    def words(*links):
        return {
            place: decision.word
            for place, decision in settle(places, links, lambda *pair: counts.get(pair[:2], 0), None).items()
        }

    assert words(Link("kind", "noun")) == {}
    assert words(Link("kind", "noun"), Link("verb", "noun")) == {"verb": "sign", "noun": "treaty", "kind": "peace"}


def topical(seed, count):
    """Each of six groups of verbs takes its own group of nouns, but most pairs are rare."""
    chance, zipf = random.Random(seed), [1 / rank for rank in range(1, 31)]
    kinds = chance.choices("abcdef", k=count)
    return [[f"{side}{kind}{chance.choices(range(30), zipf)[0]}" for side in "vn"] for kind in kinds]


ROWS = topical(0, 6000) + sentences(0, 100) + [["throws", "grenades"]] * 20 + [["throw", "pocket"], ["grenade"]]


@pytest.fixture(scope="module")
def release(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("estimates")
    settings = {"refresh.stages": "similar,smooth,cluster", "counts.min_count": 1, "similarity.rerank": "none"}
    settings |= {"estimate": {"classes": 20, "neighbours": 15, "beta": 10}, "cluster": {"method": "soft", "count": 12}}
    return nearsyn_spark.refresh(spark, save(folder / "a.txt", as_text(ROWS)), folder / "store", settings=settings)


def test_stored_models_sum_to_one_and_follow_their_formulas(release):
    words = release.tables.words
    chosen = release.settings.estimate
    counts = np.zeros((len(words),) * 2)
    for (word, context, _), count in count_plainly(ROWS, 1)[1].items():
        counts[words.index(word), words.index(context)] = count
    rows = {name: release.estimate(product(["va7"], words), name) for name in MODELS}
    assert all(sum(table["probability"].to_pylist()) == pytest.approx(1) for table in rows.values())
    word, usual = words.index("va7"), (counts.sum(axis=0) + 0.5) / (counts.sum() + len(words) / 2)
    unseen, following = counts[word] == 0, counts / counts.sum(axis=1, keepdims=True).clip(1)
    nearest = sorted(
        (jensenshannon(following[word], row, 2) ** 2, at)
        for at, row in enumerate(following)
        if row.any() and at != word
    )
    divergences, others = map(np.array, zip(*nearest[: chosen.neighbours], strict=True))
    by_neighbours = np.average(following[others], 0, np.exp(-chosen.beta * divergences))
    smoothed = chosen.gamma * usual + (1 - chosen.gamma) * by_neighbours
    for name, guess in {"good-turing": np.ones(len(words)), "katz": usual, "similarity": smoothed}.items():
        found = rows[name]["probability"].to_numpy()[unseen]
        assert found / found.sum() == pytest.approx(guess[unseen] / guess[unseen].sum(), 1e-5), name

    context = next(at for at in np.flatnonzero(unseen) if words[at].startswith("na"))
    near = [[words.index(n.word) for n in release.neighbours(words[at], 6)] for at in (word, context)]
    similar = [pair for pair in [*product(near[0], [context]), *product([word], near[1])] if counts[pair]]
    lift = np.mean([math.log2(counts[x, y] / (counts[x].sum() * usual[y])) for x, y in similar])
    assert rows["frequency"]["expected"][context].as_py() == pytest.approx(
        counts[word].sum() * usual[context] * 2**lift
    )


@pytest.mark.parametrize("model", MODELS)
def test_a_pair_gets_the_same_estimate_alone_as_among_many(release, model):
    chance = random.Random(1)
    pairs = [
        *map(tuple, topical(2, 30)),
        *(tuple(chance.sample(release.tables.words, 2)) for _ in range(10)),
        ("x", "y"),
    ]
    alone = [release.estimate([pair], model).to_pylist()[0] for pair in pairs]
    assert alone == [pytest.approx(row) for row in release.estimate(pairs, model).to_pylist()]


def test_similar_words_predict_unseen_pairs(nearsyn, release, tmp_path):
    command = "evaluate", "--text", save(tmp_path / "b.txt", as_text(topical(1, 3000))), "--store", release.tables.store
    scores = {score["model"]: score for score in json.loads(nearsyn(*command, "--json")[1])["estimate"]["models"]}
    assert scores["good-turing"]["pseudo_word_error"] == 0.5 and "perplexity" in nearsyn(*command)[1]
    for name in ("similarity", "class", "cluster"):
        assert scores[name]["unseen_perplexity"] < scores["katz"]["unseen_perplexity"] / 2, name
        assert scores[name]["pseudo_word_error"] < 0.25


def test_estimates_from_the_shell(nearsyn, release, tmp_path):
    store = "--store", release.tables.store
    rows = json.loads(nearsyn("estimate", "Throws", "grenades", "--model", "all", *store, "--json")[1])
    assert [(row["model"], row["count"]) for row in rows] == [(name, 20) for name in MODELS]
    pairs = save(tmp_path / "pairs.csv", "My pairs\r\nContext;Word\r\ngrenades;THROWS\r\n\r\nunheard;throws\r\n")
    assert nearsyn("estimate", "--input", pairs, "--output", tmp_path / "out.parquet", *store)[0] == 0
    assert pq.read_table(tmp_path / "out.parquet")["probability"].to_pylist() == [rows[2]["probability"], None]


def test_disambiguating_by_counts_by_similarity_or_not_at_all(nearsyn, release):
    def decide(word, alternatives, **options):
        found = release.disambiguate({"it": alternatives}, [(word, "it")], **options)["it"]
        return found.word, found.how

    assert decide("throw", ["pocket", "grenade"], fallback=False) == (None, "abstained")
    assert decide("throw", ["pocket", "grenade"], inflect=True) == ("grenade", "counts")
    seen = count_plainly(ROWS)[1]
    noun = next(f"na{at}" for at in range(30) if not seen["va20", f"na{at}", "1"])
    assert decide("va20", [noun.replace("a", "b"), noun]) == (noun, "similarity")
    [row] = json.loads(
        nearsyn("disambiguate", "throw pocket, grenade", "--inflect", "--store", release.tables.store, "--json")[1]
    )
    assert (row["best"], row["next"], row["strength"]) == (20, 1, pytest.approx(bound(20, 1)))


def test_a_pair_that_a_cut_corpus_lacks_may_have_been_just_below_the_cut(spark, tmp_path):
    corpus = save(tmp_path / "2gms/2gm-0000", "throw grenade\t45\nthrow ball\t400\nmy pocket\t40\n")
    release = nearsyn_spark.refresh(spark, corpus, tmp_path / "store", settings={"refresh.stages": "count"})
    found = release.disambiguate({1: ["grenade", "pocket"], 2: ["ball", "pocket"]}, [("throw", 1), ("throw", 2)])
    assert (found[1].word, found[2].word, found[2].next) == (None, "ball", 39)


def test_choosing_translations(nearsyn, release, tmp_path):
    entries = "lancer /lɑ̃se/ <v>\nthrow\nobus /ɔby/ <n, masc>\n1. va0, pocket\n2. Grenade (military)\n"
    dictionary = save(tmp_path / "fra-eng.dict.gz", entries)
    assert read_dictionary(str(dictionary)) == read_dictionary(
        str(save(tmp_path / "d.tsv", "lancer\tthrow\nobus\tva0, pocket, grenade"))
    )

    def treebank(name, verb, noun):
        return save(
            tmp_path / name,
            f"# text\n1\t{verb}\t{verb}\tVERB\t_\t_\t0\troot\t_\t_\n2\t{noun}s\t{noun}\tNOUN\t_\t_\t1\tobj\t_\t_\n\n",
        )

    files, store = (
        (treebank("fr", "lancer", "obus"), treebank("en", "throw", "grenade")),
        ("--store", release.tables.store),
    )
    report = json.loads(nearsyn("evaluate", "--translations", *files, dictionary, *store, "--json")[1])["translations"]
    assert [(score["coverage"], score["precision"]) for score in report] == [(1, 1), (1, 1), (1, 0)]
    assert nearsyn("disambiguate", "lancer obus", "--dictionary", dictionary, *store)[1].split()[-5:-3] == [
        "grenade",
        "counts",
    ]


def test_past_the_limit_on_bigrams_the_rarest_are_left_out(pipeline, tmp_path, monkeypatch):
    monkeypatch.setattr(bigram_reading, "MOST_BIGRAMS", 300)
    job = pipeline(save(tmp_path / "a.txt", as_text(ROWS)), counts__window=1)
    counts = sorted(count_plainly(ROWS, 1)[1].values(), reverse=True)
    least_count = counts[300] + 1
    assert sorted((row["count"] for row in rows_of(job, "bigrams")), reverse=True) == [
        count for count in counts if count >= least_count
    ]
    assert nodes_of(job)["bigrams"].facts.least_count == least_count > 1
