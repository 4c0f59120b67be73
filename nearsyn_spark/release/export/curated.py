"""Curators' lists of what to allow and to block: reading them, and refusing a damaged one."""

import logging
from typing import NamedTuple

from nearsyn_spark.errors import InputError
from nearsyn_spark.language.synonym_lists import read_rules
from nearsyn_spark.settings.sections import GateSettings
from nearsyn_spark.store.curation import Entries

log = logging.getLogger("nearsyn")
NO_LIST = "none"  # in place of a list's path
FEW_ENTRIES = 3  # To lose fewer from the end of a list is ordinary editing.


class CuratedList(NamedTuple):
    kind: str  # `allow` or `block`
    path: str  # empty for NO_LIST
    entries: Entries


def parse_list(kind: str, path: str, text: str) -> CuratedList:
    entries = [list(entry) for rule in read_rules(text, path) for entry in rule.pairs or [tuple(rule.terms)]]
    alone = [entry[0] for entry in entries if len(entry) == 1]
    if kind == "allow" and alone:
        if len(alone) == len(entries):
            raise InputError(f"{path} holds no synonyms: write a set a line, such as `laptop, notebook`")
        log.warning("%s: lines with one term allow nothing: %d, such as %r", path, len(alone), alone[0])
    elif alone and len(alone) < len(entries) and all(len(entry) == 1 for entry in entries[: len(alone)]):
        log.warning("%s: %r is blocked everywhere; if it is the list's title, put # before it", path, alone[0])
    return CuratedList(kind, path, entries)


def check_replacement(stored: Entries, given: CuratedList, gate: GateSettings) -> None:
    """Refuse a file that looks cut short in place of the stored list, and report whatever else would be lost."""
    kept = set(map(frozenset, given.entries))
    distinct = {frozenset(entry): entry for entry in stored}
    lost = [entry for terms, entry in distinct.items() if terms not in kept]
    if not lost:
        return
    if given.path and not given.entries:
        raise InputError(
            f"{given.path} is empty, and the store's {given.kind} list is not: restore the file, "
            f"or clear the list with export.{given.kind}={NO_LIST}"
        )
    is_large_loss = len(lost) >= FEW_ENTRIES and len(lost) > gate.max_shrink * len(distinct)
    if given.path and gate.enabled and is_large_loss and _is_beginning_of(stored, given.entries):
        raise InputError(
            f"{given.path} looks cut short: it holds only the beginning of the store's {given.kind} list, and lacks "
            f"{len(lost):,} of its {len(distinct):,} entries. Restore the file; or, if this is meant, refresh once "
            "with gate.max_shrink=1"
        )
    example = ", ".join(lost[0])
    log.warning("the %s list loses %d of its %d entries, such as %r", given.kind, len(lost), len(distinct), example)


def _is_beginning_of(whole: Entries, part: Entries) -> bool:
    """Whether `part` names the first terms of `whole` in their order. The last may be cut in the middle."""
    *terms, last = dict.fromkeys(term for entry in part for term in entry)
    whole_terms = list(dict.fromkeys(term for entry in whole for term in entry))
    return whole_terms[: len(terms)] == terms and (bool(terms) or whole_terms[0].startswith(last))
