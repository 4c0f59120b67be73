import logging
import os
import random
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from corpora import as_text, count_plainly, counts_of, ngrams, nodes_of, rows_of, save, sentences, tabbed, words_of
from hypothesis import given
from hypothesis import strategies as st

from nearsyn_spark.corpus import shards
from nearsyn_spark.corpus.build import shard_index as shard_index
from nearsyn_spark.corpus.reading import Piece
from nearsyn_spark.corpus.shard_files import SegmentCells
from nearsyn_spark.corpus.sources import Source
from nearsyn_spark.corpus.word_counts import read_word_counts
from nearsyn_spark.errors import InputError
from nearsyn_spark.settings.sections import CorpusSettings
from nearsyn_spark.stages.counts import cells
from nearsyn_spark.store.files import LocalFiles

COUNT_ONLY = {"refresh__stages": "count", "gate__enabled": False}


def spoil(path):
    """Other content, with the same size and time: the result changes only if the file is opened again."""
    status = path.stat()
    path.write_bytes(b"\0" * status.st_size)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def expected_counts(files, size):
    words, pairs = count_plainly([row for rows in files.values() for row in rows])
    kept = dict(sorted(words.items(), key=lambda item: (-item[1], item[0]))[:size])
    return kept, {pair: count for pair, count in pairs.items() if pair[0] in kept and pair[1] in kept}


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.slow
def test_any_run_of_additions_changes_and_removals_counts_as_a_rebuild(pipeline, tmp_path, seed, caplog, monkeypatch):
    monkeypatch.setattr(shard_index, "MOST_SMALL_SHARDS", 2)
    monkeypatch.setattr(logging.getLogger("nearsyn"), "propagate", True)
    caplog.set_level(logging.INFO, "nearsyn")
    chance, files, text = random.Random(seed), {}, tmp_path / "text"
    for steps in ["a" * 8, *("".join(chance.choices("aacr", k=2)) for _ in range(6))]:
        written = set()
        for step in steps:
            name = f"{chance.getrandbits(40)}.txt" if step == "a" else chance.choice(sorted(files))
            if step == "r":
                del files[name]
                (text / name).unlink()
            else:
                files[name] = sentences(chance.random(), chance.randint(20, 40))
                written.add(save(text / name, as_text(files[name])))
        # The cut falls among words of nearly equal counts, so words enter and leave at every step.
        job = pipeline(text, store=tmp_path / "store", counts__vocabulary=60, refresh__keep=1, **COUNT_ONLY)
        job.refresh()
        assert counts_of(job) == expected_counts(files, 60)
        for path in filter(Path.exists, written):
            spoil(path)
    assert caplog.text.count("updating an earlier table") >= 4
    assert len(job.store.finished("shards")) <= 5 and len(job.store.finished("cooccurrence")) == 1


@pytest.mark.slow
def test_patterns_are_updated_as_files_come_and_go(pipeline, tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("nearsyn"), "propagate", True)
    caplog.set_level(logging.INFO, "nearsyn")
    templates = {"patterns__gloss": "X the Y", "patterns__opposite": "of X a Y"}
    files = {name: sentences(name, 100) for name in "abcdefgh"}
    paths = {name: save(tmp_path / f"{name}.txt", as_text(rows)) for name, rows in files.items()}
    for names in ["abcdefg", "abcdefgh", "bcdefgh"]:
        job = pipeline(*map(paths.get, names), store=tmp_path / "store", counts__vocabulary=60, **templates)
        counted = rows_of(job, "patterns")
        words = words_of(job)
        expected = Counter()
        for row in (row for name in names for row in files[name]):
            for before, x, between, y in zip(["", *row], row, row[1:], row[2:], strict=False):
                if x != y and {x, y} <= set(words):
                    expected[x, y, "X the Y"] += between == "the"
                    expected[x, y, "of X a Y"] += (before, between) == ("of", "a")
        by_pair = {(words[row["first_id"]], words[row["second_id"]], row["relation"]): row["count"] for row in counted}
        assert by_pair == +expected
    updates = {record for record in caplog.records if record.getMessage().startswith("patterns: updating")}
    assert len(updates) == 2


def test_a_shard_gives_its_words_counts_without_reading_its_tokens(tmp_path, monkeypatch):
    files = {name: sentences(name, 50) for name in "ab"}
    pieces = []
    for name, rows in files.items():
        status = save(tmp_path / name, as_text(rows)).stat()
        pieces.append(Piece(Source(str(tmp_path / name), "", status.st_size, status.st_mtime_ns), "text", {}))
    jobs = [(piece, LocalFiles()) for piece in pieces]
    [stored] = shards.write_shard(jobs, CorpusSettings(), LocalFiles(), str(tmp_path)).segments
    stored.file = str(tmp_path / stored.file)

    def read(part):
        words, [counts] = read_word_counts(LocalFiles(), part)
        return +Counter(dict(zip(words.to_pylist(), counts.tolist(), strict=True)))

    assert read(stored.only([pieces[1].key])) == count_plainly(files["b"])[0]
    monkeypatch.delattr(SegmentCells, "read_block")
    assert read(stored) == count_plainly(files["a"] + files["b"])[0]


