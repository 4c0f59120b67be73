import json
import pickle
import random
from collections import Counter

import handmade
import numpy as np
import pytest
from corpora import as_text, count_plainly, ngrams, rows_of, save, sentences
from in_process import read_segments

import nearsyn_spark
from nearsyn_spark.errors import UsageError
from nearsyn_spark.stages.subcorpora.periods import find_period

WORDS = [f"w{number}" for number in range(30)]
FILES = {
    "1901-a.txt": sentences(1, 200, words=WORDS),
    "1949/b.txt": sentences(2, 100, words=WORDS),
    "c-19500102.txt": sentences(3, 300, words=["new", *WORDS[::-1]]),
    "notes.txt": sentences(4, 5, words=WORDS[:3]),
}
PERIODS = {
    "(undated)": FILES["notes.txt"],
    "1900-1949": FILES["1901-a.txt"] + FILES["1949/b.txt"],
    "1950-1999": FILES["c-19500102.txt"],
}


def count_contexts(rows):
    """Count each (word, context, relation) in plain Python."""
    contexts = Counter()
    for (first, second, distance), count in count_plainly(rows)[1].items():
        contexts[first, second, f"+{distance}"] += count
        contexts[second, first, f"-{distance}"] += count
    return contexts


def stored_contexts(job):
    words = [row["word"] for row in rows_of(job, "vocabulary")]
    contexts = {row["name"]: {} for row in rows_of(job, "subcorpora")}
    rows = rows_of(job, "subcorpus_contexts")
    assert [row["key"] for row in rows] == sorted(row["key"] for row in rows)
    for row in rows:
        of_subcorpus = list(contexts.values())[row["subcorpus"]]
        of_subcorpus[words[row["word_id"]], words[row["context_id"]], row["relation"]] = row["count"]
    return contexts


@pytest.mark.parametrize(
    ("text", "period"),
    [("2019-03-15T10:00", 2010), ("15/03/1987", 1980), ("a_19991231.txt", 1990), ("1950s", 1950), ("id-119870", None)],
)
def test_a_date_gives_its_period(text, period):
    assert find_period(text, 10) == period


def google_rows(edition, counts):
    """Write {ngram: {year: count}} as that edition does. A year has one volume."""
    if edition == 2020:
        lines = [[ngram, *(f"{year},{count},1" for year, count in years.items())] for ngram, years in counts.items()]
    else:
        others = ["7", "1"] if edition == 2009 else ["1"]
        lines = [
            [ngram, str(year), str(count), *others] for ngram, years in counts.items() for year, count in years.items()
        ]
    return "".join("\t".join(line) + "\r\n" for line in lines)


@pytest.mark.parametrize("edition", [2009, 2012, 2020])
def test_google_books_is_read_by_period(tmp_path, edition):
    chance = random.Random(edition)
    counts = {
        f"{word} 1950": {year: chance.randint(1, 99) for year in sorted(chance.sample(range(1900, 2000), 12))}
        for word in WORDS
    }
    expected = Counter()
    for ngram, years in counts.items():
        for year, count in years.items():
            if year >= 1915:
                expected[ngram, str(year - year % 25)] += count
    [segment] = read_segments(save(tmp_path / "2grams", google_rows(edition, counts)), period=25, years="1915-")
    texts = [" ".join(pair) for pair in np.reshape(segment.words.take(segment.tokens).to_pylist(), (-1, 2))]
    rows = zip(texts, segment.words.take(segment.categories).to_pylist(), strict=True)
    assert dict(zip(rows, segment.weights.tolist(), strict=True)) == expected


