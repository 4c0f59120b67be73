"""Words that should not leave the store unasked: slurs, and whatever is shaped like personal data or a secret."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

from nearsyn_spark.language.slurs import is_slur
from nearsyn_spark.language.token_patterns import is_address

HIDDEN = "…"

# A phrase or a feature may hold an address that another tokeniser cut at its marks. `amig@s` is a word.
EMAIL = re.compile(r"[\w.+%-](?:@[\w-]+\.?| @ [\w-]+ ?\. ?)\w")
PASSWORD_IN_URL = re.compile(r"(?<=://)[^\s@/:]+:[^\s@]*@")
URL_WITH_QUERY = re.compile(r"[\w/]\?[\w.-]+=\S")

# Digits in groups, as in 4111-1111-1111-1111, (555) 123-4567 and 01.23.45.67.89.
DIGIT_GROUPS = re.compile(r"\d+(?:(?:[-\u2010-\u2015./_,: ]|\) ?| - )\d+)*")
FEWEST_GROUPED_DIGITS = 7  # a local phone number
FEWEST_UNBROKEN_DIGITS = 9  # a social-security number
YEAR = r"(?:1\d|20)\d\d"
ORDINARY_NUMBER = re.compile(
    "|".join(
        [
            r"\d{1,3}(?:,\d{2,3})*,\d{3}(?:\.\d+)?",  # with thousands marked, in the Indian way too
            r"\d{1,3}(?:\.\d{3})+(?:,\d+)?",
            r"\d{1,6}(?:\.\d+|,\d{1,8})",  # a decimal fraction
            rf"{YEAR}[-./]\d\d?[-./]\d\d?|\d\d?[-./]\d\d?[-./]{YEAR}",  # a date
            rf"{YEAR}(?:[-\u2010-\u2015./_, ]{{1,3}}{YEAR})+",  # years
            r"\d\d?(?:\.\d\d?){1,2}\.\d{1,5}|\d\d?\.\d\d?\.\d{4,5}\.\d{1,4}",  # a version
        ]
    )
)
RANGE = re.compile(r"([\d.]+)(?:[-\u2010-\u2015/ ]| - )([\d.]+)")
LONGEST_LIFE_YEARS = 120
MOST_ROUND_DIGITS = 3  # 2500000000 is a round number, and 2500000001 may be someone's.

UUID = re.compile(r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
# Keys that their issuers mark with a prefix: AWS, Google, GitHub, GitLab, Slack, Stripe, npm and Hugging Face.
PREFIXED_KEY = re.compile(
    r"(?i)(?<![a-z0-9])(?:(?:akia|asia)[a-z0-9]{16}(?![a-z0-9])|aiza[\w-]{30}|glpat-[\w-]{16}|xox[abeprs]-[\w-]{10}"
    r"|(?:gh[opusr]|github_pat|[sprw]k_(?:live|test)|whsec|npm|hf)_[a-z0-9]{16})"
)
KEY_ALPHABET_RUN = re.compile(r"(?i)[a-z0-9_+/=-]{12,}")
KEY_JOINTS = re.compile(r"[_+/=-]")
# A part of an ordinary compound, as in `mid-19th-century` and `x86_64-linux-gnu`.
WORDLIKE_PART = re.compile(r"(?i)\d{1,4}[a-z]{0,5}|[a-z]{1,12}\d{1,4}[a-z]?\d?")
NUMBERED_WORD = re.compile(r"(?i)[a-z]+\d{1,4}")  # as in `compareexchange64`
SHORTEST_KEY = 16
LEAST_SWITCHES = 5  # between letters and digits, in a shorter key
SHORTEST_KEY_OF_LETTERS = 32
LEAST_VOWEL_SHARE = 0.25  # Even German compounds have this many, and random letters have 6 in 26.
RARE_IN_WORDS = re.compile(r"(?i)q(?!u)|(?<![aeiouy])(?:j(?![aeiouy])|x)")


def why_sensitive(term: str) -> str | None:
    """The kind of sensitive word that a word or phrase holds, if it holds any."""
    if len(term) < SHORTEST_KEY and term.isalpha():  # most words
        return "slurs" if is_slur(term) else None
    if EMAIL.search(term):
        return "e-mail addresses"
    if PASSWORD_IN_URL.search(term) or URL_WITH_QUERY.search(term) or _holds_key(term):
        return "key-like tokens"
    if "/" in term and any(map(is_address, term.split())):  # A path may name a person, or grant access.
        return "web addresses"
    if any(map(_is_personal_number, DIGIT_GROUPS.findall(term))):
        return "phone, card and identity numbers"
    return "slurs" if is_slur(term) else None


def _is_personal_number(number: str) -> bool:
    """Whether these digits, with the marks between them, are many and are no quantity, date, range or version."""
    digits = sum(map(str.isdigit, number))
    if digits < FEWEST_GROUPED_DIGITS or ORDINARY_NUMBER.fullmatch(number):
        return False
    listed = re.split("[,:]", number)  # These marks part numbers, and not the groups of one.
    if len(listed) > 1:
        return any(map(_is_personal_number, listed))
    if number.isdigit():
        return digits >= FEWEST_UNBROKEN_DIGITS and not _is_round(number)
    bounds = RANGE.fullmatch(number)
    return not (bounds and _is_range(*bounds.groups()))


def _is_round(digits: str) -> bool:
    """Whether a number is round in tens, or is next to a power of two as the limits of integers are."""
    if len(digits) > len(str(2**128)):
        return False
    value = int(digits)
    is_binary_limit = value.bit_count() == 1 or (value + 1).bit_count() == 1
    return is_binary_limit or len(digits.rstrip("0")) <= MOST_ROUND_DIGITS


def _is_range(first: str, last: str) -> bool:
    """Whether two numbers are like `500-1000`, `987-1040` or `0.001-0.005`, and unlike `555-1234`."""
    if not (first + last).isdigit():
        return all(ORDINARY_NUMBER.fullmatch(end) or len(end) <= len("999") for end in (first, last))
    if first.startswith("0") or last.startswith("0") or max(len(first), len(last)) >= FEWEST_UNBROKEN_DIGITS:
        return False
    is_span_of_years = 0 < int(last) - int(first) <= LONGEST_LIFE_YEARS
    return is_span_of_years or (first.endswith("0") and last.endswith("0"))


def _holds_key(term: str) -> bool:
    if UUID.search(term) or PREFIXED_KEY.search(term):
        return True
    return any(map(_is_key_like, KEY_ALPHABET_RUN.findall(term)))


def _is_key_like(run: str) -> bool:
    """Whether a run of ASCII letters, digits and joints looks drawn at random."""
    parts = [part for part in KEY_JOINTS.split(run) if part and not part.isdigit()]
    switches = sum(left.isdigit() != right.isdigit() for part in parts for left, right in pairwise(part))
    return switches >= LEAST_SWITCHES or any(_is_random(part, len(run)) for part in parts)


def _is_random(part: str, run_length: int) -> bool:
    """The longer a part is, the less evidence is needed. Digits within a word are evidence too."""
    has_few_vowels = sum(letter in "aeiouy" for letter in part.lower()) < LEAST_VOWEL_SHARE * len(part)
    has_rare_letters = bool(RARE_IN_WORDS.search(part))
    if part.isalpha():
        if len(part) >= SHORTEST_KEY_OF_LETTERS:
            return has_few_vowels or has_rare_letters
        return len(part) >= SHORTEST_KEY and has_few_vowels and has_rare_letters
    if WORDLIKE_PART.fullmatch(part):
        return False
    if NUMBERED_WORD.fullmatch(part):
        return has_few_vowels or has_rare_letters
    return run_length >= SHORTEST_KEY or has_rare_letters


def redact(text: str) -> str:
    """A path, a setting or a message, with `…` in place of each sensitive part."""
    text = PASSWORD_IN_URL.sub(HIDDEN, text)
    text = DIGIT_GROUPS.sub(lambda number: HIDDEN if _is_personal_number(number[0]) else number[0], text)
    return re.sub(r"[^\s/\\]+", lambda part: HIDDEN if why_sensitive(part[0]) else part[0], text)


def count_reasons(reasons: Iterable[str]) -> str:
    """Say how often each reason occurs, as in `slurs: 2, e-mail addresses: 1`."""
    counts = sorted(Counter(reasons).items(), key=lambda item: (-item[1], item[0]))
    return ", ".join(f"{reason}: {count:,}" for reason, count in counts)
