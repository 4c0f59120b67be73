"""The abbreviations that a text defines, as in `body mass index (BMI)` and `BMI (body mass index)`.

The places to look are those of Schwartz and Hearst (2003). They take the shortest stretch that has the letters in
order. Here each way of finding the letters has a cost, the cheapest wins, and a costly one defines nothing. A short
form without a capital may cost less, since any bracketed word could pass for one.
"""

import unicodedata
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearsyn_spark.corpus.segment import Segment
from nearsyn_spark.language.stop_words import is_function_word
from nearsyn_spark.language.tokeniser import MARKERS
from nearsyn_spark.numeric.arrays import Array, offsets_of, positions_in, ranges
from nearsyn_spark.numeric.jit import in_place, inline

DEFINITIONS = pa.schema({"short": pa.string(), "long": pa.string(), "cost": pa.float64()})
OPENERS = "(", "[", "（"
CLOSERS = ")", "]", "）"
REMARK_MARKS = ",", ";", ":"  # as in `(BMI; kg/m²)`
BARRIERS = *MARKERS, *OPENERS, *CLOSERS, ";", ":", ".", "=", "{", "}", "<", ">"  # No form holds one.

FEWEST_LETTERS = 2
MOST_LETTERS = 10
MOST_SHORT_TOKENS = 3  # as in `Na / K`
SPARE_TOKENS = 5  # A long form has at most this many tokens more than its short form has letters.
MOST_LONG_CHARACTERS = 200

# What it costs to take a letter from the start of a word, which is free, or from elsewhere; and to pass a word by.
NEXT_LETTER_COST = 0.6  # reGEx
INNER_LETTER_COST = 0.9  # meThotreXate
STRAY_LETTER_COST = 2.0  # from a word that did not give its initial
SMALL_WORD_COST = 0.4
WORD_COST = 1.9
SMALL_WORD_LETTERS = 3
# A definition may cost so much for each letter, and with a capital in its short form this much more.
COST_PER_LETTER = 0.5
CAPITAL_ALLOWANCE = 1.6
MOST_COST = 4.5
NO_WAY = 1e9


class Spellings(NamedTuple):
    """The letters and digits of a segment's words, in lower case and without accents."""

    offsets: Array
    letters: Array
    begins_part: Array  # whether the letter is the first of its word, or follows a hyphen or a digit


def find_definitions(segment: Segment, language: str) -> pa.Table:
    """Give a row of DEFINITIONS for each definition in the segment."""
    places = _places_to_look(segment)
    has_capital = _is_written(segment, places[:, 0], r"\p{Lu}")
    openers = np.maximum(places[:, 0], places[:, 2]) - 1
    is_plausible = has_capital | _is_written(segment, openers, "^ ")  # `print(text)` defines nothing.
    places, has_capital = places[is_plausible], has_capital[is_plausible]
    if not len(places):
        return DEFINITIONS.empty_table()
    is_near = np.zeros(len(segment.words), bool)
    for start, end in places.T.reshape(2, 2, -1):
        is_near[segment.tokens[ranges(start, end - start)]] = True
    words = segment.words.filter(is_near).to_pylist()
    tokens = (np.cumsum(is_near, dtype=np.int32) - 1)[segment.tokens]
    is_content = np.array([not is_function_word(word.lower(), language) for word in words])
    long_starts, costs = _find_long_forms(tokens, places, has_capital, _spell(words), is_content)

    is_defined = costs < NO_WAY
    short_starts, short_ends, _, long_ends = places[is_defined].T
    short = _join(segment, short_starts, short_ends)
    long = _join(segment, long_starts[is_defined], long_ends)
    return pa.table([short, long, costs[is_defined]], DEFINITIONS).filter(pc.match_substring_regex(short, r"\pL"))


def _is_written(segment: Segment, places: Array, pattern: str) -> Array:
    """Tell which of these tokens, as written and with any space before them, hold the pattern."""
    return pc.match_substring_regex(segment.written.take(segment.forms[places]), pattern).to_numpy(zero_copy_only=False)


