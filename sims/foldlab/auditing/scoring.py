"""The one score of an audit, which makes the choice, the headline, the correction and the interval."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from foldlab.arrays import Floats, Indices
from foldlab.validation.metrics import METRICS, Metric, unexplained_share
from foldlab.validation.selection import first_best


class Fold(NamedTuple):
    rows: Indices
    predictions: Floats  # by (row, candidate)


Loop = Sequence[Fold]


@dataclass(frozen=True)
class Scoring:
    """A loop's predictions are scored together, since a small fold has no sound score of its own."""

    metric: Metric
    y: Floats  # classes are numbered from 0, and a positive class is 1
    classes: int  # 0 if the target is a number
    sample_weight: Floats | None = None

    def risks(self, loop: Loop, weights: Floats | None = None) -> Floats:
        """By (candidate, case), for weights by (row of the data, case). Without weights there is one case."""
        if self.sample_weight is not None:
            weights = self.sample_weight[:, None] * (1 if weights is None else weights)
        if not (folds := self.ranked_apart(loop)):
            return self._pooled(loop, weights)
        by_fold = np.array([self._pooled([fold], weights) for fold in folds])
        with np.errstate(invalid="ignore"):  # a resample can leave a fold without one class
            return np.asarray(np.nansum(by_fold, axis=0) / np.isfinite(by_fold).sum(axis=0))

    def mean_risks(self, loops: Sequence[Loop], weights: Floats | None = None) -> Floats:
        """The same over several partitions."""
        return np.mean([self.risks(loop, weights) for loop in loops], axis=0)

    def fold_risks(self, loop: Loop) -> Floats:
        """The first candidate's, by fold. R² takes each fold's error against the variance of the whole loop."""
        if self.metric.pooled is not unexplained_share:
            return np.array([self.risks([fold])[0, 0] for fold in loop])
        errors = replace(self, metric=METRICS["mse"])
        with np.errstate(invalid="ignore"):
            return np.asarray(errors.fold_risks(loop) * self.risks(loop)[0, 0] / errors.risks(loop)[0, 0])

    def best(self, loops: Sequence[Loop]) -> int:
        return int(first_best(self.mean_risks(loops) / self.unit)[0])

    def ranked_apart(self, loop: Loop) -> list[Fold]:
        """For AUC, the folds with both classes: the decision values of different fits have different scales.

        None, if those folds hold less than half of the rarer class, as under leave-one-out.
        """
        if not self.metric.needs_scores:
            return []
        counts = np.array([np.bincount(self.y[fold.rows].astype(int), minlength=2) for fold in loop])
        mixed, rarer = counts.all(axis=1), counts[:, counts.sum(axis=0).argmin()]
        return [loop[fold] for fold in np.flatnonzero(mixed).tolist()] if 2 * rarer[mixed].sum() >= rarer.sum() else []

    def best_constant(self, rows: Indices) -> float:
        """The one prediction for these rows that the metric likes best."""
        y = self.y[rows]
        weights = None if self.sample_weight is None else self.sample_weight[rows]
        if self.classes:
            options = np.unique([np.bincount(y.astype(int), weights).argmax(), 1])
        else:
            options = np.array([np.average(y, weights=weights), np.median(y)])
        risks = self.risks([Fold(rows, np.broadcast_to(options, (y.size, options.size)))])
        return 0.0 if self.metric.needs_scores else float(options[first_best(np.nan_to_num(risks) / self.unit)[0]])

    @cached_property
    def unit(self) -> float:
        """Ties are judged on risks without units, so that the target's units change no choice."""
        has_units = self.metric.loss and not self.classes and np.ptp(self.y)
        return float(self.metric.risk(self.y[:, None], np.full((1, 1), self.y.mean()))[0]) if has_units else 1.0

    def _pooled(self, loop: Loop, weights: Floats | None) -> Floats:
        rows = np.concatenate([fold.rows for fold in loop])
        predictions = np.concatenate([fold.predictions for fold in loop]).T[..., None]
        if weights is not None and rows.size == self.y.size and np.bincount(rows).max() == 1:
            # The predictions are far fewer than the weights, so they are put in order instead.
            return self.metric.risk(self.y[:, None], predictions[:, _places_of(rows)], weights, self.classes)
        weights = None if weights is None else weights[rows]
        return self.metric.risk(self.y[rows, None], predictions, weights, self.classes)


def _places_of(rows: Indices) -> Indices:
    places = np.empty_like(rows)
    places[rows] = np.arange(rows.size)
    return places
