"""Memory: room for one setting's values, which are all held while they are summarised, and collecting garbage."""

import gc
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import numpy as np
lazy import psutil

from foldlab.arrays import Floats
from foldlab.errors import InputError

WORKING_COLUMNS = 8  # about what a summary holds at once, beside the values
CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def empty_columns(study: str, names: Collection[str], rows: int) -> dict[str, Floats]:
    """Refuse if they and their summary would not fit."""
    needed = 8 * rows * (len(names) + WORKING_COLUMNS)
    if needed > 2**28 and not _fits(needed):
        raise InputError(
            f"{rows:,} replicates of {study} need {needed / 1e9:.1f} GB of memory, which is more than is free; "
            "ask for fewer replicates or a lower precision."
        )
    return {name: np.empty(rows) for name in names}


def collect_rarely() -> None:
    """For a process of our own. Collecting after every 700 new objects slows loading and compiling by a tenth."""
    gc.set_threshold(50_000, 2, 5)


def _fits(size: int) -> bool:
    free = psutil.virtual_memory().available
    with suppress(OSError, ValueError):  # there is no container, or it has no limit
        free = min(free, int(CONTAINER_LIMIT.read_text()) - psutil.Process().memory_info().rss)
    try:
        np.empty(size, np.uint8)  # never touched, but it meets any limit that is set on this process
    except MemoryError:
        return False
    return bool(size <= free)
