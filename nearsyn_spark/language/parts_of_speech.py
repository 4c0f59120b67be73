"""Parts of speech. Whatever a corpus's tag set, words carry the tags of Universal Dependencies, or Google's."""

import re
from functools import lru_cache

from nearsyn_spark.errors import UsageError, nearest_hint
from nearsyn_spark.language.tokeniser import WORD_TAGS

UNKNOWN_TAG = "X"
# The first pattern that matches a tag's beginning decides. They cover the sets of the Penn Treebank, Brown, CLAWS,
# STTS, EAGLES and TreeTagger's Romance languages.
TAG_PATTERNS = {
    "PUNCT": r"\W|SENT|PUN|PON|Y$|F[^OUW]",
    "NUM": r"NUM|CD|CRD|CARD|ORD|MC|Z$",
    "PROPN": r"NNP|NP|NE$|NAM|PROP",
    "NOUN": r"N",
    "VERB": r"V|MD$|BE|HV|DO",
    "DET": r"DT|WDT|PDT|AT|ART|DET|D[ABDIP]",
    "ADP": r"APPR|APPO|IN$|I[FIOW]|PRP:|PRF|PRE|SP",
    "PART": r"TO|RP|POS$|PTK|XX",
    "PRON": r"P|WP|APPGE|EX",
    "ADV": r"R|WRB|AV|ADV",
    "ADJ": r"J|A",
    "CONJ": r"C|KO",
    "INTJ": r"UH|ITJ|INT",
}
# MULTEXT-East writes a class as a capital, and its features in small letters, as in `Ncmsn`.
MULTEXT_TAG = re.compile(r"[A-Z][a-z][a-z0-9-]{2,}")
MULTEXT_CLASSES = {"S": "ADP", "M": "NUM", "A": "ADJ", "R": "ADV", "P": "PRON", "D": "DET", "C": "CONJ", "Q": "PART"}
FULL_NAMES = {"ADJECTIVE": "ADJ", "ADVERB": "ADV", "PRONOUN": "PRON", "PREPOSITION": "ADP", "NAME": "PROPN"}


@lru_cache(4096)
def universal_tag(tag: str) -> str:
    """Give the part of speech of a tag of any usual set."""
    if tag.upper() in WORD_TAGS:
        return tag.upper()
    if MULTEXT_TAG.fullmatch(tag) and tag[0] in MULTEXT_CLASSES and tag != "Prep":
        return MULTEXT_CLASSES[tag[0]]
    return next((name for name, start in TAG_PATTERNS.items() if re.match(start, tag.upper())), UNKNOWN_TAG)


def parse_part_of_speech(typed: str) -> str:
    """Give the tag that a user means by `verb`, `ADJ` or `adjective`."""
    tag = FULL_NAMES.get(typed.upper(), typed.upper())
    if tag not in WORD_TAGS:
        raise UsageError(f"there is no part of speech {typed!r}{nearest_hint(tag, WORD_TAGS)}")
    return tag


def split_tag(word: str) -> tuple[str, str]:
    """Part `fox_NOUN` into `fox` and `NOUN`. A word without a tag gets an empty one."""
    bare, _, tag = word.rpartition("_")
    return (bare, tag) if bare and tag in WORD_TAGS else (word, "")
