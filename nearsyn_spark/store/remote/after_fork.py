"""Reading object stores in a forked process, such as a web server's worker.

obstore's threads do not survive a fork, and a request without them waits for ever. So a process whose parent had
started them has its reads made by a helper, which is this module run in a new Python.
"""

import functools
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from typing import Any, TypeVar, cast

from nearsyn_spark.errors import UsageError

Method = TypeVar("Method", bound=Callable[..., Any])
_process_with_threads: int | None = None


def _has_lost_threads() -> bool:
    return _process_with_threads not in (None, os.getpid())


def claim_threads() -> None:
    """Note that this process is about to use obstore itself."""
    global _process_with_threads
    if _has_lost_threads():
        raise UsageError("a forked process can only read an object store that its parent has used: start it by `spawn`")
    _process_with_threads = os.getpid()


def works_after_fork(method: Method) -> Method:
    """Mark a method whose object, arguments and result can all be pickled."""

    @functools.wraps(method)
    def call(self: object, *arguments: object) -> Any:
        if _has_lost_threads():
            return _ask_helper(getattr(self, method.__name__), arguments)
        return method(self, *arguments)

    return cast(Method, call)


@functools.cache
def _start_helper(_process: int) -> tuple[Any, threading.Lock]:
    """Start this process's helper, which ends when its input closes."""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-m", __name__]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environment, process_group=0), threading.Lock()


def _ask_helper(method: Callable[..., Any], arguments: tuple[object, ...]) -> Any:
    helper, turn = _start_helper(os.getpid())
    with turn:
        try:
            pickle.dump((method, arguments), helper.stdin)
            helper.stdin.flush()
            answer = pickle.load(helper.stdout)
        except BaseException:  # An answer that nobody has read would pass for the next one.
            helper.kill()
            _start_helper.cache_clear()
            raise
    if isinstance(answer, Exception):
        raise answer
    return answer


def _serve() -> None:
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        method, arguments = pickle.load(sys.stdin.buffer)
        try:
            answer = method(*arguments)
        except Exception as error:
            answer = error
        pickle.dump(answer, sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()
