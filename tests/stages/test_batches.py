import pyarrow as pa
import pyarrow.parquet as pq
from corpora import save

import nearsyn_spark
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
        own and own.strip() for (own,) in nearsyn_spark.choose(frame, folder / "store").select("choice").collect()
    ] == [*expected, None]
    pq.write_table(pa.table(list(zip(*gaps, strict=True)), ["candidates", "sentence"]), tmp_path / "in.parquet")
    assert (
        nearsyn(
            "choose", "--input", tmp_path / "in.parquet", "--output", tmp_path / "out", "--store", folder / "store"
        )[0]
        == 0
    )
    assert pq.read_table(tmp_path / "out")["choice"].to_pylist() == expected


def test_gaps_as_a_spreadsheet_saves_them(tmp_path):
    for text in [
        '"Sentence"\t"Candidates"\r\n"an ___ here"\t"a,b"\r\n',
        "Gaps\n\nsentence;candidates\nan ___ here;a, b",
    ]:
        [gap] = read_gaps(str(save(tmp_path / "gaps", text)))[1]
        assert (gap.sentence, gap.candidates) == ("an ___ here", ("a", "b"))


def test_training_from_dataframes(spark, folder, release):
    vocabulary, associations = (spark.read.parquet(release.folders[name]) for name in ("vocabulary", "associations"))
    _, classifiers = nearsyn_spark.train(
        spark.read.text(str(folder / "a.txt")), vocabulary, associations, [["Strong", "powerful"]]
    )
    [row] = classifiers.collect()
    assert row.method == "combined" and row.evaluation[0].accuracy > 0.9
