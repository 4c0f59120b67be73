"""Digests of this package's code, so that nothing made by older code is ever reused.

The source is read and never imported, so a digest is quick and loads neither Spark nor numba.
"""

import functools
import hashlib
import importlib.metadata
import importlib.resources
import importlib.util
import re
import sys
import unicodedata
from collections.abc import Iterator
from importlib.resources.abc import Traversable
from typing import NamedTuple

PACKAGE = __name__.partition(".")[0]

# These carry data, or do arithmetic that is exactly specified, so upgrading them changes no result.
_NEUTRAL_LIBRARIES = frozenset({"msgspec", "numpy", "pyarrow", "pyspark", "scipy"})

# Python's parser is many times slower than these patterns.
_STRING_OR_COMMENT = re.compile(
    r"""(
          \#[^\n]*
        | \"\"\" (?:[^"\\]++|\\.|"(?!""))*+ \"\"\"
        | ''' (?:[^'\\]++|\\.|'(?!''))*+ '''
        | " (?:[^"\\\n]++|\\.)*+ "
        | ' (?:[^'\\\n]++|\\.)*+ '
    )""",
    re.VERBOSE | re.DOTALL,
)
_TYPE_CHECKING_BLOCK = re.compile(r"\nif TYPE_CHECKING:(?:\n .*)*")
_IMPORT = re.compile(r"\n *+(?:from ([\w.]+) )?import (\([^)]*\)|.*)")
_IMPORT_MODULE = re.compile(r'\bimport_module\((?:"(\w+)"\))?')
_IMPORTED_NAME = re.compile(r"([\w.]+)(?: as \w+)?")
_SIGNS_OF_DATA_FILES = ("__file__", "resources")


class _Module(NamedTuple):
    digest: str
    imports: frozenset[str]


@functools.cache
def code_digest(module_name: str, skip: tuple[str, ...] = ()) -> str:
    """Return a digest of a module of this package and of everything that it imports, directly or not.

    It covers their code, the data files that they read, and the versions of the libraries that they use. It does not
    depend on comments, on docstrings or on where the package is installed. `skip` holds the full names of packages,
    modules or libraries that are neither counted nor followed.
    """
    lines = []
    for name in sorted(imported_by(module_name, skip)):
        version = _read_module(name).digest if _is_ours(name) else library_version(name)
        lines.append(f"{name} {version}")
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()[:16]


def imported_by(module_name: str, skip: tuple[str, ...] = ()) -> set[str]:
    """Return the names of the modules and libraries that `code_digest` covers, the module's own included."""
    skipped_prefixes = tuple(f"{name}." for name in skip)
    reached = {module_name}
    unread = [module_name]
    while unread:
        for name in _read_module(unread.pop()).imports - reached:
            if f"{name}.".startswith(skipped_prefixes):
                continue
            reached.add(name)
            if _is_ours(name):
                unread.append(name)
    return reached


@functools.cache
def library_version(import_name: str) -> str:
    """Return the version of the library that is imported by this name, without importing it."""
    if import_name == "unicodedata":
        return unicodedata.unidata_version
    if importlib.util.find_spec(import_name) is None:
        return "not installed"
    try:
        return importlib.metadata.version(import_name)
    except importlib.metadata.PackageNotFoundError:
        # It is installed under another name, as `yaml` is. Finding that name is slower.
        distributions = _distributions().get(import_name, [])
        return " ".join(sorted(map(importlib.metadata.version, distributions)))


_distributions = functools.cache(importlib.metadata.packages_distributions)


def _is_ours(name: str) -> bool:
    return name.partition(".")[0] == PACKAGE


@functools.cache
def _entries(package_name: str) -> dict[str, Traversable]:
    """List a package's folder, which may be in a zip file. A name that is no package has no entries."""
    parent_name, _, name = package_name.rpartition(".")
    folder = _entries(parent_name).get(name) if parent_name else importlib.resources.files(PACKAGE)
    return {entry.name: entry for entry in folder.iterdir()} if folder and folder.is_dir() else {}


def _locate(module_name: str) -> tuple[str, Traversable] | None:
    """Return the package whose folder holds a module's source, and that file."""
    if file := _entries(module_name).get("__init__.py"):
        return module_name, file
    package_name, _, name = module_name.rpartition(".")
    file = _entries(package_name).get(f"{name}.py")
    return (package_name, file) if file else None


@functools.cache
def _read_module(module_name: str) -> _Module:
    location = _locate(module_name) if _is_ours(module_name) else None
    if location is None:
        raise ModuleNotFoundError(f"{PACKAGE} has no source file for {module_name}")
    package_name, file = location
    source = file.read_text(encoding="utf-8")
    code, strings = _split_source(source)
    digest = hashlib.sha256("\0".join([code, *strings]).encode())
    if any(sign in code for sign in _SIGNS_OF_DATA_FILES):
        for name, data_file in _data_files(_entries(package_name)):
            digest.update(name.encode() + hashlib.sha256(data_file.read_bytes()).digest())
    return _Module(
        digest.hexdigest(), frozenset([*_imports(code, package_name), *_loaded_by_name(source, package_name)])
    )


def _loaded_by_name(source: str, package_name: str) -> Iterator[str]:
    """Yield what `import_module` loads: a library that is named, or else any module in or below this package."""
    for library in _IMPORT_MODULE.findall(source):
        yield from [library] if library else _modules_below(package_name)


def _modules_below(package_name: str) -> Iterator[str]:
    for name in _entries(package_name):
        module_name = f"{package_name}.{name.removesuffix('.py')}"
        if not name.startswith((".", "__")) and _locate(module_name):
            yield module_name
            yield from _modules_below(module_name)


def _split_source(source: str) -> tuple[str, list[str]]:
    """Return the code with every string emptied, and the strings. Comments, docstrings and blank lines are dropped."""
    pieces = _STRING_OR_COMMENT.split(source)
    code = [pieces[0]]
    strings = []
    for literal, following in zip(pieces[1::2], pieces[2::2], strict=True):
        opens_file = code == [""]
        is_docstring = literal.startswith('"""') and (opens_file or code[-1].rstrip(" ").endswith(":\n"))
        if not is_docstring and not literal.startswith("#"):
            code.append('""')
            strings.append(literal)
        code.append(following)
    lines = filter(None, map(str.rstrip, "".join(code).split("\n")))
    return "\n" + "\n".join(lines), strings


def _data_files(entries: dict[str, Traversable]) -> Iterator[tuple[str, Traversable]]:
    """Yield the files that are not Python, here and in the folders below that are not packages."""
    for name, entry in sorted(entries.items()):
        if name.startswith((".", "__")) or name.endswith((".py", ".pyc")):
            continue
        if entry.is_file():
            yield name, entry
        elif not entry.joinpath("__init__.py").is_file():
            yield from _data_files({f"{name}/{inner.name}": inner for inner in entry.iterdir()})


def _imports(code: str, package_name: str) -> Iterator[str]:
    """Yield the modules of this package that the code imports, and the libraries whose version matters."""
    for origin, listed in _IMPORT.findall(_TYPE_CHECKING_BLOCK.sub("", code)):
        for name in _IMPORTED_NAME.findall(listed):
            module_name = importlib.util.resolve_name(origin or name, package_name)
            if _is_ours(module_name):
                submodule = f"{module_name}.{name}"
                yield submodule if origin and _locate(submodule) else module_name
                continue
            library = module_name.partition(".")[0]
            is_standard = library in sys.stdlib_module_names and library != "unicodedata"
            if not is_standard and library not in _NEUTRAL_LIBRARIES:
                yield library
