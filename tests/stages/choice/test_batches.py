import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from corpora import save

import nearsyn_spark
from nearsyn_spark.errors import InputError
from nearsyn_spark.stages.choice.query.gaps import read_gaps


def test_batches_from_tsv_dataframe_and_parquet_agree(spark, nearsyn, release, folder, tmp_path):
    gaps = [
        ("strong,powerful", 'he built a ___ engine "today'),
        ("mistake, error", "john foolishly made a ___ yesterday"),
        ("tea,sun", "the hot ___ burned"),
    ]
    expected = [release.choose(sentence, among)[0].word for among, sentence in gaps]
    assert expected == ["powerful", "mistake", "sun"]
    path = save(tmp_path / "gaps.tsv", "candidates\tsentence\n" + "".join(f"{a}\t{s}\n" for a, s in gaps))
    printed = nearsyn("choose", "--input", path, "--store", folder / "store")[1].splitlines()
    assert printed == [
        "candidates\tsentence\tchoice",
        *(f"{a}\t{s}\t{w}" for (a, s), w in zip(gaps, expected, strict=True)),
    ]
    frame = spark.createDataFrame(
        [(a.split(","), s) for a, s in gaps] + [(None, "x")], "candidates array<string>, sentence string"
    )
    assert [
        word and word.strip() for (word,) in nearsyn_spark.choose(frame, folder / "store").select("choice").collect()
    ] == [*expected, None]
    pq.write_table(pa.table(list(zip(*gaps, strict=True)), ["candidates", "sentence"]), tmp_path / "in.parquet")
    assert (
        nearsyn(
            "choose", "--input", tmp_path / "in.parquet", "--output", tmp_path / "out", "--store", folder / "store"
        )[0]
        == 0
    )
    assert pq.read_table(tmp_path / "out")["choice"].to_pylist() == expected


TEA = "she poured a ___ tea"
ROWS_WITH_CHOICES = [
    (TEA, "unheard,unseen", None),
    (TEA, "powerful,strong", "strong"),
    ("there is no gap", "powerful,strong", None),
    ("___ and ___", "powerful,strong", None),
    ("", "powerful,strong", None),
    (TEA, "", None),
    (TEA, " , ", None),
    (TEA, "unheard,strong", "strong"),
    ("he built a ___ engine", "powerful,strong", "powerful"),
]
CHOICES = [choice for _, _, choice in ROWS_WITH_CHOICES]


def test_a_row_without_an_answer_is_null_in_python(release):
    assert release.choose_many((sentence, among) for sentence, among, _ in ROWS_WITH_CHOICES) == CHOICES
    nulls = [(None, "strong"), (float("nan"), "strong"), (TEA, None), (TEA, []), (TEA, [None, "powerful", "strong"])]
    assert release.choose_many(nulls) == [None, None, None, None, "strong"]
    assert release.choose_many([]) == []


def test_a_row_without_an_answer_is_empty_in_the_shell(nearsyn, folder, tmp_path):
    rows = "".join(f"{sentence}\t{among}\n" for sentence, among, _ in ROWS_WITH_CHOICES)
    path = save(tmp_path / "gaps.tsv", f"sentence\tcandidates\n{rows}")
    command = "choose", "--input", path, "--store", folder / "store"
    code, output, message = nearsyn(*command)
    assert code == 0
    assert [line.split("\t")[2] or None for line in output.splitlines()[1:]] == CHOICES
    assert "6 of 9 rows have no choice" in message
    assert [row["choice"] for row in json.loads(nearsyn(*command, "--json")[1])] == CHOICES


def test_a_row_without_an_answer_is_null_in_spark(spark, folder):
    rows = [(sentence, [*among.split(","), None]) for sentence, among, _ in ROWS_WITH_CHOICES]
    gaps = spark.createDataFrame(rows, "sentence string, candidates array<string>")
    answers = nearsyn_spark.choose(gaps, folder / "store").collect()
    assert [row.choice for row in answers] == CHOICES
    assert all(row.probability is None for row in answers if row.choice is None)
    with pytest.raises(InputError, match="must be a string"):
        nearsyn_spark.choose(gaps.selectExpr("sentence", "1 as candidates"), folder / "store")


def test_gaps_as_a_spreadsheet_saves_them(tmp_path):
    for text in [
        '"Sentence"\t"Candidates"\r\n"an ___ here"\t"a,b"\r\n',
        "Gaps\n\nsentence;candidates\nan ___ here;a, b",
    ]:
        [gap] = read_gaps(str(save(tmp_path / "gaps", text)))[1]
        assert (gap.sentence, gap.candidates) == ("an ___ here", ("a", "b"))


@pytest.mark.slow
def test_training_from_dataframes(spark, folder, release):
    vocabulary, associations = (spark.read.parquet(release.folders[name]) for name in ("vocabulary", "associations"))
    _, classifiers = nearsyn_spark.train(
        spark.read.text(str(folder / "a.txt")), vocabulary, associations, [["Strong", "powerful"]]
    )
    [row] = classifiers.collect()
    assert row.method == "combined" and row.evaluation[0].accuracy > 0.9
