"""Summaries of replicates, each with its Monte Carlo standard error. docs/studies.md gives the formulas."""

import math
from typing import NamedTuple

import numpy as np

from foldlab.arrays import Floats


class Estimate(NamedTuple):
    """A number, its Monte Carlo standard error and the replicates behind it; both are 0 if it is exact."""

    value: float
    mcse: float
    replicates: int


def exact(value: float) -> Estimate:
    return Estimate(float(value), 0.0, 0)


def mean(values: Floats) -> Estimate:
    """The mean; of zeros and ones, a share."""
    return Estimate(float(values.mean()), float(values.std(ddof=1)) / math.sqrt(values.size), values.size)


def sd(values: Floats, noise_variance: Floats | None = None) -> Estimate:
    """The standard deviation, less a known noise where each replicate estimates that noise's variance.

    The error rests on the fourth moment, so it holds for values that are not normal.
    """
    count = values.size
    squares = _squared_deviations(values)
    total = float(squares.mean())
    if total == 0:
        return Estimate(0.0, 0.0, count)
    if noise_variance is not None:
        squares -= noise_variance
    squares /= total  # tiny values would underflow in the fourth power
    share = max(float(squares.mean()), 0.0)
    share_error = math.sqrt((float(squares.var()) + 2 / (count - 1)) / count)
    # The delta method divides by the value, so stop at the size that the error alone would give it.
    error = share_error / (2 * math.sqrt(max(share, share_error / 4)))
    return Estimate(math.sqrt(total * share), math.sqrt(total) * error, count)


def rms(values: Floats) -> Estimate:
    """The root mean square."""
    square = mean(np.square(values))
    root = math.sqrt(square.value)
    return Estimate(root, square.mcse / (2 * root) if root else 0.0, values.size)


def sd_difference(first: Floats, second: Floats) -> Estimate:
    """The first standard deviation minus the second, from paired replicates."""
    difference, influence = 0.0, np.zeros(first.size)
    for sign, values in ((1, first), (-1, second)):
        squares = _squared_deviations(values)
        if deviation := math.sqrt(squares.mean()):
            difference += sign * deviation
            influence += sign / (2 * deviation) * squares
    return mean(influence)._replace(value=difference)


def against_truth(estimates: Floats, truth: Floats, truth_variance: Floats | None = None) -> dict[str, Estimate]:
    """How a method's estimates lie, by themselves and around each replicate's own truth.

    Where the truth is itself measured, `truth_variance` is taken out of the spread, and there is no RMSE.
    """
    errors = estimates - truth
    return {
        "mean": mean(estimates),
        "bias": mean(errors),
        "sd": sd(estimates),
        "spread": sd(errors, truth_variance),
    } | ({"rmse": rms(errors)} if truth_variance is None else {})


def _squared_deviations(values: Floats) -> Floats:
    """Terms whose mean is the sample variance."""
    squares: Floats = values - values[0]  # so that equal values give exact zeros
    squares -= squares.mean()
    np.square(squares, out=squares)
    squares *= values.size / (values.size - 1)
    return squares
