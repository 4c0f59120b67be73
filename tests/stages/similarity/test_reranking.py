"""The reranker's parts against plain Python, on seeded random input."""

import itertools
import random
from collections import Counter, defaultdict

import numpy as np
import pyarrow as pa
import pytest
from scipy import sparse

from nearsyn_spark.corpus.segment import ARRAYS, SENTENCES, Segment
from nearsyn_spark.language.languages import with_opposed_affixes
from nearsyn_spark.stages.similarity.letters import count_letters, differ_only_in_front, letter_rows
from nearsyn_spark.stages.similarity.lexicon import assemble_lexicon, describe_words
from nearsyn_spark.stages.similarity.reranking import passages
from nearsyn_spark.stages.similarity.reranking.families import pool_families
from nearsyn_spark.stages.similarity.reranking.opposites import find_opposites
from nearsyn_spark.stages.similarity.reranking.pairings import Way, count_pairings
from nearsyn_spark.stages.similarity.reranking.pattern_counts import LemmaPatterns, read_cells
from nearsyn_spark.stages.similarity.reranking.rerank import _best_of_each_list
from nearsyn_spark.stages.similarity.reranking.text_sample import Sampler, TextSample

WORDS = ["the", "and", "or", ",", "rich", "poor", "town", "towns", "tiny", "small", "large", "7", "oak", "elm", "ash"]
LEXICON = assemble_lexicon(
    describe_words(WORDS, "en", range(len(WORDS))), np.full(len(WORDS), 50), np.arange(len(WORDS))
)


def segment_of(paragraphs):
    """A paragraph is a list of sentences, and a sentence a list of words."""
    dictionary = ["<s>", "</s>", "<unk>", "unlisted", *reversed(WORDS)]
    rows = [[0, *map(dictionary.index, sentence), 1] for paragraph in paragraphs for sentence in paragraph]
    arrays = {name: np.zeros(0, about["dtype"]) for name, about in ARRAYS.items()} | {
        "tokens": np.concatenate(rows).astype(np.int32),
        "lengths": np.array(list(map(len, rows)), np.int32),
        "paragraphs": np.repeat(np.arange(len(paragraphs), dtype=np.int32), list(map(len, paragraphs))),
        "pieces": np.array([1]),
        "piece_rows": np.array([len(rows)]),
    }
    return Segment(SENTENCES, pa.array(dictionary), **arrays)


def random_paragraphs(seed):
    chance = random.Random(seed)
    tokens = [*WORDS, "unlisted"]
    return [[chance.choices(tokens, k=chance.randint(1, 30)) for _ in range(chance.randint(1, 3))] for _ in range(60)]


def sampler(rate=1.0):
    made = Sampler.of(pa.array(WORDS), LEXICON, "en", rate)
    made.ways[0] = Way.ECHOED  # So small a vocabulary has no function words.
    return made


def lemma_of(word):
    return None if word in (",", "7", "unlisted", None) else WORDS.index(word.replace("towns", "town"))


@pytest.mark.parametrize("seed", range(3))
def test_shared_passages_equal_a_plain_count(seed):
    paragraphs = random_paragraphs(seed)
    index = TextSample.of([sampler().read(segment_of(paragraphs))], LEXICON, 1.0).passages
    sets = [set(map(lemma_of, itertools.chain(*paragraph))) for paragraph in paragraphs]
    pairs = list(itertools.product(range(len(WORDS)), repeat=2))
    expected = [sum({one, other} <= lemmas for lemmas in sets) for one, other in pairs]
    assert index.count_shared(*np.array(pairs, np.int32).T.copy()).tolist() == expected


def test_a_sample_depends_on_the_text_alone():
    paragraphs = random_paragraphs(0)
    whole = TextSample.of([sampler(0.5).read(segment_of(paragraphs))], LEXICON, 0.5)
    parts = [sampler(0.5).read(segment_of(part)) for part in (paragraphs[41:], paragraphs[:41])]
    in_parts = TextSample.of(parts, LEXICON, 0.5)
    assert (
        all(map(np.array_equal, whole.passages, in_parts.passages)) and (whole.contrasts != in_parts.contrasts).nnz == 0
    )
    assert 15 < len(whole.passages.passage_offsets) < 45


