"""Tagged corpora and frequency lists. No tag, rank or id may pass for a word or a count."""

import pytest
from corpora import count_plainly, counts_of, save
from in_process import find_inputs, read_counts, read_segments, read_sentences, save_tar

from nearsyn_spark.corpus import streams
from nearsyn_spark.errors import InputError, UsageError

TAGGED = [
    [("The", "DT"), ("old", "JJ"), ("mill", "NN"), ("stood", "VBD"), (".", "SENT")],
    [("A", "DT"), ("heron", "NN"), ("waited", "VBD"), ("by", "IN"), ("the", "DT"), ("mill", "NN"), (".", "SENT")],
]
SENTENCES = ["the old mill stood .", "a heron waited by the mill ."]


def vertical(token, before="", after="", top="", repeats=1):
    """Write each sentence between `before` and `after`, and each token by a template of its index, word and tag."""
    lines = [top]
    for sentence in TAGGED * repeats:
        tokens = (token.format(index=index, word=word, tag=tag) for index, (word, tag) in enumerate(sentence, 1))
        lines += [before, *tokens, after]
    return "".join(lines)


VERTICALS = {
    "cwb.vrt": vertical("{word}\t{tag}\t{word}\n", "<s>\n", "</s>\n", '<text id="t1">\n'),
    "one column.vert": vertical("{word}\n", "<s>\n", "</s>\n"),
    "sketch engine.txt": vertical("<g/>\n{word}\t{tag}\n", '<p>\n<s id="1">\n', "</s>\n</p>\n", '<doc url="a b">\n'),
    "with a declaration.xml": vertical("{word}\t{tag}\n", "<s>\n", "</s>\n", '<?xml version="1.0"?>\n<corpus>\n'),
    "treetagger.txt": vertical("{word}\t{tag}\t<unknown>\n"),
    "blank lines.tsv": vertical("{word}\t{tag}\n", after="\n"),
    "numbered.txt": vertical("{index}\t{word}\t{tag}\t0\n", "# sent_id = 1\n", "\n"),
    "conll2003.txt": vertical("{word} {tag} B-NP O\n", after="\n", top="-DOCSTART- -X- -X- O\n\n"),
    "bare.txt": vertical("{word}\n"),
    "plus.conllup": vertical("{index}\t{tag}\t{word}\n", "# text = x\n", "\n", "# global.columns = ID UPOS FORM\n"),
}


@pytest.mark.parametrize("name", VERTICALS)
def test_a_token_a_line(tmp_path, name):
    assert read_sentences(save(tmp_path / name, VERTICALS[name]), reader="vertical") == SENTENCES


def test_a_sentence_may_span_blocks_and_hold_anything(tmp_path, monkeypatch):
    monkeypatch.setattr(streams, "BLOCK_BYTES", 101)
    odd = "<s>\nR&amp;D\tNN\n<\tSYM\t<unknown>\n#\tSYM\n<name>\nNew York\tNP\n</name>\n.\tSENT\n&lt;\tSYM\n</s>\n"
    content = vertical("{word}\t{tag}\n", "<s>\n", "</s>\n", repeats=30) + odd
    assert read_sentences(save(tmp_path / "a.vrt", content)) == [*SENTENCES * 30, "r&d < # new york . <"]


def test_a_vertical_corpus_is_counted_and_has_no_dependencies(pipeline, tmp_path):
    path = save(tmp_path / "mill.vrt", VERTICALS["cwb.vrt"])
    assert counts_of(pipeline(path)) == count_plainly([sentence.split() for sentence in SENTENCES])
    with pytest.raises(UsageError, match="has no heads"):
        pipeline(path, association__context="dependency").build(["count"])


def test_conllu_plus_names_its_columns(tmp_path):
    rows = [
        "# global.columns = ID UPOS FORM DEPREL HEAD PARSEME:MWE",
        "1\tADJ\told\tamod\t2\t*",
        "2\tNOUN\tmill\troot\t0\t*",
    ]
    [segment] = read_segments(save(tmp_path / "a.cupt", "\n".join(rows)), reader="conllu")
    assert segment.words.take(segment.tokens).to_pylist() == ["<s>", "old", "mill", "</s>"]
    assert (segment.heads.tolist(), segment.words[segment.labels[1]].as_py()) == ([0, 1, 0, 0], "amod")