@pytest.fixture(scope="module")
def dated(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("subcorpora")
    for name, rows in FILES.items():
        save(folder / "text" / name, as_text(rows))
    changes = {"refresh.stages": "subcorpora", "corpus.period": 50, "counts.min_count": 1}
    return nearsyn_spark.refresh(spark, folder / "text", folder / "store", settings=changes)


@pytest.mark.slow
def test_frequencies_equal_a_plain_count(dated):
    counts = {name: count_plainly(rows)[0] for name, rows in PERIODS.items()}
    expected = [
        (word, name, words[word], pytest.approx(1e6 * words[word] / words.total()))
        for word in ("new", "w0")
        for name, words in counts.items()
    ]
    assert [(row.word, row.subcorpus, row.count, row.per_million) for row in dated.frequency("New", "w0")] == expected


@pytest.mark.slow
def test_collocates_of_a_period_have_that_periods_cells(dated):
    contexts = count_contexts(PERIODS["1900-1949"])
    early = pickle.loads(pickle.dumps(dated.subcorpus(1920)))
    collocates = early.collocates("w3", top=1000)
    assert len(collocates) == sum(word == "w3" for word, _, _ in contexts)
    for row in collocates:
        assert row.count == contexts["w3", row.context, row.relation]
        assert row.word_total == sum(count for key, count in contexts.items() if key[0] == "w3")
        assert row.context_total == sum(n for key, n in contexts.items() if key[1:] == (row.context, row.relation))
        assert row.total == contexts.total()
    words = count_plainly(PERIODS["1900-1949"])[0]
    [best] = early.collocates("w3", "log-dice", top=1, relation="+1")
    assert best.score == pytest.approx(14 + np.log2(2 * best.count / (words["w3"] + words[best.context])))
    assert not early.collocates("new")


@pytest.mark.slow
def test_neighbours_of_a_period_equal_a_dense_search(dated):
    contexts = count_contexts(PERIODS["1900-1949"])
    words = sorted({key[0] for key in contexts})
    attributes = sorted({key[1:] for key in contexts})
    counts = np.array([[contexts[word, *attribute] for attribute in attributes] for word in words], float)
    smoothed = counts.sum(axis=0) ** 0.75
    weights = np.log2(np.maximum(counts / counts.sum(axis=1, keepdims=True) / (2 * smoothed / smoothed.sum()), 1))
    unit = weights / np.maximum(np.linalg.norm(weights, axis=1, keepdims=True), 1e-9)
    cosines = dict(zip(words, unit @ unit[words.index("w9")], strict=True))
    frequent = {word for word, count in count_plainly(PERIODS["1900-1949"])[0].items() if count >= 10}
    expected = {word: cosines[word] for word in frequent - {"w9"} if cosines[word] > 0}
    neighbours = dated.subcorpus("1900-1949").neighbours("w9")
    assert {row.word: row.similarity for row in neighbours} == pytest.approx(expected)
    assert [usage.neighbours for usage in dated.history("w9", 3)[:2]] == [[], [row.word for row in neighbours[:3]]]


@pytest.mark.slow
def test_a_subcorpus_never_answers_for_the_whole_corpus(dated):
    early = dated.subcorpus(1900)
    for ask in (lambda: early.concordance("w1"), lambda: early.collocates("w1", span=5), lambda: early.table("inputs")):
        with pytest.raises(UsageError, match="subcorpus"):
            ask()
    with pytest.raises(UsageError, match="no period '1800'"):
        dated.subcorpus(1800)


@pytest.mark.slow
def test_the_commands_and_their_plots(dated, nearsyn, tmp_path):
    store = "--store", dated.tables.store
    assert [row["name"] for row in json.loads(nearsyn("frequency", *store, "--json")[1])] == list(PERIODS)
    assert nearsyn("collocates", "new", "--category", 1960, *store)[1]
    assert not nearsyn("collocates", "new", "--category", 1940, *store)[1]
    assert "subcorpora.min_count" in nearsyn("neighbours", "new", "--category", 1900, *store)[2]
    for command, label in [
        (["frequency", "new", "w1"], "per million"),
        (["history", "w9"], "1950-1999"),
        (["shifts", 1900, 1950, "--min-count", 10], "shift"),
    ]:
        code, output, _ = nearsyn(*command, *store, "--plot", tmp_path / "plot.svg")
        assert code == 0 and label in output and label in (tmp_path / "plot.svg").read_text()
        rows = json.loads(nearsyn(*command, *store, "--json")[1])
        assert len(nearsyn(*command, *store, "--csv")[1].splitlines()) == 1 + len(rows)


@pytest.mark.slow
def test_categories_from_a_field_on_many_partitions(pipeline, tmp_path):
    texts = {"(none)": PERIODS["(undated)"], "law": PERIODS["1900-1949"], "sport": PERIODS["1950-1999"]}
    records = [{"kind": kind.replace("(none)", ""), "text": " ".join(row)} for kind in texts for row in texts[kind]]
    random.Random(0).shuffle(records)
    corpus = save(tmp_path / "a.jsonl", "".join(json.dumps(record) + "\n" for record in records))
    job = pipeline(corpus, corpus__category="kind", worker_bytes=400_000)
    assert stored_contexts(job) == {kind: count_contexts(rows) for kind, rows in texts.items()}


@pytest.mark.slow
def test_google_books_gives_the_contexts_of_the_text_of_each_period(pipeline, tmp_path):
    texts = {1903: PERIODS["1900-1949"], 1977: PERIODS["1950-1999"]}
    for order in (1, 2, 3):
        counts = {}
        for year, rows in texts.items():
            for ngram, count in ngrams(rows, order, "_START_", "_END_").items():
                counts.setdefault(" ".join(ngram), {})[year] = count
        save(tmp_path / "books" / f"{order}grams", google_rows(2020, dict(sorted(counts.items()))))
    job = pipeline(tmp_path / "books", corpus__period=1)
    assert stored_contexts(job) == {str(year): count_contexts(rows) for year, rows in texts.items()}
    tokens = [row["tokens"] for row in rows_of(job, "subcorpora")]
    assert tokens == [sum(map(len, rows)) for rows in texts.values()]


def test_the_word_that_changed_company_shifts_most_between_two_stores(tmp_path, nearsyn):
    """`mouse` moves from one steady group to another. The vague words' lists share as little, but none is mutual."""
    animals = ["rat", "vole", "shrew", "mole"]
    devices = ["keyboard", "screen", "printer", "modem"]
    vague = [f"vague{number}" for number in range(12)]
    steady = {word: [other for other in group if other != word] for group in (animals, devices) for word in group}
    for name, company, step in [("old", animals, 1), ("new", devices, 5)]:
        drifting = {word: [vague[(place + step) % 12]] for place, word in enumerate(vague)}
        joined = {word: [*steady[word], "mouse"] for word in company}
        handmade.publish(tmp_path / name, neighbours={**steady, **drifting, **joined, "mouse": company})
    command = "shifts", "--store", tmp_path / "old", "--other-store", tmp_path / "new"
    first, second = json.loads(nearsyn(*command, "--min-count", 1, "--top", 2, "--json")[1])
    assert first["word"] == "mouse" and first["overlap"] < 0.1
    assert (first["neighbours"], first["other_neighbours"]) == (animals, devices)
    assert second["shift"] < 0.01
    assert "lower the least count" in nearsyn(*command)[2]
