"""The base of the studies that take any model, population and metric."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from pydantic import field_validator

from foldlab import measures
from foldlab.arrays import Data, Floats, Ints, Values
from foldlab.closed_forms.expectations import Expected, expected_scores
from foldlab.engine.batches import MOST_CELLS
from foldlab.errors import refusal
from foldlab.histograms import bulk_histograms, histogram, lattice_width
from foldlab.measures import Estimate, exact
from foldlab.models.choice import ModelChoice
from foldlab.models.experiment import Experiment
from foldlab.models.learners.base import Candidate
from foldlab.models.populations.base import Population
from foldlab.models.rules import Task
from foldlab.parameters import per_setting
from foldlab.studies.bases.fields import MAX_CELLS, Folds, check_cells
from foldlab.studies.bases.sampling import SamplingStudy
from foldlab.study import Summary
from foldlab.validation import splits
from foldlab.validation.metrics import misclassified, unexplained_share
from foldlab.validation.random_splits import RandomSplits

MAX_OLS_FEATURES = 500
FEWEST_FOR_R2 = 6  # rows in a fold; with fewer, R² has no finite variance
STEADY_R2 = 10  # with fewer, its spread has no finite Monte Carlo error


class ModelStudy(SamplingStudy):
    # With fewer rows beyond d, least squares has losses whose tails are so long that no Monte Carlo error holds.
    spare_rows: ClassVar[int] = 12
    max_cells: ClassVar[int] = MAX_CELLS

    folds: Folds = 5

    def fewest_training_rows(self) -> int:
        return splits.smallest_training_set(self.n, self.fold_count())

    def check_splits(self) -> None:
        """Refuse splits that cannot be made of the population's rows."""

    def left_out(self) -> list[str]:
        """A message for each method that this setting has to do without."""
        return []

    def candidates(self, task: Task) -> Sequence[Candidate]:
        return ModelChoice.of(self.model).candidates({})

    def wanted_points(self) -> int:
        """To measure a truth on. Their noise can be taken out of a spread, but not out of a coverage."""
        return many_points(self.n) if self.reports_coverage else max(self.n, min(max(10 * self.n, 200), 1000))

    def remarks_on(self, typed: Collection[str]) -> list[str]:
        remarks = [*super().remarks_on(typed), *self.left_out(), *self.experiment().learner.remarks]
        if self.scoring().pooled is unexplained_share and self.n // self.fold_count() < STEADY_R2:
            remarks.append(f"R² on fewer than {STEADY_R2} rows has very long tails, so its spreads are only rough.")
        return remarks

    @field_validator("folds", mode="before")
    @classmethod
    def _in_any_case(cls, folds: Any) -> Any:
        return folds.strip().lower() if isinstance(folds, str) else folds

    def fold_count(self) -> int:
        return self.n if self.folds == "loo" else self.folds

    @per_setting
    def fold_labels(self) -> Ints:
        return splits.stratified_folds(self.strata(), self.fold_count())

    @per_setting
    def experiment(self) -> Experiment:
        return self.experiment_on(self.source())

    def experiment_on(self, source: Population) -> Experiment:
        task = self._task(source, self.fewest_training_rows())
        learner = self.build_learner(
            task, self.candidates(task), lambda rows: source.draw(np.random.default_rng(0), rows, 1)
        )
        return Experiment(source, learner, self.scoring(), self.n, self.wanted_points())

    def can_fit(self, rows: int) -> bool:
        """Whether so many training rows are enough for the model."""
        choice, task = ModelChoice.of(self.model), self._task(self.source(), rows)
        return rows > task.classes and not choice.too_rich(choice.fixed, task)

    def _task(self, source: Population, fewest_rows: int) -> Task:
        return Task(
            len(source.shares()), self.scoring().needs_scores, source.d, self.n, fewest_rows, source.has_full_rank()
        )

    def draw_datasets(self, rng: np.random.Generator, partitions: int = 1) -> dict[str, Any]:
        """A batch, its fresh points if it needs any, and a random order for each partition after the first."""
        experiment, count = self.experiment(), self.batch_size()
        data: dict[str, Any] = {"batch": experiment.draw(rng, count)}
        if partitions > 1:
            data["orders"] = splits.stratified_orders(rng, experiment.strata, partitions - 1, count)
        return data | {"fresh": experiment.draw_fresh(rng, data["batch"])}

    @per_setting
    def random_splits(self) -> RandomSplits:
        return RandomSplits(self.strata())

    def has_test_sets(self) -> bool:
        """Whether the metric can score the tenth of the rows that a random split holds out."""
        sizes = self.random_splits().test_sizes
        return min(sizes) > 0 and self.most_folds(sizes)[0] > 0

    def why_no_test_sets(self) -> str:
        need = self.most_folds([0])[1] if self.scoring().pooled else "a test set needs every class"
        return f"{need}, which a tenth of n = {self.n} lacks"

    def why_no_row_losses(self) -> str:
        return f"one row has no {self.scoring().noun} of its own"

    def pick_datasets(self, data: Data, index: int, **labels: Ints) -> dict[str, Any]:
        fresh = data["fresh"].pick(index, "test_") if data["fresh"] else {}
        return {**data["batch"].pick(index), **{name: split.copy() for name, split in labels.items()}, **fresh}

    def partitions_of(self, data: Data, index: int) -> Ints:
        """One replicate's fold labels, by (partition, row)."""
        labels = self.fold_labels()
        later: Any = labels[np.argsort(data["orders"][:, index], axis=-1)] if "orders" in data else []
        return np.vstack([labels, *later])

    def check(self) -> None:
        super().check()
        check_cells("d", self.d, self.n, "n × d", self.max_cells)
        splits.check_folds(self.fold_count(), self.n)
        self.check_scorable("folds", self.folds, self.fold_count(), np.bincount(self.strata()))
        self.check_splits()
        self._check_least_squares()
        if not self.is_table():
            check_cells("d", self.d, self.n + self.experiment().fresh_size, "d × (n + fresh points)", MOST_CELLS)
        self.check_memory()

    def check_scorable(self, parameter: str, value: object, folds: int, class_sizes: Sequence[int] | Any) -> None:
        """Refuse folds that are too small for the metric."""
        most, need = self.most_folds(class_sizes)
        if folds > most:
            advice = f"{parameter} must be at most {most}" if most > 1 else "n must be larger"
            reason = f"{need} in each fold, so with n = {self.n} {advice}"
            raise refusal(parameter, value, reason, nearest=most if most > 1 else None)

    def most_folds(self, class_sizes: Sequence[int] | Any) -> tuple[int, str]:
        """How many scorable folds rows with these class sizes give, and what the metric needs for one."""
        metric, rows = self.scoring(), int(sum(class_sizes))
        if metric.pooled is unexplained_share:
            return rows // FEWEST_FOR_R2, f"{metric.noun} needs {FEWEST_FOR_R2} rows"
        if metric.pooled:
            return int(min(class_sizes)), f"{metric.noun} needs every class"
        return rows, "a score needs a row"

    def suits_least_squares(self, rows: int, spare: int, features: int | None = None) -> bool:
        """Whether training sets from this size up to n all keep clear of the number of free slopes."""
        slopes = ModelChoice.of(self.model).free_slopes(features or self.d)
        return not slopes or self.scoring().classifies or rows >= slopes + spare or self.n + spare <= slopes

    def _check_least_squares(self) -> None:
        rows, spare = self.fewest_training_rows(), self.spare_rows
        if self.model == "ols" and self.d > MAX_OLS_FEATURES:
            raise refusal("d", self.d, f"least squares has a limit of {MAX_OLS_FEATURES} features")
        if not self.suits_least_squares(rows, spare):
            slopes = ModelChoice.of(self.model).free_slopes(self.d)
            need = f"least squares with {slopes} slopes needs {slopes + spare} training rows here"
            reason = f"{need}, and n = {self.n} leaves {rows}"
            if "d" in self.ignored() or rows <= spare or slopes != self.d:
                raise refusal("n", self.n, f"{reason}; raise n, or use the model ridge")
            raise refusal("d", self.d, f"{reason}, so d must be at most {rows - spare}", nearest=rows - spare)

    def step(self) -> float:
        """How far one misclassified row moves a score; numbers have no such step."""
        return 1 / self.n if self.scoring().classifies else 0

    def truth_step(self, points: int) -> float:
        """The same for a truth that is measured on so many points; 0 for an exact one."""
        return 1 / points if points and self.step() else 0

    def expected(self) -> Expected:
        return expected_scores(self.experiment())

    def against_truth(self, scores: Floats, values: Values, step: float | None = None) -> dict[str, Estimate]:
        step = self.step() if step is None else step
        return measures.against_truth(scores, values["truth"], step, values.get("truth_variance"))

    def truth_rows(self, truth: Floats, expected: float | None = None) -> Summary:
        """The mean truth with any closed form, the points that measured it, and the baseline of unequal classes."""
        experiment = self.experiment()
        points, baseline = experiment.fresh_size, experiment.baseline()
        rows = {"mean": measures.mean(truth, self.truth_step(points))}
        rows |= exact_rows(expected)
        if points:
            rows["points"] = exact(points)
        return {"truth": rows} | ({} if baseline is None else {"baseline": {"mean": exact(baseline)}})

    def sampled_share(self) -> float:
        """The share of a table's rows that a sample takes."""
        return self.n / (self.n + self.experiment().fresh_size)

    def truth_sd(self, values: Values) -> Estimate:
        """A table's other rows are mostly the same in all replicates, so only a part of their noise scatters it."""
        noise = values.get("truth_variance")
        if noise is not None and self.is_table():
            noise = noise * self.sampled_share()
        return measures.sd(values["truth"], noise_variance=noise)

    def histograms(self, columns: Mapping[str, Floats], rate_width: float | None = None) -> dict[str, Any]:
        """Rates lie on a lattice, whose steps the bins follow."""
        if self.scoring().loss is not misclassified:
            return bulk_histograms(columns)
        return {name: histogram(values, rate_width or lattice_width(self.n)) for name, values in columns.items()}


def many_points(n: int) -> int:
    return max(n, min(max(100 * n, 2000), 20_000))


def exact_rows(mean: float | None, truth: float | None = None) -> dict[str, Estimate]:
    """A method's rows in closed form, as far as they are known."""
    if mean is None:
        return {}
    return {"exact_mean": exact(mean)} | ({} if truth is None else {"exact_bias": exact(mean - truth)})
