"""The contract that every population keeps."""

import math
from abc import ABC, abstractmethod
from dataclasses import replace

import numpy as np
lazy from scipy.special import ndtr

from foldlab.arrays import Floats, Ints
from foldlab.models.batch import Batch
from foldlab.models.rules import Rule
from foldlab.validation.metrics import Metric
lazy from foldlab.kernels import draws

CHANCE = 0.5  # any model's accuracy, and its risk, on classes that are coin flips


class Population(ABC):
    d: int

    def shares(self) -> tuple[float, ...]:
        """Of the classes; none if the target is a number."""
        return ()

    def strata(self, n: int) -> Ints:
        """The classes that all samples of n rows share, which splits keep in proportion. Otherwise zeros."""
        return np.zeros(n, np.int32)

    def first_features(self, d: int) -> Population:
        """The same population without the later features."""
        return replace(self, d=d)  # type: ignore[type-var]

    def has_full_rank(self) -> bool:
        """Whether the features of a sample with enough rows are all but sure to be linearly independent."""
        return True

    @abstractmethod
    def draw(self, rng: np.random.Generator, n: int, replicates: int) -> Batch:
        """Datasets whose rows are in random order, apart from their strata."""

    def fresh_size(self, n: int, wanted: int) -> int:
        """How many fresh points there are to measure a truth on."""
        return wanted

    def draw_fresh(self, rng: np.random.Generator, batch: Batch, size: int) -> Batch:
        """New points for each replicate of a batch."""
        return self.draw(rng, size, batch.replicates)

    def common_risk(self, metric: Metric) -> float | None:
        """The risk of every model, if there is nothing to learn."""
        return None

    def knows_risk(self, rule: type[Rule], metric: Metric) -> bool:
        """Whether `exact_risk` takes models of this form."""
        return False

    def exact_risk(self, rule: Rule, metric: Metric) -> Floats:
        raise NotImplementedError


def standard_normals(rng: np.random.Generator, *shape: int) -> Floats:
    return draws.standard_normals(rng, math.prod(shape)).reshape(shape)


def correlate(rng: np.random.Generator, x: Floats, correlation: float) -> None:
    """Give every two standard normal features this correlation, in place. `x` is by (row, feature, replicate)."""
    if correlation:
        x *= math.sqrt(1 - correlation)
        x += math.sqrt(correlation) * standard_normals(rng, len(x), 1, x.shape[2])


def variance_along(weights: Floats, correlation: float) -> Floats:
    """That of a weighted sum of such features, for weights by (feature, replicate)."""
    squares = np.einsum("fr,fr->r", weights, weights)
    return np.asarray((1 - correlation) * squares + correlation * weights.sum(axis=0) ** 2 if correlation else squares)


def chance_between(low: Floats, high: Floats) -> Floats:
    """That of a standard normal value."""
    chances = np.ones(np.broadcast_shapes(low.shape, high.shape))
    bounded = np.isfinite(low) | np.isfinite(high)  # a leaf is bounded in few features
    chances[bounded] = ndtr(high[bounded]) - ndtr(low[bounded])
    return chances
