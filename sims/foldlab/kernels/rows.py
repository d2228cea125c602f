"""Picking and averaging rows of arrays whose last axis is the replicate."""

import numpy as np
from numpy.typing import NDArray

from foldlab.kernels import kernel

Floats = NDArray[np.float64]


@kernel
def take_rows(source: Floats, chosen: NDArray[np.int32]) -> Floats:
    """From (replicate, row, column) and row numbers by (replicate, place), to (place, column, replicate)."""
    replicates, places = chosen.shape
    taken = np.empty((places, source.shape[2], replicates))
    for first in range(0, replicates, 8):  # a few replicates' rows stay in cache while they fill whole lines
        for place in range(places):
            for r in range(first, min(first + 8, replicates)):
                row = np.uint64(chosen[r, place])
                for column in range(source.shape[2]):
                    taken[place, column, np.uint64(r)] = source[np.uint64(r), row, column]
    return taken


@kernel
def group_means(values: Floats, starts: NDArray[np.intp]) -> Floats:
    """The mean of each run of rows, by (run, replicate)."""
    means = np.zeros((starts.size - 1, values.shape[1]))
    for group in range(starts.size - 1):
        for i in range(starts[group + 1] - starts[group]):
            row = starts[group] + i
            for r in range(values.shape[1]):
                means[group, r] += values[row, r]
        for r in range(values.shape[1]):
            means[group, r] /= starts[group + 1] - starts[group]
    return means
