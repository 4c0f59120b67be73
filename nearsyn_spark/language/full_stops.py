"""Whether a full stop ends its sentence, which only the words around it can tell.

A run is a stretch of text between ASCII white space. Unicode's rule is that a full stop ends a sentence unless lower
case follows. Here that holds only after a short word, and on a line that itself begins with a capital; and
abbreviations, initials and ordinal numbers are told by their shape and their neighbours.
"""

import re
from enum import Enum, auto
from functools import lru_cache

from nearsyn_spark.language.abbreviations import TITLES, WORDS_REMEMBERED, is_function_word, is_listed_abbreviation
from nearsyn_spark.language.token_patterns import ABBREVIATED, CLOSERS, CONTINUED, DOTTED, compiled

ENDS = ""
LINE_END = "<s>"  # It stands for a line break inside a record.
SENTENCE_END = "</s>"
LONGEST_ABBREVIATION = 6  # letters, as in approx. and Messrs.
LONGEST_LABEL = 4  # letters of a word that numbers something, as in Abb. 3 and Sect. 2
# German writes an ordinal number with a full stop, and nearly always after one of these.
GERMAN_ARTICLES = {"der", "die", "das", "dem", "den", "des", "am", "im", "vom", "zum", "zur", "beim", "ins"}

_LAST_WORD = rf"""(?r)
    (?: (?<![^\s\p{{Ps}}\p{{Pi}}"'„¿¡—–]) (?<!\p{{L}}') | (?<=\p{{L}}['’])(?=\p{{L}}{{3}}) )   # alone, or as in l'art.
    ( {DOTTED} | (?:\p{{L}}\p{{M}}*){{1,{LONGEST_ABBREVIATION}}}\. | \d{{1,3}}\. ) {CLOSERS}
"""
_FIRST_WORD = r"""
    [\p{P}\p{Sk}]{0,4}+
    (?: (\p{Lu}\p{M}*\.) | (\d) | ((?:\p{L}\p{M}*)++) (?!\d|[.:@_(][\w/:)]) )   # Code and addresses are no words.
"""
_CONSONANTS = re.compile(r"[B-DF-HJ-NP-TV-XZb-df-hj-np-tv-xz][b-df-hj-np-tv-xz]{1,3}")  # Mr, Sgt, bzw
_STOP_BEFORE_RUN = re.compile(r"\.[^\w \n]{0,4}(?= +([^ \n]+))")
_LINE_BREAK = re.compile(rf"(\n|{LINE_END}(?<![^ \n]{LINE_END})(?![^ \n]))")


class Opening(Enum):
    """How a run begins."""

    NOTHING = auto()  # The line has no such run.
    FUNCTION_WORD = auto()  # the
    LOWER_CASE = auto()  # moss
    STARTER = auto()  # The
    CAPITAL = auto()  # Smith
    INITIAL = auto()  # J.
    NUMBER = auto()
    OTHER = auto()  # iPhone, a symbol, or a script without capitals


IN_LOWER_CASE = Opening.FUNCTION_WORD, Opening.LOWER_CASE


@lru_cache(WORDS_REMEMBERED)
def _opening(run: str) -> Opening:
    if run in ("", LINE_END, SENTENCE_END):
        return Opening.NOTHING
    match = compiled(_FIRST_WORD).match(run)
    if not match:
        return Opening.OTHER
    initial, digit, word = match.groups()
    if initial:
        return Opening.INITIAL
    if digit:
        return Opening.NUMBER
    if word.islower():
        return Opening.FUNCTION_WORD if is_function_word(word) else Opening.LOWER_CASE
    if word[0].isupper():
        is_acronym = len(word) > 1 and word.isupper()
        return Opening.STARTER if not is_acronym and is_function_word(word.lower()) else Opening.CAPITAL
    return Opening.OTHER


