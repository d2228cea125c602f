"""Two learners under cross-validation, on the same folds and on different ones."""

from typing import Any

import numpy as np
from pydantic import Field

from foldlab import measures
from foldlab.arrays import Data, Floats, Values
from foldlab.engine.batches import lanes_for
from foldlab.errors import refusal
from foldlab.histograms import histogram, lattice_width
from foldlab.measures import exact
from foldlab.models.learners import Centroid
from foldlab.studies.bases import CentroidStudy, centroid_learner
from foldlab.study import Summary
from foldlab.validation.resampling import Resampler

METHODS = ("same-folds", "different-folds")


class PairedFolds(CentroidStudy):
    name = "paired-folds"
    question = "How much sharper is a comparison of two learners when they share their folds?"
    headline = ("spread",)
    default_replicates = 100_000
    sweep_replicates = 50_000
    reference_sweeps = ({"dropped": [0, 1, 2, 5, 10, 15]},)

    dropped: int = Field(5, ge=0, le=100_000, description="noise features that the second learner ignores")

    def check(self) -> None:
        super().check()
        if self.dropped >= self.d:
            raise refusal("dropped", self.dropped, f"with d = {self.d} it must be from 0 to {self.d - 1}")

    def batch_size(self) -> int:
        return lanes_for(4 * self.n * self.d)

    def seconds_per_replicate(self) -> float:
        return 8e-9 * self.n * (self.d + 4)

    def draw(self, rng: np.random.Generator) -> Data:
        return self.draw_partitioned(rng, len(METHODS))

    def score(self, data: Data) -> dict[str, Floats]:
        labels, (first, second) = self.fold_labels(), (self.learner(), self._second_learner())
        full = Resampler(first, data["table"])
        reduced = Resampler(second, np.ascontiguousarray(data["table"][:, : second.population.d]))
        score = full.fold_scores(None, labels).mean(axis=0)
        return {
            method: score - reduced.fold_scores(order, labels).mean(axis=0)
            for method, order in zip(METHODS, [None, *data["orders"]], strict=True)
        } | {"truth": first.true_risk(full.totals) - second.true_risk(reduced.totals)}

    def summarise(self, values: Values) -> Summary:
        first, second, labels, truth = self.learner(), self._second_learner(), self.fold_labels(), values["truth"]
        expected = exact(first.expected_score(labels) - second.expected_score(labels))
        summary = {
            name: measures.against_truth(values[name], truth, 1 / self.n) | {"exact_mean": expected} for name in METHODS
        }
        same, different = (values[method] - truth for method in METHODS)
        summary["same-folds"]["spread_removed"] = measures.sd_difference(different, same, 1 / self.n)
        summary["truth"] = {
            "mean": measures.mean(truth),
            "exact_mean": exact(first.expected_risk() - second.expected_risk()),
        }
        return summary

    def figure_data(self, values: Values, rng: np.random.Generator) -> dict[str, Any]:
        return {"scores": {method: histogram(values[method], lattice_width(self.n)) for method in METHODS}}

    def _second_learner(self) -> Centroid:
        return centroid_learner(self.n, self.d - self.dropped, self.shift, self.balance)
