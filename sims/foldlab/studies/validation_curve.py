"""Each candidate's training, cross-validated and true score, and what a choice among them is worth."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from foldlab import measures
from foldlab.arrays import Data, Floats, Values
from foldlab.closed_forms.expectations import expected_scores
from foldlab.errors import refusal
from foldlab.models.batch import Batch
from foldlab.models.choice import ModelChoice
from foldlab.models.learners.base import Work
from foldlab.models.rules import Linear
from foldlab.studies.bases.fields import Features, MetricName, ModelName, PopulationName, Rows
from foldlab.studies.bases.model_study import exact_rows
from foldlab.studies.bases.takes_model import Demand
from foldlab.studies.bases.tuning import TuningStudy
from foldlab.study import OfCandidate, Summary
from foldlab.validation import selection, splits
from foldlab.validation.fits import Fits, each_fold, training_fit
from foldlab.validation.standard_errors import naive_se

CURVES = ("train", "kfold", "truth")
CHOICES = ("best", "one-se")
DATASETS_SHOWN = 20
MAX_CANDIDATES = 200


class ValidationCurve(TuningStudy):
    name = "validation-curve"
    question = "As a model gets richer, does its cross-validated score show where it begins to overfit?"
    headline = ("mean", "true_risk")
    default_replicates = 50_000
    sweep_replicates = 5000
    reference_sweeps = ({"n": [24, 48, 96, 192]},)
    has_candidates: ClassVar[bool] = True

    model: ModelName = "polynomial"
    population: PopulationName = "sine"
    metric: MetricName = "mse"
    n: Rows = 24
    d: Features = 5

    @classmethod
    def usual_values(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        usual = super().usual_values(values)
        return usual | ({"d": 1} if values.get("population", usual["population"]) == "sine" else {})

    def draw(self, rng: np.random.Generator) -> Data:
        return self.draw_datasets(rng)

    def score(self, data: Data) -> dict[str, Floats]:
        experiment, batch = self.experiment(), data["batch"]
        training, by_fold = experiment.risks(batch, [training_fit(self.n), self._folds(batch)])
        everywhere = [np.full(batch.replicates, candidate) for candidate in range(len(by_fold))]
        truths = np.array([experiment.truth(batch, data["fresh"], choices).risk for choices in everywhere])
        picks = {"best": selection.first_best(by_fold.mean(axis=1)), "one-se": selection.one_standard_error(by_fold)}
        values = {}
        for candidate, label in enumerate(self.labels()):
            risks = training[candidate, 0], by_fold[candidate].mean(axis=0), truths[candidate]
            for curve, risk in zip(CURVES, risks, strict=True):
                values[f"{curve} {label}"] = experiment.metric.score(risk)
            values[f"naive_se {label}"] = naive_se(by_fold[candidate])
        for method, pick in picks.items():
            values[method] = pick.astype(float)
            values[f"{method}_truth"] = experiment.metric.score(selection.chosen(truths, pick))
        return values

    def summarise(self, values: Values) -> Summary:
        experiment, labels, metric = self.experiment(), self.labels(), self.scoring()
        truth_step = self.truth_step(experiment.fresh_size)
        summary: Summary = {}
        for curve in CURVES:
            for candidate, label in enumerate(labels):
                expected = expected_scores(experiment, candidate)
                mean = measures.mean(values[f"{curve} {label}"], truth_step if curve == "truth" else self.step())
                known = {"train": expected.training, "truth": expected.truth}.get(curve)
                summary[OfCandidate(curve, label)] = {"mean": mean} | exact_rows(known)
        true_risks = metric.score(np.array([[values[f"truth {label}"].mean()] for label in labels]))
        ideal = values[f"truth {labels[selection.first_best(true_risks)[0]]}"]
        for method in CHOICES:
            its_truth = values[f"{method}_truth"]
            summary[method] = {
                "true_risk": measures.mean(its_truth, truth_step),
                "excess_risk": measures.mean(metric.score(its_truth) - metric.score(ideal), truth_step),
            }
            for candidate, label in enumerate(labels):
                summary[OfCandidate(method, label)] = {"share": measures.share(values[method] == candidate)}
        rows = self.truth_rows(ideal)
        summary["ideal"] = {"true_risk": rows["truth"].pop("mean")}
        return summary | {method: rest for method, rest in rows.items() if rest}

    def figure_data(self, values: Values, rng: np.random.Generator) -> dict[str, Any]:
        labels = self.labels()
        first = {name: [values[f"{name} {label}"][0] for label in labels] for name in (*CURVES, "naive_se")}
        return {
            "parameter": ", ".join(self._tuned()),
            "candidates": labels,
            "first": first | {method: int(values[method][0]) for method in CHOICES},
            "kfold": [values[f"kfold {label}"][:DATASETS_SHOWN].tolist() for label in labels],
        }

    def pick(self, data: Data, index: int) -> dict[str, Any]:
        return self.pick_datasets(data, index, folds=self._folds(data["batch"]).fold_labels(self.n, index))

    def labels(self) -> list[Any]:
        """Each candidate's value in the grid, or its values in a text if the grid has several parameters."""
        names, labels = self._tuned(), []
        for candidate in self.experiment().learner.candidates:
            label = candidate[names[0]] if len(names) == 1 else ", ".join(str(candidate[name]) for name in names)
            labels.append(label if type(label) in (int, float) else " ".join(str(label).split()))
        return labels

    def check_splits(self) -> None:
        labels = self.labels()
        if len(labels) > MAX_CANDIDATES or len(set(map(str, labels))) < len(labels):
            raise refusal("grid", self.grid, f"a curve takes up to {MAX_CANDIDATES} candidates, each of them once")

    def demand(self) -> Demand:
        experiment = self.experiment()
        learner, fits = experiment.learner, self.fold_count() + 1
        seconds = 1e-9 * (4 * self.n * (self.d + 2) + len(learner.candidates) * (300 + 10 * self.n))
        if learner.releases_gil and learner.rule is not Linear:  # each candidate's truth takes its own pass
            seconds += 1e-9 * len(learner.candidates) * learner.nanoseconds(Work(1, 0, experiment.fresh_size or self.n))
        return Demand(fits + 1, 2 * self.n, self.n * self.d + 5 * len(learner.candidates), seconds)

    def _tuned(self) -> list[str]:
        """The grid's parameters that have several values, or else all."""
        candidates, fixed = self.experiment().learner.candidates, ModelChoice.of(self.model).fixed
        names = [name for name in candidates[0] if name not in fixed]
        return [name for name in names if len({str(candidate[name]) for candidate in candidates}) > 1] or names

    def _folds(self, batch: Batch) -> Fits:
        """On the sine, every K-th point in turn: a shuffle leaves gaps, in which a polynomial runs wild."""
        if self.population != "sine":
            return each_fold(self.fold_labels())
        by_x = np.ascontiguousarray(np.argsort(batch.x[:, 0].T, axis=1), np.int32)
        return each_fold(splits.dealt_folds(self.strata(), self.fold_count())).reordered(by_x)
