"""Which files are corpus: each text once, nothing of ours, and a reason for everything else."""

import json
import logging
import os
import socket
import threading

import pytest
from corpora import as_text, count_plainly, counts_of, ngrams, rows_of, save, sentences, tabbed
from in_process import find_inputs, names_read, read_sentences, reasons_of, save_tar

from nearsyn_spark.corpus.inputs import log_left, sum_up_left
from nearsyn_spark.errors import InputError, UsageError
from nearsyn_spark.store.files import LocalFiles

PROSE = "A heron waited in the reeds.\nThe miller sold flour at the market.\n" * 20


def save_all(folder, *names, text=PROSE):
    for number, name in enumerate(names):
        save(folder / name, f"Page {number} begins.\n{text}")


@pytest.mark.parametrize("link", ["latest", "0-current"])
@pytest.mark.parametrize("pattern", ["", "*", "**/*.txt"])
def test_a_link_beside_its_target_is_not_read_again(tmp_path, link, pattern):
    save_all(tmp_path, "2026/a.txt", "2026/b.txt")
    (tmp_path / link).symlink_to("2026")
    (tmp_path / "1.txt").symlink_to("2026/a.txt")
    assert names_read(tmp_path, tmp_path / pattern) == ["2026/a.txt", "2026/b.txt"]


def test_links_to_what_lies_elsewhere_are_followed_once(tmp_path):
    save_all(tmp_path, "elsewhere/a.txt", "corpus/.objects/b")
    for name, target in [("one", "../elsewhere"), ("two", "../elsewhere"), ("b.txt", ".objects/b")]:
        (tmp_path / "corpus" / name).symlink_to(target)
    assert names_read(tmp_path / "corpus") == ["b.txt", "one/a.txt"]


def test_pipes_loops_and_broken_links_are_left(tmp_path, monkeypatch):
    corpus = tmp_path / "corpus"
    save_all(tmp_path, "corpus/sub/a.txt", "outside.txt")
    os.mkfifo(corpus / "pipe.txt")
    monkeypatch.chdir(corpus)
    with socket.socket(socket.AF_UNIX) as server:
        server.bind("socket")
    for name, target in [("sub/back", ".."), ("sub/here", "."), ("up", ".."), ("gone.txt", "none"), ("self", "self")]:
        (corpus / name).symlink_to(target)
    reasons = reasons_of(corpus)
    assert [name for name, reason in reasons.items() if not reason] == ["sub/a.txt"]
    assert (reasons["pipe.txt"], reasons["gone.txt"]) == ("a named pipe", "a broken link")
    assert len(reasons) == 8
    with pytest.raises(InputError, match="is a named pipe"):
        find_inputs(corpus / "pipe.txt")


@pytest.mark.parametrize("expanded", [False, True])
def test_what_jobs_leave_beside_their_output_is_not_corpus(tmp_path, expanded):
    read = ["_index.md", "_year=2020/part-0", "blog/_posts/first.md", "part-00000"]
    left = ["_SUCCESS", "_temporary/0/attempt_1/part-00000", "_delta_log/0.json", "_spark_metadata/0"]
    left += ["new.txt._COPYING_", "site/_sources/index.txt", "part-00000~", "next.txt.crdownload"]
    save_all(tmp_path, *read, *left)
    paths = sorted(tmp_path.iterdir()) if expanded else [tmp_path]
    paths = [path for path in paths if not path.name.endswith("~")]
    assert names_read(tmp_path, *paths) == read
    [unread] = [kind for kind in sum_up_left(find_inputs(*paths)) if kind.may_hold_text]
    assert unread.example.endswith("_sources/index.txt")
    assert names_read(tmp_path, tmp_path / "site/_sources") == ["site/_sources/index.txt"]


def test_a_packed_copy_is_left_but_a_namesake_is_not(tmp_path):
    for name in ("a.txt", "a.txt.gz", "b.txt", "pack/c.txt"):
        save(tmp_path / name, f"{name[0]} {PROSE}")
    save(tmp_path / "b.txt.gz", "Another text.")
    save_tar(tmp_path / "pack.tar.gz", {"pack/c.txt": f"p {PROSE}", "pack/d.txt": "More text."})
    assert names_read(tmp_path) == ["a.txt", "b.txt", "b.txt.gz", "pack.tar.gz/pack/d.txt", "pack/c.txt"]


def save_store(folder):
    save(folder / "store.json", json.dumps({"format": 1}))
    save_all(folder, "lock/000001.json", "runs/1.json", "tables/vocabulary/0123/part-0", "releases/000001.json")


@pytest.mark.parametrize("pattern", ["", "*", "**/*"])
@pytest.mark.parametrize("store", ["", "nightly"])
def test_no_store_is_corpus(tmp_path, store, pattern):
    save_store(tmp_path / store)
    save_store(tmp_path / "last year")
    save_all(tmp_path, "a.txt", "shop/store.json.txt", "shop/tables/oak.txt", "shop/releases/notes.txt")
    reasons = reasons_of(tmp_path, tmp_path / pattern, store=tmp_path / store)
    assert reasons.pop("last year") == "a store of ours"
    assert reasons == dict.fromkeys(
        ["a.txt", "shop/releases/notes.txt", "shop/store.json.txt", "shop/tables/oak.txt"], ""
    )


