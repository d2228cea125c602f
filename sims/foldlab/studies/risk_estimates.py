"""Training error, hold-out, K-fold, leave-one-out and the bootstrap, against the true risk."""

import math
from typing import Any

import numpy as np
from pydantic import Field

from foldlab import measures
from foldlab.arrays import Data, Floats, Ints, Values
from foldlab.errors import refusal
from foldlab.measures import exact
from foldlab.models.batch import Batch
from foldlab.models.choice import ModelChoice
from foldlab.parameters import per_setting
from foldlab.studies.bases.fields import check_cells, shares_between
from foldlab.studies.bases.model_study import ModelStudy, exact_rows
from foldlab.studies.bases.takes_model import Demand
from foldlab.study import Summary
from foldlab.validation import bootstrap, splits
from foldlab.validation.fits import Fits, each_fold, held_out_sets, training_fit
from foldlab.validation.metrics import misclassified
from foldlab.validation.standard_errors import naive_se, proportion_se

METHODS = ("train", "holdout", "kfold", "loo")
BOOTSTRAPS = ("bootstrap", "oob", "632", "632-plus")
HOLDOUTS_AT_ONCE = 25
ROWS_A_SLOPE = 3  # with fewer, least squares on a resample has errors whose tails are too long for a mean
NEGLIGIBLE = 1e-12  # the chance that no resample leaves a row out


