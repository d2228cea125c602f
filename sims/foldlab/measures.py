"""Summaries of replicates, each with its Monte Carlo standard error. docs/methods.md gives the formulas.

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
    """A number that needs no simulation, such as a closed form or a count.

    Parameters
    ----------
    value : float
        The number.

    Returns
    -------
    Estimate
        The number, with no error and no replicates.

    Examples
    --------
    >>> from foldlab import measures
    >>> measures.exact(0.5)
    Estimate(value=0.5, mcse=0.0, replicates=0)
    """
    return Estimate(float(value), 0.0, 0)


def mean(values: Floats, step: float = 0) -> Estimate:
    """The mean.

    Parameters
    ----------
    values : ndarray
        One number a replicate.
    step : float, default 0
        How far one rare event moves a value.

    Returns
    -------
    Estimate
        Its error is the standard deviation over the root of the replicates, and at least `step` over their number.

    References
    ----------
    .. [1] T. P. Morris, I. R. White and M. J. Crowther (2019), "Using simulation studies to evaluate statistical
       methods", Statistics in Medicine.

    Examples
    --------
    These four values have a standard deviation of 2.

    >>> import numpy as np
    >>> from foldlab import measures
    >>> measures.mean(np.array([1.0, 1.0, 1.0, 5.0]))
    Estimate(value=2.0, mcse=1.0, replicates=4)
    """
    error = float(values.std(ddof=1)) / math.sqrt(values.size)
    return Estimate(float(values.mean()), max(error, step / values.size), values.size)


def share(events: NDArray[np.bool_] | Floats) -> Estimate:
    """The share of the replicates in which an event happens.

    Parameters
    ----------
    events : ndarray
        True or 1 where it happens, and False or 0 elsewhere.

    Returns
    -------
    Estimate
        Its error is that of a mean, and at least one over the replicates.

    Examples
    --------
    An event that never came up is not known to be impossible.

    >>> import numpy as np
    >>> from foldlab import measures
    >>> measures.share(np.zeros(100, dtype=bool))
    Estimate(value=0.0, mcse=0.01, replicates=100)
    """
    return mean(events.astype(float), step=1)


def sd(values: Floats, step: float = 0, noise_variance: Floats | None = None) -> Estimate:
    """The standard deviation, less a known noise where each replicate estimates that noise's variance.

    Parameters
    ----------
    values : ndarray
        One number a replicate.
    step : float, default 0
        How far one rare event moves a value.
    noise_variance : ndarray, optional
        Each replicate's estimate. Their mean is taken out of the sample variance, which stops at 0.

    Returns
    -------
    Estimate
        The error rests on the fourth moment, so it holds for values that are not normal.

    Examples
    --------
    Of a variance of 25, noise accounts for 9.

    >>> import numpy as np
    >>> from foldlab import measures
    >>> values = np.array([0.0, 5.0, 10.0])
    >>> round(measures.sd(values).value, 3)
    5.0
    >>> round(measures.sd(values, noise_variance=np.full(3, 9.0)).value, 3)
    4.0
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
    """The root mean square, less a known noise as in `sd`.

    Parameters
    ----------
    values : ndarray
        One number a replicate, such as an estimate's error.
    step, noise_variance
        As for `sd`.

    Returns
    -------
    Estimate
        Its error follows from that of the mean square, by the delta method.

    Examples
    --------
    The mean of 1 and 49 is 25.

    >>> import numpy as np
    >>> from foldlab import measures
    >>> measures.rms(np.array([1.0, -7.0])).value
    5.0
    """
    return root_mean(_less(np.square(values), noise_variance), step)


def root_mean(squares: Floats, step: float = 0) -> Estimate:
    """The root of the mean of terms that estimate a square."""
    square = mean(squares)
    slope = 2 * math.sqrt(max(square.value, square.mcse / 4))
    return _root(math.sqrt(max(square.value, 0)), square.mcse / slope if slope else 0.0, squares.size, step)


def sd_difference(first: Floats, second: Floats, step: float = 0, noise_variance: Floats | None = None) -> Estimate:
    """The first standard deviation minus the second, from paired replicates that share any known noise.

    Parameters
    ----------
    first, second : ndarray
        Two values of the same replicates.
    step, noise_variance
        As for `sd`.

    Returns
    -------
    Estimate
        Its error allows for the pairing.

    Examples
    --------
    The standard deviations are 5 and 1.

    >>> import numpy as np
    >>> from foldlab import measures
    >>> round(measures.sd_difference(np.array([0.0, 5.0, 10.0]), np.array([1.0, 2.0, 3.0])).value, 3)
    4.0
    """
    first, second = (_less(_squared_deviations(values), noise_variance) for values in (first, second))
    return root_difference(first, second, step)


