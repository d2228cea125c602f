"""Nearest centroid without refitting: a fold's rows are subtracted from the class sums.

Data are stored as (row, feature, replicate), and the replicates share their classes and
fold labels. Every inner loop then runs along the replicates and fills the vector lanes.
"""

import numpy as np

from foldlab.arrays import Floats, Indices, Ints
from foldlab.kernels import kernel


@kernel
def class_sums(x: Floats, y: Ints) -> Floats:
    """Sum each class's rows, by (class, feature, replicate)."""
    rows, features, replicates = x.shape
    sums = np.zeros((2, features, replicates))
    for row in range(rows - 1, -1, -1):  # the rows that were drawn last are still in cache
        label = y[row]
        for feature in range(features):
            for r in range(replicates):
                sums[label, feature, r] += x[row, feature, r]
    return sums


@kernel
def margins_of(
    x: Floats, y: Ints, sums: Floats, counts: Indices, members: Indices, starts: Indices, held_out: bool
) -> Floats:
    """By (member, replicate): how much nearer the member is to class 1, under the model of the rows outside its run.

    `sums` and `counts` describe all rows, of which `x` need hold only the members. With `held_out`
    false, nothing is subtracted, which gives training errors.
    """
    _, features, replicates = x.shape
    margins = np.zeros((members.size, replicates))
    rest, gap, twice_middle = np.empty((2, replicates)), np.empty(replicates), np.empty(replicates)
    for fit in range(starts.size - 1):
        rows = members[starts[fit] : starts[fit + 1]]
        left_out = rows[: rows.size * held_out]
        positives_out = 0
        for row in left_out:
            positives_out += y[row]
        weight0, weight1 = 1 / (counts[0] - left_out.size + positives_out), 1 / (counts[1] - positives_out)
        if left_out.size == 1:
            _add_margins_without(x[rows[0]], sums, y[rows[0]], weight0, weight1, margins[starts[fit]])
            continue
        for feature in range(features):
            for label in range(2):
                for r in range(replicates):
                    rest[label, r] = sums[label, feature, r]
            for row in left_out:
                label = y[row]
                for r in range(replicates):
                    rest[label, r] -= x[row, feature, r]
            for r in range(replicates):
                centre0, centre1 = rest[0, r] * weight0, rest[1, r] * weight1
                gap[r], twice_middle[r] = centre1 - centre0, centre0 + centre1
            for place in range(rows.size):
                row, member = rows[place], starts[fit] + place
                for r in range(replicates):
                    margins[member, r] += gap[r] * (2 * x[row, feature, r] - twice_middle[r])
    return margins


@kernel
def _add_margins_without(
    row: Floats, sums: Floats, label: int, weight0: float, weight1: float, margins: Floats
) -> None:
    """The same in one pass, for a fit that leaves out a single row."""
    for feature in range(len(row)):
        for r in range(margins.size):
            centre0 = (sums[0, feature, r] - (1.0 - label) * row[feature, r]) * weight0
            centre1 = (sums[1, feature, r] - 1.0 * label * row[feature, r]) * weight1
            margins[r] += (centre1 - centre0) * (2 * row[feature, r] - (centre0 + centre1))
