import json
import os
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from corpora import as_text, choice_corpus, count_plainly, nodes_of, save

import nearsyn_spark

ROOT = Path(__file__).parents[2]


def snapshot(store):
    return {path: path.stat().st_mtime_ns for name in ("tables", "releases") for path in (store / name).rglob("*")}


def test_a_rerun_does_no_work_and_starts_no_spark(built):
    before = snapshot(built / "store")
    command = [sys.executable, "-m", "nearsyn_spark", "refresh", "text", "--store", "store", "--synsets", "sets.txt"]
    run = subprocess.run(
        command, cwd=built, env={**os.environ, "JAVA_HOME": "/nowhere"}, capture_output=True, text=True
    )
    assert run.returncode == 0 and "nothing has changed" in run.stderr and snapshot(built / "store") == before
    folders = dict(line.split("\t") for line in run.stdout.splitlines())
    assert folders == nearsyn_spark.open(built / "store").folders and {"thesaurus", "classifiers"} < folders.keys()


@pytest.mark.slow
def test_only_what_a_change_touches_is_built_again(pipeline, tmp_path):
    store, text = tmp_path / "store", save(tmp_path / "text/a.txt", as_text(choice_corpus(0, 200))).parent
    options = {"store": store, "refresh__stages": "similar", "similarity__rerank": "none"}
    first = pipeline(text, **options).refresh()
    second = pipeline(text, similarity__neighbours=2, **options).refresh()
    changed = [name for name in first.tables if first.tables[name] != second.tables[name]]
    assert changed == ["thesaurus", "term_pairs", "synonyms"]
    save(text / "b.txt", "brand new words")
    job = pipeline(text, **options)
    assert job.refresh().number == 3 and sorted(table.rows for table in job.store.finished("shards")) == [1, 200]
    (text / "a.txt").unlink()
    assert nodes_of(pipeline(text, **options))["vocabulary"].rows == 3


def test_half_written_records_and_manifests_do_not_count(pipeline, tmp_path):
    text, store = save(tmp_path / "a.txt", "a b c"), tmp_path / "store"
    job = pipeline(text, store=store, refresh__stages="count")
    folder = Path(job.refresh().tables["cooccurrence"].folder(str(store)))
    save(store / "releases/000002.json", '{"number": 2, "tab')
    assert nearsyn_spark.open(store).number == 1
    save(folder / "_table.json", '{"name"'), save(folder / "part-00009-dead.parquet", "PAR1")
    pipeline(text, store=store).build(["count"])
    assert len(pq.read_table(folder)) == 3


def test_a_store_of_a_newer_format_is_refused(nearsyn, tmp_path):
    save(tmp_path / "store.json", '{"format": 99}')
    for command in (["tables"], ["count", tmp_path / "store.json"]):
        code, _, errors = nearsyn(*command, "--store", tmp_path)
        assert code == 3 and "upgrade nearsyn" in errors


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("refresh txet --store new", 3, "txet; did you mean 'text'?"),
        ("refresh text/*.xz --store new", 3, "no such file or folder"),
        ("refresh text --store new --synsets set.txt", 3, "did you mean 'sets.txt'?"),
        ("refresh text --store new --set counts.windwo=2", 2, "did you mean 'counts.window'?"),
        ("refresh text --store new --set similarity.heuristic=100", 2, "is no longer a setting: delete it"),
        ("refresh text --store new --set counts.window=0", 2, "counts.window cannot be '0'"),
        ("refresh text --store new --set counts.window", 2, "has no value"),
        ("refresh text --store new --set association.context=bags", 2, "did you mean 'bag'?"),
        ("refresh text --store new --set similarity.measure=cosin", 2, "did you mean 'cosine'?"),
        ("refresh text --store new --set refresh.stages=count,trian", 2, "did you mean 'train'?"),
        ("refresh text --store new --config none.toml", 2, "none.toml"),
        ("refresh text --store sets.txt", 2, "is a file"),
        ("refresh text", 2, "--store"),
        ("neighbors tea --store store", 2, "'neighbours'"),
        ("neighbours cofee --store store", 2, "did you mean 'coffee'?"),
        ("neighbours tea --store stor", 3, "did you mean 'store'?"),
        ("neighbours tea --store text", 3, "no release"),
        ("collocates tea --store store --measure lllr", 2, "did you mean 'llr'?"),
        ("choose nogap --among strong,powerful --store store", 2, "___"),
    ],
)
def test_a_mistake_gets_one_line_before_spark_starts(nearsyn, built, monkeypatch, arguments, code, message):
    monkeypatch.chdir(built)
    monkeypatch.setattr("nearsyn_spark.spark.cluster.start_session", None)
    status, output, errors = nearsyn(*arguments.split())
    assert (status, output, len(errors.splitlines())) == (code, "", 1) and message in errors
    assert not (built / "new").exists()


def test_look_ups_load_neither_spark_nor_numba(built):
    program = (
        "import sys, nearsyn_spark; release = nearsyn_spark.open('store');"
        "release.neighbours('tea', why=2), release.collocates('tea'), release.compare('tea', 'motor');"
        "release.choose('a ___ tea', 'strong,powerful'); print({'pyspark', 'numba', 'py4j'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], cwd=built, text=True) == "set()\n"


def test_look_ups(nearsyn, built):
    def ask(*arguments):
        assert nearsyn(*arguments, "--store", built / "store")[1].strip()
        return json.loads(nearsyn(*arguments, "--store", built / "store", "--json")[1])

    nearest = ask("neighbours", "TEA", "--why", "--top", 3)
    assert {row["word"] for row in nearest} == {"coffee", "brew", "cocoa"}
    assert {(context["context"], context["relation"]) for context in nearest[0]["why"]} >= {("strong", "-1")}
    [best] = ask("collocates", "tea", "--top", 1, "--relation", "-1")
    _, pairs = count_plainly(choice_corpus(0) + choice_corpus(1))
    assert (best["context"], best["count"], best["total"]) == ("strong", pairs["strong", "tea", "1"], 2 * pairs.total())
    comparison = ask("compare", "strong", "powerful")
    assert "engine" in [context["context"] for context in comparison["mostly_other"]]
    assert ask("choose", "They built a ___ engine.", "--among", "strong, powerful")[0]["word"] == "powerful"


@pytest.mark.parametrize("measure", ["cosine", "jensen-shannon", "confusion", "overlap"])
@pytest.mark.slow
def test_compare_agrees_with_the_thesaurus(spark, built, tmp_path_factory, measure):
    settings = {
        "similarity.measure": measure,
        "similarity.rerank": "none",
        "refresh.stages": "similar",
        "gate.enabled": False,
    }
    release = nearsyn_spark.refresh(spark, built / "text", built / "other-store", settings=settings)
    for neighbour in release.neighbours("strong") + release.neighbours("drank"):
        word = "strong" if neighbour in release.neighbours("strong") else "drank"
        comparison = release.compare(word, neighbour.word, top=1000, min_count=1)
        assert comparison.similarity == pytest.approx(neighbour.similarity)
        assert sum(context.share for context in comparison.shared) == pytest.approx(1)
