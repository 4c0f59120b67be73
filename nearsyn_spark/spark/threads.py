"""The driver's threads, in which a job builds independent tables at the same time, and compiles kernels early."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, as_completed, wait
from contextlib import contextmanager
from typing import Generic, TypeVar

T = TypeVar("T")
SECONDS_BETWEEN_CANCELS = 0.1
# After Ctrl-C or SIGTERM, a thread that is still computing on the driver is waited for only this long.
SECONDS_TO_STOP = 3.0


class Abandoned(Exception):
    """Another thread has failed, so this one's work is not wanted."""


class Once(Generic[T]):
    """Calls a function the first time that it is called. Every caller, in any thread, gets that result or error."""

    def __init__(self, function: Callable[[], T]) -> None:
        self._function = function
        self._outcome: Future[T] = Future()
        self._turn = threading.Lock()

    def __call__(self) -> T:
        with self._turn:
            if not self._outcome.done():
                _settle(self._outcome, self._function)
        return self._outcome.result()


class Rehearsals:
    """Small runs on made-up data, which compile kernels while Spark starts on this machine and leaves a core idle.

    The workers then find the kernels in the cache. Otherwise each of them would compile them all.
    """

    def __init__(self) -> None:
        self._wanted: list[Callable[[], None]] = []
        self._thread: threading.Thread | None = None

    @contextmanager
    def including(self, rehearse: Callable[[], None]) -> Iterator[None]:
        """Rehearse this too if Spark starts during the block. The outermost block waits for the rehearsals to end."""
        self._wanted.append(rehearse)
        try:
            yield
        finally:
            self._wanted.pop()
            if self._thread and not self._wanted:
                self._thread.join()

    def start(self) -> None:
        """The innermost block's comes first, since its kernels are needed soonest."""
        in_order = self._wanted[::-1]

        def rehearse_all() -> None:
            for rehearse in in_order:
                rehearse()

        self._thread = threading.Thread(target=rehearse_all, daemon=True)
        self._thread.start()


class TableThread(threading.Thread):
    """Works out one table. It is a daemon, so that an interrupted job need not wait for it."""

    def __init__(self, name: str, work_out: Callable[[str], T], outcome: Future[T]) -> None:
        super().__init__(name=name, target=_settle, args=(outcome, lambda: work_out(name)), daemon=True)


def _settle(outcome: Future[T], function: Callable[[], T]) -> None:
    try:
        outcome.set_result(function())
    except BaseException as error:
        outcome.set_exception(error)


def map_in_threads(work_out: Callable[[str], T], names: Sequence[str], cancel: Callable[[], None]) -> list[T]:
    """Work out each name in a thread of its own. The first error is raised, once `cancel` has ended the others."""
    outcomes: list[Future[T]] = []
    try:
        for name in names:
            outcome: Future[T] = Future()
            TableThread(name, work_out, outcome).start()
            outcomes.append(outcome)
        for outcome in as_completed(outcomes):
            outcome.result()
    except BaseException as error:
        is_interrupt = not isinstance(error, Exception)
        _stop(outcomes, cancel, SECONDS_TO_STOP if is_interrupt else float("inf"))
        raise
    return [outcome.result() for outcome in outcomes]


def _stop(outcomes: list[Future[T]], cancel: Callable[[], None], seconds: float) -> None:
    """Cancel repeatedly, since a thread may be just about to give Spark a job."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        cancel()
        if not wait(outcomes, SECONDS_BETWEEN_CANCELS).not_done:
            return
