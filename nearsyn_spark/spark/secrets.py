"""How credentials reach the workers: in a file that Spark hands out, and never in a task, a log or a pickle."""

import functools
import json
import math
import os
import tempfile
import threading
import time
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pyspark import SparkFiles, TaskContext

Content = dict[str, str]
CHECK_SECONDS = 60  # botocore renews keys when they have a quarter of an hour left.


@functools.cache
def _outbox() -> "tempfile.TemporaryDirectory[str]":
    """Make the folder from which executors fetch the files. Only this user can open it, and it goes at exit."""
    return tempfile.TemporaryDirectory(prefix="nearsyn-")


def post_file(name: str, content: bytes) -> str:
    """Write a file for Spark to hand out, and return its path."""
    path = os.path.join(_outbox().name, name)
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as stream:
        stream.write(content)
    return path


def received_folders() -> list[Path]:
    """List where a worker has the files that Spark handed out: its session's folder, and the one for all sessions."""
    folder = Path(SparkFiles.getRootDirectory())
    return [folder, folder.parent] if folder.parent.name.startswith("userFiles-") else [folder]


class Secret:
    """Content that the driver sends, and sends again when it has changed. A pickle of it holds only its name."""

    def __init__(self, find_content: Callable[[], Content]) -> None:
        self._name = f"nearsyn-secret-{uuid.uuid4().hex}"
        self._find_content = find_content
        self._sent: list[Content] = []
        self._checked = -math.inf
        self._turn = threading.Lock()

    def __getstate__(self) -> dict[str, Any]:
        return {"_name": self._name}

    def send(self, add_file: Callable[[str], None]) -> None:
        """Send the content if it is new. Spark never replaces a file, so each version has a number."""
        with self._turn:
            if time.monotonic() - self._checked < CHECK_SECONDS:
                return
            content = self._find_content()
            if content not in self._sent[-1:]:
                add_file(post_file(f"{self._name}-{len(self._sent):06}", json.dumps(content).encode()))
                self._sent.append(content)
            self._checked = time.monotonic()

    def receive(self) -> Content | None:
        """Read the latest version in a Spark task. Any other process gets None."""
        if not TaskContext.get():
            return None
        versions = [path for folder in received_folders() for path in folder.glob(f"{self._name}-*")]
        return json.loads(max(versions).read_bytes()) if versions else None