def is_starter(run: str) -> bool:
    """Tell whether a run begins with a word such as `The`. Only a word of consonants goes on before one: `Dr. Who`."""
    return _opening(run) is Opening.STARTER


@lru_cache(WORDS_REMEMBERED)
def _last_word(run: str) -> str:
    """Give the word before the run's closing full stop, or "" if there is none that could be an abbreviation."""
    match = compiled(_LAST_WORD).match(run)  # The pattern is matched backwards, from the end.
    return match[1][:-1] if match else ""


def judge_full_stop(first: str, previous: str, run: str, following: str) -> str:
    """Give the mark for a run: ENDS, ABBREVIATED or CONTINUED.

    The other three are the line's first run and those beside this one, with "" for none.
    """
    word = _last_word(run)
    after = _opening(following) if word else Opening.NOTHING
    if after is Opening.NOTHING:
        return ENDS
    if after is Opening.STARTER and not _CONSONANTS.fullmatch(word):
        return ENDS
    if "." in word:
        return ABBREVIATED
    case_says_no_end = after in IN_LOWER_CASE and _opening(first) not in IN_LOWER_CASE
    if word.isdigit():
        return ABBREVIATED if case_says_no_end or previous.lower() in GERMAN_ARTICLES else ENDS
    if _is_abbreviation(word, _opening(previous), after, case_says_no_end):
        return ABBREVIATED
    is_label = after is Opening.NUMBER and word[0].isupper() and len(word) <= LONGEST_LABEL
    return CONTINUED if case_says_no_end or is_label else ENDS


def _is_abbreviation(word: str, before: Opening, after: Opening, case_says_no_end: bool) -> bool:
    """Tell whether a word of letters is an abbreviation in the middle of a sentence."""
    is_letter = len(word) == 1
    has_no_vowel = bool(_CONSONANTS.fullmatch(word))
    if case_says_no_end or after is Opening.NUMBER:  # et al. found; p. 5
        return is_letter or has_no_vowel or is_listed_abbreviation(word.lower())
    if is_letter:
        if word == "I":  # the pronoun or the numeral, more often than an initial
            return Opening.INITIAL in (before, after)
        return after is Opening.INITIAL or before is not Opening.LOWER_CASE  # by J. Smith, but vitamin C. Bakers
    if word.islower():
        is_unit = before is Opening.NUMBER  # 5 km. Paris
        # The lists' entries in ASCII include everyday words such as `art`; those like `núm` and `ул` do not.
        is_sure = has_no_vowel or word in TITLES or (not word.isascii() and is_listed_abbreviation(word))
        return is_sure and after is not Opening.STARTER and not is_unit
    if after is Opening.STARTER:
        return before is not Opening.CAPITAL  # Dr. Who, but Main St. The
    return has_no_vowel or (word.istitle() and is_listed_abbreviation(word.lower()))


def mark_full_stops(text: str) -> str:
    """Put its mark after each run whose full stop does not end the sentence. Only spaces and line feeds part runs."""
    first_stop = text.find(".")  # This skips to it ten times as fast as the pattern would.
    if first_stop < 0 or not _STOP_BEFORE_RUN.search(text, first_stop):
        return text
    if "\n" in text or LINE_END in text:
        return "".join(map(_mark_line, _LINE_BREAK.split(text)))
    return _mark_line(text)


def _mark_line(line: str) -> str:
    first = line.lstrip(" ").partition(" ")[0]

    def mark(stop: re.Match[str]) -> str:
        run = _run_before(line, stop.end())
        previous = _run_before(line, stop.end() - len(run))
        return stop[0] + judge_full_stop(first, previous, run, following=stop[1])

    return _STOP_BEFORE_RUN.sub(mark, line)


def _run_before(line: str, end: int) -> str:
    """Give the last run of `line[:end]`, or "" if it has none."""
    while end and line[end - 1] == " ":
        end -= 1
    return line[line.rfind(" ", 0, end) + 1 : end]
