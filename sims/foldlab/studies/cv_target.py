"""Whether cross-validation follows this model's risk or the average risk."""

from typing import Any

import numpy as np

from foldlab import measures
from foldlab.arrays import Data, Floats, Values
from foldlab.engine.batches import lanes_for
from foldlab.measures import exact
from foldlab.studies.bases import Folds, Model, ModelStudy, Rows
from foldlab.study import Summary
from foldlab.validation import splits

SPARE_ROWS = 12  # a mean square has no standard error up to 8, and a shaky one just above
POINTS_SHOWN = 400
ROUNDING = 1e-12  # a value that varies by less is constant, and has no correlation


class CVTarget(ModelStudy):
    name = "cv-target"
    question = "Does cross-validation estimate this model's risk, or the average risk of models like it?"
    headline = ("rmse_own", "rmse_avg")
    default_replicates = 100_000
    sweep_replicates = 200_000
    reference_sweeps = ({"model": ["centroid"], "n": [40], "folds": [5]},)

    model: Model = "ols"
    n: Rows = 100
    folds: Folds = 10

    def check(self) -> None:
        super().check()
        self.check_spare_rows(splits.smallest_training_set(self.n, self.folds), SPARE_ROWS)

    def batch_size(self) -> int:
        return lanes_for(4 * self.cells())

    def seconds_per_replicate(self) -> float:
        return 2e-9 * self.n * self.d + self.seconds_for(self.folds + 1, 2 * self.n)

    def draw(self, rng: np.random.Generator) -> Data:
        return {"table": self.learner().draw(rng, self.batch_size())}

    def score(self, data: Data) -> dict[str, Floats]:
        learner, fits = self.learner(), splits.fits_of(self.fold_labels())
        totals = learner.totals(data["table"], learner.strata)
        fold_scores = fits.means(learner.losses(data["table"], learner.strata, totals, fits))
        return {"kfold": fold_scores.mean(axis=0), "truth": learner.true_risk(totals)}

    def summarise(self, values: Values) -> Summary:
        learner, score, truth = self.learner(), values["kfold"], values["truth"]
        average, step = learner.expected_risk(), self.step()
        kfold = {
            "mean": measures.mean(score, step),
            "exact_mean": exact(learner.expected_score(self.fold_labels())),
            "rmse_own": measures.rms(score - truth, step),
            "rmse_avg": measures.rms(score - average, step),
            "rmse_difference": measures.rms_difference(score - truth, score - average, step),
        }
        if min(np.ptp(score), np.ptp(truth)) > ROUNDING:
            kfold["correlation"] = measures.correlation(score, truth)
        truths = {"mean": measures.mean(truth), "exact_mean": exact(average), "sd": measures.sd(truth)}
        return {"kfold": kfold, "truth": truths}

    def figure_data(self, values: Values, rng: np.random.Generator) -> dict[str, Any]:
        return {name: column[:POINTS_SHOWN].tolist() for name, column in values.items()}
