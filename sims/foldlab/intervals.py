"""Confidence intervals for a model's risk, from arrays of losses. docs/methods.md gives the formulas.

Any axes after those that a function names are separate datasets, and the result has their shape.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from foldlab.arrays import Floats
from foldlab.errors import InputError, refusal
from foldlab.validation.standard_errors import naive_se, normal_quantile, student_quantile

__all__ = ["Interval", "bates", "conservative_z", "corrected_t", "naive_t", "naive_z", "per_point"]


class Interval(NamedTuple):
    """An estimate, its standard error and the interval's ends, which are not cut to the range of the loss."""

    centre: Floats
    se: Floats
    low: Floats
    high: Floats


def naive_z(fold_scores: ArrayLike, level: float = 0.95) -> Interval:
    """Treat the folds' mean losses as independent, with a normal quantile.

    Parameters
    ----------
    fold_scores : array_like
        The mean loss of each of K folds, at least 2.
    level : float, default 0.95
        The confidence level.

    Returns
    -------
    Interval
        `centre` is their mean, and `se` their standard deviation over √K.

    References
    ----------
    .. [1] Y. Bengio and Y. Grandvalet (2004), "No unbiased estimator of the variance of K-fold cross-validation",
       Journal of Machine Learning Research 5.

    Examples
    --------
    These four scores have a standard deviation of 0.2. The interval reaches 1.96 standard errors each way.

    >>> from foldlab import intervals
    >>> centre, se, low, high = intervals.naive_z([0.3, 0.3, 0.3, 0.7])
    >>> print(f"{centre:.3f} {se:.3f} {low:.3f} {high:.3f}")
    0.400 0.100 0.204 0.596
    """
    scores = _checked("fold_scores", fold_scores, folds=2)
    return _interval(scores.mean(axis=0), naive_se(scores), level)


def naive_t(fold_scores: ArrayLike, level: float = 0.95) -> Interval:
    """Treat the folds' mean losses as independent, with Student's quantile.

    Parameters
    ----------
    fold_scores : array_like
        The mean loss of each of K folds, at least 2.
    level : float, default 0.95
        The confidence level.

    Returns
    -------
    Interval
        `centre` and `se` are those of `naive_z`. The quantile has K − 1 degrees of freedom.

    Examples
    --------
    With four folds, the interval reaches 3.18 standard errors each way.

    >>> from foldlab import intervals
    >>> centre, se, low, high = intervals.naive_t([0.3, 0.3, 0.3, 0.7])
    >>> print(f"{centre:.3f} {se:.3f} {low:.3f} {high:.3f}")
    0.400 0.100 0.082 0.718
    """
    scores = _checked("fold_scores", fold_scores, folds=2)
    return _interval(scores.mean(axis=0), naive_se(scores), level, len(scores) - 1)


def per_point(losses: ArrayLike, level: float = 0.95) -> Interval:
    """Treat the rows' out-of-fold losses as independent.

    Parameters
    ----------
    losses : array_like
        The loss of each of n rows, at least 2.
    level : float, default 0.95
        The confidence level.

    Returns
    -------
    Interval
        `centre` is their mean, and `se` their standard deviation over √n. The quantile is normal.

    Examples
    --------
    With 20 errors in 100 rows, the standard error is √(0.2 × 0.8 / 99).

    >>> from foldlab import intervals
    >>> centre, se, low, high = intervals.per_point([1] * 20 + [0] * 80)
    >>> print(f"{centre:.2f} {se:.2f} {low:.2f} {high:.2f}")
    0.20 0.04 0.12 0.28
    """
    return naive_z(_checked("losses", losses, rows=2), level)


