"""Training error, hold-out, K-fold and leave-one-out, against the true risk of nearest centroid."""

import math
from functools import lru_cache
from typing import Any

import numpy as np
from pydantic import Field

from foldlab import measures
from foldlab.arrays import Data, Floats, Ints, Values
from foldlab.closed_forms.centroid import full_fit_error
from foldlab.errors import refusal
from foldlab.histograms import histogram
from foldlab.measures import exact
from foldlab.models.learners import Centroid
from foldlab.studies.bases import CentroidStudy, shares_between
from foldlab.study import Summary
from foldlab.validation import splits, standard_errors

METHODS = ("train", "holdout", "kfold", "loo")


class RiskEstimates(CentroidStudy):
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
        {"n": [10], "balance": [0.2]},  # here the naive bar is too long
    )

    holdout: float = Field(0.2, gt=0, lt=1, description="share of rows held out")

    def check(self) -> None:
        super().check()
        small, large = sorted(self.learner().class_sizes)
        if splits.rounded_share(large, self.holdout) < 1 or splits.rounded_share(small, self.holdout) == small:
            reason = f"some row must be held out and each class must keep one; with classes of {small} and {large} rows"
            raise refusal(
                "holdout", self.holdout, f"{reason} it must be {shares_between(0.5 / large, 1 - 0.5 / small)}"
            )

    def seconds_per_replicate(self) -> float:
        return 4e-9 * self.n * (self.d + 2)

    def draw(self, rng: np.random.Generator) -> Data:
        return {"x": self.learner().draw(rng, self.batch_size()), **self.layout()}

    def pick(self, data: Data, index: int) -> dict[str, Any]:
        return {name: (array[:, :, index] if name == "x" else array).copy() for name, array in data.items()}

    def score(self, data: Data) -> dict[str, Floats]:
        learner, x, y = self.learner(), data["x"], data["y"]
        totals = learner.totals(x, y)

        def scores(labels: Ints, held_out: bool = True) -> Floats:
            fits = splits.fits_of(labels)
            return fits.means(learner.losses(x, y, totals, fits, held_out))

        fold_scores = scores(data["kfold"])
        return {
            "train": scores(np.zeros_like(y), held_out=False)[0],
            "holdout": scores(data["holdout"])[0],
            "kfold": fold_scores.mean(axis=0),
            "loo": scores(data["loo"]).mean(axis=0),
            "naive_se": standard_errors.naive_se(fold_scores),
            "truth": learner.true_risk(totals),
        }

    def summarise(self, values: Values) -> Summary:
        learner, layout, truth = self.learner(), self.layout(), values["truth"]
        risk = learner.expected_risk()
        held_out = int(np.count_nonzero(layout["holdout"] == 0))
        steps = dict.fromkeys(METHODS, 1 / self.n) | {"holdout": 1 / held_out}
        summary = {}
        for method in METHODS:
            if method == "train":
                expected, fits = full_fit_error(learner.population, layout["y"], in_training=True), 1
            else:
                expected, fits = learner.expected_score(layout[method]), layout[method].max() + 1
            summary[method] = measures.against_truth(values[method], truth, steps[method]) | {
                "exact_mean": exact(expected),
                "exact_bias": exact(expected - risk),
                "fits": exact(fits),
            }
        summary["holdout"]["rows"] = exact(held_out)
        summary["kfold"]["naive_se"] = measures.mean(values["naive_se"], steps["kfold"])
        summary["truth"] = {
            "mean": measures.mean(truth),
            "exact_mean": exact(risk),
            "sd": measures.sd(truth),
            "binomial_se": exact(float(standard_errors.proportion_se(risk, self.n))),
        }
        for first, second in (("holdout", "kfold"), ("kfold", "loo")):
            summary[f"{first}-{second}"] = {
                "mean": measures.mean(values[first] - values[second], steps[first]),
                "spread_difference": measures.sd_difference(
                    values[first] - truth, values[second] - truth, steps[first]
                ),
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
        return _layout(self.learner(), self.folds, self.holdout)


@lru_cache(maxsize=16)
def _layout(learner: Centroid, folds: int, holdout: float) -> dict[str, Ints]:
    y = learner.strata
    return {
        "y": y,
        "holdout": splits.stratified_holdout(y, holdout),
        "kfold": splits.stratified_folds(y, folds),
        "loo": splits.stratified_folds(y, y.size),
    }
