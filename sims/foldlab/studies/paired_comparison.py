"""Telling two models apart on one test set, with and without pairing."""

import math
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from foldlab import measures
from foldlab.arrays import Data, Floats, Values
from foldlab.errors import refusal
from foldlab.simulation import Simulation
from foldlab.studies.bases.fields import Level
from foldlab.study import Grid, Summary
from foldlab.validation import comparisons

INTERVALS = {
    "unpaired": comparisons.separate_intervals,
    "unpaired-difference": comparisons.unpaired_difference,
    "paired-bootstrap": comparisons.paired_bootstrap,
}
WORLDS = {"power": "counts", "false_alarm": "counts_if_equal"}
ROUNDING = 1e-12


class PairedComparison(Simulation):
    name = "paired-comparison"
    question = "Can one test set tell two close models apart, and how much does pairing help?"
    headline = ("power", "false_alarm")
    default_replicates = 30_000
    default_sweep: ClassVar[Grid] = {"agreement": [0.74, 0.8, 0.85, 0.9, 0.95, 0.98]}
    releases_gil = True

    accuracy: float = Field(0.85, gt=0, le=1, description="accuracy of the better model")
    gap: float = Field(0.02, ge=0, le=1, description="its lead")
    agreement: float = Field(0.9, ge=0, le=1, description="share of examples on which the models agree")
    m: int = Field(500, ge=2, le=1_000_000, description="test examples")
    level: Level = 0.95

    def check(self) -> None:
        if self.gap > self.accuracy:
            raise refusal("gap", self.gap, f"it must be at most the accuracy, {self.accuracy}")
        if self._chances(self.gap).min() < -ROUNDING:
            reason = f"models with accuracies {self.accuracy} and {self.accuracy - self.gap:.10g} can only agree on"
            lowest = abs(2 * self.accuracy - self.gap - 1)
            raise refusal("agreement", self.agreement, f"{reason} {lowest:.10g} to {1 - self.gap:.10g} of the examples")

    def batch_size(self) -> int:
        return 1000 if self.m <= 10_000 else 100

    def seconds_per_replicate(self) -> float:
        return 4e-7 * (math.sqrt(self.m) + 10)

    def draw(self, rng: np.random.Generator) -> Data:
        return {
            world: rng.multinomial(self.m, self._chances(gap).clip(0, 1), self.batch_size())
            for world, gap in zip(WORLDS.values(), (self.gap, 0), strict=True)
        }

    def pick(self, data: Data, index: int) -> dict[str, Any]:
        outcomes = ("only_first", "only_second", "both", "neither")
        return {world: dict(zip(outcomes, counts[index].tolist(), strict=True)) for world, counts in data.items()}

    def score(self, data: Data) -> dict[str, Floats]:
        values = {}
        for measure, world in WORLDS.items():
            for method, interval in INTERVALS.items():
                low, high = interval(data[world], self.m, self.level)
                values[f"{method}_{measure}"] = ((low > 0) | (high < 0)).astype(float)
                values.setdefault(f"{method}_width", high - low)
            values[f"mcnemar_{measure}"] = (comparisons.mcnemar_p_value(data[world]) <= 1 - self.level).astype(float)
        return values

    def summarise(self, values: Values) -> Summary:
        summary: Summary = {}
        for method in (*INTERVALS, "mcnemar"):
            detected = values[f"{method}_power"]
            summary[method] = {"power": measures.share(detected)}
            if method != "unpaired":
                summary[method]["gain_on_unpaired"] = measures.mean(detected - values["unpaired_power"], step=1)
            if method in INTERVALS:
                summary[method]["width"] = measures.mean(values[f"{method}_width"], 1 / self.m)
            summary[method]["false_alarm"] = measures.share(values[f"{method}_false_alarm"])
        return summary

    def _chances(self, gap: float) -> Floats:
        """The four outcomes' chances for models this far apart, with the same mean accuracy and agreement."""
        differ, middle = (1 - self.agreement) / 2, self.accuracy - self.gap / 2
        return np.array([differ + gap / 2, differ - gap / 2, middle - differ, 1 - middle - differ])
