"""A paragraph that documents repeat counts once, in a rebuild and in an increment."""

import json
import logging
import random

import numpy as np
import pytest
from corpora import count_plainly, counts_of, rows_of, save, sentences
from documents import PARAGRAPHS, as_docx, as_html, as_wrapped_text, read_file

from nearsyn_spark.corpus import segmenter, streams
from nearsyn_spark.corpus.boilerplate import find_repeats, list_paragraphs
from nearsyn_spark.corpus.build import scan

FOOTER = "all rights kept by the mill"


def repeats_in(path):
    """For each paragraph of the file, whether it repeats an earlier one of its segment."""
    [segment] = read_file(path).segments
    return find_repeats(list_paragraphs(segment, {segment.pieces[0]: 0})).tolist()


def test_a_paragraph_is_a_line_or_a_block_and_never_a_sentence(tmp_path):
    paragraphs = ["It rained. We left.", "We left.", "it  rained.  we left.", "We left. It rained.", "We left."]
    expected = [False, False, True, False, True]
    records = [json.dumps({"text": "\n\n".join(some)}) for some in (paragraphs[:3], paragraphs[3:])]
    assert repeats_in(save(tmp_path / "a.txt", "\n".join(paragraphs))) == expected
    assert repeats_in(save(tmp_path / "a.html", as_html(paragraphs))) == expected
    assert repeats_in(save(tmp_path / "a.jsonl", "\n".join(records))) == expected


def test_paragraphs_are_numbered_alike_however_they_fall_into_segments(tmp_path, monkeypatch):
    path = save(tmp_path / "a.txt", "It rained. We left.\n\nSo.\n" * 50)
    monkeypatch.setattr(segmenter, "SEGMENT_TOKENS", 40)
    monkeypatch.setattr(streams, "BLOCK_BYTES", 64)
    segments = read_file(path).segments
    assert len(segments) > 5
    numbers = np.concatenate([segment.paragraphs for segment in segments]).tolist()
    assert numbers == [number + step for number in range(1, 100, 2) for step in (0, 0, 1)]


@pytest.mark.slow
def test_the_same_paragraphs_in_other_formats_count_once(pipeline, tmp_path):
    save(tmp_path / "docs" / "a.txt", as_wrapped_text(PARAGRAPHS[:2]))
    save(tmp_path / "docs" / "b.html", as_html(PARAGRAPHS[::-1]))
    save(tmp_path / "docs" / "c.docx", as_docx(PARAGRAPHS))  # Nothing of it is left.
    job = pipeline(tmp_path / "docs", counts__deduplicate=True)
    assert counts_of(job) == counts_of(pipeline(save(tmp_path / "plain.txt", "\n".join(PARAGRAPHS))))
    assert {row["group_id"] for row in rows_of(job, "document_occurrences")} == {0, 1, 2}


@pytest.mark.slow
def test_increments_count_each_paragraph_once_as_files_come_and_go(pipeline, tmp_path, monkeypatch, caplog):
    caplog.set_level(logging.INFO, "nearsyn")
    monkeypatch.setattr(scan, "PIECE_BYTES", 4000)
    chance = random.Random(0)
    shared = [" ".join(row) for row in sentences(99, 20, shortest=4)]
    corpus = {}

    def write(name, count):
        lines = [" ".join(row) for row in sentences(name, count)] + chance.sample(shared, 5) + [FOOTER] * 2
        chance.shuffle(lines)
        corpus[name] = lines
        save(tmp_path / "docs" / name, "\n".join(lines))

    def check():
        caplog.clear()
        job = pipeline(tmp_path / "docs", store=tmp_path / "store", worker_bytes=20_000, counts__deduplicate=True)
        distinct = {line for lines in corpus.values() for line in lines}
        assert counts_of(job) == count_plainly([line.split() for line in distinct])
        return "updating an earlier table" in caplog.text

    for name, count in [("b.txt", 20), ("c.txt", 20), ("d.txt", 1500)]:
        write(name, count)
    assert not check()
    write("a.txt", 20)  # It takes the counted copies from the others.
    assert check()
    for name in ["a.txt", "b.txt"]:
        (tmp_path / "docs" / name).unlink()
        del corpus[name]
    assert check()
