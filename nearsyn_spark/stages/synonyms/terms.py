"""The words and phrases that someone might search for.

A phrase begins and ends with a content word, and has only those, links such as `of`, and numbers in between. It must
recur, hold together, and not be merely the beginning or the end of a longer one.
"""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearsyn_spark.corpus.segment import SENTENCES, Segment
from nearsyn_spark.numeric.arrays import Array, offsets_of
from nearsyn_spark.stages.counts.cells import KeyCounts, KeyPacking
from nearsyn_spark.stages.synonyms.words import Role, Words, draw_for_rows

LONGEST = 4
# A phrase's key has a field for each word, the first word highest: its id plus 1, or 0 past the phrase's end.
# A word's key is its id, which lies below all of those.
FIELD_BITS = 15
PHRASE_WORDS = (1 << FIELD_BITS) - 1  # Only so many of the most frequent words can be in a phrase.
FIELD_SHIFTS = FIELD_BITS * np.arange(LONGEST)[::-1]
FIRST_PHRASE_KEY = 1 << int(FIELD_SHIFTS[0])
PACKING = KeyPacking(PHRASE_WORDS + 1, FIRST_PHRASE_KEY, 1)

LEAST_WORD_COUNT = 5
LEAST_PHRASE_COUNT = 10
LEAST_NEAR_COUNT = 10  # A rarer word has too few contexts to be near to any, but may be a variant.
MOST_PHRASES = 40_000
# Wherever a phrase is cut, its two sides must meet this many times as often as by chance.
LEAST_COHESION = 8
# A phrase is a fragment if this share of it is within one longer phrase.
MOST_IN_ONE_LONGER = 0.8
TOKENS_AT_A_TIME = 1 << 18


def count_terms(segment: Segment, words: Words, longest: int, rate: float) -> Iterator[KeyCounts]:
    """Yield the keys of the words and phrases in this share of the rows. An n-gram shows those that it begins with."""
    if rate < 1:
        segment = segment.rows(np.flatnonzero(draw_for_rows(segment) < rate))
    ids_of_dictionary = segment.ids_in(words.spellings).astype(np.int64)
    for rows in segment.slices(TOKENS_AT_A_TIME):
        ids = ids_of_dictionary.take(rows.tokens)
        roles = words.roles.take(ids)
        is_content = roles == Role.CONTENT.value
        starts = np.flatnonzero(is_content)
        if rows.order != SENTENCES:
            starts = np.intersect1d(starts, rows.offsets, assume_unique=True)
        yield ids[starts], np.ones(len(starts), np.int8)
        if longest == 1:
            continue

        may_follow = np.append(np.isin(roles, [Role.CONTENT, Role.LINK, Role.NUMBER]) & (ids < PHRASE_WORDS), False)
        may_follow[rows.offsets] = False
        starts = starts[ids[starts] < PHRASE_WORDS]
        keys = (ids[starts] + 1) << FIELD_SHIFTS[0]
        for place in range(1, longest):
            goes_on = may_follow[starts + place]
            starts = starts[goes_on]
            keys = keys[goes_on] | (ids[starts + place] + 1) << FIELD_SHIFTS[place]
            whole = keys[is_content[starts + place]]
            yield whole, np.ones(len(whole), np.int8)


def keep_recurring(totals: KeyCounts) -> KeyCounts:
    keys, counts = totals
    recurs = counts >= np.where(keys < FIRST_PHRASE_KEY, LEAST_WORD_COUNT, LEAST_PHRASE_COUNT)
    return keys[recurs], counts[recurs]


def with_every_word(keys: Array, counts: Array, words: Words) -> KeyCounts:
    """Add the content words that the sorted keys lack. A word may be common, and yet begin few n-grams or none."""
    missing = np.setdiff1d(np.flatnonzero(words.roles == Role.CONTENT), keys)
    places = np.searchsorted(keys, missing)
    return np.insert(keys, places, missing), np.insert(counts, places, 1)


def choose_terms(keys: Array, counts: Array, words: Words, tokens: float) -> pa.Table:
    """Give rows of `term`, `count` and `cohesion`, from the sorted keys that recur in a sample of so many tokens."""
    is_word = keys < FIRST_PHRASE_KEY
    single = pa.table({"term": words.spellings.take(keys[is_word]), "count": counts[is_word]})
    single = single.append_column("cohesion", pa.array(np.zeros(len(single))))

    fields = (keys[~is_word, None] >> FIELD_SHIFTS) & PHRASE_WORDS
    phrase_counts = counts[~is_word]
    cohesion = np.full(len(fields), np.inf)
    in_one_longer = np.zeros(len(keys), np.int64)
    for left, right, of_cut in _cut_everywhere(fields, words):
        whole = phrase_counts[of_cut]
        by_chance = np.full(len(whole), float(tokens))
        for side in (left, right):
            places = np.searchsorted(keys, side).clip(max=len(keys) - 1)
            is_counted = keys[places] == side  # N-grams may show a phrase more often than its end.
            by_chance *= np.where(is_counted, counts[places], whole) / tokens
            np.maximum.at(in_one_longer, places[is_counted], whole[is_counted])
        cohesion[of_cut] = np.minimum(cohesion[of_cut], whole / by_chance)
    is_term = (cohesion >= LEAST_COHESION) & (in_one_longer[~is_word] < MOST_IN_ONE_LONGER * phrase_counts)
    phrases = {
        "term": _spell(fields[is_term], words),
        "count": phrase_counts[is_term],
        "cohesion": np.log(cohesion[is_term]),
    }
    by_count = [("count", "descending"), ("term", "ascending")]
    return pa.concat_tables([single, pa.table(phrases).sort_by(by_count)[:MOST_PHRASES]])


def _key_of(fields: Array) -> Array:
    """The rows have the fields of one word or more, and may be shorter than a key."""
    phrase_keys = (fields << FIELD_SHIFTS[: fields.shape[1]]).sum(axis=1)
    return np.where(np.count_nonzero(fields, axis=1) == 1, fields[:, 0] - 1, phrase_keys)


def _cut_everywhere(fields: Array, words: Words) -> Iterator[tuple[Array, Array, Array]]:
    """For each two content words that follow each other, yield the keys up to one and from the other, and the rows."""
    is_content = words.roles[fields - 1] == Role.CONTENT
    for last in range(LONGEST - 1):
        for first in range(last + 1, LONGEST):
            is_cut = is_content[:, last] & is_content[:, first] & ~is_content[:, last + 1 : first].any(axis=1)
            rows = np.flatnonzero(is_cut)
            yield _key_of(fields[rows, : last + 1]), _key_of(fields[rows, first:]), rows


def _spell(fields: Array, words: Words) -> pa.Array:
    offsets = offsets_of(np.count_nonzero(fields, axis=1)).astype(np.int32)
    return pc.binary_join(pa.ListArray.from_arrays(offsets, words.spellings.take(fields[fields > 0] - 1)), " ")