@pytest.mark.parametrize("token", ["{word}/{tag} ", "{word}_{tag} "])
def test_tags_joined_to_their_words_are_dropped(tmp_path, token):
    assert read_sentences(save(tmp_path / "a.txt", vertical(token, after="\n"))) == SENTENCES


LEIPZIG = {
    "sentences": "1\tThe old mill stood.\n2\tA heron waited by the mill.\n",
    "words": "1\t!\t0\n101\tthe\t2\n102\tmill\t2\n103\told mill\t1\n104\theron\t1\n",
    "co_n": "101\t102\t2\t7.31\n",
    "co_s": "101\t102\t2\t4.11\n",
    "inv_w": "101\t1\t0\n102\t1\t2\n",
    "inv_so": "1\t1\n2\t2\n",
    "sources": "1\thttp://news.example/1.html\t2020-03-01\n",
}


def test_a_leipzig_corpus_counts_its_sentences_or_else_its_words(tmp_path):
    files = {f"eng_demo_2020_10K/eng_demo_2020_10K-{part}.txt": content for part, content in LEIPZIG.items()}
    assert read_sentences(save_tar(tmp_path / "eng.tar.gz", files)) == SENTENCES
    for name, content in files.items():
        if "sentences" not in name:
            save(tmp_path / name, content)
    assert read_counts(tmp_path / "eng_demo_2020_10K") == {"the": 2, "mill": 2, "heron": 1}


@pytest.mark.parametrize(
    "line",
    [
        '"{number}"\t"{text}"\n',
        "{number};{text}\n",
        "{number}\t{text}\n",
        "{number:6}\t{text}\n",
        "{number}7\teng\t{text}\n",
        "s-{number}\t{text}\t2020-03-01\n",
    ],
)
def test_the_ids_of_sentences_are_dropped(tmp_path, line):
    texts = ["The old mill stood.", "A heron waited by the mill."] * 2
    content = "".join(line.format(number=number, text=text) for number, text in enumerate(texts, 1))
    assert read_sentences(save(tmp_path / "a.txt", content)) == SENTENCES * 2


BIGRAMS = {"strong tea": 700, "old mill": 200, "the river": 70, "grey heron": 30}
WORDS = {"tea": 700, "mill": 200, "river": 70, "heron": 30}
LISTS = [
    ("a.txt", BIGRAMS, "", "{count:7} {ngram}"),
    ("a.txt", BIGRAMS, "", "{count:4} {ngram}"),
    ("a.txt", BIGRAMS, "", "{count} {ngram}"),
    ("a.txt", BIGRAMS, "", "{count}\t{ngram}"),
    ("a.txt", BIGRAMS, "Bigrams of 2020\t\n\n", '"{count}.0"\t"{ngram}"'),
    ("a.txt", BIGRAMS, "", "{rank}\t{ngram}\t{count}"),
    ("a.txt", BIGRAMS, "", "{rank}\t{count}\t{ngram}"),
    ("a.csv", BIGRAMS, "", "{rank},{ngram},{count}"),
    ("a.csv", BIGRAMS, "Rang;Wortfolge;Anzahl\n", "{rank};{ngram};{count}"),
    ("a.csv", BIGRAMS, "word1,word2,n\n", "{first},{last},{count}"),
    ("a.tsv", BIGRAMS, "freq\tw2\tw1\tpos1\n", "{count}\t{last}\t{first}\tjj"),
    (
        "a.txt",
        BIGRAMS,
        "#Total No. of N-Gram Types: 4\n#Total No. of N-Gram Tokens: 1000\n",
        "{rank}\t{count}\t1\t{ngram}",
    ),
    ("a.txt", WORDS, "#Word Types: 4\n#Word Tokens: 1000\n#Search Hits: 0\n", "{rank}\t{count}\t{ngram}\t"),
    ("a.txt", WORDS, "Type\tPOS\tHeadword\tRank\tFreq\tRange\tNormFreq\n", "{ngram}\t\t\t{rank}\t{count}\t1\t0.5"),
    ("a.txt", WORDS, "N\tWord\tFreq.\t%\tTexts\n", "{rank}\t{ngram}\t{count}\t0.5\t1"),
    ("a.csv", WORDS, '"corpus","preloaded/bnc"\n"subcorpus","-"\n"Item","Frequency"\n', '"{ngram}",{count}'),
    ("a.csv", WORDS, "rank,lemma,PoS,word,freq\n", "{rank},x,n,{ngram},{count}"),
    ("a.txt", WORDS, "", "{rank} {count} {ngram} n"),
    ("a.txt", WORDS, "", "{count} {ngram} nn1 {rank}1"),
    ("a.txt", WORDS, "", "{ngram}\tNN\t{count}"),
    ("a.txt", WORDS, "", "{ngram}\t{count}\t0.25"),
    ("a.txt", WORDS, "", "{ngram}\t{count}\t{rank}"),
    ("a.txt", WORDS, "", "{rank} {ngram} {count}"),
]


