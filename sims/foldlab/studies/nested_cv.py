"""Choosing k for nearest neighbours: the best cross-validated score against nested cross-validation."""

from typing import Any

import numpy as np
from pydantic import Field

from foldlab import measures
from foldlab.arrays import Data, Floats, Values
from foldlab.engine.batches import CACHED_CELLS
from foldlab.errors import refusal
from foldlab.histograms import histogram, lattice_width
from foldlab.measures import exact
from foldlab.models.populations import CHANCE, TwoGaussians
from foldlab.simulation import Simulation
from foldlab.studies.bases import Shift
from foldlab.study import Summary
from foldlab.validation import splits
from foldlab.validation.selection import chosen, flat_and_nested

MAX_CELLS = 20_000_000  # for each of a replicate's features, fold labels and error counts


class NestedCV(Simulation):
    name = "nested-cv"
    question = "How much does the best cross-validated score flatter a model, and does nesting cure it?"
    default_replicates = 200_000
    sweep_replicates = 4_000
    reference_sweeps = (
        {"max_k": [1, 3, 5, 9, 19, 39, 63]},
        {"n": [64, 100, 160, 250, 400]},
        {"shift": [0, 0.25, 0.5, 0.75, 1]},
    )
    releases_gil = True

    n: int = Field(100, ge=4, le=10_000, description="rows")
    d: int = Field(10, ge=1, le=10_000, description="features")
    shift: Shift = 0.0
    folds: int = Field(5, ge=2, le=1000, description="outer folds")
    inner_folds: int = Field(5, ge=2, le=1000, description="inner folds")
    max_k: int = Field(39, ge=1, le=10_000, description="largest number of neighbours tried")
    test_size: int = Field(1000, ge=2, le=100_000, description="fresh points that measure the truth")

    def check(self) -> None:
        splits.check_folds(self.folds, self.n)
        outer_rows = splits.smallest_training_set(self.n, self.folds)
        if self.inner_folds > outer_rows:
            reason = f"with n = {self.n} an outer training set has {outer_rows} rows, so it must be from 2 to that"
            raise refusal("inner_folds", self.inner_folds, reason)
        inner_rows = splits.smallest_training_set(outer_rows, self.inner_folds)
        if 2 * self._candidates() - 1 > inner_rows:
            reason = f"with n = {self.n} an inner training set has {inner_rows} rows, so the largest usable k is"
            raise refusal("max_k", self.max_k, f"{reason} {inner_rows - 1 + inner_rows % 2}")
        if self._feature_cells() > MAX_CELLS:
            reason = f"d × (n + test points) has a limit of {MAX_CELLS:,}, so here it must be at most"
            raise refusal("d", self.d, f"{reason} {MAX_CELLS // (self.n + self._test_points()):,}")
        if self._count_cells() > MAX_CELLS:
            highest = 2 * (MAX_CELLS * self._candidates() // self._count_cells()) - 1
            reason = f"the folds times the candidates have a limit of {MAX_CELLS:,}, so here it must be at most"
            raise refusal("max_k", self.max_k, f"{reason} {highest:,}")

    def batch_size(self) -> int:
        cells = self._feature_cells() + self._count_cells() + self.folds * self.n
        return max(1, min(CACHED_CELLS // cells, int(0.02 / self.seconds_per_replicate())))

    def seconds_per_replicate(self) -> float:
        pairs = self.n * (self.n + self._test_points())
        return 1e-9 * (pairs * (1.5 + self.d / 25) + 3 * self._feature_cells() + self.folds * self.n * (self.max_k + 9))

    def draw(self, rng: np.random.Generator) -> Data:
        population, count = TwoGaussians(self.d, self.shift), self.batch_size()
        x, y = population.draw_fair(rng, self.n, count)
        outer = splits.plain_folds(self.n, self.folds)
        training_rows = (self.n - splits.fold_sizes(outer, self.folds)).tolist()
        inner = [splits.shuffled_folds(rng, rows, self.inner_folds, count) for rows in training_rows]
        data: dict[str, Any] = {"x": x, "y": y, "labels": splits.nest(outer, inner)}
        if self.shift:
            data["test_x"], data["test_y"] = population.draw_fair(rng, self.test_size, count)
        return data

    def pick(self, data: Data, index: int) -> dict[str, Any]:
        one = {name: array[index].copy() for name, array in data.items()}
        labels = one.pop("labels")
        return one | {"outer": labels[0], "inner": labels[1:]}

    def score(self, data: Data) -> dict[str, Floats]:
        from foldlab.kernels.knn import Points, count_errors

        points = Points(data["x"], data["y"], data["labels"])
        errors = count_errors(points, points, self._candidates())
        outer_sizes = splits.fold_sizes(points.labels[0, 0], self.folds)
        inner_sizes = np.array([splits.fold_sizes(labels, self.inner_folds) for labels in points.labels[0, 1:]])
        outer = errors[:, 0, : self.folds] / outer_sizes[:, None]  # (replicate, outer fold, candidate)
        inner = np.einsum("rofc,of->roc", errors[:, 1:, : self.inner_folds], 1 / (inner_sizes * self.inner_folds))
        found = flat_and_nested(outer, inner)
        values = {
            "flat": 1 - found.flat,
            "nested": 1 - found.nested,
            "k": 2.0 * found.winner + 1,
            "disagree": (found.choices != found.choices[:, :1]).any(axis=1).astype(float),
            "truth": np.full(len(outer), CHANCE),
        }
        if self.shift:
            voters = points._replace(labels=np.full_like(points.y[:, None], splits.TRAINING_ONLY))
            fresh = Points(data["test_x"], data["test_y"], np.zeros_like(data["test_y"][:, None]))
            misses = count_errors(voters, fresh, int(found.winner.max()) + 1)[:, 0, 0]
            values["truth"] = 1 - chosen(misses, found.winner) / self.test_size
        return values

    def summarise(self, values: Values) -> Summary:
        truth = values["truth"]
        truth_variance = truth * (1 - truth) / (self.test_size - 1) if self.shift else np.zeros_like(truth)
        fits = {"flat": self.folds, "nested": self.folds * self.inner_folds}
        refits = {"flat": 0, "nested": self.folds}
        summary = {
            method: measures.against_truth(values[method], truth, 1 / self.n, truth_variance)
            | {"fits_per_candidate": exact(each), "fits": exact(each * self._candidates() + refits[method])}
            for method, each in fits.items()
        }
        summary["flat"]["candidates"] = exact(self._candidates())
        summary["nested"]["disagreement"] = measures.share(values["disagree"])
        if not self.shift:
            summary["nested"] |= {"exact_mean": exact(CHANCE), "exact_bias": exact(0)}
        summary["truth"] = {"mean": measures.mean(truth, 1 / self.test_size) if self.shift else exact(CHANCE)}
        gap = values["flat"] - values["nested"]
        summary["flat-nested"] = {"mean": measures.mean(gap, 1 / self.n), "sd": measures.sd(gap, 1 / self.n)}
        return summary

    def figure_data(self, values: Values, rng: np.random.Generator) -> dict[str, Any]:
        first = self.pick(self.draw(rng), 0)
        return {
            "scores": {method: histogram(values[method], lattice_width(self.n)) for method in ("flat", "nested")},
            "folds": {"outer": first["outer"].tolist(), "inner": first["inner"][0].tolist()},
        }

    def _candidates(self) -> int:
        return (self.max_k + 1) // 2

    def _test_points(self) -> int:
        return self.test_size if self.shift else 0

    def _feature_cells(self) -> int:
        return self.d * (self.n + self._test_points())

    def _count_cells(self) -> int:
        return (1 + self.folds) * max(self.folds, self.inner_folds) * self._candidates()
