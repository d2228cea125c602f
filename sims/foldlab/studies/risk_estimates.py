"""Training error, hold-out, K-fold and leave-one-out, against the true risk."""

import math
from typing import Any

import numpy as np
from pydantic import Field

from foldlab import measures
from foldlab.arrays import Data, Floats, Ints, Values
from foldlab.errors import refusal
from foldlab.measures import exact
from foldlab.parameters import per_setting
from foldlab.studies.bases.fields import shares_between
from foldlab.studies.bases.model_study import ModelStudy, exact_rows
from foldlab.studies.bases.takes_model import Demand
from foldlab.study import Summary
from foldlab.validation import splits
from foldlab.validation.fits import Fits, each_fold, training_fit
from foldlab.validation.metrics import misclassified
from foldlab.validation.standard_errors import naive_se, proportion_se

METHODS = ("train", "holdout", "kfold", "loo")


class RiskEstimates(ModelStudy):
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
        {"model": ["centroid", "lda", "logistic", "ridge", "knn", "tree"], "replicates": [10_000]},
        {"population": ["breast-cancer"], "model": ["logistic"], "n": [60], "replicates": [5000]},
    )

    holdout: float = Field(0.2, gt=0, lt=1, description="share of rows held out")

    def draw(self, rng: np.random.Generator) -> Data:
        return self.draw_datasets(rng)

    def score(self, data: Data) -> dict[str, Floats]:
        experiment, fits = self.experiment(), self._fits()
        fold_scores = dict(zip(fits, experiment.scores(data["batch"], list(fits.values())), strict=True))
        values = {method: scores.mean(axis=0) for method, scores in fold_scores.items()}
        return (
            values | {"naive_se": naive_se(fold_scores["kfold"])} | experiment.true_scores(data["batch"], data["fresh"])
        )

    def summarise(self, values: Values) -> Summary:
        expected, labels, fits, truth = self.expected(), self.labels(), self._fits(), values["truth"]
        steps = {method: self.step() and 1 / method_fits.members.size for method, method_fits in fits.items()}
        summary = {}
        for method in fits:
            mean = expected.training if method == "train" else expected.held_out(labels[method])
            summary[method] = self.against_truth(values[method], values, steps[method])
            summary[method] |= exact_rows(mean, expected.truth) | {"fits": exact(len(fits[method]))}
        if "holdout" in fits:
            summary["holdout"]["rows"] = exact(fits["holdout"].members.size)
        summary["kfold"]["naive_se"] = measures.mean(values["naive_se"], self.step())
        summary |= self.truth_rows(truth, expected.truth)
        summary["truth"]["sd"] = self.truth_sd(values)
        if self.scoring().loss is misclassified and expected.truth is not None:
            summary["truth"]["binomial_se"] = exact(float(proportion_se(expected.truth, self.n)))
        for first, second in (("holdout", "kfold"), ("kfold", "loo")):
            if first in fits and second in fits:
                errors = values[first] - truth, values[second] - truth
                summary[f"{first}-{second}"] = {
                    "mean": measures.mean(values[first] - values[second], steps[first]),
                    "spread_difference": measures.sd_difference(*errors, steps[first], values.get("truth_variance")),
                }
        return summary

    def figure_data(self, values: Values, rng: np.random.Generator) -> dict[str, Any]:
        scale = 1 / math.sqrt(self.n)  # twice the largest standard error of a rate on n rows
        errors = {method: values[method] - values["truth"] for method in self._fits()}
        return {"errors": self.histograms(errors, scale / 12)} | self.histograms(
            {"naive_se": values["naive_se"]}, scale / 100
        )

    def pick(self, data: Data, index: int) -> dict[str, Any]:
        return self.pick_datasets(data, index, **self.labels())

    def labels(self) -> dict[str, Ints]:
        """Each method's split, which all replicates share. One whose folds the metric cannot score is left out."""
        strata, labels = self.strata(), {}
        holdout = splits.stratified_holdout(strata, self.holdout)
        if self.most_folds(np.bincount(strata[holdout == 0], minlength=strata.max() + 1))[0]:
            labels["holdout"] = holdout
        labels["kfold"] = self.fold_labels()
        if self.scoring().loss:
            labels["loo"] = splits.stratified_folds(strata, self.n)
        return labels

    def left_out(self) -> list[str]:
        messages = {
            "holdout": f"The hold-out is left out: {self.most_folds([0])[1]} in it; raise --holdout or --n.",
            "loo": f"Leave-one-out is left out: one row has no {self.scoring().noun} of its own.",
        }
        return [message for method, message in messages.items() if method not in self._fits()]

    def check_splits(self) -> None:
        sizes = np.bincount(self.strata()).tolist()
        small, large = min(sizes), max(sizes)
        if splits.rounded_share(large, self.holdout) < 1 or splits.rounded_share(small, self.holdout) == small:
            rows = f"classes of {small} and {large} rows" if len(sizes) > 1 else f"{self.n} rows"
            reason = f"some row must be held out and each class must keep one; with {rows} it must be"
            raise refusal(
                "holdout", self.holdout, f"{reason} {shares_between(0.5 / large, 1 - 0.5 / small)}", nearest=0.5
            )

    def fewest_training_rows(self) -> int:
        return self.n - max(int(np.diff(fits.starts).max()) for fits in self._fits().values() if fits.held_out)

    def demand(self) -> Demand:
        plan = self._fits().values()
        scored = sum(fits.members.size for fits in plan)
        return Demand(sum(map(len, plan)), scored, self.n * self.d, 4e-9 * self.n * (self.d + 2))

    @per_setting
    def _fits(self) -> dict[str, Fits]:
        return {"train": training_fit(self.n)} | {method: each_fold(labels) for method, labels in self.labels().items()}
