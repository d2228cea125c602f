"""How many replicates to draw at once, and the memory for them."""

from functools import cache

import numpy as np

CACHED_CELLS = 400_000  # about what a core's cache serves at full speed
SHORT_LOOP_CELLS = 2_000_000  # a loop over few replicates costs more than leaving the cache
MOST_CELLS = 20_000_000  # for each worker


def lanes_for(cells: int) -> int:
    """The batch size for kernels whose inner loops run along replicates of so many cells each.

    The large sizes divide round numbers of replicates, so that none are drawn in vain.
    """
    fitting = [size for size in (1000, 500, 200) if size * cells <= CACHED_CELLS]
    fitting += [size for size in (128, 64, 32, 16) if size * cells <= SHORT_LOOP_CELLS]
    return max(fitting, default=min(8, max(1, MOST_CELLS // cells)))


@cache
def keep_freed_memory() -> None:
    """Stop glibc from returning each batch's arrays to the system, which costs a quarter of the time in page faults.

    It keeps up to twice the largest block that it has seen freed, if that is under 32 MB.
    """
    np.empty(30_000_000, np.uint8)
