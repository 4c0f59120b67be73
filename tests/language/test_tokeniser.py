import unicodedata

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nearsyn_spark.corpus.blocks import Block
from nearsyn_spark.corpus.formats.text import text_block
from nearsyn_spark.corpus.interner import Interner
from nearsyn_spark.corpus.segmenter import SegmentBuilder
from nearsyn_spark.language.tokeniser import END, START, Tokeniser


def split(text, **options):
    return " ".join("|" if token.word == END else token.word for token in Tokeniser(**options).tokens(text))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It ended. Then (again) it began!", "it ended . | then ( again ) it began ! |"),
        ("Dr. J. Smith of the U.S. paid 1,000.50, e.g. today", "dr. j. smith of the u.s. paid 1,000.50 , e.g. today"),
        ('He said "stop." She left', 'he said " stop . " | she left'),
        ("John’s well-known dog isn't", "john's well-known dog isn't"),
        ("wait... what", "wait ... what"),
        ("l'homme qu'il", "l' homme qu' il"),
        ("हिन्दी भाषा। नई", "हिन्दी भाषा । | नई"),
        ("你好。再见", "你 好 。 | 再 见"),
        ("no\u00a0break soft\u00adhyphen \ufeffmark", "no break softhyphen mark"),
        ("an <UNK> word", "an <unk> word"),
    ],
)
def test_tokens_and_sentence_ends(text, expected):
    assert split(text) == split(unicodedata.normalize("NFD", text)) == expected


def test_it_splits_as_a_tokenised_corpus_did():
    web = Tokeniser().fitted({"'s": 900, "john": 50, "-": 800, "e-mail": 3})
    assert web.word("John's well-known") == "john 's well - known"
    assert Tokeniser().fitted({"john's": 9, "-": 8, "well-known": 5}) == Tokeniser()


TEXTS = st.text(st.sampled_from([*"aAbIeéΣ1.,!?'’\"()-_ \t\n\u00a0\u0301\u00ad。日<>/s", "\0"]), max_size=60)


@given(TEXTS)
def test_offsets_point_at_the_tokens(text):
    tokeniser = Tokeniser(lowercase=False, split_clitics=True, split_hyphens=True)
    for word, start, end in tokeniser.tokens(text):
        typed = text[start:end].replace("’", "'").replace("\u00ad", "")
        assert word == (unicodedata.normalize("NFC", typed) if end > start else END)


@settings(max_examples=400)
@given(st.lists(TEXTS, min_size=1, max_size=4))
def test_counting_and_look_ups_tokenise_alike(texts):
    expected = [[]]
    for word in [word for text in texts for word in [*(token.word for token in Tokeniser().tokens(text)), END]]:
        expected.append([]) if word in (START, END) else expected[-1].append(word)
    builder = SegmentBuilder("text", Tokeniser())
    builder.add(0, text_block(pa.array(texts), np.arange(len(texts))))
    found = [word for segment in builder.flush() for word in segment.words.take(segment.tokens).to_pylist()]
    assert found == [word for sentence in expected if sentence for word in [START, *sentence, END]]


def test_the_interner_agrees_with_split_while_it_grows():
    random = np.random.default_rng(0)
    words = [f"{'é' * (number % 11)}{number}" for number in random.integers(0, 60_000, 150_000)]
    lines = [" ".join(words[:100_000]), "", "  ".join(words[100_000:])]
    interner, block = Interner(), Block.of_values(pa.array(lines), np.arange(3))
    tokens, lengths = interner.intern(block.data, block.starts, block.ends)
    dictionary = interner.words().to_pylist()
    assert [dictionary[token] for token in tokens] == words
    assert lengths.tolist() == [100_000, 0, 50_000] and len(dictionary) == len(set(words))


@given(st.lists(st.text("aB-'’sé.,(1!<>/\u00ad", min_size=1)), st.booleans(), st.booleans())
def test_runs_split_in_bulk_as_they_do_singly(runs, lowercase, split):
    tokeniser = Tokeniser(lowercase, split_clitics=split, split_hyphens=split)
    words = {run: [token.word for token in tokeniser.tokens(run)] for run in runs}
    ids = {word: id for id, word in enumerate(sorted({word for own in words.values() for word in own}))}
    assert tokeniser.ids_of_runs(runs, ids, -1) == {run: tuple(map(ids.get, own)) for run, own in words.items()}
