import math
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from association_measures import frequencies
from association_measures import measures as reference
from corpora import as_text, count_plainly, nodes_of, rows_of, save, sentences, words_of
from nltk.metrics import BigramAssocMeasures as nltk
from scipy.stats import entropy

from nearsyn_spark.stages.association.contexts import Marginals
from nearsyn_spark.stages.association.measures import MEASURES, Cells, llr


def cells_of(pairs, context):
    names = {
        "positional": lambda d: (f"+{d}", f"-{d}"),
        "directional": lambda d: ("right", "left"),
        "bag": lambda d: ("near",) * 2,
    }
    cells = Counter()
    for (first, second, distance), count in pairs.items():
        forward, backward = names[context](distance)
        cells[first, (second, forward)] += count
        cells[second, (first, backward)] += count
    return cells


def expected_weights(cells, measure):
    """From a dense table, by NLTK, association-measures or SciPy where they have the measure."""
    words, attributes = (sorted({key[side] for key in cells}) for side in (0, 1))
    table = np.array([[cells[word, attribute] for attribute in attributes] for word in words], float)
    rows, columns, total, df = table.sum(1), table.sum(0), table.sum(), (table > 0).sum(0)
    spread, smoothed = entropy(table), columns**0.75 / (columns**0.75).sum()
    places = list(zip(*np.nonzero(table), strict=True))
    frame = pd.DataFrame([(table[i, j], rows[i], columns[j], total) for i, j in places], columns=["f", "f1", "f2", "N"])
    frame = frequencies.expected_frequencies(frame, observed=True)
    dice = dict(zip(places, reference.dice(frame), strict=True))

    def weight(i, j):
        count, margins = table[i, j], (table[i, j], (rows[i], columns[j]), total)
        return {
            "frequency": lambda: count,
            "log-frequency": lambda: math.log(count) + 1,
            "conditional": lambda: count / rows[i],
            "pmi": lambda: nltk.pmi(*margins),
            "ppmi": lambda: max(0, nltk.pmi(count, (rows[i], smoothed[j] * total), total) - math.log2(2)),
            "npmi": lambda: nltk.pmi(*margins) / -math.log2(count / total),
            "lmi": lambda: count * nltk.pmi(*margins),
            "llr": lambda: math.copysign(nltk.likelihood_ratio(*margins), nltk.pmi(*margins)),
            "t-score": lambda: nltk.student_t(*margins),
            "chi-square": lambda: nltk.chi_sq(*margins),
            "log-dice": lambda: 14 + math.log2(dice[i, j]),
            "entropy-weight": lambda: math.log(count + 1) * (1 - spread[j] / math.log(total)),
            "tf-idf": lambda: count / table[i].max() * (math.log(df.max() / df[j]) + 1),
        }[measure]()

    return {(words[i], attributes[j]): value for i, j in places if (value := weight(i, j)) != 0}


def weights_of(job):
    words = words_of(job)
    return {
        (words[r["word_id"]], (words[r["context_id"]], r["relation"])): r["weight"]
        for r in rows_of(job, "associations")
    }


@pytest.fixture(scope="module")
def text(tmp_path_factory):
    return save(tmp_path_factory.mktemp("association") / "a.txt", as_text(sentences(0)))


@pytest.mark.parametrize("context", ["positional", "directional", "bag"])
@pytest.mark.parametrize("measure", MEASURES)
def test_every_measure_over_every_window_context(pipeline, text, measure, context):
    options = {"association__measure": measure, "association__context": context}
    job = pipeline(text, store=text.parent / "store", worker_bytes=150_000 if context == "bag" else None, **options)
    expected = expected_weights(cells_of(count_plainly(sentences(0))[1], context), measure)
    assert weights_of(job) == pytest.approx(expected, rel=1e-8, abs=1e-9)


def test_rare_pairs_are_dropped_but_stay_in_the_totals(pipeline, text):
    cells = cells_of(count_plainly(sentences(0))[1], "positional")
    expected = {key: weight for key, weight in expected_weights(cells, "pmi").items() if cells[key] >= 3}
    job = pipeline(text, store=text.parent / "store", association__measure="pmi", association__min_count=3)
    assert weights_of(job) == pytest.approx(expected)


def test_caps_keep_the_strongest(pipeline, text):
    job = pipeline(text, store=text.parent / "store", association__measure="frequency")
    rows = sorted(rows_of(job, "associations"), key=lambda row: -row["weight"])
    for setting, group in [
        ("max_words", lambda row: (row["context_id"], row["relation"])),
        ("max_attributes", lambda row: row["word_id"]),
    ]:
        seen, expected = Counter(), []
        for row in rows:
            seen[group(row)] += 1
            expected += [row] * (seen[group(row)] <= 4)
        capped = pipeline(
            text, store=job.store.path, association__measure="frequency", **{f"association__{setting}": 4}
        )
        assert sorted(rows_of(capped, "associations"), key=lambda row: -row["weight"]) == expected


def test_published_log_likelihood():
    assert llr(Cells(*np.array([[2.0], [4.0], [4.0]]), 20.0))[0] == pytest.approx(2.414274, abs=1e-6)


@pytest.mark.parametrize(
    ("content", "window", "context"),
    [
        ("a a a a", 1, "bag"),
        ("a a a a", 5, "positional"),
        ("a b", 1, "bag"),
        ("a b\t5000000000\nc d\t5000000000\n", 1, "positional"),
    ],
)
def test_degenerate_and_huge_tables_give_finite_weights(pipeline, tmp_path, content, window, context):
    job = pipeline(save(tmp_path / "a", content), counts__window=window, association__context=context)
    marginals = Marginals(
        nodes_of(job)["attributes"].read(), nodes_of(job)["contexts"].facts.relations, job.settings.association
    )
    _, cells = marginals.cells(nodes_of(job)["contexts"].read())
    with np.errstate(all="raise"):
        weights = {name: measure(cells) for name, measure in MEASURES.items()}
    assert len(cells.O)
    assert all(np.isfinite(values).all() for values in weights.values())
    assert (abs(weights["npmi"]) <= 1).all()
    if "5000000000" in content:
        margins = 5e9, (5e9, 5e9), 2e10
        assert cells.O.tolist() == [5e9] * 4 and weights["pmi"].tolist() == [2] * 4
        assert weights["llr"] == pytest.approx(nltk.likelihood_ratio(*margins))
        assert weights["chi-square"] == pytest.approx(nltk.chi_sq(*margins))
