"""Random folds against folds of whole patients, when there is nothing to learn but who the patient is."""

from typing import Any

import numpy as np
from pydantic import Field

from foldlab import measures
from foldlab.arrays import Data, Floats, Ints, Values
from foldlab.engine.batches import CACHED_CELLS
from foldlab.errors import refusal
from foldlab.histograms import histogram, lattice_width
from foldlab.measures import exact
from foldlab.models.populations import CHANCE, draw_patients
from foldlab.simulation import Simulation
from foldlab.studies.bases import Features, check_cells
from foldlab.study import Summary
from foldlab.validation import splits

METHODS = ("random", "group")
MAX_ROWS = 10_000


class GroupSplits(Simulation):
    name = "group-splits"
    question = "What do random folds report when several rows come from one patient?"
    headline = ("bias", "spread")
    default_replicates = 50_000
    sweep_replicates = 10_000
    reference_sweeps = ({"group_effect": [0, 0.2, 0.4, 0.6, 0.8, 0.95]},)
    releases_gil = True

    groups: int = Field(20, ge=2, le=MAX_ROWS, description="patients")
    rows_per_group: int = Field(5, ge=1, le=MAX_ROWS, description="rows a patient")
    d: Features = 20
    group_effect: float = Field(0.8, ge=0, le=1, description="patient's share of the variance")
    folds: int = Field(5, ge=2, le=MAX_ROWS, description="folds")

    def check(self) -> None:
        if self.folds > self.groups:
            reason = f"every fold needs a whole group, so with groups = {self.groups} it must be from 2 to that"
            raise refusal("folds", self.folds, reason)
        if self._rows() > MAX_ROWS:
            reason = f"there is a limit of {MAX_ROWS:,} rows, so with groups = {self.groups} it must be at most"
            raise refusal("rows_per_group", self.rows_per_group, f"{reason} {MAX_ROWS // self.groups}")
        check_cells("d", self.d, self._rows(), "rows × d")

    def batch_size(self) -> int:
        return max(1, min(CACHED_CELLS // (2 * self._rows() * self.d), int(0.02 / self.seconds_per_replicate())))

    def seconds_per_replicate(self) -> float:
        return 1e-9 * self._rows() * (self._rows() * (1.5 + self.d / 25) + 6 * self.d + 20)

    def draw(self, rng: np.random.Generator) -> Data:
        count = self.batch_size()
        x, y = draw_patients(rng, self.groups, self.rows_per_group, self.d, self.group_effect, count)
        random = splits.shuffled_folds(rng, self._rows(), self.folds, count)
        whole = np.broadcast_to(splits.group_folds(self._patients(), self.folds), random.shape)
        return {"x": x, "y": y, "labels": np.stack([random, whole], axis=1)}

    def pick(self, data: Data, index: int) -> dict[str, Any]:
        one = {name: array[index].copy() for name, array in data.items()}
        return dict(zip(METHODS, one.pop("labels"), strict=True)) | one | {"patient": self._patients()}

    def score(self, data: Data) -> dict[str, Floats]:
        from foldlab.kernels.knn import Points, count_errors

        points = Points(data["x"], data["y"], data["labels"])
        sizes = np.array([splits.fold_sizes(labels, self.folds) for labels in points.labels[0]])
        return dict(zip(METHODS, (count_errors(points, points, 1)[..., 0] / sizes).mean(axis=2).T, strict=True))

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
