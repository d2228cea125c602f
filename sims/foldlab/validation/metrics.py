"""Scores of many candidates under many row weights at once, which a bootstrap needs.

Each takes the target, predictions by (row, candidate) and weights by (resample, row). Classes are
numbered from 0. A score that the weighted rows do not define is NaN.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from foldlab.arrays import Floats


class Metric(NamedTuple):
    function: Callable[[Floats, Floats, Floats, int], Floats]
    classifies: bool
    higher_is_better: bool = True
    by_row: bool = False  # whether it is a mean over rows, and so defined on any fold
    two_classes: bool = False
    needs_scores: bool = False

    def score(self, y: Floats, predictions: Floats, weights: Floats | None = None, classes: int = 2) -> Floats:
        """By (resample, candidate); without weights, by candidate."""
        with np.errstate(divide="ignore", invalid="ignore"):
            found = self.function(y, predictions, np.ones((1, y.size)) if weights is None else weights, classes)
        found[~np.isfinite(found)] = np.nan
        return found[0] if weights is None else found

    def as_risk(self, scores: Floats) -> Floats:
        """Lower is better. It is its own inverse."""
        return -scores if self.higher_is_better else scores


def weighted_mean(losses: Floats, weights: Floats) -> Floats:
    return np.asarray(weights @ losses / weights.sum(axis=1, keepdims=True))


def _accuracy(y: Floats, predictions: Floats, weights: Floats, classes: int) -> Floats:
    return weighted_mean((predictions == y[:, None]).astype(float), weights)


def _balanced_accuracy(y: Floats, predictions: Floats, weights: Floats, classes: int) -> Floats:
    recalls = [_accuracy(y[y == own], predictions[y == own], weights[:, y == own], 0) for own in range(classes)]
    return np.asarray(np.mean(recalls, axis=0))


def _f1_of(own: int, y: Floats, predictions: Floats, weights: Floats) -> Floats:
    actual, flagged = (y == own)[:, None].astype(float), (predictions == own).astype(float)
    positives = weights @ actual
    return np.where(positives > 0, 2 * (weights @ (actual * flagged)) / (positives + weights @ flagged), np.nan)


def _f1(y: Floats, predictions: Floats, weights: Floats, classes: int) -> Floats:
    return _f1_of(1, y, predictions, weights)


def _f1_macro(y: Floats, predictions: Floats, weights: Floats, classes: int) -> Floats:
    return np.asarray(np.mean([_f1_of(own, y, predictions, weights) for own in range(classes)], axis=0))


def _auc(y: Floats, predictions: Floats, weights: Floats, classes: int) -> Floats:
    """The weighted share of pairs that rank the positive above the negative; a tie counts a half."""
    positives, negatives = weights[:, y == 1], weights[:, y == 0]
    wins = np.empty((len(weights), predictions.shape[1]))
    for candidate, scores in enumerate(predictions.T):
        order = np.argsort(scores[y == 0])
        below = np.pad(negatives[:, order].cumsum(axis=1), ((0, 0), (1, 0)))
        left, right = (np.searchsorted(scores[y == 0][order], scores[y == 1], side) for side in ("left", "right"))
        wins[:, candidate] = np.einsum("bi,bi->b", positives, below[:, left] + below[:, right]) / 2
    return np.asarray(wins / (positives.sum(axis=1) * negatives.sum(axis=1))[:, None])


def _mse(y: Floats, predictions: Floats, weights: Floats, classes: int) -> Floats:
    return weighted_mean(np.square(predictions - y[:, None]), weights)


def _mae(y: Floats, predictions: Floats, weights: Floats, classes: int) -> Floats:
    return weighted_mean(np.abs(predictions - y[:, None]), weights)


def _r2(y: Floats, predictions: Floats, weights: Floats, classes: int) -> Floats:
    centred = (y - y.mean())[:, None]
    squares = weighted_mean(np.square(centred), weights)
    variance = squares - np.square(weighted_mean(centred, weights))
    return np.where(variance > 1e-12 * squares, 1 - _mse(y, predictions, weights, 0) / variance, np.nan)


METRICS = {
    "accuracy": Metric(_accuracy, True, by_row=True),
    "balanced_accuracy": Metric(_balanced_accuracy, True),
    "roc_auc": Metric(_auc, True, two_classes=True, needs_scores=True),
    "f1": Metric(_f1, True, two_classes=True),
    "f1_macro": Metric(_f1_macro, True),
    "r2": Metric(_r2, False),
    "mse": Metric(_mse, False, higher_is_better=False, by_row=True),
    "mae": Metric(_mae, False, higher_is_better=False, by_row=True),
    "neg_mean_squared_error": Metric(lambda *given: -_mse(*given), False, by_row=True),
    "neg_mean_absolute_error": Metric(lambda *given: -_mae(*given), False, by_row=True),
}
