import random
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest
from corpora import (
    as_text,
    count_plainly,
    counts_of,
    ngrams,
    nodes_of,
    record_of,
    rows_of,
    save,
    sentences,
    tabbed,
    words_of,
)
from hypothesis import given
from hypothesis import strategies as st

from nearsyn_spark.corpus.build import scan as scanning
from nearsyn_spark.errors import UsageError
from nearsyn_spark.spark.flow import Flow
from nearsyn_spark.stages.counts.cells import add_up


@pytest.mark.parametrize(("window", "worker_bytes"), [(1, None), (2, 60_000), (5, 200_000)])
def test_text_counts_equal_a_plain_counter(pipeline, tmp_path, window, worker_bytes):
    rows = sentences(window)
    for part in range(3):
        save(tmp_path / "text" / f"{part}.txt", as_text(rows[part::3]))
    job = pipeline(tmp_path / "text", counts__window=window, worker_bytes=worker_bytes)
    assert counts_of(job) == count_plainly(rows, window)
    assert len(record_of(job, "cooccurrence").parts) > (2 if worker_bytes else 0)


def test_the_vocabulary_is_cut_by_count_then_spelling_and_cut_words_keep_their_places(pipeline, tmp_path):
    rows = sentences(1)
    words, pairs = count_plainly(rows)
    kept = sorted(words, key=lambda word: (-words[word], word))[:70]
    job = pipeline(save(tmp_path / "a.txt", as_text(rows)), counts__vocabulary=70, worker_bytes=20_000)
    assert words_of(job) == kept and [row["id"] for row in rows_of(job, "vocabulary")] == list(range(70))
    assert counts_of(job)[1] == {pair: count for pair, count in pairs.items() if set(pair[:2]) <= set(kept)}


def test_min_count_keeps_words_with_exactly_that_count(pipeline, tmp_path):
    assert words_of(pipeline(save(tmp_path / "a.txt", "a a b b b c c c c"), counts__min_count=3)) == ["c", "b"]


def test_no_pair_crosses_a_sentence_end(pipeline, tmp_path):
    job = pipeline(save(tmp_path / "a.txt", "Go home. Stay <unk> here\nNow"))
    assert counts_of(job)[1] == count_plainly([["go", "home", "."]])[1] | {("stay", "here", "2"): 1}


def test_a_large_plain_file_is_read_in_pieces(pipeline, tmp_path, monkeypatch):
    monkeypatch.setattr(scanning, "PIECE_BYTES", 997)
    rows = [*sentences(2), ["long"] * 900]
    job = pipeline(save(tmp_path / "a.txt", as_text(rows).replace("\n", "\r\n")))
    assert counts_of(job) == count_plainly(rows) and len(nodes_of(job)["supply"].corpus.pieces) > 10


def test_many_small_files_share_tasks_and_store_files(pipeline, tmp_path):
    rows = sentences(3)
    for number, row in enumerate(rows):
        save(tmp_path / "many" / f"_{number}.txt", as_text([row]))
    job = pipeline(tmp_path / "many", corpus__format="text")
    assert (
        counts_of(job) == count_plainly(rows)
        and len(nodes_of(job)["supply"].corpus.segments) <= job.store.cluster.cores
    )


def test_one_gzip_file_still_gives_work_to_every_core(pipeline, tmp_path, monkeypatch):
    """A file that cannot be split is one task's to read, but its segments are dealt out in every later pass."""
    read_here = lambda flow: list(flow.step([pa.record_batch({"id": range(flow.tasks)})]))  # noqa: E731
    monkeypatch.setattr("nearsyn_spark.corpus.segmenter.SEGMENT_TOKENS", 100_000)
    job = pipeline(save(tmp_path / "a.txt.gz", as_text(sentences(0, 1, 12)) * 100_000), worker_bytes=2_000_000)
    job.store.cluster.cores = 3
    with monkeypatch.context() as patch:  # The workers would not see the smaller segments.
        patch.setattr(Flow, "collect", read_here)
        segments = nodes_of(job)["supply"].select().read()
    tokens_by_task = segments.pipe(lambda items: [sum(len(segment.tokens) for segment, _ in items)]).collect()
    assert len(tokens_by_task) == 3 and min(tokens_by_task) > 0 and sum(tokens_by_task) == 14 * 100_000


@given(st.lists(st.tuples(st.sampled_from([0, 1, 5, 2**40, 2**62]), st.sampled_from([1, 7, 2**33, 2**55]))))
def test_cells_add_up_whatever_their_size(cells):
    expected = Counter()
    for key, count in cells:
        expected[key] += count
    keys, counts = add_up([tuple(np.array(cells, np.int64).reshape(-1, 2).T)])
    assert list(zip(keys.tolist(), counts.tolist(), strict=True)) == sorted(expected.items())


def web1t(folder, rows, orders):
    for order in orders:
        save(folder / f"{order}gms" / ("vocab.gz" if order == 1 else f"{order}gm-0000.gz"), tabbed(ngrams(rows, order)))
    return folder


@pytest.mark.parametrize("orders", [[5], [1, 5], [2, 4], [3]])
def test_any_orders_give_the_texts_counts_if_no_sentence_is_shorter(pipeline, tmp_path, orders):
    rows = sentences(4, shortest=3)
    assert counts_of(pipeline(web1t(tmp_path / "web", rows, orders))) == count_plainly(rows)


