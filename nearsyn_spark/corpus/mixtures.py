"""Folders that hold both prose and data. A little prose is about the data, and a little data is an odd page."""

import posixpath
import re

import msgspec

from nearsyn_spark.corpus.inputs import ORDER_IN_NAME, Input, group_inputs, total_bytes
from nearsyn_spark.corpus.samples import SAMPLE_BYTES

ABOUT = re.compile(r"readme|licen[cs]e|changelog|contributing", re.IGNORECASE)
# Formats that are known by no more than a number on each line, as `Copyright 2020` has.
LOOSE_FORMATS = {"web1t", "counts", "coca", "table"}
FEW_ROWS = 20
# Documents outweigh data in their own folder if they are larger, or this many times as numerous.
DOCUMENTS_A_DATA_FILE = 5
# Data in a folder of its own is an odd page if it is less than this share of the documents.
ODD_SHARE = 1 / 10

ODD_PAGE = "data among documents; name it by itself to have it read, or to see what it lacks"
PROSE_BESIDE_DATA = "prose beside a corpus of another format; name it by itself to have it read"


def settle_mixtures(inputs: list[Input]) -> None:
    """Decide, among files that the user did not name themselves, which of prose and data is the corpus."""
    unnamed = [item for item in inputs if item.verdict and not item.reason and not item.is_named]
    data = group_inputs(filter(_is_data, unnamed), lambda item: item.home)
    if not data:
        return
    prose = group_inputs(filter(_is_document, unnamed), lambda item: item.home)
    documents = [item for item in inputs if _is_document(item) and not ABOUT.match(item.basename)]
    document_bytes = total_bytes(documents)
    for home, items in data.items():
        neighbours = [item for item in prose.get(home, []) if not ABOUT.match(item.basename)]
        if _is_outweighed(items, neighbours, document_bytes):
            for item in items:
                _settle_odd_page(item)
    _leave_descriptions(unnamed, inputs)
    _leave_prose_about_data(prose, {item.home for item in unnamed if item.content and _is_data(item)})


def _is_document(item: Input) -> bool:
    reader = item.reader
    return bool(reader and reader.content == "text" and not reader.has_records and not _is_doubtful(item))


def _is_doubtful(item: Input) -> bool:
    return bool(item.verdict and item.verdict.doubt and not item.reason)


def _is_data(item: Input) -> bool:
    return _is_doubtful(item) or item.content not in ("text", "")


def _is_outweighed(data: list[Input], neighbours: list[Input], document_bytes: int) -> bool:
    if total_bytes(neighbours) > total_bytes(data) or len(neighbours) >= DOCUMENTS_A_DATA_FILE * len(data):
        return True
    return all(map(_is_a_guess, data)) and total_bytes(data) < ODD_SHARE * document_bytes


def _is_a_guess(item: Input) -> bool:
    """Tell whether neither the file's rows nor its name are sure signs of a corpus."""
    is_loose = _is_doubtful(item) or (item.reader is not None and item.reader.format in LOOSE_FORMATS)
    return is_loose and not ORDER_IN_NAME.search(item.below_argument)


def _settle_odd_page(item: Input) -> None:
    verdict = item.verdict
    assert verdict
    is_short_note = verdict.reader in ("counts", "count-first") and verdict.sample_rows < FEW_ROWS
    if verdict.reader == "text" or is_short_note:
        item.verdict = msgspec.structs.replace(verdict, reader="text", layout={}, doubt="")
    else:
        item.leave(ODD_PAGE, may_hold_text=True)


def _leave_descriptions(unnamed: list[Input], inputs: list[Input]) -> None:
    """Leave a small JSON file with no text, such as `dataset_info.json`, if there is anything else to read."""
    if any(item.content and not _is_doubtful(item) for item in inputs):
        for item in filter(_is_doubtful, unnamed):
            if item.basename.endswith(".json") and item.source.size < SAMPLE_BYTES:
                item.leave(ODD_PAGE, may_hold_text=True)


def _leave_prose_about_data(prose: dict[str, list[Input]], data_homes: set[str]) -> None:
    above_data = {folder for home in data_homes for folder in _folders_above(home)}
    for home, items in prose.items():
        for item in items:
            is_about = bool(ABOUT.match(item.basename))
            if home in data_homes or (is_about and home in above_data):
                item.leave(PROSE_BESIDE_DATA, may_hold_text=not is_about)


def _folders_above(folder: str) -> list[str]:
    parent = posixpath.dirname(folder)
    return [] if parent == folder else [parent, *_folders_above(parent)]
