"""The one tokeniser, for counting and for look-ups.

No token or sentence end depends on anything beyond the nearest white space. Counting relies on that: it
tokenises each distinct run of non-space characters once, however often the run occurs.
"""

import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from itertools import repeat
from typing import NamedTuple

import msgspec
import regex

START, END, UNKNOWN = MARKERS = "<s>", "</s>", "<unk>"
GOOGLE_TAGS = "NOUN|VERB|ADJ|ADV|PRON|DET|ADP|NUM|CONJ|PRT|X|\\."

_UNSPACED = r"\p{Han}\p{Hiragana}"  # Written without spaces, so each character is a token.
_RUN = rf"[\p{{L}}\p{{N}}--{_UNSPACED}][\p{{L}}\p{{M}}\p{{N}}\u00ad\u200c\u200d--{_UNSPACED}]*+"
_JOINT = r"(?:[-\u2010\u2011'’_&]|(?<=\d)[.,:](?=\d))"
_ABBREVIATION = (
    r"(?:(?:\p{L}\p{M}*\.){2,8}|(?!I)\p{Lu}\p{M}*\."
    r"|(?i:mr|mrs|ms|dr|prof|st|mt|jr|sr|vs|cf|inc|ltd|corp|gen|col|lt|sgt|capt|rev|vol|pp|approx)\.)"
)
_TOKEN = "|".join(
    [
        r"[A-Za-z]++(?=\s|\Z)",  # Most tokens: nothing below need be tried.
        _ABBREVIATION,
        r"(?i:[cdjlmnst]|qu)['’](?=(?i:[aeiouyhàâéèêëîïôœû])\p{M}*\p{L})",  # French elision
        rf"{_RUN}(?:{_JOINT}{_RUN})*+",
        r"(?i:</?s>|<unk>)",
        r"\.{2,}|-{2,}",
        r"[^\s\p{Cc}\p{Cf}]\p{M}*",
    ]
)
_CLOSERS = r"[\"'”’»)\]」』]"
_SENTENCE_END = (
    rf"(?<=(?:[!?…।؟]|(?<!\.)\.){_CLOSERS}{{0,4}})(?![^\s\x00-\x1f])(?<!\b{_ABBREVIATION}{_CLOSERS}{{0,4}})"
    rf"|(?<=[。！？]{_CLOSERS}{{0,4}})(?![。！？]|{_CLOSERS})"
)
_PLAIN_TYPOGRAPHY = str.maketrans({"’": "'", "\u2010": "-", "\u2011": "-", "\u00ad": None})


@cache
def _pattern() -> "regex.Pattern[str]":
    """Matches a token, a line feed, or the empty string at the end of a sentence."""
    return regex.compile(rf"{_SENTENCE_END}|\n|{_TOKEN}", regex.V1 | regex.MULTILINE)


class Token(NamedTuple):
    word: str
    start: int
    end: int


class Tokeniser(msgspec.Struct, frozen=True):
    lowercase: bool = True
    tagged: bool = False
    split_clitics: bool = False
    split_hyphens: bool = False

    def fitted(self, counts: Mapping[str, int]) -> "Tokeniser":
        """Split `John's` and `well-known` if the corpus with these word counts did."""
        possessives = sum(count for word, count in counts.items() if word.endswith("'s") and word != "'s")
        compounds = sum(count for word, count in counts.items() if "-" in word[1:-1] and word[0].isalpha())
        return msgspec.structs.replace(
            self, split_clitics=counts.get("'s", 0) > possessives, split_hyphens=counts.get("-", 0) > 10 * compounds
        )

    def spell(self, text: str) -> str:
        """Words, one a line, as the tables spell them."""
        text = unicodedata.normalize("NFC", text.lower() if self.lowercase else text)
        if self.tagged:
            return regex.sub(rf"(?im)_(?:{GOOGLE_TAGS})$", lambda tag: tag[0].upper(), text)
        return text

    def split_runs(self, runs: str) -> list[str]:
        """For counting: the tokens of runs given one a line, with "" at a sentence end and "\\n" after a run."""
        tokens = "\0".join(_pattern().findall(runs))
        for fancy, plain in _PLAIN_TYPOGRAPHY.items():
            tokens = tokens.replace(chr(fancy), plain or "")
        return self.spell(tokens).split("\0")

    def ids_of_runs(self, runs: Iterable[str], ids: Mapping[str, int], unknown: int) -> dict[str, tuple[int, ...]]:
        """For each run without white space, the ids of the words that `tokens` gives; but much sooner."""
        distinct, otherwise = set(runs), repeat(unknown)
        simple = list(filter(str.isascii, filter(str.isalpha, distinct)))
        spelled = map(str.lower, simple) if self.lowercase else simple
        found: dict[str, tuple[int, ...]] = dict(zip(simple, zip(map(ids.get, spelled, otherwise)), strict=True))
        if others := list(distinct.difference(simple)):
            words = [word or END for word in self.split_runs("\n".join(others) + "\n")]
            if self.split_clitics or self.split_hyphens:
                words = [part for word in words for part in self._parts(word)]
            numbers, ends = tuple(map(ids.get, words, otherwise)), [at for at, word in enumerate(words) if word == "\n"]
            found |= {run: numbers[start + 1 : end] for run, start, end in zip(others, [-1, *ends], ends, strict=False)}
        return found

    def tokens(self, text: str) -> Iterator[Token]:
        """Tokens with their offsets in `text`, and an END token after each sentence or line."""
        for match in _pattern().finditer(text):
            if match[0] in ("", "\n"):
                yield Token(END, match.start(), match.start())
                continue
            start = match.start()
            for part in self._parts(match[0]):
                yield Token(self.spell(part.translate(_PLAIN_TYPOGRAPHY)), start, start + len(part))
                start += len(part)

    def word(self, typed: str) -> str:
        """A word or phrase that a user typed, as the tables spell it."""
        if self.tagged:
            return self.spell(typed.strip())
        return " ".join(token.word for token in self.tokens(typed) if token.word != END)

    def _parts(self, token: str) -> list[str]:
        if token.isalpha():
            return [token]
        hyphen = r"(?<=\p{L}\u00ad*)([-\u2010\u2011])(?=\p{L})"
        parts = regex.split(hyphen, token) if self.split_hyphens else [token]
        if self.split_clitics:
            parts[-1:] = regex.split(r"(?i)(?<=\p{L}\u00ad*)(?=['’](?:s|re|ve|ll|d|m)\u00ad*$)", parts[-1])
        return parts
