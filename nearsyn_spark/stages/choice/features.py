"""Features of a context, as integers that can be read back: six bits for a template, then up to three values."""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.stages.choice.context import MARKER_IDS, NOTHING, RARE_WORD, column

ABSENT = -1
VALUE_BITS = 19
# A part of a template is a distance from the gap, and what is read there.
WORD, FINE_CLASS, BROAD_CLASS = "word", "fine class", "broad class"
Template = tuple[tuple[int, str], ...]


def _each(kind: str, *groups: Sequence[int]) -> tuple[Template, ...]:
    return tuple(tuple((distance, kind) for distance in group) for group in groups)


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
_NEAR = [-4, -3, -2, -1, 1, 2, 3, 4]


class WordClasses(NamedTuple):
    """Clusters of words, each named by the id of its most frequent word. Both end with the markers' own ids,
    so that a negative id indexes itself."""

    fine: Array
    broad: Array


def _values(ids: Array) -> Array:
    """Words too far down the vocabulary to fit are rare words here."""
    return np.where(ids < (1 << VALUE_BITS) - _SHIFT, ids, RARE_WORD).astype(np.int64) + _SHIFT


@cache
def _layout(templates: tuple[Template, ...]) -> tuple[Array, Array]:
    """The templates' numbers, and for each of three parts the row of `template_keys`'s values that it reads."""
    rows = np.full((3, len(templates)), 3 * len(_NEAR))
    for at, template in enumerate(templates):
        for part, (distance, kind) in enumerate(template):
            rows[part, at] = (WORD, FINE_CLASS, BROAD_CLASS).index(kind) * len(_NEAR) + _NEAR.index(distance)
    return np.array([TEMPLATES.index(template) for template in templates])[:, None] << 3 * VALUE_BITS, rows


def template_keys(contexts: Array, templates: tuple[Template, ...], classes: WordClasses | None = None) -> Array:
    """A column of keys for each template. Without `classes`, a template over a rare word is ABSENT."""
    ids, (numbers, rows) = contexts[:, column(_NEAR[0]) : column(_NEAR[-1]) + 1].T, _layout(templates)
    values = np.zeros((3 * len(_NEAR) + 1, len(contexts)), np.int64)
    missing = ids == NOTHING if classes else (ids == NOTHING) | (ids == RARE_WORD)
    for kind, named in enumerate([ids, *(own.take(ids) for own in classes or ())]):
        # A negative value stays negative when shifted, and so makes the whole key negative.
        values[kind * len(_NEAR) : (kind + 1) * len(_NEAR)] = np.where(missing, ABSENT, _values(named))
    keys = numbers | values[rows[0]]
    for part in (1, 2):
        keys |= values[rows[part]] << part * VALUE_BITS
    return np.maximum(keys, ABSENT).T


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


def first_ids(keys: Any) -> Any:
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
        name = word_name(first_ids(key >> number * VALUE_BITS), words)
        shown[distance] = name if kind == WORD else f"[{name}]"
    return (
        f"… {shown[0]} …"
        if template == BAG
        else " ".join(shown.get(at, "·") for at in range(min(shown), max(shown) + 1))
    )