def test_exports_are_not_corpus_and_their_changes_are_not_changes_of_it(tmp_path):
    save_all(tmp_path, "a.txt", "th.dat", "th.idx", "vectors.txt", "earlier.txt", "earlier.review.csv")
    inputs = find_inputs(tmp_path, outputs=[tmp_path / "th.dat", tmp_path / "vectors.txt"])
    assert [item.basename for item in inputs if not item.reason] == ["a.txt"]
    assert {(item.source.size, item.source.modified) for item in inputs if item.reason} == {(0, 0)}


@pytest.mark.slow
def test_a_job_does_not_read_its_store_or_its_export(pipeline, tmp_path):
    corpus = tmp_path / "corpus"
    save(corpus / "a.txt", as_text(sentences(0, 50)))
    save(corpus / "copy.txt", "the => the, secret\n")
    job = pipeline(corpus / "*", store=corpus / "store", export__files=f"solr={corpus}/copy.txt")
    for _ in range(2):
        assert counts_of(job) == count_plainly(sentences(0, 50))


def save_web1t(folder, rows, volume_of):
    save(folder / volume_of(1, 0) / "data/1gms/vocab.gz", tabbed(ngrams(rows, 1)))
    for order in range(2, 6):
        lines = tabbed(ngrams(rows, order)).splitlines(keepends=True)
        for part in range(2):
            name = f"data/{order}gms/{order}gm-000{part}.gz"
            save(folder / volume_of(order, part) / name, "".join(lines[part::2]))


def test_the_volumes_of_web1t_are_one_corpus(pipeline, tmp_path):
    rows = sentences(1, 100)
    save_web1t(tmp_path / "web", rows, lambda order, part: f"dvd{1 if order < 4 else 2 * order + part - 6}")
    save(tmp_path / "web/dvd2/data/1gms/vocab.gz", tabbed(ngrams(rows, 1)))
    save(tmp_path / "web/dvd3/index.html", "<p>About the corpus</p>")
    job = pipeline(tmp_path / "web", counts__window=4)
    assert counts_of(job) == count_plainly(rows, 4)
    assert not any(row["note"] for row in rows_of(job, "inputs") if row["read"])


def test_volumes_are_known_by_their_files_numbers_and_two_editions_stay_apart(tmp_path):
    save_web1t(
        tmp_path / "discs", sentences(1, 30), lambda order, part: "second" if (order, part) > (4, 0) else "first"
    )
    assert len({item.home for item in find_inputs(tmp_path / "discs")}) == 1
    for year in (2006, 2009):
        save_web1t(tmp_path / "editions", sentences(year, 30), lambda *_, year=year: f"web{year}")
    assert len({item.home for item in find_inputs(tmp_path / "editions")}) == 2


@pytest.mark.parametrize("name", ["b.txt", "b.txt.gz", "b.zip", "b.tar", "b.parquet", "b.pdf"])
def test_a_file_that_is_still_zeros_says_so(tmp_path, name):
    save_all(tmp_path, "a.txt")
    (tmp_path / name).write_bytes(bytes(70_000))
    assert reasons_of(tmp_path)[name].startswith("still zeros")


@pytest.mark.parametrize("written", [1, 100])
def test_so_does_one_that_is_only_partly_written(tmp_path, written):
    save_all(tmp_path, "a.txt")
    save(tmp_path / "b.txt", PROSE.encode() * written + bytes(70_000))
    assert reasons_of(tmp_path)["b.txt"].startswith("still zeros")


def test_a_name_need_not_be_utf8(pipeline, tmp_path):
    corpus = tmp_path / "corpus"
    save(corpus / os.fsdecode(b"r\xe9sum\xe9s/caf\xe9.txt"), "old mill")
    job = pipeline(*corpus.iterdir(), refresh__stages="count", gate__enabled=False)
    assert job.refresh().corpus == [rf"{corpus}/r\xe9sum\xe9s"]
    assert counts_of(job) == count_plainly([["old", "mill"]])
    assert [row["file"] for row in rows_of(job, "inputs")] == [rf"{corpus}/r\xe9sum\xe9s/caf\xe9.txt"]


def test_code_and_styles_among_documents_are_left_but_not_czech(tmp_path):
    save_all(tmp_path, "guide.txt", "europarl.cs", "europarl.pl", "site.css", "app.min.js", "tool.py", "Makefile")
    save(tmp_path / "Program.cs", "class Program {\n  static void Main() {\n  }\n}\n")
    save(tmp_path / "deploy", "#!/bin/sh\necho done\n")
    assert names_read(tmp_path) == ["europarl.cs", "europarl.pl", "guide.txt"]
    assert names_read(tmp_path, include=("*.py", "Program.cs")) == ["Program.cs", "tool.py"]
    assert names_read(tmp_path, tmp_path / "tool.py", tmp_path / "deploy") == ["deploy", "tool.py"]


