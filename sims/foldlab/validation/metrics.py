"""The metrics, each written once for folds, resamples and whole populations.

Predictions come by (..., row, case), and the target and any weights by (row, case). A case is a replicate or a
resample, and an array that all cases share has one. Classes are numbered from 0. Every metric is computed as a risk,
for which lower is better. A risk that the rows do not define is NaN.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from foldlab.arrays import Array, Floats
from foldlab.errors import unknown

Weights = Floats | None
ALIASES = {"auc": "roc_auc"}


class Metric(NamedTuple):
    noun: str  # its name in a sentence
    classifies: bool
    # Either each row has a loss, whose mean is the risk, or the risk is a function of all rows together.
    loss: Callable[[Array, Array], Array] | None = None
    pooled: Callable[[Array, Array, Weights, int], Floats] | None = None
    perfect: float | None = None  # the best score, if higher is better; the risk is the distance from it
    two_classes: bool = False
    needs_scores: bool = False  # evidence for the second class, in place of a predicted class

    def risk(self, y: Array, predictions: Array, weights: Weights = None, classes: int = 2) -> Floats:
        """By (..., case)."""
        with np.errstate(divide="ignore", invalid="ignore"):
            if self.loss:
                return weighted_mean(self.loss(y, predictions), weights)
            assert self.pooled
            found = self.pooled(y, predictions, weights, classes)
        return np.where(np.isfinite(found), found, np.nan)

    def score(self, risks: Floats) -> Floats:
        """From risks to the metric's own units. The same call leads back."""
        return risks if self.perfect is None else self.perfect - risks


def find_metric(name: object) -> str:
    key = str(name).strip().lower().replace("-", "_").replace(" ", "_")
    if ALIASES.get(key, key) not in METRICS:
        raise unknown("metric", str(name), METRICS)
    return ALIASES.get(key, key)


def weighted_mean(values: Array, weights: Weights) -> Floats:
    """Over the rows."""
    if weights is None:
        return np.asarray(values.mean(axis=-2))
    if values.shape[-1] == 1:  # a matrix product is much faster
        return np.asarray(values[..., 0] @ weights / weights.sum(axis=0))
    return np.asarray((values * weights).sum(axis=-2) / weights.sum(axis=0))


def misclassified(y: Array, predictions: Array) -> Array:
    return np.asarray(predictions != y)


def squared_error(y: Array, predictions: Array) -> Floats:
    return np.asarray(np.square(predictions - y))


def absolute_error(y: Array, predictions: Array) -> Floats:
    return np.asarray(np.abs(predictions - y))


def balanced_error(y: Array, predictions: Array, weights: Weights, classes: int) -> Floats:
    wrong, miss_rates = predictions != y, []
    for label in range(classes):
        miss_rates.append(weighted_mean(wrong & (y == label), weights) / weighted_mean(y == label, weights))
    return np.asarray(np.mean(miss_rates, axis=0))


def misranked_pairs(y: Array, scores: Array, weights: Weights, classes: int) -> Floats:
    """One minus the AUC: the share of pairs that rank the negative above the positive. A tie counts a half."""
    weights = np.ones((len(y), 1)) if weights is None else np.ascontiguousarray(weights, float)
    if scores.ndim > 2:
        return np.array([misranked_pairs(y, candidate, weights, classes) for candidate in scores])
    order = np.argsort(scores, axis=0)
    negatives = _in_order(weights, order)
    positives = negatives * _in_order(y == 1, order)
    negatives -= positives
    outranked = positives.cumsum(axis=0)  # for a negative row, the weight of the positives below it
    all_pairs = negatives.sum(axis=0) * outranked[-1]
    ranked = _in_order(scores, order)
    if (ranked[1:] == ranked[:-1]).any():
        first, last = _ends_of_ties(ranked)
        outranked = (_in_order(outranked - positives, first) + _in_order(outranked, last)) / 2
    return np.einsum("ic,ic->c", negatives, outranked) / all_pairs


def unexplained_share(y: Array, predictions: Array, weights: Weights, classes: int) -> Floats:
    """One minus R²."""
    centred = y - y.mean(axis=0)
    squares = weighted_mean(np.square(centred), weights)
    variance = squares - np.square(weighted_mean(centred, weights))
    mean_squared_error = weighted_mean(squared_error(y, predictions), weights)
    return np.where(variance > 1e-12 * squares, mean_squared_error / variance, np.nan)


def _f1_risk(y: Array, predictions: Array, weights: Weights, classes: int, label: int = 1) -> Floats:
    actual, flagged = y == label, predictions == label
    positives, hits = weighted_mean(actual, weights), weighted_mean(actual & flagged, weights)
    return np.where(positives > 0, 1 - 2 * hits / (positives + weighted_mean(flagged, weights)), np.nan)


def _macro_f1_risk(y: Array, predictions: Array, weights: Weights, classes: int) -> Floats:
    return np.asarray(np.mean([_f1_risk(y, predictions, weights, classes, label) for label in range(classes)], axis=0))


def _in_order(values: Array, order: Array) -> Array:
    return values.take(order[:, 0], axis=0) if order.shape[1] == 1 else np.take_along_axis(values, order, axis=0)


def _ends_of_ties(ranked: Array) -> tuple[Array, Array]:
    """For each place, the first and the last place that hold its value."""
    places = np.arange(len(ranked))[:, None]
    changes = np.pad(ranked[1:] != ranked[:-1], ((1, 1), (0, 0)), constant_values=True)
    first = np.maximum.accumulate(np.where(changes[:-1], places, 0), axis=0)
    last = np.minimum.accumulate(np.where(changes[1:], places, len(ranked))[::-1], axis=0)[::-1]
    return first, last


METRICS = {
    "error": Metric("error rate", True, loss=misclassified),
    "accuracy": Metric("accuracy", True, loss=misclassified, perfect=1),
    "balanced_accuracy": Metric("balanced accuracy", True, pooled=balanced_error, perfect=1),
    "roc_auc": Metric("AUC", True, pooled=misranked_pairs, perfect=1, two_classes=True, needs_scores=True),
    "f1": Metric("F1", True, pooled=_f1_risk, perfect=1, two_classes=True),
    "f1_macro": Metric("macro F1", True, pooled=_macro_f1_risk, perfect=1),
    "r2": Metric("R²", False, pooled=unexplained_share, perfect=1),
    "mse": Metric("squared error", False, loss=squared_error),
    "mae": Metric("absolute error", False, loss=absolute_error),
    "neg_mean_squared_error": Metric("negated squared error", False, loss=squared_error, perfect=0),
    "neg_mean_absolute_error": Metric("negated absolute error", False, loss=absolute_error, perfect=0),
}
