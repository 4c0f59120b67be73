"""A thesaurus against known synonyms, known antonyms and people's ratings of pairs."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearsyn_spark.errors import InputError
from nearsyn_spark.language.rows import list_rows
from nearsyn_spark.language.wordlists import split_at_spaces

Gold = dict[str, set[str]]  # each query word's right answers
Lists = Mapping[str, Sequence[str]]  # each word's neighbours, the nearest first
HIT_DEPTH = 10

NUMBER = re.compile(r"-?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
# A first row that ends in one of these is a faulty rating, and no header.
FAULTY_NUMBER = re.compile(r"(?i)nan|-?inf(inity)?|n/?a|#.*|.*\d[.,]\d+")


class Rating(NamedTuple):
    word: str
    other: str
    score: float


class SynonymScores(msgspec.Struct):
    queries: int
    hit_at_10: float
    precision_at_1: float
    precision: list[float]  # at each rank from 1
    recall: list[float]


class AntonymScores(msgspec.Struct):
    """Among the neighbours that WordNet calls synonyms or antonyms."""

    antonyms: int
    marked_antonyms: float
    marked_synonyms: float
    precision: float


class RatingScores(msgspec.Struct):
    pairs: int
    coverage: float
    spearman: float
    measure: str


def related_words(groups: Iterable[Sequence[str]], vocabulary: Iterable[str]) -> Gold:
    """For each word of the vocabulary, the others there that share a group with it."""
    known = set(vocabulary)
    gold: Gold = defaultdict(set)
    for group in groups:
        members = known.intersection(group)
        if len(members) > 1:
            for word in members:
                gold[word] |= members - {word}
    return dict(gold)


def _rows_of(thesaurus: pa.Table, words: Iterable[str]) -> pa.Table:
    return thesaurus.filter(pc.is_in(thesaurus["word"], pa.array(list(words), pa.string())))


def lists_of(thesaurus: pa.Table, words: Iterable[str]) -> dict[str, list[str]]:
    """The neighbours of these words. One thread keeps them in their order."""
    lists = _rows_of(thesaurus, words).group_by("word", use_threads=False).aggregate([("neighbour", "list")])
    return dict(zip(lists["word"].to_pylist(), lists["neighbour_list"].to_pylist(), strict=True))


def pool_answers(gold: Gold, thesauri: Sequence[Lists], depth: int) -> Gold:
    """The right answers that any of the thesauri lists. Recall against these is comparative recall."""
    pooled = {}
    for word, answers in gold.items():
        listed = {neighbour for lists in thesauri for neighbour in lists.get(word, [])[:depth]}
        pooled[word] = answers & listed
    return pooled


def score_synonyms(lists: Lists, gold: Gold, depth: int, reachable: Gold | None = None) -> SynonymScores:
    """Recall is of the `reachable` answers, if they are given."""
    if not gold:
        raise InputError("no word of the vocabulary has a synonym in the vocabulary by these judgments")
    ranks = max(depth, HIT_DEPTH)
    is_hit = np.zeros((len(gold), ranks), bool)
    for query, (word, answers) in enumerate(gold.items()):
        neighbours = lists.get(word, [])[:ranks]
        is_hit[query, : len(neighbours)] = [neighbour in answers for neighbour in neighbours]
    hits_by_rank = is_hit.sum(axis=0).cumsum()[:depth]
    answer_count = sum(map(len, (reachable or gold).values()))
    return SynonymScores(
        queries=len(gold),
        hit_at_10=float(is_hit[:, :HIT_DEPTH].any(axis=1).mean()),
        precision_at_1=float(is_hit[:, 0].mean()),
        precision=(hits_by_rank / len(gold) / np.arange(1, depth + 1)).tolist(),
        recall=(hits_by_rank / max(answer_count, 1)).tolist(),
    )


def score_antonyms(thesaurus: pa.Table, antonyms: Gold, synonyms: Gold) -> AntonymScores:
    """Measure how well the thesaurus's mark `antonym` tells known antonyms from known synonyms."""
    rows = _rows_of(thesaurus, antonyms | synonyms).select(["word", "neighbour", "antonym"]).to_pylist()
    antonym_marks = [row["antonym"] for row in rows if row["neighbour"] in antonyms.get(row["word"], ())]
    synonym_marks = [row["antonym"] for row in rows if row["neighbour"] in synonyms.get(row["word"], ())]
    rightly_marked = sum(antonym_marks)
    wrongly_marked = sum(synonym_marks)
    return AntonymScores(
        antonyms=len(antonym_marks),
        marked_antonyms=rightly_marked / max(len(antonym_marks), 1),
        marked_synonyms=wrongly_marked / max(len(synonym_marks), 1),
        precision=rightly_marked / max(rightly_marked + wrongly_marked, 1),
    )


def read_ratings(text: str, name: str) -> list[Rating]:
    """Rows of two words and a number, perhaps under a title and a header, and perhaps with more columns."""
    rows = [split_at_spaces(row) for row in list_rows(text, name)]
    ratings: list[Rating] = []
    is_below_header = False
    for row in rows:
        cells = row.filled
        if len(cells) > 3 and cells[0].isdigit() and not NUMBER.fullmatch(cells[2]):  # The rows are numbered.
            cells = cells[1:]
        scores = [unicodedata.normalize("NFKC", cell) for cell in cells[2:]]
        numbers = [score for score in scores if NUMBER.fullmatch(score)]
        if numbers:
            ratings.append(Rating(cells[0], cells[1], float(numbers[0].replace(",", "."))))
            continue
        lacks_score = is_below_header and len(cells) == 2
        has_faulty_score = len(scores) == 1 and FAULTY_NUMBER.fullmatch(scores[0])
        if ratings or lacks_score or has_faulty_score:
            raise InputError(f"{name}, row {row.number}: a rating is two words and a number")
        is_below_header = len(cells) >= 3
    if not ratings:
        raise InputError(f"{name} holds no ratings: write two words and a number on each line")
    return ratings


def score_ratings(ratings: Sequence[Rating], similarity: Callable[[str, str], float | None], name: str) -> RatingScores:
    """`similarity` gives None for a pair that it does not cover, and is reported under this name."""
    from scipy.stats import spearmanr  # It takes over half a second to import, and every other evaluation would pay.

    people = []
    ours = []
    for rating in ratings:
        value = similarity(rating.word, rating.other)
        if value is not None:
            people.append(rating.score)
            ours.append(value)
    both_vary = len(set(people)) > 1 and len(set(ours)) > 1
    spearman = float(spearmanr(people, ours).statistic) if both_vary else 0.0
    return RatingScores(len(ratings), len(ours) / len(ratings), spearman, name)
