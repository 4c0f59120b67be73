"""The store's lock: a lease that its holder keeps renewing.

Taking, renewing and giving up all create the next numbered record, which only one writer can do.
"""

import logging
import os
import socket
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import msgspec
import psutil

from nearsyn_spark.errors import StoreBusy
from nearsyn_spark.store.files import Files
from nearsyn_spark.store.journal import Journal

log = logging.getLogger("nearsyn")
LEASE_SECONDS = 300.0


class Claim(msgspec.Struct):
    holder: str
    host: str
    pid: int
    process_started: float
    expires: float

    @property
    def is_live(self) -> bool:
        if self.expires <= time.time():
            return False
        if self.host != _this_host():
            return True
        try:
            process = psutil.Process(self.pid)
            # The system's reckoning of a start time can move by a second.
            return abs(process.create_time() - self.process_started) < 5 and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False


def _this_host() -> str:
    """Containers may share a host name and yet not see each other's processes."""
    namespace = "/proc/self/ns/pid"
    return socket.gethostname() + (f" {os.readlink(namespace)}" if os.path.exists(namespace) else "")


class Lease:
    def __init__(self, files: Files, store: str, seconds: float) -> None:
        self.store, self.seconds, self.holder = store, seconds, uuid.uuid4().hex
        self._claims, self._number, self._turn = Journal(files, f"{store}/lock", Claim), 0, threading.Lock()

    def _latest(self) -> tuple[int, Claim | None]:
        """A record that is not whole is being written, or else its writer died."""
        for _ in range(10):
            number = self._claims.next_number() - 1
            if (claim := self._claims.read(number)) or not number:
                return number, claim
            time.sleep(0.2)
        return number, None

    def _claim(self, seconds: float) -> None:
        claim = Claim(self.holder, _this_host(), os.getpid(), psutil.Process().create_time(), time.time() + seconds)
        try:
            self._claims.write(self._number + 1, claim)
        except OSError as error:  # An object store reports a lost race as it does any other failure.
            if not isinstance(error, FileExistsError) and not self._claims.read(self._number + 1):
                raise
        else:
            highest, *older = self._claims.numbers()
            # Reading it back catches most races on a file system that lets a second writer replace the first.
            if highest == self._number + 1 and self._claims.read(highest) == claim:
                self._number = highest
                return self._claims.delete(*older)
        raise StoreBusy(f"the store {self.store} is busy: another job has taken its lock")

    def take(self) -> None:
        self._number, claim = self._latest()
        if claim and claim.is_live:
            raise StoreBusy(
                f"the store {self.store} is busy: process {claim.pid} on {claim.host.split()[0]} holds its lock, "
                f"for {claim.expires - time.time():.0f} s more unless renewed"
            )
        self._claim(self.seconds)

    def renew(self, seconds: float | None = None) -> None:
        """Raises StoreBusy if the lease has been lost."""
        with self._turn:
            number, claim = self._latest()
            # A renewal that failed half way leaves a record that is not whole.
            if (claim.holder != self.holder) if claim else number != self._number + 1:
                raise StoreBusy(f"this job's lock on {self.store} ran out, and another job has taken it")
            self._number = number
            self._claim(self.seconds if seconds is None else seconds)

    def _keep_renewing(self, finished: threading.Event) -> None:
        while not finished.wait(self.seconds / 5):
            try:
                self.renew()
            except StoreBusy:
                return
            except OSError as error:
                log.warning("the lock could not be renewed, and will be tried again: %s", error)


@contextmanager
def held(files: Files, store: str, seconds: float = LEASE_SECONDS) -> Iterator[Lease]:
    lease, finished = Lease(files, store, seconds), threading.Event()
    lease.take()
    renewer = threading.Thread(target=lease._keep_renewing, args=[finished], daemon=True)
    renewer.start()
    try:
        yield lease
    finally:
        finished.set()
        renewer.join()
        with suppress(StoreBusy, OSError):  # It runs out by itself.
            lease.renew(-float(1 << 30))
