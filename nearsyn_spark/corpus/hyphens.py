"""Decides whether a hyphen at the end of a line split a word (`govern-ment`) or belongs to it (`well-known`).

The evidence is the rest of the same text, so it needs no dictionary and serves any language.
"""

import re
import string
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

SOFT_HYPHEN = "\u00ad"
HYPHENS = ("-", "\u2010", SOFT_HYPHEN)
# Whoever joins lines puts this in place of a line end that follows a hyphen. It is white space to any other reader.
BROKEN_LINE = "\v"
# Shorter halves, such as `in` and `to`, are syllables as often as they are words.
MIN_PART_LETTERS = 3
# So many decided cases show whether the text was set with hyphenation at all.
MIN_CASES_FOR_HABIT = 3
LONGEST_WORD_BYTES = 80

_LAST_WORD = re.compile(rf"(\w+(?:-\w+)*)([{''.join(HYPHENS)}])\s*$")
_FIRST_WORD = re.compile(r"\s*(\w+(?:-\w+)*)")
_PUNCTUATION = (string.punctuation.replace("-", "") + string.whitespace).encode()
_PUNCTUATION_TO_SPACE = bytes.maketrans(_PUNCTUATION, b" " * len(_PUNCTUATION))


class Split(NamedTuple):
    """A word that a line end divides."""

    left: str
    hyphen: str
    right: str

    @property
    def closed(self) -> bytes:
        return _fold(self.left + self.right)

    @property
    def hyphenated(self) -> bytes:
        return _fold(f"{self.left}-{self.right}")

    @property
    def parts(self) -> tuple[bytes, bytes]:
        return _fold(self.left.rpartition("-")[2]), _fold(self.right.partition("-")[0])


def rejoin_words(text: bytes) -> bytes:
    """Close up each BROKEN_LINE of a text in UTF-8, with or without the hyphen before it."""
    stretches = text.split(BROKEN_LINE.encode())
    if len(stretches) == 1:
        return text
    splits = [_find_split(before, after) for before, after in pairwise(stretches)]
    counts = _count_spellings(text, [split for split in splits if split])
    keeps_by_habit = _breaks_only_compounds([split for split in splits if split], counts)
    joined = [stretches[0]]
    for split, after in zip(splits, stretches[1:], strict=True):
        if split is None:
            joined += [b" ", after]
            continue
        before = joined.pop().rstrip()
        if not _keeps_hyphen(split, counts, keeps_by_habit):
            before = before.removesuffix(split.hyphen.encode())
        joined += [before, after.lstrip()]
    return b"".join(joined)


def _fold(word: str) -> bytes:
    return word.encode().lower()


def _find_split(before: bytes, after: bytes) -> Split | None:
    last_run = before[-LONGEST_WORD_BYTES:].rstrip().rpartition(b" ")[2]
    left = _LAST_WORD.search(last_run.decode(errors="replace"))
    right = _FIRST_WORD.match(after[: 2 * LONGEST_WORD_BYTES].decode(errors="replace"))
    return Split(left[1], left[2], right[1]) if left and right else None


def _count_spellings(text: bytes, splits: list[Split]) -> Counter[bytes]:
    """Count how often the text has each split word elsewhere: closed, hyphenated, or either half alone.

    The first part of every compound is counted too, with its hyphen.
    """
    wanted = {spelling for split in splits for spelling in (split.closed, split.hyphenated, *split.parts)}
    spaced = text.lower().replace(b"--", b" ").translate(_PUNCTUATION_TO_SPACE)
    counts = Counter(filter(wanted.__contains__, spaced.split()))
    counts.subtract(_fold(split.right) for split in splits)  # A second half is no evidence for itself.
    for before, after in pairwise(spaced.split(b"-")):
        if after[:1].strip():
            counts[before.rpartition(b" ")[2] + b"-"] += 1
    return counts


def _breaks_only_compounds(splits: list[Split], counts: Counter[bytes]) -> bool:
    """Tell whether the text, like most that was wrapped by a program, breaks words only at hyphens that they have."""
    compounds = sum(counts[split.hyphenated] > counts[split.closed] for split in splits)
    plain_words = sum(counts[split.hyphenated] < counts[split.closed] for split in splits)
    return compounds >= MIN_CASES_FOR_HABIT and compounds > 2 * plain_words


def _keeps_hyphen(split: Split, counts: Counter[bytes], by_habit: bool) -> bool:
    if split.hyphen == SOFT_HYPHEN:
        return False
    if counts[split.hyphenated] != counts[split.closed]:
        return counts[split.hyphenated] > counts[split.closed]
    last_letter = split.left[-1]
    first_letter = split.right[0]
    if not (last_letter.isalpha() and first_letter.isalpha()) or last_letter.isupper() != first_letter.isupper():
        return True  # `20-year`, `Anglo-Saxon`, `DNA-based`
    first_part, second_part = split.parts
    if min(len(first_part), len(second_part)) < MIN_PART_LETTERS:
        return by_habit
    begins_other_compounds = counts[first_part + b"-"] > 0
    return by_habit or begins_other_compounds or (counts[first_part] > 0 and counts[second_part] > 0)