@pytest.mark.parametrize(
    ("patterns", "expected"),
    [
        ({"include": ("*.md",)}, ["a.md", "drafts/b.md", "en/drafts/old/d.MD", "pack.tar/e.md"]),
        ({"include": ("en/**",)}, ["en/c.txt", "en/drafts/old/d.MD"]),
        ({"include": ("en/**/*.txt",)}, ["en/c.txt"]),
        ({"exclude": ("drafts", "*.tar")}, ["a.md", "en/c.txt"]),
        ({"include": ("*.md",), "exclude": ("**/drafts/old",)}, ["a.md", "drafts/b.md", "pack.tar/e.md"]),
        ({"exclude": ("en/", "e.md", "drafts/*.md")}, ["a.md", "pack.tar/f.txt"]),
    ],
)
def test_patterns_choose_among_files_and_members(tmp_path, patterns, expected):
    corpus = tmp_path / "drafts"  # What the user typed is not matched.
    save_all(corpus, "a.md", "drafts/b.md", "en/c.txt", "en/drafts/old/d.MD")
    save_tar(corpus / "pack.tar", {"e.md": PROSE, "f.txt": PROSE})
    assert names_read(corpus, **patterns) == expected


def test_unread_documents_stand_out_from_what_else_is_left(tmp_path, caplog, monkeypatch, nearsyn):
    save_all(tmp_path, "a.txt", "b.doc", "c.doc", "d.rtf", *(f"{number}.png" for number in range(30)))
    monkeypatch.setattr(logging.getLogger("nearsyn"), "propagate", True)
    caplog.set_level(logging.INFO, "nearsyn")
    log_left(find_inputs(tmp_path))
    documents, pictures = dict.fromkeys(caplog.records)
    assert (documents.levelname, pictures.levelname) == ("WARNING", "INFO")
    assert "3 files (2 .doc, 1 .rtf" in documents.message and "30 files (30 .png" in pictures.message
    lines = nearsyn("inspect", tmp_path)[1].splitlines()
    assert lines[-3].startswith("NOT READ 3 files") and lines[-2].startswith("left 30 files")


ODD_PAGES = {
    "contents.txt": "Introduction 1\nThe mill 7\nand what became of it\nThe river 12\n",
    "prices.txt": "".join(f"item{number} x\t{number * 7 % 31}\n" for number in range(40)),
    "sizes.txt": "red fox,12\n" * 4,
    "tagged.txt": "5\tlook\tup\tat\tto\n4\tgo\ton\tRG\tend\n",
    "numbers.txt": "5\tin\t1990\n",
    "package.json": '{\n  "name": "site",\n  "version": "1.0"\n}\n',
    "events.jsonl": '{"title": "a b", "abstract": "b c"}\n',
    "table.csv": "x,y,z\n1,2,3\n",
    "model.txt": "\\data\\\nngram 1=2\n",
}


@pytest.mark.parametrize("folder", ["", "appendix/"])
@pytest.mark.parametrize("name", ODD_PAGES)
def test_one_odd_page_neither_stops_documents_nor_passes_for_counts(tmp_path, name, folder):
    save_all(tmp_path, "a.txt", "b.txt", "c.txt", "d.txt", "e.txt")
    save(tmp_path / folder / name, ODD_PAGES[name])
    inputs = find_inputs(tmp_path)
    assert {item.content for item in inputs if not item.reason} == {"text"}
    assert [item.basename for item in inputs if item.reason] in ([], [name])
    assert all(item.may_hold_text for item in inputs if item.reason)


def test_a_part_of_a_set_of_records_is_not_an_odd_page_but_its_description_is(tmp_path):
    save(tmp_path / "1.jsonl", '{"text": "The old mill."}\n' * 200)
    save(tmp_path / "dataset_info.json", '{\n "rows": 200,\n "name": "mills"\n}')
    assert set(read_sentences(tmp_path)) == {"the old mill ."}
    save(tmp_path / "2.jsonl", '{"title": "a b", "abstract": "b c"}\n')
    with pytest.raises(InputError, match=r"2\.jsonl has no one field"):
        find_inputs(tmp_path)


def test_folders_are_listed_side_by_side(tmp_path):
    save_all(tmp_path, *(f"{number}/a.txt" for number in range(4)))
    meeting = threading.Barrier(4, timeout=20)

    class Waiting(LocalFiles):
        def list(self, folder):
            if folder != str(tmp_path):
                meeting.wait()
            return super().list(folder)

    assert len(find_inputs(tmp_path, files=Waiting())) == 4


def test_a_wrong_format_is_refused_before_anything_is_touched(nearsyn, tmp_path):
    with pytest.raises(UsageError, match="did you mean 'conllu'"):
        find_inputs(tmp_path, format="conll")
    code, _, errors = nearsyn("count", tmp_path, "--store", tmp_path / "store", "--set", "corpus.format=conll")
    assert (code, list(tmp_path.iterdir())) == (2, []) and "corpus.format cannot be" in errors
