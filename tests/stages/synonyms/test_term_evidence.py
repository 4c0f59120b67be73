"""Each count that the judge rests on equals one in plain Python."""

import random
from collections import Counter
from itertools import product

import numpy as np
import pyarrow as pa
import pytest
from corpora import ngrams
from segments import rows_in, segment_of, words_in

from nearsyn_spark.stages.counts.cells import KeyPacking, add_up
from nearsyn_spark.stages.counts.phrases import Phrases
from nearsyn_spark.stages.synonyms import contexts, meetings, overlap, terms
from nearsyn_spark.stages.synonyms.contexts import RELATIONS, TOPIC_WINDOW, Totals, Weigher
from nearsyn_spark.stages.synonyms.meetings import Partners, Way, count_meetings

NOUNS = [f"noun{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"]
PLANTED = ["heart rate", "quality of life", "type 2 diabetes", "chronic obstructive lung disease"]
TERMS = ["nouna", "nounb", "nounc", "heart", "heart rate", "quality of life"]


def make_lines(seed, count=600):
    chance = random.Random(seed)
    pieces = [*NOUNS, *NOUNS, *PLANTED, *["the", "was", "and", "or", ",", "(", "/"] * 4]
    return [" ".join(chance.choices(pieces, k=chance.randint(1, 14))) for _ in range(count)]


@pytest.fixture(scope="module")
def segment():
    return segment_of(make_lines(0))


def occurrences_in(rows):
    """Yield each term's row number, start, end and id, in the order in which they are read."""
    for number, row in enumerate(rows):
        for start, (id, term) in product(range(len(row)), enumerate(TERMS)):
            if row[start : start + len(term.split())] == term.split():
                yield number, start, start + len(term.split()), id


def find_terms(segment, words, longest=4):
    keys, counts = terms.keep_recurring(add_up(list(terms.count_terms(segment, words, longest, 1))))
    rows = terms.choose_terms(keys, counts, words, 100 * len(NOUNS) ** 2).to_pylist()
    return {row["term"]: row["count"] for row in rows}


def test_terms_are_whole_and_have_their_counts(segment):
    found = find_terms(segment, words_in(segment))
    text = "\n".join(f" {' '.join(row)} " for row in rows_in(segment))
    for term in [*PLANTED, "heart", "nouna"]:
        assert found[term] == text.replace(" ", "  ").count(f" {term.replace(' ', '  ')} ")
    assert not {"the", "2", "quality of", "obstructive lung", "chronic obstructive lung", "type 2"} & found.keys()
    assert not any(word in term.split() for term in found for word in ("was", "and", ",", "the"))
    assert not any(" " in term for term in find_terms(segment, words_in(segment), longest=1))


def test_ngrams_give_terms_as_long_as_they_are(segment):
    trigrams = ngrams(rows_in(segment), 3, start=None)
    found = find_terms(segment_of(list(map(" ".join, trigrams)), counts=list(trigrams.values())), words_in(segment))
    assert "heart rate" in found and "chronic obstructive lung disease" not in found


def test_a_sample_does_not_depend_on_the_order_of_the_rows(segment):
    words = words_in(segment)
    backwards = segment_of(make_lines(0)[::-1])
    samples = [add_up(list(terms.count_terms(rows, words, 4, 0.3))) for rows in (segment, backwards)]
    whole = add_up(list(terms.count_terms(segment, words, 4, 1)))
    assert np.array_equal(*samples) and 0.2 < samples[0][1].sum() / whole[1].sum() < 0.4


def count_contexts(segment):
    words = words_in(segment)
    packing = KeyPacking(len(TERMS), len(words.spellings), len(RELATIONS))
    keys, counts = add_up(list(contexts.count_contexts(segment, words, Phrases(TERMS), np.ones(len(TERMS)), packing)))
    return words, *packing.unpack(keys), counts


