"""What Lucene's analysers make of a term. One that they delete makes a search engine reject the whole synonym file."""

import regex

from nearsyn_spark.language.stop_words import is_stop_word

# The letters and digits that Lucene 8's StandardTokenizer drops. Nearly all were added to Unicode after version 9.
# The tests compare these ranges with Lucene's behaviour, for every character.
UNKNOWN_TO_LUCENE = (
    "\u0558\u0560\u0588-\u058c\u05ef\u0860-\u088f\u08b5\u08be-\u08c9\u09fc\u0c5c-\u0c5d\u0cdc-\u0cdd\u0d04\u0e86"
    "\u0e89\u0e8c\u0e8e-\u0e93\u0e98\u0ea0\u0ea8-\u0ea9\u0eac\u170d\u171f\u1878\u1b4c\u1c89-\u1cbf\u1cf2-\u1cf3\u1cfa"
    "\u208f\u209d-\u209f\u2c2f\u2c5f\u3006\u312e-\u312f\u31bb-\u31bf\u4db6-\u4dbf\u9fd6-\u9fff\ua7af\ua7b8-\ua7f6"
    "\ua8fe\uab66-\uab6d\uff9e-\uff9f\U0001032d-\U0001032f\U00010570-\U000105f3\U00010780-\U000107bf"
    "\U00010940-\U00010959\U00010a34-\U00010a35\U00010d00-\U00010ff6\U00011071-\U00011075\U00011144-\U00011147"
    "\U0001123f-\U00011240\U00011380-\U000113d3\U0001145f-\U00011461\U000116b8\U000116d0-\U000116e3\U0001171a"
    "\U00011740-\U0001182b\U00011900-\U00011abf\U00011b0a-\U00011bf9\U00011d00-\U00011fb0\U00012f90-\U00012ff0"
    "\U0001342f-\U000143fa\U00016100-\U00016139\U00016a70-\U00016ac9\U00016d40-\U00016ed3\U00016f45-\U00016f4a"
    "\U00016fe1-\U0001affe\U0001b002-\U0001b2fb\U0001ccf0-\U0001ccf9\U0001d6a6\U0001df00-\U0001e7fe\U0001e94b"
    "\U0002a6d7-\U0002a6df\U0002b735-\U0002b73f\U0002b81e\U0002cea2-\U0002ee5d\U00030000-\U0003fc3f"
)
KEPT_CHARACTER = regex.compile(rf"[[\p{{L}}\p{{Nd}}]--[{UNKNOWN_TO_LUCENE}]]", regex.V1)
UNKNOWN_CHARACTER = regex.compile(f"[{UNKNOWN_TO_LUCENE}]")
WORD_BOUNDARY = regex.compile(r"\b", regex.V1 | regex.WORD)  # Unicode's, which Lucene follows
DROPPED_AT_EDGES = regex.compile(r"^[^\p{L}\p{Nd}_]+|[^\p{L}\p{M}\p{Nd}_]+$")
# The English analyser strips a possessive, and the French and Italian ones an elided article, before stop words go.
CLITIC = regex.compile(r"['’＇]s$|^(?:\p{L}|qu|all|dall|dell|nell|sull|coll|un)['’](?=\p{L})")
MERE_PUNCTUATION = ",;:!?()\"'"  # At a word's edge these are no part of its meaning, nor is a last full stop.
INNER_HYPHEN = regex.compile(r"(?<=\w)-(?=\w)")
# Snowball has since taken these off its lists, but Lucene 8 still deletes them.
FORMER_STOP_WORDS = {
    "fi": {"tallä", "tuotä"},
    "fr": {"as", "aura", "auras", "avions", "est", "fût", "sommes", "son", "été", "étés"},
    "sv": {"sitta"},
}


def _is_deleted(token: str, language: str) -> bool:
    forms = token, CLITIC.sub("", token)
    return any(is_stop_word(form, language) or form in FORMER_STOP_WORDS.get(language, ()) for form in forms)


def without_hyphens(term: str) -> str:
    """An engine takes `file-system` and `file system` for the same two words."""
    return INNER_HYPHEN.sub(" ", term) if "-" in term else term


def _tokens(term: str) -> list[str]:
    if term.isascii() and term.replace(" ", "").isalnum():  # most terms
        return term.lower().split()
    pieces = WORD_BOUNDARY.split(UNKNOWN_CHARACTER.sub(" ", term))
    return [DROPPED_AT_EDGES.sub("", piece).lower() for piece in pieces if KEPT_CHARACTER.search(piece)]


def why_unusable(term: str, language: str, is_curated: bool) -> str | None:
    """The reason, if an analyser would delete the whole term or leave a hole in it.

    Curators know where their stop filter stands, so their phrases may hold stop words among other words.
    """
    is_stopped = [_is_deleted(token, language) for token in _tokens(term)]
    if all(is_stopped) or (any(is_stopped) and not is_curated):
        return "stop words and punctuation"
    return None


def has_only_inner_stop_words(term: str, language: str) -> bool:
    """Whether a term is like `quality of life`, which keeps its meaning wherever a stop filter comes after the rules.

    One like `vitamin a` does not: it would find every vitamin.
    """
    tokens = _tokens(term)
    return bool(tokens) and not _is_deleted(tokens[0], language) and not _is_deleted(tokens[-1], language)


def lost_signs(term: str) -> dict[str, str]:
    """Give each word of a term whose signs the standard tokeniser drops, with what is left: `c++` and `c`."""
    losses = {}
    for word in term.split(" "):
        bare = word if word.isalnum() else DROPPED_AT_EDGES.sub("", word)
        if bare and bare != word.strip(MERE_PUNCTUATION).removesuffix("."):
            losses[word] = bare
    return losses
