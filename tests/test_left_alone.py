"""Nights that go wrong, seen only through the commands and files that the manual shows."""

import base64
import json
import os
import random
import re
import shutil
import subprocess
import sys
import time
import zlib
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from corpora import as_text, save

import nearsyn_spark

pytestmark = pytest.mark.slow
COMMAND = sys.executable, "-m", "nearsyn_spark"


@pytest.fixture
def counting(spark, nearsyn, tmp_path):
    """Runs a command on a store that only counts text/."""

    def run(command, *arguments):
        job = [tmp_path / "text", "--set", "refresh.stages=count"] if command == "refresh" else []
        return nearsyn(command, *job, *arguments, "--store", tmp_path / "store")

    return run


@pytest.fixture
def trained(spark, nearsyn, built, tmp_path):
    """Runs a command on a copy of the shared store."""
    shutil.copytree(built / "store", tmp_path / "store")

    def run(command, *arguments):
        job = [built / "text", "--synsets", built / "sets.txt"] if command == "refresh" else []
        return nearsyn(command, *job, *arguments, "--store", tmp_path / "store")

    return run


def write_words(path, count):
    return save(path, "a b c d e\n" * (count // 5))


def words_counted(folder):
    return sum(nearsyn_spark.open(folder / "store").table("vocabulary")["count"].to_pylist())


def first_part(folder, table):
    return min(Path(nearsyn_spark.open(folder / "store").folders[table]).glob("*.parquet"))


def test_a_folder_of_the_users_is_not_made_a_store(counting, tmp_path):
    write_words(tmp_path / "text/a.txt", 1000)
    draft = save(tmp_path / "store/.scratch/thesis.txt", "my draft")
    save(tmp_path / "store/notes.txt", "my notes")
    assert (counting("refresh")[0], draft.exists()) == (2, True)


def test_a_touched_marker_does_not_undo_a_rollback(counting, tmp_path):
    for count in (1000, 1100):
        write_words(tmp_path / "text/a.txt", count)
        counting("refresh")
    counting("rollback")
    save(tmp_path / "text/_SUCCESS", "")
    counting("refresh")
    assert words_counted(tmp_path) == 1000


def test_an_emptied_part_is_made_again(trained, tmp_path):
    part = first_part(tmp_path, "thesaurus")
    before = pq.read_table(part.parent)
    part.write_bytes(b"")
    assert trained("refresh")[0] == 0
    assert pq.read_table(first_part(tmp_path, "thesaurus").parent) == before


def test_an_emptied_manifest_does_not_bring_back_a_withdrawn_release(counting, tmp_path):
    for count in (1000, 1100):
        write_words(tmp_path / "text/a.txt", count)
        counting("refresh")
    counting("rollback")
    max((tmp_path / "store/releases").glob("*.json")).write_bytes(b"")
    assert counting("tables")[0] != 0


def test_an_emptied_curation_record_does_not_lift_the_block_list(trained, tmp_path):
    block = save(tmp_path / "block.txt", "strong\n")
    export = "--export", f"solr={tmp_path / 'out.txt'}"
    assert trained("refresh", *export, "--set", f"export.block={block}")[0] == 0
    max((tmp_path / "store/curation").glob("*.json")).write_bytes(b"")
    assert trained("refresh", *export)[0] != 0


@pytest.mark.parametrize("copy", ["_temporary/0/a.txt", "2026/a.txt._COPYING_", "latest"])
def test_text_is_counted_once(counting, tmp_path, copy):
    write_words(tmp_path / "text/2026/a.txt", 1000)
    if copy == "latest":
        (tmp_path / "text/latest").symlink_to("2026")
    else:
        write_words(tmp_path / "text" / copy, 1000)
    assert (counting("refresh")[0], words_counted(tmp_path)) == (0, 1000)


@pytest.mark.parametrize("target", [".", "nowhere"])
def test_a_link_that_loops_or_dangles_stops_no_job(counting, tmp_path, target):
    write_words(tmp_path / "text/a.txt", 1000)
    (tmp_path / "text/link").symlink_to(target)
    assert counting("refresh")[0] == 0
    assert words_counted(tmp_path) == 1000


def test_a_pipe_in_the_corpus_does_not_hang_a_job(tmp_path):
    write_words(tmp_path / "text/a.txt", 1000)
    os.mkfifo(tmp_path / "text/pipe.txt")
    subprocess.run([*COMMAND, "inspect", tmp_path / "text"], check=True, capture_output=True, timeout=60)


def test_the_gate_notices_a_fifth_lost_every_night(counting, tmp_path):
    codes = []
    for count in (1000, 810, 655, 530):
        write_words(tmp_path / "text/a.txt", count)
        codes.append(counting("refresh")[0])
    assert 4 in codes


def test_the_gate_notices_a_file_of_zeros(counting, tmp_path):
    write_words(tmp_path / "text/a.txt", 1000)
    counting("refresh")
    save(tmp_path / "text/b.txt", bytes(5000))
    write_words(tmp_path / "text/a.txt", 1100)
    assert counting("refresh")[0] == 4


@pytest.mark.parametrize("loss", [("--set", "refresh.stages=count"), ("--synsets", "")], ids=["tables", "sets"])
def test_the_gate_notices_a_loss(trained, loss):
    assert trained("refresh", *loss)[0] in (2, 4)


def test_a_block_line_with_another_separator_blocks(trained, tmp_path):
    allow = save(tmp_path / "allow.txt", "tea, chai\nsofa, couch\n")
    block = save(tmp_path / "block.txt", "a, b\ntea; chai\nc, d\n")
    trained("export", "solr", "--output", tmp_path / "out.txt", "--allow", allow, "--block", block)
    exported = (tmp_path / "out.txt").read_text()
    assert "sofa" in exported and "chai" not in exported


def test_a_fraction_is_not_exported(trained, tmp_path):
    allow = save(tmp_path / "allow.txt", "½, half\nsofa, couch\n")
    trained("export", "solr", "--output", tmp_path / "out.txt", "--allow", allow)
    exported = (tmp_path / "out.txt").read_text()
    assert "sofa" in exported and "½" not in exported


def test_an_edited_review_file_is_kept(trained, tmp_path):
    trained("export", "solr", "--output", tmp_path / "out.txt")
    review = tmp_path / "out.review.csv"
    edited = review.read_bytes().splitlines(keepends=True)[0] + b"sofa,couch,0.3\n"
    review.write_bytes(edited)
    trained("export", "solr", "--output", tmp_path / "out.txt")
    assert review.read_bytes() == edited


def test_a_card_number_reaches_neither_mythes_nor_the_report(spark, nearsyn, tmp_path):
    card = "378282246310005"
    rows = [["we", "saw", "a", "strong", word, "today", "."] for word in (card, "219-09-9871", "1984", "engine")]
    rows += [["they", "sold", "the", "old", word, "there", "."] for word in ("mill", "house")]
    text = save(tmp_path / "a.txt", as_text(rows * 100))
    nearsyn_spark.refresh(spark, text, tmp_path / "store", settings={"refresh.stages": "similar"})
    nearsyn("export", "mythes", "--store", tmp_path / "store", "--output", tmp_path / "th.dat")
    nearsyn("report", "--store", tmp_path / "store", "--output", tmp_path / "report.html")
    packed = re.search(r'id="data"[^>]*>([^<]*)', (tmp_path / "report.html").read_text())[1]
    assert card.encode() not in zlib.decompress(base64.b64decode(packed)) + (tmp_path / "th.dat").read_bytes()


def test_a_bad_row_reaches_neither_the_log_nor_the_outcome(counting, tmp_path):
    good_rows = (json.dumps({"text": "a b c d e"}) + "\n") * 200
    save(tmp_path / "text/a.jsonl", good_rows + '{"password": "hunter2", "text": \n')
    code, _, errors = counting("refresh", "--set", "corpus.bad_rows=0")
    outcomes = "".join(path.read_text() for path in (tmp_path / "store/runs").glob("*.json"))
    assert code == 3 and "hunter2" not in errors + outcomes


def test_pull_leaves_the_corpus_s_sentences(trained, tmp_path):
    assert trained("pull", "--output", tmp_path / "copy")[0] == 0
    assert not list((tmp_path / "copy").glob("tables/examples/*/*.parquet"))


def test_a_night_that_fails_early_has_an_outcome(counting, tmp_path):
    write_words(tmp_path / "text/a.txt", 1000)
    counting("refresh")
    assert counting("refresh", "--set", "counts.window=many")[0] == counting("outcome")[0] == 2


def test_sigterm_prints_no_traceback(built, tmp_path):
    arguments = [*COMMAND, "refresh", built / "text", "--store", tmp_path / "store"]
    job = subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True)
    while "shards: started" not in (line := job.stderr.readline()):
        assert line
    time.sleep(1)
    job.terminate()
    assert "Traceback" not in job.communicate()[1]


def test_one_gap_of_unknown_words_does_not_fail_a_batch(release):
    gaps = [("john made a ___ yesterday", "error,mistake"), ("a ___ day", "zzz,qqq")]
    assert release.choose_many(gaps) == ["mistake", None]


def test_a_changed_part_is_never_read_as_other_numbers(counting, tmp_path):
    chance = random.Random(0)
    save(tmp_path / "text/a.txt", as_text([chance.choices("abcdefghijklmnopqrst", k=9) for _ in range(500)]))
    counting("refresh")
    part = first_part(tmp_path, "cooccurrence")
    right, content = pq.read_table(part), part.read_bytes()
    times = part.stat()
    for place in chance.sample(range(len(content) // 2), 60):
        part.write_bytes(content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :])
        os.utime(part, ns=(times.st_atime_ns, times.st_mtime_ns))
        try:
            found = nearsyn_spark.open(tmp_path / "store").table("cooccurrence")
        except (nearsyn_spark.NearsynError, pa.ArrowException, OSError):
            continue
        assert found["count"].to_pylist() == right["count"].to_pylist()
