"""Runs the documents' libraries in a child process that has limits on its memory and processor time.

A few hostile or damaged kilobytes can make a parser crash, take gigabytes or run for hours, inside native code that
nothing can interrupt. In the child, that costs one document and not the job.
"""

import atexit
import os
import pickle
import signal
import subprocess
import sys
import threading
from contextlib import suppress

from nearsyn_spark.corpus.extraction import BrokenDocument, NoText

# What a worker of 1 GB can spare beside its own segment and the document's bytes.
MEMORY_BYTES = 512 << 20
# A child keeps the memory that it once needed, so it is replaced after a document or a text of this size.
LARGE_BYTES = 4 << 20


class Sandbox:
    """One child process, which starts at the first document and is replaced when it dies."""

    def __init__(self) -> None:
        self._child: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()

    def extract(self, module: str, content: bytes | str, seconds: float) -> bytes:
        """Return the text that this module of the package finds in `content`, as UTF-8 with a paragraph a line."""
        with self._lock:
            try:
                answer = self._ask(module, content, seconds)
            except BaseException:
                self.stop()
                raise
            if isinstance(answer, bytes) and max(len(content), len(answer)) >= LARGE_BYTES:
                self.stop()
        if isinstance(answer, bytes):
            return answer
        if isinstance(answer, BrokenDocument | NoText):
            raise answer
        raise RuntimeError(f"the {module} reader could not be loaded: {answer}")

    def _ask(self, module: str, content: bytes | str, seconds: float) -> bytes | Exception:
        if self._child is None or self._child.poll() is not None:
            self.stop()
            self._child = _start_child()
        assert self._child.stdin and self._child.stdout
        try:
            pickle.dump((module, content, seconds), self._child.stdin)
            self._child.stdin.flush()
            return pickle.load(self._child.stdout)
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            raise _explain_death(self._child.wait(), seconds) from None

    def stop(self) -> None:
        if self._child is not None:
            self._child.kill()
            with suppress(BrokenPipeError):
                self._child.communicate()
            self._child = None


def _start_child() -> "subprocess.Popen[bytes]":
    # On a cluster this package and its libraries lie wherever Spark unpacked them, which only `sys.path` knows.
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    command = [sys.executable, "-P", "-m", "nearsyn_spark.corpus.extraction.child"]
    pipe = subprocess.PIPE
    child = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=environment)
    assert child.stdout
    # Waiting for its greeting keeps a child that cannot start from being blamed on the first document.
    if not child.stdout.read(1):
        child.communicate()
        raise OSError(f"the process that reads documents did not start: {' '.join(command)}")
    return child


def _explain_death(status: int, seconds: float) -> Exception:
    if status == -signal.SIGPROF:
        return BrokenDocument("the document takes far longer to read than a sound one of its size", f"{seconds:.0f} s")
    if -status in (signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        return OSError(f"the process that reads documents was stopped from outside ({signal.Signals(-status).name})")
    return BrokenDocument(f"the document crashes its parser, or needs more than {MEMORY_BYTES >> 20} MiB to read")


SANDBOX = Sandbox()
atexit.register(SANDBOX.stop)
# A forked process must not talk to its parent's child.
os.register_at_fork(after_in_child=lambda: Sandbox.__init__(SANDBOX))