def _places_to_look(segment: Segment) -> Array:
    """Give rows of a short form's start and end, and the start and end of the tokens that may be its long form."""
    marks = list(dict.fromkeys(BARRIERS + REMARK_MARKS))
    mark_of_word = positions_in(segment.words, marks)
    places = np.flatnonzero((mark_of_word >= 0)[segment.tokens])
    mark_at = mark_of_word[segment.tokens[places]]

    def is_among(some_marks: tuple[str, ...]) -> Array:
        return np.isin(marks, some_marks)[mark_at]

    opening = np.flatnonzero(is_among(OPENERS)[:-1] & is_among(CLOSERS + REMARK_MARKS)[1:])
    openers = places[opening]
    inner_starts = openers + 1
    inner_ends = places[opening + 1]
    inner_sizes = inner_ends - inner_starts
    after_barriers = np.append(0, places[is_among(BARRIERS)] + 1)
    rows = np.searchsorted(segment.offsets, openers, "right") - 1
    outer_starts = after_barriers[np.searchsorted(after_barriers, openers, "right") - 1].clip(segment.offsets[rows])
    is_whole = (inner_sizes > 0) & (outer_starts < openers) & (inner_ends < segment.offsets[rows + 1])

    most_tokens = MOST_LETTERS + SPARE_TOKENS
    short_inside = np.column_stack([inner_starts, inner_ends, np.maximum(outer_starts, openers - most_tokens), openers])
    long_inside = np.column_stack([openers - 1, openers, inner_starts, inner_ends])
    return np.vstack(
        [
            short_inside[is_whole & (inner_sizes <= MOST_SHORT_TOKENS)],
            long_inside[is_whole & (inner_sizes <= most_tokens)],
        ]
    )


def _spell(words: list[str]) -> Spellings:
    text = unicodedata.normalize("NFD", "\n".join(words).lower() + "\n")
    characters = np.frombuffer(text.encode("utf-32-le", "replace"), "U1")
    is_accent = (characters >= "\u0300") & (characters <= "\u036f")
    characters = characters[~is_accent]
    is_kept = np.strings.isalnum(characters)
    is_digit = np.strings.isdigit(characters)
    begins_part = np.append(True, ~is_kept[:-1] | (is_digit[:-1] != is_digit[1:]))
    word_ends = np.flatnonzero(characters == "\n")
    offsets = np.append(0, offsets_of(is_kept)[word_ends])
    return Spellings(offsets, characters[is_kept].view(np.uint32), begins_part[is_kept])


def _join(segment: Segment, starts: Array, ends: Array) -> pa.Array:
    words = segment.words.take(segment.tokens[ranges(starts, ends - starts)])
    return pc.binary_join(pa.ListArray.from_arrays(offsets_of(ends - starts).astype(np.int32), words), " ")


class Stretch(NamedTuple):
    """Room for the letters of some tokens, end to end. A part is a word, or what hyphens and digits cut one into."""

    letters: Array
    tokens: Array  # the place of each letter's token
    parts: Array  # the number of each letter's part
    passing_costs: Array  # what it costs to pass by all the parts before this one


@inline
def _fill(stretch: Stretch, tokens: Array, start: int, end: int, spellings: Spellings) -> int:
    """Put these tokens' letters into the stretch, and return how many there are: 0 if they do not fit."""
    size = 0
    part = -1
    part_size = 0
    for place in range(start, end):
        for at in range(spellings.offsets[tokens[place]], spellings.offsets[tokens[place] + 1]):
            if size == len(stretch.letters):
                return 0
            if spellings.begins_part[at]:
                part += 1
                part_size = 0
            part_size += 1
            cost = SMALL_WORD_COST if part_size <= SMALL_WORD_LETTERS else WORD_COST
            stretch.passing_costs[part + 1] = stretch.passing_costs[part] + cost
            stretch.letters[size] = spellings.letters[at]
            stretch.tokens[size] = place
            stretch.parts[size] = part
            size += 1
    return size


