import csv
import io
import json
import random
import unicodedata

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from corpora import as_text, count_plainly, counts_of, ngrams, rows_of, save, sentences, tabbed
from in_process import read_counts, read_rows

from nearsyn_spark.corpus import streams
from nearsyn_spark.corpus.build import scan as scanning


def by_year(count):
    return [(1990, count - count // 2), (1991, count // 2)][: min(count, 2)]


def with_tagged(ngram):
    return [ngram, (f"{ngram[0]}_NOUN", *ngram[1:]), (*ngram[:-1], "_NOUN_"), (f"{ngram[0]}=>{ngram[-1]}",)]


def google_2009(ngram, count):
    return "".join(f"{' '.join(ngram)}\t{year}\t{part}\t1\t1\n" for year, part in by_year(count))


def google_2012(ngram, count):
    return "".join(
        f"{' '.join(row)}\t{year}\t{part}\t1\n" for row in with_tagged(ngram) for year, part in by_year(count)
    )


def google_2020(ngram, count):
    years = "\t".join(f"{year},{part},1" for year, part in by_year(count))
    return "".join(f"{' '.join(row)}\t{years}\n" for row in with_tagged(ngram))


def csv_row(ngram, count):
    csv.writer(text := io.StringIO(), delimiter=";").writerow([count, " ".join(ngram)])
    return text.getvalue()


# A file name, the markers, a header and a row.
LAYOUTS = {
    "web1t": ("{n}gms/{n}gm-000{part}", "<S>", "</S>", "", lambda ngram, count: tabbed({ngram: count})),
    "counts": ("{n}{part}.counts", "<s>", "</s>", "", lambda ngram, count: f"{' '.join(ngram)} {count}\n"),
    "google-books-2009": ("googlebooks-eng-all-{n}gram-20090715-{part}.csv", "", "", "", google_2009),
    "google-books-2012": ("googlebooks-eng-all-{n}gram-20120701-{part}", "_START_", "_END_", "", google_2012),
    "google-books-2020": ("{n}-0000{part}-of-00002", "_START_", "_END_", "", google_2020),
    "coca": (
        "w{n}_{part}.txt",
        "",
        "",
        "",
        lambda ngram, count: "\t".join([str(count), *ngram, *["nn1"] * len(ngram)]) + "\n",
    ),
    "table-csv": ("{n}grams-{part}.csv", "<s>", "</s>", "My counts;\r\n\r\nFreq;N-gram\r\n", csv_row),
}
PACKINGS = ["", ".gz", ".bz2", ".xz", ".zst", ".zip"]


@pytest.mark.parametrize("seed", [0, pytest.param(1, marks=pytest.mark.slow)])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_complete_counts_in_any_format_equal_their_text(pipeline, tmp_path, layout, seed):
    """However the rows are ordered, split into files, and compressed."""
    name, start, end, header, row = LAYOUTS[layout]
    chance, rows = random.Random(f"{layout}{seed}"), sentences(seed, 120)
    for order in range(1, 6):
        lines = [row(ngram, count) for ngram, count in ngrams(rows, order, start, end).items()]
        chance.shuffle(lines)
        cut = chance.randrange(20, len(lines) - 20)
        for part, part_lines in enumerate([lines[:cut], lines[cut:]]):
            save(
                tmp_path / "corpus" / (name.format(n=order, part=part) + chance.choice(PACKINGS)),
                header + "".join(part_lines),
            )
    job = pipeline(tmp_path / "corpus", counts__window=2 + 2 * seed)
    assert counts_of(job) == count_plainly(rows, 2 + 2 * seed)
    assert {row["format"] for row in rows_of(job, "inputs")} == {layout}


def test_orders_mixed_in_files_and_repeated_rows(pipeline, tmp_path):
    rows = sentences(2, 80)
    lines = [f"{' '.join(ngram)}\t1\n" for n in range(1, 6) for ngram in ngrams(rows, n, "<s>", "</s>").elements()]
    random.Random(0).shuffle(lines)
    for part, name in enumerate(["xaa", "xab", "xac"]):
        save(tmp_path / "srilm" / name, "".join(lines[part::3]))
    assert counts_of(pipeline(tmp_path / "srilm" / "x*")) == count_plainly(rows)


@pytest.mark.slow
def test_text_and_counts_in_containers(pipeline, tmp_path, monkeypatch):
    monkeypatch.setattr(scanning, "PIECE_BYTES", 3000)
    rows = sentences(3)
    texts = [as_text(rows[at : at + 3]) for at in range(0, len(rows), 3)]
    save(tmp_path / "a.jsonl", "".join(json.dumps({"id": "x", "text": text}) + "\n" for text in [*texts, None]))
    pq.write_table(pa.table({"url": texts[::-1], "body": texts}), tmp_path / "b.parquet", row_group_size=9)
    csv.writer(table := io.StringIO()).writerows([["id", "Text"], *enumerate(texts)])
    save(tmp_path / "c.csv.gz", table.getvalue())
    counts = [(" ".join(ngram), count) for n in (1, 2, 3) for ngram, count in ngrams(rows, n).items()]
    pq.write_table(
        pa.table(list(zip(*counts, strict=True)), ["ngram", "count"]), tmp_path / "d.parquet", row_group_size=500
    )
    for name in ["a.jsonl", "b.parquet", "c.csv.gz", "d.parquet"]:
        assert counts_of(pipeline(tmp_path / name)) == count_plainly(rows), name


HABITS = {
    "bom": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n\n"),
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
    "no final newline": lambda text: text.rstrip("\n"),
    "decomposed": lambda text: unicodedata.normalize("NFD", text),
}
CONLLU = """# text = Le café du coin
1\tLe\tle\tDET\t_\t_\t2\tdet\t_\t_
2\tcafé\tcafé\tNOUN\t_\t_\t0\troot\t_\t_
3-4\tdu\t_\t_\t_\t_\t_\t_\t_\t_
3\tde\tde\tADP\t_\t_\t5\tcase\t_\t_
4\tle\tle\tDET\t_\t_\t5\tdet\t_\t_
4.1\tgone\tgo\tVERB\t_\t_\t_\t_\t2:dep\t_
5\tcoin\tcoin\tNOUN\t_\t_\t2\tnmod:de\t_\t_

1\t10 000\t_\tNUM\t_\t_\t2\tnummod\t_\t_
2\t#\t_\tSYM\t_\t_\t0\troot\t_\t_

"""
SYNTACTIC = "cafés\tand/or/CC/cc/2 Cafés/NNS/dobj/0\t12\t1990,5\t2001,7\nx\tbig/JJ/amod/2 x/NN/ROOT/0\t3\t2001,3\n"


@pytest.mark.parametrize("habit", HABITS)
@pytest.mark.parametrize("reader", [*LAYOUTS, "text", "text-jsonl", "conllu", "syntactic-ngrams"])
def test_how_a_file_was_saved_does_not_matter(tmp_path, monkeypatch, reader, habit):
    rows = sentences(4, 40)
    text = {"text": as_text(rows), "conllu": CONLLU * 9, "syntactic-ngrams": SYNTACTIC}.get(reader)
    if reader in LAYOUTS:
        _, start, end, header, row = LAYOUTS[reader]
        text = (header + "".join(row(*item) for item in ngrams(rows, 2, start, end).items())).replace("\r", "")
    text = text or "".join(json.dumps({"text": " ".join(row)}, ensure_ascii=False) + "\n" for row in rows)
    clean = read_counts(save(tmp_path / "clean", text), reader=reader)
    monkeypatch.setattr(streams, "BLOCK_BYTES", 4099)
    changed = read_counts(save(tmp_path / "changed", HABITS[habit](text)), reader=reader)
    assert clean and changed == clean


@pytest.mark.parametrize(
    "text",
    [
        'ngram,count\nred fox,"1,234"\n"say ""hi""",5.0\n',
        'sep=;\nTop n-grams;;\n;;\nRank;Phrase;Frequency\n1;red fox;1.234\n;;\n2;"say ""hi""";5\n',
        'Bigram\tFreq\nred fox\t1 234\n"say ""hi"""\t5\n',
        'ngram,count\nred\u00a0fox,1.234E+03\n"say ""hi""",5\nTotal,1239\n',
        'red fox,1234\n"say ""hi""",5\n',
        'anzahl|wortfolge\n1234|red fox\n5|"say ""hi"""\n',
    ],
)
def test_tables_as_spreadsheets_save_them(tmp_path, text):
    reader = "table-csv" if "freq" in text.lower() or "count" in text else "table-csv-unnamed"
    assert read_rows(save(tmp_path / "a.csv", text), reader=reader) == [("red fox", 1234), ('say "hi"', 5)]


RED_FOX = "red fox\t1990,2,1\t1991,3,1\t1992,4,2\n"
FOX = "fox\t1989\t2\t1\nfox\t1990\t3\t1\nFox_NOUN\t1990\t4\t1\n_NOUN_\t1990\t9\t1\n"


@pytest.mark.parametrize(
    ("text", "settings", "words", "pairs"),
    [
        (RED_FOX, {}, {"red": 9, "fox": 9}, {("red", "fox", "1"): 9}),
        (RED_FOX, {"corpus__years": "1991-"}, {"red": 7, "fox": 7}, {("red", "fox", "1"): 7}),
        (FOX, {}, {"fox": 5}, {}),
        (FOX, {"corpus__tagged": True}, {"fox_NOUN": 4}, {}),
        (FOX, {"corpus__years": "1990"}, {"fox": 3}, {}),
        (
            '" red\t3\nnull nan\t2\n',
            {},
            {'"': 3, "red": 3, "null": 2, "nan": 2},
            {('"', "red", "1"): 3, ("null", "nan", "1"): 2},
        ),
        ("A\t4\na\t5000000000\n<UNK>\t9\n<unk>\t9\n</S>\t9\n", {}, {"a": 5000000004}, {}),
        ("A\t4\na\t5\n<UNK>\t9\n", {"corpus__lowercase": False}, {"A": 4, "a": 5}, {}),
        ("9\tred\tfox\tjj\tnn1\n", {}, {"red": 9, "fox": 9}, {("red", "fox", "1"): 9}),
        ("9\tb\tc\td\te\n", {}, dict.fromkeys("bcde", 9), {("b", "c", "1"): 9, ("b", "d", "2"): 9}),
    ],
)
def test_reported_cases(pipeline, tmp_path, text, settings, words, pairs):
    assert counts_of(pipeline(save(tmp_path / "rows", text), **settings)) == (words, pairs)


def test_a_web1t_folder_as_it_is_downloaded(pipeline, tmp_path):
    rows, folder = sentences(5), tmp_path / "web 1t [v1]"
    for name in ("vocab.gz", "vocab_cs.gz"):
        save(folder / "data/1gms" / name, tabbed(ngrams(rows, 1)))
    save(folder / "data/2gms/2gm-0000.gz", tabbed(ngrams(rows, 2)))
    extras = {
        "data/1gms/total": "1234\n",
        "data/2gms/2gm.idx": "2gm-0000.gz\t! !\n",
        "docs/readme.txt": "Counts of the web.",
    }
    extras |= {"index.html": "<p>About the corpus</p>", "data/.DS_Store": "x", "docs/logo.png": "\0\0\1"}
    for name, text in extras.items():
        save(folder / name, text)
    job = pipeline(folder)
    assert counts_of(job) == count_plainly(rows, 1)
    left = {row["file"].removeprefix(f"{folder}/") for row in rows_of(job, "inputs") if not row["read"] and row["note"]}
    assert left == {*extras, "data/1gms/vocab_cs.gz"}


def test_conllu_gives_windows_and_dependencies(pipeline, tmp_path, monkeypatch):
    monkeypatch.setattr(scanning, "PIECE_BYTES", 101)
    path = save(tmp_path / "a.conllu", CONLLU * 3)
    assert counts_of(pipeline(path)) == count_plainly([["le", "café", "de", "le", "coin"], ["10 000", "#"]] * 3)
    arcs = [("café", "le", "det"), ("coin", "de", "case"), ("coin", "le", "det"), ("café", "coin", "nmod:de")]
    assert counts_of(pipeline(path, association__context="dependency"))[1] == dict.fromkeys(
        [*arcs, ("#", "10 000", "nummod")], 3
    )
    joined = pipeline(path, association__context="dependency", phrases__file=save(tmp_path / "p.txt", "le coin"))
    assert counts_of(joined)[1].keys() >= {("le coin", "de", "case"), ("café", "le coin", "nmod:de")}


def test_syntactic_ngrams(pipeline, tmp_path):
    (save(tmp_path / "google/arcs.00-of-99.gz", SYNTACTIC), save(tmp_path / "google/biarcs.00-of-99.gz", SYNTACTIC))
    assert counts_of(pipeline(tmp_path / "google"))[1] == {("cafés", "and/or", "cc"): 12, ("x", "big", "amod"): 3}
    assert counts_of(pipeline(tmp_path / "google", corpus__years="-2000"))[1] == {("cafés", "and/or", "cc"): 5}
