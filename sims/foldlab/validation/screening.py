"""Choosing features by their correlation with the class."""

import numpy as np
from numpy.typing import NDArray

from foldlab.arrays import Floats, Ints
from foldlab.validation import splits
from foldlab.validation.fits import each_pair_of_folds

Mask = NDArray[np.bool_]


def screen(x: Floats, y: Ints, trains: Mask, keep: int) -> Mask:
    """By (training set, feature): whether it is among those most correlated with the class on that set."""
    weights = trains / trains.sum(axis=1, keepdims=True)
    covariances = (weights * (y - (weights @ y)[:, None])) @ x
    strengths = np.square(covariances) / (weights @ np.square(x) - np.square(weights @ x))
    kept = np.zeros(strengths.shape, bool)
    np.put_along_axis(kept, np.argpartition(strengths, -keep, axis=1)[:, -keep:], True, axis=1)
    return kept


def consensus(x: Floats, y: Ints, folds: int, keep: int) -> Mask:
    """The features that every outer and inner training set keeps; the inner folds are the other outer folds."""
    pairs, _ = each_pair_of_folds(splits.stratified_folds(y, folds))
    return np.asarray(screen(x, y, pairs.labels(y.size) == splits.TRAINING_ONLY, keep).all(axis=0))
