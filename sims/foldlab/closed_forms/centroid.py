"""The expected error of nearest centroid on two Gaussians.

The decision is the sign of a product of two correlated normal vectors, which is a difference of
two noncentral chi-squares; each of those is a Poisson mixture of central ones.
"""

import math
from collections import Counter
from functools import lru_cache

import numpy as np
lazy from scipy.special import betainc, gammaln, xlogy

from foldlab.arrays import Floats, Ints
from foldlab.models.populations.classes import TwoGaussians
from foldlab.validation.splits import fold_sizes


@lru_cache(maxsize=256)
def point_error(population: TwoGaussians, own: int, other: int, in_training: bool = False) -> float:
    """The chance of misclassifying a point whose class has `own` training rows, the other class `other`."""
    s = 1 / own + 1 / other
    variance = 1 + s / 4 - (1 / own if in_training else 0)
    covariance = s / 2 if in_training else (1 / other - 1 / own) / 2
    rho = covariance / math.sqrt(s * variance)
    a, b = 2 * population.shift / math.sqrt(s), population.shift / math.sqrt(variance)
    i, weights_i = _poisson((a + b) ** 2 / (4 * (1 + rho)))
    j, weights_j = _poisson((a - b) ** 2 / (4 * (1 - rho)))
    half = population.d / 2
    return float(weights_i @ betainc(half + i[:, None], half + j, (1 - rho) / 2) @ weights_j)


def full_fit_error(population: TwoGaussians, y: Ints, in_training: bool) -> float:
    """The expected error of the model of all rows: on those rows, or on new ones with the same class shares."""
    counts = np.bincount(y).tolist()
    return float(sum(size / y.size * point_error(population, size, y.size - size, in_training) for size in counts))


def held_out_error(population: TwoGaussians, y: Ints, labels: Ints) -> float:
    """The expected mean of the folds' error rates."""
    counts = np.bincount(y).tolist()
    folds = int(labels.max()) + 1
    negatives, positives = fold_sizes(labels[y == 0], folds).tolist(), fold_sizes(labels[y == 1], folds).tolist()
    total = 0.0
    # Folds that hold out as many rows of each class have the same expected error.
    for held_out, such_folds in Counter(zip(negatives, positives, strict=True)).items():
        training = counts[0] - held_out[0], counts[1] - held_out[1]
        for label in (0, 1):
            if held_out[label]:
                error = point_error(population, training[label], training[1 - label])
                total += such_folds * held_out[label] / sum(held_out) * error
    return total / folds


def _poisson(rate: float) -> tuple[Floats, Floats]:
    """Points and weights that average a smooth function over a Poisson distribution.

    A wide distribution is sampled at a third of its standard deviation, where the trapezoid rule
    is already exact to rounding. So the cost does not grow with the rate.
    """
    width = math.sqrt(rate)
    points = np.arange(max(0, int(rate - 10 * width)), rate + 10 * width + 20, max(1, int(width / 3)), dtype=float)
    logs = xlogy(points, rate) - gammaln(points + 1)
    weights = np.exp(logs - logs.max())
    kept = weights > 1e-16
    return points[kept], weights[kept] / weights.sum()
