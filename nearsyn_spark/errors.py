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


class Damaged(InputError):
    """A file of a store is missing, or is not as it was written. The message begins with its path."""


class Refused(NearsynError):
    """The quality gate kept a release from being published."""

    exit_code = 4


class StoreBusy(NearsynError):
    exit_code = 5


class Terminated(KeyboardInterrupt):
    """By SIGTERM. Like Ctrl-C, it passes through code that catches errors."""


def described(error: BaseException) -> tuple[str, int]:
    """One line for the user, and the exit code."""
    if isinstance(error, NearsynError):
        return str(error), error.exit_code
    if isinstance(error, KeyboardInterrupt):
        return ("terminated", 143) if isinstance(error, Terminated) else ("interrupted", 130)
    # An error from a Spark task ends with a traceback, whose last unindented line is the cause.
    lines = [line for line in str(error).splitlines() if line.strip() and not line[0].isspace()]
    return f"{type(error).__name__}: {lines[-1] if lines else ''} (NEARSYN_DEBUG=1 shows where)", 1


def nearest_hint(given: str, valid: Iterable[str], or_all: bool = True) -> str:
    """The end of an error message: the valid choice nearest to `given`, or all of them if they are few."""
    choices = list(valid)
    if nearest := difflib.get_close_matches(given, choices, n=1):
        return f"; did you mean {nearest[0]!r}?"
    return f"; choose from {', '.join(choices)}" if or_all and 0 < len(choices) <= 20 else ""
