"""Training error, hold-out, K-fold and leave-one-out, against the true risk of nearest centroid."""

import math
from functools import lru_cache
from typing import Any

import numpy as np
from pydantic import Field

from foldlab import estimators, measures, splits
from foldlab.arrays import Data, Floats, Ints, Values
from foldlab.batches import lanes_for
from foldlab.closed_forms.centroid import full_fit_error, held_out_error
from foldlab.errors import refusal
from foldlab.histograms import histogram
from foldlab.measures import exact
from foldlab.populations import TwoGaussians
from foldlab.study import Simulation, Summary

METHODS = ("train", "holdout", "kfold", "loo")
MAX_CELLS = 5_000_000


class RiskEstimates(Simulation):
    name = "risk-estimates"
    question = "How far do training error, hold-out, K-fold and leave-one-out fall from the true risk?"
    headline = ("bias", "spread")
    default_replicates = 1_000_000
    sweep_replicates = 20_000
    reference_sweeps = (
        {"n": [10, 20, 40, 80, 160, 320]},
        {"folds": [2, 3, 5, 10, 20, 40]},
        {"d": [1, 2, 5, 10, 20, 50, 100]},
        {"shift": [0, 0.25, 0.5, 0.75, 1, 1.5, 2]},
    )
    releases_gil = True

    n: int = Field(40, ge=4, le=100_000, description="rows")
    d: int = Field(20, ge=1, le=100_000, description="features")
    shift: float = Field(1, ge=0, le=100, description="strength of the signal")
    balance: float = Field(0.5, gt=0, lt=1, description="share of rows in class 1")
    folds: int = Field(5, ge=2, le=100_000, description="folds")
    holdout: float = Field(0.2, gt=0, lt=1, description="share of rows held out")

    def check(self) -> None:
        if self.n * self.d > MAX_CELLS:
            reason = f"n × d has a limit of {MAX_CELLS:,}, so with n = {self.n} it must be at most"
            raise refusal("d", self.d, f"{reason} {MAX_CELLS // self.n:,}")
        splits.check_folds(self.folds, self.n)
        small, large = sorted(self._class_sizes())
        if small < 2:
            reason = f"each class needs 2 rows, so with n = {self.n} it must be"
            raise refusal("balance", self.balance, f"{reason} {_shares_between(1.5 / self.n, 1 - 1.5 / self.n)}")
        if splits.rounded_share(large, self.holdout) < 1 or splits.rounded_share(small, self.holdout) == small:
            reason = f"some row must be held out and each class must keep one; with classes of {small} and {large} rows"
            raise refusal(
                "holdout", self.holdout, f"{reason} it must be {_shares_between(0.5 / large, 1 - 0.5 / small)}"
            )

    def batch_size(self) -> int:
        return lanes_for(self.n * self.d)

    def seconds_per_replicate(self) -> float:
        return 4e-9 * self.n * (self.d + 2)

    def draw(self, rng: np.random.Generator) -> Data:
        layout = self.layout()
        return {"x": self._population().draw_given_classes(rng, layout["y"], self.batch_size()), **layout}

    def pick(self, data: Data, index: int) -> dict[str, Any]:
        return {name: (array[:, :, index] if name == "x" else array).copy() for name, array in data.items()}

    def score(self, data: Data) -> dict[str, Floats]:
        from foldlab.kernels.centroid import class_sums, fold_error_rates

        x, y = data["x"], data["y"]
        sums = class_sums(x, y)
        fold_scores = fold_error_rates(x, y, sums, data["kfold"])
        counts = np.bincount(y)
        return {
            "train": fold_error_rates(x, y, sums, np.zeros_like(y), held_out=False)[0],
            "holdout": fold_error_rates(x, y, sums, data["holdout"])[0],
            "kfold": fold_scores.mean(axis=0),
            "loo": fold_error_rates(x, y, sums, data["loo"]).mean(axis=0),
            "naive_se": estimators.naive_se(fold_scores),
            "truth": self._population().centroid_risk(sums / counts[:, None, None], counts[1] / y.size),
        }

    def summarise(self, values: Values) -> Summary:
        population, layout, truth = self._population(), self.layout(), values["truth"]
        y = layout["y"]
        risk = full_fit_error(population, y, in_training=False)
        summary = {}
        for method in METHODS:
            if method == "train":
                expected, fits = full_fit_error(population, y, in_training=True), 1
            else:
                expected, fits = held_out_error(population, y, layout[method]), layout[method].max() + 1
            summary[method] = measures.against_truth(values[method], truth) | {
                "exact_mean": exact(expected),
                "exact_bias": exact(expected - risk),
                "fits": exact(fits),
            }
        summary["holdout"]["rows"] = exact(float(np.count_nonzero(layout["holdout"] == 0)))
        summary["kfold"]["naive_se"] = measures.mean(values["naive_se"])
        summary["truth"] = {
            "mean": measures.mean(truth),
            "exact_mean": exact(risk),
            "sd": measures.sd(truth),
            "binomial_se": exact(float(estimators.proportion_se(risk, self.n))),
        }
        for first, second in (("holdout", "kfold"), ("kfold", "loo")):
            summary[f"{first}-{second}"] = {
                "mean": measures.mean(values[first] - values[second]),
                "spread_difference": measures.sd_difference(values[first] - truth, values[second] - truth),
            }
        return summary

    def figure_data(self, values: Values, rng: np.random.Generator) -> dict[str, Any]:
        scale = 1 / math.sqrt(self.n)  # twice the largest standard error of a rate on n rows
        return {
            "errors": {method: histogram(values[method] - values["truth"], scale / 12) for method in METHODS},
            "naive_se": histogram(values["naive_se"], scale / 100),
        }

    def layout(self) -> dict[str, Ints]:
        """The classes and each method's fold labels, which all replicates share."""
        return _layout(self._class_sizes(), self.folds, self.holdout)

    def _class_sizes(self) -> tuple[int, int]:
        positives = splits.rounded_share(self.n, self.balance)
        return self.n - positives, positives

    def _population(self) -> TwoGaussians:
        return TwoGaussians(self.d, self.shift)


@lru_cache(maxsize=16)
def _layout(class_sizes: tuple[int, int], folds: int, holdout: float) -> dict[str, Ints]:
    y = np.repeat(np.arange(2, dtype=np.int32), class_sizes)
    return {
        "y": y,
        "holdout": splits.stratified_holdout(y, holdout),
        "kfold": splits.stratified_folds(y, folds),
        "loo": splits.stratified_folds(y, y.size),
    }


def _shares_between(lowest: float, too_high: float) -> str:
    """A range whose printed ends both work."""
    scale = 10 ** (2 - math.floor(math.log10(min(lowest, 1 - too_high))))
    return f"from {math.ceil(lowest * scale - 1e-9) / scale} to {math.ceil(too_high * scale - 1 - 1e-6) / scale}"
