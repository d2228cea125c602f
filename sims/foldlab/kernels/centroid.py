"""Nearest centroid without refitting: a fold's rows are subtracted from the class sums.

Data are stored as (row, feature, replicate), and the replicates share their classes and
fold labels. Every inner loop then runs along the replicates and fills the vector lanes.
"""

import numpy as np
from numpy.typing import NDArray

from foldlab.kernels import kernel

Floats = NDArray[np.float64]
Ints = NDArray[np.int32]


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


def fold_error_rates(x: Floats, y: Ints, sums: Floats, labels: Ints, held_out: bool = True) -> Floats:
    """The error rate by (fold, replicate). Rows with a negative label only train.

    With `held_out` false, each fold is scored by the model of all rows: a training error.
    """
    order = np.argsort(labels, kind="stable")
    starts = np.searchsorted(labels[order], np.arange(labels.max() + 2))
    return _error_rates(x, y, sums, order, starts, held_out)


@kernel
def _error_rates(
    x: Floats, y: Ints, sums: Floats, order: NDArray[np.intp], starts: NDArray[np.intp], held_out: bool
) -> Floats:
    rows, features, replicates = x.shape
    rates = np.zeros((starts.size - 1, replicates))
    training_sums = np.empty((2, replicates))
    margins = np.empty((rows, replicates))
    positives = 0
    for row in range(rows):
        positives += y[row]
    for fold in range(starts.size - 1):
        first, size = starts[fold], starts[fold + 1] - starts[fold]
        left_out = size if held_out else 0
        training_positives = positives
        for i in range(left_out):
            training_positives -= y[order[first + i]]
        weight0, weight1 = 1 / (rows - left_out - training_positives), 1 / training_positives
        for i in range(size):
            for r in range(replicates):
                margins[i, r] = 0.0
        for feature in range(features):
            for own in range(2):
                for r in range(replicates):
                    training_sums[own, r] = sums[own, feature, r]
            for i in range(left_out):
                row = order[first + i]
                own = y[row]
                for r in range(replicates):
                    training_sums[own, r] -= x[row, feature, r]
            for i in range(size):
                row = order[first + i]
                for r in range(replicates):
                    centre0, centre1 = training_sums[0, r] * weight0, training_sums[1, r] * weight1
                    margins[i, r] += (centre1 - centre0) * (2 * x[row, feature, r] - centre0 - centre1)
        for i in range(size):
            positive = y[order[first + i]] == 1
            for r in range(replicates):
                rates[fold, r] += (margins[i, r] > 0) != positive
        for r in range(replicates):
            rates[fold, r] /= size
    return rates
