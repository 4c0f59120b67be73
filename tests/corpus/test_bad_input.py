import gzip

import pytest
from corpora import as_text, count_plainly, counts_of, nodes_of, rows_of, save, sentences
from in_process import read_rows
from test_formats import CONLLU

import nearsyn_spark
from nearsyn_spark.corpus.build import scan as scanning
from nearsyn_spark.corpus.formats import text
from nearsyn_spark.errors import InputError

GOOD = "".join(f"word{number} x\t{number + 1}\n" for number in range(300))


@pytest.mark.parametrize(
    ("name", "reader", "content", "message"),
    [
        ("a", "web1t", "a b\t1\nc d\t2\nin 1990\n", "row 3: the count is missing"),
        ("a", "web1t", "a b\t1\n\nc d\t-2\n", "row 3: the count is missing"),
        ("a", "web1t", "a b\t1\n\t2\n", "row 2: the row has no words"),
        ("a", "web1t", "a b\t1\nc d\t" + "9" * 19, "row 2: the count has more than 18"),
        ("a", "web1t", f"a b\t1\nc {'d' * 10_001}\t1", "row 2: a word or n-gram is longer"),
        ("a", "web1t", b"a b\t1\nc \xff\t2\n", "row 2: the text is not valid utf-8"),
        ("a", "text", b"fine\nfine\ncaf\xe9\n", "row 3: the text is not valid utf-8"),
        ("a", "text", f"fine\nan {'x' * 10_001}.", "row 2: a word or n-gram is longer"),
        ("a", "google-books-2012", "a\t1990\t1\t1\nb\t1990\t1\n", "row 2: the row has the wrong fields"),
        ("a", "google-books-2020", "a\t1990,1,1\nb\t1990,1,1\t1991,2\n", "row 2: the count is missing"),
        ("a", "coca", "3\tof\tthe\tend\n4\tof\tthe\tend\n2\tof\tthe\n", "row 3: the row has the wrong fields"),
        ("a", "conllu", CONLLU.replace("\t5\tcase", "\t9\tcase"), "row 5: a word's index or head"),
        ("a", "conllu", CONLLU.replace("\tADP", ""), "row 5: the row has the wrong fields"),
        ("a", "syntactic-ngrams", "x\ta/DT/det/2 x/NN/dep/0\t3\nx\tx/0\t3\n", "row 2: the row has the wrong fields"),
        ("a", "text-jsonl", '{"text": "a"}\n{"text": "b"\n', "row 2: the row is not JSON"),
        ("a.csv", "table-csv", "ngram,count\na,1\nb,8.89E+09\n", "row 3: the count is missing"),
        ("a.csv", "table-csv", "ngram,count\na,1\nb,1,234\n", "row 3: the row has the wrong fields"),
        ("a.csv", "table-csv", "ngram;count\na;1.000\n", "row 2: the count is missing"),
        ("a.arpa", "", "\\data\\\nngram 1=2\n\n\\1-grams:\n-1.0\ta\n", "ARPA"),
        ("a.txt", "", "born in 1990\ndied in 2001\nhe wrote books\n", "corpus.format=text or corpus.format=counts"),
        ("a.txt", "", "5\tlook\tup\tat\tto\n4\tgo\ton\tRG\tend\n", "corpus.order=2 or corpus.order=4"),
        ("a.txt", "", "5\tin\t1990\n", "corpus.format=coca .* corpus.format=counts"),
        ("a.jsonl", "", '{"title": "a", "abstract": "b"}\n', "corpus.text_field; choose from title, abstract"),
        ("a.csv", "", "x,y,z\n1,2,3\n", "a table with no column"),
        ("a.bin", "", b"\0\1\2\3", "not text"),
        ("a.txt", "", "", "empty"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_the_file_the_row_and_the_cause_are_named(tmp_path, name, reader, content, message):
    with pytest.raises(InputError, match=message) as error:
        read_rows(save(tmp_path / name, content), reader=reader)
    assert str(tmp_path / name) in str(error.value)


@pytest.mark.parametrize("packing", [".gz", ".bz2", ".xz", ".zst", ".zip"])
def test_an_archive_cut_short_is_named(tmp_path, packing):
    path = save(tmp_path / f"a{packing}", as_text(sentences(0, 40_000)))
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(InputError, match=f"a{packing}: it"):
        read_rows(path)


def test_a_book_on_one_line_is_read_but_an_endless_line_is_refused(tmp_path, monkeypatch):
    book = save(tmp_path / "book.txt", "Call me later. " * 300_000 + "日" * 5000)
    assert len(read_rows(book)) == 300_001
    monkeypatch.setattr(text, "MAX_TEXT_LINE_BYTES", 2 << 20)
    with pytest.raises(InputError, match="row 1: the line is longer"):
        read_rows(book)


def test_a_bad_file_exits_3_and_leaves_the_release(spark, nearsyn, tmp_path):
    save(tmp_path / "text/a.txt", as_text(sentences(0)))
    refresh = "refresh", tmp_path / "text", "--store", tmp_path / "store", "--set", "refresh.stages=count"
    assert nearsyn(*refresh)[0] == 0
    (tmp_path / "text/b.txt.gz").write_bytes(gzip.compress(as_text(sentences(1, 60_000)).encode())[:-50])
    code, _, errors = nearsyn(*refresh)
    assert code == 3 and "b.txt.gz: it is cut short" in errors.splitlines()[-1] and "Traceback" not in errors
    release = nearsyn_spark.open(tmp_path / "store")
    assert release.number == 1 and sum(release.table("vocabulary")["count"].to_pylist()) > 0


def test_an_allowed_share_of_bad_rows_goes_to_rejects(pipeline, tmp_path, monkeypatch):
    monkeypatch.setattr(scanning, "PIECE_BYTES", 1000)
    path, store = (save(tmp_path / "a", GOOD.encode() + b"no count\n\xff x\t2\nlast x\t1\n"), tmp_path / "store")
    job = pipeline(path, store=store, corpus__bad_rows=0.01)
    assert len(counts_of(job)[1]) == 301
    assert sorted((row["row"], row["text"]) for row in rows_of(job, "rejects")) == [
        (301, "no count"),
        (302, "\\xff x\t2"),
    ]
    assert list(nodes_of(job)["rejects"].facts.reasons.values()) == [1, 1]
    for settings in ({"corpus__bad_rows": 0.001}, {}):  # The shards are reused, and judged again.
        with pytest.raises(InputError, match="2 of 303 rows are bad"):
            pipeline(path, store=store, **settings).build(["count"])
    with pytest.raises(InputError, match=r"row 30[12]: the"):
        pipeline(path).build(["count"])


def test_a_sentence_with_a_bad_line_is_dropped_whole(pipeline, tmp_path):
    job = pipeline(save(tmp_path / "a.conllu", CONLLU.replace("\tADP", "")), corpus__bad_rows=0.5)
    assert counts_of(job) == count_plainly([["10 000", "#"]])


def test_counts_among_prose_are_not_guessed_at(pipeline, tmp_path):
    (save(tmp_path / "docs/a.txt", as_text(sentences(0, 900))), save(tmp_path / "docs/note.txt", "Copyright 2020"))
    assert counts_of(pipeline(tmp_path / "docs"))[0]["2020"] == 1
    save(tmp_path / "docs/prices", GOOD)
    left = [row for row in rows_of(pipeline(tmp_path / "docs"), "inputs") if not row["read"]]
    assert [(row["file"][-6:], row["note"][:20]) for row in left] == [("prices", "data among documents")]


@pytest.mark.parametrize("row", ["red fox,12", "red fox;12", '"red fox"\t"12"', "red fox\t12.0"])
def test_counts_as_a_spreadsheet_saves_them_are_not_taken_for_prose(pipeline, tmp_path, row):
    with pytest.raises(InputError, match="ends in a number"):
        pipeline(save(tmp_path / "a.txt", f"{row}\n" * 4)).build(["count"])
