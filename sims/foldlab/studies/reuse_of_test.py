"""The best of many equally good models, on the set that chose it and on a fresh one."""

import math
from typing import Any

import numpy as np
from pydantic import Field

from foldlab import measures
from foldlab.arrays import Data, Floats, Values
from foldlab.closed_forms.counting import binomial, chance_above, expected_best
from foldlab.histograms import histogram, lattice_width
from foldlab.measures import exact
from foldlab.simulation import Simulation
from foldlab.study import Summary


class ReuseOfTest(Simulation):
    name = "test-reuse"
    question = "How much better than it is does the best of many equally good models look?"
    headline = ("bias",)
    default_replicates = 200_000
    sweep_replicates = 50_000
    reference_sweeps = (
        {"models": [1, 5, 20, 100, 1000, 10_000, 100_000]},
        {"accuracy": [0.5, 0.6, 0.7, 0.8, 0.9, 0.95]},
    )
    releases_gil = True

    models: int = Field(1000, ge=1, le=1_000_000_000, description="models compared")
    m: int = Field(10_000, ge=1, le=10_000_000, description="examples in each set")
    accuracy: float = Field(0.8, ge=0, le=1, description="every model's true accuracy")
    delta: float = Field(0.05, ge=1e-12, lt=1, description="chance that Hoeffding's margin may fail")

    def batch_size(self) -> int:
        return 10_000

    def seconds_per_replicate(self) -> float:
        return 4e-7

    def draw(self, rng: np.random.Generator) -> Data:
        """Only the best and the worst score matter, and those are quantiles of two uniform order statistics."""
        successes, chances = binomial(self.m, self.accuracy)
        first, second = rng.standard_exponential((2, self.batch_size()))
        above_best = -np.expm1(-first / self.models)
        below_worst = (1 - above_best) * (-np.expm1(-second / (self.models - 1)) if self.models > 1 else 1)
        best = np.searchsorted(-chance_above(chances), -above_best)
        worst = np.minimum(np.searchsorted(np.cumsum(chances), below_worst), best)
        fresh = rng.binomial(self.m, self.accuracy, self.batch_size())
        return {"best": successes[best], "worst": successes[worst], "fresh": fresh}

    def pick(self, data: Data, index: int) -> dict[str, Any]:
        return {name: int(correct[index]) for name, correct in data.items()}

    def score(self, data: Data) -> dict[str, Floats]:
        furthest = np.maximum(data["best"] / self.m - self.accuracy, self.accuracy - data["worst"] / self.m)
        return {"validation": data["best"] / self.m, "fresh-test": data["fresh"] / self.m, "furthest": furthest}

    def summarise(self, values: Values) -> Summary:
        truth = np.full_like(values["validation"], self.accuracy)
        margin = math.sqrt((math.log(self.models) + math.log(2 / self.delta)) / (2 * self.m))
        successes, chances = binomial(self.m, self.accuracy)
        outside = chances[np.abs(successes / self.m - self.accuracy) > margin].sum()
        biases = {"validation": expected_best(self.m, self.accuracy, self.models) - self.accuracy, "fresh-test": 0}
        summary = {
            method: measures.against_truth(values[method], truth, 1 / self.m) | {"exact_bias": exact(bias)}
            for method, bias in biases.items()
        }
        summary["hoeffding"] = {
            "margin": exact(margin),
            "coverage": measures.share(values["furthest"] <= margin),
            "exact_coverage": exact(math.exp(self.models * math.log1p(-outside))),
        }
        return summary

    def figure_data(self, values: Values, rng: np.random.Generator) -> dict[str, Any]:
        width = lattice_width(self.m)
        return {"scores": {method: histogram(values[method], width) for method in ("validation", "fresh-test")}}
