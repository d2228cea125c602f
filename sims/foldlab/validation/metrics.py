"""The metrics, each written once for folds, resamples and whole populations.

Predictions come by (..., row, case), and the target and any weights by (row, case). A case is a replicate or a
resample, and an array that all cases share has one. Classes are numbered from 0. Every metric is computed as a risk,
for which lower is better. A risk that the rows do not define is NaN.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
lazy from scipy.sparse import csr_array

from foldlab.arrays import Array, Floats
from foldlab.errors import unknown

Weights = Floats | None
ALIASES = {"auc": "roc_auc"}
FEW_CLASSES = 10  # up to here, a pass over the rows for each class is fastest


class Metric(NamedTuple):
    noun: str  # its name in a sentence
    classifies: bool
    # Either each row has a loss, whose mean is the risk, or the risk is a function of all rows together.
    loss: Callable[[Array, Array], Array] | None = None
    pooled: Callable[[Array, Array, Weights, int], Floats] | None = None
    perfect: float | None = None  # the best score, if higher is better; the risk is the distance from it
    two_classes: bool = False
    needs_scores: bool = False  # evidence for the second class, in place of a predicted class

    @property
    def has_positive_class(self) -> bool:
        """Whether it scores the second class alone, so that the classes' order matters."""
        return self.two_classes and not self.needs_scores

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


def metric_key(name: object) -> str:
    key = str(name).strip().lower().replace("-", "_").replace(" ", "_")
    return ALIASES.get(key, key)


def find_metric(name: object) -> str:
    if metric_key(name) not in METRICS:
        raise unknown("metric", str(name), METRICS)
    return metric_key(name)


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
    errors = np.asarray(predictions - y)
    return np.square(errors, out=errors)


def absolute_error(y: Array, predictions: Array) -> Floats:
    return np.asarray(np.abs(predictions - y))


def balanced_error(y: Array, predictions: Array, weights: Weights, classes: int) -> Floats:
    misses = _class_shares(y, weights, classes, among=predictions != y)
    return np.asarray((misses / _class_shares(y, weights, classes)).mean(axis=-2))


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


def _f1_risk(y: Array, predictions: Array, weights: Weights, classes: int) -> Floats:
    return _f1_risk_of(*_positive_shares(y, predictions, weights))


def _macro_f1_risk(y: Array, predictions: Array, weights: Weights, classes: int) -> Floats:
    hits = _class_shares(y, weights, classes, among=predictions == y)
    actual, flagged = _class_shares(y, weights, classes), _class_shares(predictions, weights, classes)
    return np.asarray(_f1_risk_of(hits, actual, flagged).mean(axis=-2))


def _f1_risk_of(hits: Floats, actual: Floats, flagged: Floats) -> Floats:
    return np.where(actual > 0, 1 - 2 * hits / (actual + flagged), np.nan)


def _false_discoveries(y: Array, predictions: Array, weights: Weights, classes: int) -> Floats:
    """One minus the precision, which scikit-learn counts as 0 if no row is flagged."""
    hits, _, flagged = _positive_shares(y, predictions, weights)
    return np.where(flagged == 0, 1.0, 1 - hits / flagged)


def _miss_rate(y: Array, predictions: Array, weights: Weights, classes: int) -> Floats:
    hits, actual, _ = _positive_shares(y, predictions, weights)
    return 1 - hits / actual


def _positive_shares(y: Array, predictions: Array, weights: Weights) -> tuple[Floats, Floats, Floats]:
    """The shares of the rows that are found positives, positives, and flagged as positive."""
    actual, flagged = y == 1, predictions == 1
    return weighted_mean(actual & flagged, weights), weighted_mean(actual, weights), weighted_mean(flagged, weights)


def _class_shares(labels: Array, weights: Weights, classes: int, among: Array | bool = True) -> Floats:
    """By (..., class, case): the share of all rows that have that label and are `among` those counted."""
    if classes <= FEW_CLASSES or np.broadcast(labels, among).shape[-1] > 1:
        return np.stack([weighted_mean(among & (labels == label), weights) for label in range(classes)], axis=-2)

    labels, counted = np.broadcast_arrays(labels, among)
    weights = np.ones((labels.shape[-2], 1)) if weights is None else np.ascontiguousarray(weights)
    sums = np.empty((*labels.shape[:-2], classes, weights.shape[1]))
    for candidate in np.ndindex(labels.shape[:-2]):
        rows = np.flatnonzero(counted[candidate])
        members = np.ones(rows.size), (labels[candidate][rows, 0].astype(int), rows)
        sums[candidate] = csr_array(members, shape=(classes, len(weights))) @ weights
    return sums / weights.sum(axis=0)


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
    "precision": Metric("precision", True, pooled=_false_discoveries, perfect=1, two_classes=True),
    "recall": Metric("recall", True, pooled=_miss_rate, perfect=1, two_classes=True),
    "f1_macro": Metric("macro F1", True, pooled=_macro_f1_risk, perfect=1),
    "r2": Metric("R²", False, pooled=unexplained_share, perfect=1),
    "mse": Metric("squared error", False, loss=squared_error),
    "mae": Metric("absolute error", False, loss=absolute_error),
    "neg_mean_squared_error": Metric("negated squared error", False, loss=squared_error, perfect=0),
    "neg_mean_absolute_error": Metric("negated absolute error", False, loss=absolute_error, perfect=0),
}


def metrics_for(classifies: bool) -> str:
    """The names of foldlab's metrics for classes or for numbers, to offer in a message."""
    return ", ".join(name for name, metric in METRICS.items() if metric.classifies == classifies)
