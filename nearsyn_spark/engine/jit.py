"""How kernels are compiled: on first use, single-threaded, and cached where that is safe."""

import contextlib
import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import platformdirs
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

# Kernels take NumPy scalars and Python numbers alike, so their signatures are not checked.
Function = Callable[..., Any]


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


@intrinsic
def prefetch(_context: Any, array: Any, index: Any) -> Any:
    """Start fetching `array[index]` into the cache. An index out of range does no harm."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        cell = builder.gep(context.make_array(array)(context, builder, arguments[0]).data, [arguments[1]])
        signature = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
        # To read, into every level, as data.
        builder.call(function, [builder.bitcast(cell, cgutils.voidptr_t), *map(cgutils.int32_t, (0, 3, 1))])

    return numba.void(array, numba.int64), generate
