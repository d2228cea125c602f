"""Screening features before the folds, inside them, and by consensus."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import Field

from foldlab import measures
from foldlab.arrays import Data, Floats, Indices, Ints, Values
from foldlab.errors import refusal
from foldlab.histograms import histogram, lattice_width
from foldlab.measures import exact
from foldlab.models.batch import Batch
from foldlab.models.choice import ModelChoice
from foldlab.models.experiment import Experiment
from foldlab.models.populations.base import CHANCE, standard_normals
from foldlab.models.populations.classes import TwoGaussians
from foldlab.models.rules import Task
from foldlab.parameters import per_setting
from foldlab.studies.bases.fields import Features, ModelName, Shift, check_both_classes_train, check_cells
from foldlab.studies.bases.takes_model import Demand, TakesModel
from foldlab.study import Summary
from foldlab.validation import splits
from foldlab.validation.fits import each_fold
from foldlab.validation.metrics import METRICS
from foldlab.validation.screening import Kept, Screening
lazy from foldlab.kernels.lanes import WIDTH, tiles_for

METHODS = ("outside", "inside", "consensus")
TEST_SIZE = 500
BATCH_CELLS = 2_000_000  # 16 MB, which each worker keeps for its next batch


class FeatureSelection(TakesModel):
    name = "feature-selection"
    question = "What does cross-validation report when the features were chosen with the help of all rows?"
    default_replicates = 3600
    sweep_replicates = 2000
    reference_sweeps = ({"real": [0, 20, 50]},)

    model: ModelName = "knn:n_neighbors=1"
    n: int = Field(50, ge=12, le=10_000, description="rows")
    d: Features = 5000
    keep: int = Field(100, ge=1, le=10_000, description="features that a screen keeps")
    folds: int = Field(5, ge=3, le=10, description="folds")
    real: int = Field(0, ge=0, le=100_000, description="features that carry signal")
    shift: Shift = 0.5

    def check(self) -> None:
        if self.n % 2:
            raise refusal("n", self.n, "the two classes are equal, so it must be even")
        for name in ("keep", "real"):
            if getattr(self, name) > self.d:
                raise refusal(name, getattr(self, name), f"with d = {self.d} it must be at most that")
        check_cells("d", self.d, self.n, "n × d")
        check_both_classes_train(self.n, self.folds, loops=2)
        self.check_memory()

    @per_setting
    def experiment(self) -> Experiment:
        """That of `keep` features. Its truth is measured or exact as that of any selection with a real feature."""
        population = TwoGaussians(self.keep, self.shift if self.real else 0)
        task = Task(2, False, self.keep, self.n, splits.smallest_training_set(self.n, self.folds))
        candidates = ModelChoice.of(self.model).candidates({})
        learner = self.build_learner(task, candidates, lambda rows: population.draw(np.random.default_rng(0), rows, 1))
        return Experiment(population, learner, METRICS["error"], self.n, TEST_SIZE)

    def demand(self) -> Demand:
        screens = (self.folds + 1) * (self.folds * (self.folds + 1) // 2 + 1)
        seconds = 1e-9 * self.d * (self.n * (3 + self.folds / 5) + screens) + 5e-5 * self.folds
        return Demand(3 * self.folds + 2, 3 * self.n, self.n * self.d, seconds)

    def batch_size(self) -> int:
        """Replicates that keep equally many features are scored together, so a batch should hold many."""
        return max(1, min(32, BATCH_CELLS // (self.n * self.d), int(0.1 / self.seconds_per_replicate())))

    def draw(self, rng: np.random.Generator) -> Data:
        """The features come in tiles, by (replicate, tile, row, lane). The batch gets some once they are chosen."""
        experiment, y, count = self.experiment(), self._classes(self.n), self.batch_size()
        tiles, real = standard_normals(rng, count, tiles_for(self.d), self.n, WIDTH), np.arange(self.real)
        tiles[:, real // WIDTH, :, real % WIDTH] += self.shift * (2 * y - 1)
        batch = experiment.seeded(rng, Batch.with_classes(np.empty((self.n, 0, count)), y))
        # Fresh points are only ever seen through the kept features.
        noise = standard_normals(rng, count, TEST_SIZE if experiment.fresh_size else 0, self.keep)
        return {"batch": batch, "tiles": tiles, "folds": splits.stratified_folds(y, self.folds), "test_noise": noise}

    def pick(self, data: Data, index: int) -> dict[str, Any]:
        dataset = _selected(data, [np.arange(self.d)] * (index + 1), np.array([index])).pick(0)
        return dataset | {"folds": data["folds"], "test_noise": data["test_noise"][index].copy()}

    def score(self, data: Data) -> dict[str, Floats]:
        batch, labels = data["batch"], data["folds"]
        training_sets = [labels != fold for fold in range(self.folds)]
        on_all_rows = Screening(batch.classes, labels >= 0, self.folds, self.d, self.keep)
        on_training_sets = [Screening(batch.classes, rows, self.folds, self.d, self.keep) for rows in training_sets]
        everywhere: list[Kept] = []
        by_fold: list[list[Kept]] = [[] for _ in training_sets]
        for x in data["tiles"]:  # one replicate's screens in a row, while its features are in the cache
            everywhere.append(on_all_rows.of(x))
            for inside, screening in zip(by_fold, on_training_sets, strict=True):
                inside.append(screening.of(x))
        screened, agreed = [kept.screen for kept in everywhere], [kept.consensus for kept in everywhere]
        errors: dict[str, list[Floats]] = {method: [] for method in METHODS}
        for training, inside in zip(training_sets, by_fold, strict=True):
            errors["outside"].append(self._errors(data, screened, training))
            errors["inside"].append(self._errors(data, [kept.screen for kept in inside], training))
            errors["consensus"].append(self._errors(data, [kept.consensus for kept in inside], training))
        values = {method: np.mean(errors[method], axis=0) for method in METHODS}
        for name, selections in (("screen", screened), ("consensus", agreed)):
            real = np.array([np.count_nonzero(features < self.real) for features in selections])
            values[f"{name}_truth"], variance = self._truths(data, selections, real)
            values[f"{name}_true_features"] = real.astype(float)
            values[f"{name}_false_features"] = np.array(list(map(len, selections))) - real
            if self.experiment().fresh_size:
                values[f"{name}_variance"] = variance
        return values

    def summarise(self, values: Values) -> Summary:
        summary = {}
        for method in METHODS:
            final = "consensus" if method == "consensus" else "screen"
            truth = values[f"{final}_truth"]
            variance = values.get(f"{final}_variance")
            summary[method] = measures.against_truth_with_long_tails(values[method], truth, 1 / self.n, variance)
            summary[method] |= {
                "true_risk": measures.mean(truth, 1 / TEST_SIZE) if self.real else exact(CHANCE),
                "true_features": measures.mean(values[f"{final}_true_features"], 1) if self.real else exact(0),
                "false_features": measures.mean(values[f"{final}_false_features"], 1),
            }
        for other in ("outside", "consensus"):
            summary[f"{other}-inside"] = {"mean": measures.mean(values[other] - values["inside"], 1 / self.n)}
        return summary

    def figure_data(self, values: Values, rng: np.random.Generator) -> dict[str, Any]:
        return {"scores": {method: histogram(values[method], lattice_width(self.n)) for method in METHODS}}

    def _experiment_on(self, features: int, real: int = 0) -> Experiment:
        """The experiment on so many features, of which the real ones come first."""
        experiment = self.experiment()
        population = TwoGaussians(features, self.shift * math.sqrt(real), signal_features=max(real, 1))
        return replace(experiment, population=population, learner=experiment.learner.with_features(features))

    def _errors(self, data: Data, selections: Sequence[Indices], training: np.ndarray) -> Floats:
        """Each replicate's, on the other rows and with its own features. Without a feature, a model can only guess."""
        fits, errors = each_fold(np.where(training, splits.TRAINING_ONLY, 0)), np.full(len(selections), CHANCE)
        sizes = np.array(list(map(len, selections)))
        for size in set(sizes.tolist()) - {0}:
            replicates = np.flatnonzero(sizes == size)
            (fold_errors,) = self._experiment_on(size).scores(_selected(data, selections, replicates), [fits])
            errors[replicates] = fold_errors[0]
        return errors

    def _truths(self, data: Data, selections: Sequence[Indices], real: Indices) -> tuple[Floats, Floats]:
        """The true risks of the models of all rows, and the variances of measuring them."""
        risks, variances = np.full(len(selections), CHANCE), np.zeros(len(selections))
        sizes, y = np.array(list(map(len, selections))), self._classes(data["test_noise"].shape[1])
        for size, its_real in set(zip(sizes[real > 0].tolist(), real[real > 0].tolist(), strict=True)):
            replicates = np.flatnonzero((sizes == size) & (real == its_real))
            x = data["test_noise"][replicates, :, :size]
            x[..., :its_real] += self.shift * (2 * y[:, None] - 1)
            fresh = Batch.with_classes(np.moveaxis(x, 0, 2), y)
            truth = self._experiment_on(size, its_real).truth(_selected(data, selections, replicates), fresh)
            risks[replicates], variances[replicates] = truth.risk, truth.variance().get("truth_variance", 0)
        return risks, variances

    def _classes(self, rows: int) -> Ints:
        return (np.arange(rows) % 2).astype(np.int32)


def _selected(data: Data, selections: Sequence[Indices], replicates: Indices) -> Batch:
    """These replicates, each with its own features. They must have equally many."""
    batch, tiles = data["batch"], data["tiles"]
    tile, lane = np.divmod([selections[replicate] for replicate in replicates], tiles.shape[-1])
    return Batch(tiles[replicates[:, None], tile, :, lane].T, batch.y[:, replicates], batch.classes, batch.seed)
