"""Two learners under cross-validation, on the same folds and on different ones."""

from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import Field

from foldlab import measures
from foldlab.arrays import Data, Floats, Values
from foldlab.closed_forms.expectations import expected_scores
from foldlab.errors import refusal
from foldlab.models.experiment import Experiment
from foldlab.parameters import per_setting
from foldlab.studies.bases.model_study import ModelStudy, exact_rows
from foldlab.studies.bases.takes_model import Demand
from foldlab.study import Summary
from foldlab.validation.fits import each_fold

METHODS = ("same-folds", "different-folds")


class PairedFolds(ModelStudy):
    name = "paired-folds"
    question = "How much sharper is a comparison of two learners when they share their folds?"
    headline = ("spread",)
    default_replicates = 100_000
    sweep_replicates = 50_000
    reference_sweeps = ({"dropped": [0, 1, 2, 5, 10, 15]},)

    dropped: int = Field(5, ge=0, le=100_000, description="features that the second learner ignores")

    def draw(self, rng: np.random.Generator) -> Data:
        return self.draw_datasets(rng, len(METHODS))

    def score(self, data: Data) -> dict[str, Floats]:
        first, second, batch, fresh = self.experiment(), self._second(), data["batch"], data["fresh"]
        kept = slice(second.population.d)
        fewer, folds = batch.only(kept), each_fold(self.fold_labels())
        (scores,) = first.scores(batch, [folds])
        same, different = second.scores(fewer, [folds, folds.reordered(data["orders"][0])])
        truth = first.truth(batch, fresh).minus(second.truth(fewer, fresh and fresh.only(kept)))
        return {
            "same-folds": scores.mean(axis=0) - same.mean(axis=0),
            "different-folds": scores.mean(axis=0) - different.mean(axis=0),
            "truth": truth.risk if first.metric.perfect is None else -truth.risk,
            **truth.variance(),
        }

    def summarise(self, values: Values) -> Summary:
        first, second, labels = self.expected(), expected_scores(self._second()), self.fold_labels()
        expected = _difference(first.held_out(labels), second.held_out(labels))
        summary = {method: self.against_truth(values[method], values) | exact_rows(expected) for method in METHODS}
        same, different = (values[method] - values["truth"] for method in METHODS)
        removed = measures.sd_difference(different, same, self.step(), values.get("truth_variance"))
        summary["same-folds"]["spread_removed"] = removed
        return summary | {"truth": self.truth_rows(values["truth"], _difference(first.truth, second.truth))["truth"]}

    def figure_data(self, values: Values, rng: np.random.Generator) -> dict[str, Any]:
        return {"scores": self.histograms({method: values[method] for method in METHODS})}

    def pick(self, data: Data, index: int) -> dict[str, Any]:
        return self.pick_datasets(data, index, folds=self.partitions_of(data, index))

    def check_splits(self) -> None:
        needed = 2 if self.population == "rings" else 1  # the features that carry the signal
        if self.dropped > self.d - needed:
            reason = f"with d = {self.d} it must be from 0 to {self.d - needed}"
            raise refusal("dropped", self.dropped, reason, nearest=(self.d - needed + 1) // 2)
        rows, spare = self.fewest_training_rows(), self.spare_rows
        if self.suits_least_squares(rows, spare) and not self.suits_least_squares(rows, spare, self.d - self.dropped):
            raise refusal("dropped", self.dropped, f"least squares needs the features left to be {spare} more than n")

    def demand(self) -> Demand:
        return Demand(3 * self.fold_count(), 3 * self.n, 4 * self.n * self.d, 8e-9 * self.n * (self.d + 4))

    @per_setting
    def _second(self) -> Experiment:
        """The same model without the last features. Its truth is exact or measured as the first one's is."""
        first = self.experiment()
        second = self.experiment_on(first.population.first_features(self.d - self.dropped))
        return replace(second, measures_truth=first.fresh_size > 0)


def _difference(first: float | None, second: float | None) -> float | None:
    return None if first is None or second is None else first - second
