"""What the scan costs as files and cores grow in number, and as files change."""

import os
import time
import zipfile

import pytest
from corpora import as_text, count_plainly, counts_of, nodes_of, rows_of, save, sentences
from in_process import CountingFiles, save_tar

from nearsyn_spark.corpus.build import verdicts
from nearsyn_spark.corpus.build.dealing import deal_pieces
from nearsyn_spark.corpus.build.scan import scan
from nearsyn_spark.corpus.reading import Piece
from nearsyn_spark.corpus.shard_files import read_segment
from nearsyn_spark.corpus.shards import read_pieces
from nearsyn_spark.corpus.sources import Source
from nearsyn_spark.settings.sections import CorpusSettings
from nearsyn_spark.spark.cluster import Cluster
from nearsyn_spark.store.files import LocalFiles


def deal(sources, cores):
    cluster = Cluster(None, 1024)
    cluster.cores = cores
    return deal_pieces({key: Piece(source, "text", {}) for key, source in enumerate(sources)}, cluster)


@pytest.mark.parametrize(("files", "cores", "tasks"), [(50, 400, 1), (2000, 2, 2), (2000, 400, 8), (20_000, 2, 10)])
def test_the_work_sets_the_number_of_tasks_and_neighbours_stay_together(files, cores, tasks):
    size = 10_000 if files == 50 else 120_000
    dealt = deal([Source(f"/{number:06}.txt", "", size, 0) for number in range(files)], cores)
    assert len(dealt) == tasks and max(map(len, dealt)) <= files / tasks + 1
    assert [key for task in dealt for key in task] == list(range(files))


def test_a_compressed_tar_archive_is_one_task_in_its_own_order():
    archive = Source("/a.tar.gz", "", 10**9, 0)
    members = [archive.with_member(f"{n}.txt", 10**7, tar_offset=10**9 - n, is_sequential=True) for n in range(99)]
    assert deal(members, 400) == [list(reversed(range(99)))]


def test_a_bad_row_in_every_piece_does_not_have_the_file_read_again(tmp_path):
    path = save(tmp_path / "a", (b"old mill\t3\n" * 5000 + b"no count\n") * 40)
    source = Source(str(path), "", path.stat().st_size, path.stat().st_mtime_ns)
    files = CountingFiles()
    step = source.size // 20 + 1
    pieces = [(Piece(source, "web1t", {}, start, start + step), files) for start in range(0, source.size, step)]
    rejects = []
    segments = list(read_pieces(pieces, CorpusSettings(bad_rows=0.1), lambda report: None, rejects.extend))
    assert (sum(len(segment.lengths) for segment in segments), len(rejects)) == (200_000, 40)
    assert files.bytes_read < 1.2 * source.size


def test_a_zip_that_is_replaced_under_the_same_time_is_read_again(pipeline, tmp_path):
    path = tmp_path / "a.zip"
    for names in ("a", "ab"):
        with zipfile.ZipFile(path, "w") as archive:
            for name in names:
                archive.writestr(f"{name}.txt", f"old {name}")
        os.utime(path, (10**9, 10**9))
        assert counts_of(pipeline(path, store=tmp_path / "store")) == count_plainly([["old", name] for name in names])


def test_many_files_are_examined_by_workers_and_each_verdict_is_recorded_once(pipeline, tmp_path, monkeypatch):
    monkeypatch.setattr(verdicts, "FILES_A_TASK", 10)
    for number in range(29):
        save(tmp_path / f"text/{number}.txt", "old mill")
    save_tar(tmp_path / "text/a.tar.gz", {"a.txt": "old mill", "b.txt": "old mill"})
    store = pipeline(tmp_path / "text").store
    examine_here = verdicts.examine_here
    on_driver = []
    monkeypatch.setattr(
        verdicts, "examine_here", lambda files, *rest: on_driver.extend(files) or examine_here(files, *rest)
    )
    for night in range(3):
        corpus = scan(store, [str(tmp_path / "text")], CorpusSettings())
        assert sum(stored.rows for stored in corpus.segments) == 31 + night
        save(tmp_path / f"text/night-{night}.txt", "old mill")
    assert sorted(len(record.facts["files"]) for record in store.finished("formats")) == [1, 1, 30]
    assert len(on_driver) == 2


def test_an_edited_file_leaves_its_shard_alone_for_some_days(pipeline, tmp_path, monkeypatch):
    files = {name: sentences(name, 30) for name in "abcdefgh"}
    for name, rows in files.items():
        save(tmp_path / f"text/{name}.txt", as_text(rows))
    save(tmp_path / "text/a.txt", b"a secretword\n\xff\n")

    def scan_again():
        job = pipeline(tmp_path / "text", store=tmp_path / "store", corpus__bad_rows=0.1)
        job.build(["count"])
        return job, nodes_of(job)["supply"].corpus.segments

    _, [first] = scan_again()
    save(tmp_path / "text/a.txt", as_text(files["a"]))
    job, segments = scan_again()
    assert first.file in {stored.file for stored in segments}
    assert sum(stored.rows for stored in segments) == 8 * 30
    assert counts_of(job) == count_plainly([row for rows in files.values() for row in rows])
    assert not any(row["bad_rows"] for row in rows_of(job, "inputs"))

    next_week = time.time_ns() + 8 * 24 * 3600 * 10**9
    monkeypatch.setattr(time, "time_ns", lambda: next_week)
    _, segments = scan_again()
    assert sum(stored.rows for stored in segments) == 8 * 30
    assert not any("secretword" in read_segment(LocalFiles(), stored).words.to_pylist() for stored in segments)
