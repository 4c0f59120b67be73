"""Telling part-of-speech tags from words."""

import re
from collections.abc import Sequence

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