@inline
def _step_cost(long: Stretch, earlier: int, later: int) -> float:
    """What it costs to take the letter at `later` after the one at `earlier`."""
    part = long.parts[later]
    if part == long.parts[earlier]:
        return NEXT_LETTER_COST if later == earlier + 1 else INNER_LETTER_COST
    passed = long.passing_costs[part] - long.passing_costs[long.parts[earlier] + 1]
    return passed if long.parts[later - 1] != part else passed + STRAY_LETTER_COST


@inline
def _cheapest_from(first: int, short: Array, long: Stretch, size: int, costs: Array) -> float:
    """The least cost of finding the letters of `short` in order, with the first of them at `first`.

    costs[i] is that of the letters so far, with the last of them at i.
    """
    for at in range(first, size):
        costs[at] = 0.0 if at == first else NO_WAY
    for letter in short[1:]:
        for later in range(size - 1, first - 1, -1):
            costs[later] = NO_WAY
            if long.letters[later] == letter:
                for earlier in range(first, later):
                    if costs[earlier] < NO_WAY:
                        costs[later] = min(costs[later], costs[earlier] + _step_cost(long, earlier, later))
    cheapest = NO_WAY
    for last in range(first, size):
        left_over = long.passing_costs[long.parts[size - 1] + 1] - long.passing_costs[long.parts[last] + 1]
        cheapest = min(cheapest, costs[last] + left_over)
    return cheapest


def _make_stretch(size: int) -> Stretch:
    return Stretch(np.zeros(size, np.uint32), np.zeros(size, np.int64), np.zeros(size, np.int64), np.zeros(size + 1))


def _find_long_forms(
    tokens: Array, places: Array, has_capital: Array, spellings: Spellings, is_content: Array
) -> tuple[Array, Array]:
    """Give for each place the token at which its long form begins, and the cost, which is NO_WAY if it has none."""
    long_starts = np.zeros(len(places), np.int64)
    best_costs = np.full(len(places), NO_WAY)
    short = _make_stretch(MOST_LETTERS)
    long = _make_stretch(MOST_LONG_CHARACTERS)
    costs = np.zeros(MOST_LONG_CHARACTERS)
    _try_places(tokens, places, has_capital, spellings, is_content, short, long, costs, long_starts, best_costs)
    return long_starts, best_costs


@in_place
def _try_places(
    tokens: Array,
    places: Array,
    has_capital: Array,
    spellings: Spellings,
    is_content: Array,
    short: Stretch,
    long: Stretch,
    costs: Array,
    long_starts: Array,
    best_costs: Array,
) -> None:
    """Fill in `long_starts` and `best_costs`. `short`, `long` and `costs` are room for one place at a time."""
    for number in range(len(places)):
        short_start, short_end, start, end = places[number]
        letters = _fill(short, tokens, short_start, short_end, spellings)
        if letters < FEWEST_LETTERS or not is_content[tokens[end - 1]]:
            continue
        size = _fill(long, tokens, start, end, spellings)
        limit = min(COST_PER_LETTER * letters + CAPITAL_ALLOWANCE * has_capital[number], MOST_COST)
        is_long_inside = start > short_start
        for first in range(size - letters - 1, -1, -1):
            place = long.tokens[first]
            if tokens[place] == tokens[short_start] and short_end == short_start + 1:
                break  # The word is only repeated.
            begins_token = first == 0 or long.tokens[first - 1] != place
            if not begins_token or long.letters[first] != short.letters[0] or not is_content[tokens[place]]:
                continue
            if end - place > letters + SPARE_TOKENS or (is_long_inside and first > 0):
                continue
            cost = _cheapest_from(first, short.letters[:letters], long, size, costs)
            if cost <= limit and cost < best_costs[number]:
                best_costs[number] = cost
                long_starts[number] = place