def rms_difference(first: Floats, second: Floats, step: float = 0) -> Estimate:
    """The first root mean square minus the second, from paired replicates.

    Parameters
    ----------
    first, second : ndarray
        Two values of the same replicates, such as two methods' errors.
    step : float, default 0
        How far one rare event moves a value.

    Returns
    -------
    Estimate
        Its error allows for the pairing.

    Examples
    --------
    The root mean squares are 5 and 2.

    >>> import numpy as np
    >>> from foldlab import measures
    >>> measures.rms_difference(np.array([1.0, -7.0]), np.array([2.0, -2.0])).value
    3.0
    """
    return root_difference(np.square(first), np.square(second), step)


def correlation(first: Floats, second: Floats) -> Estimate:
    """Pearson's correlation of two values that both vary.

    Parameters
    ----------
    first, second : ndarray
        Two values of the same replicates.

    Returns
    -------
    Estimate
        Its error does not assume that they are normal.

    Examples
    --------
    The products sum to 1, and each value's squares to 2.

    >>> import numpy as np
    >>> from foldlab import measures
    >>> round(measures.correlation(np.array([-1.0, 0.0, 1.0]), np.array([-1.0, 1.0, 0.0])).value, 3)
    0.5
    """
    a, b = ((values - values.mean()) / values.std() for values in (first, second))
    value = float((a * b).mean())
    return mean(a * b - value * (a * a + b * b) / 2)._replace(value=value)


def coverage(low: Floats, high: Floats, truth: Floats, step: float = 0) -> dict[str, Estimate]:
    """How often intervals hold the truth, lie wholly above it or below it; and their mean width.

    Parameters
    ----------
    low, high : ndarray
        The ends of each replicate's interval. They belong to it.
    truth : ndarray
        Each replicate's own truth.
    step : float, default 0
        How far one rare event moves a width.

    Returns
    -------
    dict of Estimate
        The shares `coverage`, `miss_high` (wholly above) and `miss_low` (wholly below), and `width`.

    Examples
    --------
    Three of these four intervals hold 2. The last lies above it.

    >>> import numpy as np
    >>> from foldlab import measures
    >>> low = np.array([0.0, 1.0, 2.0, 3.0])
    >>> found = measures.coverage(low, low + 2, truth=np.full(4, 2.0))
    >>> {name: estimate.value for name, estimate in found.items()}
    {'coverage': 0.75, 'miss_high': 0.25, 'miss_low': 0.0, 'width': 2.0}
    """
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

    Parameters
    ----------
    estimates, truth : ndarray
        One number a replicate. An error is the estimate minus the truth.
    step : float, default 0
        How far one rare event moves an estimate.
    truth_variance : ndarray, optional
        Where the truth is itself measured, its variance. It is taken out of the spread and the RMSE.

    Returns
    -------
    dict of Estimate
        The estimates' `mean` and `sd`. The errors' mean, standard deviation and root mean square are `bias`,
        `spread` and `rmse`.

    Examples
    --------
    These estimates vary, but each is 1 above its truth.

    >>> import numpy as np
    >>> from foldlab import measures
    >>> found = measures.against_truth(np.array([1.0, 3.0, 5.0]), truth=np.array([0.0, 2.0, 4.0]))
    >>> {name: round(estimate.value, 3) for name, estimate in found.items()}
    {'mean': 3.0, 'bias': 1.0, 'sd': 2.0, 'spread': 0.0, 'rmse': 1.0}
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
    found = against_truth(estimates, truth, step, truth_variance)
    count, errors = estimates.size, estimates - truth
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


def root_difference(first: Floats, second: Floats, step: float = 0) -> Estimate:
    """The difference between the roots of two means."""
    roots = [math.sqrt(max(squares.mean(), 0)) for squares in (first, second)]
    influence = np.zeros(first.size)  # each replicate's, by the delta method
    for sign, squares, root in zip((1, -1), (first, second), roots, strict=True):
        if root:
            influence += sign / (2 * root) * squares
    return _root(max(roots), mean(influence).mcse, first.size, step)._replace(value=roots[0] - roots[1])


def _root(value: float, error: float, count: int, step: float) -> Estimate:
    """The root of a mean of squares, to which one more event would add step² / count."""
    return Estimate(value, max(error, math.hypot(value, step / math.sqrt(count)) - value), count)


def _less(squares: Floats, noise_variance: Floats | None) -> Floats:
    return squares if noise_variance is None else squares - noise_variance


def _squared_deviations(values: Floats) -> Floats:
    """Terms whose mean is the sample variance."""
    squares: Floats = values - values[0]  # so that equal values give exact zeros
    squares -= squares.mean()
    np.square(squares, out=squares)
    squares *= values.size / (values.size - 1)
    return squares
