"""How kernels are compiled: on first use, single-threaded, and cached on disk under a digest of their code."""

import contextlib
import hashlib
import os
import pickle
import sys
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
import platformdirs
from llvmlite import ir
from numba.core import caching, cgutils, compiler, serialize, sigutils
from numba.extending import intrinsic

from nearsyn_spark.numeric.versions import PACKAGE, code_digest

# Kernels take NumPy scalars and Python numbers alike, so their signatures are not checked.
Function = Callable[..., Any]

_CHECKSUM_BYTES = hashlib.sha256().digest_size


class _KernelCache(caching.NullCache):
    """Keeps one kernel's machine code, in a file for each signature.

    Numba's cache would miss an edit to a file that the kernel calls into, depends on the install path, which is new
    for every job on a cluster, and trusts damaged files. Here a file's name is a digest of all that went into it, and
    it starts with a checksum. A file that is missing or damaged is compiled and written again.
    """

    def __init__(self, function: Function, options: dict[str, Any]) -> None:
        self._function = function
        self._options = {name: sorted(value) if isinstance(value, set) else value for name, value in options.items()}
        # This is read on import, because the source may have been edited by the time of the first call.
        self._code_digest = code_digest(function.__module__)

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        try:
            content = self._path(signature, context.codegen()).read_bytes()
        except OSError:
            return None
        payload = content[_CHECKSUM_BYTES:]
        if hashlib.sha256(payload).digest() != content[:_CHECKSUM_BYTES]:
            return None
        try:
            return compiler.CompileResult._rebuild(context, *pickle.loads(payload))
        except ImportError:  # It was compiled for the same user's function, in a module of another name.
            return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # The code holds addresses that only this process can use.
            return
        payload = serialize.dumps(result._reduce())
        path = self._path(signature, result.codegen)
        draft = path.with_name(f"{uuid.uuid4().hex}.tmp")
        with contextlib.suppress(OSError):  # Without a writable folder, every process compiles for itself.
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                draft.write_bytes(hashlib.sha256(payload).digest() + payload)
                os.replace(draft, path)
            finally:
                draft.unlink(missing_ok=True)

    def _path(self, signature: Any, codegen: Any) -> Path:
        function = self._function
        argument_types, _ = sigutils.normalize_signature(signature)
        enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
        key = (
            self._code_digest,
            function.__code__.co_code,
            serialize.dumps(enclosed),
            self._options,
            [_describe_type(argument_type) for argument_type in argument_types],
            codegen.magic_tuple(),  # the processor and its features
            (sys.implementation.cache_tag, numba.__version__, np.__version__),
            (numba.config.BOUNDSCHECK, numba.config.OPT),
        )
        digest = hashlib.sha256(repr(key).encode()).hexdigest()[:32]
        folder = platformdirs.user_cache_path("nearsyn") / "kernels" / function.__module__
        return folder / f"{function.__name__}-{digest}"


def _describe_type(numba_type: Any) -> Any:
    """Describe a type fully. Numba's name for a named tuple leaves out its fields, which the caller may define."""
    if not isinstance(numba_type, numba.types.BaseTuple):
        return numba_type.name
    members = [_describe_type(member) for member in numba_type.types]
    return getattr(numba_type, "instance_class", None), getattr(numba_type, "fields", None), members


def compiled(function: Function, cache: bool = True, **options: Any) -> Function:
    """Compile a function with further options of numba's. Only this package's functions are cached."""
    dispatcher = numba.njit(function, error_model="numpy", nogil=True, no_cfunc_wrapper=True, **options)
    if cache and function.__module__.startswith(f"{PACKAGE}."):
        dispatcher._cache = _KernelCache(function, options)
    return dispatcher


def kernel(function: Function) -> Function:
    """Compile a function that Python calls."""
    return compiled(function)


def in_place(function: Function) -> Function:
    """Compile a kernel that allocates nothing. It counts no references, so it compiles sooner and may run faster."""
    return compiled(function, _nrt=False)


def inline(function: Function) -> Function:
    """Compile a helper that only kernels call. It may allocate nothing, so its arrays need no reference counts."""
    return compiled(function, cache=False, forceinline=True, _nrt=False, no_cpython_wrapper=True)


@intrinsic
def prefetch(_context: Any, array: Any, index: Any) -> Any:
    """Start fetching `array.flat[index]` into the processor's cache. An index out of range does no harm."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        cell = builder.gep(context.make_array(array)(context, builder, arguments[0]).data, [arguments[1]])
        signature = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
        # The three numbers say: for reading, into every level of the cache, as data.
        builder.call(function, [builder.bitcast(cell, cgutils.voidptr_t), *map(cgutils.int32_t, (0, 3, 1))])

    return numba.void(array, numba.int64), generate
