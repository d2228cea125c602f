"""Nearest centroid without refitting: a fold's rows are subtracted from the class sums.

Data are stored as (row, feature, replicate), and the replicates share their classes and
fold labels. Every inner loop then runs along the replicates and fills the vector lanes.
"""

import numpy as np
from numpy.typing import NDArray

from foldlab.kernels import kernel

Floats = NDArray[np.float64]
Ints = NDArray[np.int32]
Indices = NDArray[np.intp]


@kernel
def class_sums(x: Floats, y: Ints) -> Floats:
    """Sum each class's rows, by (class, feature, replicate)."""
    rows, features, replicates = x.shape
    sums = np.zeros((2, features, replicates))
    for row in range(rows):
        own = y[row]
        for feature in range(features):
            for r in range(replicates):
                sums[own, feature, r] += x[row, feature, r]
    return sums


@kernel
def losses(
    x: Floats, y: Ints, sums: Floats, counts: Indices, members: Indices, starts: Indices, held_out: bool
) -> Floats:
    """Zero-one losses by (member, replicate). Each run of members is scored by the model of all other rows.

    `sums` and `counts` describe all rows, of which `x` need hold only the members. With `held_out`
    false, nothing is subtracted, which gives training errors.
    """
    _, features, replicates = x.shape
    margins = np.zeros((members.size, replicates))
    training_sums = np.empty((2, replicates))
    for fit in range(starts.size - 1):
        first, size = starts[fit], starts[fit + 1] - starts[fit]
        left_out = size if held_out else 0
        positives_out = 0
        for i in range(left_out):
            positives_out += y[members[first + i]]
        weight0, weight1 = 1 / (counts[0] - left_out + positives_out), 1 / (counts[1] - positives_out)
        for feature in range(features):
            for own in range(2):
                for r in range(replicates):
                    training_sums[own, r] = sums[own, feature, r]
            for i in range(left_out):
                row = members[first + i]
                own = y[row]
                for r in range(replicates):
                    training_sums[own, r] -= x[row, feature, r]
            for i in range(size):
                member = first + i
                row = members[member]
                for r in range(replicates):
                    centre0, centre1 = training_sums[0, r] * weight0, training_sums[1, r] * weight1
                    margins[member, r] += (centre1 - centre0) * (2 * x[row, feature, r] - centre0 - centre1)
    for member in range(members.size):
        positive = y[members[member]] == 1
        for r in range(replicates):
            margins[member, r] = (margins[member, r] > 0) != positive
    return margins
