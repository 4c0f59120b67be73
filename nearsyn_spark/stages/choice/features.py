"""Features of a context, as 64-bit keys that can be read back.

A template names up to three places around the gap, and whether the word or its class is read at each. A key holds
the template's number in its top bits, and below that VALUE_BITS for what stands at each place, the first lowest.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.settings.methods import Method
from nearsyn_spark.stages.choice.context import MARKER_IDS, NOTHING, RARE_WORD, within

ABSENT = -1  # in the place of a key, where a context lacks the feature
MOST_PARTS = 3
VALUE_BITS = 19  # Three values leave six bits of a positive int64 for the template.
_TEMPLATE_SHIFT = MOST_PARTS * VALUE_BITS
_ID_OFFSET = -RARE_WORD  # A value is an id plus this, so that the markers' are not negative.

WORD = "word"
FINE_CLASS = "fine class"
BROAD_CLASS = "broad class"
_KINDS = [WORD, FINE_CLASS, BROAD_CLASS]
TEMPLATE_REACH = 4
_DISTANCES = [distance for distance in range(-TEMPLATE_REACH, TEMPLATE_REACH + 1) if distance]


class Part(NamedTuple):
    distance: int  # from the gap
    kind: str


Template = tuple[Part, ...]


def _make_templates(kind: str, *groups_of_distances: Sequence[int]) -> tuple[Template, ...]:
    return tuple(tuple(Part(distance, kind) for distance in distances) for distances in groups_of_distances)


_TRIGRAM_DISTANCES = [(-2, -1), (-1, 1), (1, 2)]
_FOURGRAM_DISTANCES = [(-3, -2, -1), (-2, -1, 1), (-1, 1, 2), (1, 2, 3)]
BAG: Template = (Part(0, WORD),)  # A word, wherever it stands.
PAIRS = _make_templates(WORD, [-1], [1], [-2], [2], [-3], [3], [-4], [4])
TRIGRAMS = _make_templates(WORD, *_TRIGRAM_DISTANCES)
FOURGRAMS = _make_templates(WORD, *_FOURGRAM_DISTANCES)
CLASSES = (
    *_make_templates(FINE_CLASS, [-2], [-1], [1], [2]),
    *_make_templates(BROAD_CLASS, *_TRIGRAM_DISTANCES, *_FOURGRAM_DISTANCES),
    (Part(-1, FINE_CLASS), Part(1, BROAD_CLASS)),
    (Part(-1, BROAD_CLASS), Part(1, FINE_CLASS)),
    (Part(1, WORD), Part(2, BROAD_CLASS)),
    (Part(-2, BROAD_CLASS), Part(-1, WORD)),
)
# A template's number is its place here. The numbers are stored in tables, so only append.
TEMPLATES = [BAG, *PAIRS, *TRIGRAMS, *FOURGRAMS, *CLASSES]
_NGRAMS_OF_ORDER = {3: TRIGRAMS, 4: FOURGRAMS}


class WordClasses(NamedTuple):
    """Each word's class, which is named by the id of its most frequent word.

    Both arrays end with the markers' ids, so that a negative id, which indexes from the end, is its own class.
    """

    fine: Array
    broad: Array


def pairs_within(reach: int) -> tuple[Template, ...]:
    return tuple(template for template in PAIRS if abs(template[0].distance) <= reach)


def method_keys(contexts: Array, method: Method) -> Array:
    """Return the keys of the features that a method reads, a row for each context."""
    keys = bag_keys(contexts, method.bag_reach, method.bag_repeats)
    if method.ngram_order:
        keys = np.hstack([keys, template_keys(contexts, _NGRAMS_OF_ORDER[method.ngram_order])])
    return keys


def _to_values(ids: Array) -> Array:
    """Words too far down the vocabulary to fit into a value count as rare words."""
    fits = ids < (1 << VALUE_BITS) - _ID_OFFSET
    return np.where(fits, ids, RARE_WORD).astype(np.int64) + _ID_OFFSET


def _read_values(contexts: Array, classes: WordClasses | None) -> Array:
    """Return a row of values for each kind and distance, and a last row of zeros for parts that a template lacks."""
    ids = within(contexts, TEMPLATE_REACH).T
    if classes:
        ids_by_kind = [ids, classes.fine.take(ids), classes.broad.take(ids)]
        is_missing = ids == NOTHING
    else:
        ids_by_kind = [ids]
        is_missing = (ids == NOTHING) | (ids == RARE_WORD)
    values = np.zeros((len(_KINDS) * len(_DISTANCES) + 1, len(contexts)), np.int64)
    for kind, kind_ids in enumerate(ids_by_kind):
        first_row = kind * len(_DISTANCES)
        values[first_row : first_row + len(_DISTANCES)] = np.where(is_missing, ABSENT, _to_values(kind_ids))
    return values


@cache
def _plan_keys(templates: tuple[Template, ...]) -> tuple[Array, Array]:
    """Return the top bits of each template's keys, and the row of `_read_values` for each part of each template."""
    numbers = np.array([TEMPLATES.index(template) for template in templates])
    value_rows = np.full((MOST_PARTS, len(templates)), -1)
    for template_place, template in enumerate(templates):
        for part_place, (distance, kind) in enumerate(template):
            value_rows[part_place, template_place] = _KINDS.index(kind) * len(_DISTANCES) + _DISTANCES.index(distance)
    return numbers[:, None] << _TEMPLATE_SHIFT, value_rows