@pytest.mark.parametrize("name", ["5gms/5gm-0000", "counts.txt"])
@pytest.mark.parametrize("stray", ["the of\t1\n", "the of\t999999999\n"])
def test_a_stray_bigram_among_5grams_loses_nothing(pipeline, tmp_path, name, stray):
    rows = sentences(5, shortest=3)
    job = pipeline(save(tmp_path / "web" / name, stray + tabbed(ngrams(rows, 5))))
    assert counts_of(job) == count_plainly(rows) and rows_of(job, "inputs")[0]["note"]


def test_two_corpora_of_different_orders_lose_nothing(pipeline, tmp_path):
    first, second = sentences(6), sentences(7, shortest=3)
    expected = count_plainly(first, 1)
    for total, more in zip(expected, count_plainly(second), strict=True):
        total.update(more)
    web1t(tmp_path / "all/a", first, [1, 2]), web1t(tmp_path / "all/b", second, [5])
    assert counts_of(pipeline(tmp_path / "all")) == counts_of(pipeline(*(tmp_path / "all").iterdir())) == expected
    save(tmp_path / "flat/news-2grams.txt", tabbed(ngrams(first, 2)))
    save(tmp_path / "flat/books-5grams.txt", tabbed(ngrams(second, 5)))
    assert counts_of(pipeline(tmp_path / "flat")) == expected


def test_files_named_one_by_one_are_still_one_corpus(pipeline, tmp_path):
    rows = sentences(8)
    files = [
        save(tmp_path / name, tabbed(ngrams(rows, n))) for n, name in enumerate(["unigrams.txt", "bigrams.txt"], 1)
    ]
    assert counts_of(pipeline(*files)) == count_plainly(rows, 1)


def test_a_partial_order_does_not_displace_a_complete_one(pipeline, tmp_path):
    rows = sentences(9)
    folder = web1t(tmp_path / "web", rows, [1, 3])
    save(folder / "2gms/2gm-0003.gz", tabbed(dict(random.Random(0).sample(list(ngrams(rows, 2).items()), 300))))
    job = pipeline(folder)
    assert counts_of(job) == count_plainly(rows) and "2-grams are partial" in rows_of(job, "inputs")[0]["note"]


def test_a_few_downloaded_files_are_read_and_reported(pipeline, tmp_path):
    job = pipeline(save(tmp_path / "2-00017-of-00589.gz", "red fox\t1990,2,1\n"))
    assert counts_of(job)[1] == {("red", "fox", "1"): 2} and "missing" in rows_of(job, "inputs")[0]["note"]


def test_the_default_window_shrinks_but_a_chosen_one_is_refused(pipeline, tmp_path, caplog):
    folder = web1t(tmp_path / "web", sentences(10), [1, 2])
    assert nodes_of(pipeline(folder))["window"] == 1 and "window is 1, not 2" in caplog.text
    with pytest.raises(UsageError, match="needs 3-grams"):
        pipeline(folder, counts__window=2).build(["count"])


@pytest.mark.parametrize("document", ["line", "file"])
def test_document_contexts(pipeline, tmp_path, monkeypatch, document):
    monkeypatch.setattr(scanning, "PIECE_BYTES", 2000)
    files = [sentences(11, 150), sentences(12, 20)]
    for number, rows in enumerate(files):
        save(tmp_path / "text" / f"{number}.txt", as_text(rows).replace("\n", "\n \n"))
    job = pipeline(tmp_path / "text", association__context="document", corpus__document=document)
    documents = (
        files[0] + files[1] if document == "line" else [[word for row in rows for word in row] for rows in files]
    )
    words = words_of(job)
    found = {(words[row["word_id"]], row["context_id"]): row["count"] for row in rows_of(job, "contexts")}
    assert found == Counter((word, number) for number, document in enumerate(documents) for word in document)


def test_listed_phrases_count_as_single_words(pipeline, tmp_path):
    text = "we like Ice Cream cones\nnew york city ice\nnew york ice cream ice\ncream"
    joined = [
        ["we", "like", "ice cream", "cones"],
        ["new york city", "ice"],
        ["new york", "ice cream", "ice"],
        ["cream"],
    ]
    phrases = save(tmp_path / "phrases.txt", "\ufeffIce  Cream\r\n\r\nnew york\nnew york city\nyork ice\nnever seen\n")
    assert counts_of(pipeline(save(tmp_path / "a.txt", text), phrases__file=phrases)) == count_plainly(joined)


def test_a_phrase_in_ngrams_gets_its_own_count_and_pairs(pipeline, tmp_path):
    rows = sentences(13, words=["ice", "cream", "we", "like", "it"])
    joined = [" ".join(row).replace("ice cream", "ice_cream").split() for row in rows]
    words, pairs = count_plainly([[word.replace("_", " ") for word in row] for row in joined], 1)
    phrases = save(tmp_path / "phrases.txt", "ice cream")
    found_words, found_pairs = counts_of(pipeline(web1t(tmp_path / "web", rows, range(1, 6)), phrases__file=phrases))
    assert found_words["ice cream"] == words["ice cream"] and ("ice", "cream", "1") not in found_pairs
    for pair in [("like", "ice cream", "1"), ("ice cream", "we", "1"), ("ice cream", "ice cream", "1")]:
        assert found_pairs[pair] == pairs[pair]


def test_phrases_are_found_by_association(pipeline, tmp_path):
    rows = [[*row, "credit", "card", *row] if number % 9 == 0 else row for number, row in enumerate(sentences(14))]
    job = pipeline(save(tmp_path / "a.txt", as_text(rows)), phrases__find=True)
    assert nodes_of(job)["phrase_list"] == ["credit card"] and counts_of(job)[0]["credit card"] == 34
