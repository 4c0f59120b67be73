"""The evidence that tells substitutes from siblings (monday, tuesday), opposites and names.

Writers list and contrast siblings and opposites, but choose between synonyms; siblings come in large, tight
classes; and names are not in the dictionary. Similarities enter only as ratios, which hold across corpora.
"""

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import regex
from scipy import sparse

from nearsyn_spark.language.english import parts_of_speech
from nearsyn_spark.language.morphology import is_english, untagged
from nearsyn_spark.language.stop_words import LUCENE_STOP_WORDS, count_function_words
from nearsyn_spark.numeric.arrays import Array, columns
from nearsyn_spark.stages.similarity import rerank

DEPTH, NEAREST = 40, 12  # Each word of a pair is within DEPTH of the other, and one is within NEAREST.
LEAST_COUNT, MOST_WORDS = 15, 100_000
TOGETHER = "adjacent", "one apart", "glossed", "opposed"
PARTS = "NOUN", "VERB", "ADJ", "ADV"
# British spellings and their American ones, applied to both words.
RESPELLINGS = [
    (regex.compile(pattern), plain)
    for pattern, plain in [
        (r"[-\u0300-\u036f]", ""),
        (r"(?<=\w{3})our", "or"),
        (r"(?<=\w{3}[iy])s(?=e|ing|ation)", "z"),
        (r"(?<=\w{2}[tb])re(?=s?$)", "er"),
        (r"(?<=\w{3})ll(?=ed|ing|er|or|ment|$)", "l"),
        (r"(?<=\w)[ao]e(?=\w{3})", "e"),
        (r"(?<=\w{3}en)c(?=es?$)", "s"),
        (r"(?<=\w{3}og)ue(?=s?$)", ""),
    ]
]


class Pairs(NamedTuple):
    first: Array  # the more frequent word
    second: Array
    features: dict[str, Array]


def _eligible(words: Sequence[str], counts: Array) -> Array:
    """Not a number, punctuation, a stop word, a reflexive pronoun or a rare word."""
    is_word, first = regex.compile(r"\p{L}[\p{L}\p{M} -]+(?<!sel(f|ves))").fullmatch, count_function_words(len(words))
    mask = counts >= LEAST_COUNT
    mask[:first], mask[MOST_WORDS:] = False, False
    mask[mask] = [
        bool(is_word(own := untagged(words[id]))) and own not in LUCENE_STOP_WORDS
        for id in np.flatnonzero(mask).tolist()
    ]
    return mask


def _respelled(word: str) -> str:
    word = unicodedata.normalize("NFD", word)
    for pattern, plain in RESPELLINGS:
        word = pattern.sub(plain, word)
    return word


def _both(name: str, first: Array, second: Array) -> dict[str, Array]:
    return {f"least {name}": np.minimum(first, second), f"greatest {name}": np.maximum(first, second)}


def _at(matrix: sparse.csr_array, rows: Array, others: Array) -> Array:
    return matrix[rows, others] if len(rows) else np.zeros(0)


def _forms(words: Sequence[str], known: rerank.Lexicon) -> Array:
    """0 for a base form, and a number for each English ending; an irregular form counts as a past."""
    ending = regex.compile(r"(?:(s)|(ing)|(er)|(est))$").search
    forms = np.zeros(len(words), np.int8)
    for id in np.flatnonzero(known.base != np.arange(len(words))).tolist():
        forms[id] = found.lastindex or 0 if (found := ending(untagged(words[id]))) else -1
    return forms


