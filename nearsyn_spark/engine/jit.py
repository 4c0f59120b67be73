"""How kernels are compiled: on first use, single-threaded, and cached where that is safe."""

import contextlib
import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
import platformdirs

Function = TypeVar("Function", bound=Callable[..., Any])


@functools.cache
def _cache_folder(package: Path) -> str:
    # Numba notices an edit to a kernel's own file, but not to a file that the kernel calls into.
    sources = [path.read_bytes() for path in sorted(package.glob("*.py"))]
    digest = hashlib.sha256(b"".join(source for source in sources if b"engine.jit" in source))
    return str(platformdirs.user_cache_path("nearsyn") / digest.hexdigest()[:16])


def compiled(function: Function, cache: bool = True, **options: Any) -> Function:
    dispatcher = numba.njit(function, error_model="numpy", nogil=True, **options)
    source = Path(function.__code__.co_filename)
    if cache and source.is_file():
        users_folder = numba.config.CACHE_DIR
        numba.config.CACHE_DIR = _cache_folder(source.parent)
        with contextlib.suppress(RuntimeError):  # No folder is writable.
            dispatcher.enable_caching()
        numba.config.CACHE_DIR = users_folder
    return dispatcher


def kernel(function: Function) -> Function:
    return compiled(function)


def inline(function: Function) -> Function:
    """For a kernel's helpers: they allocate nothing, so their arrays need no reference counts."""
    return compiled(function, cache=False, forceinline=True, _nrt=False, no_cpython_wrapper=True)
