"""Whether cross-validation follows this model's risk or the average risk."""

from typing import Any

import numpy as np

from foldlab import measures
from foldlab.arrays import Data, Floats, Values
from foldlab.studies.bases.fields import Folds, MetricName, ModelName, PopulationName, Rows
from foldlab.studies.bases.model_study import ModelStudy, exact_rows, many_points
from foldlab.studies.bases.takes_model import Demand
from foldlab.study import Summary
from foldlab.validation.fits import each_fold

POINTS_SHOWN = 400
ROUNDING = 1e-12  # a value that varies by a smaller share is constant, and has no correlation


class CVTarget(ModelStudy):
    name = "cv-target"
    question = "Does cross-validation estimate this model's risk, or the average risk of models like it?"
    headline = ("rmse_own", "rmse_avg")
    default_replicates = 100_000
    sweep_replicates = 200_000
    reference_sweeps = ({"model": ["centroid"], "n": [40], "folds": [5]},)

    model: ModelName = "ols"
    population: PopulationName = "linear"
    metric: MetricName = "mse"
    n: Rows = 100
    folds: Folds = 10

    def draw(self, rng: np.random.Generator) -> Data:
        return self.draw_datasets(rng)

    def score(self, data: Data) -> dict[str, Floats]:
        experiment = self.experiment()
        (fold_scores,) = experiment.scores(data["batch"], [each_fold(self.fold_labels())])
        return {"kfold": fold_scores.mean(axis=0), **experiment.true_scores(data["batch"], data["fresh"])}

    def summarise(self, values: Values) -> Summary:
        expected, score, truth, step = self.expected(), values["kfold"], values["truth"], self.step()
        around_own = np.square(score - truth) - values.get("truth_variance", 0)
        average = truth.mean() if expected.truth is None else expected.truth
        around_average = np.square(score - average)
        if self.is_table():
            # The table's own mean is one sample's too. Its noise is shared by all replicates, so they cannot show it.
            around_average += values["truth_variance"] * (1 - self.sampled_share())
        if expected.truth is None:  # this term has mean zero, and carries the error of the simulated average
            around_average -= 2 * (score.mean() - average) * (truth - average)
        kfold = {
            "mean": measures.mean(score, step),
            **exact_rows(expected.held_out(self.fold_labels())),
            "rmse_own": measures.root_mean(around_own, step),
            "rmse_avg": measures.root_mean(around_average, step),
            "rmse_difference": measures.root_difference(around_own, around_average, step),
        }
        varies = min(np.ptp(score), np.ptp(truth)) > ROUNDING * (1 if step else np.abs(truth).max())
        if varies and not self.is_table():
            kfold["correlation"] = measures.correlation(score, truth)
        summary = {"kfold": kfold} | self.truth_rows(truth, expected.truth)
        summary["truth"]["sd"] = self.truth_sd(values)
        return summary

    def figure_data(self, values: Values, rng: np.random.Generator) -> dict[str, Any]:
        return {name: values[name][:POINTS_SHOWN].tolist() for name in ("kfold", "truth")}

    def pick(self, data: Data, index: int) -> dict[str, Any]:
        return self.pick_datasets(data, index, folds=self.fold_labels())

    def left_out(self) -> list[str]:
        reason = "The correlation is left out: on a table, a lucky sample leaves unlucky rows to measure its truth."
        return [reason] if self.is_table() else []

    def wanted_points(self) -> int:
        """Noise in the truth would weaken its correlation with the score, so it gets as many as for a coverage."""
        return many_points(self.n)

    def demand(self) -> Demand:
        seconds = 2e-9 * self.n * self.d + 7e-10 * (self.d + 4) * (2 * self.n)
        return Demand(self.fold_count(), self.n, 4 * self.n * self.d, seconds)
