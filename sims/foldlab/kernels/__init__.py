"""Numba kernels: arrays in, arrays out.

Numba's disk cache notices a change in a kernel's own file only. So a kernel calls only those of its own file and of
the `SHARED` ones, whose digest is part of every cached name.
A kernel that cannot vouch for a fit gives NaN there, and scikit-learn then makes that fit.
"""

import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

from filelock import FileLock
from numba import njit
from numba.core.compiler_lock import global_compiler_lock

SHARED = ("__init__.py", "lanes.py", "algebra.py", "grams.py")
SHARED_DIGEST = zlib.crc32(b"".join(Path(__file__).with_name(name).read_bytes() for name in SHARED))


def kernel[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    """Compile `function` on first use, and keep the machine code wherever a folder is writable.

    Sums keep their order, so the digits do not depend on the processor's vector width.
    """
    function.__qualname__ += f"_{SHARED_DIGEST:x}"
    compiled: Any = njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(function)
    with suppress(RuntimeError):  # Numba's way of saying that no folder is
        compiled.enable_caching()
        compiled.compile = _in_turn(compiled.compile, Path(compiled.stats.cache_path) / f"{function.__name__}.lock")
    return cast(Function, compiled)


def filling_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel that makes no array and fills those that it is given. It compiles sooner, and its slices are free."""
    return kernel(function, _nrt=False)


def reordering_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel that may sum in any order, as BLAS does. The last bits of its results depend on the processor."""
    return kernel(function, fastmath={"reassoc", "contract"})


def large_helper[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    """A part of a kernel, which makes no array and which Python never calls."""
    options |= {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return cast(Function, njit(error_model="numpy", **options)(function))


def helper[Function: Callable[..., Any]](function: Function) -> Function:
    """One whose work is so short that it is copied to wherever it is called."""
    return large_helper(function, forceinline=True)


def _in_turn(compile_or_load: Callable[[Any], Any], lock: Path) -> Callable[[Any], Any]:
    """Of several processes that need a kernel, one compiles and saves it, and the others then load it."""

    def locked(signature: Any) -> Any:
        with global_compiler_lock, FileLock(lock):
            return compile_or_load(signature)

    return locked
