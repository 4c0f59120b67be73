"""Reading curators' lists."""

from collections.abc import Callable, Iterator

from nearsyn_spark.errors import InputError
from nearsyn_spark.language.synonym_lists import read_rules
from nearsyn_spark.settings.sections import ExportSettings


def _entries(text: str, name: str) -> Iterator[list[str]]:
    for rule in read_rules(text, name):
        yield from map(list, rule.pairs or [rule.terms])


def read_lists(read: Callable[[str], str], settings: ExportSettings) -> dict[str, list[list[str]]]:
    """The lists that the settings name, as `allow` and `block`. An entry is a word and its synonym, or a word alone."""
    paths = {"allow": settings.allow, "block": settings.block}
    lists = {name: list(_entries(read(path), path)) for name, path in paths.items() if path}
    if lists.get("allow") and all(len(entry) == 1 for entry in lists["allow"]):
        raise InputError(f"{settings.allow} holds no synonyms: write a set a line, such as `laptop, notebook`")
    return lists
