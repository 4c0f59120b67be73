"""COCA's n-gram lists: `count→w1→w2`, perhaps followed by a tag for each word."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from nearsyn_spark.corpus.formats.fields import TAB, find, number, trimmed
from nearsyn_spark.corpus.reading import WRONG_FIELDS, Reader, Reading, Sample
from nearsyn_spark.corpus.streams import Block
from nearsyn_spark.errors import InputError
from nearsyn_spark.numeric.arrays import Array
from nearsyn_spark.numeric.jit import kernel

# CLAWS 7, which COCA uses, and the Penn Treebank's, with CLAWS's marks of doubt and ditto numbers.
_ONE_TAG = (
    r"(appge|at1?|bcl|ccb?|cs[antw]?|da[12rt]?|db2?|dd([12]|q(ge|v)?)?|ex|f[ouw]|ge|i[fiow]|jj[rts]?|jk"
    r"|mc([12]|ge|mc)?|m[df]|nd1|nn[a-z12]{0,2}|np[dm]?[12]?|pn(1|q[osv]|x1)?|pp[a-z]{1,2}[12]?"
    r"|r[ap]|rex|rg(qv?|[rt])?|rl|rpk|rr(qv?|[rt])?|rt|to|uh|v[bdhv][0dgimnrz][krz]?|vmk?|xx|y|zz[12]"
    r"|dt|in|cd|prp\$?|rb[rs]?|vb|w(dt|p|rb)|pos)(\d\d)?[@%]?"
)
TAG = re.compile(rf"{_ONE_TAG}(_{_ONE_TAG})*", re.IGNORECASE)
TAGS_THAT_ARE_WORDS = {"at", "if", "in", "to"}


@kernel
def _parse(data: Array, starts: Array, ends: Array, counts: Array, words: int, fields: int) -> None:
    for row in range(len(starts)):
        end = trimmed(data, starts[row], ends[row])
        if end == starts[row]:
            continue
        at = find(data, TAB, starts[row], end)
        count, found, starts[row] = number(data, starts[row], trimmed(data, starts[row], at)), 0, at + 1
        while at < end:
            before, at = at, find(data, TAB, at + 1, end)
            found += 1 if trimmed(data, before, at) > before else fields + 1
            if found == words:
                ends[row] = at
        counts[row] = count if found == fields or count < 0 else WRONG_FIELDS


def _read(reading: Reading) -> Iterator[Block]:
    layout = reading.piece.layout
    for block in reading.lines():
        yield reading.counted(block, _parse, layout.get("words", 1), layout.get("fields", 1))


def _words_a_row(sample: Sample, rows: list[list[str]], fields: int) -> int:
    if order := sample.settings.order:
        if fields not in (order, 2 * order):
            raise InputError(f"{sample.name} has {fields} columns after the count, but corpus.order is {order}")
        return order
    if fields % 2:
        return fields
    front = [cell for row in rows for cell in row[: fields // 2]]
    back = [cell for row in rows for cell in row[fields // 2 :]]
    tags = [cell for cell in back if TAG.fullmatch(cell)]
    if len(tags) >= 0.8 * len(back) and set(tags) - TAGS_THAT_ARE_WORDS:
        return fields // 2
    # Tags of a set that we do not know are capitals, or far less varied than the words.
    unknown_tags = all(map(str.isupper, back)) or len(set(front)) > max(5 * len(set(back)), 100)
    if sum(tag not in TAGS_THAT_ARE_WORDS for tag in tags) < 0.2 * len(back) and not unknown_tags:
        return fields
    raise InputError(
        f"{sample.name} could hold tagged {fields // 2}-grams or plain {fields}-grams: "
        f"set corpus.order={fields // 2} or corpus.order={fields}"
    )


def _recognise(sample: Sample) -> dict[str, Any] | None:
    form = r"\d+ *(\t[^\t ]+ *)+"
    if sample.share(form) < 1 / 3:
        return None
    rows = [line.split()[1:] for line in sample.lines if re.fullmatch(form, line)]
    if sample.settings.format == "auto" and all(row[-1].isdigit() for row in rows):
        if all(cell.isdigit() for row in rows for cell in row):
            return None  # Sorted counts begin with the n-grams that are numbers.
        raise InputError(
            f"{sample.name} has a number at both ends of its rows: set corpus.format=coca if the count "
            "comes first, or corpus.format=counts if it comes last"
        )
    fields = Counter(map(len, rows)).most_common(1)[0][0]
    return {"fields": fields, "words": _words_a_row(sample, [row for row in rows if len(row) == fields], fields)}


COCA = Reader("coca", "coca", "ngrams", _recognise, _read)
