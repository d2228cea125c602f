"""Screening features before the folds, inside them, and by consensus."""

from itertools import combinations_with_replacement
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from foldlab import measures
from foldlab.arrays import Data, Floats, Ints, Values
from foldlab.errors import refusal
from foldlab.histograms import histogram, lattice_width
from foldlab.measures import exact
from foldlab.models.candidates import unchecked
from foldlab.models.populations import CHANCE, standard_normals
from foldlab.simulation import Simulation
from foldlab.studies.bases import Features, Shift, check_both_classes_train, check_cells
from foldlab.study import Summary
from foldlab.validation import splits

METHODS = ("outside", "inside", "consensus")
TEST_SIZE = 500

Mask = NDArray[np.bool_]


class FeatureSelection(Simulation):
    name = "feature-selection"
    question = "What does cross-validation report when the features were chosen with the help of all rows?"
    default_replicates = 200
    sweep_replicates = 100
    reference_sweeps = ({"real": [0, 20, 50]},)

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

    def seconds_per_replicate(self) -> float:
        return 0.025

    def draw(self, rng: np.random.Generator) -> Data:
        y = (np.arange(self.n) % 2).astype(np.int32)
        x = standard_normals(rng, self.n, self.d)
        x[:, : self.real] += self.shift * (2 * y[:, None] - 1)
        # Fresh points are only ever seen through the kept features.
        return {
            "x": x,
            "y": y,
            "folds": splits.stratified_folds(y, self.folds),
            "test_noise": standard_normals(rng, TEST_SIZE, self.keep),
        }

    def score(self, data: Data) -> dict[str, float]:
        x, y, labels = data["x"], data["y"], data["folds"]
        trains = labels != np.arange(self.folds)[:, None]
        everywhere, *inside = screen(x, y, np.vstack([np.ones(self.n, bool), trains]), self.keep)
        by_fold = {
            "outside": [everywhere] * self.folds,
            "inside": inside,
            "consensus": [consensus(x[own], y[own], self.folds, self.keep) for own in trains],
        }
        test_y = np.arange(TEST_SIZE) % 2
        values = {}
        with unchecked():
            for method, kept in by_fold.items():
                errors = [
                    _error(x[own][:, k], y[own], x[~own][:, k], y[~own]) for own, k in zip(trains, kept, strict=True)
                ]
                values[method] = float(np.mean(errors))
            for name, final in (("screen", everywhere), ("consensus", consensus(x, y, self.folds, self.keep))):
                real = np.flatnonzero(final) < self.real
                test_x = data["test_noise"][:, : real.size] + self.shift * np.outer(2 * test_y - 1, real)
                values[f"{name}_truth"] = _error(x[:, final], y, test_x, test_y) if real.any() else CHANCE
                values |= {f"{name}_true_features": real.sum(), f"{name}_false_features": (~real).sum()}
        return values

    def summarise(self, values: Values) -> Summary:
        summary = {}
        for method in METHODS:
            final = "consensus" if method == "consensus" else "screen"
            truth = values[f"{final}_truth"]
            summary[method] = measures.against_truth(values[method], truth, 1 / self.n) | {
                "true_risk": measures.mean(truth, 1 / TEST_SIZE) if self.real else exact(CHANCE),
                "true_features": measures.mean(values[f"{final}_true_features"], 1) if self.real else exact(0),
                "false_features": measures.mean(values[f"{final}_false_features"], 1),
            }
        for other in ("outside", "consensus"):
            summary[f"{other}-inside"] = {"mean": measures.mean(values[other] - values["inside"], 1 / self.n)}
        return summary

    def figure_data(self, values: Values, rng: np.random.Generator) -> dict[str, Any]:
        return {"scores": {method: histogram(values[method], lattice_width(self.n)) for method in METHODS}}


def screen(x: Floats, y: Ints, trains: Mask, keep: int) -> Mask:
    """By (training set, feature): whether it is among those most correlated with the class on that set."""
    weights = trains / trains.sum(axis=1, keepdims=True)
    covariances = (weights * (y - (weights @ y)[:, None])) @ x
    strengths = np.square(covariances) / (weights @ np.square(x) - np.square(weights @ x))
    kept = np.zeros(strengths.shape, bool)
    np.put_along_axis(kept, np.argpartition(strengths, -keep, axis=1)[:, -keep:], True, axis=1)
    return kept


def consensus(x: Floats, y: Ints, folds: int, keep: int) -> Mask:
    """The features that every outer and inner training set keeps; the inner folds are the other outer folds."""
    labels = splits.stratified_folds(y, folds)
    trains = [
        (labels != first) & (labels != second) for first, second in combinations_with_replacement(range(folds), 2)
    ]
    return np.asarray(screen(x, y, np.array(trains), keep).all(axis=0))


def _error(x: Floats, y: Any, new_x: Floats, new_y: Any) -> float:
    """Of one nearest neighbour; without a feature it can only guess."""
    from sklearn.neighbors import KNeighborsClassifier

    if not x.shape[1]:
        return CHANCE
    return float((KNeighborsClassifier(1, algorithm="brute").fit(x, y).predict(new_x) != new_y).mean())
