"""Finding the words of Chinese, Japanese, Thai and other scripts without spaces, by ICU's dictionaries."""

import regex
from icu4py.breakers import WordBreaker

from nearsyn_spark.language.token_patterns import UNSPACED_STRETCH, WORD_BREAK, compiled

# A stretch of up to this many characters with white space on both sides is a word of a text that came segmented.
# Few words are longer than 中华人民共和国, and a clause that short still has punctuation beside it.
LONGEST_SEGMENTED_WORD = 7


def _break_stretch(stretch: "regex.Match[str]") -> str:
    before = stretch.string[max(stretch.start() - 1, 0) : stretch.start()]
    after = stretch.string[stretch.end() : stretch.end() + 1]
    stands_alone = not (before + after).strip()
    if stands_alone and len(stretch[0]) <= LONGEST_SEGMENTED_WORD:
        return stretch[0]
    return WORD_BREAK.join(WordBreaker(stretch[0], "und"))


def mark_word_breaks(text: str) -> str:
    """Put WORD_BREAK between the words that no space parts."""
    return compiled(UNSPACED_STRETCH).sub(_break_stretch, text)
