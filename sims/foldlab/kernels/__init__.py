"""Numba kernels: arrays in, arrays out.

Numba's disk cache does not notice a change in another file, so a kernel calls
only kernels of its own file. None uses `fastmath`: sums keep their order, and
the digits do not depend on the processor's vector width.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile `function` on first use, and keep the machine code wherever a folder is writable."""
    compiled: Any = njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # Numba's way of saying that no folder is
        compiled.enable_caching()
    return cast(Function, compiled)