def corrected_t(losses: ArrayLike, n_train: float, level: float = 0.95) -> Interval:
    """Nadeau and Bengio's corrected resampled t interval.

    Parameters
    ----------
    losses : array_like
        By (random split, test row), for J splits, at least 2.
    n_train : float
        The training rows of each split.
    level : float, default 0.95
        The confidence level.

    Returns
    -------
    Interval
        `centre` is the mean loss, and `se` the standard deviation of the splits' means times
        √(1 / J + test rows / n_train). Student's quantile has J − 1 degrees of freedom.

    References
    ----------
    .. [1] C. Nadeau and Y. Bengio (2003), "Inference for the generalization error", Machine Learning.

    Examples
    --------
    The splits' means have a standard deviation of 0.25, and √(1 / 4 + 2 / 18) is 0.6.

    >>> from foldlab import intervals
    >>> found = intervals.corrected_t([[0, 0], [0, 1], [1, 0], [0, 1]], n_train=18)
    >>> print(f"{found.centre:.3f} {found.se:.3f}")
    0.375 0.150
    """
    checked = _checked("losses", losses, splits=2, test_rows=1)
    if not n_train >= 1:
        raise refusal("n_train", n_train, "it must be at least 1")
    count, n_test = checked.shape[:2]
    scores = checked.mean(axis=1)
    return _interval(scores.mean(axis=0), naive_se(scores) * math.sqrt(1 + count * n_test / n_train), level, count - 1)


def conservative_z(losses: ArrayLike, half_losses: ArrayLike, level: float = 0.95) -> Interval:
    """Nadeau and Bengio's conservative interval.

    Parameters
    ----------
    losses : array_like
        By (random split, test row), on all the data.
    half_losses : array_like
        By (halving, half, random split, test row): the same within each of two disjoint halves.
    level : float, default 0.95
        The confidence level.

    Returns
    -------
    Interval
        `centre` is the mean of `losses`. The square of `se` is half the mean squared difference between two halves'
        mean losses. The quantile is normal.

    References
    ----------
    .. [1] C. Nadeau and Y. Bengio (2003), "Inference for the generalization error", Machine Learning.

    Examples
    --------
    The halves differ by 0.5 in the first halving and by 0 in the second, so the standard error is √(0.25 / 2 / 2).

    >>> from foldlab import intervals
    >>> first = [[[0, 0, 0, 1]], [[1, 1, 0, 1]]]
    >>> second = [[[0, 1, 0, 1]], [[1, 1, 0, 0]]]
    >>> found = intervals.conservative_z([[0, 1, 1, 0]], [first, second])
    >>> print(f"{found.centre:.3f} {found.se:.3f}")
    0.500 0.250
    """
    whole = _checked("losses", losses, splits=1, test_rows=1)
    halves = _checked("half_losses", half_losses, halvings=1, halves=2, splits=1, test_rows=1)
    if halves.shape[1:] != (2, *whole.shape):
        raise InputError(f"half_losses has shape {halves.shape}; it must be (halvings, 2) and then {whole.shape}.")
    means = halves.mean(axis=(2, 3))
    return _interval(whole.mean(axis=(0, 1)), np.sqrt(np.square(means[:, 0] - means[:, 1]).mean(axis=0) / 2), level)


def bates(losses: ArrayLike, folds: ArrayLike, level: float = 0.95) -> Interval:
    """The interval of Bates, Hastie and Tibshirani.

    Parameters
    ----------
    losses : array_like
        By (partition, fold, row): the row's loss under the model that saw neither that fold nor the row's own. For
        the fold's own rows, this is the ordinary out-of-fold loss. There must be K ≥ 3 folds of 2 or more rows.
    folds : array_like
        Each row's fold, from 0, by (partition, row); or by row, if all partitions have the same labels.
    level : float, default 0.95
        The confidence level.

    Returns
    -------
    Interval
        `centre` is the mean out-of-fold loss, less (K − 2) / K of what leaving out a second fold adds to it. `se` is
        kept between 1 and √K times s / √n, for the standard deviation s of the losses with two folds left out.
        The quantile is normal.

    References
    ----------
    .. [1] S. Bates, T. Hastie and R. Tibshirani (2024), "Cross-validation: what does it estimate and how well does it
       do it?", Journal of the American Statistical Association 119.

    Examples
    --------
    The mean loss is 2 with one fold left out and 5 with two, so the centre is 2 − (5 − 2) / 3.

    >>> from foldlab import intervals
    >>> losses = [
    ...     [1, 3, 4, 6, 4, 6],
    ...     [4, 6, 1, 3, 4, 6],
    ...     [4, 6, 4, 6, 1, 3],
    ... ]
    >>> found = intervals.bates([losses], folds=[0, 0, 1, 1, 2, 2])
    >>> print(f"{found.centre:.3f}")
    1.000
    """
    checked = _checked("losses", losses, partitions=1, folds=3, rows=6)
    partitions, count, n = checked.shape[:3]
    labels, sizes = _checked_folds(folds, partitions, count, n)
    origin = checked[0, 0, 0].reshape(-1)  # sums of squares would lose a small variance beside a large mean
    flat = checked.reshape(partitions, count, n, -1) - origin
    averaging = ((labels[:, None] == np.arange(count)[:, None]) / sizes)[:, None]
    centre, se = bates_of_folds(averaging @ flat, averaging @ np.square(flat), sizes, level)[:2]
    return _interval((origin + centre).reshape(checked.shape[3:])[()], se.reshape(checked.shape[3:])[()], level)


