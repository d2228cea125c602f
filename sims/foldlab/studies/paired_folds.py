"""Two models under cross-validation: on the same folds and on different ones, and the tests between them."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import product
from typing import Any, Self

import numpy as np
from pydantic import Field, field_validator

from foldlab import measures
from foldlab.arrays import Data, Floats, Values
from foldlab.closed_forms.expectations import expected_scores
from foldlab.errors import Refusal, refusal
from foldlab.models.batch import Batch
from foldlab.models.choice import ModelChoice, labelled_models
from foldlab.models.experiment import Experiment
from foldlab.parameters import per_setting
from foldlab.simulation import whole_batches
from foldlab.studies.bases.fields import Level, RivalName
from foldlab.studies.bases.model_study import ModelStudy, exact_rows
from foldlab.studies.bases.takes_model import Demand, tidy_model
from foldlab.study import Summary
from foldlab.validation import model_tests, splits
from foldlab.validation.fits import Fits, each_fold
from foldlab.validation.random_splits import TEST_SETS

METHODS = ("same-folds", "different-folds")
TESTS = ("paired-t", "corrected-t", "5x2")
TESTING_COST = 8  # a replicate with the tests, as a multiple of one without

Scores = dict[str, Floats]  # for each test, by (fit, replicate)


class PairedFolds(ModelStudy):
    name = "paired-folds"
    question = "How much sharper is a comparison of two models on shared folds, and which test between them holds?"
    headline = ("spread",)
    default_replicates = 100_000
    sweep_replicates = 50_000
    reference_sweeps = (
        {"dropped": [0, 1, 2, 5, 10, 15]},
        {"rival": ["knn:n_neighbors=1"], "n": [20, 40, 80, 160], "replicates": [5000]},
    )

    dropped: int = Field(5, ge=0, le=100_000, description="features that a reduced model ignores")
    rival: RivalName = None
    level: Level = 0.95

    @classmethod
    def read_objects(cls, given: Mapping[str, Any]) -> Mapping[str, Any]:
        given = super().read_objects(given)
        return given if given.get("rival") is None else {**given, "rival": labelled_models(given["rival"])}

    def draw(self, rng: np.random.Generator) -> Data:
        data, count = self.draw_datasets(rng, len(METHODS)), self.batch_size()
        (for_tests,) = rng.spawn(1)  # a stream of their own, so that which tests can run changes no dataset
        if not self.experiment().learner.is_random:
            data["batch"] = self._second().seeded(for_tests, data["batch"])
        if self.has_test_sets():
            data["tests"] = self.random_splits().draw(for_tests, count)
        if self._has_halves():
            orders = splits.stratified_orders(for_tests, self.strata(), model_tests.HALVINGS_OF_5X2, count)
            data["halvings"] = each_fold(splits.stratified_folds(self.strata(), 2)).in_each_order(orders)
        return data

    def score(self, data: Data) -> dict[str, Floats]:
        first, second, batch, fresh = self.experiment(), self._second(), data["batch"], data["fresh"]
        kept = slice(second.population.d)
        fewer = batch.only(kept)
        firsts, seconds = self._scores(first, batch, data), self._scores(second, fewer, data)
        (different,) = second.scores(fewer, [self._folds().reordered(data["orders"][0])])
        truth = first.truth(batch, fresh).minus(second.truth(fewer, fresh and fresh.only(kept)))
        values = {
            "same-folds": firsts["paired-t"].mean(axis=0) - seconds["paired-t"].mean(axis=0),
            "different-folds": firsts["paired-t"].mean(axis=0) - different.mean(axis=0),
            "truth": truth.risk if first.metric.perfect is None else -truth.risk,
            **truth.variance(),
            **self._rejections("power", firsts, seconds),
        }
        if self._has_equal_pair():
            # One model lacks the last features, and the other as many just before them.
            reduced, cut = self._reduced(), self.d - self.dropped
            without_last = self._scores(reduced, batch.only(slice(cut)), data) if self.rival else seconds
            without_earlier = self._scores(reduced, batch.only(np.r_[: cut - self.dropped, cut : self.d]), data)
            values |= self._rejections("false_alarm", without_last, without_earlier)
        return values

    def summarise(self, values: Values) -> Summary:
        first, second, labels = self.expected(), expected_scores(self._second()), self.fold_labels()
        expected = _difference(first.held_out(labels), second.held_out(labels))
        summary = {method: self.against_truth(values[method], values) | exact_rows(expected) for method in METHODS}
        same, different = (values[method] - values["truth"] for method in METHODS)
        removed = measures.sd_difference(different, same, self.step(), values.get("truth_variance"))
        summary["same-folds"]["spread_removed"] = removed
        summary["truth"] = self.truth_rows(values["truth"], _difference(first.truth, second.truth))["truth"]
        for test, measure in product(TESTS, ("power", "false_alarm")):
            if (rejections := values.get(f"{test}_{measure}")) is not None:
                summary.setdefault(test, {})[measure] = measures.share(rejections)
        return summary

    def figure_data(self, values: Values, rng: np.random.Generator) -> dict[str, Any]:
        return {"scores": self.histograms({method: values[method] for method in METHODS})}

    def pick(self, data: Data, index: int) -> dict[str, Any]:
        labels = {"folds": self.partitions_of(data, index)}
        if "tests" in data:
            labels["splits"] = data["tests"].labels(self.n, index)
        if "halvings" in data:
            labels["halvings"] = (data["halvings"].labels(self.n, index)[1::2] == 0).astype(np.int32)
        return self.pick_datasets(data, index, **labels)

    def left_out(self) -> list[str]:
        messages = []
        if not self.has_test_sets():
            messages.append(f"corrected-t is left out: {self.why_no_test_sets()}.")
        if not self._has_halves():
            messages.append(f"5x2 is left out: half of n = {self.n} is too few rows for these models and this metric.")
        if self.dropped and not self._has_equal_pair() and not self.is_table() and self.rival:
            messages.append(f"False alarms are left out: they need {2 * self.dropped} noise features; lower --dropped.")
        return messages

    def check_splits(self) -> None:
        if self.rival:
            self._check_rival()
        if self.dropped > (most := self._noise_features()):
            reason = f"with d = {self.d} it must be from 0 to {most}"
            raise refusal("dropped", self.dropped, reason, nearest=(most + 1) // 2)
        rows, spare = self.fewest_training_rows(), self.spare_rows
        if (
            not self.rival
            and self.suits_least_squares(rows, spare)
            and not self.suits_least_squares(rows, spare, self.d - self.dropped)
        ):
            raise refusal("dropped", self.dropped, f"least squares needs the features left to be {spare} more than n")

    def fewest_training_rows(self) -> int:
        rows = min(super().fewest_training_rows(), self.n - self.random_splits().test_rows * self.has_test_sets())
        return min(rows, self.n // 2) if self._has_halves() else rows

    @per_setting
    def experiment(self) -> Experiment:
        """Both models' truths are exact, or both are measured on the same points."""
        return replace(
            super().experiment(), measures_truth=bool(self.rival and self._as_rival().experiment().fresh_size)
        )

    def demand(self) -> Demand:
        """Without the tests."""
        return Demand(3 * self.fold_count(), 3 * self.n, 4 * self.n * self.d, 8e-9 * self.n * (self.d + 4))

    def seconds_per_replicate(self) -> float:
        seconds = super().seconds_per_replicate() * (TESTING_COST if self.suits_threads() else self._more_fits())
        return seconds + (self._as_rival().seconds_per_replicate() / 3 if self.rival else 0)

    def block_size(self) -> int:
        """From the cost without the tests, which the digits of a seed must not depend on."""
        return super().block_size() if self.rival else whole_batches(self.batch_size(), super().seconds_per_replicate())

    def batch_size(self) -> int:
        return min(super().batch_size(), self._as_rival().batch_size()) if self.rival else super().batch_size()

    def suits_threads(self) -> bool:
        return super().suits_threads() and self._second().learner.releases_gil

    def _check_rival(self) -> None:
        if not ModelChoice.of(self._as_rival().model).can(self.scoring().classifies):
            kind, example = ("numbers", "linear") if self.scoring().classifies else ("classes", "gaussians")
            reason = f"it predicts {kind}, so both models need a population of {kind}, such as --population {example}"
            raise refusal("rival", self.rival, reason)
        try:
            self._as_rival().check()
        except Refusal as error:
            raise refusal("rival", self.rival, error.reason) if error.parameter == "model" else error from None

    def _more_fits(self) -> float:
        return 1 + (TEST_SETS + 2 * model_tests.HALVINGS_OF_5X2) / self.fold_count()

    def _scores(self, experiment: Experiment, batch: Batch, data: Data) -> Scores:
        plan = {"paired-t": self._folds()}
        if "tests" in data:
            plan["corrected-t"] = data["tests"]
        if "halvings" in data:
            plan["5x2"] = data["halvings"]
        return dict(zip(plan, experiment.scores(batch, list(plan.values())), strict=True))

    def _rejections(self, measure: str, first: Scores, second: Scores) -> dict[str, Any]:
        # Two ways to fit the same model differ by rounding, which is no evidence.
        differences = {}
        for test, scores in first.items():
            difference = scores - second[test]
            differences[test] = difference * (np.abs(difference) > 1e-8 * np.abs(second[test]))
        found = {"paired-t": model_tests.paired_t(differences["paired-t"], self.level)}
        if "corrected-t" in differences:
            ratio = self.n / self.random_splits().test_rows - 1
            found["corrected-t"] = model_tests.corrected_t(differences["corrected-t"], ratio, self.level)
        if "5x2" in differences:
            found["5x2"] = model_tests.five_by_two(differences["5x2"], self.level)
        return {f"{test}_{measure}": rejects for test, rejects in found.items()}

    @per_setting
    def _folds(self) -> Fits:
        return each_fold(self.fold_labels())

    @per_setting
    def _has_halves(self) -> bool:
        rows, features = self.n // 2, (self.d, max(1, self.d - self.dropped))
        suits = self.can_fit(rows) and all(self.suits_least_squares(rows, self.spare_rows, d) for d in features)
        scorable = self.most_folds(np.bincount(self.strata()))[0] >= 2
        return suits and scorable and (not self.rival or self._as_rival()._has_halves())

    def _noise_features(self) -> int:
        return self.d - (2 if self.population == "rings" else 1)

    def _has_equal_pair(self) -> bool:
        """Two models that each lack as many noise features have the same expected risk."""
        fits = self.suits_least_squares(self.fewest_training_rows(), self.spare_rows, self.d - self.dropped)
        return not self.is_table() and 0 < 2 * self.dropped <= self._noise_features() and fits

    @per_setting
    def _as_rival(self) -> Self:
        return self.model_copy(update={"model": self.rival, "rival": None, "dropped": 0})

    @per_setting
    def _reduced(self) -> Experiment:
        return self.experiment_on(self.source().first_features(self.d - self.dropped))

    @per_setting
    def _second(self) -> Experiment:
        second = self._as_rival().experiment() if self.rival else self._reduced()
        return replace(second, measures_truth=self.experiment().fresh_size > 0)

    @field_validator("rival")
    @classmethod
    def _known_rival(cls, rival: Any) -> Any:
        return None if rival is None else tidy_model(rival)


def _difference(first: float | None, second: float | None) -> float | None:
    return None if first is None or second is None else first - second
