"""One spelling for each word, whatever its typography and letter case."""

import unicodedata

import regex

from nearsyn_spark.language.token_patterns import compiled

PLAIN_MARKS = {"’": "'", "\u2010": "-", "\u2011": "-"}
# Letters and digits that differ from others only in how they are printed. Superscripts and fractions mean more.
_PRINTED_FORMS = (
    r"[[\p{Block=Alphabetic_Presentation_Forms}\p{Block=Halfwidth_And_Fullwidth_Forms}"
    r"\p{Block=Arabic_Presentation_Forms_A}\p{Block=Arabic_Presentation_Forms_B}"
    r"[\p{Latin}&&\p{Decomposition_Type=Compat}]]&&[\p{L}\p{Nd}]]"
)
# Soft hyphens, direction marks and the like. Joiners change a Persian word or an emoji, and tags make a flag.
_INVISIBLE = r"[\p{Default_Ignorable_Code_Point}--[\u200c\u200d\p{Block=Tags}]]"
_TYPOGRAPHY = rf"({_PRINTED_FORMS}+)|{_INVISIBLE}(?<=[^\x00\s].)"
# A capital I in a word that has letters of Turkish or Azerbaijani alone. Romanian has ş too, but not after I.
_TURKISH_I = r"I(?:(?=[şŞ]|\p{L}{0,40}[ıİğĞ])|(?<=(?:[ıİğĞ]|I[şŞ])\p{L}{0,40}))"


def _plain_form(match: "regex.Match[str]") -> str:
    plain = unicodedata.normalize("NFKC", match[1] or "")
    return match[0] if " " in plain else plain  # A few Arabic ligatures are whole phrases.


def fold_typography(text: str) -> str:
    """Compose accents, undo ligatures and wide forms, and drop invisible characters."""
    if text.isascii():
        return text
    for printed, plain in PLAIN_MARKS.items():
        text = text.replace(printed, plain)
    return unicodedata.normalize("NFC", compiled(_TYPOGRAPHY).sub(_plain_form, text))


def fold_case(text: str, dotless_i: bool) -> str:
    """Put composed text in lower case. `I` becomes `ı` in Turkish words, or in all words with `dotless_i`."""
    if dotless_i:
        text = text.replace("I", "ı")
    if text.isascii():
        return text.lower()
    text = compiled(_TURKISH_I).sub("ı", text)
    return unicodedata.normalize("NFC", text.lower().replace("i\u0307", "i"))
