"""Textbook standard errors, and the intervals for a proportion."""

from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike
lazy from scipy.special import stdtrit

from foldlab.arrays import Floats


def naive_se(fold_scores: Floats) -> Floats:
    """The standard deviation of the fold scores, which lie along the first axis, over the root of their number."""
    count, deviations = len(fold_scores), fold_scores - fold_scores[0]  # so that equal scores give exactly zero
    deviations -= deviations.sum(axis=0) / count
    return np.sqrt(np.square(deviations, out=deviations).sum(axis=0) / (count - 1)) / np.sqrt(count)


def normal_quantile(level: float) -> float:
    """How many standard errors a two-sided interval of this level reaches each way."""
    return -NormalDist().inv_cdf((1 - level) / 2)


def student_quantile(level: float, degrees_of_freedom: int) -> float:
    """The same where the standard error is itself estimated."""
    return float(-stdtrit(degrees_of_freedom, (1 - level) / 2))


def proportion_se(share: ArrayLike, count: float) -> Floats:
    p = np.asarray(share, dtype=float)
    return np.asarray(np.sqrt(p * (1 - p) / count))


def wald_interval(share: ArrayLike, count: float, level: float) -> tuple[Floats, Floats]:
    """The centre and half-width of the textbook interval for a proportion."""
    return np.asarray(share, dtype=float), normal_quantile(level) * proportion_se(share, count)


def wilson_interval(share: ArrayLike, count: float, level: float) -> tuple[Floats, Floats]:
    """The centre and half-width of the proportions that a score test would not reject."""
    observed, half_width = wald_interval(share, count, level)
    pull = normal_quantile(level) ** 2 / (2 * count)
    return (observed + pull) / (1 + 2 * pull), np.hypot(half_width, pull) / (1 + 2 * pull)
