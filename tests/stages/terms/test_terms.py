import csv
import json
import math
from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from corpora import as_text, count_plainly, rows_of, save, sentences
from scipy import stats

import nearsyn_spark
from nearsyn_spark.errors import InputError, UsageError

PLAIN = [f"w{number}" for number in range(40)]
DOCUMENTS = {
    (kind, number): [
        word for row in sentences(f"{kind}{number}", 8, words=[*PLAIN[:3], term, *PLAIN[3:]]) for word in row
    ]
    for kind, term in [("Law", "tort"), ("sport", "goal")]
    for number in range(6)
}


def signed_llr(a, b, c, d):
    g = stats.chi2_contingency([[a, b], [c, d]], False, "log-likelihood").statistic
    return math.copysign(g, a * d - b * c)


@pytest.fixture(scope="module")
def release(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("terms")
    for (kind, number), words in DOCUMENTS.items():
        save(folder / f"text/{kind}/{number}.txt", as_text([words]))
    reference = save(folder / "general.txt", as_text(sentences(0, 500, words=PLAIN)))
    settings = {"refresh.stages": "terms", "terms.reference": [str(reference)], "counts.vocabulary": 30}
    return nearsyn_spark.refresh(spark, folder / "text", folder / "store", settings=settings)


def test_each_measure_follows_its_definition(release):
    (words, pairs), (general, _) = (
        count_plainly(list(DOCUMENTS.values())),
        count_plainly(sentences(0, 500, words=PLAIN)),
    )
    for row in release.table("terms").to_pylist():
        word = row["word"]
        spread = [document.count(word) for document in DOCUMENTS.values() if word in document]
        contexts = [
            n
            for pair, n in pairs.items()
            if set(pair[:2]) <= set(release.tables.words)
            for member in pair[:2]
            if member == word
        ]
        assert row == pytest.approx(
            {
                "word": word,
                "count": words[word],
                "documents": len(spread),
                "idf": math.log2(12 / len(spread)),
                "residual_idf": math.log2(12 * stats.poisson.sf(0, words[word] / 12) / len(spread)),
                "burstiness": sum(count > 1 for count in spread) / len(spread),
                "ratio": words[word] / words.total() / (max(general[word], 0.5) / general.total()),
                "llr": signed_llr(
                    words[word], words.total() - words[word], general[word], general.total() - general[word]
                ),
                "context_entropy": stats.entropy(contexts, base=2),
                "document_entropy": stats.entropy(spread, base=2),
            }
        )


def test_the_words_of_a_category_and_of_a_document(release, nearsyn, tmp_path):
    assert set(release.terms()["word"][:2].to_pylist()) == {"tort", "goal"}
    kept = {key: Counter(word for word in text if word in release.tables.ids) for key, text in DOCUMENTS.items()}
    law, sport = (
        sum((counts for key, counts in kept.items() if key[0] == kind), Counter()) for kind in ("Law", "sport")
    )
    best = release.keywords("Law").to_pylist()[0]
    expected = signed_llr(law["tort"], law.total() - law["tort"], 0, sport.total())
    assert (best["word"], best["count"], best["weight"]) == ("tort", law["tort"], pytest.approx(expected))
    found = release.keywords(document="sport/2.txt").to_pylist()
    assert found and all(row["count"] == kept["sport", 2][row["word"]] for row in found)
    with pytest.raises(UsageError, match="2 files"):
        release.keywords(document="2.txt")
    store = "--store", release.tables.store
    assert "goal" in nearsyn("keywords", "--category", "sport", *store)[1] and "tort" in nearsyn("keywords", *store)[1]
    scores = json.loads(nearsyn("evaluate", "--terms", save(tmp_path / "terms.txt", "Tort\ngoal"), *store, "--json")[1])
    assert {score["measure"]: score["average_precision"] for score in scores["terms"]}["llr"] == 1


@pytest.mark.slow
def test_every_word_that_is_tied_to_a_category_is_kept(pipeline, tmp_path):
    for kind in ("law", "sport"):
        save(tmp_path / f"text/{kind}/a.txt", as_text([[f"{kind}{number}" for number in range(60)]] * 3))
    words = {row["word"] for row in rows_of(pipeline(tmp_path / "text"), "category_terms") if row["category"] == "law"}
    assert words == {f"law{number}" for number in range(60)}


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv", "a.parquet"])
@pytest.mark.slow
def test_a_field_gives_the_same_categories_as_folders(pipeline, release, tmp_path, name):
    records = [{"Topic": kind, "text": " ".join(words)} for (kind, _), words in DOCUMENTS.items()]
    records.insert(3, {"Topic": "empty", "text": ""})
    save(tmp_path / "a.jsonl", "".join(json.dumps(record) + "\n" for record in records))
    pq.write_table(pa.Table.from_pylist(records), tmp_path / "a.parquet")
    with (tmp_path / "a.csv").open("w") as file:
        csv.writer(file).writerows([records[0], *(record.values() for record in records)])
    job = pipeline(tmp_path / name, corpus__category="topic", counts__vocabulary=30)
    assert job.store.read(job.build(["terms"])["category_terms"]) == release.table("category_terms")
    with pytest.raises(InputError, match="no field 'topics'"):
        pipeline(tmp_path / name, corpus__category="topics").build(["count"])


@pytest.mark.parametrize("rows", ["{}\t1990\t{}\t{}\n", "{}\t1990,{},{}\n", "{}\t1990\t{}\t9\t{}\n"])
def test_google_books_gives_documents_by_its_volumes(pipeline, tmp_path, rows):
    save(tmp_path / "books/1grams", "".join(rows.format(*fields) for fields in [("the", 100, 16), ("fox", 10, 2)]))
    save(tmp_path / "books/2grams", rows.format("the fox", 5, 2))
    found = [
        (row["count"], row["documents"], row["idf"], row["burstiness"])
        for row in rows_of(pipeline(tmp_path / "books"), "terms")
    ]
    assert found == [(100, 16, 0, None), (10, 2, 3, None)]