def bates_of_folds(means: Floats, mean_squares: Floats, sizes: Floats, level: float) -> Interval:
    """The same from each fold's mean loss and mean squared loss, by (partition, other fold left out, fold, dataset).

    The folds' sizes come by (partition, fold, 1).
    """
    partitions, count = means.shape[:2]
    n, folds = sizes[0].sum(), np.arange(count)
    outer, outer_squares = means[:, folds, folds], mean_squares[:, folds, folds]
    inner_sums = (means * sizes[:, None]).sum(axis=2) - outer * sizes
    inner_squares = (mean_squares * sizes[:, None]).sum(axis=(0, 1, 2)) - (outer_squares * sizes).sum(axis=(0, 1))
    # The paper's a and b: how far the inner estimate misses the fold's mean loss, less that mean's own variance
    a = np.square(inner_sums / (n - sizes) - outer)
    b = (outer_squares - np.square(outer)) / (sizes - 1)
    inner_count = partitions * (count - 1) * n
    inner_mean, outer_mean = inner_sums.sum(axis=(0, 1)) / inner_count, (outer * sizes).sum(axis=1).mean(axis=0) / n
    floor = np.sqrt(np.maximum(inner_squares - inner_count * np.square(inner_mean), 0) / (inner_count - 1) / n)
    se = np.sqrt(np.maximum((a - b).mean(axis=(0, 1)), 0) * (count - 1) / count).clip(floor, floor * math.sqrt(count))
    return _interval(inner_mean - (1 + (count - 2) / count) * (inner_mean - outer_mean), se, level)


def _interval(centre: Floats, se: Floats, level: float, degrees_of_freedom: int | None = None) -> Interval:
    if not isinstance(level, float) or not 0 < level < 1:
        raise refusal("level", level, "it must be above 0 and below 1, such as 0.95")
    quantile = student_quantile(level, degrees_of_freedom) if degrees_of_freedom else normal_quantile(level)
    return Interval(centre, se[()], centre - quantile * se, centre + quantile * se)


def _checked(name: str, values: ArrayLike, **least: int) -> Floats:
    """The values as an array whose first axes have at least these lengths."""
    try:
        array = np.asarray(values, dtype=float)
    except TypeError, ValueError:
        raise InputError(f"{name} must be an array of numbers, with rows of one length.") from None
    if array.ndim < len(least) or any(np.less(array.shape[: len(least)], list(least.values()))):
        wanted = " by ".join(f"{length} or more {axis.replace('_', ' ')}" for axis, length in least.items())
        raise InputError(f"{name} has shape {array.shape}; it must be {wanted}.")
    if not np.isfinite(array).all():
        raise InputError(f"{name} holds a value that is not finite.")
    return array


def _checked_folds(folds: ArrayLike, partitions: int, count: int, n: int) -> tuple[NDArray[np.intp], Floats]:
    """Labels by (partition, row), and fold sizes by (partition, fold, 1)."""
    labels = np.asarray(folds)
    if labels.shape not in ((n,), (partitions, n)) or not np.isin(labels, np.arange(count)).all():
        raise InputError(f"folds must have shape ({n},) or ({partitions}, {n}) and labels from 0 to {count - 1}.")
    labels = np.broadcast_to(labels, (partitions, n)).astype(np.intp)
    sizes = np.array([np.bincount(partition, minlength=count) for partition in labels], dtype=float)
    if sizes.min() < 2:
        raise InputError("folds must give every fold at least 2 rows.")
    return labels, sizes[..., None]
