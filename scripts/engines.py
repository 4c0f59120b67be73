"""Throwaway search engines on loopback, and the requests with which the tutorial sets them up."""

import json
import os
import re
import shutil
import socket
import subprocess
import tempfile
import time
import urllib.error
import urllib.request
from contextlib import contextmanager
from pathlib import Path

TUTORIAL = Path(__file__).parents[1] / "docs/tutorials/search.md"
TUTORIAL_QUERY = '"renal failure"'


def tutorial_request(path, query=None):
    """Give the method, path and body of the tutorial's request whose path ends so, perhaps for another query."""
    for method, whole_path, body in re.findall(r"(?s)```http\n(\w+) /(\S+)\n(.*?)```", TUTORIAL.read_text()):
        if whole_path.partition("?")[0].endswith(path):
            if query is not None:
                body = body.replace(TUTORIAL_QUERY, json.dumps(query))
            return method, whole_path, json.loads(body) if body else None
    raise SystemExit(f"{TUTORIAL} has no request for {path}")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Engine:
    def __init__(self, port, synonyms_path):
        self.port = port
        self.synonyms_path = synonyms_path
        self.version = None

    def call(self, method, path, body=None):
        data = body if isinstance(body, bytes) else body and json.dumps(body).encode()
        headers = {"Content-Type": "application/json"}
        request = urllib.request.Request(f"http://127.0.0.1:{self.port}/{path}", data, headers, method=method)
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=120) as response:
                return json.load(response)
        except urllib.error.HTTPError as error:
            raise OSError(f"{method} /{path}: {error.read().decode()}") from None

    @contextmanager
    def _serving(self, command, variables, folder):
        """Both engines refuse to run as root, so root starts them as `nobody`."""
        user = "nobody" if os.geteuid() == 0 else None
        if user:
            for path in [folder, *Path(folder).rglob("*")]:
                shutil.chown(path, user)
        environment = os.environ | variables
        with subprocess.Popen(command, cwd=folder, env=environment, user=user, stdout=subprocess.DEVNULL) as server:
            try:
                while self.version is None:
                    if server.poll() is not None:
                        raise SystemExit(f"the engine stopped with {server.returncode}")
                    try:
                        self.version = self.ask_version()
                    except OSError:
                        time.sleep(1)
                yield self
            finally:
                server.terminate()


class OpenSearch(Engine):
    @staticmethod
    @contextmanager
    def running(home):
        with tempfile.TemporaryDirectory() as folder:
            config = shutil.copytree(home / "config", Path(folder, "config"))
            engine = OpenSearch(free_port(), config / "synonyms.txt")
            engine.synonyms_path.touch()
            settings = {
                "discovery.type": "single-node",
                "network.host": "127.0.0.1",
                "http.port": engine.port,
                "transport.port": free_port(),
                "path.data": f"{folder}/data",
                "path.logs": f"{folder}/logs",
                "cluster.routing.allocation.disk.threshold_enabled": "false",
            }
            command = [home / "bin/opensearch", *(f"-E{key}={value}" for key, value in settings.items())]
            with engine._serving(command, {"OPENSEARCH_PATH_CONF": str(config)}, folder):
                yield engine

    def ask_version(self):
        return f"OpenSearch {self.call('GET', '')['version']['number']}"

    def set_up(self):
        self.call(*tutorial_request("documents"))

    def add(self, texts):
        rows = [row for place, text in enumerate(texts) for row in ({"index": {"_id": place}}, {"text": text})]
        self.call("POST", "documents/_bulk?refresh=true", "".join(f"{json.dumps(row)}\n" for row in rows).encode())

    def reload(self):
        self.call(*tutorial_request("_close"))
        self.call(*tutorial_request("_open"))

    def rank(self, body, depth):
        """List the places of the best documents for the body of a search."""
        found = self.call("POST", "documents/_search", {**body, "size": depth, "_source": False})
        return [int(hit["_id"]) for hit in found["hits"]["hits"]]

    def search(self, query, depth=10):
        _, _, body = tutorial_request("_search", query)
        return self.rank(body, depth)

    def search_exactly(self, query, depth=10):
        return self.rank({"query": {"match": {"text": query}}}, depth)

    def clear(self):
        self.call("DELETE", "documents")
        self.set_up()


class Solr(Engine):
    @staticmethod
    @contextmanager
    def running(home):
        with tempfile.TemporaryDirectory() as folder:
            config = shutil.copytree(home / "server/solr/configsets/_default/conf", Path(folder, "documents/conf"))
            (config.parent / "core.properties").touch()
            engine = Solr(free_port(), config / "synonyms.txt")
            command = [
                home / "bin/solr",
                "start",
                "-f",
                "--user-managed",
                "-p",
                str(engine.port),
                "--solr-home",
                folder,
            ]
            variables = {"SOLR_LOGS_DIR": f"{folder}/logs", "SOLR_PID_DIR": folder, "STOP_PORT": str(free_port())}
            with engine._serving(command, variables, folder):
                yield engine

    def ask_version(self):
        self.call("GET", "solr/documents/admin/ping")
        return f"Solr {self.call('GET', 'solr/admin/info/system')['lucene']['solr-spec-version']}"

    def set_up(self):
        self.call(*tutorial_request("schema"))

    def add(self, texts):
        rows = [{"id": str(place), "text": text} for place, text in enumerate(texts)]
        self.call("POST", "solr/documents/update?commit=true", rows)

    def reload(self):
        self.call(*tutorial_request("cores"))

    def rank(self, parameters, depth):
        found = self.call("POST", "solr/documents/select", {"params": {**parameters, "rows": depth, "fl": "id"}})
        return [int(row["id"]) for row in found["response"]["docs"]]

    def search(self, query, depth=10):
        _, _, body = tutorial_request("select", query)
        return self.rank(body["params"], depth)

    def search_exactly(self, query, depth=10):
        _, _, body = tutorial_request("select", query)
        return self.rank(body["params"] | {"qf": "text_exact"}, depth)

    def clear(self):
        self.call("POST", "solr/documents/update?commit=true", {"delete": {"query": "*:*"}})
