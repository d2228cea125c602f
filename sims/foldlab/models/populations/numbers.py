"""Simulated targets that are numbers: a line or a sine, plus normal noise."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from functools import cache

import numpy as np
lazy from scipy.special import erf

from foldlab.arrays import Floats
from foldlab.models.batch import Batch
from foldlab.models.populations.base import Population, chance_between, correlate, standard_normals, variance_along
from foldlab.models.rules import Linear, Polynomials, Rule, Trees
from foldlab.validation.metrics import Metric, absolute_error, unexplained_share

SINE_NOISE_VARIANCE = 0.09
SINE_FREQUENCY = 1.0  # for the closed forms; the formulas of `Sine` hold for one period only
NODES = 48  # Gauss and Legendre's rule on so many integrates the square of any polynomial that the kernel fits


class Regression(Population):
    @abstractmethod
    def variance(self) -> float:
        """That of the target."""

    @abstractmethod
    def squared_error(self, rule: Rule) -> Floats: ...

    def exact_risk(self, rule: Rule, metric: Metric) -> Floats:
        return self.squared_error(rule) / (self.variance() if metric.pooled is unexplained_share else 1)


@dataclass(frozen=True)
class Line(Regression):
    """Standard normal features and unit noise. The first `signal_features` have the coefficient `shift`."""

    d: int
    shift: float
    correlation: float = 0.0
    signal_features: int = 1

    def draw(self, rng: np.random.Generator, n: int, replicates: int) -> Batch:
        x = standard_normals(rng, n, self.d, replicates)
        correlate(rng, x, self.correlation)
        return Batch(x, self.shift * x[:, : self.signal_features].sum(axis=1) + standard_normals(rng, n, replicates))

    def variance(self) -> float:
        return 1 + float(variance_along(self._coefficients(), self.correlation)[0])

    def knows_risk(self, rule: type[Rule], metric: Metric) -> bool:
        has_boxes = rule is Trees and self.correlation == 0 and self.signal_features == 1
        return rule is Linear or (has_boxes and metric.loss is not absolute_error)

    def exact_risk(self, rule: Rule, metric: Metric) -> Floats:
        if metric.loss is not absolute_error:
            return super().exact_risk(rule, metric)
        assert isinstance(rule, Linear)
        # The residual is normal, so this is the mean of a folded normal.
        scale, offset = np.sqrt(2 * self._residual_variance(rule)), rule.intercept
        return np.asarray(
            scale / math.sqrt(math.pi) * np.exp(-np.square(offset / scale)) + offset * erf(offset / scale)
        )

    def squared_error(self, rule: Rule) -> Floats:
        if isinstance(rule, Linear):
            return np.asarray(self._residual_variance(rule) + np.square(rule.intercept))
        assert isinstance(rule, Trees)
        low, high, predictions = rule.boxes()
        chances = chance_between(low, high)
        # The integral of the first feature over each box
        first_moments = (_density(low[..., 0]) - _density(high[..., 0])) * chances[..., 1:].prod(axis=-1)
        return _boxes_error(self.variance(), predictions, chances.prod(axis=-1), self.shift * first_moments)

    def _coefficients(self) -> Floats:
        return np.asarray(self.shift * (np.arange(self.d) < self.signal_features)[:, None], float)

    def _residual_variance(self, rule: Linear) -> Floats:
        return 1 + variance_along(rule.weights - self._coefficients(), self.correlation)


@dataclass(frozen=True)
class Sine(Regression):
    """One period of a sine on [0, 1]. A sample's points are equally spaced, and a new point is uniform."""

    d: int = 1

    def draw(self, rng: np.random.Generator, n: int, replicates: int) -> Batch:
        return self._at(rng, rng.permuted(np.tile(np.linspace(0, 1, n), (replicates, 1)), axis=1))

    def draw_fresh(self, rng: np.random.Generator, batch: Batch, size: int) -> Batch:
        return self._at(rng, rng.random((batch.replicates, size)))

    def variance(self) -> float:
        return 0.5 + SINE_NOISE_VARIANCE

    def knows_risk(self, rule: type[Rule], metric: Metric) -> bool:
        return rule in (Linear, Trees, Polynomials) and metric.loss is not absolute_error

    def squared_error(self, rule: Rule) -> Floats:
        if isinstance(rule, Trees):
            low, high, predictions = rule.boxes()
            start, stop = low[..., 0].clip(0, 1), high[..., 0].clip(0, 1)
            integrals = (np.cos(2 * np.pi * start) - np.cos(2 * np.pi * stop)) / (2 * np.pi)
            return _boxes_error(self.variance(), predictions, stop - start, integrals)
        nodes, weights = _quadrature()
        x = (nodes[:, None] + 1) / 2
        return np.asarray(SINE_NOISE_VARIANCE + weights / 2 @ np.square(rule.predict(x[:, None]) - _sine(x)))

    def _at(self, rng: np.random.Generator, x: Floats) -> Batch:
        y = _sine(x) + math.sqrt(SINE_NOISE_VARIANCE) * standard_normals(rng, *x.shape)
        return Batch(x.T[:, None], y.T)


def _boxes_error(mean_square: float, predictions: Floats, chances: Floats, integrals: Floats) -> Floats:
    """E(y - prediction)², from E y², and each box's chance and the integral of y over it."""
    return np.asarray(mean_square + (predictions * (predictions * chances - 2 * integrals)).sum(axis=0))


@cache
def _quadrature() -> tuple[Floats, Floats]:
    return np.polynomial.legendre.leggauss(NODES)


def _sine(x: Floats) -> Floats:
    return np.sin(2 * np.pi * x)


def _density(z: Floats) -> Floats:
    return np.exp(-z * z / 2) / math.sqrt(2 * math.pi)
