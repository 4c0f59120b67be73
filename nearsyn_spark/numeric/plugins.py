"""Measures by name: ours, or the user's as `module:name` or `file.py:name`."""

import hashlib
import importlib
import io
import pickle
import runpy
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, Generic, TypeVar

from pyspark import cloudpickle

from nearsyn_spark.errors import UsageError, nearest_hint
from nearsyn_spark.numeric.versions import PACKAGE, code_digest, library_version

T = TypeVar("T")

_LIBRARY_FOLDERS = tuple(sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib"))
_DIGEST_LENGTH = 16


@dataclass(frozen=True)
class Plugin(Generic[T]):
    """A measure. `digest` changes whenever its code does, and so does the `name` of a user's measure."""

    value: T
    digest: str
    name: str
    is_built_in: bool


def resolve(setting: str, name: str, known: Mapping[str, T], given: T | None = None) -> Plugin[T]:
    """Find the measure that a setting names, unless one was `given` in Python."""
    example = next(iter(known.values()))
    if given is None and name in known:
        return Plugin(known[name], f"{name}-{code_digest(example.__module__)}", name, is_built_in=True)
    if given is None and ":" not in name:
        raise UsageError(f"{setting} cannot be {name!r}{nearest_hint(name, known)}")
    value = _load(setting, name) if given is None else given
    if not isinstance(value, type(example)) and not (callable(value) and callable(example)):
        raise UsageError(f"{setting}={name} must be a {type(example).__name__}, not a {type(value).__name__}")
    home_modules = set(_defining_modules(value))
    for module_name in home_modules & sys.modules.keys():
        cloudpickle.register_pickle_by_value(sys.modules[module_name])  # So that workers need no copy of it.
    description = io.BytesIO()
    try:
        _Describer(description, home_modules).dump(value)
    except (pickle.PicklingError, TypeError) as error:
        raise UsageError(f"{setting}={name} uses something that cannot be sent to workers: {error}") from None
    digest = hashlib.sha256(description.getvalue()).hexdigest()[:_DIGEST_LENGTH]
    return Plugin(value, digest, f"user-{digest}", is_built_in=False)


def _load(setting: str, name: str) -> Any:
    source, _, attribute = name.rpartition(":")
    try:
        if source.endswith(".py"):
            namespace = runpy.run_path(str(Path(source).resolve()))
        else:
            namespace = vars(importlib.import_module(source))
    except (ImportError, OSError, SyntaxError) as error:
        raise UsageError(f"{setting}={name} cannot be loaded: {error}") from None
    if attribute not in namespace:
        raise UsageError(f"{setting}={name}: {source} has no {attribute!r}{nearest_hint(attribute, namespace, False)}")
    return namespace[attribute]


def _defining_modules(measure: Any) -> Iterator[str]:
    """Yield the names of the user's modules in which a measure's functions are defined."""
    for part in [measure, *getattr(measure, "__dict__", {}).values()]:
        if hasattr(part, "__code__") and part.__module__ and not part.__module__.startswith(PACKAGE):
            yield part.__module__


def _names_used(code: CodeType) -> set[str]:
    inner_functions = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*map(_names_used, inner_functions))


class _Describer(pickle.Pickler):
    """Writes all that decides a measure's results: its code and values, and those of whatever it refers to.

    Paths and line numbers are left out, because a cluster unpacks the user's file somewhere new for every job.
    The result is only ever hashed.
    """

    def __init__(self, file: io.BytesIO, home_modules: set[str]) -> None:
        super().__init__(file, protocol=5)
        self._home_modules = home_modules
        self._described: dict[Any, int] = {}

    def persistent_id(self, value: Any) -> Any:
        """Return what to write in place of a value, or None to write the value itself."""
        if isinstance(value, set | frozenset):  # Their order differs between processes.
            return sorted(map(repr, value))
        if isinstance(value, CodeType):
            return [value.co_code, value.co_argcount, [*value.co_names], [*value.co_consts]]
        if isinstance(value, staticmethod | classmethod):
            return [value.__func__]
        if isinstance(value, property):
            return [value.fget]
        if not isinstance(value, type | ModuleType) and callable(value) and not isinstance(value, FunctionType):
            # Numba's compiled functions, and those in a cache, wrap a plain one.
            return [value.__wrapped__] if hasattr(value, "__wrapped__") else None
        if isinstance(value, ModuleType | FunctionType | type):
            return self._describe_definition(value)
        return None

    def _describe_definition(self, value: ModuleType | FunctionType | type) -> Any:
        if value in self._described:  # It may refer to itself.
            return [self._described[value]]
        self._described[value] = len(self._described)
        module_name = value.__name__ if isinstance(value, ModuleType) else value.__module__ or ""
        package = module_name.partition(".")[0]
        if package == PACKAGE and not isinstance(value, FunctionType):
            return [module_name, value.__name__, code_digest(module_name)]
        if package != PACKAGE and self._is_library(module_name):
            version = "" if package in sys.stdlib_module_names else library_version(package)
            return [module_name, value.__name__, version]
        if isinstance(value, FunctionType):
            enclosed = [cell.cell_contents for cell in value.__closure__ or ()]
            names = sorted(_names_used(value.__code__) & value.__globals__.keys())
            referred_to = [value.__globals__[name] for name in names]
            return [value.__code__, value.__defaults__, value.__kwdefaults__, enclosed, referred_to]
        members = vars(value).items()
        return [
            getattr(value, "__bases__", ()),
            [[name, member] for name, member in members if isinstance(member, FunctionType) or name[:2] != "__"],
        ]

    def _is_library(self, module_name: str) -> bool:
        if module_name in self._home_modules or module_name not in sys.modules or module_name == "__main__":
            return False
        file = getattr(sys.modules[module_name], "__file__", None)
        return file is None or file.startswith(_LIBRARY_FOLDERS)