def template_keys(contexts: Array, templates: tuple[Template, ...], classes: WordClasses | None = None) -> Array:
    """Return a column of keys for each template. Without `classes`, a template over a rare word is ABSENT."""
    top_bits, value_rows = _plan_keys(templates)
    values = _read_values(contexts, classes)
    keys = top_bits | values[value_rows[0]]
    for part in range(1, MOST_PARTS):
        keys |= values[value_rows[part]] << (part * VALUE_BITS)
    # An ABSENT value stays negative when it is shifted, and so makes the whole key negative.
    return np.maximum(keys, ABSENT).T


def word_keys(ids: Array) -> Array:
    """Return the BAG key of each word. Since BAG is template 0, the keys are in the order of the ids."""
    values = _to_values(ids)
    is_rare = values == RARE_WORD + _ID_OFFSET
    return np.where((ids == NOTHING) | is_rare, ABSENT, values)


def bag_keys(contexts: Array, reach: int, repeats: bool = False) -> Array:
    """Return the keys of the words within `reach` of the gap. Without `repeats`, a word's second key is ABSENT."""
    keys = word_keys(within(contexts, reach))
    if not repeats:
        keys.sort()
        is_repeat = keys[:, 1:] == keys[:, :-1]
        keys[:, 1:][is_repeat] = ABSENT
    return keys


def first_ids(keys: Any) -> Any:
    """Return the id in the first part of a key, or of each key of an array."""
    return (keys & ((1 << VALUE_BITS) - 1)) - _ID_OFFSET


def are_of_templates(keys: Array, templates: Sequence[Template]) -> Array:
    return np.isin(keys >> _TEMPLATE_SHIFT, [TEMPLATES.index(template) for template in templates])


def describe(key: int, words: Sequence[str]) -> str:
    """Write a feature as `a _ message`, with `·` for any token and `[note]` for any word of the class of `note`."""
    marker_of_id = {marker_id: marker for marker, marker_id in MARKER_IDS.items()}
    template = TEMPLATES[key >> _TEMPLATE_SHIFT]
    text_at = {0: "_"}
    for part, (distance, kind) in enumerate(template):
        word_id = first_ids(key >> (part * VALUE_BITS))
        word = words[word_id] if word_id >= 0 else marker_of_id[word_id]
        text_at[distance] = word if kind == WORD else f"[{word}]"
    if template == BAG:
        return f"… {text_at[0]} …"
    return " ".join(text_at.get(distance, "·") for distance in range(min(text_at), max(text_at) + 1))
