"""The two archives that a cluster's machines unpack: the libraries, which seldom change, and the job."""

import hashlib
import io
import os
import sys
import tarfile
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path

import platformdirs
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import nearsyn_spark

LIBRARIES, JOB = "nearsyn-libraries", "nearsyn-job"
LAUNCHER = """#!/bin/sh
# Runs this machine's own Python {version} with the packed code and libraries.
here=$(cd "$(dirname "$0")/.." && pwd)
export PYTHONPATH="${{PYTHONPATH:+$PYTHONPATH:}}$here/{job}/code:$here/{libraries}"
for python in {candidates}; do
  if "$python" -S -c 'import sys; sys.exit(sys.version_info[:2] != {numbers})' 2>/dev/null; then
    exec "$python" "$@"
  fi
done
echo "nearsyn: $(uname -n) has no Python {version}: install it, or set NEARSYN_WORKER_PYTHON to its path" >&2
exit 1
"""


def _needed(name: str, extras: frozenset[str], found: dict[str, metadata.Distribution]) -> None:
    for requirement in map(Requirement, metadata.requires(name) or []):
        own, marker = canonicalize_name(requirement.name), requirement.marker
        applies = not marker or any(marker.evaluate({"extra": extra}) for extra in {"", *extras})
        # Spark brings its own, which must match its jars.
        if applies and own != "pyspark" and (own not in found or requirement.extras):
            found[own] = metadata.distribution(own)
            _needed(own, frozenset(requirement.extras), found)


def libraries() -> Path:
    """Packed once for each set of versions. Not compressed, since every executor would have to undo that."""
    found: dict[str, metadata.Distribution] = {}
    _needed("nearsyn-spark", frozenset(), found)
    versions = repr([sys.implementation.cache_tag, *sorted((name, own.version) for name, own in found.items())])
    path = platformdirs.user_cache_path("nearsyn", ensure_exists=True)
    path /= f"libraries-{hashlib.sha256(versions.encode()).hexdigest()[:16]}.tar"
    if not path.exists():
        print(f"nearsyn: packing {len(found)} libraries into {path}", file=sys.stderr)
        partial = path.with_suffix(f".{os.getpid()}")
        with tarfile.open(partial, "w", dereference=True) as archive:
            for file in (file for own in found.values() for file in own.files or []):
                if not {"..", "tests"}.intersection(file.parts) and os.path.isfile(file.locate()):
                    archive.add(file.locate(), str(file))
        partial.replace(path)
    return path


def job(folder: Path, files: Mapping[str, str]) -> Path:
    """Our code, a launcher for Python, and each of the user's `files` under the name given for it.

    Spark keeps the launcher executable only if the archive is compressed.
    """
    version = "{}.{}".format(*sys.version_info)
    candidates = ["'" + own + "'" for own in [os.environ.get("NEARSYN_WORKER_PYTHON")] if own]
    candidates += [f"python{version}", "python3", "python"]
    launcher = LAUNCHER.format(
        version=version, numbers=sys.version_info[:2], candidates=" ".join(candidates), job=JOB, libraries=LIBRARIES
    ).encode()
    with tarfile.open(folder / "job.tar.gz", "w:gz", compresslevel=1, dereference=True) as archive:
        archive.add(Path(nearsyn_spark.__file__).parent, "code/nearsyn_spark")
        for name, path in files.items():
            archive.add(path, name)
        member = tarfile.TarInfo("python")
        member.size, member.mode = len(launcher), 0o755
        archive.addfile(member, io.BytesIO(launcher))
    return folder / "job.tar.gz"
