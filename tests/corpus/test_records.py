"""Text in the fields of JSON, CSV, TSV and parquet."""

import csv
import io
import json
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from corpora import save
from in_process import read_counts, read_segments, read_sentences

from nearsyn_spark.corpus import streams
from nearsyn_spark.errors import InputError

TEXTS = ["The old mill stood.\nCafé open.", "A heron waited."]
SENTENCES = ["the old mill stood .", "café open .", "a heron waited ."]
FLAT = [{"id": f"doc-{number}", "title": f"Note {number}", "text": text} for number, text in enumerate(TEXTS)]
SHAPES = {
    "flat": FLAT,
    "nested": [{"id": record["id"], "data": {"text": record["text"]}} for record in FLAT],
    "hits": [{"_index": "docs", "_id": "k", "_source": record} for record in FLAT],
    "paragraphs": [record | {"text": record["text"].split("\n")} for record in FLAT],
    "sections": [{"title": "A note", "parts": [{"body": line} for line in text.split("\n")]} for text in TEXTS],
    "unusual name": [{"url": "http://a.example/", "author": "Ann Lee", "review": text} for text in TEXTS],
    "id under a usual name": [{"document": "d1", "passage": text} for text in TEXTS],
}
CONTAINERS = {
    "a.jsonl": lambda records: "".join(json.dumps(record) + "\n" for record in records),
    "array.json": json.dumps,
    "indented.json": lambda records: json.dumps(records, indent=2),
    "one a line.json": lambda records: "[\n" + ",\n".join(map(json.dumps, records)) + "\n]",
    "envelope.json": lambda records: json.dumps({"took": 3, "hits": {"total": [2], "hits": records}, "more": False}),
    "from jq": lambda records: "\n".join(json.dumps(record, indent=1) for record in records),
}


@pytest.mark.parametrize("container", [*CONTAINERS, "a.parquet"])
@pytest.mark.parametrize("shape", SHAPES)
def test_the_text_is_found_in_any_shape_of_record(tmp_path, shape, container):
    path = tmp_path / container
    if container == "a.parquet":
        pq.write_table(pa.Table.from_pylist(SHAPES[shape]), path)
    else:
        save(path, CONTAINERS[container](SHAPES[shape]))
    if (shape, container) == ("id under a usual name", "a.parquet"):
        assert read_sentences(path, text_field="passage") == SENTENCES
        return
    assert read_sentences(path) == SENTENCES
    assert read_segments(path)[0].records.tolist() == [0, 0, 1]


@pytest.mark.parametrize(
    "content",
    [
        json.dumps({"id": 1, "text": "\n".join(TEXTS), "authors": [{"name": "Ann Lee"}]}, indent=2),
        json.dumps(TEXTS),
        json.dumps([{"text": sentence.split()} for sentence in SENTENCES]),
        '{"text": "The old mill stood.", "score": NaN}\n{"id": 2}\n{"text": NaN}\n\n'
        '{"text": "Café open. A heron waited."}',
        '[{"text": "The old mill stood.", "score": -Infinity}, {"id": 2}, null,{"text": "Café open. A heron waited."}]',
        '{"index": {"_id": "0"}}\n{"text": "The old mill stood. Café open."}\n{"delete": {"_id": "9"}}\n'
        '{"update": {"_id": "1"}}\n{"doc": {"text": "A heron waited."}}\n',
        '{"text": "The old mill stood. \\ud83d"}\n{"text": "Café open. A heron waited."}\n',
    ],
    ids=["one document", "strings", "tokens", "NaN and missing", "array with NaN", "bulk", "half an emoji"],
)
def test_json_as_programs_write_it(tmp_path, content):
    assert read_sentences(save(tmp_path / "a.json", content)) == SENTENCES


@pytest.mark.parametrize("name", ["a.jsonl", "envelope.json", "a.csv", "a.parquet"])
def test_several_fields_are_one_record_with_a_category(tmp_path, name):
    records = [{"title": "Old mills", "body": "One stood here", "kind": "news"}, {"body": "Rain fell", "kind": "blog"}]
    path = tmp_path / name
    if name == "a.parquet":
        pq.write_table(pa.Table.from_pylist(records), path)
    elif name == "a.csv":
        save(path, "title,body,kind\nOld mills,One stood here,news\n,Rain fell,blog\n")
    else:
        save(path, CONTAINERS[name](records))
    settings = {"text_field": "title, body", "category": "kind"}
    assert read_sentences(path, **settings) == ["old mills", "one stood here", "rain fell"]
    [segment] = read_segments(path, **settings)
    assert segment.records.tolist() == [0, 0, 1]
    assert segment.words.take(segment.categories).to_pylist() == ["news", "news", "blog"]
    with pytest.raises(InputError, match=r"no field 'titel'.*did you mean '.*title'"):
        read_sentences(path, text_field="titel,body")


@pytest.mark.parametrize("field", ["_source.text", "text"])
def test_a_nested_field_can_be_named(tmp_path, field):
    assert (
        read_sentences(save(tmp_path / "a.jsonl", CONTAINERS["a.jsonl"](SHAPES["hits"])), text_field=field) == SENTENCES
    )


