"""Failures that the user can mend, each with its exit code."""

import difflib
from collections.abc import Iterable


class NearsynError(Exception):
    exit_code = 1


class UsageError(NearsynError):
    """A bad argument or setting."""

    exit_code = 2


class InputError(NearsynError):
    """A file that is missing or cannot be read as what it should be."""

    exit_code = 3


class ShallowSearch(NearsynError):
    """Never reaches the user: the search is run again at full depth."""


def nearest_hint(given: str, valid: Iterable[str], or_all: bool = True) -> str:
    """The end of an error message: the valid choice nearest to `given`, or all of them if they are few."""
    choices = list(valid)
    if nearest := difflib.get_close_matches(given, choices, n=1):
        return f"; did you mean {nearest[0]!r}?"
    return f"; choose from {', '.join(choices)}" if or_all and 0 < len(choices) <= 20 else ""
