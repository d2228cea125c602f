"""Populations whose rows depend on each other: patients, and a series in time."""

import math
from dataclasses import dataclass

import numpy as np

from foldlab.arrays import Floats
from foldlab.models.batch import Batch
from foldlab.models.populations.base import CHANCE, Population, standard_normals
from foldlab.validation.metrics import Metric


@dataclass(frozen=True)
class Patients(Population):
    """Each patient's rows come together.

    Every feature, and a hidden one whose sign is the class, owes the share `effect` of its variance to the
    patient. The features say nothing of a new patient's class, so any model's true risk is `CHANCE`.
    """

    d: int
    rows_each: int
    effect: float

    def shares(self) -> tuple[float, ...]:
        return 0.5, 0.5

    def common_risk(self, metric: Metric) -> float:
        return CHANCE

    def draw(self, rng: np.random.Generator, n: int, replicates: int) -> Batch:
        patients = -(-n // self.rows_each)
        values = standard_normals(rng, replicates, patients, self.rows_each, self.d + 1)
        values *= math.sqrt(1 - self.effect)
        values += math.sqrt(self.effect) * standard_normals(rng, replicates, patients, 1, self.d + 1)
        by_row = np.moveaxis(values.reshape(replicates, -1, self.d + 1)[:, :n], 0, 2)
        return Batch(by_row[:, 1:], (by_row[:, 0] > 0).astype(np.int32))


@dataclass(frozen=True)
class DriftingSeries:
    """Unit noise around a level that walks at random, and jumps just after the last observation."""

    drift: float
    jump: float

    def draw(self, rng: np.random.Generator, steps: int, replicates: int) -> tuple[Floats, Floats]:
        """The level and the observations, by (replicate, step)."""
        level = self.drift * standard_normals(rng, replicates, steps).cumsum(axis=1)
        return level, level + standard_normals(rng, replicates, steps)

    def risk(self, offset: Floats, gap: int, horizon: int) -> Floats:
        """The mean squared error, over the `horizon` steps after a gap, of a constant this far from the last level."""
        return np.asarray(np.square(offset - self.jump) + 1 + self.drift**2 * (gap + (horizon + 1) / 2))

    def expected_risk(self, gap: int, horizon: int) -> float:
        """That of the last observation, whose offset has unit variance."""
        return 1 + float(self.risk(np.zeros(()), gap, horizon))