def test_a_long_paragraph_is_cut_between_sentences():
    sentence = ["oak"] * (passages.LONGEST_PASSAGE // 2)
    findings = sampler().read(segment_of([[sentence, [*sentence, "elm"], ["ash"]]]))
    assert findings.passages.sizes.tolist() == [2, 1]


@pytest.mark.parametrize("seed", range(3))
def test_pairings_equal_a_plain_count(seed):
    paragraphs = random_paragraphs(seed)
    expected = defaultdict(Counter)
    for sentence in itertools.chain(*paragraphs):
        padded = [None, *sentence, None]
        for at, word in enumerate(sentence, 1):
            earlier = max((place for place in range(at) if padded[place] == word), default=None)
            way = {"and": Way.JOINED, "or": Way.CONTRASTED, ",": Way.LISTED, "the": Way.ECHOED}.get(word, Way.PARALLEL)
            places = [(at - 1, at + 1)] if way < Way.ECHOED else []
            farthest = 4 if way == Way.ECHOED else 20
            if not places and earlier and lemma_of(word) is not None and 3 <= at - earlier <= farthest:
                places = [(earlier - 1, at - 1), (earlier + 1, at + 1)]
            for first, second in places:
                lemmas = {lemma_of(padded[first]), lemma_of(padded[second])} - {None}
                if len(lemmas) == 2:
                    expected[way][tuple(sorted(lemmas))] += 1
    for way, keys in zip(Way, sampler().read(segment_of(paragraphs)).pairings, strict=True):
        assert dict(count_pairings(keys, len(WORDS)).todok().items()) == expected[way] != {}


def test_words_that_are_set_against_each_other_are_opposites_and_listed_ones_are_not():
    sentences = ["the small and large towns", "small or large", "small towns , tiny , large towns"] * 4
    sentences += [" , ".join(trees) for trees in itertools.permutations(["oak", "elm", "ash"])] * 2
    sample = TextSample.of([sampler().read(segment_of([[text.split()] for text in sentences]))], LEXICON, 1.0)
    lists = [("small", "large"), ("small", "tiny"), ("tiny", "small"), ("tiny", "large"), ("oak", "elm")]
    words, neighbours = np.array([list(map(WORDS.index, pair)) for pair in lists], np.int32).T.copy()
    no_patterns = LemmaPatterns(*[sparse.csr_array((len(WORDS), len(WORDS)), dtype=np.float32)] * 2)
    chances = find_opposites(LEXICON, no_patterns, sample.contrasts, words, neighbours)
    assert chances[0] > 0.9 and chances[2] < 0.1 and chances[4] < 0.1
    [alone] = find_opposites(LEXICON, no_patterns, sample.contrasts, words[3:4], neighbours[3:4])
    assert chances[3] > 10 * alone  # It is the opposite of the word's nearest.


@pytest.mark.parametrize("seed", range(10))
def test_pooling_equals_plain_python(seed):
    chance = random.Random(seed)
    base = [chance.choice([word, word % 6]) for word in range(20)]
    lists = {
        word: {other: chance.random() for other in chance.sample(range(20), chance.randint(1, 8))}
        for word in sorted(chance.sample(range(20), 14), key=base.__getitem__)
    }
    expected = []
    for word, own_list in lists.items():
        of_family = Counter()
        for form in (form for form in lists if base[form] == base[word]):
            for other, closeness in lists[form].items():
                of_family[base[other]] += closeness
        nearest_forms = {base[other]: other for other in reversed(own_list)}
        takers = {lemma: lemma for lemma in of_family} if base[word] == word else nearest_forms
        pooled = own_list | {taker: of_family[lemma] for lemma, taker in takers.items()}
        expected += [(word, other, other in own_list, pytest.approx(closeness)) for other, closeness in pooled.items()]

    rows = [(word, other, closeness) for word in lists for other, closeness in lists[word].items()]
    words, neighbours, closeness = map(np.array, zip(*rows, strict=True))
    pooled = pool_families(np.array(base, np.int32), words.astype(np.int32), neighbours.astype(np.int32), closeness)
    assert list(zip(pooled.words, pooled.neighbours, pooled.is_listed, pooled.closeness, strict=True)) == expected


@pytest.mark.parametrize("k", [1, 3, 50])
def test_the_best_of_each_list_equal_a_sort(k):
    chance = np.random.default_rng(k)
    bounds = np.append(0, chance.integers(1, 12, 30).cumsum())
    scores = chance.integers(0, 5, bounds[-1]).astype(float)
    tie_ranks = chance.permutation(bounds[-1]).astype(np.int32)
    lists = (
        sorted(range(*span), key=lambda at: (-scores[at], tie_ranks[at]))[:k] for span in itertools.pairwise(bounds)
    )
    assert _best_of_each_list(bounds, scores, tie_ranks, k).tolist() == list(itertools.chain(*lists))


def test_cells_equal_those_of_the_dense_matrix():
    chance = np.random.default_rng(0)
    matrix = sparse.csr_array(chance.integers(0, 3, (9, 9)).astype(np.float32))
    rows = chance.integers(0, 9, 40, np.int32).repeat(3)
    columns = chance.integers(0, 9, len(rows), np.int32)
    assert read_cells(matrix, rows, columns).tolist() == matrix.toarray()[rows, columns].tolist()


@pytest.mark.parametrize(
    ("language", "word", "opposite"),
    [
        ("en", "import", "export"),
        ("en", "harmless", "harmful"),
        ("en", "atypical", "typical"),
        ("de", "einfuhr", "ausfuhr"),
    ],
)
def test_opposed_affixes(language, word, opposite):
    assert opposite in with_opposed_affixes(word, language)
    assert with_opposed_affixes(word, "und") == []


def test_words_that_differ_only_in_front():
    words = ["upload", "download", "load", "reload", "czarist", "tzarist", "x" * 40, "y" * 40]
    letters = letter_rows(words)
    pairs = np.array([(0, 1), (0, 2), (0, 3), (4, 5), (6, 7)], np.int32).T.copy()
    assert differ_only_in_front(letters, count_letters(letters), *pairs).tolist() == [True, False, True, False, False]
