"""Measures by name: ours, or the user's own as `module:name` or `file.py:name`."""

import hashlib
import importlib
import inspect
import runpy
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from nearsyn_spark.errors import UsageError, nearest_hint

T = TypeVar("T")


@dataclass(frozen=True)
class Plugin(Generic[T]):
    """`digest` changes whenever the code does. So does the `name` of a user's own, which fingerprints hold."""

    value: T
    digest: str
    name: str
    is_built_in: bool


def resolve(setting: str, name: str, known: Mapping[str, T], own: T | None = None) -> Plugin[T]:
    """`own` is a measure that was handed over in Python."""
    if own is None and name not in known and ":" not in name:
        raise UsageError(f"{setting} cannot be {name!r}{nearest_hint(name, known)}")
    from pyspark import cloudpickle

    is_built_in = own is None and name in known
    value = own if own is not None else known[name] if is_built_in else _imported(setting, name)
    example = next(iter(known.values()))
    if not isinstance(value, type(example)) and not (callable(value) and callable(example)):
        raise UsageError(f"{setting}={name} must be a {type(example).__name__}, not a {type(value).__name__}")
    for part in [value, *getattr(value, "__dict__", {}).values()]:
        module = sys.modules.get(getattr(part, "__module__", None) or "")
        if hasattr(part, "__code__") and module and not module.__name__.startswith("nearsyn_spark"):
            cloudpickle.register_pickle_by_value(module)  # So that workers need no copy of the user's module.
    # Our own functions are pickled by name alone, so their file counts too.
    ours = inspect.getsource(sys.modules[example.__module__]).encode()
    digest = hashlib.sha256(cloudpickle.dumps(value) + ours * is_built_in).hexdigest()[:16]
    return Plugin(value, digest, name if is_built_in else f"own-{digest}", is_built_in)


def _imported(setting: str, name: str) -> Any:
    place, _, attribute = name.rpartition(":")
    try:
        if place.endswith(".py"):
            names = runpy.run_path(str(Path(place).resolve()))
        else:
            names = vars(importlib.import_module(place))
    except (ImportError, OSError, SyntaxError) as error:
        raise UsageError(f"{setting}={name} cannot be loaded: {error}") from None
    if attribute not in names:
        raise UsageError(f"{setting}={name}: {place} has no {attribute!r}{nearest_hint(attribute, names, False)}")
    return names[attribute]
