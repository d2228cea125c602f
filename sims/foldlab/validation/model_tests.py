"""Tests between two models on one dataset, from the differences of their scores. Each says whether it rejects."""

import numpy as np
from numpy.typing import NDArray

from foldlab import intervals
from foldlab.arrays import Floats
from foldlab.validation.standard_errors import student_quantile

Rejections = NDArray[np.bool_]

HALVINGS_OF_5X2 = 5


def paired_t(differences: Floats, level: float) -> Rejections:
    """By (fold, replicate). It takes the folds as independent, which they are not."""
    return _excludes_zero(intervals.naive_t(differences, level))


def corrected_t(differences: Floats, training_per_test_row: float, level: float) -> Rejections:
    """Nadeau and Bengio's test, by (random split, replicate)."""
    return _excludes_zero(intervals.corrected_t(differences[:, None], training_per_test_row, level))


def five_by_two(differences: Floats, level: float) -> Rejections:
    """Dietterich's test, by (half, replicate), two halves after another: the first against the scatter in the pairs."""
    variances = np.square(differences[::2] - differences[1::2]) / 2
    reach = student_quantile(level, len(variances)) * np.sqrt(variances.mean(axis=0))
    return np.asarray(np.abs(differences[0]) > reach)


def _excludes_zero(interval: intervals.Interval) -> Rejections:
    return (interval.low > 0) | (interval.high < 0)
