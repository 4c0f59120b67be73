"""A column of yes and no, as people fill it in and as their spreadsheets save it."""

import re
import unicodedata
from collections.abc import Mapping

from nearsyn_spark.errors import InputError

# A spreadsheet saves a ticked box as 1, or as `true` in its own language.
YES = {
    *("yes", "y", "ok", "okay", "keep", "accept", "accepted", "approve", "approved", "allow", "good", "correct"),
    *("ja", "j", "oui", "sí", "si", "sì", "s", "sim", "tak", "да", "是", "はい", "+", "✓", "✔", "☑", "✅", "👍"),
    *("1", "true", "t", "wahr", "vrai", "verdadero", "vero", "verdadeiro", "waar", "истина"),
}
NO = {
    *("no", "n", "reject", "rejected", "block", "drop", "delete", "remove", "bad", "wrong"),
    *("nein", "non", "não", "nao", "nee", "nej", "nie", "нет", "否", "いいえ", "✗", "✘", "❌", "👎"),
    *("0", "false", "f", "falsch", "faux", "falso", "onwaar", "ложь"),
}
UNDECIDED = {"", "maybe", "perhaps", "unsure", "not sure", "skip", "later", "todo", "tbd", "n/a", "-", "–"}
# Some people choose with a cross, and others reject with it.
CROSSES = frozenset("x×☒")
REMARK = re.compile(r"(?:[,;:.!(]|\s[-–—]\s).*")  # as in `no, opposites`
EMOJI_STYLE = re.compile("[\ufe0e\ufe0f\U0001f3fb-\U0001f3ff]")


def _bare_mark(cell: str) -> str:
    text = unicodedata.normalize("NFKC", EMOJI_STYLE.sub("", cell)).lower().strip().removeprefix("'")
    if re.fullmatch(r"[01][.,]0+", text):
        return text[0]
    mark = REMARK.sub("", text).strip() or text
    return "" if mark.endswith("?") else mark


def read_marks(cells: Mapping[int, str], name: str) -> dict[int, bool]:
    """Give the answer of each row that has one. `cells` holds the column by row number."""
    marks = {number: _bare_mark(cell) for number, cell in cells.items()}
    used = set(marks.values())
    meanings = dict.fromkeys(YES, True) | dict.fromkeys(NO, False)
    if "+" in used:
        meanings["-"] = False
    if used.isdisjoint(YES) != used.isdisjoint(NO):  # A cross is then the answer that is missing.
        meanings |= dict.fromkeys(CROSSES, used.isdisjoint(YES))

    for number, mark in marks.items():
        if mark not in meanings and mark not in UNDECIDED:
            doubt = "could mean yes or no" if mark in CROSSES else "is neither yes nor no"
            raise InputError(f"{name}, row {number}: {cells[number]!r} {doubt}: write `yes` or `no`, or leave it empty")
    return {number: meanings[mark] for number, mark in marks.items() if mark in meanings}
