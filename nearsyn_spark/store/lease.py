"""The store's lock: a lease that its holder keeps renewing.

The folder `lock/` holds numbered claims, of which the highest counts. To take, renew or release the lease is to create
the next one, which only one writer can do.
"""

import errno
import logging
import os
import re
import socket
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import msgspec
import psutil

from nearsyn_spark.errors import Damaged, StoreBusy
from nearsyn_spark.store.files import Files
from nearsyn_spark.store.records import read_json, read_record, write_json

log = logging.getLogger("nearsyn")
LEASE_SECONDS = 300.0
RENEWALS_A_TERM = 5  # So several in a row may fail before the lease runs out.
LONG_AGO = 0.0  # A released claim expires at this time, which is past by any host's clock.
START_TIME_TOLERANCE = 5.0  # The system's reckoning of when a process started can move by a second or so.
# A claim that is not whole after this many reads, this many seconds apart, was left by a writer that died.
READ_ATTEMPTS = 10
READ_PAUSE = 0.2


class Claim(msgspec.Struct):
    holder: str
    host: str
    pid: int
    process_started: float
    expires: float

    @property
    def is_released(self) -> bool:
        return self.expires < self.process_started

    @property
    def is_live(self) -> bool:
        """A claim holds until it expires, or until its process is seen to have ended."""
        if self.expires <= time.time():
            return False
        if self.host != _this_host():
            return True
        try:
            process = psutil.Process(self.pid)
            is_same_process = abs(process.create_time() - self.process_started) < START_TIME_TOLERANCE
            return is_same_process and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False


def _this_host() -> str:
    """Containers may share a host name and yet not see each other's processes."""
    namespace = "/proc/self/ns/pid"
    if os.path.exists(namespace):
        return f"{socket.gethostname()} {os.readlink(namespace)}"
    return socket.gethostname()


def is_disk_full(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


class Lease:
    def __init__(self, files: Files, store: str, seconds: float = LEASE_SECONDS) -> None:
        self.last_holder_died = False
        self._files = files
        self._store = store
        self._seconds = seconds
        self._holder = uuid.uuid4().hex
        self._number: int | None = None  # That of this holder's latest claim, once it has made one.
        self._renewed_at = LONG_AGO
        self._mutex = threading.RLock()  # The job's threads and the background one all renew.

    def take(self) -> None:
        """Take the lease, or raise StoreBusy if another job holds it."""
        number, claim = self._read_latest()
        if claim and claim.holder != self._holder and claim.is_live:
            raise StoreBusy(
                f"the store {self._store} is busy: process {claim.pid} on {claim.host.split()[0]} holds its lock, "
                f"for {claim.expires - time.time():.0f} s more unless renewed"
            )
        self.last_holder_died = claim is not None and not claim.is_released
        self._write_claim(number + 1, time.time() + self._seconds)

    def renew(self) -> None:
        """Extend the lease, or raise StoreBusy if another job has taken it."""
        self._replace_claim(time.time() + self._seconds)

    def confirm(self) -> None:
        """Make sure that the lease still holds. Nobody can have taken one that was renewed a moment ago."""
        with self._mutex:
            if time.time() - self._renewed_at > self._seconds / RENEWALS_A_TERM:
                self.renew()

    def confirm_for_deleting(self) -> None:
        """Renew or take the lease. On a full disk it is enough that no other job holds it, since none can take it."""
        try:
            with self._mutex:
                if self._number is None:
                    self.take()
                else:
                    self.confirm()
        except OSError as error:
            if not is_disk_full(error):
                raise

    def release(self) -> None:
        if self._number is None:
            return
        try:
            self._replace_claim(LONG_AGO)
        except StoreBusy:
            return
        except OSError:  # On a full disk a file can still be deleted. Failing that, the lease runs out by itself.
            with suppress(OSError):
                self._files.delete(self._path(self._number))

    @contextmanager
    def kept_alive(self) -> Iterator["Lease"]:
        """Renew the lease in the background, and release it at the end."""
        finished = threading.Event()
        renewer = threading.Thread(target=self._renew_until, args=[finished], daemon=True)
        renewer.start()
        try:
            yield self
        finally:
            finished.set()
            renewer.join()
            self.release()

    def _renew_until(self, finished: threading.Event) -> None:
        while not finished.wait(self._seconds / RENEWALS_A_TERM):
            try:
                if self._number is not None:
                    self.renew()
            except StoreBusy:
                return
            except OSError as error:
                log.warning("the lock could not be renewed, and will be tried again: %s", error)

    def _path(self, number: int) -> str:
        return f"{self._store}/lock/{number:06}.json"

    def _list_numbers(self) -> list[int]:
        names = (re.search(r"/(\d{6,})\.json$", entry.path) for entry in self._files.list(f"{self._store}/lock"))
        return [int(name[1]) for name in names if name]

    def _read_latest(self) -> tuple[int, Claim | None]:
        """Return the highest number, or 0, and its claim if that is whole."""
        for _ in range(READ_ATTEMPTS):
            number = max(self._list_numbers(), default=0)
            if number == 0:
                break
            try:
                claim = read_record(self._files, self._path(number), Claim)
            except Damaged:
                time.sleep(READ_PAUSE)
                continue
            if claim:  # Otherwise it has just given way to a newer one.
                return number, claim
        return number, None

    def _replace_claim(self, expires: float) -> None:
        with self._mutex:
            assert self._number is not None, "the lease has not been taken"
            number, claim = self._read_latest()
            is_ours = claim is not None and claim.holder == self._holder
            is_our_failed_renewal = claim is None and number == self._number + 1
            if not is_ours and not is_our_failed_renewal:
                raise StoreBusy(f"this job's lock on {self._store} ran out, and another job has taken it")
            self._write_claim(number + 1, expires)

    def _write_claim(self, number: int, expires: float) -> None:
        """Create the claim with this number and delete the older ones, or raise StoreBusy if another job came first."""
        started = time.time()
        path = self._path(number)
        claim = Claim(self._holder, _this_host(), os.getpid(), psutil.Process().create_time(), expires)
        try:
            write_json(self._files, path, claim)
        except OSError as error:
            # Hadoop reports a lost race like any other failure, and a request that is retried can lose to itself.
            if not isinstance(error, FileExistsError) and not read_json(self._files, path, Claim):
                raise
        # The number may have been free only because a later holder deleted it, and some file systems let a second
        # writer replace the first. So the claim counts only if it is the highest and reads back as ours.
        numbers = self._list_numbers()
        if max(numbers, default=0) != number or read_json(self._files, path, Claim) != claim:
            raise StoreBusy(f"the store {self._store} is busy: another job has taken its lock")
        self._number = number
        self._renewed_at = started
        for older in set(numbers) - {number}:
            self._files.delete(self._path(older))


@contextmanager
def held(files: Files, store: str, seconds: float = LEASE_SECONDS) -> Iterator[Lease]:
    """Hold the store's lock for the length of the block, or raise StoreBusy."""
    with Lease(files, store, seconds).kept_alive() as lease:
        lease.take()
        yield lease
