"""Screening features before the folds, inside them, and by consensus."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import Field

from foldlab import measures
from foldlab.arrays import Data, Floats, Values
from foldlab.errors import refusal
from foldlab.histograms import histogram, lattice_width
from foldlab.measures import exact
from foldlab.models.batch import Batch
from foldlab.models.choice import ModelChoice
from foldlab.models.experiment import Experiment
from foldlab.models.populations.base import CHANCE, standard_normals
from foldlab.models.populations.classes import TwoGaussians
from foldlab.models.rules import Task
from foldlab.models.truth import Truth
from foldlab.parameters import per_setting
from foldlab.studies.bases.fields import Features, ModelName, Shift, check_both_classes_train, check_cells
from foldlab.studies.bases.takes_model import Demand, TakesModel
from foldlab.study import Summary
from foldlab.validation import splits
from foldlab.validation.fits import each_fold
from foldlab.validation.metrics import METRICS
from foldlab.validation.screening import Mask, consensus, screen

METHODS = ("outside", "inside", "consensus")
TEST_SIZE = 500


class FeatureSelection(TakesModel):
    name = "feature-selection"
    question = "What does cross-validation report when the features were chosen with the help of all rows?"
    default_replicates = 200
    sweep_replicates = 100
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
        seconds = 1e-9 * self.d * (6 * self.n + screens * (12 + self.n / 3)) + 6e-4 * self.folds
        return Demand(3 * self.folds + 2, 3 * self.n, self.n * self.d, seconds)

    def batch_size(self) -> int:
        """Each replicate keeps its own number of features, so they cannot share a batch."""
        return 1

    def suits_threads(self) -> bool:
        return False

    def draw(self, rng: np.random.Generator) -> Data:
        experiment, y = self.experiment(), (np.arange(self.n) % 2).astype(np.int32)
        x = standard_normals(rng, self.n, self.d)
        x[:, : self.real] += self.shift * (2 * y[:, None] - 1)
        batch = experiment.seeded(rng, Batch.with_classes(x[:, :, None], y))
        # Fresh points are only ever seen through the kept features.
        noise = standard_normals(rng, TEST_SIZE if experiment.fresh_size else 0, self.keep)
        return {"batch": batch, "folds": splits.stratified_folds(y, self.folds), "test_noise": noise}

    def pick(self, data: Data, index: int) -> dict[str, Any]:
        return data["batch"].pick(0) | {"folds": data["folds"], "test_noise": data["test_noise"]}

    def score(self, data: Data) -> dict[str, Any]:
        batch, labels = data["batch"], data["folds"]
        x, y, trains = batch.x[:, :, 0], batch.classes, labels != np.arange(self.folds)[:, None]
        everywhere, *inside = screen(x, y, np.vstack([np.ones(self.n, bool), trains]), self.keep)
        kept_by_fold = {
            "outside": [everywhere] * self.folds,
            "inside": inside,
            "consensus": [consensus(x[training], y[training], self.folds, self.keep) for training in trains],
        }
        values: dict[str, Any] = {}
        for method, selections in kept_by_fold.items():
            values[method] = np.mean([self._error(batch, kept, labels == fold) for fold, kept in enumerate(selections)])
        for name, kept in (("screen", everywhere), ("consensus", consensus(x, y, self.folds, self.keep))):
            real = int(kept[: self.real].sum())
            truth = self._truth(batch, kept, real, data["test_noise"])
            values |= {f"{name}_truth": truth.risk, f"{name}_true_features": real}
            values[f"{name}_false_features"] = kept.sum() - real
            if self.experiment().fresh_size:
                values |= {f"{name}_variance": 0.0} | truth.variance(name)
        return values

    def summarise(self, values: Values) -> Summary:
        summary = {}
        for method in METHODS:
            final = "consensus" if method == "consensus" else "screen"
            truth = values[f"{final}_truth"]
            summary[method] = measures.against_truth_with_long_tails(
                values[method], truth, 1 / self.n, values.get(f"{final}_variance")
            ) | {
                "true_risk": measures.mean(truth, 1 / TEST_SIZE) if self.real else exact(CHANCE),
                "true_features": measures.mean(values[f"{final}_true_features"], 1) if self.real else exact(0),
                "false_features": measures.mean(values[f"{final}_false_features"], 1),
            }
        for other in ("outside", "consensus"):
            summary[f"{other}-inside"] = {"mean": measures.mean(values[other] - values["inside"], 1 / self.n)}
        return summary

    def figure_data(self, values: Values, rng: np.random.Generator) -> dict[str, Any]:
        return {"scores": {method: histogram(values[method], lattice_width(self.n)) for method in METHODS}}

    def _on(self, kept: Mask, real: int = 0) -> Experiment:
        """The experiment on these features, of which the real ones come first."""
        experiment, count = self.experiment(), int(kept.sum())
        population = TwoGaussians(count, self.shift * math.sqrt(real), signal_features=max(real, 1))
        return replace(experiment, population=population, learner=experiment.learner.with_features(count))

    def _error(self, batch: Batch, kept: Mask, scored: Mask) -> float:
        """Without a feature, a model can only guess."""
        if not kept.any():
            return CHANCE
        fits = each_fold(np.where(scored, 0, splits.TRAINING_ONLY))
        return float(self._on(kept).scores(batch.only(kept), [fits])[0].item())

    def _truth(self, batch: Batch, kept: Mask, real: int, noise: Floats) -> Truth:
        if not real:
            return Truth(np.full(1, CHANCE))
        y = (np.arange(len(noise)) % 2).astype(np.int32)
        x = noise[:, : kept.sum()].copy()
        x[:, :real] += self.shift * (2 * y[:, None] - 1)
        return self._on(kept, real).truth(batch.only(kept), Batch.with_classes(x[:, :, None], y))
