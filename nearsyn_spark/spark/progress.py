"""Progress is shown as a bar for each table on a terminal, and as a line of the log otherwise."""

import logging
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

log = logging.getLogger("nearsyn")
POLL_SECONDS = 0.25


@contextmanager
def progress(label: str, tasks_done_and_total: Callable[[], tuple[int, int]]) -> Iterator[None]:
    if not (sys.stderr.isatty() and log.isEnabledFor(logging.INFO)):
        log.info("%s: started", label)
        yield
        return
    layout = TextColumn("{task.description:<14}"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    finished = threading.Event()
    with Progress(*layout, console=Console(stderr=True), transient=True, redirect_stdout=False) as bars:
        bar = bars.add_task(label, total=None)

        def follow() -> None:
            while not finished.wait(POLL_SECONDS):
                done, total = tasks_done_and_total()
                if total:
                    bars.update(bar, completed=done, total=total)

        follower = threading.Thread(target=follow, daemon=True)
        follower.start()
        try:
            yield
        finally:
            finished.set()
            follower.join()
