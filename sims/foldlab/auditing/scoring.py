"""From every candidate's predictions to an audit's numbers."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np

from foldlab import measures
from foldlab.arrays import Floats, Indices, Ints
from foldlab.engine.blocks import generator
from foldlab.errors import InputError
from foldlab.measures import Estimate, exact
from foldlab.study import Summary
from foldlab.validation import selection
from foldlab.validation.metrics import Metric, misclassified
from foldlab.validation.nesting import Nesting, nested_cross_validation
from foldlab.validation.standard_errors import wilson_interval

LEVEL = 0.95
RESAMPLES, WEIGHTS_AT_ONCE = 1000, 2_000_000

Fold = tuple[Indices, Floats]  # its rows, and their predictions by (row, candidate)


class Scoring:
    """A loop's score is the mean of its folds' scores, or pooled if some fold of that loop has none."""

    def __init__(self, metric: Metric, y: Floats, classes: Any, nesting: Nesting) -> None:
        self._metric, self._y, self._nesting = metric, y, nesting
        self._classes = 0 if classes is None else len(classes)
        # Ties are judged on risks without units, or a target in small units would tie them all.
        has_units = metric.loss and classes is None
        self._unit = abs(self._scores(y, np.full((y.size, 1), y.mean()))[0]) if has_units else 1.0

    def check(self) -> None:
        """Refuse a loop whose rows, even pooled, do not define the metric."""
        fits = range(self._nesting.fit_count)
        perfect = [self._y[self._nesting.scored_rows(fit), None] for fit in fits] if not self._metric.loss else []
        for parts in filter(None, (self._nesting.outer, *self._nesting.inner) if perfect else ()):
            if np.isnan(self._pooled(self._read(parts, perfect))).any():
                raise InputError(
                    "metric: the scored rows of a loop lack a class or do not vary; choose another metric."
                )

    def summary(self, predictions: Sequence[Floats], repeats: int, groups: Ints | None, seed: int) -> Summary:
        risk, outer = self._risk, self._read(self._nesting.outer, predictions)

        def choose(folds: list[int]) -> int:
            return int(selection.first_best(risk(self._loop(self._read(folds, predictions))))) if folds else 0

        def predictions_of(fold: int, choice: int) -> Floats:
            return self._read([fold], predictions)[0][1][:, choice]

        choices, nested = nested_cross_validation(self._nesting, choose, predictions_of)
        each = len(outer) // repeats
        runs = [slice(start, start + each) for start in range(0, len(outer), each)]
        by_run = np.array([self._loop(outer[run]) for run in runs])
        winner = int(selection.first_best(risk(by_run.mean(axis=0))))
        # Under leave-one-out, the rest of two equal classes always favours the wrong one, so all rows set the constant.
        single = all(rows.size == 1 for rows, _ in outer)
        known = [self._y] if single else [self._y[self._nesting.split(fold)[0]] for fold in self._nesting.outer]
        constants = cycle(map(self._constant, known))
        # The columns are flat, nested and the baseline.
        picked = [
            (rows, np.column_stack([own[:, winner], chosen, np.full(rows.size, next(constants))]))
            for (rows, own), chosen in zip(outer, nested, strict=True)
        ]
        means, pooled = (np.array([score(picked[run]) for run in runs]).T for score in (self._loop, self._pooled))
        summary = {
            method: {"mean": self._over_runs(means[column]), "pooled": self._over_runs(pooled[column])}
            for column, method in enumerate(("flat", "nested", "baseline"))
        }
        summary["flat"]["candidate"] = exact(winner + 1)
        summary["flat-nested"] = {
            "mean": self._over_runs(means[0] - means[1]),
            "pooled": self._over_runs(pooled[0] - pooled[1]),
        }
        corrected, resampled = self._bootstrap(outer, [(rows, own[:, 1:2]) for rows, own in picked], groups, seed)
        if corrected.size > 1:
            summary["bootstrap"] = {"mean": measures.mean(corrected)}
        if self._metric.loss is misclassified and groups is None:  # unlike a bootstrap, it has a width at 100%
            rows = np.unique(np.concatenate([own for own, _ in outer])).size
            centre, reach = wilson_interval(pooled[1].mean(), rows, LEVEL)
            summary["nested"] |= {"low": exact(float(centre - reach)), "high": exact(float(centre + reach))}
        else:
            summary["nested"] |= {
                "low": _quantile(resampled, (1 - LEVEL) / 2),
                "high": _quantile(resampled, (1 + LEVEL) / 2),
            }
        summary |= {
            f"candidate-{number}": {"mean": self._over_runs(own)} for number, own in enumerate(by_run.T, start=1)
        }
        for number, (fold, choice) in enumerate(zip(picked, choices, strict=True), start=1):
            own = {"candidate": exact(choice + 1), "rows": exact(fold[0].size)}
            score = self._pooled([fold])[1]
            summary[f"fold-{number}"] = own if np.isnan(score) else own | {"mean": exact(score)}
        return summary

    def _over_runs(self, scores: Floats) -> Estimate:
        """One partition's score is exact for those folds; several show the noise of the split, or agree by chance."""
        one_row = 1 / self._y.size if self._classes else 0
        return measures.mean(scores, one_row) if scores.size > 1 else exact(scores[0])

    def _read(self, folds: Sequence[int], predictions: Sequence[Floats]) -> list[Fold]:
        """From every fit's predictions by (row, candidate)."""
        located = map(self._nesting.locate, folds)
        return [(self._nesting.scored_rows(fit)[part], predictions[fit][part]) for fit, part in located]

    def _scores(self, y: Floats, predictions: Floats, weights: Floats | None = None) -> Floats:
        """By candidate; or with weights by (resample, row), by (candidate, resample)."""
        risks = self._metric.risk(
            y[:, None], predictions.T[..., None], None if weights is None else weights.T, self._classes
        )
        return self._metric.score(risks[:, 0] if weights is None else risks)

    def _pooled(self, folds: Sequence[Fold], weights: Floats | None = None) -> Floats:
        rows, predictions = (np.concatenate(part) for part in zip(*folds, strict=True))
        return self._scores(self._y[rows], predictions, weights)

    def _loop(self, folds: Sequence[Fold]) -> Floats:
        if all(rows.size == 1 for rows, _ in folds):
            return self._pooled(folds)
        mean: Floats = np.mean([self._pooled([fold]) for fold in folds], axis=0)
        return self._pooled(folds) if np.isnan(mean).any() else mean

    def _risk(self, scores: Floats) -> Floats:
        return self._metric.score(scores) / self._unit

    def _constant(self, y: Floats) -> float:
        """The one prediction for these rows that the metric likes best."""
        options = np.arange(self._classes) if self._classes else np.array([y.mean(), np.median(y)])
        scores = self._scores(y, np.broadcast_to(options, (y.size, options.size)))
        return float(options[selection.first_best(np.nan_to_num(self._risk(scores)))])

    def _bootstrap(
        self, outer: list[Fold], nested: list[Fold], groups: Ints | None, seed: int
    ) -> tuple[Floats, Floats]:
        """Bias-corrected scores and nested scores, over resamples of the rows or of whole groups."""
        rows = np.concatenate([own for own, _ in outer])
        distinct, units = np.unique(rows if groups is None else groups[rows], return_inverse=True)
        rng, at_once = generator("audit", seed, 1), max(1, WEIGHTS_AT_ONCE // rows.size)
        corrected, resampled = [], []
        for start in range(0, RESAMPLES, at_once):
            counts = selection.bootstrap_counts(rng, distinct.size, min(at_once, RESAMPLES - start))[:, units]
            risks = selection.out_of_bag_risks(lambda weights: self._risk(self._pooled(outer, weights)), counts)
            corrected.append(self._metric.score(risks[~np.isnan(risks)] * self._unit))
            resampled.append(self._pooled(nested, counts.astype(float))[0])
        scores = np.concatenate(resampled)
        return np.concatenate(corrected), scores[~np.isnan(scores)]


def _quantile(values: Floats, share: float) -> Estimate:
    """Its error is half the distance between the quantiles one binomial standard error to either side."""
    reach = np.sqrt(share * (1 - share) / values.size)
    low, middle, high = np.quantile(values, np.clip([share - reach, share, share + reach], 0, 1))
    return Estimate(float(middle), float(high - low) / 2, values.size)
