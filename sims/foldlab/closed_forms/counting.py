"""Exact chances for counts: folds without a positive, and intervals that hold a proportion."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
lazy from scipy.special import gammaln, xlog1py, xlogy

from foldlab.arrays import Floats, Ints

Interval = Callable[[ArrayLike, int, float], tuple[Floats, Floats]]


def coverage(interval: Interval, share: float, count: int, level: float) -> float:
    """The chance that the interval around an observed proportion holds the true one."""
    successes, chances = binomial(count, share)
    centre, half_width = interval(successes / count, count, level)
    return float(chances[np.abs(centre - share) <= half_width + 1e-15].sum())


def chance_fold_empty(sizes: Ints, positives: int) -> float:
    """The chance that a fold, picked at random from a random partition, has no positive."""
    remaining = int(sizes.sum()) - np.arange(positives)
    distinct, counts = np.unique(sizes, return_counts=True)
    chances = [np.prod(np.maximum(remaining - size, 0) / remaining) for size in distinct]
    return float(np.average(chances, weights=counts))


def chance_any_empty(sizes: Ints, positives: int) -> float:
    """The chance that a random partition leaves some fold without a positive.

    Independent binomial counts, given their total, are the folds' counts. Convolving them adds
    only positive terms, where inclusion and exclusion would cancel every digit.
    """
    if positives < sizes.size:
        return 1.0
    expected_empty = sizes.size * chance_fold_empty(sizes, positives)
    if expected_empty < 1e-15:
        return expected_empty  # the union bound, which is within that of the answer
    none_empty, some_empty = np.ones(1), np.zeros(1)  # by the number of positives placed so far
    for size in sizes.tolist():
        counts, chances = binomial(size, positives / int(sizes.sum()))
        fold = np.bincount(counts.astype(int), chances)
        some_empty = np.convolve(some_empty, fold)[: positives + 1]
        some_empty[: none_empty.size] += fold[0] * none_empty
        fold[0] = 0
        none_empty = np.convolve(none_empty, fold)[: positives + 1]
    return float(some_empty[positives] / (some_empty[positives] + none_empty[positives]))


def expected_best(count: int, share: float, models: int) -> float:
    """The expected largest of so many independent observed proportions."""
    successes, chances = binomial(count, share)
    with np.errstate(divide="ignore"):
        some_above = -np.expm1(models * np.log1p(-chance_above(chances)))
    return float((successes[0] + some_above.sum()) / count)


def chance_above(chances: Floats) -> Floats:
    """The chance of an outcome above each one. Summing from the top keeps the small ones accurate."""
    return np.append(np.cumsum(chances[:0:-1])[::-1], 0).clip(0, 1)


def binomial(count: int, share: float) -> tuple[Floats, Floats]:
    """The outcomes that have any weight, and their chances."""
    reach = 12 * (count * share * (1 - share)) ** 0.5 + 40
    k = np.arange(max(0, int(count * share - reach)), min(count, int(count * share + reach)) + 1, dtype=float)
    logs = xlogy(k, share) + xlog1py(count - k, -share) - gammaln(k + 1) - gammaln(count - k + 1)
    chances = np.exp(logs - logs.max())
    return k, chances / chances.sum()
