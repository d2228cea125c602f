"""Random folds against folds of whole patients, when there is nothing to learn but who the patient is."""

from typing import Any

import numpy as np
from pydantic import Field

from foldlab import measures
from foldlab.arrays import Data, Floats, Ints, Values
from foldlab.errors import refusal
from foldlab.histograms import histogram, lattice_width
from foldlab.measures import exact
from foldlab.models.choice import ModelChoice
from foldlab.models.experiment import Experiment
from foldlab.models.populations.base import CHANCE
from foldlab.models.populations.dependent import Patients
from foldlab.models.rules import Task
from foldlab.parameters import per_setting
from foldlab.studies.bases.fields import Features, ModelName, check_cells
from foldlab.studies.bases.takes_model import Demand, TakesModel
from foldlab.study import Summary
from foldlab.validation import splits
from foldlab.validation.fits import dealt_at, each_fold
from foldlab.validation.metrics import METRICS

METHODS = ("random", "group")
MAX_ROWS = 10_000


class GroupSplits(TakesModel):
    name = "group-splits"
    question = "What do random folds report when several rows come from one patient?"
    headline = ("bias", "spread")
    default_replicates = 50_000
    sweep_replicates = 10_000
    reference_sweeps = ({"group_effect": [0, 0.2, 0.4, 0.6, 0.8, 0.95]},)

    model: ModelName = "knn:n_neighbors=1"
    groups: int = Field(20, ge=2, le=MAX_ROWS, description="patients")
    rows_per_group: int = Field(5, ge=1, le=MAX_ROWS, description="rows a patient")
    d: Features = 20
    group_effect: float = Field(0.8, ge=0, le=1, description="patient's share of the variance")
    folds: int = Field(5, ge=2, le=MAX_ROWS, description="folds")

    def check(self) -> None:
        if self.folds > self.groups:
            reason = f"every fold needs a whole group, so with groups = {self.groups} it must be at most that"
            raise refusal("folds", self.folds, reason, nearest=self.groups)
        if self._rows() > MAX_ROWS:
            reason = f"there is a limit of {MAX_ROWS:,} rows, so with groups = {self.groups} it must be at most"
            raise refusal("rows_per_group", self.rows_per_group, f"{reason} {MAX_ROWS // self.groups}")
        check_cells("d", self.d, self._rows(), "rows × d")
        self.check_memory()

    @per_setting
    def experiment(self) -> Experiment:
        patients, rows = Patients(self.d, self.rows_per_group, self.group_effect), self._rows()
        task = Task(2, False, self.d, rows, splits.smallest_training_set(self.groups, self.folds) * self.rows_per_group)
        candidates = ModelChoice.of(self.model).candidates({})
        learner = self.build_learner(task, candidates, lambda size: patients.draw(np.random.default_rng(0), size, 1))
        return Experiment(patients, learner, METRICS["error"], rows, wanted_points=0)

    def demand(self) -> Demand:
        rows = self._rows()
        return Demand(2 * self.folds, 2 * rows, 4 * rows * self.d, 1e-9 * rows * (6 * self.d + 20))

    def draw(self, rng: np.random.Generator) -> Data:
        count, rows = self.batch_size(), self._rows()
        batch = self.experiment().draw(rng, count)
        one_class = np.zeros(rows, np.int32)
        random = dealt_at(one_class, self.folds, splits.stratified_orders(rng, one_class, count))
        return {"batch": batch, "plan": [random, each_fold(splits.group_folds(self._patients(), self.folds))]}

    def pick(self, data: Data, index: int) -> dict[str, Any]:
        labels = {
            method: fits.fold_labels(self._rows(), index) for method, fits in zip(METHODS, data["plan"], strict=True)
        }
        return labels | data["batch"].pick(index) | {"patient": self._patients()}

    def score(self, data: Data) -> dict[str, Floats]:
        fold_errors = self.experiment().scores(data["batch"], data["plan"])
        return {method: errors.mean(axis=0) for method, errors in zip(METHODS, fold_errors, strict=True)}

    def summarise(self, values: Values) -> Summary:
        truth = np.full_like(values["group"], CHANCE)
        summary = {method: measures.against_truth(values[method], truth, 1 / self._rows()) for method in METHODS}
        summary["group"] |= {"exact_mean": exact(CHANCE), "exact_bias": exact(0)}
        difference = measures.mean(values["random"] - values["group"], 1 / self._rows())
        return summary | {"truth": {"mean": exact(CHANCE)}, "random-group": {"mean": difference}}

    def figure_data(self, values: Values, rng: np.random.Generator) -> dict[str, Any]:
        first = self.pick(self.draw(rng), 0)
        return {
            "scores": {method: histogram(values[method], lattice_width(self._rows())) for method in METHODS},
            "folds": {method: first[method].tolist() for method in METHODS},
        }

    def _rows(self) -> int:
        return self.groups * self.rows_per_group

    def _patients(self) -> Ints:
        return np.repeat(np.arange(self.groups, dtype=np.int32), self.rows_per_group)
