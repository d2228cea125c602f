"""Cross-validation repeated over random partitions of the same rows."""

from typing import Any, ClassVar

import numpy as np

from foldlab import intervals, measures
from foldlab.arrays import Data, Floats, Values
from foldlab.studies.bases.fields import Level, Repeats, check_cells
from foldlab.studies.bases.model_study import ModelStudy, exact_rows
from foldlab.studies.bases.takes_model import Demand
from foldlab.study import Grid, Summary
from foldlab.validation.fits import each_fold


class RepeatedCV(ModelStudy):
    name = "repeated-cv"
    question = "What does repeating cross-validation remove, and what does it do to the naive error bar?"
    headline = ("spread", "coverage")
    default_replicates = 50_000
    default_sweep: ClassVar[Grid] = {"repeats": [1, 2, 5, 10, 20]}
    reports_coverage: ClassVar[bool] = True

    repeats: Repeats = 1
    level: Level = 0.95

    def draw(self, rng: np.random.Generator) -> Data:
        return self.draw_datasets(rng, self.repeats)

    def score(self, data: Data) -> dict[str, Floats]:
        experiment, folds = self.experiment(), each_fold(self.fold_labels())
        scores = experiment.scores(data["batch"], [folds, *map(folds.reordered, data.get("orders", ()))])
        naive = intervals.naive_z(np.concatenate(scores), self.level)
        return {
            "kfold": naive.centre,
            "single": scores[0].mean(axis=0),
            "naive_se": naive.se,
            "low": naive.low,
            "high": naive.high,
            **experiment.true_scores(data["batch"], data["fresh"]),
        }

    def summarise(self, values: Values) -> Summary:
        expected, truth, step = self.expected(), values["truth"], self.step()
        kfold = self.against_truth(values["kfold"], values)
        kfold |= measures.coverage(values["low"], values["high"], truth, step)
        kfold["naive_se"] = measures.mean(values["naive_se"], step)
        if self.repeats == 1:
            kfold["spread_removed"] = measures.exact(0)
        else:
            errors = values["single"] - truth, values["kfold"] - truth
            kfold["spread_removed"] = measures.sd_difference(*errors, step, values.get("truth_variance"))
        kfold |= exact_rows(expected.held_out(self.fold_labels()), expected.truth)
        return {"kfold": kfold} | self.truth_rows(truth, expected.truth)

    def pick(self, data: Data, index: int) -> dict[str, Any]:
        return self.pick_datasets(data, index, folds=self.partitions_of(data, index))

    def check_splits(self) -> None:
        check_cells("repeats", self.repeats, self.n, "n × repeats")

    def demand(self) -> Demand:
        cells = self.n * 3 * self.d + (self.n + 3 * self.fold_count()) * self.repeats
        seconds = 1.2e-9 * self.n * (self.d + 4) * (self.repeats + 3)
        return Demand(self.repeats * self.fold_count(), self.repeats * self.n, cells, seconds, sets=self.repeats)
