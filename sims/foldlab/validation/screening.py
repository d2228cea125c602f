"""Choosing features by their correlation with the class."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from foldlab.arrays import Floats, Indices, Ints
from foldlab.validation import splits
from foldlab.validation.fits import each_fold
lazy from foldlab.kernels.screening import strengths_without, strongest_in_all


class Kept(NamedTuple):
    """Features, in ascending order."""

    screen: Indices  # those most correlated with the class
    consensus: Indices  # those that every outer and inner training set keeps; the inner folds are the other outer ones


class Screening:
    """Both ways to choose `keep` of so many features, on the rows that `used` marks."""

    def __init__(self, y: Ints, used: np.ndarray, folds: int, features: int, keep: int) -> None:
        labels = np.full(y.size, splits.UNUSED, np.int32)
        labels[used] = splits.stratified_folds(y[used], folds)
        self._y, self._folds, self._features, self._keep = y.astype(float), each_fold(labels), features, keep
        # The folds that each screen leaves out: first none, then each one and each pair. `folds` stands for none.
        self._left_out = np.array([(folds, folds), *combinations(range(folds + 1), 2)])
        trains = used & (labels != self._left_out[:, :1]) & (labels != self._left_out[:, 1:])
        self._rows, self._in_class1 = trains.sum(axis=1, dtype=float), trains @ self._y

    def of(self, x: Floats) -> Kept:
        """For one dataset, by (tile of features, row, lane)."""
        strengths = strengths_without(
            x, self._features, self._y, self._folds, self._left_out, self._rows, self._in_class1
        )
        return Kept(
            screen=strongest_in_all(strengths[:1], self._features, self._keep),
            consensus=strongest_in_all(strengths[1:], self._features, self._keep),
        )