class RiskEstimates(ModelStudy):
    name = "risk-estimates"
    question = "How far do training error, hold-out, cross-validation and the bootstrap fall from the true risk?"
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
        {"model": ["centroid", "knn:n_neighbors=1"], "shift": [0, 1], "resamples": [100], "replicates": [4000]},
    )

    holdout: float = Field(0.2, gt=0, lt=1, description="share of rows held out")
    resamples: int = Field(0, ge=0, le=10_000, description="bootstrap resamples and hold-outs")

    def draw(self, rng: np.random.Generator) -> Data:
        data, strata, count = self.draw_datasets(rng), self.strata(), self.batch_size()
        if self._repeats_holdout():
            sizes = np.bincount(strata[self.labels()["holdout"] == 0], minlength=strata.max() + 1).tolist()
            data["holdouts"] = splits.stratified_samples(rng, strata, sizes, self.resamples, count)
        if self._bootstraps():
            data["resamples"] = bootstrap.resampled_rows(rng, strata, self.resamples, count)
        return data

    def score(self, data: Data) -> dict[str, Floats]:
        experiment, fits = self.experiment(), self._fits()
        fold_scores = dict(zip(fits, experiment.scores(data["batch"], list(fits.values())), strict=True))
        values = {method: scores.mean(axis=0) for method, scores in fold_scores.items()}
        if "holdouts" in data:
            parts = np.split(data["holdouts"], range(HOLDOUTS_AT_ONCE, self.resamples, HOLDOUTS_AT_ONCE))
            scores = experiment.scores(data["batch"], list(map(held_out_sets, parts)))
            values["repeated-holdout"] = np.concatenate(scores).mean(axis=0)
        if "resamples" in data:
            values |= self.bootstrap_scores(data["batch"], data["resamples"])
        values["naive_se"] = naive_se(fold_scores["kfold"])
        return values | experiment.true_scores(data["batch"], data["fresh"])

    def summarise(self, values: Values) -> Summary:
        expected, labels, fits, truth = self.expected(), self.labels(), self._fits(), values["truth"]
        steps = {method: self.step() and 1 / method_fits.members.size for method, method_fits in fits.items()}
        summary = {}
        for method in fits:
            mean = expected.training if method == "train" else expected.held_out(labels[method])
            summary[method] = self.against_truth(values[method], values, steps[method])
            summary[method] |= exact_rows(mean, expected.truth) | {"fits": exact(len(fits[method]))}
        for method in ("repeated-holdout", *BOOTSTRAPS):
            if method not in values:
                continue
            mean = expected.held_out(labels["holdout"]) if method == "repeated-holdout" else None
            summary[method] = self.against_truth(values[method], values, self.step() / self.resamples)
            training_fits = 1 if method in ("632", "632-plus") else 0
            summary[method] |= exact_rows(mean, expected.truth) | {"fits": exact(self.resamples + training_fits)}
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
        error_bars = self.histograms({"naive_se": values["naive_se"]}, scale / 100)
        return {"errors": self.histograms(errors, scale / 12), **error_bars}

    def pick(self, data: Data, index: int) -> dict[str, Any]:
        drawn = {name: data[name][:, index] for name in ("holdouts", "resamples") if name in data}
        return self.pick_datasets(data, index, **self.labels(), **drawn)

    def shown_parameters(self) -> dict[str, Any]:
        return {name: value for name, value in super().shown_parameters().items() if name != "resamples" or value}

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
            "loo": f"Leave-one-out is left out: {self.why_no_row_losses()}.",
        }
        missing = [message for method, message in messages.items() if method not in self._fits()]
        if self.resamples and not self._bootstraps():
            missing.append(f"The bootstrap is left out: {self.why_no_row_losses()}.")
        return missing

    def check_splits(self) -> None:
        sizes = np.bincount(self.strata()).tolist()
        small, large = min(sizes), max(sizes)
        if splits.rounded_share(large, self.holdout) < 1 or splits.rounded_share(small, self.holdout) == small:
            rows = f"classes of {small} and {large} rows" if len(sizes) > 1 else f"{self.n} rows"
            reason = f"some row must be held out and each class must keep one; with {rows} it must be"
            raise refusal(
                "holdout", self.holdout, f"{reason} {shares_between(0.5 / large, 1 - 0.5 / small)}", nearest=0.5
            )
        check_cells("resamples", self.resamples, self.n, "n × resamples")
        if self._bootstraps():
            self._check_bootstrap(sizes)

    def fewest_training_rows(self) -> int:
        return self.n - max(int(np.diff(fits.starts).max()) for fits in self._fits().values() if fits.held_out)

    def demand(self) -> Demand:
        plan = self._fits().values()
        scored = sum(fits.members.size for fits in plan)
        fits, cells, seconds = sum(map(len, plan)), self.n * self.d, 4e-9 * self.n * (self.d + 2)
        if not self.resamples:
            return Demand(fits, scored, cells, seconds)
        more_rows = round(self.resamples * self.n * (1 + self.holdout))
        cells += more_rows + round(HOLDOUTS_AT_ONCE * self.holdout * self.n * self.d)
        return Demand(fits + 2 * self.resamples, scored + more_rows, cells, seconds * (1 + 0.7 * self.resamples))

    def _repeats_holdout(self) -> bool:
        return self.resamples > 0 and "holdout" in self._fits()

    def _bootstraps(self) -> bool:
        return self.resamples > 0 and self.scoring().loss is not None

    def bootstrap_scores(self, batch: Batch, resamples: Ints) -> dict[str, Floats]:
        learner, metric, whole = self.experiment().learner, self.scoring(), training_fit(self.n)
        assert metric.loss
        y, predictions = batch.targets(whole), learner.predict(batch, [whole, *map(bootstrap.resample_fit, resamples)])
        fitted = next(predictions)[0]
        training, no_information = metric.risk(y, fitted), bootstrap.no_information_risk(metric, y, fitted)
        losses = (metric.loss(y, of_resample[0]) for of_resample in predictions)
        plain, out_of_bag = bootstrap.plain_and_out_of_bag(losses, resamples)
        return {
            "bootstrap": metric.score(plain),
            "oob": metric.score(out_of_bag),
            "632": metric.score(bootstrap.point_632(training, out_of_bag)),
            "632-plus": metric.score(bootstrap.point_632_plus(training, out_of_bag, no_information)),
        }

    def _check_bootstrap(self, class_sizes: list[int]) -> None:
        log_has_all = sum(math.lgamma(size + 1) - size * math.log(size) for size in class_sizes)
        if self.resamples < (fewest := math.ceil(math.log(NEGLIGIBLE) / log_has_all)):
            reason = f"some resample must leave a row out, so with n = {self.n} it must be 0 or at least {fewest}"
            raise refusal("resamples", self.resamples, reason)
        choice = ModelChoice.of(self.model)
        if self.d == 1 and (degree := choice.degree()) and self.n < (fewest := 2 * (degree + 1) ** 2):
            reason = f"a resample can lack the outer points, where a polynomial runs wild; degree {degree} needs"
            raise refusal("n", self.n, f"{reason} {fewest} rows with resamples", nearest=fewest)
        slopes = 0 if self.scoring().classifies else choice.free_slopes(self.d)
        if slopes < self.n < ROWS_A_SLOPE * slopes:
            reason = f"least squares on a bootstrap resample needs {ROWS_A_SLOPE} rows for each of its {slopes} slopes"
            if "d" in self.ignored() or slopes != self.d:
                raise refusal("n", self.n, reason, nearest=ROWS_A_SLOPE * slopes)
            most = self.n // ROWS_A_SLOPE
            raise refusal("d", self.d, f"{reason}, so with resamples it must be at most {most}", nearest=most)

    @per_setting
    def _fits(self) -> dict[str, Fits]:
        return {"train": training_fit(self.n)} | {method: each_fold(labels) for method, labels in self.labels().items()}
