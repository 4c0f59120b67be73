"""Progress is shown as a bar that names the tables being built on a terminal, and as lines of the log otherwise."""

import logging
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

log = logging.getLogger("nearsyn")
POLL_SECONDS = 0.25


class Activity:
    """What a job's threads are building. They share one bar, which counts the tasks of them all."""

    def __init__(self, tasks_done_and_total: Callable[[], tuple[int, int]]) -> None:
        self._tasks_done_and_total = tasks_done_and_total
        self._labels: list[str] = []
        self._while_busy = ExitStack()
        self._turn = threading.Lock()

    @contextmanager
    def showing(self, label: str, when_idle: Callable[[], None] | None = None) -> Iterator[None]:
        """Show the label during the block. `when_idle` is called when no such block is running any more."""
        has_bar = sys.stderr.isatty() and log.isEnabledFor(logging.INFO)
        with self._turn:
            if not has_bar:
                log.info("%s: started", label)
            elif not self._labels:
                self._while_busy.enter_context(self._bar())
            if when_idle:
                self._while_busy.callback(when_idle)
            self._labels.append(label)
        try:
            yield
        finally:
            with self._turn:
                self._labels.remove(label)
                if not self._labels:
                    self._while_busy.close()

    @contextmanager
    def _bar(self) -> Iterator[None]:
        layout = TextColumn("{task.description:<14}"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
        finished = threading.Event()
        with Progress(*layout, console=Console(stderr=True), transient=True, redirect_stdout=False) as bars:
            bar = bars.add_task("", total=None)

            def follow() -> None:
                while not finished.wait(POLL_SECONDS):
                    bars.update(bar, description=", ".join(self._labels))
                    done, total = self._tasks_done_and_total()
                    if total:
                        bars.update(bar, completed=done, total=total)

            follower = threading.Thread(target=follow, daemon=True)
            follower.start()
            try:
                yield
            finally:
                finished.set()
                follower.join()