def near_pairs(lists: pa.Table, words: Sequence[str], known: rerank.Lexicon) -> Pairs:
    """`lists` holds the candidates to DEPTH. Forms of one word, negations, and words in different forms never pair."""
    word, other, rank, similarity = columns(lists, "word_id", "neighbour_id", "rank", "similarity")
    may_pair, forms = _eligible(words, known.counts), _forms(words, known)
    shape = len(may_pair), len(may_pair)
    ranks = sparse.csr_array((rank, (word, other)), shape)
    top, last = np.full((2, len(may_pair)), 1e-9)
    top[word[rank == 1]], last[word[rank == rerank.HUB_NEIGHBOURS]] = (
        similarity[rank == own] for own in (1, rerank.HUB_NEIGHBOURS)
    )
    usable = (word < other) & may_pair[word] & may_pair[other] & (forms[word] == forms[other])
    order = np.flatnonzero(usable)[np.lexsort((other[usable], word[usable]))]
    first, second, forth, similarity = (own[order] for own in (word, other, rank, similarity))
    back = _at(ranks, second, first)
    alike, related = rerank.spelling_evidence(known.letters, known.lemmas, first, second)
    negation = (known.negates[first] == second) | (known.negates[second] == first)
    keep = (back > 0) & (np.minimum(forth, back) <= NEAREST) & ~related & ~negation
    first, second, forth, back, similarity, alike = (
        own[keep] for own in (first, second, forth, back, similarity, alike)
    )

    listed, hubness = ranks.astype(bool).astype(np.int8), np.maximum(known.hubness, 1e-9)
    flatness, mutual = last / top, listed.multiply(listed.T).sum(axis=1) / DEPTH
    features = {
        **_both("rank", np.log(forth), np.log(back)),
        **_both("standing", np.log(similarity / hubness[first]), np.log(similarity / hubness[second])),
        **_both("share of the nearest", similarity / top[first], similarity / top[second]),
        **_both("flatness", flatness[first], flatness[second]),
        **_both("mutual neighbours", mutual[first], mutual[second]),
        "shared neighbours": listed[first].multiply(listed[second]).sum(axis=1) / DEPTH,
        "alike": alike,
    }
    return Pairs(first, second, features)


def with_usage(pairs: Pairs, together: Array, counts: Array) -> Pairs:
    """`together` has a row for each of TOGETHER: how often the two words occur so, in either order."""
    first, second, features = pairs.first, pairs.second, dict(pairs.features)
    occurrences, size = np.sqrt(counts[first] * counts[second]), len(counts)
    for name, seen in zip(TOGETHER, together, strict=True):
        features[name] = np.log1p(seen * rerank.TYPICAL_COUNT / np.maximum(occurrences, rerank.TYPICAL_COUNT / 10))
    # A rare pair may never be listed by chance, but its words are, with their other neighbours.
    for name in ("one apart", "opposed"):
        ends, seen = np.append(first, second), np.tile(together[TOGETHER.index(name)], 2)
        rate = np.log((np.bincount(ends, seen, size) + 0.3) / (np.bincount(ends, np.tile(occurrences, 2), size) + 300))
        features |= _both(f"rate {name}", rate[first], rate[second])
    features["evidence"] = np.log(np.minimum(counts[second], rerank.TYPICAL_COUNT))
    features["frequency"] = np.log(counts[first] / counts.sum()).clip(np.log(1e-5))  # Common words have many senses.
    features["imbalance"] = np.log(counts[first] / counts[second])
    return Pairs(first, second, features)


def with_lexicon(pairs: Pairs, words: Sequence[str], known: rerank.Lexicon) -> Pairs:
    first, second, features = pairs.first, pairs.second, dict(pairs.features)
    parts, spellings = np.zeros((len(words), len(PARTS)), bool), np.empty(len(words), object)
    english = is_english(words)
    for id in np.union1d(first, second):
        word = untagged(words[id])
        # In another language every word passes for a noun of the dictionary, and an accent makes another word.
        own, spellings[id] = (parts_of_speech(word), _respelled(word)) if english else ({"NOUN"}, word.replace("-", ""))
        parts[id] = [part in own for part in PARTS]
    inflected = known.base != np.arange(len(words))
    _, family, forms = np.unique(
        np.sort([known.base[first], known.base[second]], axis=0).T @ np.array([len(words), 1], np.int64),
        return_inverse=True,
        return_counts=True,
    )
    features |= {f"both {name.lower()}": parts[first, at] & parts[second, at] for at, name in enumerate(PARTS)}
    features |= _both("in the dictionary", *(parts[own].sum(axis=1) > 0 for own in (first, second)))
    features["inflected"] = inflected[first]
    features |= _both("length", *(np.log((known.letters[own] > 0).sum(axis=1)) for own in (first, second)))
    features |= {"respelling": spellings[first] == spellings[second], "other forms": np.log(forms[family])}
    # The same evidence, pooled over the other forms of both words.
    for name in ("least standing", "one apart", "opposed"):
        features[f"family's {name}"] = (np.bincount(family, features[name]) / forms)[family]
    return Pairs(first, second, features)
