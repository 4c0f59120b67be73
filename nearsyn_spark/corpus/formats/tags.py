"""Telling part-of-speech tags and lemmas from words."""

import re
from collections import Counter
from collections.abc import Sequence

from nearsyn_spark.corpus.samples import Layout

# CLAWS 7, which COCA uses, and the Penn Treebank's, with CLAWS's marks of doubt and ditto numbers.
_ONE_TAG = (
    r"(appge|at1?|bcl|ccb?|cs[antw]?|da[12rt]?|db2?|dd([12]|q(ge|v)?)?|ex|f[ouw]|ge|i[fiow]|jj[rts]?|jk"
    r"|mc([12]|ge|mc)?|m[df]|nd1|nn[a-z12]{0,2}|np[dm]?[12]?|pn(1|q[osv]|x1)?|pp[a-z]{1,2}[12]?"
    r"|r[ap]|rex|rg(qv?|[rt])?|rl|rpk|rr(qv?|[rt])?|rt|to|uh|v[bdhv][0dgimnrz][krz]?|vmk?|xx|y|zz[12]"
    r"|dt|in|cd|prp\$?|rb[rs]?|vb|w(dt|p|rb)|pos)(\d\d)?[@%]?"
)
KNOWN_TAG = re.compile(rf"{_ONE_TAG}(_{_ONE_TAG})*", re.IGNORECASE)
TAGS_THAT_ARE_WORDS = {"at", "if", "in", "to"}
# The BNC's tags, and the word classes that frequency lists abbreviate.
OTHER_TAG = re.compile(
    r"aj[0cs]|at0|av[0pq]|cj[cst]|crd|d(ps|t0|tq)|n[np]0|ord|pn[ipqx]|pr[fp]|to0|v[bdhmv][0b]|xx0"
    r"|n|v|a|adj|adv|det|prep|pron|conj|noun|verb|adp|aux|num|propn|punct",
    re.IGNORECASE,
)
# Other sets are written in capitals, as STTS's `VVFIN` is, perhaps with details, as in `VER:pres` and `Ncmsn`.
TAG_SHAPE = re.compile(r"[A-Z][A-Z0-9$+|_-]{0,11}([:.][\w:.]+)?|[NVAPRDSCM][a-z0-9-]{1,10}")
MOSTLY = 0.8
ENOUGH_CELLS = 100  # Among this many cells, tags show by recurring.
WORDS_A_TAG = 2
CLASS_SUFFIX = "-[a-z]"  # Sketch Engine adds it to each lemma, as in `begin-v`.
LETTERS_COMPARED = 2  # In any language, most lemmas begin as their words do.


def are_tags(cells: Sequence[str], words: Sequence[str]) -> bool:
    """Tell whether these cells hold the tags of these words."""
    lettered = [cell for cell in cells if any(map(str.isalpha, cell))]  # Punctuation is often its own tag.
    known = [cell for cell in lettered if KNOWN_TAG.fullmatch(cell) or OTHER_TAG.fullmatch(cell)]
    sure = {cell for cell in known if cell.lower() not in {*TAGS_THAT_ARE_WORDS, "a"}}
    if sure and len(known) >= MOSTLY * len(lettered):
        return True
    shaped = [cell for cell in lettered if TAG_SHAPE.fullmatch(cell)]
    if not shaped or len(shaped) < MOSTLY * len(lettered) or not any(map(str.islower, words)):
        return False
    if len(cells) >= ENOUGH_CELLS:
        return WORDS_A_TAG * len(set(shaped)) <= len(set(words))
    return len(shaped) > 2 and all(cell[:2].isupper() for cell in shaped)


def guess_annotations(rows: Sequence[Sequence[str]], word_column: int) -> Layout:
    """Return the places of the columns of lemmas and of tags, which may come in any order after the words."""
    [(width, _)] = Counter(map(len, rows)).most_common(1)
    columns = list(zip(*(row for row in rows if len(row) == width), strict=True))
    layout: Layout = {}
    for place in range(word_column + 1, width):
        words = columns[word_column]
        cells = columns[place]
        bare = [re.sub(f"{CLASS_SUFFIX}$", "", cell) for cell in cells]
        has_suffixes = sum(map(str.__ne__, bare, cells)) >= MOSTLY * len(cells)
        if _are_lemmas(bare if has_suffixes else cells, words):
            # A column of the words in lower case may come before the lemmas.
            if "lemmas" not in layout or _is_copy(columns[layout["lemmas"]], words):
                layout |= {"lemmas": place, "lempos": has_suffixes}
        elif "tags" not in layout and are_tags(cells, words):
            layout["tags"] = place
    return layout


def _are_lemmas(cells: Sequence[str], words: Sequence[str]) -> bool:
    pairs = [(cell.strip("|").lower(), word.lower()) for cell, word in zip(cells, words, strict=True) if word.isalpha()]
    return 2 * sum(cell[:LETTERS_COMPARED] == word[:LETTERS_COMPARED] for cell, word in pairs) > len(pairs)


def _is_copy(cells: Sequence[str], words: Sequence[str]) -> bool:
    return all(cell.lower() == word.lower() for cell, word in zip(cells, words, strict=True))
