"""A real MinIO on loopback, and a proxy that makes it slow and unreliable. Nothing here reaches another host."""

import http.client
import os
import secrets
import socket
import struct
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import botocore.session
import pytest
from servers import free_port, running, wait_until


class Minio:
    def __init__(self, port):
        self.port = port
        self.secret_key = secrets.token_hex(16)

    def variables(self, port=None):
        """Return all that a client is told. With these it has no reason to look anywhere else."""
        return {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port or self.port}",
            "AWS_ACCESS_KEY_ID": "nearsyn",
            "AWS_SECRET_ACCESS_KEY": self.secret_key,
            "AWS_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "NO_PROXY": "127.0.0.1",
        }

    def is_ready(self):
        connection = http.client.HTTPConnection("127.0.0.1", self.port)
        try:
            connection.request("GET", "/minio/health/cluster")
            return connection.getresponse().status == 200
        except OSError:
            return False
        finally:
            connection.close()


class Bucket:
    """A new bucket, seen through AWS's client, which shares no code with the one under test."""

    def __init__(self, minio):
        self.name = f"test-{secrets.token_hex(4)}"
        self.url = f"s3://{self.name}"
        keys = {"aws_access_key_id": "nearsyn", "aws_secret_access_key": minio.secret_key}
        endpoint = minio.variables()["AWS_ENDPOINT_URL"]
        self.client = botocore.session.Session().create_client("s3", "us-east-1", endpoint_url=endpoint, **keys)
        self.client.create_bucket(Bucket=self.name)

    def put(self, key, content):
        self.client.put_object(Bucket=self.name, Key=key, Body=content)

    def get(self, key):
        return self.client.get_object(Bucket=self.name, Key=key)["Body"].read()

    def keys_under(self, prefix=""):
        pages = self.client.get_paginator("list_objects_v2").paginate(Bucket=self.name, Prefix=prefix)
        return [item["Key"] for page in pages for item in page.get("Contents", [])]

    def upload(self, folder, prefix):
        for path in Path(folder).rglob("*"):
            if path.is_file():
                self.put(f"{prefix}/{path.relative_to(folder)}", path.read_bytes())

    def download(self, prefix, folder):
        for key in self.keys_under(f"{prefix}/"):
            path = Path(folder, key.removeprefix(f"{prefix}/"))
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(self.get(key))
        return folder


@contextmanager
def running_minio(folder):
    program = Path(sys.prefix, "minio/bin/minio")
    assert program.exists(), "`./submit.sh test` installs MinIO"
    minio = Minio(free_port())
    environment = {"HOME": str(folder), "MINIO_ROOT_USER": "nearsyn", "MINIO_ROOT_PASSWORD": minio.secret_key}
    environment |= {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off", "MINIO_CALLHOME_ENABLE": "off", "MINIO_CI_CD": "on"}
    command = [program, "server", "--quiet", "--address", f"127.0.0.1:{minio.port}", folder / "data"]
    with running(command, folder / "minio.log", env=environment, stdin=subprocess.DEVNULL):
        wait_until(minio.is_ready, folder / "minio.log")
        yield minio


class _Forwarder(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def forward(self):
        proxy = self.server
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        fault = proxy.count(self.command)
        time.sleep(proxy.delay)
        if fault == "refused":
            return self.answer(503, [("Content-Length", "0")], b"")
        upstream = http.client.HTTPConnection("127.0.0.1", proxy.upstream_port)
        upstream.request(self.command, self.path, content, dict(self.headers))
        response = upstream.getresponse()
        body = response.read()
        upstream.close()
        if fault == "answer lost" and proxy.resets:
            self.close_connection = True
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            return os.close(self.connection.detach())
        if fault == "answer lost":
            return self.answer(500, [("Content-Length", "0")], b"")
        headers = [header for header in response.getheaders() if header[0] not in ("Transfer-Encoding", "Connection")]
        if not response.getheader("Content-Length"):
            headers.append(("Content-Length", str(len(body))))
        return self.answer(response.status, headers, body)

    def answer(self, status, headers, body):
        self.send_response_only(status)
        for name, value in headers:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = forward


class Proxy(ThreadingHTTPServer):
    """Delays each request and fails one in `fails_one_in`: by turns before MinIO has seen it, and after."""

    request_queue_size = 128

    def __init__(self, upstream_port, delay, fails_one_in):
        super().__init__(("127.0.0.1", 0), _Forwarder)
        self.upstream_port = upstream_port
        self.delay = delay
        self.fails_one_in = fails_one_in
        self.requests = Counter()
        self.failures = 0
        self.resets = False  # If set, a lost answer is a broken connection, not an error's status.
        self._turn = threading.Lock()

    def count(self, method):
        """Count a request, and return the fault that it is to meet, if any."""
        with self._turn:
            self.requests[method] += 1
            if not self.fails_one_in or self.requests.total() % self.fails_one_in:
                return None
            self.failures += 1
            return "answer lost" if self.failures % 2 else "refused"

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):  # A reader may hang up once it has what it needs.
            super().handle_error(request, client_address)


@contextmanager
def running_proxy(minio, delay=0.0, fails_one_in=0):
    with Proxy(minio.port, delay, fails_one_in) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()


def point_clients_at(monkeypatch, variables):
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)


@pytest.fixture(scope="session")
def minio(tmp_path_factory):
    with running_minio(tmp_path_factory.mktemp("minio")) as server:
        yield server


@pytest.fixture
def bucket(minio, monkeypatch):
    """A new bucket. This process, and any that it starts, know only MinIO."""
    point_clients_at(monkeypatch, minio.variables())
    return Bucket(minio)
