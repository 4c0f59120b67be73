"""What a token looks like, and where a sentence may end, in terms of Unicode's character properties.

The rules follow Unicode's text segmentation (UAX #29): WB is its Word_Break property and SB its Sentence_Break. They
add hyphenated words, elision, addresses and technical names. No rule looks past the nearest white space; what does
is decided beforehand, and written into the text as one of the MARKS.
"""

from functools import cache

import regex

# Control characters part runs as spaces do, so no run of the text itself holds one of these.
ABBREVIATED = "\x01"  # After a run: its last full stop is part of the word, and ends no sentence.
CONTINUED = "\x02"  # After a run: its last full stop is a token, and ends no sentence.
WORD_BREAK = "\x03"  # Between two words of a script without spaces.
MARKS = ABBREVIATED + CONTINUED + WORD_BREAK

# The letters of Chinese and Japanese, and of Thai and the others that Unicode leaves to a dictionary.
UNSPACED_LETTER = r"[[\p{Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Line_Break=SA}]&&[\p{L}\p{Nl}]]"
UNSPACED_STRETCH = rf"{UNSPACED_LETTER}(?:{UNSPACED_LETTER}|\p{{M}})*+"
CLOSERS = r"\p{SB=Close}{0,4}"  # quotation marks and brackets
DOTTED = r"(?:\p{L}\p{M}*\.|\p{Lu}\p{L}\.)(?:\p{L}\p{M}*\p{L}?\.){1,7}"  # U.S., e.g., Ph.D., EE.UU.

_LETTER = rf"[a-zA-Z0-9[[\p{{L}}\p{{N}}\p{{WB=ALetter}}]--{UNSPACED_LETTER}--\p{{Default_Ignorable_Code_Point}}]]"
_LETTERS = rf"{_LETTER}[{_LETTER}\p{{WB=Extend}}\p{{WB=Format}}\p{{WB=ZWJ}}]*+"
_SIGNS = r"(?<=\p{L}\d{0,3})(?:\+\+\d{0,2}|[+#])(?![\w+#])"  # C++, C++17, C#, CD4+
_JOINT = r"""(?:
    [-\u2010\u2011\u058a'’&\p{Pc}[\p{WB=MidLetter}--[:：﹕︓]]]   # well-known, isn't, R&D, max_size, col·lecció
  | (?<=\d) [:\u066b\p{WB=MidNumLet}[\p{WB=MidNum}--[;，；]]] (?=\d)   # 1,000.5 and 12:30
  | \. (?=\p{Ll}|\p{Lu}(?!\p{M}*\p{Ll}))                      # node.js and ASP.NET, but not ended.Then
  | (?<=\p{Lu}) \. (?=\d)                                    # X.509
  | (?<=\p{Hebrew}) " (?=\p{Hebrew})                          # a Hebrew acronym
)"""
_LEADING_DOT = r"(?<![^\s\p{Ps}\"“‘`/])\.(?=\p{Ll}|\p{Lu}{2})"  # .NET, .gitignore
_ABBREVIATION_DOT = rf"\.(?:(?={CLOSERS}{ABBREVIATED})|(?<=\p{{L}}\.)(?=[,;:]))"
# The limits here and in addresses keep a line of machine-made text from becoming one endless token.
_WORD = rf"""
    (?:{_LEADING_DOT})? {_LETTERS}(?:{_SIGNS})? (?:{_JOINT}{_LETTERS}(?:{_SIGNS})?){{0,63}}+ (?:{_ABBREVIATION_DOT})?
"""
# I/O, TCP/IP and km/h are too short to be two words, unless they are steps of a path.
_SLASHED = r"(?<!/)(?:\p{L}{1,2}/\p{L}{1,3}|\p{L}{3}/\p{L}{1,2})(?![\w/+\#-]|\.\w)"

