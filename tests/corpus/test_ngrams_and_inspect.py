import gzip
import json
from collections import Counter

import pytest
from corpora import as_text, count_plainly, counts_of, ngrams, save, sentences, tabbed

from nearsyn_spark.stages.counts.build import ngrams as writing


def read(folder):
    lines = [
        line
        for path in sorted(folder.glob("*.gz"))
        for line in gzip.decompress(path.read_bytes()).decode().splitlines()
    ]
    rows = [(tuple(line.split("\t")[0].split(" ")), int(line.split("\t")[1])) for line in lines]
    assert rows == sorted(rows)
    return rows


def test_ngrams_equal_a_plain_counter_and_read_back_as_their_text(spark, nearsyn, pipeline, tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "BYTES_PER_WINDOW", 2_000_000)
    rows = sentences(0)
    assert nearsyn("ngrams", save(tmp_path / "a.txt", as_text(rows)), "--output", tmp_path / "web")[0] == 0
    for order in range(1, 6):
        assert read(tmp_path / f"web/{order}gms") == sorted(ngrams(rows, order).items())
    assert len(list((tmp_path / "web/5gms").glob("*.gz"))) > 2
    assert counts_of(pipeline(tmp_path / "web", counts__window=4)) == count_plainly(rows, 4)
    assert nearsyn("ngrams", tmp_path / "a.txt", "--output", tmp_path / "web")[0] == 2


def test_cut_offs(spark, nearsyn, tmp_path):
    rows = sentences(1)
    words = Counter(word for row in rows for word in row)
    cut = [[word if words[word] >= 9 else "<UNK>" for word in row] for row in rows]
    options = "--output", tmp_path / "web", "--order", 3, "--min-count", 2, "--min-word-count", 9
    assert nearsyn("ngrams", save(tmp_path / "a.txt", as_text(rows)), *options)[0] == 0
    assert dict(read(tmp_path / "web/1gms")) == ngrams(cut, 1)
    assert dict(read(tmp_path / "web/3gms")) == {ngram: count for ngram, count in ngrams(cut, 3).items() if count >= 2}


@pytest.mark.slow
def test_inspect_estimates_from_a_sample(nearsyn, tmp_path):
    counts = ngrams(sentences(2, 60_000), 5)
    save(tmp_path / "web/5gms/5gm-0000.gz", tabbed(counts)), save(tmp_path / "web/5gms/5gm.idx", "x")
    found = json.loads(nearsyn("inspect", tmp_path / "web", "--json")[1])
    [part] = found["parts"]
    assert (part["format"], part["orders"], len(found["left"])) == ("web1t", [5], 1)
    assert part["rows"] == pytest.approx(len(counts), rel=0.3)
    ngram, count = part["examples"][0].split("  × ")
    assert counts[tuple(ngram.replace("s>", "S>").split())] == int(count)
    assert "A refresh on" in nearsyn("inspect", tmp_path / "web")[1]