@pytest.mark.parametrize(
    "record",
    [
        {"id": "doc-1", "views": 3},
        {"title": "The old mill", "text": None},
        {"url": "http://a.example/", "name": "Ann Lee"},
        {"review": "The mill was old and the miller rude.", "replies": [{"text": "I agree."}]},
        {"text": "The old mill.", "body": "A heron waited."},
    ],
)
def test_no_other_field_is_guessed_to_be_the_text(tmp_path, record):
    for name in ("a.jsonl", "array.json"):
        with pytest.raises(InputError, match=r"set corpus\.text_field"):
            read_sentences(save(tmp_path / name, CONTAINERS[name]([record] * 3)))


def test_a_large_array_is_read_a_record_at_a_time(tmp_path, monkeypatch):
    monkeypatch.setattr(streams, "BLOCK_BYTES", 997)
    records = [{"n": number * 1.5, "text": f"café w{number} " * (number % 90 + 1)} for number in range(3000)]
    content = json.dumps({"data": records}, ensure_ascii=False)
    assert read_sentences(save(tmp_path / "a.json", content)) == [record["text"].strip() for record in records]
    with pytest.raises(InputError, match=r"a\.json, row 1: .*cut short"):
        read_sentences(save(tmp_path / "a.json", content[:-2]))


@pytest.mark.parametrize("place", [0, 5])
def test_json_that_is_nested_too_deeply_is_a_bad_row(tmp_path, place):
    lines = ['{"text": "old mill"}'] * 5
    lines.insert(place, '{"text": "deep row", "more": ' + "[" * 5000 + "]" * 5000 + "}")
    path = save(tmp_path / "a.jsonl", "\n".join(lines))
    with pytest.raises(InputError, match=rf"a\.jsonl, row {place + 1}: .*nested too deeply"):
        read_sentences(path)
    assert read_sentences(path, bad_rows=0.5) == ["old mill"] * 5
    for content in (lines[place], "[" * 100_000):
        with pytest.raises(InputError, match=r"b\.json.*nested too deeply"):
            read_sentences(save(tmp_path / "b.json", content))


def test_prose_that_opens_with_a_bracket_is_prose(tmp_path):
    assert len(read_sentences(save(tmp_path / "a.txt", '["Stop"] he wrote\nand went on\n'), reader="text")) == 2


def test_a_quote_in_tsv_is_text(tmp_path):
    ngrams = 'ngram\tcount\n" red\t3\nred fox\t5\nnull nan\t2\nfox "\t4\nold mill\t7\n'
    expected = {'" red': 3, "red fox": 5, "null nan": 2, 'fox "': 4, "old mill": 7}
    assert read_counts(save(tmp_path / "n.tsv", ngrams)) == expected
    clips = (
        'path\tsentence\tage\nc1.mp3\t"The mill\ttwenties\nc2.mp3\tA heron\tthirties\nc3.mp3\tIt is cold"\tforties\n'
    )
    assert read_sentences(save(tmp_path / "c.tsv", clips)) == ['" the mill', "a heron", 'it is cold "']
    spoken = 'id\tsentence\n1\t"The mill\n2\tA heron\n3\tHe said "no" twice\n4\t"Go home"\n'
    assert read_sentences(save(tmp_path / "s.tsv", spoken)) == [
        '" the mill',
        "a heron",
        'he said " no " twice',
        '" go home "',
    ]


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("separator", ",;\t")
def test_whatever_the_csv_module_writes_is_read_back(tmp_path, monkeypatch, separator, quoting):
    monkeypatch.setattr(streams, "BLOCK_BYTES", 503)
    chance = random.Random(separator)
    parts = ["mill ", "café ", ' " ', " , ", " ; ", "\n", "\t"]
    texts = ["old " + "".join(chance.choices(parts, k=chance.randrange(30))) for _ in range(200)]
    table = io.StringIO()
    rows = ([number, text, texts[-number]] for number, text in enumerate(texts))
    csv.writer(table, delimiter=separator, quoting=quoting).writerows([["id", "text", "note"], *rows])
    expected = [" ".join(line.split()) for text in texts for line in text.split("\n") if line.strip()]
    assert read_sentences(save(tmp_path / "a.csv", table.getvalue())) == expected


def test_uneven_rows_and_stray_quotes_cost_only_their_own_lines(tmp_path):
    lines = [b"id,text,note", b'1,"two', b'lines",x', b"2,no note", b"", b"3,spare cells,x,,", b"4,too,many,cells"]
    lines += [b'5,"never closed,x', b"6,kept row,caf\xe9", b"7,bad caf\xe9,x", b'8,"a 5"" nail",x', b'9,"Go" he said,x']
    rejects = []
    path = save(tmp_path / "a.csv", b"\n".join(lines))
    kept = ["two", "lines", "no note", "spare cells", "kept row", 'a 5 " nail', "go he said"]
    assert read_sentences(path, bad_rows=0.5, rejects=rejects) == kept
    assert [reject["row"] for reject in rejects] == [7, 8, 10]


def test_a_space_may_follow_the_separator(tmp_path):
    assert read_counts(save(tmp_path / "a.csv", 'count, ngram\n3, "red , fox"\n4, "old mill"\n')) == {
        "red , fox": 3,
        "old mill": 4,
    }
