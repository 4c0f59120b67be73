"""S3, Google Cloud Storage and Azure, with no JVM.

An object appears whole or not at all. A folder is only a prefix, so it exists while it holds a file.
"""

import functools
import io
import re
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO

import obstore
from obstore import exceptions
from obstore.store import from_url

from nearsyn_spark.errors import InputError, UsageError
from nearsyn_spark.store.entries import Entry, expand_glob, in_whole_seconds
from nearsyn_spark.store.remote.after_fork import claim_threads, works_after_fork
from nearsyn_spark.store.remote.credentials import Options, complete_options, find_options
from nearsyn_spark.store.remote.ranges import open_ranges

FETCHED_WHOLE = 4 << 20  # A file up to this size is read with the request that opens it.
UPLOAD_PIECE = 8 << 20  # S3 takes 10,000 pieces, so a file may have 80 GB.
PIECES_IN_FLIGHT = 2
CREATE_ATTEMPTS = 3
REQUEST_TIMEOUT = "120s"  # obstore's 30 s would fail a piece on a link slower than 2 Mbit/s.


def bucket_of(url: str) -> str:
    """Cut a URL down to its bucket: `s3://data` for `s3://data/corpus/a.txt`."""
    return "/".join(url.split("/", 3)[:3])


@functools.lru_cache(maxsize=16)
def _connect(bucket_url: str, option_pairs: frozenset[tuple[str, str]]) -> Any:
    """Make a client, which retries passing faults."""
    options = dict(option_pairs)
    http: Any = {"timeout": REQUEST_TIMEOUT}
    if options.get("endpoint", "").startswith("http://"):
        http["allow_http"] = True
    if "root_certificate" in options:
        http["root_certificate"] = options.pop("root_certificate")
    arguments: dict[str, Any] = {"config": options, "client_options": http}
    if "access_key_id" in options:
        # As plain options, the keys would be mixed with any session token in this machine's environment.
        keys = {name: options.pop(name) or None for name in ("access_key_id", "secret_access_key", "token")}
        arguments["credential_provider"] = lambda: {**keys, "expires_at": None}
    return from_url(bucket_url, **arguments)


def _explain(error: Exception) -> str:
    """Say why a request failed. Its URL and the server's reply may repeat our credentials, so both are left out."""
    text = str(error).partition("\n\nDebug source")[0]
    if reply := re.search(r"<Code>(.*?)</Code>\s*<Message>([^<\n]*)", text):
        return f"{reply[1]}: {reply[2]}"
    return re.sub(r"\?\S+", "", text.splitlines()[0])


@contextmanager
def _as_os_errors(path: str) -> Iterator[None]:
    try:
        yield
    except (exceptions.BaseError, OSError, ValueError) as error:
        if not isinstance(error, exceptions.BaseError) and "Debug source" not in str(error):
            raise
        reason = _explain(error)
        if reason.startswith(("NoSuchBucket", "ContainerNotFound")):
            raise InputError(f"no such bucket: {bucket_of(path)}") from None
        if isinstance(error, FileNotFoundError):
            raise FileNotFoundError(f"no such file: {path}") from None
        if isinstance(error, exceptions.PreconditionError):
            raise OSError(f"{path} changed while it was being read") from None
        if isinstance(error, exceptions.PermissionDeniedError | exceptions.UnauthenticatedError):
            raise PermissionError(f"{path}: {reason}") from None
        if isinstance(error, exceptions.InvalidPathError | ValueError):
            raise UsageError(f"{path}: {reason}") from None
        raise OSError(f"{path}: {reason}") from None


class _Upload(io.RawIOBase):
    """Holds a small file until it is complete, and sends a large one in pieces as it is written."""

    def __init__(self, path: str, begin_pieces: Callable[[], Any]) -> None:
        self.held = bytearray()
        self.pieces: Any = None
        self._path = path
        self._begin_pieces = begin_pieces
        self._written = 0

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._written

    def write(self, data: Any) -> int:
        taken = memoryview(data)[:UPLOAD_PIECE]  # The buffered writer around this one brings the rest.
        self.held += taken
        self._written += len(taken)
        if len(self.held) >= UPLOAD_PIECE:
            with _as_os_errors(self._path):
                self.pieces = self.pieces or self._begin_pieces()
                self.pieces.write(bytes(self.held))
            self.held.clear()
        return len(taken)


