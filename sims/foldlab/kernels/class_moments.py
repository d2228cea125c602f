"""Two classes' means and variances under every fit, where the classes may differ between replicates.

Data are stored as (row, feature, replicate), and every inner loop runs along the replicates.
"""

import numpy as np

from foldlab.arrays import Floats, Indices
from foldlab.kernels import kernel


@kernel
def sums_of(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """The classes' counts, and by (sum, feature, replicate): each class's sum, and the sum of all squares."""
    counts, sums = np.zeros((2, x.shape[2])), np.zeros((3, x.shape[1], x.shape[2]))
    _add_rows(counts, sums, x, y, np.arange(len(x)), 1.0)
    return counts, sums


@kernel
def moments_without(
    x: Floats, y: Floats, counts: Floats, sums: Floats, members: Indices, starts: Indices
) -> tuple[Floats, Floats, Floats]:
    """Counts, means and the variances within the classes, with each run of members taken from the sums."""
    _, features, replicates = x.shape
    fits = starts.size - 1
    fit_counts, means = np.empty((2, fits, replicates)), np.empty((2, fits, features, replicates))
    variances, inverses = np.empty((fits, features, replicates)), np.empty((3, replicates))
    for fit in range(fits):
        left, rest = counts.copy(), sums.copy()
        _add_rows(left, rest, x, y, members[starts[fit] : starts[fit + 1]], -1.0)
        for r in range(replicates):
            fit_counts[0, fit, r], fit_counts[1, fit, r] = left[0, r], left[1, r]
            inverses[0, r] = 1 / left[0, r] if left[0, r] else np.nan
            inverses[1, r] = 1 / left[1, r] if left[1, r] else np.nan
            inverses[2, r] = 1 / (left[0, r] + left[1, r])
        for feature in range(features):
            for label in range(2):
                for r in range(replicates):
                    means[label, fit, feature, r] = rest[label, feature, r] * inverses[label, r]
            for r in range(replicates):
                between = (
                    means[0, fit, feature, r] * rest[0, feature, r] + means[1, fit, feature, r] * rest[1, feature, r]
                )
                variances[fit, feature, r] = (rest[2, feature, r] - between) * inverses[2, r]
    return fit_counts, means, variances


@kernel
def _add_rows(counts: Floats, sums: Floats, x: Floats, y: Floats, rows: Indices, sign: float) -> None:
    _, features, replicates = x.shape
    for row in rows:
        for r in range(replicates):
            counts[0, r] += sign * (1 - y[row, r])
            counts[1, r] += sign * y[row, r]
        for feature in range(features):
            for r in range(replicates):
                value = x[row, feature, r]
                sums[0, feature, r] += sign * (1 - y[row, r]) * value
                sums[1, feature, r] += sign * y[row, r] * value
                sums[2, feature, r] += sign * value * value
