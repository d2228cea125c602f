"""Cross-validation repeated over random partitions of the same rows."""

from typing import ClassVar

import numpy as np

from foldlab import intervals, measures
from foldlab.arrays import Data, Floats, Values
from foldlab.engine.batches import lanes_for
from foldlab.measures import exact
from foldlab.studies.bases import CentroidStudy, Level, Repeats, check_cells
from foldlab.study import Grid, Summary
from foldlab.validation.resampling import Resampler


class RepeatedCV(CentroidStudy):
    name = "repeated-cv"
    question = "What does repeating cross-validation remove, and what does it do to the naive error bar?"
    headline = ("spread", "coverage")
    default_replicates = 50_000
    default_sweep: ClassVar[Grid] = {"repeats": [1, 2, 5, 10, 20]}

    repeats: Repeats = 1
    level: Level = 0.95

    def check(self) -> None:
        super().check()
        check_cells("repeats", self.repeats, self.n, "n × repeats")

    def batch_size(self) -> int:
        return lanes_for(self.n * 3 * self.d + (self.n + 3 * self.folds) * self.repeats)

    def seconds_per_replicate(self) -> float:
        return 1.2e-9 * self.n * (self.d + 4) * (self.repeats + 3)

    def draw(self, rng: np.random.Generator) -> Data:
        return self.draw_partitioned(rng, self.repeats)

    def score(self, data: Data) -> dict[str, Floats]:
        learner, labels = self.learner(), self.fold_labels()
        batch = Resampler(learner, data["table"])
        scores = np.concatenate([batch.fold_scores(order, labels) for order in [None, *data["orders"]]])
        naive = intervals.naive_z(scores, self.level)
        return {
            "kfold": naive.centre,
            "single": scores[: self.folds].mean(axis=0),
            "naive_se": naive.se,
            "low": naive.low,
            "high": naive.high,
            "truth": learner.true_risk(batch.totals),
        }

    def summarise(self, values: Values) -> Summary:
        learner, truth, step = self.learner(), values["truth"], 1 / self.n
        expected = learner.expected_score(self.fold_labels())
        return {
            "kfold": measures.against_truth(values["kfold"], truth, step)
            | measures.coverage(values["low"], values["high"], truth, step)
            | {
                "naive_se": measures.mean(values["naive_se"], step),
                "spread_removed": measures.sd_difference(values["single"] - truth, values["kfold"] - truth, step),
                "exact_mean": exact(expected),
                "exact_bias": exact(expected - learner.expected_risk()),
            },
            "truth": {"mean": measures.mean(truth), "exact_mean": exact(learner.expected_risk())},
        }
