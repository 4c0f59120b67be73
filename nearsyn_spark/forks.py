"""Keeps a process that is forked during another thread's look-up from hanging.

A child has only the thread that forked. Any lock that another thread held stays locked in it for ever, and a
look-up takes many that are not ours: Python's around each module that is being imported, and those inside pyarrow,
regex and the BLAS. So a fork waits until the other threads' look-ups have ended, and new ones wait for the fork.
"""

import functools
import inspect
import logging  # noqa: F401  It holds a lock across a fork, and must take it only after our wait.
import os
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")
Class = TypeVar("Class", bound=type)

# Longer than any import takes. A look-up that lasts longer is waiting for its store or its caller, and holds no lock.
LONGEST_WAIT_SECONDS = 5.0


class _Gate:
    """Admits any number of look-ups, or one fork."""

    def __init__(self) -> None:
        self.changed = threading.Condition()
        self.threads_inside: set[int] = set()
        self.forks_waiting = 0

    def enter(self, thread: int) -> None:
        with self.changed:
            while self.forks_waiting:
                self.changed.wait()
            self.threads_inside.add(thread)

    def leave(self, thread: int) -> None:
        with self.changed:
            self.threads_inside.discard(thread)
            if self.forks_waiting:
                self.changed.notify_all()

    def close_for_fork(self) -> None:
        this_thread = {threading.get_ident()}
        self.changed.acquire()
        self.forks_waiting += 1
        self.changed.wait_for(lambda: self.threads_inside <= this_thread, LONGEST_WAIT_SECONDS)

    def reopen_in_parent(self) -> None:
        self.forks_waiting -= 1
        self.changed.notify_all()
        self.changed.release()

    def reopen_in_child(self) -> None:
        self.changed = threading.Condition()
        self.threads_inside &= {threading.get_ident()}
        self.forks_waiting = 0


_gate = _Gate()
if hasattr(os, "register_at_fork"):  # Windows cannot fork.
    os.register_at_fork(
        before=_gate.close_for_fork, after_in_parent=_gate.reopen_in_parent, after_in_child=_gate.reopen_in_child
    )


def delays_forks(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Makes other threads' forks wait until a call of the function has returned."""

    @functools.wraps(function)
    def guarded(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Result:
        thread = threading.get_ident()
        if thread in _gate.threads_inside:  # One look-up has called another.
            return function(*arguments, **keywords)
        try:
            _gate.enter(thread)
            return function(*arguments, **keywords)
        finally:
            _gate.leave(thread)

    return guarded


def methods_delay_forks(cls: Class) -> Class:
    """Applies `delays_forks` to every public method of a class."""
    for name, method in inspect.getmembers(cls, inspect.isfunction):
        if not name.startswith("_"):
            setattr(cls, name, delays_forks(method))
    return cls


if TYPE_CHECKING:
    from functools import cached_property as cached_property
else:

    class cached_property:
        """The same as `functools.cached_property`, without the lock that Python 3.11 holds while it computes.

        Look-ups read their tables in such properties, and a read from a remote store can outlast a fork's wait.
        """

        def __init__(self, compute: Callable[[Any], Any]) -> None:
            self.compute = compute
            self.__doc__ = compute.__doc__

        def __set_name__(self, owner: type, name: str) -> None:
            self.name = name

        def __get__(self, instance: Any, owner: type | None = None) -> Any:
            if instance is None:
                return self
            # If two threads compute the value at once, both go on with the first that was stored.
            return vars(instance).setdefault(self.name, self.compute(instance))
