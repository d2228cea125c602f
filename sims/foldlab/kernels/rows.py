"""Picking, counting and summing rows."""

import numpy as np

from foldlab.arrays import Array, Floats, Indices, Ints
from foldlab.kernels import filling_kernel, kernel


@kernel
def take_values(source: Array, chosen: Ints) -> Array:
    """From (replicate, row) and row numbers by (replicate, place), to (place, replicate)."""
    taken = np.empty((chosen.shape[1], source.shape[0]), source.dtype)
    for first in range(0, len(source), 8):
        for place in range(chosen.shape[1]):
            for r in range(np.uint64(first), np.uint64(min(first + 8, len(source)))):
                taken[place, r] = source[r, np.uint64(chosen[r if len(chosen) > 1 else np.uint64(0), place])]
    return taken


@kernel
def look_up(rows: Ints, places: Ints) -> Ints:
    """The rows at these places, by (replicate, place). Either array may have one line for all replicates."""
    found = np.empty((max(len(rows), len(places)), places.shape[1]), np.int32)
    for r in range(len(found)):
        source, wanted = rows[r % len(rows)], places[r % len(places)]
        for i in range(wanted.size):
            found[r, i] = source[np.uint64(wanted[i])]
    return found


@kernel
def count_rows(rows: Ints, n: int) -> Ints:
    """How often each of n rows is listed, by (replicate, row)."""
    counts = np.zeros((len(rows), n), np.int32)
    for r in range(len(rows)):
        for row in rows[r]:
            counts[r, row] += 1
    return counts


@filling_kernel
def add_losses(losses: Array, resample: Ints, is_out: Array, sums: Floats) -> None:
    """Add to sums by (sum, row, replicate): each loss; the losses of the rows that the resample lacks; their number."""
    n, replicates = losses.shape
    for row in range(n):
        for r in range(replicates):
            is_out[row, r] = 1
    for r in range(replicates):
        for drawn in resample[r]:
            is_out[np.uint32(drawn), r] = 0
    for row in range(n):
        for r in range(replicates):
            sums[0, row, r] += losses[row, r]
            sums[1, row, r] += losses[row, r] * is_out[row, r]
            sums[2, row, r] += is_out[row, r]


@kernel
def invert(orders: Ints) -> Ints:
    """From each row's place to each place's row, or back."""
    inverses = np.empty_like(orders)
    for r in range(len(orders)):
        for place in range(orders.shape[1]):
            inverses[r, np.uint64(orders[r, place])] = place
    return inverses


def run_means(values: Array, starts: Indices) -> Floats:
    """The mean of each run of rows: from (..., row, replicate) to (..., run, replicate)."""
    stacked = np.ascontiguousarray(values).reshape(-1, *values.shape[-2:])
    means = _run_means(stacked.view(np.uint8) if values.dtype == bool else stacked, starts)
    return means.reshape(*values.shape[:-2], *means.shape[1:])


@kernel
def _run_means(values: Array, starts: Indices) -> Floats:
    tables, _, replicates = values.shape
    means = np.zeros((tables, starts.size - 1, replicates))
    for table in range(tables):
        for run in range(starts.size - 1):
            mean, size = means[table, run], starts[run + 1] - starts[run]
            first, stop = np.uint64(starts[run]), np.uint64(starts[run + 1])
            fours = stop - np.uint64(size % 4)
            for a in range(first, fours, np.uint64(4)):  # four rows at a time save loads and stores
                b, c, d = a + np.uint64(1), a + np.uint64(2), a + np.uint64(3)
                for r in range(replicates):
                    mean[r] += (values[table, a, r] + values[table, b, r]) + (values[table, c, r] + values[table, d, r])
            for row in range(fours, stop):
                for r in range(replicates):
                    mean[r] += values[table, row, r]
            if size > 1:
                for r in range(replicates):
                    mean[r] /= size
    return means
