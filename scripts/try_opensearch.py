"""Start a throwaway OpenSearch on loopback, load a synonym file, and find a document through a synonym.

OpenSearch refuses to run as root.
"""

import argparse
import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def call(port, method, path, body=None):
    data = body if isinstance(body, bytes) else body and json.dumps(body).encode()
    headers = {"Content-Type": "application/json"}
    request = urllib.request.Request(f"http://127.0.0.1:{port}/{path}", data, headers, method=method)
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=60) as response:
        return json.load(response)


def wait_until_up(server, port):
    while server.poll() is None:
        try:
            return call(port, "GET", "")["version"]["number"]
        except OSError:
            time.sleep(1)
    raise SystemExit(f"OpenSearch stopped with {server.returncode}")


def search(port, query, document):
    """Whether the query finds the document, without the synonyms and with them."""
    analysis = {
        "filter": {"nearsyn": {"type": "synonym_graph", "synonyms_path": "synonyms.txt"}},
        "analyzer": {"expanding": {"tokenizer": "standard", "filter": ["lowercase", "nearsyn"]}},
    }
    call(port, "PUT", "documents", {"settings": {"analysis": analysis, "number_of_replicas": 0}})
    call(port, "POST", "documents/_doc?refresh=true", {"text": document})
    queries = [{"query": {"match": {"text": {"query": query, "analyzer": name}}}} for name in ("standard", "expanding")]
    return [call(port, "POST", "documents/_search", body)["hits"]["total"]["value"] for body in queries]


@contextmanager
def running(home, synonyms=None):
    """Yield the server's port and its version."""
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        config = shutil.copytree(home / "config", f"{folder}/config")
        if synonyms:
            shutil.copy(synonyms, f"{config}/synonyms.txt")
        settings = {"discovery.type": "single-node", "network.host": "127.0.0.1", "http.port": port}
        settings |= {"path.data": f"{folder}/data", "path.logs": f"{folder}/logs"}
        settings |= {"transport.port": free_port(), "cluster.routing.allocation.disk.threshold_enabled": "false"}
        command = [home / "bin/opensearch", *(f"-E{key}={value}" for key, value in settings.items())]
        environment = os.environ | {"OPENSEARCH_PATH_CONF": config}
        with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as server:
            try:
                yield port, wait_until_up(server, port)
            finally:
                server.terminate()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", type=Path, help="OpenSearch's folder, with bin/ and config/")
    parser.add_argument("synonyms", help="a file from `nearsyn export opensearch`")
    parser.add_argument("query")
    parser.add_argument("document")
    arguments = parser.parse_args()
    with running(arguments.home, arguments.synonyms) as (port, version):
        without, with_synonyms = search(port, arguments.query, arguments.document)
    print(f"OpenSearch {version}: {without} documents found without the synonyms, {with_synonyms} with them")
    raise SystemExit(with_synonyms <= without)


if __name__ == "__main__":
    main()
