"""The setting of nested-cv: an outer loop, and in each of its folds a shuffled inner one."""

import math
from collections.abc import Collection
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from foldlab.arrays import Data, Ints
from foldlab.engine.batches import CACHED_CELLS
from foldlab.errors import refusal
from foldlab.models.batch import joined
from foldlab.models.choice import Grid
from foldlab.parameters import per_setting
from foldlab.simulation import whole_batches
from foldlab.studies.bases.fields import MetricName, ModelName, Shift
from foldlab.studies.bases.takes_model import Demand
from foldlab.studies.bases.tuning import TuningStudy
from foldlab.validation import splits
from foldlab.validation.fits import dealt_at, each_fold
from foldlab.validation.metrics import misclassified
from foldlab.validation.nesting import Nesting

MAX_FOLDS = 1000
SECONDS_A_FOLD = 0.0015  # a batch that takes so long for each outer fold dwarfs the cost of setting that fold up
MAX_CELLS = 20_000_000  # for each of a replicate's features and fold scores


class TwoLoops(TuningStudy):
    fewest_of_a_class: ClassVar[int] = 4
    max_cells: ClassVar[int] = MAX_CELLS

    model: ModelName = "knn"
    metric: MetricName = "accuracy"
    n: int = Field(100, ge=4, le=10_000, description="rows")
    d: int = Field(10, ge=1, le=10_000, description="features")
    shift: Shift = 0.0
    inner_folds: int = Field(5, ge=2, le=MAX_FOLDS, description="inner folds")
    max_k: int = Field(39, ge=1, le=10_000, description="largest number of neighbours tried")
    test_size: int = Field(1000, ge=2, le=100_000, description="fresh points that measure the truth")
    sampling: Literal["random", "stratified"] = Field(
        "random", description="whether samples and folds fix the classes' shares"
    )

    def draw(self, rng: np.random.Generator) -> Data:
        experiment, count, inner_strata = self.experiment(), self._draw_size(), self._inner_strata()
        batches, fresh, shuffles = [], [], []
        for _ in range(self.batch_size() // count):
            batches.append(experiment.draw(rng, count))
            shuffles.append([splits.stratified_orders(rng, strata, count) for strata in inner_strata])
            fresh.append(experiment.draw_fresh(rng, batches[-1]))
        inner_fits = (
            dealt_at(strata, self.inner_folds, np.concatenate(places))
            for strata, places in zip(inner_strata, zip(*shuffles, strict=True), strict=True)
        )
        nesting = Nesting(self.n)
        nesting.add(each_fold(self.fold_labels()), lambda training: [next(inner_fits)])
        return {"batch": joined(batches), "nesting": nesting, "fresh": joined(fresh)}

    def is_stratified(self) -> bool:
        return self.sampling == "stratified"

    def wanted_points(self) -> int:
        return self.test_size

    def default_grid(self) -> Grid:
        return {"n_neighbors": range(1, self.max_k + 1, 2)} if self.tries_odd_k() else super().default_grid()

    def fewest_training_rows(self) -> int:
        return splits.smallest_training_set(splits.smallest_training_set(self.n, self.fold_count()), self.inner_folds)

    def check(self) -> None:
        if self.scoring().classifies and not self.is_stratified() and (self.is_table() or self.scoring().pooled):
            reason = (
                "a table's samples are always stratified"
                if self.is_table()
                else self.most_folds([0])[1] + " in each fold"
            )
            raise refusal("sampling", self.sampling, reason, nearest="stratified")
        super().check()

    def check_splits(self) -> None:
        if self.fold_count() > MAX_FOLDS:
            raise refusal("folds", self.folds, f"this study has a limit of {MAX_FOLDS:,} folds")
        outer_rows, inner_rows = splits.smallest_training_set(self.n, self.fold_count()), self.fewest_training_rows()
        if self.inner_folds > outer_rows:
            reason = f"with n = {self.n} an outer training set has {outer_rows} rows, so it must be from 2 to that"
            raise refusal("inner_folds", self.inner_folds, reason, nearest=outer_rows)
        if self.scoring().pooled:
            class_sizes = np.bincount(self.strata()).tolist()
            sizes = [splits.smallest_training_set(size, self.fold_count()) for size in class_sizes]
            self.check_scorable("inner_folds", self.inner_folds, self.inner_folds, sizes)
        if self.tries_odd_k() and _largest_odd(self.max_k) > inner_rows:
            reason = f"with n = {self.n} an inner training set has {inner_rows} rows, so the largest usable k is"
            largest = _largest_odd(inner_rows)
            raise refusal("max_k", self.max_k, f"{reason} {largest}", nearest=largest)

    def check_memory(self) -> None:
        if not self._is_the_notes_search():
            super().check_memory()
        elif self._fold_cells() > MAX_CELLS:
            highest = 2 * (MAX_CELLS * len(self.experiment().learner.candidates) // self._fold_cells()) - 1
            reason = f"the folds times the candidates have a limit of {MAX_CELLS:,}, so here it must be at most"
            raise refusal("max_k", self.max_k, f"{reason} {highest:,}")

    def ignored(self) -> dict[str, str]:
        ignored = super().ignored()
        if not self.tries_odd_k():
            ignored["max_k"] = "unless the model is knn with its default grid"
        if self.is_table():
            ignored["test_size"] = "with a table, whose other rows measure the truth"
        if not self.scoring().classifies:
            ignored["sampling"] = "without classes"
        return ignored

    def shown_parameters(self) -> dict[str, Any]:
        """The points that measured a truth, if any did, are in the summary."""
        hidden = {"test_size"}
        if self.tries_odd_k():
            hidden.add("grid")
        if not self.is_stratified():
            hidden.add("sampling")
        return {name: value for name, value in super().shown_parameters().items() if name not in hidden}

    def remarks_on(self, typed: Collection[str]) -> list[str]:
        remarks = super().remarks_on(typed)
        if "test_size" in typed and not self.experiment().fresh_size:
            remarks.append("test_size changes nothing where the truth is exact.")
        return remarks

    def demand(self) -> Demand:
        folds = self.fold_count()
        predictions = len(self.experiment().learner.candidates) * folds * self.n
        seconds = 1e-9 * (self.n * (self.d + 4) * (folds + 4) + 2 * predictions)
        return Demand(folds * (self.inner_folds + 1), folds * self.n, 3 * self.n * self.d + self._fold_cells(), seconds)

    # Published digits rest on the sizes in which the note's search draws, so it keeps formulas of its own.

    def batch_size(self) -> int:
        """With many folds those draws are small, and several are scored together."""
        if not self._is_the_notes_search():
            return super().batch_size()
        size = self._draw_size()
        worthwhile = int(self.fold_count() * SECONDS_A_FOLD / self.seconds_per_replicate())
        wanted = min(worthwhile, 4_000_000 // self._cells())
        draws, most = self.block_size() // size, max(1, wanted // size)
        return size * math.ceil(draws / math.ceil(draws / most))

    def block_size(self) -> int:
        return whole_batches(self._draw_size(), self.seconds_per_replicate())

    def seconds_per_replicate(self) -> float:
        if not self._is_the_notes_search():
            return super().seconds_per_replicate()
        points, votes = self.n + self.experiment().fresh_size, self.fold_count() * self.n * (self.max_k + 9)
        return 1e-9 * (self.n * points * (1.5 + self.d / 25) + 3 * self.d * points + votes)

    def _draw_size(self) -> int:
        if not self._is_the_notes_search():
            return super().batch_size()
        return max(1, min(CACHED_CELLS // self._cells(), int(0.02 / self.seconds_per_replicate())))

    def _cells(self) -> int:
        return self.d * (self.n + self.experiment().fresh_size) + self._fold_cells() + self.fold_count() * self.n

    def _fold_cells(self) -> int:
        folds = self.fold_count()
        return (1 + folds) * max(folds, self.inner_folds) * len(self.experiment().learner.candidates)

    @per_setting
    def _inner_strata(self) -> list[Ints]:
        """Those of each outer training set."""
        return [self.strata()[self.fold_labels() != fold] for fold in range(self.fold_count())]

    def tries_odd_k(self) -> bool:
        return self.model == "knn" and self.grid is None

    def _is_the_notes_search(self) -> bool:
        return self.tries_odd_k() and self.scoring().loss is misclassified and not self.is_table()


def _largest_odd(limit: int) -> int:
    return limit if limit % 2 else limit - 1
