"""Where the data come from, and the true risk of a model fitted to them."""

import math
from dataclasses import dataclass

import numpy as np

from foldlab.arrays import Floats, Ints

CHANCE = 0.5  # any model's accuracy, and its risk, on classes that are coin flips
LEAST_RISK = 1e-100  # Gaussians always overlap; a risk that underflowed would lie in the interval [0, 0]


@dataclass(frozen=True)
class TwoGaussians:
    """Classes 0 and 1: unit-variance Gaussians in d dimensions, at -shift and +shift on the first axis."""

    d: int
    shift: float

    def draw_given_classes(self, rng: np.random.Generator, y: Ints, replicates: int) -> Floats:
        """Features by (row, feature, replicate) for rows whose classes are fixed."""
        x = standard_normals(rng, y.size, self.d, replicates)
        x[:, 0] += self.centre(y)[:, None]
        return x

    def draw_fair(self, rng: np.random.Generator, rows: int, replicates: int) -> tuple[Floats, Ints]:
        """Features by (replicate, row, feature), and classes that are fair coins."""
        y = rng.integers(0, 2, (replicates, rows), np.int32)
        x = standard_normals(rng, replicates, rows, self.d)
        x[:, :, 0] += self.centre(y)
        return x, y

    def centre(self, y: Ints) -> Floats:
        """Where each row's class sits on the first axis."""
        return np.asarray(self.shift * (2.0 * y - 1))

    def centroid_risk(self, centroids: Floats, positive_share: float) -> Floats:
        """The true error rate of nearest centroid, given centroids by (class, feature, replicate)."""
        from scipy.special import ndtr

        direction = centroids[1] - centroids[0]
        length = np.sqrt(np.einsum("fr,fr->r", direction, direction))
        boundary = np.einsum("fr,fr->r", direction, centroids[0]) / length + length / 2
        reach = self.shift * direction[0] / length
        risk = (1 - positive_share) * ndtr(-reach - boundary) + positive_share * ndtr(boundary - reach)
        return np.asarray(risk.clip(LEAST_RISK))


def draw_patients(
    rng: np.random.Generator, patients: int, rows_each: int, d: int, effect: float, replicates: int
) -> tuple[Floats, Ints]:
    """Features by (replicate, row, feature) and classes, with each patient's rows together.

    Every feature, and a hidden one whose sign is the class, owes the share `effect` of its variance to the
    patient. The features say nothing of a new patient's class, so any model's true risk is `CHANCE`.
    """
    values = standard_normals(rng, replicates, patients, rows_each, d + 1)
    values *= math.sqrt(1 - effect)
    values += math.sqrt(effect) * standard_normals(rng, replicates, patients, 1, d + 1)
    values = values.reshape(replicates, -1, d + 1)
    return np.ascontiguousarray(values[..., 1:]), (values[..., 0] > 0).astype(np.int32)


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


def standard_normals(rng: np.random.Generator, *shape: int) -> Floats:
    from foldlab.kernels import draws

    return draws.standard_normals(rng, math.prod(shape)).reshape(shape)