@pytest.mark.parametrize(("name", "counts", "header", "row"), LISTS)
def test_frequency_lists(tmp_path, name, counts, header, row):
    lines = [
        row.format(rank=rank, count=count, ngram=ngram, first=ngram.split()[0], last=ngram.split()[-1]) + "\n"
        for rank, (ngram, count) in enumerate(counts.items(), 1)
    ]
    assert read_counts(save(tmp_path / name, header + "".join(lines))) == counts


def test_unsorted_output_of_uniq_may_begin_with_numbers_and_mix_lengths(tmp_path):
    counts = {"1990": 3, "in 1990": 12, "the old mill": 1, "wheel": 12_345_678}
    assert (
        read_counts(save(tmp_path / "a", "".join(f"{count:7} {ngram}\n" for ngram, count in counts.items()))) == counts
    )


@pytest.mark.parametrize(
    ("name", "row"), [("a", "w{0} {0}"), ("a", "w{0}\t{0}"), ("a", "{0}\tw{0}"), ("a.csv", "{0},w{0}")]
)
def test_a_numbered_vocabulary_has_no_counts(tmp_path, name, row):
    with pytest.raises(InputError, match=r"rise by one|may be an id|no column"):
        find_inputs(save(tmp_path / name, "\n".join(map(row.format, range(1, 40)))))


@pytest.mark.parametrize(
    "content",
    [
        "1 In the beginning was the mill.\n2 And the mill was old.\n3 Rain fell.\n",
        "1066 The Normans land.\n1215 A charter is sealed at last.\n1348 Plague.\n",
        "apple\npear\nplum\n" * 9,
        "Use and/or in forms.\nSee a/b testing and I/O.\n",
        "\tThe old mill stood.\n\tA heron waited by it.\n\tRain fell.\n",
        "NOTE\tThe mill is shut.\nTIP\tCome back on Monday.\n",
    ],
)
def test_prose_stays_prose(tmp_path, content):
    assert [item.verdict.reader for item in find_inputs(save(tmp_path / "a.txt", content))] == ["text"]


def test_a_first_row_with_a_spoilt_count_is_not_taken_for_a_header(tmp_path):
    rows = "NaN\tstrong tea\n200\told mill\n70\tthe river\n30\tgrey heron\n"
    with pytest.raises(InputError, match="row 1: the count is missing"):
        read_counts(save(tmp_path / "a.txt", rows))


def test_a_document_with_a_numbered_list_loses_only_the_numbers(tmp_path):
    steps = "Before you start\n1\tOpen the old sluice.\n2\tWait for the wheel.\n"
    steps += "3\tFill all the sacks.\nThat is all.\n"
    assert read_sentences(save(tmp_path / "a.txt", steps))[::4] == ["before you start", "that is all ."]


def test_relevance_judgments_beside_their_documents_are_not_counts(tmp_path):
    save(tmp_path / "corpus.jsonl", '{"_id": "1", "text": "The old mill stood."}\n' * 2)
    rows = "".join(f"{number // 4}\t{number * 37 % 101}\t1\n" for number in range(40))
    save(tmp_path / "qrels/test.tsv", f"query-id\tcorpus-id\tscore\n{rows}")
    assert read_sentences(tmp_path) == SENTENCES[:1] * 2


@pytest.mark.parametrize("lines", [["please cc the board"], ["our vp resigned", "the vp left"]])
def test_a_short_note_with_a_word_like_a_tag_is_prose(tmp_path, lines):
    assert read_sentences(save(tmp_path / "note.txt", "\n".join(lines) + "\n")) == lines


def test_a_fence_around_numbered_sentences_is_not_text(tmp_path):
    lines = ["the old mill stood .", "a heron waited by the mill .", "it was cold ."] * 8
    numbered = "".join(f"{number}\t{line}\n" for number, line in enumerate(lines, 1))
    assert read_sentences(save(tmp_path / "a.txt", f"```\n{numbered}```\n")) == lines
