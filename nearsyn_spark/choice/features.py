"""Features of a context, as integers that can be read back: six bits for a template, then up to three values."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nearsyn_spark.arrays import Array
from nearsyn_spark.choice.context import MARKER_IDS, NOTHING, RARE_WORD, column

ABSENT = -1
VALUE_BITS = 19
# A part of a template is a distance from the gap, and what is read there.
WORD, FINE_CLASS, BROAD_CLASS = "word", "fine class", "broad class"
Template = tuple[tuple[int, str], ...]


def _each(kind: str, *groups: Sequence[int]) -> list[Template]:
    return [tuple((distance, kind) for distance in group) for group in groups]


BAG: Template = ((0, WORD),)  # A word, wherever it stands.
PAIRS = _each(WORD, *([distance] for distance in (-1, 1, -2, 2, -3, 3, -4, 4)))
_TWO, _THREE = [(-2, -1), (-1, 1), (1, 2)], [(-3, -2, -1), (-2, -1, 1), (-1, 1, 2), (1, 2, 3)]
TRIGRAMS, FOURGRAMS = _each(WORD, *_TWO), _each(WORD, *_THREE)
CLASSES = [
    *_each(FINE_CLASS, [-2], [-1], [1], [2]),
    *_each(BROAD_CLASS, *_TWO, *_THREE),
    ((-1, FINE_CLASS), (1, BROAD_CLASS)),
    ((-1, BROAD_CLASS), (1, FINE_CLASS)),
    ((1, WORD), (2, BROAD_CLASS)),
    ((-2, BROAD_CLASS), (-1, WORD)),
]
# The numbers are stored in tables: only append.
TEMPLATES = [BAG, *PAIRS, *TRIGRAMS, *FOURGRAMS, *CLASSES]
_SHIFT = -RARE_WORD


class WordClasses(NamedTuple):
    """Clusters of words, each named by the id of its most frequent word. Both end with the markers' own ids,
    so that a negative id indexes itself."""

    fine: Array
    broad: Array


def _values(ids: Array) -> Array:
    """Words too far down the vocabulary to fit are rare words here."""
    return np.where(ids < (1 << VALUE_BITS) - _SHIFT, ids, RARE_WORD).astype(np.int64) + _SHIFT


def template_keys(contexts: Array, templates: Sequence[Template], classes: WordClasses | None = None) -> Array:
    """A column of keys for each template. Without `classes`, a template over a rare word is ABSENT."""
    keys, read = np.empty((len(templates), len(contexts)), np.int64), {}
    for key, template in zip(keys, templates, strict=True):
        key[:], missing = TEMPLATES.index(template) << 3 * VALUE_BITS, np.zeros(len(contexts), bool)
        for number, (distance, kind) in enumerate(template):
            if (distance, kind) not in read:
                ids = contexts[:, column(distance)]
                unknown = (ids == NOTHING) | ((ids == RARE_WORD) & (classes is None))
                named = ids if kind == WORD or not classes else classes[kind == BROAD_CLASS].take(ids)
                read[distance, kind] = _values(named), unknown
            values, unknown = read[distance, kind]
            key |= values << number * VALUE_BITS
            missing |= unknown
        key[missing] = ABSENT
    return keys.T


def word_keys(ids: Array) -> Array:
    """BAG keys. Since BAG is template 0, they also order as the ids do."""
    values = _values(ids)
    return np.where((ids == NOTHING) | (values == 0), ABSENT, values)


def bag_keys(contexts: Array, reach: int, distinct: bool = True) -> Array:
    keys = word_keys(contexts[:, column(-reach) : column(reach) + 1])
    if distinct:
        keys.sort()
        keys[:, 1:][keys[:, 1:] == keys[:, :-1]] = ABSENT
    return keys


def first_ids(keys: Array) -> Array:
    """The id in each key's first part."""
    return (keys & (1 << VALUE_BITS) - 1) - _SHIFT


def template_numbers(keys: Array) -> Array:
    return keys >> 3 * VALUE_BITS


def word_name(id: int, words: Sequence[str]) -> str:
    return words[id] if id >= 0 else next(marker for marker, own in MARKER_IDS.items() if own == id)


def describe(key: int, words: Sequence[str]) -> str:
    """`a _ message`, with `·` for any token and `[note]` for any word of the class of `note`."""
    template, shown = TEMPLATES[key >> 3 * VALUE_BITS], {0: "_"}
    for number, (distance, kind) in enumerate(template):
        name = word_name(int(first_ids(np.int64(key >> number * VALUE_BITS))), words)
        shown[distance] = name if kind == WORD else f"[{name}]"
    return (
        f"… {shown[0]} …"
        if template == BAG
        else " ".join(shown.get(at, "·") for at in range(min(shown), max(shown) + 1))
    )
