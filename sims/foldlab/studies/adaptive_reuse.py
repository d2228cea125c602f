"""An analyst who picks features by looking at the hold-out set, with and without Thresholdout.

The n × d data are never made. Given the features' correlations with the label, the rows' scores are
normal around their known mean, so d + n numbers for each set and method give the same distribution.
"""

import math
from statistics import NormalDist
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from foldlab import measures
from foldlab.arrays import Data, Floats, Values
from foldlab.errors import refusal
from foldlab.models.populations.base import CHANCE, standard_normals
from foldlab.simulation import Simulation
from foldlab.study import Grid, Summary

METHODS = ("standard", "thresholdout")
THRESHOLD = 4  # Thresholdout's, in units of 1/√n like its noise and the analyst's cut


class AdaptiveReuse(Simulation):
    name = "adaptive-reuse"
    question = "How fast does an analyst who keeps consulting the hold-out set overfit it, and what limits that?"
    headline = ("train", "holdout", "fresh")
    default_replicates = 500
    releases_gil = True
    default_sweep: ClassVar[Grid] = {"k": [10, 20, 50, 100, 200, 500], "real": [0, 20]}

    n: int = Field(10_000, ge=2, le=1_000_000, description="rows in each set")
    d: int = Field(10_000, ge=1, le=1_000_000, description="features")
    k: int = Field(500, ge=1, le=1_000_000, description="most features used")
    real: int = Field(0, ge=0, le=1_000_000, description="features that carry signal")
    strength: float = Field(6.0, ge=0, le=1000, description="their correlation with the label, times the root of n")

    def check(self) -> None:
        if self.real > self.d:
            raise refusal("real", self.real, f"with d = {self.d} it must be from 0 to {self.d}")

    def seconds_per_replicate(self) -> float:
        return 1e-4 + 2e-8 * (self.n + self.d)

    def draw(self, rng: np.random.Generator) -> Data:
        correlations = standard_normals(rng, 2, self.d)
        correlations[:, : self.real] += self.strength
        return {
            "correlations": correlations / math.sqrt(self.n),  # by (training or hold-out set, feature)
            "row_noise": standard_normals(rng, 2, 2, self.n),  # by (method, set, row)
            "answer_noise": standard_normals(rng, 2, self.d + 1),  # Thresholdout's two, for each query
        }

    def score(self, data: Data) -> dict[str, float]:
        train, holdout = data["correlations"]
        noise, unit = data["answer_noise"], 1 / math.sqrt(self.n)
        answers = (holdout, thresholdout(train, holdout, noise[:, :-1], unit))
        chosen = [choose_features(train, answer, unit, self.k) for answer in answers]
        # Both classifiers score the same rows, so their noise is correlated through the features they share.
        shared = np.intersect1d(chosen[0], chosen[1]).size / math.sqrt(chosen[0].size * chosen[1].size or 1)
        first, second = data["row_noise"] - data["row_noise"].mean(axis=2, keepdims=True)
        row_noise = (first, shared * first + math.sqrt(1 - shared**2) * second)
        values: dict[str, float] = {}
        for method, features, noise_by_set in zip(METHODS, chosen, row_noise, strict=True):
            signs, scale = np.sign(train[features]), math.sqrt(features.size or 1)
            margins = (data["correlations"][:, features] * signs).sum(axis=1) / scale
            accuracies = (noise_by_set > -margins[:, None]).mean(axis=1) if features.size else np.full(2, CHANCE)
            on_train, on_holdout = accuracies
            if method == "thresholdout":
                on_holdout = thresholdout(on_train, on_holdout, noise[:, -1], unit)
            true_margin = signs[features < self.real].sum() * self.strength * unit / scale
            values[f"{method}_train"] = on_train
            values[f"{method}_holdout"] = on_holdout
            values[f"{method}_fresh"] = NormalDist().cdf(true_margin)
            values[f"{method}_features"] = features.size
        return values

    def summarise(self, values: Values) -> Summary:
        optimism = {method: values[f"{method}_holdout"] - values[f"{method}_fresh"] for method in METHODS}
        summary: Summary = {}
        for method in METHODS:
            features, fresh = values[f"{method}_features"], values[f"{method}_fresh"]
            one_real_feature = min(
                0.5, NormalDist().pdf(0) * self.strength / math.sqrt(self.n * max(features.mean(), 1))
            )
            summary[method] = {
                **{name: measures.mean(values[f"{method}_{name}"], 1 / self.n) for name in ("train", "holdout")},
                "fresh": measures.mean(fresh, one_real_feature) if self.real else measures.exact(CHANCE),
                "features": measures.mean(features, 1),
                "optimism": measures.mean(optimism[method], 1 / self.n),
            }
        removed = optimism["standard"] - optimism["thresholdout"]
        summary["thresholdout"]["optimism_removed"] = measures.mean(removed, 1 / self.n)
        return summary


def thresholdout(train: Floats, holdout: Floats, noise: Floats, unit: float) -> Floats:
    """Answer with the training value unless the hold-out's is far from it, and then with a noisy hold-out value."""
    return np.where(np.abs(train - holdout) > unit * (THRESHOLD + noise[0]), holdout + unit * noise[1], train)


def choose_features(train: Floats, answers: Floats, cut: float, k: int) -> NDArray[np.intp]:
    """Of the features that pass the cut with one sign on both sets, the k strongest on the training set."""
    passing = np.flatnonzero((np.abs(train) > cut) & (answers * np.sign(train) > cut))
    return passing[np.argsort(-np.abs(train[passing]))[:k]]