@pytest.mark.slow
def test_ngrams_and_phrases_are_updated_too(pipeline, tmp_path):
    phrases, rows = save(tmp_path / "phrases.txt", "the of\na the"), sentences(3, 600)
    for order in (1, 2, 3):
        lines = tabbed(ngrams(rows, order)).splitlines(keepends=True)
        for part in range(4):
            save(tmp_path / f"web/{order}gms/part-{part}", "".join(lines[part::4]))
    options = {"counts__vocabulary": 60, "phrases__file": phrases, **COUNT_ONLY}
    pipeline(tmp_path / "web", store=tmp_path / "store", **options).refresh()
    (tmp_path / "web/3gms/part-1").unlink(), save(tmp_path / "web/1gms/part-9", "w99xxxxxxxx\t500\n")
    updated = pipeline(tmp_path / "web", store=tmp_path / "store", **options)
    assert counts_of(updated) == counts_of(pipeline(tmp_path / "web", **options))


@pytest.mark.slow
def test_a_removed_file_leaves_the_store_with_the_last_release_that_needs_it(pipeline, tmp_path):
    def holds_secret(job):
        indexed = shard_index.ShardIndex(job.store, nodes_of(job)["supply"].corpus.shard_index.read_with).shards
        segments = [
            shards.read_segment(LocalFiles(), stored) for shard in indexed for stored in shard.contents.segments
        ]
        words = [job.store.read(table)["word"] for table in job.store.finished("vocabulary")]
        return any("secretword" in column.to_pylist() for column in words + [segment.words for segment in segments])

    text = tmp_path / "text"
    for name in "abcde":
        save(text / f"{name}.txt", as_text(sentences(name, 30)).encode() + b"\xff bad row\n")
    save(text / "private.txt", b"a secretword here\n\xff private row\n")
    seen = []
    for night in range(3):
        job = pipeline(text, store=tmp_path / "store", refresh__keep=2, corpus__bad_rows=0.1, **COUNT_ONLY)
        job.refresh()
        seen.append((holds_secret(job), len(rows_of(job, "rejects"))))
        (text / "private.txt").unlink(missing_ok=True), save(text / f"{night}.txt", "more")
    assert seen == [(True, 6), (True, 5), (False, 5)]


def test_files_that_come_back_are_not_read_again(pipeline, tmp_path):
    """As when a mount is missing for one night."""
    files = {name: sentences(name, 30) for name in "abcd"}
    for name, rows in files.items():
        save(tmp_path / f"text/{'mount/' * (name > 'a')}{name}.txt", as_text(rows))
    pipeline(tmp_path / "text", store=tmp_path / "store", **COUNT_ONLY).refresh()
    for path in (tmp_path / "text").rglob("*.txt"):
        spoil(path)
    shutil.move(tmp_path / "text/mount", tmp_path / "away")
    pipeline(tmp_path / "text", store=tmp_path / "store", **COUNT_ONLY).refresh()
    shutil.move(tmp_path / "away", tmp_path / "text/mount")
    job = pipeline(tmp_path / "text", store=tmp_path / "store", counts__vocabulary=50, **COUNT_ONLY)
    assert counts_of(job) == expected_counts(files, 50)


@pytest.mark.parametrize("added", [b"more words\n", b"\xff"])
def test_a_file_that_changes_while_it_is_read_is_noticed(tmp_path, added):
    path = save(tmp_path / "a.txt", "some words\n")
    status = path.stat()

    class Growing(LocalFiles):
        def open(self, name):
            save(path, path.read_bytes() + added)
            os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
            return super().open(name)

    piece = Piece(Source(str(path), "", status.st_size, status.st_mtime_ns), "text", {})
    with pytest.raises(InputError, match="changed while it was being read"):
        shards.write_shard([(piece, Growing())], CorpusSettings(), LocalFiles(), str(tmp_path / "shard"))


@given(st.lists(st.tuples(st.sampled_from([0, 1, 2**40]), st.integers(-(2**40), 2**40) | st.integers(-3, 3))))
def test_counts_of_either_sign_add_up(rows):
    keys, counts = np.array(rows, np.int64).reshape(-1, 2).T
    totals = dict(zip(*(array.tolist() for array in cells.add_up([(keys, counts)])), strict=True))
    assert totals == {key: sum(count for row_key, count in rows if row_key == key) for key, _ in rows}


@pytest.mark.parametrize("change", [{"corpus__lowercase": False}, {"counts__window": 1}, {"counts__vocabulary": 58}])
def test_an_earlier_table_is_updated_only_if_it_was_counted_the_same_way(pipeline, tmp_path, change):
    text = save(tmp_path / "a.txt", as_text(sentences(0)) + "The OF the of\n")
    pipeline(text, store=tmp_path / "store", counts__vocabulary=60).build(["count"])
    options = {"counts__vocabulary": 60, **change}
    assert counts_of(pipeline(text, store=tmp_path / "store", **options)) == counts_of(pipeline(text, **options))
