"""Numba kernels: arrays in, arrays out.

Numba's disk cache does not notice a change in another file, so a kernel calls only kernels of its own file.
A kernel that cannot vouch for a fit gives NaN there, and scikit-learn then makes that fit.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function, **options: Any) -> Function:
    """Compile `function` on first use, and keep the machine code wherever a folder is writable.

    Sums keep their order, so the digits do not depend on the processor's vector width.
    """
    compiled: Any = njit(nogil=True, error_model="numpy", **options)(function)
    with suppress(RuntimeError):  # Numba's way of saying that no folder is
        compiled.enable_caching()
    return cast(Function, compiled)


def inlined_kernel(function: Function) -> Function:
    """A helper so short that calling it would take longer than its work."""
    return kernel(function, inline="always")


def reordering_kernel(function: Function) -> Function:
    """A kernel that may sum in any order, as BLAS does. The last bits of its results depend on the processor."""
    return kernel(function, fastmath={"reassoc", "contract"})
