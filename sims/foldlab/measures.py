"""Summaries of replicates, each with its Monte Carlo standard error. docs/studies.md gives the formulas.

`step` is how far one rare event, such as one misclassified row, moves a value. A sample without such
events shows no scatter from them, so an error is never smaller than the effect of one more.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from foldlab.arrays import Floats


class Estimate(NamedTuple):
    """A number, its Monte Carlo standard error and the replicates behind it; both are 0 if it is exact."""

    value: float
    mcse: float
    replicates: int


def exact(value: float) -> Estimate:
    return Estimate(float(value), 0.0, 0)


def mean(values: Floats, step: float = 0) -> Estimate:
    error = float(values.std(ddof=1)) / math.sqrt(values.size)
    return Estimate(float(values.mean()), max(error, step / values.size), values.size)


def share(events: NDArray[np.bool_] | Floats) -> Estimate:
    return mean(events.astype(float), step=1)


def sd(values: Floats, step: float = 0, noise_variance: Floats | None = None) -> Estimate:
    """The standard deviation, less a known noise where each replicate estimates that noise's variance.

    The error rests on the fourth moment, so it holds for values that are not normal.
    """
    count = values.size
    squares = _squared_deviations(values)
    total = float(squares.mean())
    if total == 0:
        return _root(0.0, 0.0, count, step)
    if noise_variance is not None:
        squares -= noise_variance
    squares /= total  # tiny values would underflow in the fourth power
    kept = max(float(squares.mean()), 0.0)
    kept_error = math.sqrt((float(squares.var()) + 2 / (count - 1)) / count)
    # The delta method divides by the value, so stop at the size that the error alone would give it.
    error = kept_error / (2 * math.sqrt(max(kept, kept_error / 4)))
    return _root(math.sqrt(total * kept), math.sqrt(total) * error, count, step)


def rms(values: Floats, step: float = 0, noise_variance: Floats | None = None) -> Estimate:
    """The root mean square, less a known noise as in `sd`."""
    return root_mean(_less(np.square(values), noise_variance), step)


def root_mean(squares: Floats, step: float = 0) -> Estimate:
    """The root of the mean of terms that estimate a square."""
    square = mean(squares)
    slope = 2 * math.sqrt(max(square.value, square.mcse / 4))
    return _root(math.sqrt(max(square.value, 0)), square.mcse / slope if slope else 0.0, squares.size, step)


def sd_difference(first: Floats, second: Floats, step: float = 0, noise_variance: Floats | None = None) -> Estimate:
    """The first standard deviation minus the second, from paired replicates that share any known noise."""
    first, second = (_less(_squared_deviations(values), noise_variance) for values in (first, second))
    return root_difference(first, second, step)


def rms_difference(first: Floats, second: Floats, step: float = 0) -> Estimate:
    """The first root mean square minus the second, from paired replicates."""
    return root_difference(np.square(first), np.square(second), step)


def correlation(first: Floats, second: Floats) -> Estimate:
    """Pearson's correlation of two values that both vary. Its error does not assume that they are normal."""
    a, b = ((values - values.mean()) / values.std() for values in (first, second))
    value = float((a * b).mean())
    return mean(a * b - value * (a * a + b * b) / 2)._replace(value=value)


def coverage(low: Floats, high: Floats, truth: Floats, step: float = 0) -> dict[str, Estimate]:
    """How often intervals hold the truth, lie wholly above it or below it; and their mean width."""
    return {
        "coverage": share((low <= truth) & (truth <= high)),
        "miss_high": share(low > truth),
        "miss_low": share(high < truth),
        "width": mean(high - low, step),
    }


def coverage_of_mean(low: Floats, high: Floats, truth: Floats) -> Estimate:
    """How often intervals hold the mean of the truths. The error allows for that mean's own."""

    def holds(value: float) -> Floats:
        return ((low <= value) & (value <= high)).astype(float)

    average, reach = float(truth.mean()), float(np.median(high - low)) / 8
    slope = float((holds(average + reach) - holds(average - reach)).mean()) / (2 * reach) if reach else 0.0
    return mean(holds(average) + slope * (truth - average), step=1)._replace(value=float(holds(average).mean()))


def against_truth(
    estimates: Floats, truth: Floats, step: float = 0, truth_variance: Floats | None = None
) -> dict[str, Estimate]:
    """How a method's estimates lie, by themselves and around each replicate's own truth.

    Where the truth is itself measured, `truth_variance` is taken out of the spread and the RMSE.
    """
    errors = estimates - truth
    return {
        "mean": mean(estimates, step),
        "bias": mean(errors, step),
        "sd": sd(estimates, step),
        "spread": sd(errors, step, truth_variance),
        "rmse": rms(errors, step, truth_variance),
    }


def against_truth_with_long_tails(
    estimates: Floats, truth: Floats, step: float = 0, truth_variance: Floats | None = None
) -> dict[str, Estimate]:
    """The same where a few replicates can hold most of the variance.

    The usual errors of a root then come out too small, so none is below the jackknife's.
    """
    found, count, errors = against_truth(estimates, truth, step, truth_variance), estimates.size, estimates - truth
    if count < 3:
        return found

    def mean_without_each(terms: Floats) -> Floats:
        return np.asarray((terms.sum() - terms) / (count - 1))

    def variance_without_each(values: Floats) -> Floats:
        terms = _squared_deviations(values)
        return np.asarray(((count - 1) * terms.mean() - terms) / (count - 2))

    noise = 0 if truth_variance is None else mean_without_each(truth_variance)
    squares = {
        "sd": variance_without_each(estimates),
        "spread": variance_without_each(errors) - noise,
        "rmse": mean_without_each(np.square(errors)) - noise,
    }
    for measure, without_each in squares.items():
        error = math.sqrt((count - 1) * np.sqrt(without_each.clip(0)).var())
        found[measure] = found[measure]._replace(mcse=max(error, found[measure].mcse))
    return found


def _root(value: float, error: float, count: int, step: float) -> Estimate:
    """The root of a mean of squares, to which one more event would add step² / count."""
    return Estimate(value, max(error, math.hypot(value, step / math.sqrt(count)) - value), count)


def root_difference(first: Floats, second: Floats, step: float = 0) -> Estimate:
    """The difference between the roots of two means."""
    roots, influence = [math.sqrt(max(squares.mean(), 0)) for squares in (first, second)], np.zeros(first.size)
    for sign, squares, root in zip((1, -1), (first, second), roots, strict=True):
        if root:
            influence += sign / (2 * root) * squares
    return _root(max(roots), mean(influence).mcse, first.size, step)._replace(value=roots[0] - roots[1])


def _less(squares: Floats, noise_variance: Floats | None) -> Floats:
    return squares if noise_variance is None else squares - noise_variance


def _squared_deviations(values: Floats) -> Floats:
    """Terms whose mean is the sample variance."""
    squares: Floats = values - values[0]  # so that equal values give exact zeros
    squares -= squares.mean()
    np.square(squares, out=squares)
    squares *= values.size / (values.size - 1)
    return squares
