"""Which fields of a record hold its text and its category, and taking their values out of nested records."""

import difflib
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from nearsyn_spark.corpus.samples import Ambiguous, Sample
from nearsyn_spark.errors import InputError, nearest_hint

# The keys that lead to a field, such as ("_source", "text"). A list on the way stands for each of its elements.
Path = tuple[str, ...]

USUAL_NAMES = ["text", "content", "contents", "body", "document", "sentence", "paragraph"]
USUAL_NAMES += ["texts", "sentences", "paragraphs"]
TITLE_NAME = re.compile(r"(.*[_ -])?(title|headline|heading|subject|caption)s?", re.IGNORECASE)
LABEL_NAME = re.compile(
    r"(.*[_ -])?(id|uid|uuid|guid|key|index|doi|url|uri|link|href|path|file|name|author|user|date|time|timestamp|at"
    r"|lang|language|type|label|tag|category|source|hash|license|version)s?|(doc|file|user|pm)(id|no|name)",
    re.IGNORECASE,
)
MAX_DEPTH = 6
ELEMENTS_SAMPLED = 20
ENOUGH_RECORDS = 20  # A field that none of this many records has is taken for a mistake.


class NotText(Exception):
    """A field holds something other than what it is read for."""


class Field(NamedTuple):
    """What a sample shows of a field."""

    characters: int  # In all of its strings; 0 if it holds none.
    is_prose: bool

    @staticmethod
    def of_values(values: Iterable[Any]) -> "Field":
        texts = [value.strip() for value in values if isinstance(value, str) and value.strip()]
        with_words = sum(" " in text or not text.isascii() for text in texts)
        return Field(sum(map(len, texts)), 2 * with_words >= len(texts) > 0)


def find_fields(values: Iterable[tuple[Path, Any]]) -> dict[Path, Field]:
    """Describe every field within these values, each of which is given with its path."""
    leaves: dict[Path, list[Any]] = {}

    def collect(path: Path, value: Any, depth: int) -> None:
        if isinstance(value, list) and all(isinstance(element, str) for element in value):
            leaves.setdefault(path, []).append(_join(value))
        elif isinstance(value, list) and depth < MAX_DEPTH:
            for element in value[:ELEMENTS_SAMPLED]:
                collect(path, element, depth + 1)
        elif isinstance(value, dict) and depth < MAX_DEPTH:
            for key, member in value.items():
                collect((*path, key.encode(errors="replace").decode()), member, depth + 1)
        else:
            leaves.setdefault(path, []).append(value)

    for path, value in values:
        collect(path, value, 0)
    return {path: Field.of_values(field_values) for path, field_values in leaves.items()}


def name_of(path: Sequence[str]) -> str:
    return ".".join(path)


def choose_text(sample: Sample, fields: Mapping[Path, Field], records: int = ENOUGH_RECORDS) -> list[Path]:
    """Return the fields that the user named, or else the only one that is plainly the text."""
    if sample.settings.text_field:
        return _find_named(sample, fields, records)
    likely = _find_likely(fields)
    if len(likely) != 1:
        hint = nearest_hint("", [name_of(path) for path, field in fields.items() if field.characters])
        raise Ambiguous(f"{sample.name} has no one field that is plainly its text: set corpus.text_field{hint}")
    return likely


def named_text_fields(sample: Sample) -> list[str]:
    return [name.strip() for name in sample.settings.text_field.split(",") if name.strip()]


def _find_named(sample: Sample, fields: Mapping[Path, Field], records: int) -> list[Path]:
    if whole := _find_by_name(sample.settings.text_field, fields):  # A field's name may hold a comma.
        return [whole]
    matches = {name: _find_by_name(name, fields) for name in named_text_fields(sample)}
    unmatched = [path for path in fields if path and path not in matches.values()]
    others = list(dict.fromkeys([*map(name_of, unmatched), *(path[-1] for path in unmatched)]))
    may_lack_some = any(matches.values()) and sample.is_whole and records < ENOUGH_RECORDS
    for name in (name for name, path in matches.items() if not path):
        if not may_lack_some or difflib.get_close_matches(name, others, cutoff=0.75):
            raise Ambiguous(f"{sample.name} has no field {name!r}: set corpus.text_field{nearest_hint(name, others)}")
    return list(dict.fromkeys(filter(None, matches.values())))


def _find_by_name(name: str, paths: Collection[Path]) -> Path | None:
    """Find a field by its whole name, or else by the end of it, if only one ends so."""
    exact = [path for path in paths if name_of(path) == name]
    any_case = [path for path in paths if name_of(path).lower() == name.lower()]
    endings = [path for path in paths if name_of(path).lower().endswith(f".{name.lower()}")]
    return next((matches[0] for matches in (exact, any_case, endings) if len(matches) == 1), None)


def _find_likely(fields: Mapping[Path, Field]) -> list[Path]:
    with_strings = [path for path, field in fields.items() if field.characters]
    if with_strings == [()]:  # The records are bare strings.
        return with_strings
    named = [path for path in with_strings if path and not LABEL_NAME.fullmatch(path[-1])]
    prose = [path for path in named if fields[path].is_prose]
    usual = [path for path in prose if path[-1].lower() in USUAL_NAMES]
    if usual:
        depth = min(map(len, usual))
        nearest = [path for path in usual if len(path) == depth]
        # A review is not the less the text because each of the replies below it has a field called `text`.
        above = [path for path in prose if len(path) < depth and not TITLE_NAME.fullmatch(path[-1])]
        return nearest + [path for path in above if fields[path].characters > fields[nearest[0]].characters]
    if not all(TITLE_NAME.fullmatch(path[-1]) for path in prose):
        return prose
    # Single words show no prose, and only the name is left to go by.
    single_words: list[Path] = [path for path in named if len(path) == 1 and path[0].lower() in USUAL_NAMES]
    is_only_field = len(fields) == len(named) == 1 and not TITLE_NAME.fullmatch(named[0][-1])
    return named if is_only_field else single_words


def choose_category(sample: Sample, paths: Collection[Path]) -> Path | None:
    """Return the field that `corpus.category` names, if it names one."""
    wanted = sample.settings.category_field
    path = _find_by_name(wanted, paths) if wanted else None
    if wanted and not path:
        hint = nearest_hint(wanted, map(name_of, paths))
        raise InputError(f"{sample.name} has no field {wanted!r} (corpus.category){hint}")
    return path


def text_at(value: Any, path: Sequence[str]) -> str:
    """Return the text of one field. A missing field, a null and NaN, which pandas writes for one, have none."""
    if isinstance(value, str):
        return "" if path else value
    if isinstance(value, list):
        return _join([text_at(element, path) for element in value])
    if path:
        return text_at(value.get(path[0]), path[1:]) if isinstance(value, dict) else ""
    if value is None or value != value:
        return ""
    raise NotText


def _join(texts: list[str]) -> str:
    """Put blank lines between paragraphs, so that none is unwrapped into the next, and a list of tokens on one line."""
    return ("\n\n" if any(" " in text.strip() for text in texts) else " ").join(texts)


def category_at(value: Any, path: Sequence[str]) -> str:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else value
    if isinstance(value, list | dict):
        raise NotText
    return "" if value is None or value != value else str(value)
