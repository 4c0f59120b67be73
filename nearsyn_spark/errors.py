"""Failures that the user can mend, each with its exit code."""

import difflib
import signal
from collections.abc import Iterable

KILLED_BY_SIGNAL = 128  # As in a shell, the exit code is this plus the signal's number.
MOST_CHOICES_LISTED = 20  # More would not fit a line or two.


class NearsynError(Exception):
    """A failure whose message is all that the user needs."""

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
    """Another job holds the store's lock."""

    exit_code = 5


class Terminated(KeyboardInterrupt):
    """The job was sent SIGTERM. Like Ctrl-C, it passes through code that catches errors."""


def described(error: BaseException) -> tuple[str, int]:
    """Return one line for the user, and the exit code."""
    if isinstance(error, NearsynError):
        return str(error), error.exit_code
    if isinstance(error, Terminated):
        return "terminated", KILLED_BY_SIGNAL + signal.SIGTERM
    if isinstance(error, KeyboardInterrupt):
        return "interrupted", KILLED_BY_SIGNAL + signal.SIGINT
    if isinstance(error, ModuleNotFoundError):
        advice = "an install of the look-ups alone runs no jobs, and `pip install .` adds what they need"
        return f"this needs the module {error.name}, which is not installed: {advice}", UsageError.exit_code
    # An error from a Spark task ends with a traceback, whose last unindented line is the cause.
    unindented = [line for line in str(error).splitlines() if line and not line[0].isspace()]
    cause = unindented[-1] if unindented else ""
    return f"{type(error).__name__}: {cause} (NEARSYN_DEBUG=1 shows where)", 1


def nearest_hint(given: str, valid: Iterable[str], or_all: bool = True) -> str:
    """Return the end of an error message: the valid choice nearest to `given`, or all of them if they are few."""
    choices = list(valid)
    nearest = difflib.get_close_matches(given, choices, n=1)
    if nearest:
        return f"; did you mean {nearest[0]!r}?"
    if or_all and 0 < len(choices) <= MOST_CHOICES_LISTED:
        return f"; choose from {', '.join(choices)}"
    return ""
