"""The archives that a cluster's machines unpack: the libraries, which seldom change, and the job."""

import hashlib
import io
import os
import shlex
import site
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import venv
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path

import platformdirs
from packaging.requirements import Requirement

from nearsyn_spark.errors import NearsynError

# The folders into which Spark unpacks the archives.
LIBRARIES = "nearsyn-libraries"
JOB = "nearsyn-job"

PACKAGE = Path(__file__).parents[1]
NOT_FOR_WORKERS = {"pyspark", "pex"}  # Spark brings its own PySpark, which must match its jars.
ARCHIVES_KEPT = 3  # A job that is being submitted may still need the one before the latest.
IMPORTED_BY_EVERY_WORKER = "import numba.cpython.unicode, pandas, pyarrow.parquet, pyarrow.compute, scipy.sparse"

LAUNCHER = """#!/bin/sh
# Runs this machine's own Python {version} with the packed code and libraries.
here=$(cd "$(dirname "$0")/.." && pwd)
export NEARSYN_LIBRARIES="$here/{libraries}"
export PYTHONPATH="${{PYTHONPATH:+$PYTHONPATH:}}$here/{job}/code:$NEARSYN_LIBRARIES"
for python in {candidates}; do
  if "$python" -S -c 'import sys; sys.exit(sys.version_info[:2] != {numbers})' 2>/dev/null; then
    exec "$python" "$@"
  fi
done
echo "nearsyn: $(uname -n) has no Python {version}: install it, or set NEARSYN_WORKER_PYTHON to its path" >&2
exit 1
"""
# Python runs no .pth file on PYTHONPATH, and from 3.12 it is by one that setuptools gives Spark 3.5 its distutils.
SITE_CUSTOMIZE = 'import os, site\nsite.addsitedir(os.environ["NEARSYN_LIBRARIES"])\n'


def requirements() -> list[Requirement]:
    """List the libraries that workers need, as the installed package declares them."""
    declared = map(Requirement, metadata.requires("nearsyn-spark") or [])
    return [
        requirement
        for requirement in declared
        if requirement.name not in NOT_FOR_WORKERS
        and (not requirement.marker or requirement.marker.evaluate({"extra": ""}))
    ]


def pack_libraries() -> Path:
    """Pack them once for each set of installed versions. They are not compressed: every executor would undo that."""
    wanted = [str(requirement) for requirement in requirements()]
    installed = sorted(path.name for folder in _site_folders() for path in folder.glob("*.dist-info"))
    digest = hashlib.sha256(repr([sys.implementation.cache_tag, wanted, installed]).encode()).hexdigest()[:16]
    cache = platformdirs.user_cache_path("nearsyn", ensure_exists=True)
    archive = cache / f"libraries-{digest}.tar"
    if not archive.exists():
        print(f"nearsyn: packing the libraries into {archive}", file=sys.stderr)
        with tempfile.TemporaryDirectory(dir=cache) as folder:
            libraries = _collect_with_pex(wanted, Path(folder))
            os.replace(_pack_content(libraries, Path(folder, "packed.tar")), archive)
        for old in sorted(cache.glob("libraries-*.tar"), key=os.path.getmtime)[:-ARCHIVES_KEPT]:
            old.unlink(missing_ok=True)
    return archive


def _site_folders() -> list[Path]:
    """List the folders in which this Python finds installed packages, in the order that it searches them."""
    known = {*site.getsitepackages(), site.getusersitepackages()}
    return [Path(folder) for folder in sys.path if folder in known and os.path.isdir(folder)]


def _collect_with_pex(wanted: list[str], scratch: Path) -> Path:
    """Copy the installed libraries, and all that they need, into one folder. Nothing is downloaded."""
    libraries = scratch / "libraries"
    pex = [sys.executable, "-m", "pex.cli", "venv", "create", *wanted, "--layout", "flat", "--dest-dir", str(libraries)]
    pex += ["--venv-repository", str(_as_virtual_environment(scratch)), "--pex-root", str(scratch / "pex")]
    # pex leaves out compiled modules. Those that all workers need are compiled here, and not by every executor.
    compile_them = [sys.executable, "-S", "-E", "-c", IMPORTED_BY_EVERY_WORKER]
    for command, folder in ((pex, scratch), (compile_them, libraries)):
        run = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        if run.returncode:
            raise NearsynError(f"the libraries could not be packed: {run.stderr.strip()}")
    return libraries


def _as_virtual_environment(scratch: Path) -> Path:
    """Make one that links to this Python's packages, since pex reads no other kind and ours may be conda's."""
    environment = scratch / "environment"
    venv.create(environment, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(environment)}))
    for folder in _site_folders():
        for path in folder.iterdir():
            if path.suffix != ".pth" and not os.path.lexists(packages / path.name):
                (packages / path.name).symlink_to(path)
    return environment


def pack_code(folder: Path) -> Path:
    """Pack the content of our package alone, for workers that have the libraries."""
    return _pack_content(PACKAGE, folder / "nearsyn-code.tar")


def _pack_content(folder: Path, path: Path) -> Path:
    """Pack what a folder holds. Spark refuses an archive with an entry for `.`, such as shutil makes."""
    with tarfile.open(path, "w", dereference=True) as archive:
        for child in sorted(folder.iterdir()):
            archive.add(child, child.name)
    return path


def pack_job(folder: Path, files: Mapping[str, str], with_code: bool = True) -> Path:
    """Pack each of the user's `files` under the name given for it, with our code and a launcher for Python.

    Spark keeps the launcher executable only if the archive is compressed.
    """
    path = folder / "job.tar.gz"
    with tarfile.open(path, "w:gz", compresslevel=1, dereference=True) as archive:
        for name, source in files.items():
            archive.add(source, name)
        if with_code:
            archive.add(PACKAGE, "code/nearsyn_spark")
            _add_script(archive, "code/sitecustomize.py", SITE_CUSTOMIZE)
            _add_script(archive, "python", _write_launcher())
    return path


def _write_launcher() -> str:
    version = f"{sys.version_info.major}.{sys.version_info.minor}"
    candidates = filter(None, [os.environ.get("NEARSYN_WORKER_PYTHON"), f"python{version}", "python3", "python"])
    return LAUNCHER.format(
        version=version, numbers=sys.version_info[:2], candidates=shlex.join(candidates), job=JOB, libraries=LIBRARIES
    )


def _add_script(archive: tarfile.TarFile, name: str, text: str) -> None:
    content = text.encode()
    member = tarfile.TarInfo(name)
    member.size = len(content)
    member.mode = 0o755
    archive.addfile(member, io.BytesIO(content))
