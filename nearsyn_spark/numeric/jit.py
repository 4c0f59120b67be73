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
from numba.core import caching, cgutils
from numba.extending import intrinsic

# Kernels take NumPy scalars and Python numbers alike, so their signatures are not checked.
Function = Callable[..., Any]


@functools.cache
def _cache_folder(package: Path) -> str:
    # Numba notices an edit to a kernel's own file, but not to a file that the kernel calls into.
    sources = [path.read_bytes() for path in sorted(package.glob("*.py"))]
    digest = hashlib.sha256(b"".join(source for source in sources if b"numeric.jit" in source))
    return str(platformdirs.user_cache_path("nearsyn") / digest.hexdigest()[:16])


class _Locator(caching.UserProvidedCacheLocator):
    """By the code's content and not its path, since a cluster unpacks it somewhere new for every job."""

    def get_cache_path(self) -> str:
        return _cache_folder(Path(self._py_file).parent)

    def get_source_stamp(self) -> str:
        return ""

    @classmethod
    def from_function(cls, function: Function, file: str) -> "_Locator | None":
        return super(caching.UserProvidedCacheLocator, cls).from_function(function, file)


class _CacheImpl(caching.CompileResultCacheImpl):
    _locator_classes = (_Locator,)


class _Cache(caching.FunctionCache):
    _impl_class = _CacheImpl


def compiled(function: Function, cache: bool = True, **options: Any) -> Function:
    dispatcher = numba.njit(function, error_model="numpy", nogil=True, **options)
    if cache:
        with contextlib.suppress(RuntimeError):  # The folder is not writable, or the code is in a zip file.
            dispatcher._cache = _Cache(function)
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