def test_contexts_are_outside_their_terms(segment, monkeypatch):
    monkeypatch.setattr(contexts, "TOKENS_AT_A_TIME", 500)
    rows = rows_in(segment)
    expected = Counter()
    for number, start, end, term in occurrences_in(rows):
        for sign, side in (("-", rows[number][:start][::-1]), ("+", rows[number][end:])):
            expected.update((term, word, f"{sign}{distance}") for distance, word in enumerate(side[:2], 1))
            topic = [
                word for word in side[:TOPIC_WINDOW] if word.isalpha() and word not in ("the", "was", "and", "or", "of")
            ]
            expected.update((term, word, "topic") for word in topic)
    words, *columns = count_contexts(segment)
    spellings = words.spellings.to_pylist()
    counted = {
        (term, spellings[word], RELATIONS[relation]): n for term, word, relation, n in zip(*columns, strict=True)
    }
    assert counted == expected


def test_overlap_equals_dense_products(segment):
    words, term, word, relation, count = count_contexts(segment)
    dense = np.zeros((len(TERMS), len(words.spellings), len(RELATIONS)))
    dense[term, word, relation] = count
    weigher = Weigher(Totals(dense.sum(axis=1), dense.sum(axis=0), (dense > 0).sum(axis=0), None, None))
    chances = dense.sum(axis=0) ** 0.75 / (dense.sum(axis=0) ** 0.75).sum(axis=0)
    with np.errstate(all="ignore"):
        weights = np.nan_to_num(np.log2(dense / dense.sum(axis=1, keepdims=True) / chances / 2)).clip(0)
    first, second = np.triu_indices(len(TERMS))
    sums = overlap.measure_overlap(term, word * len(RELATIONS) + relation, count, weigher, first, second) * overlap.UNIT

    others = dense[second] - (first == second)[:, None, None]
    collisions = dense[first] * others / np.sqrt(chances.clip(1e-9))
    covered = weights[first] * (dense[second] > 0)
    for measure, products in [
        (overlap.PRODUCT, weights[first] * weights[second]),
        (overlap.COLLISIONS, collisions),
        (overlap.COVERED, covered),
    ]:
        assert products.any() and np.allclose(sums[..., measure], products.sum(axis=1), rtol=1e-4, atol=1e-3)


def test_meetings_do_not_depend_on_where_a_file_is_cut_and_never_span_files(segment, monkeypatch):
    monkeypatch.setattr(meetings, "TOKENS_AT_A_TIME", 500)
    files = [make_lines(0)[:400], [*make_lines(0)[400:], "nouna or nounb"]]
    expected = Counter()
    for lines in files:
        rows = rows_in(segment_of(lines))
        row_starts = np.cumsum([0, *map(len, rows)])
        latest = {}
        for number, start, end, term in occurrences_in(rows):
            for earlier, (its_number, its_end) in latest.items():
                gap = row_starts[number] + start - row_starts[its_number] - its_end
                between = rows[number][its_end:start] if its_number == number and gap >= 0 else None
                expected[term, earlier, Way.DOCUMENT] += 0 <= gap < meetings.DOCUMENT_TOKENS
                expected[term, earlier, Way.PARAGRAPH] += 0 <= gap < meetings.PARAGRAPH_TOKENS
                expected[term, earlier, Way.SENTENCE] += between is not None
                expected[term, earlier, Way.ADJACENT] += between == []
                expected[term, earlier, Way.JOINED] += between in (["and"], ["the"], ["was"])
            latest[term] = number, end

    ids = np.arange(len(TERMS))
    partners = Partners.of(ids, *np.triu_indices(len(TERMS), 1))
    cut = [segment_of(files[0][:123], 1), segment_of(files[0][123:], 1), segment_of(files[1], 2)]
    counted = count_meetings(cut, words_in(segment), Phrases(pa.array(TERMS)), partners)
    for (later, earlier, way), times in expected.items():
        assert counted.times[partners.number(ids[[later]], ids[[earlier]])[0], way] == times
    assert counted.times.sum(axis=0).all()
    assert dict(enumerate(counted.occurrences)) == Counter(
        term for *_, term in occurrences_in([row for part in cut for row in rows_in(part)])
    )
