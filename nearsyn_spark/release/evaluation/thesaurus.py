"""A thesaurus against known synonyms, known antonyms and people's ratings of pairs."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearsyn_spark.errors import InputError
from nearsyn_spark.language.rows import list_rows

Gold = dict[str, set[str]]
Lists = Mapping[str, Sequence[str]]
# Against WordNet, the most frequent words are left out as too ambiguous, and the rarest as too noisy.
NUMBER = re.compile(r"-?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
NO_NUMBER = re.compile(r"(?i)nan|-?inf(inity)?|n/?a|#.*|.*\d[.,]\d+")  # in a first row, which is then no header
WORDNET_RANKS = slice(200, 20_000)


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


def related(groups: Iterable[Sequence[str]], known: Iterable[str]) -> Gold:
    """For each known word, the other known words that share a group with it."""
    gold: Gold = defaultdict(set)
    words = set(known)
    for group in groups:
        members = words.intersection(group)
        for word in members if len(members) > 1 else ():
            gold[word] |= members - {word}
    return dict(gold)


def lists_of(thesaurus: pa.Table, words: Iterable[str]) -> dict[str, list[str]]:
    rows = thesaurus.filter(pc.is_in(thesaurus["word"], pa.array(list(words), pa.string())))
    lists = rows.group_by("word", use_threads=False).aggregate([("neighbour", "list")])
    return dict(zip(lists["word"].to_pylist(), lists["neighbour_list"].to_pylist(), strict=True))


def pooled(gold: Gold, thesauri: Sequence[Lists], depth: int) -> Gold:
    """The right answers that any of the thesauri found: recall against these is comparative recall."""
    return {
        word: right & {n for lists in thesauri for n in lists.get(word, [])[:depth]} for word, right in gold.items()
    }


def score_synonyms(lists: Lists, gold: Gold, depth: int, reachable: Gold | None = None) -> SynonymScores:
    if not gold:
        raise InputError("no word of the vocabulary has a synonym in the vocabulary by these judgments")
    hits = np.zeros((len(gold), max(depth, 10)), bool)
    for row, (word, right) in enumerate(gold.items()):
        found = [neighbour in right for neighbour in lists.get(word, [])[: hits.shape[1]]]
        hits[row, : len(found)] = found
    so_far, answers = hits.sum(axis=0).cumsum()[:depth], sum(map(len, (reachable or gold).values()))
    precision, recall = so_far / len(gold) / np.arange(1, depth + 1), so_far / max(answers, 1)
    return SynonymScores(
        len(gold), float(hits[:, :10].any(axis=1).mean()), float(hits[:, 0].mean()), precision.tolist(), recall.tolist()
    )


def score_antonyms(thesaurus: pa.Table, antonyms: Gold, synonyms: Gold) -> AntonymScores:
    rows = thesaurus.filter(pc.is_in(thesaurus["word"], pa.array(list(antonyms | synonyms), pa.string())))
    triples = list(zip(*(rows[name].to_pylist() for name in ("word", "neighbour", "antonym")), strict=True))
    opposed, alike = (
        [mark for word, other, mark in triples if other in gold.get(word, ())] for gold in (antonyms, synonyms)
    )
    shares = sum(opposed) / max(len(opposed), 1), sum(alike) / max(len(alike), 1)
    return AntonymScores(len(opposed), *shares, sum(opposed) / max(sum(opposed) + sum(alike), 1))


def read_ratings(text: str, name: str) -> list[tuple[str, str, float]]:
    """Rows of two words and a number, perhaps under a title and a header, and perhaps with more columns."""
    ratings: list[tuple[str, str, float]] = []
    for row in list_rows(text, name):
        number, cells = row.number, row.filled
        cells = cells if len(cells) > 1 else cells[0].split()
        if values := [cell.replace(",", ".") for cell in cells[2:] if NUMBER.fullmatch(cell)]:
            ratings.append((cells[0], cells[1], float(values[0])))
        elif ratings or (len(cells) == 3 and NO_NUMBER.fullmatch(cells[2])):
            raise InputError(f"{name}, row {number}: a rating is two words and a number")
    if not ratings:
        raise InputError(f"{name} holds no ratings: write two words and a number on each line")
    return ratings


def score_ratings(
    ratings: Sequence[tuple[str, str, float]], similarity: Callable[[str, str], float | None]
) -> RatingScores:
    """`similarity` gives None for a pair that it does not cover."""
    from scipy.stats import spearmanr

    pairs = [(rating, ours) for first, second, rating in ratings if (ours := similarity(first, second)) is not None]
    varied = all(len(set(side)) > 1 for side in zip(*pairs, strict=True)) and pairs
    return RatingScores(len(ratings), len(pairs) / len(ratings), float(spearmanr(pairs).statistic) if varied else 0.0)