_VOWEL = r"[aeiouyàâèéêëìíîïòóôùúûœAEIOUYÀÂÈÉÊËÌÍÎÏÒÓÔÙÚÛŒ]"
# French, Italian and Catalan drop a last vowel before another vowel. Names such as Hawai'i and O'Hara drop nothing.
_ELIDED = rf"""
    (?:[cdjlmnstvCDJLMNSTV] | \p{{L}}{{0,6}}(?:[qQ][uU]|ll|LL)) ['’] (?={_VOWEL}|[hH]\p{{L}})
  | \p{{L}}{{1,7}}[\p{{Latin}}--{_VOWEL}] ['’] (?={_VOWEL}\p{{M}}*\p{{L}}{{2}}|è|e\u0300)
"""

# A bare name such as example.org looks like node.js. Only these endings show that it is an address.
WEB_DOMAINS = ".com", ".org", ".edu", ".gov"
_HOST_LABEL = rf"{_LETTER}[{_LETTER}\p{{M}}-]{{0,62}}+"
_EMAIL = rf"(?:mailto:)?{_LETTER}[{_LETTER}\p{{M}}._%+'’-]{{0,63}}+@{_HOST_LABEL}(?:\.{_HOST_LABEL}){{0,8}}"
_URL_CHARACTER = r"[[\w\x21-\x7e]--[<>\"`()\[\]{}]]"
_URL = rf"""
    (?: [a-zA-Z][a-zA-Z0-9+]{{1,15}}+:// | [wW]{{3}}\.(?=\w) | (?:{_HOST_LABEL}\.){{1,8}}[a-z]{{2,12}}(?::\d+)?/(?=\w) )
    (?: {_URL_CHARACTER} | \({_URL_CHARACTER}{{0,100}}+\) ){{0,2000}}
    (?<![.,;:!?'*])   # The sentence's punctuation is not the address's.
"""

_SENTENCE_END = rf"""
    (?<= (?:[!?…]|(?<!\.)\.|(?<=\p{{Greek}}\p{{M}}*)[;\u037e]|[\p{{Sentence_Terminal}}--\p{{ASCII}}]) {CLOSERS} ) (?!\S)
    # Outside ASCII a mark has no other use, so no space need follow it.
  | (?<= [\p{{SB=STerm}}--\p{{ASCII}}] [\p{{Pe}}\p{{Pf}}"']{{0,4}} ) (?![\p{{Sentence_Terminal}}\p{{Pe}}\p{{Pf}}"'])
"""
_ALTERNATIVES = [
    r"(?<![^\s(])[A-Za-z]++(?=[,;:)]?\.?(?!\S))",  # Most tokens, for which nothing below need be tried.
    _SENTENCE_END,
    r"[\n,()]",
    UNSPACED_STRETCH,
    # One quick look ahead spares most words the rules for addresses and elision.
    rf"(?=\w[\w.:%+'’-]{{0,255}}+[@/]|[wW]{{3}}\.)(?:{_URL}|{_EMAIL}|{_SLASHED})",
    rf"(?=\p{{L}}{{1,8}}+['’])(?:{_ELIDED})",
    rf"{DOTTED}(?!\p{{Ll}})",
    _WORD,
    r"</?[sS]>|<(?i:unk)>",
    r"\.{2,}|-{2,}",
    r"(?![\s\p{Cc}\p{Cf}\p{Default_Ignorable_Code_Point}])\X",  # Any other grapheme: a mark, a symbol, an emoji.
]
_TOKEN = "|".join(_ALTERNATIVES)


@cache
def compiled(pattern: str) -> "regex.Pattern[str]":
    """Compile a pattern when it is first needed, since most look-ups need none."""
    return regex.compile(pattern, regex.V1 | regex.VERBOSE)


def token_pattern() -> "regex.Pattern[str]":
    """Give the pattern that matches a token, a line feed, or nothing at the end of a sentence."""
    return compiled(_TOKEN)


def token_or_space_pattern() -> "regex.Pattern[str]":
    """Give the pattern that matches the same, and also a space."""
    return compiled(rf"{_TOKEN}|\x20")


def is_address(word: str) -> bool:
    """Tell whether a word is a URL or an e-mail address."""
    if word.lower().endswith(WEB_DOMAINS):
        return word.rfind(".") > 0
    may_be = "@" in word or "/" in word or word[:4].lower() == "www."
    return may_be and bool(compiled(f"{_URL}|{_EMAIL}").match(word))
