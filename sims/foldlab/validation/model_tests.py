"""Tests between two models on one dataset, from the differences of their scores. Each says whether it rejects."""

import numpy as np
from numpy.typing import NDArray

from foldlab import intervals
from foldlab.arrays import Floats

Rejections = NDArray[np.bool_]

HALVINGS_OF_5X2 = 5


def paired_t(differences: Floats, level: float) -> Rejections:
    """By (fold, replicate). It takes the folds as independent, which they are not."""
    return _excludes_zero(intervals.naive_t(differences, level))


def corrected_t(differences: Floats, training_per_test_row: float, level: float) -> Rejections:
    """Nadeau and Bengio's test, by (random split, replicate)."""
    return _excludes_zero(intervals.corrected_t(differences[:, None], training_per_test_row, level))


def five_by_two(differences: Floats, level: float) -> Rejections:
    """Dietterich's test, by (halving, half, replicate): the first difference against the scatter between halves."""
    from scipy.special import stdtrit

    variance = differences.var(axis=1, ddof=1).mean(axis=0)
    return np.asarray(np.abs(differences[0, 0]) > -stdtrit(len(differences), (1 - level) / 2) * np.sqrt(variance))


def _excludes_zero(interval: intervals.Interval) -> Rejections:
    return (interval.low > 0) | (interval.high < 0)