class ObjectFiles:
    """One bucket. It holds no credentials, so it may be pickled.

    In a Spark worker, `sent_options` gives the driver's. Any other process finds its own.
    """

    def __init__(self, url: str, sent_options: Callable[[], Options | None] | None = None) -> None:
        self._bucket = bucket_of(url)
        self._sent_options = sent_options

    @property
    def _client(self) -> Any:
        claim_threads()
        sent = self._sent_options() if self._sent_options else None
        options = find_options(self._bucket) if sent is None else complete_options(self._bucket, sent)
        return _connect(self._bucket, frozenset(options.items()))

    def _key(self, path: str) -> str:
        return path.removeprefix(self._bucket).strip("/")

    def _entry(self, details: Any) -> Entry:
        modified = in_whole_seconds(details["last_modified"].timestamp())
        return Entry(f"{self._bucket}/{details['path']}", details["size"], modified, is_folder=False)

    def _find_file(self, path: str) -> Entry | None:
        if not self._key(path):
            return None
        with suppress(FileNotFoundError), _as_os_errors(path):
            return self._entry(obstore.head(self._client, self._key(path)))
        return None

    def _holds_files(self, folder: str) -> bool:
        with _as_os_errors(folder):
            return any(obstore.list(self._client, self._key(folder) or None, chunk_size=1))

    @works_after_fork
    def match(self, pattern: str) -> list[Entry]:
        file = self._find_file(pattern)
        if file and file.size:  # Azure answers for a folder as for an empty file.
            return [file]
        if self._holds_files(pattern):
            return [Entry(pattern.rstrip("/"), 0, 0, is_folder=True)]
        return [file] if file else expand_glob(self.list, pattern)

    @works_after_fork
    def list(self, folder: str) -> list[Entry]:
        key = self._key(folder)
        with _as_os_errors(folder):
            listing = obstore.list_with_delimiter(self._client, key or None)
        folders = [Entry(f"{self._bucket}/{prefix}", 0, 0, is_folder=True) for prefix in listing["common_prefixes"]]
        # Consoles and Hadoop mark a folder with an empty object of the same name.
        files = [self._entry(details) for details in listing["objects"] if details["path"] != key]
        return sorted(folders + files)

    def open(self, path: str) -> BinaryIO:
        size, version, content = self._fetch_if_small(path)
        if content is not None:
            return io.BufferedReader(io.BytesIO(content))
        return open_ranges(size, functools.partial(self._fetch_range, path, version))

    @works_after_fork
    def _fetch_if_small(self, path: str) -> tuple[int, str | None, bytes | None]:
        """Return a file's size and version, and its content too unless it is large."""
        with _as_os_errors(path):
            response = obstore.get(self._client, self._key(path))
            details = response.meta
            content = response.bytes().to_bytes() if details["size"] <= FETCHED_WHOLE else None
        return details["size"], details["e_tag"], content

    @works_after_fork
    def _fetch_range(self, path: str, version: str | None, start: int, end: int) -> bytes:
        of_same_version: Any = {"range": (start, end), "if_match": version}
        with _as_os_errors(path):
            return obstore.get(self._client, self._key(path), options=of_same_version).bytes().to_bytes()

    @contextmanager
    def create(self, path: str, durable: bool = True) -> Iterator[BinaryIO]:
        """Of several writers of a small file exactly one succeeds. A large one is only checked for beforehand."""

        def begin_pieces() -> Any:
            if self._find_file(path):
                raise FileExistsError(f"{path} exists already")
            return self._begin_pieces(path)

        with self._uploading(path, begin_pieces, self._put_if_absent) as stream:
            yield stream

    @contextmanager
    def replace(self, path: str, like: str | None = None) -> Iterator[BinaryIO]:
        with self._uploading(path, lambda: self._begin_pieces(path), self._put) as stream:
            yield stream

    @contextmanager
    def _uploading(
        self, path: str, begin_pieces: Callable[[], Any], put_whole: Callable[[str, bytes], None]
    ) -> Iterator[BinaryIO]:
        upload = _Upload(path, begin_pieces)
        with io.BufferedWriter(upload) as stream:
            yield stream
        with _as_os_errors(path):
            if upload.pieces:
                upload.pieces.write(bytes(upload.held))
                upload.pieces.close()
            else:
                put_whole(path, bytes(upload.held))

    def _begin_pieces(self, path: str) -> Any:
        key = self._key(path)
        return obstore.open_writer(self._client, key, buffer_size=UPLOAD_PIECE, max_concurrency=PIECES_IN_FLIGHT)

    def _put(self, path: str, content: bytes) -> None:
        obstore.put(self._client, self._key(path), content, use_multipart=False)

    def _put_if_absent(self, path: str, content: bytes) -> None:
        writer = uuid.uuid4().hex
        try:
            self._send_if_absent(path, content, writer)
        except exceptions.AlreadyExistsError:
            # If the answer to a write is lost, it is sent again and meets its own object.
            with suppress(FileNotFoundError):
                if (
                    obstore.get(self._client, self._key(path), options={"head": True}).attributes.get("writer")
                    == writer
                ):
                    return
            raise FileExistsError(f"{path} exists already") from None

    def _send_if_absent(self, path: str, content: bytes, writer: str) -> None:
        """obstore does not repeat such a write if its connection breaks. We can, since we know our object."""
        key = self._key(path)
        send = functools.partial(obstore.put, self._client, key, content, mode="create", attributes={"writer": writer})
        for _ in range(CREATE_ATTEMPTS - 1):
            with suppress(exceptions.GenericError):
                send()
                return
        send()

    def move(self, source: str, target: str) -> None:
        with _as_os_errors(source):
            obstore.rename(self._client, self._key(source), self._key(target))

    def delete(self, path: str) -> None:
        key = self._key(path)
        with suppress(FileNotFoundError), _as_os_errors(path):
            below = [details["path"] for details in obstore.list(self._client, key).collect()]
            obstore.delete(self._client, sorted(below, reverse=True) or key)
